package aoi

import (
	"math"
	"slices"
)

// towers stands watchtowers on a hexagonal lattice. Each knows the entities nearest to it, and a
// sensor asks its own tower and the two rings around that. Every class of radius, a power of two,
// has a layer of towers spaced to suit it, for as long as a sensor needs one.
type towers struct {
	entities []placed
	layers   []*towerLayer
	layerOf  []*towerLayer // by sensor
}

type placed struct {
	at      Vec
	present bool
}

type towerLayer struct {
	cellMap
	class   int
	side    float64 // of a tower's hexagon
	sensors int
}

const (
	// The third ring of hexagons is more than this many sides from any point of the middle one.
	towerReach = 2.5
	// Smaller hexagons would drown in rounding at the largest coordinates.
	smallestTowerRadius = 0.25
)

func (*towers) Exact() bool { return true }

func (t *towers) Place(e Entity, at Vec) {
	*element(&t.entities, e) = placed{at, true}
	for _, l := range t.layers {
		l.put(e, l.towerAt(at))
	}
}

func (t *towers) Remove(e Entity) {
	t.entities[e].present = false
	for _, l := range t.layers {
		l.Remove(e)
	}
}

func (t *towers) Watch(id Sensor, at Vec, r Range) bool {
	_, class := math.Frexp(max(r.Leave, smallestTowerRadius))
	l := *element(&t.layerOf, id)
	if l == nil || l.class != class {
		t.Unwatch(id)
		l = t.layer(class)
		l.sensors++
		t.layerOf[id] = l
	}
	own := l.towerAt(at)
	if w := windowAround(own, 2); !l.subscribed(id, w) {
		l.subscribe(id, w, func(k cellKey) bool {
			third := k.col - own.col + k.row - own.row
			return -2 <= third && third <= 2
		})
	}
	return true
}

func (t *towers) Unwatch(id Sensor) {
	l := *element(&t.layerOf, id)
	if l == nil {
		return
	}
	l.Unwatch(id)
	t.layerOf[id] = nil
	if l.sensors--; l.sensors == 0 {
		t.layers = slices.DeleteFunc(t.layers, func(other *towerLayer) bool { return other == l })
	}
}

func (t *towers) Candidates(id Sensor, into []Entity) []Entity {
	return t.layerOf[id].Candidates(id, into)
}

func (t *towers) layer(class int) *towerLayer {
	for _, l := range t.layers {
		if l.class == class {
			return l
		}
	}
	l := &towerLayer{class: class, side: math.Ldexp(1/towerReach, class)}
	for e, p := range t.entities {
		if p.present {
			l.put(Entity(e), l.towerAt(p.at))
		}
	}
	t.layers = append(t.layers, l)
	return l
}

// towerAt returns the nearest tower in axial coordinates. Of the three coordinates that sum to zero,
// the one that rounds worst is derived from the other two.
func (l *towerLayer) towerAt(at Vec) cellKey {
	const halfRoot3 = 0.8660254037844386
	r := at.Y / (1.5 * l.side)
	q := at.X/(2*halfRoot3*l.side) - r/2
	col, row, third := math.Floor(q+0.5), math.Floor(r+0.5), math.Floor(0.5-q-r)
	offCol, offRow, offThird := math.Abs(col-q), math.Abs(row-r), math.Abs(third+q+r)
	if offCol > offRow && offCol > offThird {
		col = -row - third
	} else if offRow > offThird {
		row = -col - third
	}
	return cellKey{int64(col), int64(row)}
}
