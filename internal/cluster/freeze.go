package cluster

import (
	"context"
	"errors"
	"slices"
	"sync/atomic"
	"time"

	"github.com/vicinity-runtime/vicinity/internal/live"
	"github.com/vicinity-runtime/vicinity/internal/persist"
	"github.com/vicinity-runtime/vicinity/internal/sched"
	"github.com/vicinity-runtime/vicinity/internal/wire"
	"github.com/vicinity-runtime/vicinity/room"
)

// A restart that keeps every seat is a live move of all rooms at once, to a server that has yet to start. This file is
// the half of the server that stops, and thaw.go that of the next.

// Together these stay below the time for which a shutdown may go without progress.
const (
	// playOnTime is how long rooms go on ticking, in the hope of a moment at which no job runs.
	playOnTime = time.Second
	// settleTime is how long they then stand still for what is under way.
	settleTime = 3500 * time.Millisecond
	// quickStepTime is for each step that should take no time.
	quickStepTime = 250 * time.Millisecond
)

// FreezeRooms stores a lone server's rooms for the next server, and drops them here with no hook. keepSeats is how long their
// seats wait for that server; with 0, no room is frozen. Either way the directory is closed, and any room that is left is for the caller to close.
func (c *Router) FreezeRooms(keepSeats time.Duration) {
	c.abandonThawing()
	lobby, err := c.readyLobby()
	if keepSeats == 0 || c.Shared() || err != nil {
		c.rooms.Close()
		return
	}
	stuck := c.pause(lobby)
	c.rooms.Close()
	frozen := c.offerEach(c.freezeAll(stuck))

	if err := c.writeRestart(frozen, keepSeats); err != nil {
		c.rt.Log.Error().Str("error", room.AsError(err).Message).Msg("no seat can be kept, so every room closes")
		releaseEach(frozen)
		return
	}
	sched.Each(c.rt, frozen, maxRoomsAtOnce, func(_ int, f *frozenRoom) {
		f.move.Complete("")
		f.move.End()
	})
	c.rt.Log.Info().Int("rooms", len(frozen)).Int("seats", len(passesOf(frozen))).Msg("froze the rooms for the next server")
}

// pause stops every room's ticks, closes the connections, and waits for joins, transfers, calls and jobs to end. Without
// ticks and clients nothing new begins, so a busy world comes to rest too. It returns the rooms that do not answer.
func (c *Router) pause(lobby Lobby) (stuck []*persist.Room) {
	c.within(playOnTime, func(ctx context.Context) { c.rt.Jobs.Wait(ctx, c.rt) })
	c.rt.Paused.Store(true)
	settle := func(ctx context.Context) {
		// Any of these may start one of the others, by a hook that needs no tick.
		for range 2 {
			lobby.Suspend(ctx)
			c.FlushOutgoing(ctx)
			c.rt.Jobs.Wait(ctx, c.rt)
			c.awaitMailboxes(ctx)
		}
	}
	if c.within(settleTime, settle) {
		return nil
	}
	c.rt.CancelJobs()
	c.within(quickStepTime, settle)
	c.within(quickStepTime, func(ctx context.Context) { stuck = c.awaitMailboxes(ctx) })
	return stuck
}

// awaitMailboxes waits until every room has run what was sent to it, and returns those that had not when ctx ended.
func (c *Router) awaitMailboxes(ctx context.Context) (silent []*persist.Room) {
	rooms := c.rooms.All()
	answered := make([]atomic.Bool, len(rooms))
	var waiting sched.WaitGroup
	for i, r := range rooms {
		r.Post(waiting.Track(func() { answered[i].Store(true) }))
	}
	waiting.Wait(ctx, c.rt)
	for i, r := range rooms {
		if !answered[i].Load() {
			silent = append(silent, r)
		}
	}
	return silent
}

// within reports whether f has ended before its context.
func (c *Router) within(limit time.Duration, f func(context.Context)) bool {
	ctx, cancel := c.rt.WithTimeout(c.rt.Life, limit)
	defer cancel()
	f(ctx)
	return ctx.Err() == nil
}

