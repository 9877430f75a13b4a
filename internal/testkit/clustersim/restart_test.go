package clustersim

import (
	"bytes"
	"context"
	"errors"
	"flag"
	"fmt"
	"maps"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"
	"testing/cryptotest"
	"time"

	"github.com/rs/zerolog"

	"github.com/vicinity-runtime/vicinity/client"
	"github.com/vicinity-runtime/vicinity/internal/gateway"
	"github.com/vicinity-runtime/vicinity/internal/sched"
	"github.com/vicinity-runtime/vicinity/internal/store/document"
	"github.com/vicinity-runtime/vicinity/internal/wire"
	"github.com/vicinity-runtime/vicinity/room"
	"github.com/vicinity-runtime/vicinity/world"
)

const keepSeats = 20 * time.Second

// restarts is a lone server that keeps its seats. Ada is in the room "table", which is not persistent, and bob in "vault", which is.
type restarts struct {
	*run
	t        *testing.T
	ada, bob *player
	// hooks has those that have run since it was last taken, and logged the servers' log.
	hooks  []string
	logged bytes.Buffer
	// edit, if set, changes the options of the next server.
	edit func(*world.Options)
}

type counter struct{ Count int }

func (s *restarts) counterRules(name string) *room.Type[counter] {
	note := func(in *room.Room, words ...any) {
		s.hooks = append(s.hooks, strings.TrimSpace(fmt.Sprintln(append([]any{in.ID()}, words...)...)))
	}
	t := &room.Type[counter]{
		Name:       name,
		Create:     func(_ *counter, in *room.Room, _ room.Data) error { note(in, "create"); return nil },
		Restore:    func(c *counter, in *room.Room, moved bool) { note(in, "restore", moved, c.Count) },
		Join:       func(_ *counter, in *room.Room, p *room.Player) { note(in, "join", p.ID()) },
		Disconnect: func(_ *counter, in *room.Room, p *room.Player) { note(in, "disconnect", p.ID()) },
		Leave:      func(_ *counter, in *room.Room, p *room.Player, reason string) { note(in, "leave", p.ID(), reason) },
		Close:      func(_ *counter, in *room.Room) { note(in, "close") },
	}
	room.OnCommand(t, "add", func(c *counter, _ *room.Room, p *room.Player, _ any) error {
		c.Count++
		return p.Send("count", c.Count)
	})
	room.OnEvent(t, "say", func(_ *counter, in *room.Room, word string) { in.Broadcast(word, nil) })
	room.OnJob(t, "work", func(ctx context.Context, d time.Duration) (any, error) {
		sched.Sleep(ctx, s.net, d)
		return nil, ctx.Err()
	}, func(_ *counter, in *room.Room, _ time.Duration, _ any, err error) {
		note(in, "job failed:", err != nil)
	})
	return t
}

// newRestarts has yet to start a server.
func newRestarts(t *testing.T) *restarts {
	cryptotest.SetGlobalRandom(t, 1)
	s := &restarts{run: newRun(1), t: t}
	s.alone, s.stormy, s.slowness, s.keepEvents = true, true, time.Millisecond, true
	s.nodes, s.log = s.nodes[:1], zerolog.New(&s.logged)
	s.adaptWorld = func(o *world.Options) {
		table, vault := room.DefaultConfig(), room.DefaultConfig()
		vault.Persistent, vault.Start = true, []string{"vault"}
		o.Rooms = map[string]room.Config{"table": table, "vault": vault}
		o.Types = []room.Rules{s.counterRules("table"), s.counterRules("vault")}
		o.Config.KeepSeats, o.Whispers = keepSeats, room.Anyone()
		o.Channels = map[string]room.ChannelConfig{"world": {Subscribe: room.Anyone(), History: 3}}
		if s.edit != nil {
			s.edit(o)
		}
	}
	t.Cleanup(func() {
		s.end()
		if s.failure != "" {
			t.Error(s.failure)
		}
	})
	return s
}

