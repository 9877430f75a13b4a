package aoi

import (
	"errors"
	"math"
	"slices"
)

// buckets subscribes a sensor to every square bucket that its enter radius can touch from somewhere
// in its own. So it looks again only when it changes bucket, and never misses an entity in range.
type buckets struct {
	cellMap
	side  float64
	radii []float64 // by sensor
}

func newBuckets(c Config) (Index, error) {
	side := c.cellSize(0.5)
	if side == 0 {
		return nil, errors.New("aoi: buckets needs a cell size or a radius")
	}
	return &buckets{side: side}, nil
}

func (*buckets) Exact() bool { return false }

func (b *buckets) Place(e Entity, at Vec) { b.put(e, squareAt(at.X, at.Y, b.side)) }

func (b *buckets) Watch(id Sensor, at Vec, r Range) bool {
	w := windowAround(squareAt(at.X, at.Y, b.side), int64(math.Ceil(r.Enter/b.side)))
	radius := element(&b.radii, id)
	if b.subscribed(id, w) && *radius == r.Enter {
		return b.news(id)
	}
	*radius = r.Enter
	b.subscribe(id, w, func(k cellKey) bool { return b.touches(id, k) })
	return true
}

func (b *buckets) Candidates(id Sensor, into []Entity) []Entity {
	start := len(into)
	into = b.cellMap.Candidates(id, into)
	if b.watches[id].window.vast() {
		kept := slices.DeleteFunc(into[start:], func(e Entity) bool { return !b.touches(id, b.homes[e].cell.key) })
		into = into[:start+len(kept)]
	}
	return into
}

// touches reports whether the gap between a bucket of a sensor's window and its own is within its radius.
func (b *buckets) touches(id Sensor, k cellKey) bool {
	w := b.watches[id].window
	gap := func(a, own int64) float64 { return float64(max(a-own-1, own-a-1, 0)) * b.side }
	return math.Hypot(gap(k.col, (w.min.col+w.max.col)/2), gap(k.row, (w.min.row+w.max.row)/2)) <= b.radii[id]
}
