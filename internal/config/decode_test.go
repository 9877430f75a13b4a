package config

import (
	"fmt"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"github.com/vicinity-runtime/vicinity/room"
)

func TestFileReadsTheSameHoweverItWasSaved(t *testing.T) {
	clean := strings.Replace(sampleText(t), "[color]", "[färg]", 1)
	utf16 := func(order unicode.Endianness, mark unicode.BOMPolicy) string {
		text, _ := unicode.UTF16(order, mark).NewEncoder().String(strings.ReplaceAll(clean, "\n", "\r\n"))
		return text
	}
	want := printed(t, load(t, Sources{File: write(t, clean), Flags: sameFolder}))
	for name, text := range map[string]string{
		"BOM":                  "\ufeff" + clean,
		"CRLF":                 strings.ReplaceAll(clean, "\n", "\r\n"),
		"CR":                   strings.ReplaceAll(clean, "\n", "\r"),
		"UTF-16 LE":            utf16(unicode.LittleEndian, unicode.UseBOM),
		"UTF-16 BE":            utf16(unicode.BigEndian, unicode.UseBOM),
		"UTF-16 with no mark":  utf16(unicode.LittleEndian, unicode.IgnoreBOM),
		"document marks":       "---\n" + clean + "---\n",
		"YAML 1.2":             "%YAML 1.2\n---\n" + clean,
		"x- key for an anchor": "x-base: &base {tick_rate: 20}\n" + strings.Replace(clean, "tick_rate: 20", "<<: *base", 1),
		"number spellings":     strings.NewReplacer("rate: 20", `rate: "020"`, "10000", "10_000", "1000", "1e3", "true", "Yes").Replace(clean),
	} {
		if c, err := Load(Sources{File: write(t, text), Flags: sameFolder}); err != nil || printed(t, c) != want {
			t.Errorf("%s reads differently: %v", name, err)
		}
	}
}

func TestMistakeIsRefusedWithFileLineAndCause(t *testing.T) {
	bomb := "rooms:\n  r0: &r0 {max_players: 1}\n"
	for i := 1; i < 12; i++ {
		bomb += fmt.Sprintf("  r%d: &r%d {<<: [%s]}\n", i, i, strings.Repeat(fmt.Sprintf("*r%d, ", i-1), 9))
	}
	const arena = "rooms:\n  arena:\n    "
	for _, c := range [][2]string{
		{"world:\n  x-base: 1", ":2: world.x-base: unknown key"},
		{"x-base: &base\n  max_player: 1\nrooms:\n  a: *base", ":2: rooms.a.max_player: unknown key"},
		{"\nlisen: x", ":2: lisen: unknown key; did you mean listen?"},
		{"world:\n  tickRate: 30", ":2: world.tickRate: unknown key; did you mean tick_rate?"},
		{"tick_rate: 30", ":1: tick_rate: unknown key here; did you mean world.tick_rate?"},
		{"world.tick_rate: 30", "each part on a line of its own"},
		{"world:\n  listen: x", "belongs at the top level"},
		{arena + "radius: 5", ":3: rooms.arena.radius: unknown key here; did you mean rooms.TYPE.view.radius?"},
		{"log: {colour: true}", "the keys here are level, format"},
		{"world: {tick_rate:30}", "space after the colon"},
		{"\"a\\nb\": 1", `:1: "a\nb": unknown key`},
		{"world: {}\n\nworld: {}", ":3: world: is already set on line 1"},
		{"rooms:\n  a:\n  a:", ":3: rooms.a: is already set on line 2"},
		{"world: 5", `:1: world: is "5", and must be lines of`},
		{"- listen", ":1: the file is a list"},
		{"world:\n  tick_rate: fast", `:2: world.tick_rate: is "fast", and must be a whole number`},
		{"world:\n  tick_rate: 1.5", "a whole number"},
		{"world:\n  max_rooms: 1.000", "a whole number"},
		{"world:\n  max_rooms: 1,000", "a whole number"},
		{"world:\n  max_rooms: 1e30", "at most 2147483647"},
		{"world:\n  tick_rate: 0", ":2: world.tick_rate: is 0, and must be from 1 to 240"},
		{"limits:\n  handshakes: 0", ":2: limits.handshakes: is 0"},
		{"limits:\n  message_size: 1048576", ":1: limits.command_bytes: is 131072"},
		{"listen: 8080", `:1: listen: "8080" is not HOST:PORT`},
		{"listen: localhost:80800", "0 to 65535"},
		{"listen: http://localhost:8080", "not HOST:PORT"},
		{"webrtc: {engine: fast}", `webrtc.engine: "fast" is not one of pion, lean, off`},
		{"webrtc: {public: [game.example]}", "not an IP address"},
		{"webrtc: {public: [0.0.0.0]}", "not one that a client can send to"},
		{"origins: https://a.example", "must be a list"},
		{"origins: [a.example]", ":1: origins: \"a.example\" is not an origin"},
		{"trusted_proxies: [nginx]", ":1: trusted_proxies:"},
		{"auth:\n  guests: maybe", "true or false"},
		{"auth:\n  secret: ${A_VARIABLE_WITH_A_NAME_THAT_IS_LONG_ENOUGH}", ":2: auth.secret: ${…} is not expanded"},
		{"auth:\n  secret: {{ secret }}", "must be text"},
		{"auth:\n  secret: !env SECRET", ":2: auth.secret: YAML tags are not supported"},
		{arena + "reconnect: 30", `:3: rooms.arena.reconnect: is "30", and must be a time with its unit`},
		{arena + "expiry: 30d", `:3: rooms.arena.expiry: is "30d", and must be in hours, which are the largest unit: write 720h`},
		{arena + "max_speed: .nan", "must be a number"},
		{arena + "max_speed: 1,5", "must be a number"},
		{arena + "plane: “xy”", ":3: rooms.arena.plane: has curly quotes"},
		{"rooms:\n  ‘arena’:", "has curly quotes"},
		{arena + "client_props: [a, ~]", "is empty, and must be text"},
		{arena + "spawn: [1]", "has a length of 1"},
		{arena + "spawn: 1, 2", "must be a point"},
		{arena + "bounds: {max: [1, 1]}", "needs both min and max"},
		{arena + "zones: {stage: [1, 1]}", "must be an area"},
		{arena + "spawn: [9, 9]\n    bounds: {min: [0, 0], max: [5, 5]}", ":3: rooms.arena.spawn: lies outside bounds"},
		{arena + "bounds: {min: [0, 0], max: [5, 5]}\n    spawn:\n      red: [9, 9]", ":5: rooms.arena.spawn.red: lies outside bounds"},
		{arena + "view:\n      radius: 10\n      leave_radius: 5", ":5: rooms.arena.view.leave_radius: is 5"},
		{"log: {}\nworld:\n\ttick_rate: 30", ":3: this line is indented with a tab"},
		{"world:\n  groups: 1\n\ttick_rate: 30\nlog: {}", ":3: this line is indented with a tab"},
		{"world:\n\u00a0\u00a0groups: 1", ":2: this line has the invisible character U+00A0"},
		{"log: {}\nlisten:\u00a0:80\nworld: {}", ":2: this line has the invisible character U+00A0"},
		{arena + "client_props: [a,\u00a0b]", ":3: rooms.arena.client_props: has the invisible character U+00A0"},
		{"```yaml\nlog: {}\n```", ":1: remove this Markdown code fence"},
		{"log: {}\nworld:\n    groups: 1\n    max_rooms: 2\n  tick_rate: 30\nstatic: x", ":5: not valid YAML"},
		{"log: {}\nstatic:public\nworld: {}", ":2: put a space after the colon"},
		{"log: {}\nstatic = public\nworld: {}", ":2: write `key: value`"},
		{"log: {}\norigins: [a\nworld: {}\n", ":2: not valid YAML"},
		{"log: {}\nstatic: *none", ":2: not valid YAML (unknown anchor"},
		{"log: {}\n# caf\xe9", ":2: this is not UTF-8"},
		{"log: {}\n\x1a", ":2: remove the control character U+001A"},
		{"log: {}\n---\nlog: {}", ":2: a second document"},
		{"rooms:\n  a: &a {<<: *a}", "more than 16 deep"},
		{bomb, "over the limit of 500000 values"},
		{"origins: " + strings.Repeat("[", 20000), ":1: not valid YAML"},
		{strings.Repeat("#", maxFile+1), ": the file is over the limit of 1048576 bytes"},
	} {
		path := write(t, c[0])
		_, err := Load(Sources{File: path})
		if err == nil || !strings.HasPrefix(err.Error(), path+":") || !strings.Contains(err.Error(), c[1]) || strings.Contains(err.Error(), "\n") {
			t.Errorf("%.80q: got %v, want %s", c[0], strings.TrimPrefix(fmt.Sprint(err), filepath.Dir(path)), c[1])
		}
	}
}

