package room

import (
	"math"
	"time"
)

// This file lets a room with nothing to do skip its steps. Its tick still counts, so game code cannot tell.
//
// Nothing has to ask for a room to stay awake. A room rests only after steps in which no hook ran and no entity
// changed, and whatever is sent to it or runs a hook wakes it. That leaves work which comes due by itself after a
// silence, such as a timer: nextDue must know of it. If it does not, the work is done at the end of the
// rest, which is at most maxRest late, and the log says so.

const (
	maxRest = time.Second
	// quietSteps is how many must pass before a rest. What one step queues without a hook, the next takes up.
	quietSteps = 2
)

// rest is the part of a Room that decides which steps it may skip.
type rest struct {
	// restUntil is the last tick that may be skipped.
	restUntil uint64
	// active says that something has happened since the last step ended, and quiet counts the steps since one had.
	active bool
	quiet  uint8
	// nothingDue says that the room knows of nothing that is due on its next step.
	nothingDue bool
}

// playersOnly marks the state of a built-in module whose Tick has nothing to do in a room with no players, so that the room may rest.
type playersOnly interface{ TicksOnlyForPlayers() }

// wake ends a rest.
func (r *Room) wake() { r.rest = rest{active: true} }

// Wake ends a rest. Call it before any use of the driver other than a step.
func (plumbing) Wake(d *Driver) { d.r.wake() }

// StepUnlessResting is Driver.Step, except that a resting room only counts the tick. Its caller must use Wake.
func (plumbing) StepUnlessResting(d *Driver) {
	r := d.r
	if r.tick < r.restUntil {
		r.tick++
		return
	}
	nothingDue := r.nothingDue
	d.Step()
	if r.active && nothingDue {
		r.log.Warn().Msg("a resting room had work that it did not foresee, which ran up to a second late; this is a bug in Vicinity")
	}
	r.planRest()
}

// planRest runs after each step, and starts a rest once enough steps have been quiet.
func (r *Room) planRest() {
	if r.active || len(r.byID) > 0 {
		r.rest = rest{}
		return
	}
	r.quiet = min(r.quiet+1, quietSteps)
	if r.quiet < quietSteps {
		return
	}
	due, latest := r.nextDue(), r.tick+r.ticks(maxRest)
	r.restUntil, r.nothingDue = min(due, latest)-1, due > latest
}

// nextDue returns a tick that is no later than the first on which a room with no seats has something to do.
func (r *Room) nextDue() uint64 {
	if r.anyWalking || len(r.calls) > 0 || len(r.requests.waiting) > 0 {
		return r.tick + 1
	}
	due := uint64(math.MaxUint64)
	if r.timers.Len() > 0 {
		due = r.tickBefore(r.timers.queue[0].Due)
	}
	if !r.permanent {
		due = min(due, max(r.emptySince+r.ticks(r.config.EmptyTimeout), r.tick+1))
	}
	return due
}

// tickBefore returns a coming tick that is not after a room time, if there is one. It looks no further than two rests.
func (r *Room) tickBefore(at time.Duration) uint64 {
	wait := min(max(at-r.Now(), 0), 2*maxRest)
	return r.tick + max(r.ticks(wait), 2) - 1
}
