package server

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/rs/zerolog"

	"github.com/vicinity-runtime/vicinity/internal/cluster"
	"github.com/vicinity-runtime/vicinity/internal/config"
	"github.com/vicinity-runtime/vicinity/internal/sched"
	"github.com/vicinity-runtime/vicinity/internal/store"
	"github.com/vicinity-runtime/vicinity/internal/store/document"
	"github.com/vicinity-runtime/vicinity/internal/wire"
	"github.com/vicinity-runtime/vicinity/room"
	"github.com/vicinity-runtime/vicinity/world"
)

// inParallel calls f with 0 to n-1, on enough goroutines for the store to share its commits.
func inParallel(tb testing.TB, n int, f func(i int) error) {
	tb.Helper()
	failures := make([]error, n)
	sched.Each(sched.System(), failures, 256, func(i int, _ error) { failures[i] = f(i) })
	succeed(tb, errors.Join(failures...))
}

// tickCounter is a game whose rooms change on every tick. It counts those that come back as they were when they closed.
type tickCounter struct {
	closedAt sync.Map
	intact   atomic.Int64
}

func (g *tickCounter) rules() []room.Rules {
	return []room.Rules{&room.Type[int]{
		Name:  "town",
		Tick:  func(ticks *int, _ *room.Room) { *ticks++ },
		Close: func(ticks *int, r *room.Room) { *ticks++; g.closedAt.Store(r.ID(), *ticks) },
		Restore: func(ticks *int, r *room.Room, _ bool) {
			if last, _ := g.closedAt.Load(r.ID()); last == *ticks {
				g.intact.Add(1)
			}
		},
	}}
}

func addTowns(tb testing.TB, w *world.VirtualWorld, n int) {
	inParallel(tb, n, func(int) error {
		_, err := w.AddRoom(tb.Context(), world.NewRoom{Type: "town"})
		return err
	})
}

// slowStore makes one write at a time, and takes a quarter of a second for each.
type slowStore struct {
	document.Memory
	turn sched.Semaphore
	away atomic.Bool
}

func (s *slowStore) Put(ctx context.Context, key string, value []byte, revision uint64) (uint64, error) {
	if err := s.turn.Acquire(ctx); err != nil {
		return 0, err
	}
	defer s.turn.Release()
	if !sched.Sleep(ctx, sched.System(), 250*time.Millisecond) || s.away.Load() {
		return 0, errors.New("the store is away")
	}
	return s.Memory.Put(ctx, key, value, revision)
}

func TestShutdownWaitsForAsLongAsItSavesAndNoLonger(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		const rooms = 100
		game, kv := &tickCounter{}, &slowStore{turn: sched.NewSemaphore(sched.System(), 1)}
		o, town := world.DefaultOptions(), room.DefaultConfig()
		town.Persistent, town.SaveInterval = true, time.Hour
		o.Types, o.Rooms, o.Store, o.Config.TickRate = game.rules(), map[string]room.Config{"town": town}, kv, 1
		shutDown := func(w *world.VirtualWorld) (time.Duration, error) {
			time.Sleep(time.Minute) // The first checkpoints are written.
			began := time.Now()
			ctx, cancel := whileSaving(w, stallTime)
			defer cancel()
			err := w.Close(ctx)
			return time.Since(began), err
		}
		w, err := world.New(o)
		succeed(t, err)
		addTowns(t, w, rooms)
		if took, err := shutDown(w); err != nil || took < 3*stallTime {
			t.Fatalf("the shutdown took %v: %v", took, err)
		}

		w, err = world.New(o)
		succeed(t, err)
		if intact := game.intact.Load(); intact != rooms {
			t.Errorf("%d rooms of %d came back as they closed", intact, rooms)
		}
		kv.away.Store(true)
		if took, err := shutDown(w); err == nil || took > stallTime+time.Second {
			t.Fatalf("without a store, the shutdown took %v: %v", took, err)
		}
		_ = w.Close(t.Context()) // This waits for the goroutines, and names the same loss.
	})
}

// savedWorld is a folder with a config, and then a store.
type savedWorld struct {
	b   *testing.B
	dir string
}

func newSavedWorld(b *testing.B) savedWorld {
	const settings = `
world: {tick_rate: 1}
rooms:
  town: {persistent: true, save_interval: 1h}
  dungeon: {persistent: true, instance: true}
`
	w := savedWorld{b, b.TempDir()}
	succeed(b, os.WriteFile(filepath.Join(w.dir, "config.yaml"), []byte(settings), 0o600))
	return w
}

func (w savedWorld) start(rules ...room.Rules) (*Server, time.Duration) {
	began := time.Now()
	s, err := Start(Game{Rooms: rules}, Options{Config: filepath.Join(w.dir, "config.yaml"), Listen: "127.0.0.1:0", Log: io.Discard})
	succeed(w.b, err)
	return s, time.Since(began)
}

