// Package world is how a game reaches its rooms and players from outside a hook: from an HTTP route, or from a job.
//
// The server makes the [VirtualWorld]. A route is given it by server.Game.Routes, and a job gets it from [FromContext].
// This route asks the room "market" for a price, on whichever node that room is:
//
//	func routes(mux *http.ServeMux, w *world.VirtualWorld) {
//		mux.HandleFunc("GET /price/{item}", func(out http.ResponseWriter, req *http.Request) {
//			price, err := world.Call[int](req.Context(), w, room.Address{Room: "market"}, "price", req.PathValue("item"))
//			if err != nil {
//				http.Error(out, room.AsError(err).Code, http.StatusBadGateway)
//				return
//			}
//			fmt.Fprintln(out, price)
//		})
//	}
//
// # What a game uses
//
//   - To open and close rooms: [VirtualWorld.AddRoom], [VirtualWorld.RemoveRoom] and [VirtualWorld.DeleteRoom].
//   - To talk to a room: [Call] waits for a reply, [VirtualWorld.Post] sends an event, and [VirtualWorld.Do] runs a function in it.
//   - To find rooms: [VirtualWorld.AllRooms] lists the open ones, and [VirtualWorld.SavedRooms] the persistent ones.
//   - To reach players in any room: [VirtualWorld.Messenger].
//   - For the saved data of players who are offline: [ReadRecord], [EditRecord], [VirtualWorld.DeleteRecord] and [VirtualWorld.SavedRecords].
//   - To keep players out: [VirtualWorld.Ban], [VirtualWorld.LiftBan] and [VirtualWorld.Bans].
//
// Whatever takes a context waits, so never call it from a hook. A hook has the methods of [room.Room] instead.
//
// # Only for embedding
//
// Package server calls [New], [VirtualWorld.Ready], [VirtualWorld.Drain] and [VirtualWorld.Close], and fills [Options], [Config]
// and [Limits] from the config file. You need them only to run a world without that package.
//
// # Only for the runtime
//
// Do not use [Seat], [Stepper], [VirtualWorld.Reserve], [VirtualWorld.SetLobby], [VirtualWorld.SetOperator] or [Options.NeedsStore].
// They are exported for the server and for package roomtest, which is how to test a game.
package world

import (
	"context"
	crand "crypto/rand"
	"errors"
	"maps"
	"math/rand/v2"
	"runtime"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/vicinity-runtime/vicinity/internal/cluster"
	"github.com/vicinity-runtime/vicinity/internal/live"
	"github.com/vicinity-runtime/vicinity/internal/metrics"
	"github.com/vicinity-runtime/vicinity/internal/sched"
	"github.com/vicinity-runtime/vicinity/internal/store/document"
	"github.com/vicinity-runtime/vicinity/roomgroup"
)

// VirtualWorld is a set of running rooms. It hashes each onto one of a fixed number of groups, which are goroutines with a fixed-step loop.
// Its methods are safe from any goroutine, but those that take a context wait for a room's group, and so must not be called from a hook.
type VirtualWorld struct {
	config    Config
	limits    Limits
	hasStore  bool
	rt        *live.Runtime
	groups    []*live.Group
	directory directory
	router    *cluster.Router

	// finishing counts the closed rooms that have yet to be saved and given up. running counts the groups and the watchdog.
	finishing, running sched.WaitGroup
	// stop is closed to stop the groups, and done when Close has nothing left to wait for.
	stop, done chan struct{}
	closing    sync.Once
	// lost names a room whose last state could not be saved when the world closed.
	lost atomic.Pointer[error]
}

// New starts a world, and the rooms that its config lists under start.
func New(o Options) (*VirtualWorld, error) {
	member := cluster.MemberOf(o.Cluster, o.Log)
	var seed [32]byte
	_, _ = crand.Read(seed[:]) // It never fails.
	w, err := newWorld(o, member, seed)
	if err != nil {
		return nil, err
	}
	for i, g := range w.groups {
		// Out of phase, groups do not all want the network at once.
		phase := w.interval() * time.Duration(i+1) / time.Duration(len(w.groups))
		w.rt.Go(w.running.Track(func() { w.rt.Run(g, w.interval(), phase, w.stop) }))
	}
	w.rt.Go(w.running.Track(func() { w.rt.Watch(w.groups, w.limits.HookTime) }))
	if err := w.router.Start(); err != nil {
		ctx, cancel := w.rt.WithTimeout(context.Background(), jobGrace)
		defer cancel()
		return nil, errors.Join(err, w.Close(ctx))
	}
	return w, nil
}

