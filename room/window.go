package room

import (
	"cmp"
	"math"
	"slices"
	"time"
)

const (
	// defaultLeastWindow takes a quarter of a second at 1 Mbit/s.
	defaultLeastWindow = 32 << 10
	// queueTime is about how long frames wait in the network on a link that is full.
	queueTime = 200 * time.Millisecond
)

// window limits the bytes of frames that a client has yet to acknowledge. It is as large as what the client
// has acknowledged in the last two round trips and queueTime, so it doubles until the link is full, and then
// follows the link's speed. Since it goes by the client's acks, no buffer of a proxy can hide a slow link.
type window struct {
	// inFlight are the unacknowledged frames, oldest first, and bytes their sum.
	inFlight []sentFrame
	bytes    int
	// delivered sums the bytes acknowledged, each fading with its age as of deliveredAt.
	delivered   float64
	deliveredAt uint64
	// roundTrip is the fewest ticks from a frame to its ack, or 0 before the first.
	roundTrip   uint64
	queueTicks  uint64
	least, most int
}

type sentFrame struct {
	tick  uint64
	bytes int
}

func (r *Room) newWindow(least int) window {
	most := r.limits.Backlog / 4
	return window{least: cmp.Or(least, min(defaultLeastWindow, most)), most: most, queueTicks: r.ticks(queueTime)}
}

// space returns how many more bytes may be sent.
func (w *window) space(tick uint64) int {
	if w.delivered <= float64(w.least) {
		return w.least - w.bytes
	}
	w.fade(tick)
	return max(w.least, min(int(w.delivered), w.most)) - w.bytes
}

// fade brings delivered up to a tick, by letting older acks count for less.
func (w *window) fade(tick uint64) {
	memory := float64(2*w.roundTrip + w.queueTicks)
	if age := tick - w.deliveredAt; age == 1 {
		w.delivered *= 1 - 1/memory // The usual case, without the call.
	} else {
		w.delivered *= math.Pow(1-1/memory, float64(age))
	}
	w.deliveredAt = tick
}

func (w *window) sent(tick uint64, bytes int) {
	w.inFlight = append(w.inFlight, sentFrame{tick, bytes})
	w.bytes += bytes
}

// ack notes that the client has applied every frame up to one.
func (w *window) ack(frame, tick uint64) {
	count, bytes := 0, 0
	for ; count < len(w.inFlight) && w.inFlight[count].tick <= frame; count++ {
		bytes += w.inFlight[count].bytes
	}
	if count == 0 {
		return
	}
	took := max(1, tick-w.inFlight[count-1].tick)
	if w.roundTrip == 0 || took < w.roundTrip {
		w.roundTrip = took
	}
	w.fade(tick)
	w.delivered += float64(bytes)
	w.bytes -= bytes
	w.inFlight = slices.Delete(w.inFlight, 0, count)
}

// waiting returns for how many ticks the oldest frame has gone unacknowledged.
func (w *window) waiting(tick uint64) uint64 {
	if len(w.inFlight) == 0 {
		return 0
	}
	return tick - w.inFlight[0].tick
}