func seatedRestarts(t *testing.T, edit func(*world.Options)) *restarts {
	s := newRestarts(t)
	s.edit = edit
	s.start()
	s.ada, s.bob = s.seat("ada", "table"), s.seat("bob", "vault")
	for _, p := range s.players {
		must(t, p.driver.Send("add", nil, client.ToRoom()))
	}
	s.idle(time.Second)
	s.hooks = nil
	s.ada.driver.TakeEvents()
	s.bob.driver.TakeEvents()
	return s
}

func (s *restarts) connect(id string) *player {
	p := &player{run: s.run, id: id}
	p.logIn()
	s.players = append(s.players, p)
	s.idle(time.Second)
	return p
}

func (s *restarts) seat(id, in string) *player {
	p := s.connect(id)
	p.driver.Join(in, client.JoinOptions{ID: in}, func(_ client.Room, err error) { s.check(err == nil, "%v", err) })
	s.idle(time.Second)
	return p
}

func (s *restarts) start() {
	s.startNode(0)
	s.idle(2 * time.Second)
}

func (s *restarts) stop() {
	n := s.nodes[0]
	for n.stop(); !n.exited; {
		s.idle(stepTime)
	}
	n.kill()
}

func (s *restarts) do(id string, f func(*room.Room) error) {
	s.t.Helper()
	must(s.t, s.nodes[0].world.Do(context.Background(), id, f))
}

func snapshotOf(t *testing.T, store document.KV) document.Snapshot {
	snapshot := document.Snapshot{}
	keys, err := store.Keys(t.Context(), "")
	must(t, err)
	for _, key := range keys {
		snapshot[key], _, _ = store.Get(t.Context(), key) // Memory does not fail.
	}
	return snapshot
}

// fill replaces what is in the store, while no server runs.
func (s *restarts) fill(snapshot document.Snapshot) {
	ctx := s.t.Context()
	for key := range snapshotOf(s.t, &s.store) {
		_, revision, _ := s.store.Get(ctx, key) // Memory does not fail.
		must(s.t, s.store.Delete(ctx, key, revision))
	}
	for _, key := range slices.Sorted(maps.Keys(snapshot)) {
		_, err := s.store.Put(ctx, key, snapshot[key], 0)
		must(s.t, err)
		s.written(&node{}, key)
	}
	s.failure = "" // No node has written those.
}

// wantHooks compares each room's in order.
func (s *restarts) wantHooks(want ...string) {
	s.t.Helper()
	slices.SortStableFunc(s.hooks, func(a, b string) int { return strings.Compare(strings.Fields(a)[0], strings.Fields(b)[0]) })
	if !slices.Equal(s.hooks, want) {
		s.t.Errorf("the hooks were %q, and should be %q", s.hooks, want)
	}
	s.hooks = nil
}

func (s *restarts) wantLogged(parts ...string) {
	s.t.Helper()
	for line := range strings.Lines(s.logged.String()) {
		if !slices.ContainsFunc(parts, func(part string) bool { return !strings.Contains(line, part) }) {
			return
		}
	}
	s.t.Errorf("no line of the log has %q:\n%s", parts, &s.logged)
}

// wantSeen compares a player's messages, joins, leaves and errors, in any order.
func (s *restarts) wantSeen(p *player, want ...string) {
	s.t.Helper()
	var seen []string
	for _, e := range p.driver.TakeEvents() {
		switch e.Kind {
		case client.EventMessage:
			count := 0
			_ = e.Message.Decode(&count) // Only some have one.
			seen = append(seen, strings.TrimSuffix(fmt.Sprint(e.Message.Name, " ", count), " 0"))
		case client.EventJoined, client.EventLeft, client.EventError:
			seen = append(seen, string(e.Kind))
		}
	}
	if !slices.Equal(slices.Sorted(slices.Values(seen)), slices.Sorted(slices.Values(want))) {
		s.t.Errorf("%s saw %q, and should have seen %q", p.id, seen, want)
	}
}

