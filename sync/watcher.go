package sync

import (
	"iter"
	"math/bits"
	"slices"
)

// Watcher is one attachment's view, and what its client is known to have of it.
//
// While snapshots hold everything, one tick, base, says that for nearly the whole view, and a tick
// touches no memory per pair but the row. Only new slots, and snapshots that were cut short, need a tick per slot.
type Watcher struct {
	table  *Table
	groups []group

	// base is the newest acknowledged snapshot that held nothing back. It speaks for every slot that is not young.
	base uint64
	// known is per slot: the tick of its enter, or of a later partial snapshot with it that was acknowledged.
	known []uint64
	// partial is the newest of those snapshots.
	partial uint64
	// ripeAt is the base from which the ripe slots stop being young.
	ripeAt uint64

	// pending holds the enters and leaves of unacknowledged frames, oldest first, and waitingSince the first one's tick.
	pending      []viewChange
	waitingSince uint64

	sent   sentLog
	budget budget
	reach  float32 // about the score of the last entity that counted as near
	cursor int     // the slot that has waited longest for its turn
}

// group is eight slots. Each mask has a bit per slot.
type group struct {
	rows [8]uint32
	// taken slots are in view, or their leave is unacknowledged.
	taken byte
	// unconfirmed slots have an unacknowledged enter. The client would skip
	// their records and yet acknowledge the snapshot, so such an ack must not count for them.
	unconfirmed byte
	// young slots were not yet confirmed when base was sent. Of those, ripe ones were before tick ripeAt.
	young, ripe byte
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

// knownAt returns the newest tick as of which the client is known to have a slot's entity.
func (w *Watcher) knownAt(slot int) uint64 {
	if w.groups[slot/8].young&(1<<(slot%8)) != 0 {
		return w.known[slot]
	}
	return max(w.known[slot], w.base)
}

func (w *Watcher) row(slot int) uint32 { return w.groups[slot/8].rows[slot%8] }

// dirty reports whether a slot's entity has changed since the client is known to have had it.
func (w *Watcher) dirty(slot int) bool { return w.table.short[w.row(slot)].changed > w.knownAt(slot) }

// ripen hands over to base the slots that it has come to cover, and lines up the next.
func (w *Watcher) ripen() {
	if w.base < w.ripeAt {
		return
	}
	for i := range w.groups {
		g := &w.groups[i]
		g.young &^= g.ripe
		g.ripe = g.young &^ g.unconfirmed
	}
	w.ripeAt = w.sent.last + 1
}

// Enter puts an entity in view and returns its slot. The frame of this tick must carry its pose.
func (w *Watcher) Enter(entity uint32, tick uint64) uint32 {
	index := 0
	for index < len(w.groups) && w.groups[index].taken == 0xff {
		index++
	}
	if index == len(w.groups) {
		w.groups = append(w.groups, group{})
		w.known = slices.Grow(w.known, 8)[:len(w.groups)*8]
	}
	g := &w.groups[index]
	i := bits.TrailingZeros8(^g.taken)
	bit, slot := byte(1)<<i, uint32(index*8+i)
	g.taken, g.unconfirmed, g.young, g.ripe = g.taken|bit, g.unconfirmed|bit, g.young|bit, g.ripe&^bit
	g.rows[i], w.known[slot] = entity+1, tick
	w.await(viewChange{tick: tick, slot: slot, enter: true})
	return slot
}

// Leave takes an entity that is in view out of it, and returns the slot that it had.
func (w *Watcher) Leave(entity uint32, tick uint64) uint32 {
	for index := 0; ; index++ {
		rows := &w.groups[index].rows
		if i := slices.Index(rows[:], entity+1); i >= 0 {
			rows[i] = 0
			w.await(viewChange{tick: tick, slot: uint32(index*8 + i)})
			return uint32(index*8 + i)
		}
	}
}

func (w *Watcher) await(change viewChange) {
	if len(w.pending) == 0 {
		w.waitingSince = change.tick
	}
	w.pending = append(w.pending, change)
}

// View yields the slot and index of each entity in view.
func (w *Watcher) View() iter.Seq2[uint32, uint32] {
	return func(yield func(slot, entity uint32) bool) {
		for slot := range len(w.groups) * 8 {
			if row := w.row(slot); row != 0 && !yield(uint32(slot), row-1) {
				return
			}
		}
	}
}

// Waiting returns for how many ticks the oldest enter or leave has gone unacknowledged.
func (w *Watcher) Waiting(tick uint64) uint64 {
	if len(w.pending) == 0 {
		return 0
	}
	return tick - w.waitingSince
}
