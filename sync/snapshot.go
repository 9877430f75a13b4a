package sync

import "github.com/vicinity-runtime/vicinity/internal/wire"

// Due reports whether snapshots go out on a tick.
func (t *Table) Due(tick uint64) bool { return t.stride == 1 || tick%t.stride == 0 }

// Snapshot returns the datagram for a tick that is Due, or nil if there is no
// change in view, no keep-alive owed, and force is false. Distance is measured
// from the entity eye. The bytes last until the table's next snapshot.
func (w *Watcher) Snapshot(head *wire.Snapshot, eye uint32, force bool) []byte {
	t := w.table
	w.confirm()
	w.ripen()
	var picks []byte
	if t.far > 0 {
		picks = w.thinFar(t.points[eye+1], head.Tick)
	}
	head.Complete = picks == nil
	start := len(wire.AppendSnapshot(t.out[:0], head))
	end := w.encode(start, picks)
	if end == start && !force && w.sent.last != 0 && head.Tick+t.stride-w.sent.last <= t.keepAlive {
		return nil
	}
	if end > w.budget.bytes {
		head.Complete = false
		wire.AppendSnapshot(t.out[:0], head)
		picks = w.choose(t.points[eye+1], w.budget.bytes-start)
		end = w.encode(start, picks)
	}
	w.remember(head.Tick, picks)
	w.budget.spend(t)
	return t.out[:end]
}

// encode writes the records of the picked slots, or of all dirty ones if picks is
// nil, and returns where they end. It gives up as soon as that is over the budget.
func (w *Watcher) encode(n int, picks []byte) int {
	t := w.table
	out, short, base := t.out, t.short, w.base
	last := -1
	for index := range w.groups {
		g := &w.groups[index]
		wanted, apart := g.taken, g.young
		if picks != nil {
			wanted = picks[index]
		}
		if wanted == 0 {
			continue
		}
		if w.partial > base {
			apart = 0xff
		}
		first := len(wire.AppendGroup(out[:n], index-last-1, 0))
		end, mask := first, byte(0)
		for i, row := range &g.rows {
			bit, rec, known := byte(1)<<i, &short[row], base
			if wanted&bit == 0 {
				continue
			}
			if apart&bit != 0 {
				known = w.knownAt(index*8 + i)
			}
			if rec.changed <= known {
				continue
			}
			if mask |= bit; known >= rec.since {
				*(*[len(rec.data)]byte)(out[end:]) = rec.data
				end += int(rec.size)
			} else {
				end += copy(out[end:], t.fullRecord(row))
			}
		}
		if mask != 0 {
			if out[first-1], n, last = mask, end, index; n > w.budget.bytes {
				break
			}
		}
	}
	return n
}