func TestRestartKeepsStateTimersSeatsAndWhatWasNotAcknowledged(t *testing.T) {
	s := seatedRestarts(t, nil)
	ctx, messenger := context.Background(), s.nodes[0].world.Messenger()
	must(t, messenger.Subscribe(ctx, "ada", "world"))
	s.idle(time.Second)
	// From here on, nothing that the first server sends reaches ada.
	s.ada.connection.down.shut = true
	must(t, s.ada.driver.Send("add", nil, client.ToRoom()))
	must(t, messenger.SendTo(ctx, "ada", "whisper", nil))
	must(t, messenger.Publish(ctx, "world", "early", nil))
	s.do("table", func(in *room.Room) error {
		in.After(3*time.Second, "say", "timer")
		return in.Start("work", 2*time.Second)
	})
	s.idle(2 * stepTime)
	s.stop()
	must(t, s.ada.driver.Send("add", nil, client.ToRoom()))
	must(t, s.bob.driver.Send("add", nil, client.ToRoom()))
	s.idle(keepSeats / 2)
	s.wantHooks()

	s.start()
	must(t, s.nodes[0].world.Messenger().Publish(ctx, "world", "late", nil))
	cy := s.connect("cy")
	cy.driver.Subscribe("world", func(error) {})
	s.idle(15 * time.Second)
	s.wantHooks("table restore true 2", "table job failed: false", "vault restore true 1")
	s.wantSeen(s.ada, "count 2", "count 3", "whisper", "early", "late", "timer")
	s.wantSeen(s.bob, "count 2")
	s.wantSeen(cy, "early", "late")
}

func TestRestartEndsAJobThatTakesTooLong(t *testing.T) {
	s := seatedRestarts(t, nil)
	s.do("table", func(in *room.Room) error { return in.Start("work", time.Hour) })
	s.stop()
	s.start()
	s.wantHooks("table restore true 1", "table job failed: true", "vault restore true 1")
}

func TestServerThatComesTooLateEndsTheSeatsWithTheirHooks(t *testing.T) {
	s := seatedRestarts(t, nil)
	s.stop()
	s.idle(keepSeats + time.Second)
	s.start()
	s.wantHooks("table restore true 1", "table leave ada shutdown", "table join ada", "vault restore true 1", "vault leave bob shutdown", "vault join bob")
	s.wantLogged("world.keep_seats")
}

func TestFrozenRoomThawsOnce(t *testing.T) {
	s := seatedRestarts(t, nil)
	s.stop()
	list, _, err := s.store.Get(context.Background(), document.RestartKey)
	must(t, err)
	s.start()
	s.nodes[0].kill()
	s.hooks = nil
	// Even the list of frozen rooms is there again, as if erasing it had failed.
	_, err = s.store.Put(context.Background(), document.RestartKey, list, 0)
	must(t, err)
	s.start()
	s.wantHooks("table create", "table join ada", "vault restore false 1", "vault leave bob crashed", "vault join bob")
}

func TestKeptPlayerFollowsANewMaxSpeedUnlessTheGameHasSetItsOwn(t *testing.T) {
	s := seatedRestarts(t, nil)
	s.do("vault", func(in *room.Room) error { return in.Player("bob").Entity().SetMaxSpeed(3) })
	s.stop()
	s.edit = func(o *world.Options) {
		for name, config := range o.Rooms {
			config.MaxSpeed = 7
			o.Rooms[name] = config
		}
	}
	s.start()
	for id, want := range map[string]float64{"table": 7, "vault": 3} {
		s.do(id, func(in *room.Room) error {
			if got := in.Host().Entity().MaxSpeed(); got != want {
				t.Errorf("the player in %s has the limit %v, and should have %v", id, got, want)
			}
			return nil
		})
	}
}

