package tilemap

import (
	"flag"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"
)

var seeds = flag.Uint64("seeds", 250, "how many random grids each property is tried on")

// forRandomGrids runs a check on each seed's grid, and stops at the first that fails.
func forRandomGrids(t *testing.T, check func(r *rand.Rand, g *Grid) error) {
	t.Parallel()
	for seed := range *seeds {
		r := rand.New(rand.NewPCG(seed, 0))
		g := randomGrid(r)
		if err := check(r, g); err != nil {
			t.Fatalf("seed %d, %+v: %v", seed, g.Layout(), err)
		}
	}
}

// randomSpot returns a place where a body fits, if the grid has one.
func randomSpot(r *rand.Rand, g *Grid, radius float64) (Point, bool) {
	return g.Nearest(randomPoint(r, g), radius, math.Inf(1))
}

func TestNoMoveEndsInOrCrossesAWall(t *testing.T) {
	forRandomGrids(t, func(r *rand.Rand, g *Grid) error {
		for range 6 {
			radius := randomRadius(r, g)
			at, ok := randomSpot(r, g, radius)
			if !ok {
				continue
			}
			by := randomMove(r, g)
			for range 40 {
				if r.IntN(3) == 0 {
					by = randomMove(r, g)
				}
				end := g.Slide(at, by, radius)
				if err := checkSlide(g, at, by, end, radius); err != nil {
					return fmt.Errorf("Slide(%v, %v, %v) = %v: %w", at, by, radius, end, err)
				}
				at = end
			}
		}
		return nil
	})
}

func checkSlide(g *Grid, from, by, end Point, radius float64) error {
	if room := clearance(g, end, end, radius); room <= 0 || room < radius-g.skin || !g.Fits(end, radius) {
		return fmt.Errorf("it ends %v from a wall", room)
	}
	if from.distance(end) > by.length()+g.skin {
		return fmt.Errorf("it went further than asked")
	}
	if clearance(g, from, from.add(by), radius) > g.solid(radius)+g.skin && end != from.add(by) {
		return fmt.Errorf("nothing was in the way")
	}
	// A slide bends, so its way is traced by the same move made shorter and shorter. Where two points of the trace
	// cannot see each other, there must be a point between them that mends it.
	var trace func(low, high float64, a, b Point) error
	trace = func(low, high float64, a, b Point) error {
		if clearance(g, a, b, radius) > radius/2 {
			return nil
		}
		if high-low < 1e-12 {
			return fmt.Errorf("it jumps from %v to %v", a, b)
		}
		middle := (low + high) / 2
		p := g.Slide(from, by.times(middle), radius)
		if err := trace(low, middle, a, p); err != nil {
			return err
		}
		return trace(middle, high, p, b)
	}
	return trace(0, 1, from, end)
}

func TestABodyThatStartsPartlyInAWallGetsNoDeeper(t *testing.T) {
	forRandomGrids(t, func(r *rand.Rand, g *Grid) error {
		for range 100 {
			from, by, radius := randomPoint(r, g), randomMove(r, g), randomRadius(r, g)
			end := g.Slide(from, by, radius)
			before, after := min(clearance(g, from, from, radius), radius), clearance(g, end, end, radius)
			if after < before-g.skin || !g.inWall(from) && clearance(g, end, end, 0) == 0 && !touchesFreeCell(g, end) {
				return fmt.Errorf("Slide(%v, %v, %v) = %v goes from %v to %v from a wall", from, by, radius, end, before, after)
			}
		}
		return nil
	})
}

func touchesFreeCell(g *Grid, p Point) bool {
	return slices.ContainsFunc(diagonals[:], func(d xy) bool {
		return !g.inWall(p.add(Point{float64(d.x), float64(d.y)}.times(g.skin)))
	})
}

