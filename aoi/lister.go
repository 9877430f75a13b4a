package aoi

import (
	"math"
	"slices"
)

// lister keeps views as lists. At each Update it gathers a sensor's candidates, applies distance,
// overrides and the cap, and compares the result with the list. It serves every index but grid, and
// under grid the sensors with a cap.
type lister struct {
	index Index      // nil under grid
	views [][]Entity // by sensor, sorted

	// marks holds, by entity, round plus how far the sensor in hand has got with it.
	marks []uint64
	round uint64

	found, entered []Entity
	picks          []pick
}

// The steps of a mark. One from an earlier round is less than them all.
const (
	markInView = iota
	markJudged
	markStays
	marksPerRound
)

// adopt starts the list of a sensor with the view that it has so far.
func (l *lister) adopt(id Sensor, view []Entity) {
	slices.Sort(view)
	*element(&l.views, id) = view
}

func (l *lister) byDistance(r *Range) bool { return l.index == nil || r.Exact || l.index.Exact() }

// indexed reports whether the candidates for a range come from the index, and not from a query.
func (l *lister) indexed(r *Range) bool { return l.index != nil && (!r.Exact || l.index.Exact()) }

func (l *lister) update(s *Space) {
	if l.index != nil {
		for _, id := range s.changedSensors {
			if sn := &s.sensors[id]; !sn.alive || !l.indexed(&sn.now) {
				l.index.Unwatch(id)
			}
		}
		for _, e := range s.changedEntities {
			if en := &s.entities[e]; en.visible {
				l.index.Place(e, en.now)
			} else if en.wasVisible {
				l.index.Remove(e)
			}
		}
	}
	if len(l.views) > 0 && len(s.entities) > 0 {
		element(&l.marks, Entity(len(s.entities)-1))
	}
	for i := range l.views {
		id, sn := Sensor(i), &s.sensors[i]
		if !sn.alive || sn.gridded {
			l.views[i] = nil
			continue
		}
		changed := !l.indexed(&sn.now) || l.index.Watch(id, s.entities[sn.owner].now, sn.now)
		if changed || sn.changed || sn.now.Limit > 0 || len(s.overrides.of(id)) > 0 {
			l.choose(s, id)
			l.diff(s, id)
		}
	}
	if clock, ok := l.index.(interface{ endTick() }); ok {
		clock.endTick()
	}
}

// choose leaves in picks what a sensor is to see now.
func (l *lister) choose(s *Space, id Sensor) {
	sn := &s.sensors[id]
	at, r, limit := &s.entities[sn.owner].now, sn.now, sn.now.Limit
	l.round += marksPerRound
	for _, e := range l.views[id] {
		l.marks[e] = l.round + markInView
	}
	l.marks[sn.owner] = l.round + markJudged
	l.picks = l.picks[:0]

	for _, o := range s.overrides.of(id) {
		before := len(l.picks)
		l.judge(s, at, &o.r, o.entity)
		if len(l.picks) > before && o.r.Enter == maxRadius {
			l.picks[before].rank = exempt
			limit++
		}
	}
	if l.indexed(&r) {
		if !l.byDistance(&r) {
			r.Enter = maxRadius
		}
		l.found = l.index.Candidates(id, l.found[:0])
	} else {
		l.judge(s, at, &r, l.views[id]...)
		radius := r.Enter
		if r.Limit > 0 && len(l.picks) >= limit {
			// The view is full, so only what outranks its last member matters.
			radius = min(radius, math.Sqrt(lastRank(l.picks))*(1+1e-9))
		}
		l.found = s.finder.find(s, at, radius, l.found[:0])
	}
	l.judge(s, at, &r, l.found...)
	if r.Limit > 0 {
		l.picks = keepBest(l.picks, max(limit, r.Limit))
	}
}

// judge picks those of the candidates that are in range and not judged yet.
func (l *lister) judge(s *Space, at *Vec, r *Range, candidates ...Entity) {
	for _, e := range candidates {
		mark := l.marks[e]
		if mark >= l.round+markJudged {
			continue
		}
		l.marks[e] = l.round + markJudged
		en, was := &s.entities[e], mark == l.round+markInView
		if d2 := dist2(at, &en.now); en.visible && r.admits(d2, was) {
			l.picks = append(l.picks, newPick(e, d2, was))
		}
	}
}

// diff makes picks the view of a sensor, and reports the leaves and then the enters.
func (l *lister) diff(s *Space, id Sensor) {
	l.entered = l.entered[:0]
	for _, p := range l.picks {
		if p.inView {
			l.marks[p.entity] = l.round + markStays
		} else {
			l.entered = append(l.entered, p.entity)
		}
	}
	view := l.views[id]
	kept := len(l.picks) - len(l.entered)
	if kept < len(view) {
		view = slices.DeleteFunc(view, func(e Entity) bool {
			left := l.marks[e] != l.round+markStays
			if left {
				s.emit(id, e, false)
			}
			return left
		})
	}
	slices.Sort(l.entered)
	for _, e := range l.entered {
		s.emit(id, e, true)
	}
	// Merge from the back, in place.
	view = append(view, l.entered...)
	for i, j := kept-1, len(l.entered)-1; j >= 0; {
		if i >= 0 && view[i] > l.entered[j] {
			view[i+j+1] = view[i]
			i--
		} else {
			view[i+j+1] = l.entered[j]
			j--
		}
	}
	l.views[id] = view
}
