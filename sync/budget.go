package sync

// budget is the size of a watcher's snapshots, and the only congestion control
// that they have: it shrinks by a share under loss and grows back by steps.
type budget struct {
	bytes        int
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

func (b *budget) observe(t *Table, judged, lost int) {
	b.unanswered, b.judged, b.lost = 0, b.judged+judged, b.lost+lost
	if b.judged < t.judged {
		return
	}
	if b.lost*100 > b.judged*tolerated {
		b.shrink(t)
	} else {
		b.bytes = min(t.budget, b.bytes+t.budget/4)
	}
	b.judged, b.lost = 0, 0
}

// spend notes a snapshot sent. Silence for as long as loss is measured over counts as loss.
func (b *budget) spend(t *Table) {
	if b.unanswered++; b.unanswered >= t.judged {
		b.unanswered = 0
		b.shrink(t)
	}
}

func (b *budget) shrink(t *Table) { b.bytes = max(floor, t.budget/4, b.bytes*7/10) }
