// Package live is a room as it runs on one node: its states, the way to its goroutine, and its seats.
// Packages persist, cluster and world all drive a room through it.
package live

import (
	"context"
	"maps"
	"slices"
	"sync/atomic"

	"github.com/vicinity-runtime/vicinity/internal/wire"
	"github.com/vicinity-runtime/vicinity/room"
)

// State is where a room is in its life on this node.
type State int32

// A room goes from Opening to Running by Open or Resume, to Frozen by Freeze and back by Thaw, to Closing
// by DriverClosed, Fail or Abandon, and to Gone by Forget. While it is Opening or Frozen, what is sent to it waits.
const (
	// Opening rooms have their id on this node, while the store is asked for it.
	Opening State = iota
	// Running rooms tick.
	Running
	// Frozen rooms are being offered to another node, or to the next server.
	Frozen
	// Closing rooms run no more game code, and keep their id until the store has their last state.
	Closing
	// Gone rooms have left the node.
	Gone
)

// Hooks is how the layers above follow a room. They run on the group's goroutine, and must not block.
type Hooks struct {
	// Ticked is called after each tick.
	Ticked func(*room.Driver)
	// Closing is called once, on entering that state.
	Closing func(Ending)
}

// Ending says why a room is closing.
type Ending int

// The endings.
const (
	// Over is a room that was closed on purpose, or for being empty.
	Over Ending = iota
	// ShutDown is a room that was closed with its node.
	ShutDown
	// Panicked is a room whose code failed, or whose state could not be saved.
	Panicked
	// NeverOpened is a room that was refused by the store or by its own code.
	NeverOpened
	// Abandoned is a room that another node has now.
	Abandoned
)

// Room is safe for concurrent use. Methods that take a context wait for the group, and so cannot be called from its goroutine.
type Room struct {
	// Spec and Hooks are set before anything is sent to the room.
	Spec  room.Spec
	Hooks Hooks
	// Leaving keeps joins away while the room waits for a moment at which it can move.
	Leaving atomic.Bool
	// Pending counts the seats asked for that the room has yet to decide on.
	Pending atomic.Int64
	// Posting counts the room's posts and messages that are on their way out. The room is not frozen until there are none.
	Posting atomic.Int64

	rt    *Runtime
	group *Group
	state atomic.Int32
	gone  chan struct{}
	info  atomic.Pointer[room.Info]
	// waiting counts what TryPost has accepted and has yet to run.
	waiting atomic.Int64

	// The rest belongs to the group's goroutine.
	driver *room.Driver
	seats  map[string]*Seat // by player
	// held is what was sent while the room was Opening or Frozen.
	held []func()
	// posted says that a post has been delivered since the last tick.
	posted bool
	// failure is the answer to requests, once the room has failed to open or been abandoned.
	failure error
	// redirect tells the players of an abandoned room where to go.
	redirect *room.Error
}

// NewRoom returns a room that is Opening.
func NewRoom(rt *Runtime, group *Group, spec room.Spec) *Room {
	spec.Parallel = rt.Parallel
	r := &Room{Spec: spec, rt: rt, group: group, gone: make(chan struct{}), seats: map[string]*Seat{}}
	r.info.Store(&room.Info{
		ID: spec.ID, Type: spec.Rules.TypeName(), MaxPlayers: spec.Config.MaxPlayers, Private: spec.Private, Metadata: spec.Metadata,
	})
	group.Weight.Add(1)
	return r
}

// ID returns the room's id.
func (r *Room) ID() string { return r.Spec.ID }

// State returns the room's state.
func (r *Room) State() State { return State(r.state.Load()) }

// IsOpen reports whether the room is Running or Frozen.
func (r *Room) IsOpen() bool {
	state := r.State()
	return state == Running || state == Frozen
}

// Info returns what the room last published. The caller must not change it.
func (r *Room) Info() *room.Info { return r.info.Load() }

// Publish is for room.Environment.Publish to call.
func (r *Room) Publish(info room.Info) {
	if r.State() < Closing {
		r.group.Weight.Add(int64(info.Players + info.Spectators - r.Seats()))
		r.info.Store(&info)
	}
}

// Seats counts players and spectators, with held and reserved seats.
func (r *Room) Seats() int {
	info := r.Info()
	return info.Players + info.Spectators
}

// Builder makes a room's driver, on the group's goroutine.
type Builder func(room.Spec) (*room.Driver, error)

// Open builds the room and starts it. It does not wait: if that fails, later requests get the error.
func (r *Room) Open(build Builder) {
	r.transition(func() {
		if r.install(build) != nil {
			return
		}
		r.state.CompareAndSwap(int32(Opening), int32(Running))
		r.rt.Log.Debug().Str("room", r.ID()).Str("type", r.Spec.Rules.TypeName()).Msg("room opened")
		// A reopened room lets its stale players go now. If that closes it, whoever asks next is told so.
		_ = r.driver.Do(func(*room.Room) error { return nil })
	})
}

// Build is the first half of Open, for a room that moves here. Resume or Abandon must follow.
func (r *Room) Build(build Builder) (err error) {
	if !r.await(r.rt.Life, r.transition, func() { err = r.install(build) }) {
		return ShuttingDown()
	}
	return err
}

func (r *Room) install(build Builder) error {
	if r.State() != Opening {
		return r.failure
	}
	r.driver, r.failure = build(r.Spec)
	if r.failure != nil {
		r.close(NeverOpened)
		return r.failure
	}
	r.group.Add(r.ID(), stepped{r})
	return nil
}