func (w savedWorld) openStore() *store.Store {
	s, err := store.Open(w.b.Context(), config.Store{Dir: filepath.Join(w.dir, "data")}, zerolog.Nop())
	succeed(w.b, err)
	return s
}

// BenchmarkShutdown stops a server with 10,000 changed rooms as a signal does, and counts those that come back stale.
func BenchmarkShutdown(b *testing.B) {
	const rooms = 10_000
	for b.Loop() {
		w, game := newSavedWorld(b), &tickCounter{}
		s, _ := w.start(game.rules()...)
		addTowns(b, s.World(), rooms)
		began := time.Now()
		succeed(b, s.stop())
		b.ReportMetric(time.Since(began).Seconds(), "s-to-stop")
		s, took := w.start(game.rules()...)
		b.ReportMetric(took.Seconds(), "s-to-reopen")
		b.ReportMetric(float64(rooms-game.intact.Load()), "rooms-stale")
		succeed(b, s.stop())
	}
}

// BenchmarkStartUp compares start-up on 100,000 closed rooms and as many records with that on 10,000 of each.
func BenchmarkStartUp(b *testing.B) {
	fill := func(n int) savedWorld {
		w, ctx := newSavedWorld(b), b.Context()
		s, _ := w.start()
		succeed(b, s.stop())
		kv, body := w.openStore(), fmt.Appendf(nil, `{"room":%q}`, make([]byte, 100))
		inParallel(b, n, func(i int) error {
			id := fmt.Sprint(i)
			saved, roomErr := document.ReadRoom(ctx, kv, id)
			record, recordErr := document.ReadPlayer(ctx, kv, id)
			if err := errors.Join(roomErr, recordErr); err != nil {
				return err
			}
			head := document.RoomHead{ID: id, Type: "town", Epoch: 1, Persistent: true}
			return errors.Join(saved.Write(ctx, head, body), record.Write(ctx, document.PlayerHead{ID: id, Generation: 1}, body))
		})
		kv.Close()
		return w
	}
	worlds := []savedWorld{fill(10_000), fill(100_000)}
	for b.Loop() {
		// Taking turns, and the quickest of many, keeps other work on the machine out of the ratio.
		quickest := []time.Duration{time.Hour, time.Hour}
		for turn := range 60 {
			s, took := worlds[turn%2].start()
			quickest[turn%2] = min(quickest[turn%2], took)
			succeed(b, s.stop())
		}
		b.ReportMetric(quickest[1].Seconds()*1000, "ms-at-100k")
		b.ReportMetric(float64(quickest[1])/float64(quickest[0]), "x-10k")
	}
}

type idleOccupant struct{}

func (idleOccupant) Left(*room.Error)        {}
func (idleOccupant) Transfer(room.Applicant) {}

// BenchmarkDungeonRuns compares the size of the store's folder after 1,000 more runs through an instance with its size after the first 100.
// SQLite keeps the few pages that an open instance needs for the next one, so the ratio is that of another 1,000 runs.
func BenchmarkDungeonRuns(b *testing.B) {
	loot := &room.Record[int]{}
	dungeon := &room.Type[struct{}]{
		Name: "dungeon", Record: loot,
		Join:  func(_ *struct{}, _ *room.Room, p *room.Player) { *loot.Of(p) = 1 },
		Leave: func(_ *struct{}, r *room.Room, _ *room.Player, _ string) { r.Close("cleared") },
	}
	sizeAfter := func(w savedWorld, runs int) (keys int, bytes int64) {
		s, _ := w.start(dungeon)
		for i := range runs {
			player := fmt.Sprint("player-", i%100)
			a := room.Applicant{Identity: room.Identity{ID: player}, Join: wire.Join{RoomType: "dungeon", Create: wire.CreateAlways}}
			seat, err := s.gateway.Router().Reserve(cluster.Join{Applicant: a})
			succeed(b, err)
			succeed(b, seat.Take(idleOccupant{}, wire.Pass{Player: player}, nil))
			seat.Leave(&room.Error{Code: wire.LeftOnPurpose})
		}
		succeed(b, s.stop())
		files, err := os.ReadDir(filepath.Join(w.dir, "data"))
		succeed(b, err)
		for _, file := range files {
			info, err := file.Info()
			succeed(b, err)
			bytes += info.Size()
		}
		kv := w.openStore()
		defer kv.Close()
		all, err := kv.Keys(b.Context(), "")
		succeed(b, err)
		return len(all), bytes
	}
	for b.Loop() {
		w := newSavedWorld(b)
		keysBefore, bytesBefore := sizeAfter(w, 100)
		keys, bytes := sizeAfter(w, 1000)
		b.ReportMetric(float64(keys-keysBefore), "more-keys")
		b.ReportMetric(float64(bytes-bytesBefore), "more-bytes")
		_, bytesLater := sizeAfter(w, 1000)
		b.ReportMetric(float64(bytesLater)/float64(bytes), "x-after-1000-more")
	}
}