func TestMistypedSecretIsNotRepeated(t *testing.T) {
	for _, text := range []string{"auth: hush", "auth:\n  secret:hush", "auth: {secret:hush}", "auth: {secret: hush}", "auth: {secret: !hush }"} {
		if _, err := Load(Sources{File: write(t, text)}); err == nil || strings.Contains(err.Error(), "hush") {
			t.Errorf("%q: got %v", text, err)
		}
	}
}

const varied = `
static: public
origins: ["*"]
rooms:
  flat: &flat
    spawn: [1, 2]
    zones: {default: {min: [0, 0], max: [5, 5]}}
    relay: []
    plane: xy
  deep:
    <<: *flat
    plane: xz
    relay: [room]
  teams:
    spawn: {red: [1, 2, 3], "007": {min: [0, 0], max: [4, 5]}}
    client_props: ["true", "a, b", "“x”", "~"]
    empty_timeout: 1m30s
    precision: 0.000001
  "<<":
`

func TestPointsFollowThePlaneAndSpawnTakesEachForm(t *testing.T) {
	rooms := load(t, Sources{File: write(t, varied)}).Rooms
	point := func(x, y, z float64) room.Box {
		return room.Box{Min: room.Vec{X: x, Y: y, Z: z}, Max: room.Vec{X: x, Y: y, Z: z}}
	}
	for name, want := range map[string]map[string]room.Box{
		"flat":  {"default": point(1, 2, 0)},
		"deep":  {"default": point(1, 0, 2)},
		"teams": {"red": point(1, 2, 3), "007": {Max: room.Vec{X: 4, Z: 5}}},
	} {
		if got := rooms[name].Spawn; !reflect.DeepEqual(got, want) {
			t.Errorf("%s: got %v", name, got)
		}
	}
	if rooms["flat"].Relay == nil || rooms["teams"].Relay != nil {
		t.Error("an empty relay must differ from an unset one")
	}
	if !reflect.DeepEqual(rooms["<<"], room.DefaultConfig()) {
		t.Errorf("a type with no keys got %+v", rooms["<<"])
	}
}
