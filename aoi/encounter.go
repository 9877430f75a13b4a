package aoi

import (
	"cmp"
	"math"
)

// encounter predicts. From a pair's distance and the speeds seen so far, it works out the first tick
// at which the pair could reach a radius, and leaves it alone until then, or until one of the two goes
// faster. A sensor keeps pairs only with the cells that its radius reaches; the rest are forgotten
// until one of the two migrates to another cell.
type encounter struct {
	cellMap
	side     float64
	tick     uint64
	entities []traveller
	sensors  []lookout
	found    []Entity
}

// traveller is a position that has moved at most speed a tick since its predictions were upset.
type traveller struct {
	at      Vec
	speed   float64
	upsetAt uint64 // a tick
}

type lookout struct {
	traveller
	r     Range
	pairs []prediction
	due   uint64 // the earliest of pairs
}

type prediction struct {
	due    uint64 // the tick at which to measure again
	entity Entity
	zone   zone
}

const encounterCell = 100 // when the config suggests no size

func newEncounter(c Config) Index {
	return &encounter{side: cmp.Or(c.cellSize(0.5), encounterCell), tick: 1}
}

func (*encounter) Exact() bool { return true }

func (x *encounter) endTick() { x.tick++ }

// move reports whether the step was faster than predictions allowed for. The speed is then raised
// with some margin; after a teleport it is not, as that says nothing of the next step.
func (x *encounter) move(t *traveller, to Vec) (faster bool) {
	step := math.Sqrt(dist2(&t.at, &to))
	t.at = to
	if step <= t.speed {
		return false
	}
	if step < x.side {
		t.speed = 1.25 * step
	}
	return true
}

func (x *encounter) Place(e Entity, at Vec) {
	t := element(&x.entities, e)
	faster := x.move(t, at)
	if x.put(e, squareAt(at.X, at.Y, x.side)) || faster {
		t.upsetAt = x.tick
		x.stamp(x.homes[e].cell)
	}
}

func (x *encounter) Remove(e Entity) {
	x.entities[e] = traveller{upsetAt: x.tick}
	x.cellMap.Remove(e)
}

func (x *encounter) Watch(id Sensor, at Vec, r Range) bool {
	l := element(&x.sensors, id)
	reach := padded(r.Leave, at)
	w := window{squareAt(at.X-reach, at.Y-reach, x.side), squareAt(at.X+reach, at.Y+reach, x.side)}
	migrated := !x.subscribed(id, w)
	if migrated {
		x.subscribe(id, w, nil)
	}
	if x.move(&l.traveller, at) || migrated || r != l.r {
		l.r, l.pairs, l.due = r, l.pairs[:0], math.MaxUint64
		x.meet(id, 0)
		return true
	}
	news := x.news(id)
	if !news && x.tick < l.due {
		return false
	}
	changed := x.review(l, news)
	return news && x.meet(id, x.tick) || changed
}

// review measures the pairs that are due and drops those that were upset. It reports whether the
// view may have changed.
func (x *encounter) review(l *lookout, news bool) (changed bool) {
	kept, due := l.pairs[:0], uint64(math.MaxUint64)
	for _, p := range l.pairs {
		if news && x.entities[p.entity].upsetAt == x.tick {
			changed = changed || p.zone != outside
			continue
		}
		if p.due <= x.tick {
			before := p.zone
			p = x.predict(l, p.entity)
			changed = changed || p.zone != before
		}
		kept, due = append(kept, p), min(due, p.due)
	}
	l.pairs, l.due = kept, due
	return changed
}

// meet pairs a sensor with the entities in its cells that were upset at or after a tick, and reports
// whether any is in range.
func (x *encounter) meet(id Sensor, since uint64) (inRange bool) {
	l := &x.sensors[id]
	x.found = x.cellMap.Candidates(id, x.found[:0])
	for _, e := range x.found {
		if x.entities[e].upsetAt >= since {
			p := x.predict(l, e)
			l.pairs, l.due = append(l.pairs, p), min(l.due, p.due)
			inRange = inRange || p.zone != outside
		}
	}
	return inRange
}

func (x *encounter) predict(l *lookout, e Entity) prediction {
	t := &x.entities[e]
	d2 := dist2(&l.at, &t.at)
	d := math.Sqrt(d2)
	gap := min(math.Abs(d-l.r.Enter), math.Abs(d-l.r.Leave)) - d*1e-9
	wait := uint64(1)
	if ticks := gap / (l.speed + t.speed); ticks > 1 {
		wait = uint64(min(ticks, math.MaxUint32))
	}
	return prediction{x.tick + wait, e, l.r.zone(d2)}
}

func (x *encounter) Unwatch(id Sensor) {
	*element(&x.sensors, id) = lookout{}
	x.cellMap.Unwatch(id)
}

func (x *encounter) Candidates(id Sensor, into []Entity) []Entity {
	for _, p := range x.sensors[id].pairs {
		if p.zone != outside {
			into = append(into, p.entity)
		}
	}
	return into
}
