package tilemap

// Progress is what came of a walker's step.
type Progress uint8

const (
	// Walking means that the body is on its way.
	Walking Progress = iota
	// Waiting means that the body has no route, and is in line for [Grid.Plan] to find it one.
	Waiting
	// Arrived means that the body is at the goal, or beside it if it does not fit there.
	Arrived
	// Unreachable means that there is no way to the goal. A later step walks on if one has opened.
	Unreachable
)

// Walker takes one body to a goal, which may move. It searches as seldom as it can, so that a grid can have thousands.
// It walks straight while the way is clear. Otherwise it keeps its route until the goal has moved by a quarter of the
// way that remains, or a wall has changed, and goes on walking it while it waits for the next.
//
// A walker holds nothing that needs saving, and one that is no longer wanted is simply dropped. Call Stop before
// giving it an unrelated goal, so that it does not set out along its old route.
// It belongs to its grid's goroutine.
type Walker struct {
	grid   *Grid
	radius float64

	// route[next:] is what remains to be walked, and remaining is about how long that is.
	route     []Point
	next      int
	remaining float64
	// version is the grid's when the search for the route began.
	version uint64

	// from and goal are those of the last step, for the search to use when its turn comes.
	from, goal Point
	// queued is whether the planner holds this walker, and needsRoute whether that is still of any use.
	queued, needsRoute bool
}

// NewWalker returns a walker for a body. It gets around walls only if [Grid.Plan] is called regularly.
func (g *Grid) NewWalker(radius float64) *Walker {
	return &Walker{grid: g, radius: g.solid(radius)}
}

// Step moves the body up to a distance along its way to the goal, and returns where it ends. It never searches. The
// body need not be where the last step left it.
func (w *Walker) Step(from, goal Point, distance float64) (Point, Progress) {
	g := w.grid
	if !(distance > 0) { // This covers NaN.
		distance = 0
	}
	cell := max(g.layout.CellWidth, g.layout.CellHeight)
	w.needsRoute = false
	goal, ok := g.Nearest(goal, w.radius, w.radius+cell)
	if !ok {
		w.dropRoute()
		return from, Unreachable
	}
	if g.Clear(from, goal, w.radius) {
		w.dropRoute()
		if from.distance(goal) <= distance {
			return goal, Arrived
		}
		return toward(from, goal, distance), Walking
	}

	if w.hasRoute() && !g.Clear(from, w.route[w.next], w.radius) {
		w.dropRoute()
	}
	w.needsRoute = !w.hasRoute() || w.version != g.version ||
		goal.distance(w.route[len(w.route)-1]) > max(cell, w.remaining/4)
	if w.needsRoute && !g.findEnds(&trip{from: from, to: goal, radius: w.radius}) {
		w.needsRoute = false
		w.dropRoute()
		return from, Unreachable
	}
	if w.needsRoute {
		g.planner.add(w)
	}
	w.from, w.goal = from, goal
	if !w.hasRoute() {
		return from, Waiting
	}
	w.from = w.follow(from, distance)
	if w.from == goal {
		return goal, Arrived
	}
	return w.from, Walking
}

// Stop forgets the route, and any search for one that is waiting or under way.
func (w *Walker) Stop() {
	w.needsRoute = false
	w.dropRoute()
	if p := &w.grid.planner; p.searching && p.queue[0] == w {
		p.searching = false
	}
}

// follow walks along the route, whose first leg is known to be clear.
func (w *Walker) follow(at Point, distance float64) Point {
	w.remaining -= distance
	for {
		turn := w.route[w.next]
		leg := at.distance(turn)
		if leg > distance {
			return toward(at, turn, distance)
		}
		at, distance = turn, distance-leg
		w.next++
		if !w.hasRoute() || !w.grid.Clear(at, w.route[w.next], w.radius) {
			return at
		}
	}
}

func (w *Walker) hasRoute() bool { return w.next < len(w.route) }

func (w *Walker) dropRoute() { w.next = len(w.route) }

// setRoute copies a path, whose first point is where the body was.
func (w *Walker) setRoute(path []Point, version uint64) {
	w.route, w.next, w.version = append(w.route[:0], path...), 1, version
	w.remaining = 0
	for i := 1; i < len(path); i++ {
		w.remaining += path[i-1].distance(path[i])
	}
}
