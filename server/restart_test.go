package server

import (
	"context"
	"fmt"
	"io"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/vicinity-runtime/vicinity/client"
	"github.com/vicinity-runtime/vicinity/room"
	"github.com/vicinity-runtime/vicinity/world"
)

// counterMode is the value of childVariable for which the test binary runs counterGame.
const counterMode = "counter"

// stallVariable names a step of a restart, at which counterGame prints "stalled" and waits to be killed.
const stallVariable = "SERVER_TEST_STALL"

type total struct{ Count int }

func stallAt(step string) {
	if os.Getenv(stallVariable) == step {
		fmt.Println("stalled")
		select {}
	}
}

// stallInMain holds a port, by which a test can tell whether the process lives.
func stallInMain() {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		panic(err)
	}
	fmt.Println("stalled at", listener.Addr())
	time.Sleep(2 * time.Minute)
	listener.Close()
}

// counterGame has two room types with the same rules. Its config decides which is persistent.
func counterGame() (game Game) {
	if os.Getenv(stallVariable) == "main" && os.Args[1] == "dev-server" {
		stallInMain()
	}
	for _, name := range []string{"table", "vault"} {
		t := &room.Type[total]{
			Name:    name,
			Restore: func(*total, *room.Room, bool) { stallAt("thaw") },
			Join:    func(_ *total, r *room.Room, _ *room.Player) { fmt.Println("joined", r.ID()) },
		}
		room.OnRequest(t, "add", func(c *total, _ *room.Room, _ *room.Player, n int) (int, error) {
			c.Count += n
			return c.Count, nil
		})
		room.OnCommand(t, "save", func(_ *total, r *room.Room, _ *room.Player, _ any) error { return r.Save("saved", nil) })
		room.OnEvent(t, "saved", func(*total, *room.Room, any) { fmt.Println("saved") })
		room.OnRequest(t, "work", func(_ *total, r *room.Room, _ *room.Player, _ any) (any, error) { return nil, r.Start("work", nil) })
		room.OnJob(t, "work", func(ctx context.Context, _ any) (any, error) {
			// A stopping server ends this once it has paused the rooms and closed the connections.
			<-ctx.Done()
			stallAt("freeze")
			return nil, nil
		}, func(*total, *room.Room, any, any, error) {})
		room.OnCommand(t, "crash", func(*total, *room.Room, *room.Player, any) error {
			go panic("on purpose")
			return nil
		})
		game.Rooms = append(game.Rooms, t)
	}
	return game
}

// child is the test binary, running a command of counterGame.
type child struct {
	*exec.Cmd
	t      *testing.T
	output *syncBuffer
}

func newChild(t *testing.T, dir string, environ []string, args ...string) *child {
	program, err := os.Executable()
	succeed(t, err)
	c := &child{exec.Command(program, args...), t, &syncBuffer{}}
	c.Dir, c.Stdout, c.Stderr = dir, c.output, c.output
	c.Env = append(environ, childVariable+"="+counterMode, "GORACE=atexit_sleep_ms=0")
	return c
}

func (c *child) start() *child {
	succeed(c.t, c.Start())
	c.t.Cleanup(func() {
		c.kill()
		if c.t.Failed() {
			c.t.Logf("%v printed:\n%s", c.Args[1:], c.output)
		}
	})
	return c
}

// kill ends the process, if it has not ended already.
func (c *child) kill() {
	_ = c.Process.Kill()
	_ = c.Wait()
}

// processPatience bounds waits for what takes a process to start or stop.
const processPatience = time.Minute

// await returns the groups of a pattern's nth match in the output.
func (c *child) await(pattern string, n int) []string {
	c.t.Helper()
	var found [][]string
	eventuallyWithin(c.t, processPatience, fmt.Sprintf("match %d of %q", n, pattern), func() bool {
		found = regexp.MustCompile(pattern).FindAllStringSubmatch(c.output.String(), n)
		return len(found) == n
	})
	return found[n-1]
}

func (c *child) address() string { return c.await(`Open http://(\S+)/\n`, 1)[1] }

// counterPlayer is in the room that is named as its type.
type counterPlayer struct {
	*client.Client
	t *testing.T
}

func joinCounter(t *testing.T, address, roomType string) counterPlayer {
	c, err := client.Connect(t.Context(), "ws://"+address+"/ws", client.Options{Transport: "websocket"})
	succeed(t, err)
	t.Cleanup(func() { c.Close() })
	_, err = c.Join(t.Context(), roomType, client.JoinOptions{ID: roomType})
	succeed(t, err)
	return counterPlayer{c, t}
}

