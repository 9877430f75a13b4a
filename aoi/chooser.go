package aoi

import (
	"math"
	"slices"
)

// chooser works out the lists of some sensors, one after another. It writes only to itself and to those
// lists, so several may run at once.
type chooser struct {
	// marks has, for each entity, round plus one of the mark constants. Each sensor starts a new round, which
	// makes all earlier marks stale without clearing them.
	marks []uint32
	round uint32

	found, entered []Entity
	picks          []pick
	search         nearestSearch
	events         []Event
	// Two cores must not write to one cache line.
	_ [64]byte
}

// What the current sensor has found out about an entity. A mark from an earlier round is less than all of these.
const (
	markInView = iota // it was in view at the last Update
	markJudged        // its distance has been tested
	markStays         // it was in view, and still is
	marksPerRound
)

// prepare grows marks to the number of entities, at the start of an Update.
func (c *chooser) prepare(entities int) {
	if entities > 0 {
		element(&c.marks, Entity(entities-1))
	}
}

// begin starts on a sensor, which never sees its owner.
func (c *chooser) begin(owner Entity) {
	if c.round > math.MaxUint32-2*marksPerRound {
		clear(c.marks)
		c.round = 0
	}
	c.round += marksPerRound
	c.marks[owner] = c.round + markJudged
	c.picks = c.picks[:0]
}

func (c *chooser) markView(view []Entity) {
	for _, e := range view {
		c.marks[e] = c.round + markInView
	}
}

// choose leaves in picks what a sensor is to see now, of all its candidates.
func (c *chooser) choose(s *Space, id Sensor) {
	l, sn := &s.lister, &s.sensors[id]
	at, r := &s.entities[sn.owner].now, sn.now
	c.begin(sn.owner)
	c.markView(l.views[id])
	always := c.judgeOverrides(s, at, s.overrides.of(id))
	if l.indexed(&r) {
		if !l.byDistance(&r) {
			r.Enter = maxRadius
		}
		c.found = l.index.Candidates(id, c.found[:0])
	} else {
		c.judge(s, at, &r, l.views[id]...)
		c.found = s.finder.find(s, at, r.Enter, c.found[:0])
	}
	c.judge(s, at, &r, c.found...)
	if r.Limit > 0 {
		c.picks = keepBest(c.picks, max(r.Limit, r.Limit+always)) // The sum may overflow.
	}
}

// judgeOverrides returns how many of its picks take no place under a cap.
func (c *chooser) judgeOverrides(s *Space, at *Vec, overrides []override) (always int) {
	for i := range overrides {
		o, before := &overrides[i], len(c.picks)
		c.judge(s, at, &o.r, o.entity)
		if len(c.picks) > before && o.r.Enter == maxRadius {
			c.picks[before].rank = exempt
			always++
		}
	}
	return always
}

// judge picks those of the candidates that are in range and not judged yet.
func (c *chooser) judge(s *Space, at *Vec, r *Range, candidates ...Entity) {
	for _, e := range candidates {
		mark := c.marks[e]
		if mark >= c.round+markJudged {
			continue
		}
		c.marks[e] = c.round + markJudged
		en, was := &s.entities[e], mark == c.round+markInView
		if d2 := dist2(at, &en.now); r.perceives(en.exposure) && r.admits(d2, was) {
			c.picks = append(c.picks, newPick(e, d2, was))
		}
	}
}

// diff returns picks as the view of a sensor, and notes the leaves and then the enters.
func (c *chooser) diff(id Sensor, view []Entity) []Entity {
	marks, stays := c.marks, c.round+markStays
	c.entered = c.entered[:0]
	for _, p := range c.picks {
		if p.inView {
			marks[p.entity] = stays
		} else {
			c.entered = append(c.entered, p.entity)
		}
	}
	kept := len(c.picks) - len(c.entered)
	if kept < len(view) {
		n := 0
		for _, e := range view {
			if marks[e] == stays {
				view[n] = e
				n++
			} else {
				c.events = appendEvent(c.events, Event{id, e, false})
			}
		}
	}
	slices.Sort(c.entered)
	for _, e := range c.entered {
		c.events = appendEvent(c.events, Event{id, e, true})
	}
	// Merge from the back, in place.
	view = append(view[:kept], c.entered...)
	for i, j := kept-1, len(c.entered)-1; j >= 0; {
		if i >= 0 && view[i] > c.entered[j] {
			view[i+j+1] = view[i]
			i--
		} else {
			view[i+j+1] = c.entered[j]
			j--
		}
	}
	return view
}
