package world

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"math"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/rs/zerolog"
	"go.uber.org/goleak"

	"github.com/vicinity-runtime/vicinity/internal/wire"
	"github.com/vicinity-runtime/vicinity/room"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func refused(t *testing.T, err error, code string) {
	t.Helper()
	if e := room.AsError(err); e == nil || e.Code != code {
		t.Fatalf("got error %v, want code %s", err, code)
	}
}

type counter struct{ N int }

func start(t testing.TB, typ *room.Type[counter], change func(*Options)) *VirtualWorld {
	o := DefaultOptions()
	typ.Name, o.Types, o.Config.Groups = "test", []room.Rules{typ}, 2
	if change != nil {
		change(&o)
	}
	w, err := New(o)
	must(t, err)
	t.Cleanup(func() { must(t, w.Close(context.Background())) })
	return w
}

type nobody struct{}

func (nobody) Left(*room.Error)        {}
func (nobody) Transfer(room.Applicant) {}

// sit takes a seat with no connection.
func sit(w *VirtualWorld, player, id string) (*Seat, error) {
	var seat *Seat
	result := make(chan error, 1)
	w.Reserve(room.Applicant{Identity: room.Identity{ID: player}, Join: wire.Join{RoomType: "test", ID: id}}, func(s *Seat, err error) {
		if seat = s; err != nil {
			result <- err
			return
		}
		s.Take(nobody{}, wire.Pass{}, nil, func(err error) { result <- err })
	})
	err := <-result
	return seat, err
}

func TestRoomsAreAddedLookedUpCountedAndRemovedWhileItRuns(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		typ := &room.Type[counter]{
			Create: func(s *counter, _ *room.Room, options room.Data) error { return options.Decode(&s.N) },
			Tick:   func(s *counter, _ *room.Room) { s.N++ },
		}
		room.OnEvent(typ, "add", func(s *counter, _ *room.Room, n int) { s.N += n })
		w, ctx := start(t, typ, func(o *Options) { o.Config.MaxRooms, o.Config.Groups = 2, 1 }), t.Context()
		add := func(n NewRoom) error { _, err := w.AddRoom(ctx, n); return err }
		refused(t, add(NewRoom{Type: "test", ID: "a", Options: "not a number"}), "refused")
		refused(t, add(NewRoom{Type: "tset"}), "unknown_room_type")
		refused(t, add(NewRoom{Type: "test", ID: "a\x00"}), "bad_room_id")
		must(t, add(NewRoom{Type: "test", ID: "a", Options: 1000, Metadata: map[string]any{"level": 2}}))
		refused(t, add(NewRoom{Type: "test", ID: "a"}), "room_exists")
		must(t, add(NewRoom{Type: "test"}))
		refused(t, add(NewRoom{Type: "test"}), "too_many_rooms")
		must(t, w.Post(ctx, "a", "add", 10000))
		refused(t, w.Post(ctx, "a", "subtract", 1), "unknown_command")

		time.Sleep(time.Minute + time.Millisecond)
		must(t, w.Do(ctx, "a", func(r *room.Room) error {
			if n := typ.State(r).N; n != 11000+60*20 {
				t.Errorf("after a minute the state is %d", n)
			}
			return nil
		}))
		if found, err := w.Rooms("test", map[string]any{"level": 2}); err != nil || len(found) != 1 || found[0].ID != "a" {
			t.Fatalf("found %v: %v", found, err)
		}
		must(t, w.RemoveRoom(ctx, "a", "done"))
		refused(t, w.RemoveRoom(ctx, "a", "again"), "room_not_found")
		if _, there := w.Room("a"); there || w.RoomCount() != 1 {
			t.Fatalf("%d rooms are left", w.RoomCount())
		}
	})
}

func TestRoomsHashTheSameEverywhereAndMadeUpIDsEvenOutTheGroups(t *testing.T) {
	if got := fmt.Sprint(groupOf("plaza-1", 1000), groupOf("plaza-2", 1000)); got != "658 359" {
		t.Errorf("the hash has changed: %s", got)
	}
	w := start(t, &room.Type[counter]{}, func(o *Options) { o.Config.Groups, o.Limits.GroupLoad = 5, 1 })
	rooms := map[int]int{}
	for range 20 {
		id, err := w.AddRoom(t.Context(), NewRoom{Type: "test"})
		must(t, err)
		rooms[groupOf(id, 5)]++
	}
	if fmt.Sprint(rooms) != "map[0:4 1:4 2:4 3:4 4:4]" {
		t.Fatalf("rooms by group: %v", rooms)
	}
}

func TestRoomCreatedEmptiedAndJoinedAtOnceLeavesNoDeadRoomListed(t *testing.T) {
	var open atomic.Int32
	typ := &room.Type[counter]{
		Create: func(*counter, *room.Room, room.Data) error { open.Add(1); return nil },
		Close:  func(*counter, *room.Room) { open.Add(-1) },
		Leave: func(_ *counter, r *room.Room, _ *room.Player, _ string) {
			if r.PlayerCount() == 1 {
				r.Close("empty")
			}
		},
	}
	w := start(t, typ, func(o *Options) { o.Limits.GroupLoad = 1 })
	var players sync.WaitGroup
	var seated atomic.Int32
	for i := range 6 {
		players.Go(func() {
			for range 300 {
				seat, err := sit(w, fmt.Sprint(i), []string{"one", ""}[i%2])
				if err != nil {
					if room.AsError(err).Code != wire.RoomClosed {
						t.Error(err)
					}
					continue
				}
				seated.Add(1)
				left := make(chan struct{})
				seat.Leave(&room.Error{Code: "left"}, func() { close(left) })
				<-left
			}
		})
	}
	players.Wait()
	if w.RoomCount() != 0 || open.Load() != 0 || seated.Load() == 0 {
		t.Fatalf("%d rooms are listed and %d open, after %d joins", w.RoomCount(), open.Load(), seated.Load())
	}
}

