package aoi

import (
	"math"
	"math/bits"
)

// grid is the default index. It stores no views. Whether a sensor sees an entity follows from their
// distance, except between the two radii, so an Update only has to find the pairs that crossed a
// radius: a sieve compares old and new distances in bulk, and the few pairs it catches are measured
// exactly.
type grid struct {
	// lingering holds the pairs in view that are between their two radii.
	lingering pairSet

	// walkers holds the entities that took a short step or none. They keep their slots for several
	// ticks, and are then at most drift from where they were filed.
	walkers layer
	drift   float64
	step    float64 // the longest of the short steps in this Update
	filed   bool    // walkers lacks nobody
	// jumpers holds the rest, so that they widen nobody's search: each once where it was, vanishing,
	// and once where it is, appearing.
	jumpers layer

	portable bool // do without the processor's vector instructions
	spans    []span
	hits     []hit
}

const (
	// Both are fractions of the usual radius.
	longestStep = 1.0 / 4
	mostDrift   = 1.0 / 16
)

func (g *grid) update(s *Space) {
	if s.lister.index != nil {
		return
	}
	g.file(s)
	for i := range s.sensors {
		sn := &s.sensors[i]
		if !sn.gridded && !sn.wasGridded {
			continue
		}
		id, owner := Sensor(i), &s.entities[sn.owner]
		var p probe
		if !owner.jumped && (!sn.changed || sn.gridded == sn.wasGridded && sn.now == sn.last) {
			p.aim(&owner.last, &owner.now, &sn.now)
			g.search(s, id, &p, &owner.now, sn.now.Leave+g.step, sn.now.Enter-g.step)
			continue
		}
		// A sensor that jumped or changed likewise vanishes and appears.
		if sn.wasGridded {
			p.aim(&owner.last, nil, &sn.last)
			g.search(s, id, &p, &owner.last, sn.last.Leave, 0)
		}
		if sn.gridded {
			p.aim(nil, &owner.now, &sn.now)
			g.search(s, id, &p, &owner.now, sn.now.Leave, 0)
		}
	}
}

// file brings the two layers up to date.
func (g *grid) file(s *Space) {
	radius := s.usualRadius
	if radius == 0 {
		radius = maxRadius
	}
	limit, longest, appeared := radius*radius*longestStep*longestStep, 0.0, false
	g.walkers.age()
	g.jumpers.reset()
	for _, e := range s.changedEntities {
		en := &s.entities[e]
		d2 := dist2(&en.last, &en.now)
		if d2 <= limit && en.visible == en.wasVisible {
			if d2 > longest {
				longest = d2
			}
			if g.filed && en.visible {
				g.walkers.setNew(en.slot, &en.now)
			}
			continue
		}
		en.jumped = true
		if en.wasVisible {
			g.jumpers.add(e, &en.last, vanishing)
			if g.filed {
				g.walkers.blank(en.slot)
			}
		}
		if en.visible {
			g.jumpers.add(e, &en.now, appearing)
			appeared = true
		}
	}
	g.jumpers.build(s, radius)

	g.step = math.Sqrt(longest) * (1 + 1e-9)
	g.drift += g.step
	// In a crowd, a wider search costs more than filing again.
	if fine := g.walkers.table.fineness; !g.filed || g.drift*fine*fine > radius*mostDrift {
		g.walkers.reset()
		for i := range s.entities {
			if en := &s.entities[i]; en.visible && !en.jumped {
				g.walkers.add(Entity(i), &en.now, walking)
			}
		}
		g.walkers.build(s, radius)
		g.drift = g.step
	}
	g.filed = !appeared
}

// search settles the pairs of one sensor that may have crossed a radius. The walkers among them have
// been between inner and outer from at, before or after their step.
func (g *grid) search(s *Space, id Sensor, p *probe, at *Vec, outer, inner float64) {
	if hits := g.sift(&g.walkers, p, at, outer+g.drift, inner-g.drift); len(hits) > 0 {
		g.settle(s, id, p, &g.walkers, hits)
	}
	if g.jumpers.table.size > 0 {
		g.settle(s, id, p, &g.jumpers, g.sift(&g.jumpers, p, at, outer, 0))
	}
}

func (g *grid) sift(l *layer, p *probe, at *Vec, outer, inner float64) []hit {
	g.spans = l.table.around(at, outer, inner, g.spans[:0])
	g.hits = resized(g.hits, int(l.table.size)/lanes+len(g.spans)+1)
	return g.hits[:sieve(&l.columns, p, g.spans, g.hits, g.portable)]
}

// settle measures the pairs that the sieve caught, and records those that changed zone.
func (g *grid) settle(s *Space, id Sensor, p *probe, l *layer, hits []hit) {
	sn := &s.sensors[id]
	owner := &s.entities[sn.owner]
	for _, h := range hits {
		for mask := h.mask; mask != 0; mask &= mask - 1 {
			slot := h.first + uint32(bits.TrailingZeros32(mask))
			e := l.members[slot].entity
			en := &s.entities[e]
			before, after := outside, outside
			if sn.wasGridded && en.wasVisible {
				before = sn.last.zone(dist2(&owner.last, &en.last))
			}
			if sn.gridded && en.visible {
				after = sn.now.zone(dist2(&owner.now, &en.now))
			}
			if before == after || e == sn.owner {
				continue
			}
			// A pair with a jump in it can be caught twice. Where it vanishes settles it if it was in
			// range, and where it appears does otherwise.
			if role := p.role | l.members[slot].role; role == appearing && before != outside || role == vanishing && before == outside {
				continue
			}
			was := before == inside || before == between && g.lingering.remove(pairOf(id, e))
			if was && after == between {
				g.lingering.add(pairOf(id, e))
			} else if is := after == inside; is != was && sn.gridded {
				s.events = append(s.events, Event{id, e, is})
			}
		}
	}
}

func (g *grid) sees(s *Space, id Sensor, e Entity) bool {
	sn, en := &s.sensors[id], &s.entities[e]
	if !sn.wasGridded || !en.wasVisible || e == sn.owner {
		return false
	}
	z := sn.last.zone(dist2(&s.entities[sn.owner].last, &en.last))
	return z == inside || z == between && g.lingering.has(pairOf(id, e))
}

func (g *grid) view(s *Space, id Sensor, into []Entity) []Entity {
	sn := &s.sensors[id]
	if !sn.wasGridded {
		return into
	}
	at := &s.entities[sn.owner].last
	var p probe
	p.aim(nil, at, &sn.last)
	for _, l := range [...]*layer{&g.walkers, &g.jumpers} {
		for _, h := range g.sift(l, &p, at, sn.last.Leave+g.drift, 0) {
			for mask := h.mask; mask != 0; mask &= mask - 1 {
				if e := l.members[h.first+uint32(bits.TrailingZeros32(mask))].entity; g.sees(s, id, e) {
					into = append(into, e)
				}
			}
		}
	}
	return into
}
