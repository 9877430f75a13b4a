package tilemap

import "slices"

// Path returns a way for a body to walk, as the points between which it goes straight, with both ends. It is the
// shortest way by steps to the eight neighbouring cells, smoothed by making each turn early or not at all where it can be.
//
// It returns nil, without searching, if the body does not fit at the end or cannot get there. A path squeezes through
// a gap only if the square around the body would.
//
// Path searches to the end before it returns. To spread many searches over ticks, use a [Walker].
func (g *Grid) Path(from, to Point, radius float64) []Point {
	t := trip{from: from, to: to, radius: radius}
	if g.direct(t) {
		return []Point{from, to}
	}
	if !g.findEnds(&t) {
		return nil
	}
	g.search.begin(&g.layout, t.lattice, t.start, t.goal)
	g.search.finish()
	return slices.Clone(g.smooth(&g.search, t))
}

// Reachable reports whether [Grid.Path] would find a path. It does not search.
func (g *Grid) Reachable(from, to Point, radius float64) bool {
	t := trip{from: from, to: to, radius: radius}
	return g.findEnds(&t) || g.direct(t)
}

// trip is what a search is for.
type trip struct {
	from, to Point
	radius   float64

	// findEnds sets these.
	lattice     *lattice
	start, goal xy
}

func (g *Grid) direct(t trip) bool {
	return g.Clear(t.from, t.to, t.radius) && g.Fits(t.to, t.radius)
}

// findEnds finds the nodes for a trip's ends, and reports whether a path joins them.
func (g *Grid) findEnds(t *trip) bool {
	if !g.Fits(t.to, t.radius) {
		return false
	}
	l := g.latticeFor(t.radius)
	start, hasStart := g.nodeFor(l, t.from, t.radius)
	goal, hasGoal := g.nodeFor(l, t.to, t.radius)
	if !hasStart || !hasGoal {
		return false
	}
	t.lattice, t.start, t.goal = l, start, goal
	return l.regions.runs[l.runOf(start)].region == l.regions.runs[l.runOf(goal)].region
}

// smooth returns the path that a search has found, without the turns that the body can skip. The result is valid
// until the next call.
func (g *Grid) smooth(s *search, t trip) []Point {
	g.turns = s.appendTurns(g.turns[:0])
	s.steps += stepsPerShortcut * len(g.turns)
	path := append(g.path[:0], t.from)
	turn := g.position(t.lattice, t.start)
	for i := len(g.turns) - 2; i >= -1; i-- {
		next := t.to
		if i >= 0 {
			next = g.position(t.lattice, g.turns[i])
		}
		last := path[len(path)-1]
		if turn != last && turn != next && !g.shortcut(last, next, t.radius) {
			path = append(path, g.turnEarly(s, last, turn, next, t.radius))
		}
		turn = next
	}
	g.path = append(path, t.to)
	return g.path
}

// shortcut is Clear for a line that probably is not. In a narrow place, a look at a few of its points shows that.
func (g *Grid) shortcut(from, to Point, radius float64) bool {
	way := to.sub(from)
	for _, share := range [...]float64{0.5, 0.25, 0.75} {
		if g.inWall(from.add(way.times(share))) {
			return false
		}
	}
	return g.Clear(from, to, radius)
}

// turnEarly returns a point on the way from last to turn, well before turn if possible, from which a body can go
// straight to next. A search takes its diagonal steps first, and so may go far past the corner that it has to clear.
func (g *Grid) turnEarly(s *search, last, turn, next Point, radius float64) Point {
	precision := mul(2, max(g.layout.CellWidth, g.layout.CellHeight))
	// These are distances back from turn. Most turns are at a corner, and the first try shows that.
	good, bad := 0.0, turn.distance(last)
	for try := precision; bad-good > precision; try = mul(good+bad, 0.5) {
		s.steps += stepsPerShortcut
		switch {
		case g.shortcut(toward(turn, last, try), next, radius):
			good = try
		case good == 0:
			return turn
		default:
			bad = try
		}
	}
	return toward(turn, last, good)
}