func TestBackupOfFrozenRoomsDoesNotThawThemAgain(t *testing.T) {
	s := seatedRestarts(t, nil)
	s.stop()
	backup := snapshotOf(t, &s.store)
	s.start()
	must(t, s.bob.driver.Send("add", nil, client.ToRoom()))
	s.idle(time.Second)
	s.stop()

	restored := &document.Memory{}
	must(t, backup.Restore(context.Background(), restored))
	s.fill(snapshotOf(t, restored))
	s.hooks = nil
	s.start()
	s.wantHooks("table create", "table join ada", "vault restore false 1", "vault leave bob crashed", "vault join bob")
}

func TestFrozenRoomThatCannotBeReadCountsAsCrashed(t *testing.T) {
	s := seatedRestarts(t, nil)
	s.stop()
	s.edit = func(o *world.Options) { o.Types[0] = &room.Type[struct{ Count string }]{Name: "table"} }
	s.start()
	s.wantLogged("counts as crashed", `"room":"table"`, "Count")
	s.wantHooks("vault restore true 1")
	s.wantSeen(s.ada, "error", "left", "joined")
	s.wantSeen(s.bob)
}

func TestDamagedListOfFrozenRoomsCountsAsACrash(t *testing.T) {
	s := seatedRestarts(t, nil)
	s.stop()
	list, revision, err := s.store.Get(context.Background(), document.RestartKey)
	must(t, err)
	_, err = s.store.Put(context.Background(), document.RestartKey, list[:len(list)-1], revision)
	must(t, err)
	s.start()
	s.wantLogged("count as crashed", "checksum")
	s.wantHooks("table create", "table join ada", "vault restore false 1", "vault leave bob crashed", "vault join bob")
	s.stop()
	s.start()
	s.wantHooks("table restore true 0", "vault restore true 1")
}

func TestServerThatFailsToStartLeavesTheRoomsToTheNext(t *testing.T) {
	s := seatedRestarts(t, nil)
	s.stop()
	s.edit = func(o *world.Options) {
		config := room.DefaultConfig()
		config.Start = []string{"broken"}
		o.Rooms["broken"] = config
		o.Types = append(o.Types, &room.Type[counter]{Name: "broken", Create: func(*counter, *room.Room, room.Data) error { return errors.New("no") }})
	}
	s.start()
	if !s.nodes[0].exited {
		t.Fatal("the server started")
	}
	s.nodes[0].kill()
	s.edit, s.hooks = nil, nil
	s.start()
	s.wantHooks("table restore true 1", "vault restore true 1")
	s.wantSeen(s.ada)
	s.wantSeen(s.bob)
}

func TestRoomThatCannotBeFrozenClosesAndItsLastPostIsKept(t *testing.T) {
	type secretive struct{ hidden int }
	s := seatedRestarts(t, func(o *world.Options) {
		o.Types[0] = &room.Type[secretive]{Name: "table", Close: func(state *secretive, in *room.Room) {
			in.Post("vault", "say", fmt.Sprint("closed", state.hidden))
		}}
	})
	s.stop()
	s.start()
	s.wantLogged("cannot be kept", `"room":"table"`, "hidden")
	s.wantSeen(s.ada, "error", "left", "joined")
	s.wantSeen(s.bob, "closed0")
}

func TestSilentClientDoesNotProlongARestart(t *testing.T) {
	s := seatedRestarts(t, nil)
	silent := &transcript{}
	n := s.nodes[0]
	n.gateway.Accept(silent, gateway.Hooks{})
	n.stop()
	s.idle(3 * stepTime)
	if !silent.aborted {
		t.Error("the server still waits for the client to answer its close")
	}
}