// count asks until it is answered, since a request fails with a seat that is lost.
func (p counterPlayer) count() (count int) {
	p.t.Helper()
	eventuallyWithin(p.t, processPatience, "the count", func() bool { return p.Request(p.t.Context(), "add", 0, &count) == nil })
	return count
}

func (p counterPlayer) add(n int) {
	p.t.Helper()
	succeed(p.t, p.Request(p.t.Context(), "add", n, nil))
}

const counterConfig = `
world: {keep_seats: 10m}
webrtc: {engine: "off"}
admin: {listen: "off"}
rooms:
  table: {reconnect: 10m}
  vault: {reconnect: 10m, persistent: true, start: [vault], save_interval: 1h}
`

func TestKillDuringARestartLosesNoMoreThanACrash(t *testing.T) {
	dir := tree(t, map[string]string{"config.yaml": counterConfig})
	address := "127.0.0.1:0"
	launch := func(stall string) *child {
		return newChild(t, dir, []string{stallVariable + "=" + stall}, "serve", "--listen", address).start()
	}
	terminate := func(c *child) { succeed(t, c.Process.Signal(syscall.SIGTERM)) }
	server := launch("freeze")
	address = server.address()
	ada, bob := joinCounter(t, address, "table"), joinCounter(t, address, "vault")
	want := func(when string, table, vault, joins int) {
		t.Helper()
		server.address()
		got := fmt.Sprint(ada.count(), bob.count())
		if joins > 0 {
			server.await("joined", joins)
		}
		if got != fmt.Sprint(table, vault) || strings.Count(server.output.String(), "joined") != joins {
			t.Fatalf("%s, the counts are %s, and should be %d and %d after %d joins", when, got, table, vault, joins)
		}
	}

	ada.add(1)
	bob.add(1)
	succeed(t, bob.Send("save", nil, client.ToRoom()))
	server.await("saved", 1)
	succeed(t, ada.Request(t.Context(), "work", nil, nil))
	terminate(server)
	server.await("stalled", 1)
	server.kill()
	server = launch("")
	server.address()
	// On a busy machine the kill may come after the freeze, and then nothing at all is lost.
	if table, vault := ada.count(), bob.count(); vault != 1 {
		t.Fatalf("after a kill of the server that stops, the counts are %d and %d", table, vault)
	}

	ada.add(10 - ada.count())
	bob.add(10)
	terminate(server)
	succeed(t, server.Wait())
	server = launch("thaw")
	server.await("stalled", 1)
	server.kill()
	server = launch("")
	want("after a kill of the server that thaws", 10, 11, 0)

	server.kill()
	server = launch("")
	want("after a kill of the server that has thawed", 0, 11, 2)
}

func TestKeepingSeatsIsRefusedInACluster(t *testing.T) {
	dir := tree(t, map[string]string{"config.yaml": "world:\n  keep_seats: 30s\nstore: {nats_url: \"nats://127.0.0.1:4222\"}\n"})
	exit, _, errs := command(t, Game{}, nil, "check", "--config", filepath.Join(dir, "config.yaml"))
	if exit != exitMistake || !strings.Contains(errs, "config.yaml:2: world.keep_seats: is for one machine") {
		t.Errorf("exit %d, %q", exit, errs)
	}
}

// BenchmarkRestart stops a server that keeps its seats, and starts the next. Its rooms are not persistent, and have 20 entities each.
func BenchmarkRestart(b *testing.B) {
	game := arena(room.Type[struct{}]{Create: func(_ *struct{}, r *room.Room, _ room.Data) error {
		for i := range 20 {
			r.Spawn("crate", room.Vec{X: float64(i)})
		}
		return nil
	}})
	for _, rooms := range []int{100, 1000, 10000} {
		b.Run(fmt.Sprint(rooms, "rooms"), func(b *testing.B) {
			options := Options{Listen: "127.0.0.1:0", Log: io.Discard, Set: settings{"store.dir": b.TempDir(), "world.keep_seats": "1h"}}
			s, err := Start(game, options)
			succeed(b, err)
			inParallel(b, rooms, func(int) error {
				_, err := s.World().AddRoom(b.Context(), world.NewRoom{Type: "arena"})
				return err
			})
			var stopping time.Duration
			for b.Loop() {
				began := time.Now()
				succeed(b, s.stop())
				stopping += time.Since(began)
				s, err = Start(game, options)
				succeed(b, err)
			}
			b.ReportMetric(float64(stopping.Milliseconds())/float64(b.N), "stop-ms")
			if kept := s.World().RoomCount(); kept != rooms {
				b.Errorf("%d rooms were kept", kept)
			}
			succeed(b, s.stop())
		})
	}
}
