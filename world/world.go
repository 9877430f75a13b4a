// Package world runs rooms. A [VirtualWorld] hashes each room onto one of a fixed
// number of groups, each a goroutine with a fixed-step loop, and finds seats for players.
//
// [Seat], [Stepper], [VirtualWorld.Reserve], [VirtualWorld.SetLobby] and [VirtualWorld.SetOperator] are plumbing, and not for games.
package world

import (
	"context"
	crand "crypto/rand"
	"errors"
	"fmt"
	"maps"
	"math/rand/v2"
	"runtime"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/rs/zerolog"

	"github.com/vicinity-runtime/vicinity/internal/cluster"
	"github.com/vicinity-runtime/vicinity/internal/live"
	"github.com/vicinity-runtime/vicinity/internal/metrics"
	"github.com/vicinity-runtime/vicinity/internal/persist"
	"github.com/vicinity-runtime/vicinity/internal/sched"
	"github.com/vicinity-runtime/vicinity/internal/store/document"
	"github.com/vicinity-runtime/vicinity/internal/wire"
	"github.com/vicinity-runtime/vicinity/room"
	"github.com/vicinity-runtime/vicinity/roomgroup"
)

// VirtualWorld is a set of running rooms. Its methods are safe from any goroutine,
// but those that take a context wait for a room's group, and so must not be called from a hook.
type VirtualWorld struct {
	config    Config
	limits    Limits
	hasStore  bool
	rt        *live.Runtime
	groups    []*live.Group
	directory directory
	router    *cluster.Router
	onFault   func(error)

	jobContext context.Context
	cancelJobs context.CancelFunc
	// end ends the runtime's Life.
	end context.CancelFunc
	// finishing counts the closed rooms that have yet to be saved and given up, and running the groups and the watchdog.
	jobs, finishing, running sched.WaitGroup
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

// patience is how long a request waits out temporary errors, beyond a dead node's lease. A call to that node may begin just
// before the lease is seen to end and take 5 s to fail, and there must then be time to try again.
const patience = 8 * time.Second

func newWorld(o Options, member *cluster.Member, seed [32]byte) (*VirtualWorld, error) {
	if err := o.Validate(); err != nil {
		return nil, err
	}
	types, err := roomTypes(o)
	if err != nil {
		return nil, err
	}
	if err := addMaps(types, o); err != nil {
		return nil, err
	}
	records, err := live.GatherRecordHandlers(o.Types)
	if err != nil {
		return nil, err
	}
	w := &VirtualWorld{
		config: o.Config, limits: o.Limits, hasStore: o.Store != nil, onFault: func(error) {},
		stop: make(chan struct{}), done: make(chan struct{}),
	}
	if !w.hasStore {
		if o.NeedsStore() || o.Cluster != nil {
			return nil, errors.New("persistent room types and KeepSeats need a store, which package server provides")
		}
		// No room will be written to it.
		o.Store = &document.Memory{}
	}
	w.rt = &live.Runtime{
		Scheduler: member.Scheduler, Background: member.Scheduler.Go, Patience: patience + member.LeaseTime(),
		Log: o.Log, Faults: o.Log.Sample(&zerolog.BurstSampler{Burst: 20, Period: 10 * time.Second}),
	}
	w.rt.Life, w.end = context.WithCancel(context.Background())
	w.jobContext, w.cancelJobs = context.WithCancel(context.WithValue(context.Background(), worldKey{}, w))
	if runtime.GOMAXPROCS(0) > 1 {
		w.rt.Parallel = sched.Parallel
	}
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

	configs := map[string]room.Config{}
	expiry := persist.Expiry{Rooms: map[string]time.Duration{}, Guests: o.Config.GuestExpiry}
	for name, t := range types {
		configs[name] = t.config
		if t.config.Expiry > 0 {
			expiry.Rooms[name] = t.config.Expiry
		}
	}
	w.router = cluster.NewRouter(cluster.Options{
		Runtime: w.rt, Member: member, KV: o.Store, BanKV: o.BanStore, Directory: &w.directory, Types: configs, Expiry: expiry,
		MaxRooms: o.Config.MaxRooms, NewGuestsPerAddress: o.Limits.NewGuestsPerAddress,
		Records: records, Fault: func(err error) { w.onFault(err) },
		Messaging: o.messaging(),
	})
	return w, nil
}

func roomTypes(o Options) (map[string]*roomType, error) {
	types := map[string]*roomType{}
	for _, rules := range o.Types {
		name := rules.TypeName()
		if !wire.ValidName(name, wire.MaxKey) {
			return nil, fmt.Errorf("room type name %q must be 1 to %d printable characters", name, wire.MaxKey)
		}
		if types[name] != nil {
			return nil, fmt.Errorf("room type %s is registered twice", name)
		}
		if _, err := live.Plumbing.CheckType(rules); err != nil {
			return nil, err
		}
		types[name] = &roomType{rules: rules, config: room.DefaultConfig()}
	}
	for name, config := range o.Rooms {
		if types[name] == nil {
			types[name] = &roomType{rules: &room.Type[struct{}]{Name: name}}
		}
		types[name].config = config
	}
	return types, nil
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
	// Times is how long ticks took. It is plumbing for the server's metrics.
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
