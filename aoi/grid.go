package aoi

import (
	"cmp"
	"math"
)

// grid is the default index. It stores no views. Whether a sensor sees an entity follows from their
// distance, except between the two radii, so an Update only has to find the pairs that crossed a
// radius: a sieve compares old and new distances in bulk, and the few pairs it catches are measured
// exactly.
//
// Sorting the entities and planning where each sensor must look cost more than looking, so a plan is
// made with some leeway and kept for several ticks. What does not fit it is handled on the side.
type grid struct {
	// lingering holds the pairs in view that are between their two radii.
	lingering pairSet

	// walkers holds the entities that have taken only short steps since the plan was made.
	walkers layer
	// jumpers holds the rest, and is made anew each tick. In the tick of its jump an entity is there
	// twice: where it was, vanishing, and where it is, appearing.
	jumpers layer
	recent  []Entity // appeared since the plan was made

	// The first planned searches, and their part of toWalkers, are the plan.
	searches             []search
	probes               []probe // one for each search
	toWalkers, toJumpers route
	planned              int

	leeway  float64 // how far anyone may walk before the plan is void
	drift   float64 // how far anyone may have walked
	misfits int     // jumps and changes of sensors since the plan was made
	delay   int     // ticks since the first of them

	portable bool // do without the processor's vector instructions
	hits     []hit
}

const (
	// As fractions of the usual radius: the longest step that is not a jump, and the most leeway.
	longestStep = 1.0 / 4
	mostLeeway  = 1.0 / 16
	// planTicks is how long a plan is meant to last.
	planTicks = 16
	// unplanned is the slot of an entity that is not among the walkers, and the search of a sensor
	// that is not in the plan.
	unplanned = math.MaxUint32
)

func (g *grid) update(s *Space) {
	if s.lister.index != nil {
		return
	}
	radius := cmp.Or(s.usualRadius, maxRadius)
	stale := g.misfits > len(s.entities)/4 || g.delay > planTicks
	step := g.takeSteps(s, radius)
	if g.drift += step; stale || g.drift > g.leeway {
		g.plan(s, radius, step)
	}
	g.fileJumpers(s, radius)
	if g.misfits += len(s.changedSensors); g.misfits > 0 {
		g.delay++
	}

	g.aimSensors(s)
	g.toWalkers.extend(&g.walkers.table, g.searches, true)
	g.sweep(s, &g.walkers, &g.toWalkers)
	if g.jumpers.table.size > 0 {
		g.toJumpers.cut(0)
		g.toJumpers.extend(&g.jumpers.table, g.searches, false)
		g.sweep(s, &g.jumpers, &g.toJumpers)
	}
}

// takeSteps moves the walkers, sets the jumpers aside, and returns the longest step that is no jump.
func (g *grid) takeSteps(s *Space, radius float64) float64 {
	limit, longest := radius*radius*longestStep*longestStep, 0.0
	g.walkers.age()
	g.jumpers.reset()
	for _, e := range s.changedEntities {
		en := &s.entities[e]
		if d2 := dist2(&en.last, &en.now); d2 <= limit && en.visible == en.wasVisible {
			if d2 > longest {
				longest = d2
			}
			if en.slot != unplanned {
				g.walkers.setNew(en.slot, &en.now)
			}
			continue
		}
		en.jumped = true
		if en.slot != unplanned {
			g.walkers.blank(en.slot)
			en.slot = unplanned
		}
		if en.wasVisible {
			g.jumpers.add(e, &en.last, vanishing)
		}
		if en.visible {
			g.jumpers.add(e, &en.now, appearing)
		}
	}
	return math.Sqrt(longest) * (1 + 1e-9)
}

// plan files the walkers, and lists the searches of their sensors in the same order, so that one
// search finds in the cache what the last one read.
func (g *grid) plan(s *Space, radius, step float64) {
	g.walkers.reset()
	for i := range s.entities {
		if en := &s.entities[i]; en.visible && !en.jumped {
			g.walkers.add(Entity(i), &en.now, walking)
		}
	}
	g.walkers.build(s, radius)
	g.recent, g.misfits, g.delay = g.recent[:0], 0, 0

	// The denser the crowd, the more a wider search costs.
	g.drift, g.leeway = step, max(step, min(step*planTicks, radius*mostLeeway/math.Sqrt(g.walkers.table.fineness)))
	g.searches, g.probes = g.searches[:0], g.probes[:0]
	for i := range s.sensors {
		s.sensors[i].search = unplanned
	}
	for slot, m := range g.walkers.members {
		en := &s.entities[m.entity]
		en.slot = uint32(slot)
		for link := en.sensors; link != 0; link = s.sensors[link-1].sibling {
			if sn := &s.sensors[link-1]; sn.gridded && sn.steady() {
				sn.search = uint32(len(g.searches))
				g.addSearch(Sensor(link-1), en, &sn.now, walking)
			}
		}
	}
	g.planned = len(g.searches)
	g.toWalkers.cut(0)
}

// fileJumpers files this tick's jumps with the entities that earlier jumps left out of the plan.
func (g *grid) fileJumpers(s *Space, radius float64) {
	jumps, kept := g.jumpers.unsorted, g.recent[:0]
	g.misfits += len(jumps)
	for _, e := range g.recent {
		if en := &s.entities[e]; !en.jumped {
			g.jumpers.add(e, &en.now, walking)
			kept = append(kept, e)
		}
	}
	for _, m := range jumps {
		if m.role == appearing {
			kept = append(kept, m.entity)
		}
	}
	g.recent = kept
	g.jumpers.build(s, radius)
}

// aimSensors moves the probes of the plan, and adds searches for the sensors outside it.
func (g *grid) aimSensors(s *Space) {
	g.searches, g.probes = g.searches[:g.planned], g.probes[:g.planned]
	g.toWalkers.cut(g.planned)
	for i := range s.sensors {
		sn := &s.sensors[i]
		if !sn.gridded && !sn.wasGridded {
			continue
		}
		owner := &s.entities[sn.owner]
		if !owner.jumped && sn.steady() {
			if sn.search != unplanned {
				g.probes[sn.search].move(&owner.last, &owner.now)
			} else {
				g.addSearch(Sensor(i), owner, &sn.now, walking)
			}
			continue
		}
		// A sensor that jumped or changed vanishes and appears, as an entity does.
		if sn.search != unplanned {
			g.probes[sn.search].blank()
			sn.search = unplanned
		}
		if sn.wasGridded {
			g.addSearch(Sensor(i), owner, &sn.last, vanishing)
		}
		if sn.gridded {
			g.addSearch(Sensor(i), owner, &sn.now, appearing)
		}
	}
}