func TestOverloadedWorldRefusesJoinsAndKeepsItsPlayers(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var cost atomic.Int64
		typ := &room.Type[counter]{Tick: func(*counter, *room.Room) { time.Sleep(time.Duration(cost.Load())) }}
		w := start(t, typ, func(o *Options) { o.Config.Groups = 1 })
		_, err := sit(w, "early", "a")
		must(t, err)
		cost.Store(int64(48 * time.Millisecond))
		time.Sleep(5 * time.Second)
		for _, id := range []string{"a", "b", ""} {
			_, err = sit(w, "late", id)
			refused(t, err, "overloaded")
		}
		if s := w.Stats(); s.Players != 1 || s.Rooms != 1 || s.Groups[0].Skipped != 0 || s.Refusals["overloaded"] != 3 {
			t.Fatalf("stats: %+v", s)
		}
		cost.Store(0)
		time.Sleep(time.Second)
		_, err = sit(w, "late", "a")
		must(t, err)
	})
}

func TestWatchdogNamesAStuckRoomWithItsStack(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var log bytes.Buffer
		release := make(chan struct{})
		w := start(t, &room.Type[counter]{Tick: func(*counter, *room.Room) { <-release }}, func(o *Options) { o.Log = zerolog.New(&log).Level(zerolog.WarnLevel) })
		_, err := w.AddRoom(t.Context(), NewRoom{Type: "test", ID: "tar-pit"})
		must(t, err)
		time.Sleep(4 * time.Second)
		must(t, w.Ready())
		ctx, cancel := context.WithTimeout(t.Context(), 3*time.Second)
		defer cancel()
		if err := w.Do(ctx, "tar-pit", func(*room.Room) error { panic("ran after its caller gave up") }); !errors.Is(err, context.DeadlineExceeded) {
			t.Fatal(err)
		}
		synctest.Wait()
		if err := w.Ready(); err == nil || !strings.Contains(err.Error(), "tar-pit") || !strings.Contains(log.String(), t.Name()+".func") {
			t.Fatalf("ready: %v; log: %s", err, &log)
		}
		close(release)
		time.Sleep(2 * time.Second)
		must(t, w.Ready())
		if w.RoomCount() != 1 {
			t.Fatal("the room has closed")
		}
	})
}

func TestCloseWaitsForTheJobsOfLeaveHooks(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var saved atomic.Bool
		typ := &room.Type[counter]{Leave: func(_ *counter, r *room.Room, _ *room.Player, _ string) { r.Start("save", nil) }}
		room.OnJob(typ, "save", func(ctx context.Context, _ any) (any, error) {
			time.Sleep(time.Second)
			saved.Store(ctx.Err() == nil)
			return nil, nil
		}, func(*counter, *room.Room, any, any, error) {})
		w := start(t, typ, nil)
		_, err := sit(w, "ada", "")
		must(t, err)
		must(t, w.Close(t.Context()))
		_, err = sit(w, "bob", "")
		if refused(t, err, "shutdown"); !saved.Load() {
			t.Fatal("the job did not finish")
		}
	})
}

// BenchmarkGroups gives one group, and then two, more busy rooms than they can keep up with, and compares the room ticks that get done.
func BenchmarkGroups(b *testing.B) {
	roomTicks := func(groups int) float64 {
		var ticks atomic.Int64
		typ := &room.Type[counter]{
			Create: func(_ *counter, r *room.Room, _ room.Data) error {
				for range 200 {
					r.Spawn("walker", room.Vec{X: r.Rand().Float64() * 300, Z: r.Rand().Float64() * 300}).SetSensor("view", 100)
				}
				return nil
			},
			Tick: func(_ *counter, r *room.Room) {
				for e := range r.Entities() {
					sin, cos := math.Sincos(float64(e.ID()) + r.Now().Seconds())
					e.MoveTo(e.Position().Add(room.Vec{X: 0.3 * sin, Z: 0.3 * cos}))
				}
				ticks.Add(1)
			},
		}
		w := start(b, typ, func(o *Options) { o.Config.Groups, o.Config.TickRate, o.Limits.GroupLoad = groups, 240, 1 })
		for range 200 {
			_, err := w.AddRoom(b.Context(), NewRoom{Type: "test"})
			must(b, err)
		}
		time.Sleep(time.Second)
		before := ticks.Load()
		time.Sleep(2 * time.Second)
		done := ticks.Load() - before
		must(b, w.Close(b.Context()))
		return float64(done)
	}
	var one, two float64
	for b.Loop() {
		one, two = one+roomTicks(1), two+roomTicks(2)
	}
	b.ReportMetric(two/one, "x-one-group")
}
