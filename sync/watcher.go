package sync

import (
	"iter"
	"math/bits"
	"slices"
)

// Watcher is one attachment's view, and what its client is known to have of it.
type Watcher struct {
	table *Table

	// Per slot, in whole groups of eight.
	rows  []uint32
	known []uint64
	// Per group, a bit for each slot.
	taken       []byte // in view, or its leave is unacknowledged
	unconfirmed []byte // its enter is unacknowledged

	// pending holds the enters and leaves of unacknowledged frames, oldest first.
	pending []viewChange

	sent     sentLog
	budget   budget
	lastSent uint64
	reach    float32 // about the score of the last entity that counted as near
	cursor   int     // the slot that has waited longest for its turn
}

type viewChange struct {
	tick  uint64
	slot  uint32
	enter bool
}

// NewWatcher returns a watcher with an empty view.
func (t *Table) NewWatcher() *Watcher {
	return &Watcher{table: t, budget: budget{bytes: t.budget}}
}

// Enter puts an entity in view and returns its slot. The frame of this tick must carry its pose.
func (w *Watcher) Enter(entity uint32, tick uint64) uint32 {
	group := slices.IndexFunc(w.taken, func(mask byte) bool { return mask != 0xff })
	if group < 0 {
		group = len(w.taken)
		w.taken, w.unconfirmed = append(w.taken, 0), append(w.unconfirmed, 0)
		var rows [8]uint32
		var known [8]uint64
		w.rows, w.known = append(w.rows, rows[:]...), append(w.known, known[:]...)
	}
	bit := bits.TrailingZeros8(^w.taken[group])
	w.taken[group] |= 1 << bit
	w.unconfirmed[group] |= 1 << bit
	slot := uint32(group*8 + bit)
	w.rows[slot], w.known[slot] = entity+1, tick
	w.pending = append(w.pending, viewChange{tick: tick, slot: slot, enter: true})
	return slot
}

// Leave takes an entity that is in view out of it, and returns the slot that it had.
func (w *Watcher) Leave(entity uint32, tick uint64) uint32 {
	slot := uint32(slices.Index(w.rows, entity+1))
	w.rows[slot] = 0
	w.pending = append(w.pending, viewChange{tick: tick, slot: slot})
	return slot
}

// View yields the slot and index of each entity in view.
func (w *Watcher) View() iter.Seq2[uint32, uint32] {
	return func(yield func(slot, entity uint32) bool) {
		for slot, row := range w.rows {
			if row != 0 && !yield(uint32(slot), row-1) {
				return
			}
		}
	}
}

// AckFrame notes that the client has applied every frame up to a tick.
func (w *Watcher) AckFrame(tick uint64) {
	n := 0
	for ; n < len(w.pending) && w.pending[n].tick <= tick; n++ {
		change := w.pending[n]
		if change.enter {
			w.unconfirmed[change.slot/8] &^= 1 << (change.slot % 8)
		} else {
			w.taken[change.slot/8] &^= 1 << (change.slot % 8)
		}
	}
	if n == 0 {
		return
	}
	w.pending = w.pending[:copy(w.pending, w.pending[n:])]
	groups := len(w.taken)
	for groups > 0 && w.taken[groups-1] == 0 {
		groups--
	}
	w.taken, w.unconfirmed = w.taken[:groups], w.unconfirmed[:groups]
	w.rows, w.known = w.rows[:groups*8], w.known[:groups*8]
}

// Waiting returns for how many ticks the oldest enter or leave has gone unacknowledged.
func (w *Watcher) Waiting(tick uint64) uint64 {
	if len(w.pending) == 0 {
		return 0
	}
	return tick - w.pending[0].tick
}
