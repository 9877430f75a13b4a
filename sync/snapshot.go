package sync

import (
	"math/bits"
	"slices"

	"github.com/vicinity-runtime/vicinity/internal/wire"
)

// Due reports whether snapshots go out on a tick.
func (t *Table) Due(tick uint64) bool { return tick%t.stride == 0 }

// Snapshot returns the datagram for a tick that is Due, or nil if there is no
// change in view, no keep-alive owed, and force is false. Distance is measured
// from the entity eye. The bytes last until the table's next snapshot.
func (w *Watcher) Snapshot(head *wire.Snapshot, eye uint32, force bool) []byte {
	t := w.table
	w.settle()
	dirty, count := w.findDirty()
	if count == 0 && !force && w.lastSent != 0 && head.Tick+t.stride-w.lastSent <= t.keepAlive {
		return nil
	}
	from := t.points[eye+1]
	masks := dirty
	if t.far > 0 {
		masks, count = w.thinFar(dirty, from, head.Tick)
	}
	head.Complete = t.far == 0 || slices.Equal(masks, dirty)
	var out []byte
	if count*leastRecord <= w.budget.bytes {
		out = w.encode(head, masks)
	}
	if out == nil {
		head.Complete = false
		masks = w.choose(dirty, from, w.budget.bytes-len(wire.AppendSnapshot(t.out[:0], head)))
		out = w.encode(head, masks)
	}
	w.remember(head.Tick, masks)
	w.budget.spend(t)
	return out
}

// leastRecord is the size of a record with one field.
const leastRecord = 3

// findDirty returns a bit for each slot whose entity has changed since the client is known to have had it.
func (w *Watcher) findDirty() (masks []byte, count int) {
	t := w.table
	t.dirty = slices.Grow(t.dirty[:0], len(w.taken))[:len(w.taken)]
	short := t.short
	for g := range t.dirty {
		rows, known := (*[8]uint32)(w.rows[g*8:]), (*[8]uint64)(w.known[g*8:])
		var mask uint64
		for i := 7; i >= 0; i-- {
			// Ticks are below 2^63, so the top bit of the difference says which is newer.
			mask = mask<<1 | (known[i]-short[rows[i]].changed)>>63
		}
		t.dirty[g] = byte(mask)
		count += bits.OnesCount64(mask)
	}
	return t.dirty, count
}

// encode returns nil if the records go over the budget.
func (w *Watcher) encode(head *wire.Snapshot, masks []byte) []byte {
	t := w.table
	if t.out == nil {
		// The budget is checked once per group, so one whole group may go over.
		t.out = make([]byte, wire.MaxDatagram+9*wire.MaxFullRecord)
	}
	out, short := t.out, t.short
	n := len(wire.AppendSnapshot(out[:0], head))
	last := -1
	for g, mask := range masks {
		if mask == 0 {
			continue
		}
		n = len(wire.AppendGroup(out[:n], g-last-1, mask))
		last = g
		rows, known := (*[8]uint32)(w.rows[g*8:]), (*[8]uint64)(w.known[g*8:])
		for ; mask != 0; mask &= mask - 1 {
			i := bits.TrailingZeros8(mask) & 7
			if rec := &short[rows[i]]; known[i] >= rec.since {
				*(*[len(rec.data)]byte)(out[n:]) = rec.data
				n += int(rec.size)
			} else {
				n += copy(out[n:], t.fullRecord(rows[i]))
			}
		}
		if n > w.budget.bytes {
			return nil
		}
	}
	return out[:n]
}
