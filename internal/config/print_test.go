package config

import (
	"os"
	"reflect"
	"strings"
	"testing"

	"github.com/vicinity-runtime/vicinity/room"
)

// sameRooms treats empty and unset alike, but for relay.
func sameRooms(a, b map[string]room.Config) bool {
	for _, rooms := range []map[string]room.Config{a, b} {
		for name, c := range rooms {
			c.Start, c.ClientProps = append([]string{}, c.Start...), append([]string{}, c.ClientProps...)
			c.ClaimProps, c.SavedProps = append([]string{}, c.ClaimProps...), append([]string{}, c.SavedProps...)
			if len(c.RoomProps) == 0 {
				c.RoomProps = nil
			}
			if len(c.Messages) == 0 {
				c.Messages = nil
			}
			if len(c.Spawn) == 0 {
				c.Spawn = nil
			}
			if len(c.JoinWith) == 0 {
				c.JoinWith = nil
			}
			if len(c.Zones) == 0 {
				c.Zones = nil
			}
			for kind, object := range c.Objects {
				object.Props = append([]string{}, object.Props...)
				c.Objects[kind] = object
			}
			if len(c.Objects) == 0 {
				c.Objects = nil
			}
			rooms[name] = c
		}
	}
	return len(a)+len(b) == 0 || reflect.DeepEqual(a, b)
}

func FuzzPrintedConfigLoadsToTheSame(f *testing.F) {
	f.Add(varied)
	f.Add("auth: {guests: no}\nwebrtc: {engine: off, public: [192.0.2.1]}\nrooms: {a: {view: {radius: 5}}}")
	f.Add("rooms: {a: {objects: {ball: {at: [1, 2], take: anyone, hold: [0, 1, 0]}, lift: {path: [[0, 0], [0, 5]], speed: 1, deck: {min: [0, 0], max: [1, 1]}}}}}")
	f.Add("rooms: {a: {messages: {cue: host}, zones: {vip: {min: [0, 0], max: [1, 1], admit: {role: vip}}}}}")
	f.Add("")
	path := write(f, "")
	f.Fuzz(func(t *testing.T, text string) {
		read := func(text string) (*Config, error) {
			if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
				t.Fatal(err)
			}
			return Load(Sources{File: path, Demo: true})
		}
		first, err := read(text)
		if err != nil || first.Auth.Secret != "" || first.Store.Redacted() != first.Store.NATSURL {
			return
		}
		shown := printed(t, first)
		second, err := read(shown)
		if err != nil || printed(t, second) != shown || !sameRooms(first.Rooms, second.Rooms) {
			t.Fatalf("%v from\n%s", err, shown)
		}
	})
}

func TestPrintedConfigHoldsNoSecretAndNeedsItBack(t *testing.T) {
	secret := strings.Repeat("hush", 8)
	environ := []string{"VICINITY_AUTH_SECRET=" + secret}
	shown := printed(t, load(t, Sources{Environ: environ}))
	if strings.Contains(shown, "hush") {
		t.Fatal(shown)
	}
	if _, err := Load(Sources{File: write(t, shown)}); err == nil || !strings.Contains(err.Error(), "stand-in") {
		t.Errorf("the public stand-in must not become the secret: %v", err)
	}
	if c := load(t, Sources{File: write(t, shown), Environ: environ}); c.Auth.Secret != secret {
		t.Errorf("got %q", c.Auth.Secret)
	}
}

func TestPrintedMapHasTheDefaultsThatAreInForce(t *testing.T) {
	for _, setting := range []string{"town.tmj", "{file: town.tmj, body: 2}"} {
		shown := printed(t, load(t, Sources{File: write(t, "rooms: {town: {map: "+setting+"}}")}))
		if !strings.Contains(shown, " scale: 1\n") || !strings.Contains(shown, " search_budget: 100000\n") {
			t.Errorf("map: %s is printed as\n%s", setting, shown)
		}
	}
}