func TestClearAndFitsAgreeWithTryingEveryWall(t *testing.T) {
	forRandomGrids(t, func(r *rand.Rand, g *Grid) error {
		for range 100 {
			radius := randomRadius(r, g)
			p := randomPoint(r, g)
			if room := clearance(g, p, p, radius); math.Abs(room-radius) > 3*g.skin && g.Fits(p, radius) != (room > radius) {
				return fmt.Errorf("Fits(%v, %v) is wrong: it is %v from a wall", p, radius, room)
			}
			from, ok := randomSpot(r, g, radius)
			to := from.add(randomMove(r, g))
			room, solid := clearance(g, from, to, radius), g.solid(radius)
			if got := g.Clear(from, to, radius); ok && (got && room < solid-2*g.skin || !got && room > solid-g.skin/2) {
				return fmt.Errorf("Clear(%v, %v, %v) = %v, and it passes %v from a wall", from, to, radius, got, room)
			}
		}
		return nil
	})
}

func TestPathsAreHeldToDijkstra(t *testing.T) {
	forRandomGrids(t, func(r *rand.Rand, g *Grid) error {
		for range 3 {
			radius := randomRadius(r, g)
			from, ok := randomSpot(r, g, radius)
			l := g.latticeFor(radius)
			start, hasStart := g.nodeFor(l, from, radius)
			if !ok || !hasStart {
				continue
			}
			lengths := dijkstra(g, l.block, start)
			for range 15 {
				to, _ := randomSpot(r, g, radius)
				if err := checkPath(g, from, to, radius, lengths); err != nil {
					return fmt.Errorf("Path(%v, %v, %v): %w", from, to, radius, err)
				}
			}
			g.SetWall(randomCell(r, g), r.IntN(2) == 0)
		}
		return nil
	})
}

func checkPath(g *Grid, from, to Point, radius float64, lengths map[xy]float64) error {
	path := g.Path(from, to, radius)
	if g.Reachable(from, to, radius) != (path != nil) {
		return fmt.Errorf("Reachable disagrees with %v", path)
	}
	for i := 1; i < len(path); i++ {
		if room := clearance(g, path[i-1], path[i], radius); room <= 0 || room < radius-2*g.skin {
			return fmt.Errorf("leg %d of %v passes %v from a wall", i, path, room)
		}
	}
	l := g.latticeFor(radius)
	start, _ := g.nodeFor(l, from, radius)
	goal, hasGoal := g.nodeFor(l, to, radius)
	shortest, connected := lengths[goal]
	if !hasGoal || !connected {
		if len(path) > 2 {
			return fmt.Errorf("got %v, and Dijkstra finds nothing", path)
		}
		return nil
	}
	if path == nil || path[0] != from || path[len(path)-1] != to {
		return fmt.Errorf("got %v, and Dijkstra finds a way", path)
	}
	ends := from.distance(g.position(l, start)) + to.distance(g.position(l, goal))
	if lengthOf(path) > shortest+ends+g.skin {
		return fmt.Errorf("%v is %v long, and Dijkstra finds %v", path, lengthOf(path), shortest+ends)
	}

	// Smoothing could hide a detour, so the search itself must match exactly, even when made a step at a time.
	var s search
	s.begin(&g.layout, l, start, goal)
	for !s.advance(s.steps + 1) {
	}
	var turns []Point
	for _, node := range s.appendTurns(nil) {
		turns = append(turns, g.position(l, node))
	}
	if math.Abs(lengthOf(turns)-shortest) > shortest*1e-5 {
		return fmt.Errorf("before smoothing it is %v long, and Dijkstra finds %v", lengthOf(turns), shortest)
	}
	return nil
}