func TestRoomThatIsStuckCostsOtherGroupsNoSeat(t *testing.T) {
	stuck := false
	s := newRestarts(t)
	s.edit = func(o *world.Options) {
		o.Config.Groups = 64
		o.Types[0].(*room.Type[counter]).Tick = func(*counter, *room.Room) {
			if stuck {
				sched.Sleep(context.Background(), s.net, time.Hour)
			}
		}
	}
	s.start()
	s.ada, s.bob = s.seat("ada", "table"), s.seat("bob", "vault")
	stuck = true
	s.idle(time.Second)
	s.stop()
	s.hooks, stuck = nil, false
	s.start()
	s.wantLogged("cannot be kept", `"room":"table"`, "does not answer")
	s.wantHooks("table create", "table join ada", "vault restore true 0")
}

var writeFixture = flag.Bool("write-fixture", false, "write the fixture of a restart anew")

// The fixture has the two rooms of seatedRestarts, a timer, and a whisper and a channel's message that ada has yet to get.
func TestStoredRestartOpensWhole(t *testing.T) {
	const fixture = "testdata/restart-1.backup"
	if *writeFixture {
		writeRestartFixture(t, fixture)
	}
	data, err := os.ReadFile(fixture)
	must(t, err)
	contents, err := document.ReadBackup(bytes.NewReader(data))
	must(t, err)
	s := newRestarts(t)
	s.fill(contents.Snapshot)
	s.start()
	s.wantHooks("table restore true 1", "vault restore true 1")

	secret := regexp.MustCompile(`"player":"ada","secret":"([^"]+)"`).FindSubmatch(contents.Snapshot[document.KeyOf(document.RoomPrefix, "table")])
	feed := regexp.MustCompile(`"ada":\{"id":"([^"]+)"`).FindSubmatch(contents.Snapshot[document.RestartKey])
	heard := &transcript{}
	conn := s.nodes[0].gateway.Accept(heard, gateway.Hooks{Authenticate: func(wire.Hello) (room.Identity, error) { return room.Identity{ID: "ada"}, nil }})
	conn.Text(fmt.Appendf(nil, `{"type":"hello","version":1,"features":["feed"],"resume":{"secret":%q,"seat":1,"received":1},"feed":{"id":%q}}`, secret[1], feed[1]))
	s.idle(3 * time.Second)
	for _, want := range []string{`"resumed":true`, "unheard", "whisper", "early", "timer"} {
		if !strings.Contains(heard.String(), want) {
			t.Errorf("ada was not sent %s: %q", want, heard.String())
		}
	}
}

// transcript is a connection that keeps all that is sent reliably, and never answers a close.
type transcript struct {
	bytes.Buffer
	aborted bool
}

func (c *transcript) SendText(p []byte)           { c.Write(p) }
func (c *transcript) SendBinary(p []byte)         { c.Write(p) }
func (c *transcript) Abort()                      { c.aborted = true }
func (*transcript) SendDatagram([]byte)           {}
func (*transcript) QueueDatagram([]byte)          {}
func (*transcript) Close(string, string)          {}
func (*transcript) Answer(string) (string, error) { return "", errors.ErrUnsupported }

func writeRestartFixture(t *testing.T, path string) {
	s := seatedRestarts(t, nil)
	ctx, messenger := context.Background(), s.nodes[0].world.Messenger()
	must(t, messenger.Subscribe(ctx, "ada", "world"))
	s.ada.connection.down.shut = true
	must(t, messenger.SendTo(ctx, "ada", "whisper", nil))
	must(t, messenger.Publish(ctx, "world", "early", nil))
	s.do("table", func(in *room.Room) error {
		in.After(3*time.Second, "say", "timer")
		return in.Broadcast("unheard", nil)
	})
	s.stop()
	contents := document.NewContents()
	contents.Snapshot = snapshotOf(t, &s.store)
	var backup bytes.Buffer
	must(t, contents.Encode(&backup))
	must(t, os.MkdirAll("testdata", 0o777))
	must(t, os.WriteFile(path, backup.Bytes(), 0o666))
}
