package sync

import (
	"math/bits"

	"github.com/vicinity-runtime/vicinity/internal/wire"
)

// Due reports whether snapshots go out on a tick.
func (t *Table) Due(tick uint64) bool { return t.stride == 1 || tick%t.stride == 0 }

// Snapshot returns the datagram for a tick that is Due, or nil if there is no
// change in view, no keep-alive owed, and force is false. Distance is measured
// from the entity eye. The bytes last until the next use of the watcher's Scratch.
func (w *Watcher) Snapshot(head *wire.Snapshot, eye uint32, force bool) []byte {
	t, out := w.table, w.scratch.out
	w.confirm()
	w.ripen()
	from := &t.points[eye+1]
	head.Complete = true
	start := len(wire.AppendSnapshot(out[:0], head))
	var picks []byte
	// A view that did not fit last time seldom does now, and trying costs as much as sending.
	if w.crowded {
		picks = w.choose(*from, w.budget.bytes-start)
	}
	if !w.crowded {
		picks = nil
		if t.far > 0 {
			picks = w.thinFar(*from, head.Tick)
		}
	}
	end := w.encode(start, picks)
	if end > w.budget.bytes {
		picks = w.choose(*from, w.budget.bytes-start)
		end = w.encode(start, picks)
	}
	if end == start && !force && w.sent.last != 0 && head.Tick+t.stride-w.sent.last <= t.keepAlive {
		return nil
	}
	if picks != nil {
		head.Complete = false
		wire.AppendSnapshot(out[:0], head)
	}
	w.remember(head.Tick, picks)
	w.spend(end)
	return out[:end]
}

// encode writes the records of the picked slots, or of all dirty ones if picks is
// nil, and returns where they end. It gives up as soon as that is over the budget.
func (w *Watcher) encode(n int, picks []byte) int {
	t, out := w.table, w.scratch.out
	plain, known := picks == nil && w.partial <= w.base, [2]uint64{w.base, w.youngSince}
	last := -1
	for index := range w.groups {
		wanted := byte(0xff)
		if picks != nil {
			wanted = picks[index]
			if wanted == 0 {
				continue
			}
		}
		first := n + 2
		if gap := index - last - 1; gap == 0 {
			out[n] = 0 // The usual head, without the call.
		} else {
			first = len(wire.AppendGroup(out[:n], gap, 0))
		}
		size, mask, done := 0, byte(0), false
		if plain {
			size, mask, done = copyShort((*groupBuffer)(out[first:]), &w.groups[index], t.short, &known)
		}
		if !done {
			size, mask = w.copyAny(out[first:], index, wanted)
		}
		if mask != 0 {
			out[first-1], n, last = mask, first+size, index
			if n > w.budget.bytes {
				break
			}
		}
	}
	return n
}

// groupBuffer is large enough for any group, and for a whole record at any offset that fits a byte.
type groupBuffer = [256 + recordSpace]byte

// copyShort is the hot loop of a room. It has no branch to mispredict: every record is copied, and
// the end moves past only the dirty ones. It is not done if one of those needs its full record.
func copyShort(out *groupBuffer, g *group, short []shortRecord, known *[2]uint64) (size int, mask byte, done bool) {
	var end, stale uint64
	// Ticks are below 2^63, so the top bit of a difference says which is newer.
	one := func(i int) byte {
		rec, since := &short[g.rows[i]], known[g.young>>i&1]
		dirty := uint64(int64(since-rec.changed) >> 63)
		stale |= since - rec.since
		*(*[recordSpace]byte)(out[byte(end):]) = rec.data
		end += dirty & uint64(rec.data[recordSpace-1])
		return byte(dirty) & (1 << i)
	}
	mask = one(0) | one(1) | one(2) | one(3) | one(4) | one(5) | one(6) | one(7)
	return int(end), mask, int64(stale) >= 0
}

func (w *Watcher) copyAny(out []byte, index int, wanted byte) (size int, mask byte) {
	for ; wanted != 0; wanted &= wanted - 1 {
		i := bits.TrailingZeros8(wanted)
		if record := w.record(index*8 + i); record != nil {
			size, mask = size+copy(out[size:], record), mask|1<<i
		}
	}
	return size, mask
}

// record returns what the client needs for a slot, or nil if it is known to have the entity as it is.
func (w *Watcher) record(slot int) []byte {
	row, known := w.row(slot), w.knownAt(slot)
	switch rec := &w.table.short[row]; {
	case rec.changed <= known:
		return nil
	case rec.since <= known:
		return rec.data[:rec.data[recordSpace-1]]
	}
	return w.table.fullRecord(row)
}
