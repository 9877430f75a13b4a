package cluster

import (
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/vicinity-runtime/vicinity/internal/live"
)

const (
	// A start room reopens after firstBackOff, and after twice as long for each failure in a row, up to longestBackOff.
	firstBackOff, longestBackOff = 500 * time.Millisecond, 30 * time.Second
	// steadyTime is how long it must then stay open for its failures to be forgotten.
	steadyTime = 10 * time.Second
	// maxFailures in a row make the node unready.
	maxFailures = 3
)

// supervision is the recent history of a start room on this node. The router's mu guards it.
type supervision struct {
	failures int
	// failuresExpire is the reading of Elapsed after which the failures no longer count.
	failuresExpire time.Duration
	// scheduled says that an attempt to reopen the room is to come.
	scheduled bool
}

// Supervise is told of each room that has gone from this node, and has it reopened if the config lists it under start.
func (c *Router) Supervise(id string, why live.Ending) {
	if c.Store.StartTypes()[id] != "" && why != live.Abandoned {
		c.scheduleRestart(id, why == live.Panicked)
	}
}

func (c *Router) scheduleRestart(id string, failed bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	s, now := c.supervised[id], c.rt.Elapsed()
	if s == nil {
		s = &supervision{}
		c.supervised[id] = s
	}
	if now > s.failuresExpire {
		s.failures = 0
	}
	backOff := min(firstBackOff<<min(s.failures, 16), longestBackOff)
	if failed {
		s.failures++
		s.failuresExpire = now + backOff + steadyTime
	}
	if !s.scheduled {
		s.scheduled = true
		c.rt.After(backOff, func() { c.restart(id, s) })
	}
}

// restart opens the room on this node if it can, so that one which keeps failing makes only one node unready.
func (c *Router) restart(id string, s *supervision) {
	c.mu.Lock()
	s.scheduled = false
	c.mu.Unlock()
	ctx := c.rt.Life
	if ctx.Err() != nil || c.Draining() && !c.member.hasSuccessor() {
		return
	}
	at, err := c.locate(ctx, id)
	if err == nil && (at.open || c.Draining()) {
		_, err = callOrOpen(ctx, c, id, methodOpen, roomRequest{Room: id})
	} else if err == nil {
		_, err = c.serveOpen(ctx, roomRequest{Room: id})
	}
	if err != nil {
		c.rt.Faults.Error().Str("room", id).Err(err).Msg("a start room cannot be reopened yet")
		// In a cluster, a temporary error is usually another node that is opening the room, or has died with it.
		c.scheduleRestart(id, !c.Shared() || !live.IsTemporary(err))
	}
}

// CheckStartRooms returns an error while a start room keeps failing on this node.
func (c *Router) CheckStartRooms() error {
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, id := range slices.Sorted(maps.Keys(c.supervised)) {
		if s := c.supervised[id]; s.failures >= maxFailures && c.rt.Elapsed() <= s.failuresExpire {
			return fmt.Errorf("start room %q has failed %d times in a row; the log has the cause", id, s.failures)
		}
	}
	return nil
}
