package sync

import "math/bits"

// logSize is how many snapshots may be in flight before their acks are of no use.
// Beyond that round trip, poses still arrive but are repeated for ever.
const logSize = 64

// sentLog remembers which slots went into each recent snapshot, and which snapshots arrived.
type sentLog struct {
	ticks [logSize]uint64
	masks []byte // a row of width groups per snapshot
	width int

	// Bit n of arrived and settled is about the snapshot of tick newest−n.
	newest           uint64
	arrived, settled uint64
	// judged is the newest tick that has counted towards the loss rate.
	judged uint64
}

// row returns the masks of a snapshot, for at least that many groups.
func (l *sentLog) row(place uint64, groups int) []byte {
	if groups > l.width {
		width := max(2*groups, 8)
		masks := make([]byte, logSize*width)
		for i := range logSize {
			copy(masks[i*width:], l.masks[i*l.width:(i+1)*l.width])
		}
		l.masks, l.width = masks, width
	}
	return l.masks[int(place)*l.width:][:l.width]
}

func (w *Watcher) place(tick uint64) uint64 { return tick / w.table.stride % logSize }

// AckSnapshot notes that the client has applied the snapshot of a tick and, for
// each bit n of history, that of tick−1−n.
func (w *Watcher) AckSnapshot(tick uint64, history uint32) {
	l := &w.sent
	if tick == 0 || tick > w.lastSent {
		return
	}
	if tick > l.newest {
		l.arrived <<= tick - l.newest
		l.settled <<= tick - l.newest
		l.newest = tick
	}
	l.arrived |= (uint64(history)<<1 | 1) << (l.newest - tick)
}

// remember logs a snapshot. Slots whose enter may still be on its way are left
// out, since the client would skip their records and yet acknowledge the snapshot.
func (w *Watcher) remember(tick uint64, masks []byte) {
	place := w.place(tick)
	row := w.sent.row(place, len(masks))
	for g, mask := range masks {
		row[g] = mask &^ w.unconfirmed[g]
	}
	clear(row[len(masks):])
	w.sent.ticks[place], w.lastSent = tick, tick
}

// settle applies the acks that came since the last snapshot. It waits until the
// next one is built, so that the slots are brought into the cache only once.
func (w *Watcher) settle() {
	l := &w.sent
	for fresh := l.arrived &^ l.settled; fresh != 0; fresh &= fresh - 1 {
		tick := l.newest - uint64(bits.TrailingZeros64(fresh))
		place := w.place(tick)
		if l.ticks[place] != tick {
			continue
		}
		// A slot reused since then entered on a later tick, so max leaves it alone.
		for g, mask := range l.row(place, len(w.taken))[:len(w.taken)] {
			known := (*[8]uint64)(w.known[g*8:])
			for ; mask != 0; mask &= mask - 1 {
				i := bits.TrailingZeros8(mask) & 7
				known[i] = max(known[i], tick)
			}
		}
	}
	l.settled = l.arrived
	// A client drops late snapshots, so one that is older than an acknowledged one is lost for good.
	for age := min(l.newest-l.judged, 64); age > 0; age-- {
		if tick := l.newest - (age - 1); l.ticks[w.place(tick)] == tick {
			w.budget.observe(w.table, l.arrived>>(age-1)&1 == 1)
		}
	}
	l.judged = l.newest
}