// frozenRoom is a room that has stopped, as data. Nothing else writes it until its move ends.
type frozenRoom struct {
	*persist.Room
	move   persist.Move
	state  []byte
	passes []wire.Pass
}

func (f *frozenRoom) release() {
	f.Thaw()
	f.move.End()
}

func releaseEach(frozen []*frozenRoom) {
	for _, f := range frozen {
		f.release()
	}
}

// freezeAll freezes the rooms that can be, and closes the others.
func (c *Router) freezeAll(stuck []*persist.Room) []*frozenRoom {
	for _, r := range stuck {
		c.reportNotFrozen(r, errors.New("it does not answer; game code may be holding up its group"))
	}
	allBut := func(others []*persist.Room) []*persist.Room {
		return slices.DeleteFunc(c.rooms.All(), func(r *persist.Room) bool { return slices.Contains(others, r) })
	}
	frozen, refusing := c.freezeEach(allBut(stuck))
	if len(refusing) == 0 {
		return frozen
	}
	// Their leave and close hooks may post to the others, which are therefore copied again afterwards.
	releaseEach(frozen)
	c.shutDownEach(refusing)
	frozen, _ = c.freezeEach(allBut(slices.Concat(stuck, refusing)))
	return frozen
}

// freezeEach keeps the order of the rooms. One that has closed meanwhile is in neither result.
func (c *Router) freezeEach(rooms []*persist.Room) (frozen []*frozenRoom, refusing []*persist.Room) {
	frozen, refusing = make([]*frozenRoom, len(rooms)), make([]*persist.Room, len(rooms))
	sched.Each(c.rt, rooms, maxRoomsAtOnce, func(i int, r *persist.Room) {
		var err error
		if frozen[i], err = c.freeze(r); err != nil && r.State() < live.Closing {
			c.reportNotFrozen(r, err)
			refusing[i] = r
		}
	})
	return withoutNil(frozen), withoutNil(refusing)
}

func withoutNil[T any](items []*T) []*T {
	return slices.DeleteFunc(items, func(item *T) bool { return item == nil })
}

func (c *Router) freeze(r *persist.Room) (*frozenRoom, error) {
	move, err := r.BeginMove(c.rt.Life)
	if err != nil {
		return nil, err
	}
	state, passes, err := r.Freeze(c.rt.Life)
	if err != nil {
		move.End()
		return nil, err
	}
	return &frozenRoom{r, move, state, passes}, nil
}

func (c *Router) reportNotFrozen(r *persist.Room, cause error) {
	c.rt.Faults.Error().Str("room", r.ID()).Str("error", room.AsError(cause).Message).Msg("a room cannot be kept for the next server, and closes")
}

func (c *Router) shutDownEach(rooms []*persist.Room) {
	var closing sched.WaitGroup
	for _, r := range rooms {
		r.ShutDown(closing.Track(func() {}))
	}
	c.within(quickStepTime, func(ctx context.Context) {
		closing.Wait(ctx, c.rt)
		c.FlushOutgoing(ctx)
	})
}

// offerEach returns the rooms that the store has taken, and releases the others.
func (c *Router) offerEach(frozen []*frozenRoom) []*frozenRoom {
	sched.Each(c.rt, frozen, maxRoomsAtOnce, func(i int, f *frozenRoom) {
		if err := f.move.OfferToNextServer(c.rt.Life, f.state, f.passes); err != nil {
			c.reportNotFrozen(f.Room, err)
			f.release()
			frozen[i] = nil
			return
		}
		c.rt.Counts.Add("rooms_frozen")
	})
	return withoutNil(frozen)
}

func (c *Router) writeRestart(frozen []*frozenRoom, keep time.Duration) (err error) {
	var list persist.Restart
	for _, f := range frozen {
		list.Rooms = append(list.Rooms, f.ID())
	}
	c.within(quickStepTime, func(ctx context.Context) { list.Messaging, err = c.Exchange.Freeze(ctx, passesOf(frozen)) })
	if err != nil {
		return err
	}
	return c.Store.WriteRestart(c.rt.Life, list, keep)
}

func passesOf(frozen []*frozenRoom) (passes []wire.Pass) {
	for _, f := range frozen {
		passes = append(passes, f.passes...)
	}
	return passes
}
