package sync

// budget is the size of a watcher's snapshots, and the only congestion control
// that they have: it shrinks by a share under loss and grows back by steps.
type budget struct {
	bytes, most  int
	judged, lost int
	// unanswered counts the snapshots sent since the last one was judged.
	unanswered int
}

const (
	// floor leaves room for a head with a self state, and some records.
	floor = 200
	// tolerated is the percentage of loss put down to the medium and not to congestion.
	tolerated = 15
)

// Budget returns the most bytes that the next snapshot may have.
func (w *Watcher) Budget() int { return w.budget.bytes }

// observeLoss notes the fate of some snapshots. The crowd is the first to give way, and the last to recover.
func (w *Watcher) observeLoss(judged, lost int) {
	b := &w.budget
	b.unanswered, b.judged, b.lost = 0, b.judged+judged, b.lost+lost
	if b.judged < w.table.judged {
		return
	}
	switch {
	case b.lost*100 > b.judged*tolerated:
		w.backOff()
	case b.bytes < b.most:
		b.bytes = min(b.most, b.bytes+b.most/4)
	case w.pace.late:
		w.pace.slowDown()
	default:
		w.pace.speedUp()
	}
	b.judged, b.lost, w.pace.late = 0, 0, false
}

// spend notes a snapshot sent. Silence for as long as loss is measured over counts as loss.
func (w *Watcher) spend(bytes int) {
	b := &w.budget
	if w.pace.slowdown > 0 {
		w.pace.credit -= bytes
	}
	b.unanswered++
	if b.unanswered >= w.table.judged {
		b.unanswered = 0
		w.backOff()
	}
}

// backOff answers congestion: it slows the crowd down or, if that is not possible, shrinks the snapshots.
func (w *Watcher) backOff() {
	if b := &w.budget; !w.pace.slowDown() {
		b.bytes = max(floor, b.most/4, b.bytes*7/10)
	}
}