func TestNearestIsTheNearestSpotWithRoom(t *testing.T) {
	forRandomGrids(t, func(r *rand.Rand, g *Grid) error {
		for range 10 {
			p, radius := randomPoint(r, g).add(randomMove(r, g)), randomRadius(r, g)
			spot, ok := g.Nearest(p, radius, math.Inf(1))
			if ok && !g.Fits(spot, radius) {
				return fmt.Errorf("Nearest(%v, %v) = %v, which does not fit", p, radius, spot)
			}
			if _, closer := g.Nearest(p, radius, 0.99*p.distance(spot)); ok && spot != p && closer {
				return fmt.Errorf("Nearest(%v, %v) = %v, and finds something nearer when told to", p, radius, spot)
			}
			for range 50 {
				// The square around the body fits wherever the circle around that square does.
				other := randomPoint(r, g)
				if g.Fits(other, 1.5*radius+8*g.skin) && (!ok || p.distance(other) < p.distance(spot)-g.skin) {
					return fmt.Errorf("Nearest(%v, %v) = %v, %v, and %v is nearer", p, radius, spot, ok, other)
				}
			}
		}
		return nil
	})
}

func TestDetourAcceptsWhatWasWalkedAndNothingThroughAWall(t *testing.T) {
	forRandomGrids(t, func(r *rand.Rand, g *Grid) error {
		cell := min(g.Layout().CellWidth, g.Layout().CellHeight)
		for range 20 {
			radius := randomRadius(r, g)
			from, ok := randomSpot(r, g, radius)
			if !ok {
				continue
			}
			at, walked := from, 0.0
			for range 1 + r.IntN(4) {
				by := randomMove(r, g)
				by = by.times(cell / 8 / by.length())
				for range 8 {
					at, walked = g.Slide(at, by, radius), walked+by.length()
				}
			}
			length, ok := g.Detour(from, at, radius, walked+10*g.skin)
			if !ok || length < from.distance(at) {
				return fmt.Errorf("Detour(%v, %v, %v, %v) = %v, %v", from, at, radius, walked, length, ok)
			}

			to, _ := g.Nearest(from.add(randomMove(r, g)), radius, math.Inf(1))
			if _, ok := g.Detour(from, to, radius, 10*cell); ok && !g.Reachable(from, to, 0) {
				return fmt.Errorf("Detour(%v, %v, %v) goes through a wall", from, to, radius)
			}
		}
		return nil
	})
}

func TestWalkersArriveWithoutTouchingAWall(t *testing.T) {
	forRandomGrids(t, func(r *rand.Rand, g *Grid) error {
		for range 3 {
			radius := randomRadius(r, g)
			at, ok := randomSpot(r, g, radius)
			goal, _ := randomSpot(r, g, radius)
			if !ok || !g.findEnds(&trip{from: at, to: goal, radius: radius}) {
				continue
			}
			w, speed, progress := g.NewWalker(radius), g.Layout().CellWidth*pick(r, 0.3, 2), Waiting
			for tick := 0; progress != Arrived; tick++ {
				from := at
				at, progress = w.Step(from, goal, speed)
				g.Plan(100)
				_, free := g.Detour(from, at, radius, speed+10*g.skin)
				if !free || !g.Fits(at, radius) || progress == Unreachable || tick > 5000 {
					return fmt.Errorf("tick %d: Step(%v, %v, %v) with radius %v = %v, %v", tick, from, goal, speed, radius, at, progress)
				}
			}
			if at != goal {
				return fmt.Errorf("it arrived at %v, not at %v", at, goal)
			}
		}
		return nil
	})
}

// Objects in Tiled snap to the corners of cells, so a monster often starts on the very edge of a wall.
func TestAWalkerLeavesAPlaceWhereItDoesNotFit(t *testing.T) {
	forRandomGrids(t, func(r *rand.Rand, g *Grid) error {
		for range 100 {
			from, radius := randomPoint(r, g), randomRadius(r, g)
			goal, _ := randomSpot(r, g, radius)
			w := g.NewWalker(radius)
			w.Step(from, goal, 1)
			g.Plan(math.MaxInt)
			if _, progress := w.Step(from, goal, 1); progress == Waiting {
				return fmt.Errorf("with radius %v, it cannot set out from %v on its route to %v", radius, from, goal)
			}
		}
		return nil
	})
}