// Fail closes a room that will not be opened. Requests that were waiting for it are told to try again.
func (r *Room) Fail() {
	r.transition(func() {
		r.failure = Temporary("room %q has not opened on this node", r.ID())
		r.close(NeverOpened)
	})
}

// Freeze stops the room and returns all of it as data. It fails with the code "overloaded" while something is under way that data cannot hold.
func (r *Room) Freeze(ctx context.Context) (state []byte, passes []wire.Pass, err error) {
	var encode func() ([]byte, error)
	err = r.Call(ctx, func(d *room.Driver) (err error) {
		if r.Posting.Load() > 0 {
			return room.Errorf(wire.Overloaded, "room %q has posts on their way", r.ID())
		}
		if encode, err = Plumbing.Copy(d); err != nil {
			return err
		}
		for _, seat := range r.sortedSeats() {
			passes = append(passes, seat.pass)
		}
		r.state.CompareAndSwap(int32(Running), int32(Frozen))
		return nil
	})
	if err != nil {
		return nil, nil, err
	}
	// Here, a large room does not hold up the others of its group.
	if state, err = encode(); err != nil {
		r.Thaw()
		return nil, nil, err
	}
	return state, passes, nil
}

// Thaw lets a frozen room go on here. It does nothing once the room has closed or gone to another node.
func (r *Room) Thaw() { r.Resume(nil, nil) }

// Resume starts a room that Build has made. Each of the passes is a seat that has come with the room, and occupy says who holds it.
func (r *Room) Resume(passes []wire.Pass, occupy func(wire.Pass, *Seat) room.Occupant) {
	r.await(r.rt.Life, r.transition, func() {
		if r.State() >= Closing {
			return
		}
		r.state.Store(int32(Running))
		for _, pass := range passes {
			seat := &Seat{room: r, pass: pass}
			seat.occupant = occupy(pass, seat)
			if seat.rebind() {
				r.driver.Await(seat.player)
			}
		}
	})
}

// Abandon drops a room that goes on at another node, with no hook, and sends its players to a URL.
// With no URL, they connect again and are routed afresh.
func (r *Room) Abandon(url string) {
	r.await(r.rt.Life, r.transition, func() {
		if r.failure != nil {
			return
		}
		r.failure = Temporary("room %q has gone to another node", r.ID())
		r.redirect = &room.Error{Code: wire.Redirected, Message: url}
		if r.driver != nil {
			r.driver.Abandon(&room.Error{Code: wire.RoomUnavailable, Message: "the room has gone to another node"})
		}
		r.close(Abandoned)
		r.rt.Counts.AddN("redirects", len(r.seats))
		for _, seat := range r.sortedSeats() {
			seat.left(r.redirect)
		}
	})
}

// Deliver queues a post for the next tick. It must be called on the group's goroutine.
func (r *Room) Deliver(name string, payload wire.Payload) error {
	r.posted = true
	return r.driver.Deliver(name, payload)
}

// ShutDown closes the room with its node, and then calls done. Posts that no checkpoint would keep get one more tick.
func (r *Room) ShutDown(done func()) {
	r.Post(func() {
		defer done()
		if r.State() != Running {
			return
		}
		if r.posted && !r.Spec.Config.Persistent {
			r.driver.Step()
		}
		r.driver.Close(ShuttingDown())
	})
}

// DriverClosed is for room.Environment.Closed to call.
func (r *Room) DriverClosed() {
	r.rt.Log.Debug().Str("room", r.ID()).Msg("room closed")
	switch {
	case r.driver == nil:
		r.close(NeverOpened)
	case !r.driver.Interrupted():
		r.close(Over)
	case HasCode(r.driver.Do(nil), wire.Shutdown): // A closed driver runs nothing, and returns why it closed.
		r.close(ShutDown)
	default:
		r.close(Panicked)
	}
}

func (r *Room) close(why Ending) {
	if r.State() < Closing {
		r.state.Store(int32(Closing))
		r.group.Weight.Add(-int64(1 + r.Seats()))
		r.Hooks.Closing(why)
	}
}

// Forget ends the life of a room that is Closing.
func (r *Room) Forget() {
	r.state.Store(int32(Gone))
	close(r.gone)
}

// Gone is closed when the room enters that state.
func (r *Room) Gone() <-chan struct{} { return r.gone }

// Reload replaces the driver by one restored from its saved form, and returns that form.
func (r *Room) Reload(ctx context.Context) (state []byte, err error) {
	err = r.Call(ctx, func(old *room.Driver) (err error) {
		if state, err = old.Save(); err != nil {
			return err
		}
		restored, err := room.Restore(r.Spec, state)
		if err != nil {
			return err
		}
		r.driver = restored
		for _, seat := range r.sortedSeats() {
			seat.rebind()
		}
		return nil
	})
	return state, err
}

func (r *Room) sortedSeats() (seats []*Seat) {
	for _, player := range slices.Sorted(maps.Keys(r.seats)) {
		seats = append(seats, r.seats[player])
	}
	return seats
}

// stepped is the room as its group sees it.
type stepped struct{ *Room }

func (r stepped) Closed() bool { return r.State() >= Closing }

func (r stepped) Step() {
	if r.State() != Running || r.rt.Paused.Load() {
		return
	}
	r.posted = false
	Plumbing.StepUnlessResting(r.driver)
	if r.State() == Running {
		r.Hooks.Ticked(r.driver)
	}
}
