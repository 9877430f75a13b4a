package aoi

import "math/bits"

// search is a ring around a point, in which a sensor looks for pairs that crossed one of its radii.
type search struct {
	at           Vec
	outer, inner float64
	sensor       Sensor
	role         role
}

// addSearch adds a search that holds while the sensor and the entities stay within the leeway.
func (g *grid) addSearch(id Sensor, owner *entity, r *Range, role role) {
	at, inner := &owner.now, 0.0
	switch role {
	case walking:
		inner = r.Enter - 2*g.leeway
	case vanishing:
		at = &owner.last
	case appearing:
	}
	g.searches = append(g.searches, search{*at, r.Leave + 2*g.leeway, inner, id, role})
	g.probes = append(g.probes, probe{})
	p := &g.probes[len(g.probes)-1]
	p.setRadii(r, at, g.leeway)
	p.move(&owner.last, &owner.now)
	if role == vanishing {
		p.new[0] = -nowhere
	} else if role == appearing {
		p.old[0] = -nowhere
	}
}

// route lists the slots of a layer that each search must sieve.
type route struct {
	spans []span
	legs  []span // by search, into spans
}

// cut keeps at most the first n searches.
func (r *route) cut(n int) {
	if n < len(r.legs) {
		r.spans, r.legs = r.spans[:r.legs[n].from], r.legs[:n]
	}
}

// extend routes the searches that have no leg yet. It may skip the hollow of a ring only if nothing
// in the table appears or vanishes.
func (r *route) extend(t *table, searches []search, hollow bool) {
	spans := r.spans
	for i := len(r.legs); i < len(searches); i++ {
		from, inner := len(spans), 0.0
		if hollow {
			inner = searches[i].inner
		}
		spans = t.around(&searches[i].at, searches[i].outer, inner, spans)
		r.legs = append(r.legs, span{uint32(from), uint32(len(spans))})
	}
	r.spans = spans
}

// sweep runs every search over a layer.
func (g *grid) sweep(s *Space, l *layer, r *route) {
	g.hits = resized(g.hits, hitBatch+int(l.table.size))
	for next := 0; next < len(g.probes); {
		var n int
		next, n = sieve(&l.columns, g.probes, r, next, g.hits, g.portable)
		for _, h := range g.hits[:n] {
			g.settle(s, &g.searches[h.probe], l.members[h.first:], h.mask)
		}
	}
}

// settle measures the pairs that the sieve caught, and records those that changed zone.
func (g *grid) settle(s *Space, by *search, members []member, mask uint32) {
	id, sn := by.sensor, &s.sensors[by.sensor]
	owner := &s.entities[sn.owner]
	for ; mask != 0; mask &= mask - 1 {
		m := members[bits.TrailingZeros32(mask)]
		en := &s.entities[m.entity]
		before, after := outside, outside
		if sn.wasGridded && en.wasVisible {
			before = sn.last.zone(dist2(&owner.last, &en.last))
		}
		if sn.gridded && en.visible {
			after = sn.now.zone(dist2(&owner.now, &en.now))
		}
		if before == after || m.entity == sn.owner {
			continue
		}
		// A pair with a jump in it can be caught twice. It is settled where it vanishes if it was in
		// range, and otherwise where it appears.
		if role := by.role | m.role; role == appearing && before != outside || role == vanishing && before == outside {
			continue
		}
		was := before == inside
		if before == between {
			was = g.lingering.remove(pairOf(id, m.entity))
		}
		if after == between {
			if was {
				g.lingering.add(pairOf(id, m.entity))
			}
		} else if is := after == inside; is != was && sn.gridded {
			s.emit(id, m.entity, is)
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

// view sieves for a sensor that appears where this one was at the last Update.
func (g *grid) view(s *Space, id Sensor, into []Entity) []Entity {
	sn := &s.sensors[id]
	if !sn.wasGridded {
		return into
	}
	at := &s.entities[sn.owner].last
	var p [1]probe
	p[0].setRadii(&sn.last, at, 0)
	p[0].move(at, at)
	p[0].old[0] = -nowhere
	for _, l := range [...]*layer{&g.walkers, &g.jumpers} {
		r := &g.toJumpers // idle between Updates
		r.cut(0)
		r.extend(&l.table, []search{{at: *at, outer: sn.last.Leave + g.drift}}, false)
		g.hits = resized(g.hits, hitBatch+int(l.table.size))
		_, n := sieve(&l.columns, p[:], r, 0, g.hits, g.portable)
		for _, h := range g.hits[:n] {
			for mask := h.mask; mask != 0; mask &= mask - 1 {
				if e := l.members[h.first+uint32(bits.TrailingZeros32(mask))].entity; g.sees(s, id, e) {
					into = append(into, e)
				}
			}
		}
	}
	return into
}
