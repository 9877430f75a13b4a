package tilemap

import "slices"

// planner finds routes for a grid's walkers, in the order in which they asked.
type planner struct {
	// queue has each walker at most once. If searching is set, search is under way for the first.
	queue     []*Walker
	searching bool
	search    search
	trip      trip
	version   uint64
}

func (p *planner) add(w *Walker) {
	if !w.queued {
		w.queued = true
		p.queue = append(p.queue, w)
	}
}

// Plan searches for the routes that the grid's walkers are waiting for, first come first served, and returns how many
// are still waiting. Call it once a tick.
//
// It stops when it has spent its budget, and the next call goes on with the same search. The budget counts steps of
// work and not time, so that a game replays exactly. A step is about one scan along a row of cells, and 100,000 take
// a few milliseconds.
func (g *Grid) Plan(budget int) (waiting int) {
	p := &g.planner
	p.search.steps = 0
	served := 0
	for served < len(p.queue) && p.search.steps < budget {
		if !p.serve(g, p.queue[served], budget) {
			break
		}
		p.queue[served].queued = false
		served++
	}
	p.queue = slices.Delete(p.queue, 0, served)
	return len(p.queue)
}

// serve works on a walker's route, and reports whether it is done with that walker.
func (p *planner) serve(g *Grid, w *Walker, budget int) bool {
	if !w.needsRoute {
		p.searching = false
		return true
	}
	if !p.searching {
		p.trip = trip{from: w.from, to: w.goal, radius: w.radius}
		p.search.steps += 2 * stepsPerShortcut
		if !g.findEnds(&p.trip) {
			return true // The walker's next step reports it.
		}
		p.search.begin(&g.layout, p.trip.lattice, p.trip.start, p.trip.goal)
		p.searching, p.version = true, g.version
	}
	// A search keeps its lattice when a wall changes, or a busy door could keep it from ever finishing.
	if !p.search.advance(budget) {
		return false
	}
	p.searching = false
	w.setRoute(g.smooth(&p.search, p.trip), p.version)
	return true
}
