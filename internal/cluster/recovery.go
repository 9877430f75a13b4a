package cluster

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"sync/atomic"
	"time"

	"github.com/vicinity-runtime/vicinity/internal/live"
	"github.com/vicinity-runtime/vicinity/internal/persist"
	"github.com/vicinity-runtime/vicinity/internal/sched"
)

// maxRoomsAtOnce is how many rooms are claimed, reopened, confirmed, frozen or thawed at once.
const maxRoomsAtOnce = 32

// Start joins the cluster, and opens the rooms that should be running. The groups must be running already.
func (c *Router) Start() error {
	if c.member.endsWithWorld {
		context.AfterFunc(c.rt.Life, c.member.end)
	}
	if c.Shared() {
		if err := c.member.join(c.self, c.serve); err != nil {
			return err
		}
		term, _ := c.member.leaseTerm()
		c.confirmedTerm.Store(term)
		c.rt.Go(c.running.Track(c.watchLease))
	}
	c.Bans.Start()
	if !c.Shared() {
		c.restoreFrozen()
	}
	if err := c.openStartRooms(); err != nil {
		return err
	}
	if c.Shared() {
		c.rt.Go(c.running.Track(c.watchDepartures))
	} else {
		c.claimFrozen()
		c.reopenIndexed()
	}
	c.scheduleExpiry()
	c.watchParcels()
	return nil
}

// openStartRooms lists them all before it opens any, so that each can post to the others from its first hook.
func (c *Router) openStartRooms() (err error) {
	var rooms []*persist.Room
	for _, name := range slices.Sorted(maps.Keys(c.types)) {
		for _, id := range c.types[name].Start {
			// It fails only if the room is thawing, or another node has just had it opened here.
			if r, err := c.rooms.Add(name, id); err == nil {
				rooms = append(rooms, r)
			}
		}
	}
	builders, failures := make([]live.Builder, len(rooms)), make([]error, len(rooms))
	sched.Each(c.rt, rooms, maxRoomsAtOnce, func(i int, r *persist.Room) {
		builders[i], _, failures[i] = r.Claim(c.rt.Life, persist.Intent{})
	})
	for i, r := range rooms {
		failure := failures[i]
		if failure == nil {
			r.Open(builders[i])
			failure = r.Started(c.rt.Life)
		}
		// In a cluster, a temporary error is usually another node that has the room. If not, watchDepartures gets to it.
		if failure != nil && err == nil && !(c.Shared() && live.IsTemporary(failure)) {
			err = fmt.Errorf("start room %q: %w", r.ID(), failure)
		}
	}
	return err
}

// searchDelay is when a lone server checks its index of open rooms against all saved rooms.
// The index is incomplete only if an earlier release has run on a backup of the store.
const searchDelay = time.Minute

// reopenIndexed opens the rooms that a lone server's index lists, before the server takes players.
func (c *Router) reopenIndexed() {
	ids, err := c.Store.IndexedOrphans(c.rt.Life)
	ids = slices.DeleteFunc(ids, c.isThawing)
	delay := searchDelay
	if left := c.reopenEach(ids); err != nil || len(left) > 0 {
		c.rt.Log.Warn().Msg("the store did not answer, so some saved rooms have yet to be reopened")
		delay = persist.RetryPause
	}
	c.rt.After(delay, c.reopenOrphans)
}

// watchDepartures looks for rooms with no owner when this node starts and, if it leads, whenever another has gone.
// A join does not wait for this: it reopens its own room.
func (c *Router) watchDepartures() {
	seen := c.member.departed()
	c.reopenOrphans()
	for c.rt.Sleep(c.rt.Life, live.LongPause) {
		if departed := c.member.departed(); departed != seen && c.leads() {
			seen = departed
			c.sweepParcels()
			c.reopenOrphans()
		}
	}
}

// leads reports whether this node has the lowest id of those that take rooms.
func (c *Router) leads() bool {
	return !c.Draining() && !slices.ContainsFunc(c.member.others(), func(n Node) bool { return n.ID < c.NodeID() && !n.Draining })
}

// reopenOrphans opens the start rooms, and the saved rooms that should be running and that no living node has.
// It returns once each of them is running, or has failed for good.
func (c *Router) reopenOrphans() {
	ctx := c.rt.Life
	ids, searched := slices.Sorted(maps.Keys(c.Store.StartTypes())), false
	for ctx.Err() == nil && !c.Draining() {
		if c.CheckLease() == nil {
			if !searched {
				orphans, err := c.Store.Orphans(ctx)
				ids, searched = append(ids, orphans...), err == nil
			}
			if ids = c.reopenEach(ids); searched && len(ids) == 0 {
				return
			}
		}
		c.rt.Sleep(ctx, persist.RetryPause)
	}
}

// reopenEach has rooms opened, and returns those that another attempt might open.
func (c *Router) reopenEach(ids []string) []string {
	ids = slices.Compact(slices.Sorted(slices.Values(ids)))
	sched.Each(c.rt, ids, maxRoomsAtOnce, func(i int, id string) {
		_, err := callOrOpen(c.rt.Life, c, id, methodOpen, roomRequest{Room: id, IfAwaited: true})
		if live.IsTemporary(err) {
			return
		}
		if err != nil && !c.Draining() {
			c.rt.Faults.Error().Str("room", id).Err(err).Msg("a saved room cannot be reopened")
		}
		ids[i] = ""
	})
	return slices.DeleteFunc(ids, func(id string) bool { return id == "" })
}

// watchLease lets a node that has regained its lease write and admit again, once it has dropped the rooms that it lost meanwhile.
func (c *Router) watchLease() {
	lapsed := false
	for c.rt.Sleep(c.rt.Life, live.LongPause/5) {
		if !lapsed && c.CheckLease() != nil {
			lapsed = true
			c.rt.Counts.Add("lease_lapses")
			c.rt.Log.Error().Msg("the lease has run out: rooms go on, but nobody is admitted and nothing is saved")
		}
		if term, held := c.member.leaseTerm(); lapsed && held && c.confirmRooms() {
			lapsed = false
			c.confirmedTerm.Store(term)
			c.rt.Log.Info().Msg("the node has a lease again")
		}
	}
}

func (c *Router) confirmRooms() bool {
	var failed atomic.Bool
	sched.Each(c.rt, c.rooms.All(), maxRoomsAtOnce, func(_ int, r *persist.Room) {
		if failed.Load() || live.IsTemporary(r.Confirm(c.rt.Life)) {
			failed.Store(true)
		}
	})
	return !failed.Load()
}

// scheduleExpiry has the leading node look for what has expired, four times within the shortest limit and at least hourly.
func (c *Router) scheduleExpiry() {
	limits := append(slices.Collect(maps.Values(c.expiry.Rooms)), c.expiry.Guests)
	limits = slices.DeleteFunc(limits, func(limit time.Duration) bool { return limit == 0 })
	if len(limits) == 0 || c.rt.Life.Err() != nil {
		return
	}
	c.rt.After(min(slices.Min(limits)/4, time.Hour), func() {
		if c.leads() && c.CheckLease() == nil {
			c.Store.Expire(c.rt.Life, c.expiry)
		}
		c.scheduleExpiry()
	})
}
