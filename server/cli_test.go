package server

import (
	"bufio"
	"context"
	"fmt"
	"os"
	"os/exec"
	"strings"
	"syscall"
	"testing"

	"github.com/vicinity-runtime/vicinity/room"
)

func command(t *testing.T, g Game, environ []string, args ...string) (exit int, stdout, stderr string) {
	var out, errs strings.Builder
	exit = run(&invocation{ctx: t.Context(), game: g, environ: environ, stdout: &out, stderr: &errs}, args)
	return exit, out.String(), errs.String()
}

func TestCheckPrintsTheSettingsOfEverySource(t *testing.T) {
	t.Chdir(tree(t, map[string]string{"config.yaml": "world: {tick_rate: 10, max_rooms: 7}"}))
	exit, out, _ := command(t, Game{}, []string{"VICINITY_TICK_RATE=30", "VICINITY_GROUPS=3"}, "check", "--tick-rate", "40")
	if exit != 0 || !strings.Contains(out, "world:\n  tick_rate: 40\n  groups: 3\n  max_rooms: 7\n") || !strings.Contains(out, "plaza:") {
		t.Errorf("exit %d:\n%s", exit, out)
	}
}

func TestMistakeExitsWith2AndOneLine(t *testing.T) {
	t.Chdir(tree(t, map[string]string{
		"typo.yaml":   "world:\n  tickrate: 30",
		"static.yaml": "static: none",
		"locked.yaml": "auth: {guests: false}",
		"key.yaml":    "auth:\n  public_key: none.pem",
		"public.yaml": "static: .\nrooms: {a: {persistent: true}}",
		"node.yaml":   "listen: :8080\nauth: {guests: true}\nstore: {nats_url: nats://127.0.0.1:1}",
		"nats.yaml":   "store: {nats_url: 'user:secret@127.0.0.1'}",
		"proxy.yaml":  "trusted_proxies: [127.0.0.1]",
	}))
	for line, want := range map[string]string{
		"serve --config typo.yaml":       "typo.yaml:2: world.tickrate: unknown key; did you mean tick_rate?",
		"check --config none.yaml":       "none.yaml: no such file",
		"check --config static.yaml":     "static.yaml:1: static: ",
		"check --config locked.yaml":     "locked.yaml:1: auth.guests: is false",
		"check --config key.yaml":        "key.yaml:2: auth.public_key: ",
		"check --config proxy.yaml":      "proxy.yaml:1: trusted_proxies: a proxy opens the server",
		"check --config public.yaml":     "public.yaml: store.dir: lies inside static",
		"check --config node.yaml":       "node.yaml: cluster.url: must say where players reach this node",
		"check --config nats.yaml":       "nats.yaml:1: store.nats_url: must be like",
		"check --listen :8080":           "--listen: listen: :8080 is open to other machines",
		"check --groups many":            `--groups: world.groups: is "many"`,
		"token --player p1":              "signing a token needs auth.secret",
		"token --player p1 --expires 0s": "token: --expires",
		"token --player p1 --expires 2d": `--expires: is "2d", and must be in hours, which are the largest unit: write 48h`,
		"token --player p1 --expires 1w": `--expires: is "1w", and must be in hours, which are the largest unit: write 168h`,
		"load --duration 30":             `--duration: is "30", and must be a time with its unit`,
		"token":                          "missing flags: --player",
		"sreve":                          `unexpected argument sreve, did you mean "serve"?`,
	} {
		exit, out, errs := command(t, Game{}, nil, strings.Fields(line)...)
		if exit != exitMistake || out != "" || !strings.HasPrefix(errs, want) || strings.Count(errs, "\n") != 1 {
			t.Errorf("%s: exit %d, %q, %q", line, exit, out, errs)
		}
	}
}

func TestListeningBeyondLoopbackNeedsGuestsTokensOrAHook(t *testing.T) {
	hooked := Game{Authenticate: func(context.Context, Login) (room.Identity, error) { return room.Identity{}, nil }}
	for variable, g := range map[string]Game{"VICINITY_AUTH_GUESTS=true": {}, "VICINITY_AUTH_SECRET=" + secret: {}, "": hooked} {
		if exit, _, errs := command(t, g, []string{variable}, "check", "--listen", "0.0.0.0:8080"); exit != 0 || errs != "" {
			t.Errorf("%q: exit %d, %s", variable, exit, errs)
		}
	}
}

