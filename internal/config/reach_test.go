package config

import (
	"strings"
	"testing"
	"time"
)

func TestMistakeInReachingTheServerIsNamed(t *testing.T) {
	for text, want := range map[string]string{
		"tls: {cert: a.pem}":                                  "tls: needs both cert and key",
		"path_prefix: game":                                   "must be like /game",
		"path_prefix: /game/":                                 "must be like /game",
		"path_prefix: /a/../b":                                "must be like /game",
		"turn: {secret: s}":                                   "no urls",
		"turn: {urls: ['turn:a'], username: u}":               "needs a secret, or",
		"turn: {urls: ['turn:a'], secret: s, password: p}":    "not both",
		"turn: {urls: ['turn:a'], secret: (redacted)}":        "placeholder",
		"turn: {urls: ['turn:a'], secret: s, lifetime: 1s}":   "turn.lifetime: is 1s",
		"turn: {urls: ['turn:a', 'stun:a'], secret: s}":       "turn.urls: entry 2 must be like",
		"turn: {urls: ['turn://a:3478'], secret: s}":          "entry 1",
		"turn: {urls: ['turn:a:70000'], secret: s}":           "entry 1",
		"turn: {urls: ['turn:me:hunter2@a:3478'], secret: s}": "entry 1",
	} {
		_, err := Load(Sources{File: write(t, text)})
		if err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("%s: got %v, want %q", text, err, want)
		}
	}
}

func TestTURNCredentialsAreFixedOrEachPlayersOwn(t *testing.T) {
	now := time.Unix(1_000_000, 0)
	if servers := load(t, Sources{}).TURN.Servers("ada", now); servers != nil {
		t.Errorf("by default there is %v", servers)
	}
	fixed := load(t, Sources{File: write(t, "turn: {urls: ['turns:[::1]:443?transport=tcp'], username: u, password: hunter2}")})
	if s := fixed.TURN.Servers("ada", now)[0]; s.Username != "u" || s.Credential != "hunter2" {
		t.Errorf("got %v", s)
	}
	shared := load(t, Sources{Environ: []string{"VICINITY_TURN_URLS=turn:a", "VICINITY_TURN_SECRET=hunter2", "VICINITY_TURN_LIFETIME=1h"}})
	ada, bo := shared.TURN.Servers("ada", now)[0], shared.TURN.Servers("bo", now)[0]
	if !strings.HasPrefix(ada.Username, "1003600:") || ada.Username == bo.Username || ada.Credential == bo.Credential {
		t.Errorf("got %v and %v", ada, bo)
	}
	if text := printed(t, fixed) + printed(t, shared); strings.Contains(text, "hunter2") {
		t.Errorf("a secret was printed:\n%s", text)
	}
}
