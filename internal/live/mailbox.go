package live

import (
	"context"
	"sync/atomic"

	"github.com/vicinity-runtime/vicinity/internal/wire"
	"github.com/vicinity-runtime/vicinity/room"
)

// maxWaiting is how many requests may wait for one room, in its group's mailbox or for the end of a freeze.
const maxWaiting = 16384

// Post has f run on the group's goroutine, but not while the room is Opening or Frozen. It is for
// what must not be lost and is bounded already, and reports false only if the group has stopped.
func (r *Room) Post(f func()) bool { return r.group.Post(r.ID(), func() { r.runOrHold(f) }) }

// Tell is Post for what needs the driver of a room that has opened.
func (r *Room) Tell(f func(*room.Driver)) {
	r.Post(func() {
		if r.failure == nil {
			f(r.driver)
		}
	})
}

// TryPost is Post with a bound. f gets the driver, or else why the room has none that could be used.
func (r *Room) TryPost(f func(*room.Driver, error)) error {
	run := func() {
		r.waiting.Add(-1)
		f(r.driver, r.failure)
	}
	if r.waiting.Add(1) > maxWaiting || !r.group.TryPost(r.ID(), func() { r.runOrHold(run) }) {
		r.waiting.Add(-1)
		return r.rt.Refuse(wire.Overloaded, "room %q or its group has too much waiting, or has stopped", r.ID())
	}
	return nil
}

// Call has f run as TryPost does, and waits for it. If Call returns ctx's error, f has not run and will not.
func (r *Room) Call(ctx context.Context, f func(*room.Driver) error) error {
	var result, refusal error
	post := func(run func()) bool {
		refusal = r.TryPost(func(*room.Driver, error) { run() })
		return refusal == nil
	}
	ran := r.await(ctx, post, func() {
		result = r.failure
		if result == nil {
			result = f(r.driver)
		}
	})
	switch {
	case ran:
		return result
	case refusal != nil:
		return refusal
	}
	return ctx.Err()
}

// Do is Call for game code, which runs as if it were a hook.
func (r *Room) Do(ctx context.Context, f func(*room.Room) error) error {
	return r.Call(ctx, func(d *room.Driver) error { return d.Do(f) })
}

// Started waits until the room is neither Opening nor Frozen, and returns why it did not open, if so.
func (r *Room) Started(ctx context.Context) error {
	return r.Call(ctx, func(*room.Driver) error { return nil })
}

// await posts f and waits for it. If it reports false, f has not run and will not.
func (r *Room) await(ctx context.Context, post func(func()) bool, f func()) bool {
	// Whichever side sets decided first settles whether f runs.
	var decided atomic.Bool
	done := make(chan struct{})
	posted := post(func() {
		if !decided.Swap(true) {
			f()
			close(done)
		}
	})
	if !posted {
		return false
	}
	if r.rt.Wait(ctx, done) == nil {
		return true
	}
	if !decided.Swap(true) {
		return false
	}
	// f has begun, so its caller must see it end.
	return r.rt.Wait(context.Background(), done) == nil
}

func (r *Room) runOrHold(f func()) {
	if state := r.State(); state == Opening || state == Frozen {
		r.held = append(r.held, f)
		return
	}
	r.wake()
	f()
}

// wake ends the rest of an idle room. It comes before all that is sent to the room, so that nothing need know whether it makes work for the next tick.
func (r *Room) wake() {
	if r.driver != nil {
		Plumbing.Wake(r.driver)
	}
}

// transition has f run on the group's goroutine in any state, and then whatever the new state no longer holds up.
func (r *Room) transition(f func()) bool {
	return r.group.Post(r.ID(), func() {
		r.wake()
		f()
		held := r.held
		r.held = nil
		for _, f := range held {
			r.runOrHold(f)
		}
	})
}