func TestConfigThatMissesTheGamesRoomTypeIsFoundBeforeAnyoneJoins(t *testing.T) {
	t.Chdir(tree(t, map[string]string{
		"fleeting.yaml": "rooms:\n  arena: {max_players: 4}",
		"saved.yaml":    "rooms: {arena: {persistent: true}, arena2: {max_players: 4}}",
		"typo.yaml":     "rooms: {arenas: {max_players: 4}, lobby: {max_players: 4}}",
	}))
	plain, recorded := arena(room.Type[struct{}]{}), arena(room.Type[struct{}]{Record: &room.Record[int]{}})
	const must = "rooms.arena.persistent: must be true, since this room type has a Record"
	for _, c := range []struct {
		game Game
		line string
		exit int
		want string
	}{
		{recorded, "serve --config fleeting.yaml", exitMistake, "fleeting.yaml:2: " + must + "\n"},
		{recorded, "check", exitMistake, must + "; no config file was read\n"},
		{recorded, "check --config saved.yaml", 0, ""},
		{plain, "check --config typo.yaml", 0, "warning: rooms.arenas has no Go code, and arena has no settings; did you mean rooms.arena?\n"},
	} {
		if exit, _, errs := command(t, c.game, nil, strings.Fields(c.line)...); exit != c.exit || errs != c.want {
			t.Errorf("%s: exit %d, %q", c.line, exit, errs)
		}
	}
}

func TestNoCommandPrintsHelp(t *testing.T) {
	if exit, out, errs := command(t, Game{}, nil); exit != 0 || !strings.Contains(out, "serve") || errs != "" {
		t.Errorf("exit %d, %q, %q", exit, out, errs)
	}
}

// childVariable makes the test binary run Main. The values panicMode and counterMode choose a game of their own. Any
// other gives an arena, whose close hook never returns if the value is "hang".
const childVariable = "SERVER_TEST_CHILD"

func childMain() {
	if os.Getenv(childVariable) == panicMode {
		Main(panickingGame())
	}
	if os.Getenv(childVariable) == counterMode {
		Main(counterGame())
	}
	Main(arena(room.Type[struct{}]{Close: func(*struct{}, *room.Room) {
		if fmt.Println("closing"); os.Getenv(childVariable) == "hang" {
			select {}
		}
	}}))
}

func TestFirstSignalClosesInOrderAndSecondForces(t *testing.T) {
	for mode, want := range map[string]int{"finish": 0, "hang": exitFailure} {
		child := exec.CommandContext(t.Context(), os.Args[0], "serve", "--listen", "127.0.0.1:0")
		var log syncBuffer
		child.Env, child.Stderr = []string{childVariable + "=" + mode, "GORACE=atexit_sleep_ms=0"}, &log
		pipe, _ := child.StdoutPipe()
		if err := child.Start(); err != nil {
			t.Fatal(err)
		}
		signal := func(s os.Signal) {
			if err := child.Process.Signal(s); err != nil {
				t.Fatal(err)
			}
		}
		lines := bufio.NewScanner(pipe)
		lines.Scan()
		p := dial(t, strings.Trim(strings.TrimPrefix(lines.Text(), "Open"), " /"))
		p.hello(nil)
		p.join("arena")
		signal(syscall.SIGTERM)
		if lines.Scan(); mode == "hang" {
			signal(os.Interrupt)
		} else {
			wantPrefix(t, p.farewell(), "shutdown:")
		}
		// Giving up on the hook would exit with 1 too, but say so.
		if err := child.Wait(); child.ProcessState.ExitCode() != want || lines.Text() != "closing" || strings.Contains(log.String(), "deadline") {
			t.Errorf("%s: %v, %q\n%s", mode, err, lines.Text(), &log)
		}
	}
}
