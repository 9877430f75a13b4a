package server

import (
	"context"
	"strings"
	"testing"

	"github.com/vicinity-runtime/vicinity/room"
)

// gameWithMaps makes the working directory a game with this config, and with maps that have the usual mistakes.
func gameWithMaps(t *testing.T, config string) {
	t.Helper()
	t.Chdir(tree(t, map[string]string{
		"config.yaml": "auth: {guests: true}\n" + config,
		"open.tmx":    strings.Replace(mapWith(""), "collisions", "Walls", 1),
		"painted.tmx": mapWith(`</objectgroup><objectgroup name="Wallpaper">`),
		"door.tmx":    mapWith(strings.Replace(caveDoor, `"door"`, `"dor"`, 1)),
		"ball.tmx":    mapWith(`<object id="2" type="Ball" x="16" y="16"/>`),
	}))
}

func TestCheckWarnsOfASettingThatCanHaveNoEffectUnlessGoCodeExplainsIt(t *testing.T) {
	coded := Game{
		Rooms:        []room.Rules{&room.Type[struct{}]{Name: "a"}},
		Authenticate: func(context.Context, Login) (room.Identity, error) { return room.Identity{}, nil },
	}
	for config, want := range map[string]string{
		"rooms: {a: {map: open.tmx}}":                                                  `rooms.a.map: open.tmx has no walls; to make walls of the layer "Walls", set map.walls to ["Walls"]`,
		"rooms: {a: {map: door.tmx}}":                                                  `rooms.a.map: door.tmx: object 4 "hole" has a door's properties, but leads nowhere; change its class from "dor"`,
		"rooms: {a: {map: ball.tmx, objects: {bal: {take: anyone}}}}":                  `rooms.a.objects.bal: none can ever exist`,
		"rooms: {a: {objects: {ball: {spawn: nobody}}}}":                               `rooms.a.objects.ball: none can ever exist`,
		"rooms: {a: {persistent: true, client_props: [color], saved_props: [colour]}}": `rooms.a.saved_props: nothing can set "colour"`,
		"whispers: signed_in":                                                          `whispers: only a player with a token can pass`,
		"moderators: {role: mod}":                                                      `moderators: only a player with a token can pass`,
		"channels: {c: {subscribe: signed_in, publish: {role: x}}}":                    `channels.c.publish (and 1 more): only a player with a token`,

		`rooms: {a: {admit: signed_in, moderators: &x {role: x}, room_props: {p: *x}, messages: {m: *x},
  zones: {z: {min: [1, 1], max: [2, 2], admit: *x}},
  objects: {o: {seats: [[0, 0]], take: *x, spawn: *x, remove: *x, ride: *x}}}}`: `rooms.a.admit (and 8 more): only a player with a token`,
	} {
		gameWithMaps(t, config)
		exit, out, errs := command(t, Game{}, nil, "check")
		if exit != 0 || strings.Contains(out, want) || !strings.HasPrefix(errs, "warning: "+want) || strings.Count(errs, "\n") != 1 {
			t.Errorf("%s: exit %d with %q, want %q", config, exit, errs, want)
		}
		if exit, _, errs := command(t, coded, nil, "check"); exit != 0 || errs != "" {
			t.Errorf("%s, with Go code: exit %d with %q", config, exit, errs)
		}
	}
}

func TestCheckDoesNotWarnOfASettingThatWorks(t *testing.T) {
	authorizes := Game{Authorize: func(_ context.Context, _ Login, who room.Identity) (room.Identity, error) { return who, nil }}
	shop := Game{Rooms: []room.Rules{&room.Type[struct{}]{Name: "shop"}}}
	for _, c := range []struct {
		config  string
		game    Game
		environ []string
	}{
		{config: "rooms: {a: {map: {file: open.tmx, walls: [Walls]}}}"},
		{config: "rooms: {a: {map: painted.tmx}}"},
		{config: "rooms: {a: {map: ball.tmx, objects: {ball: {}}}}"},
		{config: "rooms: {a: {objects: {b: {at: [[0, 0]]}, c: {spawn: host}, d: {path: [[0, 0], [1, 1]], speed: 1}}}}"},
		{config: "rooms: {a: &a {persistent: true, saved_props: [hat]}, b: {<<: *a, client_props: [hat]}}"},
		{config: "rooms: {a: &a {persistent: true, saved_props: [hat]}, shop: *a}", game: shop},
		{config: "whispers: {role: x}", game: authorizes},
		{config: "whispers: signed_in", environ: []string{"VICINITY_AUTH_SECRET=" + strings.Repeat("0123456789abcdef", 2)}},
	} {
		gameWithMaps(t, c.config)
		if exit, _, errs := command(t, c.game, c.environ, "check"); exit != 0 || errs != "" {
			t.Errorf("%s: exit %d with %q", c.config, exit, errs)
		}
	}
}

func TestServerLogsALikelyMistakeOnce(t *testing.T) {
	gameWithMaps(t, "rooms: {a: {map: open.tmx}}")
	if log := serve(t, Game{}, Options{Config: "config.yaml"}).stop(); strings.Count(log, "open.tmx has no walls") != 1 {
		t.Errorf("the log is:\n%s", log)
	}
}
