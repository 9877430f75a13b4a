package sync

import "math/bits"

// logSize is how many snapshots may be in flight before their acks are of no use.
// Beyond that round trip, poses still arrive but are repeated for ever.
const logSize = 64

// sentLog remembers the recent snapshots. Bit n of each set is about the one due n sends before the last.
type sentLog struct {
	last uint64 // its tick
	// awaited were sent and have not been acknowledged, and unjudged have yet to count towards the loss rate.
	awaited, unjudged uint64
	// complete held nothing back. Each of the others has a row of masks: the slots that its ack will count for.
	complete uint64
	masks    []byte
	width    int

	// frame is the newest acknowledged frame.
	frame uint64
}

// masksOf returns the row of a snapshot, for at least the watcher's groups.
func (w *Watcher) masksOf(tick uint64) []byte {
	l := &w.sent
	if len(w.groups) > l.width {
		width := len(w.groups) + len(w.groups)/4
		masks := make([]byte, logSize*width)
		for i := range logSize {
			copy(masks[i*width:], l.masks[i*l.width:(i+1)*l.width])
		}
		l.masks, l.width = masks, width
	}
	return l.masks[int(tick/w.table.stride%logSize)*l.width:][:l.width]
}

// remember logs a snapshot of the picked slots, or of all dirty ones if picks is nil.
func (w *Watcher) remember(tick uint64, picks []byte) {
	l := &w.sent
	age := (tick - l.last) / w.table.stride
	l.last, l.awaited, l.unjudged, l.complete = tick, l.awaited<<age|1, l.unjudged<<age|1, l.complete<<age
	if picks == nil {
		l.complete |= 1
		return
	}
	row := w.masksOf(tick)
	for i, mask := range picks {
		row[i] = mask &^ w.groups[i].unconfirmed
	}
	clear(row[len(picks):])
}

// AckSnapshot notes that the client has applied the snapshot of a tick and, for
// each bit n of history, that of tick−1−n.
func (w *Watcher) AckSnapshot(tick uint64, history uint32) {
	l, stride := &w.sent, w.table.stride
	if tick > l.last || !w.table.Due(tick) {
		return
	}
	arrived := uint64(history)<<1 | 1
	if stride > 1 {
		byTick := arrived
		arrived = 0
		for n := uint64(0); n*stride <= 32; n++ {
			arrived |= byTick >> (n * stride) & 1 << n
		}
	}
	age := (l.last - tick) / stride
	w.pace.roundTrip = min(w.pace.roundTrip, l.last+stride-tick)
	fresh := arrived << age & l.awaited
	l.awaited &^= fresh
	for ; fresh != 0; fresh &= fresh - 1 {
		n := uint64(bits.TrailingZeros64(fresh))
		if acked := l.last - n*stride; l.complete>>n&1 == 1 {
			w.base = max(w.base, acked)
		} else {
			w.ackPartial(acked)
		}
	}
	// A client drops late snapshots, so one that is older than an acknowledged one is lost for good.
	if judged := l.unjudged >> age << age; judged != 0 {
		l.unjudged &^= judged
		w.observeLoss(bits.OnesCount64(judged), bits.OnesCount64(judged&l.awaited))
	}
}

// ackPartial needs no care for a slot reused since: its enter brought the client a later tick than this.
func (w *Watcher) ackPartial(tick uint64) {
	w.known = append(w.known, make([]uint64, max(0, len(w.groups)*8-len(w.known)))...)
	w.partial = max(w.partial, tick)
	for index, mask := range w.masksOf(tick)[:len(w.groups)] {
		for ; mask != 0; mask &= mask - 1 {
			known := &w.known[index*8+bits.TrailingZeros8(mask)]
			*known = max(*known, tick)
		}
	}
}

// AckFrame notes that the client has applied every frame up to a tick.
func (w *Watcher) AckFrame(tick uint64) { w.sent.frame = max(w.sent.frame, tick) }

// confirm applies the frame acks. It waits for the next snapshot, so that the groups are brought into the cache only once.
func (w *Watcher) confirm() {
	if len(w.pending) == 0 || w.waitingSince > w.sent.frame {
		return
	}
	n := 0
	for ; n < len(w.pending) && w.pending[n].tick <= w.sent.frame; n++ {
		change := w.pending[n]
		if g, bit := &w.groups[change.slot/8], byte(1)<<(change.slot%8); change.enter {
			g.unconfirmed &^= bit
		} else {
			g.taken &^= bit
		}
	}
	w.pending = w.pending[:copy(w.pending, w.pending[n:])]
	if len(w.pending) > 0 {
		w.waitingSince = w.pending[0].tick
	} else if cap(w.pending) > keptPending {
		w.pending = nil
	}
	for len(w.groups) > 0 && w.groups[len(w.groups)-1].taken == 0 {
		w.groups = w.groups[:len(w.groups)-1]
	}
}

// keptPending frees the list that the first frame of a large view needed.
const keptPending = 256