func newWorld(o Options, member *cluster.Member, seed [32]byte) (*VirtualWorld, error) {
	if err := o.Validate(); err != nil {
		return nil, err
	}
	types, configs, err := loadTypes(o)
	if err != nil {
		return nil, err
	}
	records, err := live.GatherRecordHandlers(o.Types)
	if err != nil {
		return nil, err
	}
	w := &VirtualWorld{config: o.Config, limits: o.Limits, hasStore: document.KeepsRooms(o.Store), stop: make(chan struct{}), done: make(chan struct{})}
	if !w.hasStore && (o.NeedsStore() || o.Cluster != nil) {
		return nil, errors.New("persistent room types and KeepSeats need a store, which package server provides")
	}
	w.rt = live.NewRuntime(context.WithValue(context.Background(), worldKey{}, w), member.Scheduler, member.RetryTime(), o.Log)
	if w.config.Groups == 0 {
		w.config.Groups = runtime.GOMAXPROCS(0)
	}
	for range w.config.Groups {
		w.groups = append(w.groups, &live.Group{RoomGroup: roomgroup.New(w.interval())})
	}
	w.directory = directory{
		world: w, types: types, typeNames: slices.Sorted(maps.Keys(types)),
		rooms: map[string]*entry{}, created: map[creator]int{}, rand: rand.New(rand.NewChaCha8(seed)),
	}
	w.router = cluster.NewRouter(cluster.Options{
		Runtime: w.rt, Member: member, KV: o.Store, Directory: &w.directory, Types: configs, Records: records, Messaging: o.messaging(),
		MaxRooms: o.Config.MaxRooms, GuestExpiry: o.Config.GuestExpiry, NewGuestsPerAddress: o.Limits.NewGuestsPerAddress,
	})
	return w, nil
}

func (w *VirtualWorld) interval() time.Duration {
	return time.Second / time.Duration(w.config.TickRate)
}

// Ready returns why the world should be sent no players: it is closing or draining, it has lost its lease,
// its checkpoints keep failing, a room is stuck in game code, or a room that the config lists under start keeps failing.
func (w *VirtualWorld) Ready() error {
	if w.router.Draining() {
		return live.ShuttingDown()
	}
	return errors.Join(w.router.CheckLease(), w.router.Store.CheckSaving(), live.Stuck(w.groups...), w.router.CheckStartRooms())
}

// Stats is a world's figures at one moment.
type Stats struct {
	Rooms int
	// Players counts seats, held and spectators' ones too.
	Players int
	Groups  []GroupStats
	// Refusals counts what was refused, dropped or corrected since the start, by code.
	Refusals map[string]uint64
	// Cluster counts checkpoints, records, moves and the like; docs/cluster.md lists the keys.
	Cluster map[string]uint64
	// Leased is false while a node of a cluster cannot renew its lease.
	Leased bool
}

// GroupStats is one group's figures.
type GroupStats struct {
	// Load is the share of the tick interval in use, from 0 to 1, over about the last second.
	Load float64
	// Ticks were run, and Skipped were given up after overruns.
	Ticks, Skipped uint64
	// Refused counts what did not fit the mailbox.
	Refused uint64
	// Overruns counts the ticks that ended after the next was due.
	Overruns uint64
	// Times is how long ticks took. It is only for the server's metrics.
	Times metrics.Spread
}

// Stats returns the figures as they are now.
func (w *VirtualWorld) Stats() Stats {
	self := w.router.Nodes()[0]
	s := Stats{
		Rooms: self.Rooms, Players: self.Players,
		Refusals: w.rt.Refusals.Snapshot(), Cluster: w.rt.Counts.Snapshot(), Leased: w.router.CheckLease() == nil,
	}
	for _, g := range w.groups {
		gs := GroupStats{Load: g.Load()}
		gs.Ticks, gs.Skipped, gs.Refused = g.Counts()
		gs.Overruns, gs.Times = g.Timing()
		s.Groups = append(s.Groups, gs)
	}
	return s
}
