package sync

import (
	"math/bits"

	"github.com/vicinity-runtime/vicinity/internal/wire"
)

// maxSlowdown is the most by which congestion stretches a crowd's period. Only then do snapshots shrink.
const maxSlowdown = 4

// crowdPace decides how much of the crowd a watcher gets. Crowd packets have no acks, so it goes by those of snapshots.
type crowdPace struct {
	// slowdown is a power of two, or 0 for a watcher with no crowd. A turn is taken once in so many refreshes.
	slowdown uint64
	// credit is the bytes that snapshots have left of the budget. It may be in debt by one turn.
	credit int
	// served marks the turns that have been taken in this round, and count is how many they are.
	served []bool
	count  int
	// short says that a turn of this round has found no credit.
	short bool

	// roundTrip is about the fewest ticks from a snapshot to its ack.
	roundTrip uint64
	// late says that acks have been overdue since loss was last measured.
	late bool
}

// WatchCrowd makes the watcher one that is sent the crowd. Call it before its first Snapshot.
func (w *Watcher) WatchCrowd() {
	t := w.table
	w.pace = crowdPace{slowdown: 1, roundTrip: t.second}
	// A tenth of a small budget is kept for the crowd, or those who have gone would be shown for ever.
	w.budget.most = max(floor, min(t.budget, t.crowd.Budget*9/10))
	w.budget.bytes = w.budget.most
}

// earnCrowd adds a snapshot's share of the budget to the credit, and reports whether the link is keeping up. A link that
// queues instead of losing, as a WebSocket does, shows that it is full only by its acks coming late.
func (w *Watcher) earnCrowd(tick uint64) bool {
	t, p, l := w.table, &w.pace, &w.sent
	p.credit = min(p.credit+t.crowd.Budget, t.crowd.Budget+2*wire.MaxDatagram)
	if l.unjudged == 0 {
		return true
	}
	oldest := l.last - uint64(bits.Len64(l.unjudged)-1)*t.stride
	// An idle client takes as long as a keep-alive to answer.
	if tick-oldest <= p.roundTrip+2*t.keepAlive {
		return true
	}
	p.late = true
	if tick%t.second == 0 {
		p.roundTrip++ // The route may have become longer for good.
	}
	return false
}

// takes reports whether a turn that is due is to be sent. Once the credit has run short, a turn that has
// been taken in this round waits for all the others, so that none is skipped every time.
func (p *crowdPace) takes(turn, turns int, refresh uint64) bool {
	for len(p.served) < turns {
		p.served = append(p.served, false)
	}
	switch {
	case (refresh+uint64(turn))&(p.slowdown-1) != 0:
		return false
	case p.credit <= 0:
		p.short = true
		return false
	case p.served[turn]:
		return !p.short
	}
	p.served[turn] = true
	p.count++
	if p.count == turns {
		clear(p.served)
		p.count, p.short = 0, false
	}
	return true
}

// slowDown halves the watcher's crowd rate. It reports false if there is no crowd, or if that is as slow as it may be.
func (p *crowdPace) slowDown() bool {
	if p.slowdown == 0 || p.slowdown == maxSlowdown {
		return false
	}
	p.slowdown *= 2
	return true
}

func (p *crowdPace) speedUp() {
	if p.slowdown > 1 {
		p.slowdown /= 2
	}
}
