package load

import "math"

// nearSeconds is how many seconds of walking from its goal a player counts as being there.
const nearSeconds = 2

// goal is a point on the ground that a walker heads for.
type goal struct {
	a, b float64
	// lasting makes the walker turn back whenever it strays. Otherwise it roams once it has arrived.
	lasting bool
	// detour is for how many more ticks the walker goes its own way, to get round what has stopped it.
	detour int
}

// chooseGoal sets the goal that the options ask for, if any. For Spread, the room must have bounds.
func (w *walker) chooseGoal(o *Options) {
	switch {
	case o.Gather != nil:
		w.goal = &goal{a: o.Gather[0], b: o.Gather[1], lasting: true}
	case o.Spread:
		minA, minB := w.onGround(w.room.Bounds.Min)
		maxA, maxB := w.onGround(w.room.Bounds.Max)
		w.goal = &goal{a: minA + w.random.Float64()*(maxA-minA), b: minB + w.random.Float64()*(maxB-minB)}
	}
}

// headForGoal turns a walker that has a goal and is not there.
func (w *walker) headForGoal() {
	g := w.goal
	if g == nil {
		return
	}
	a, b := w.ground()
	switch there := math.Hypot(g.a-a, g.b-b) <= nearSeconds*w.stride*float64(w.room.TickRate); {
	case g.detour > 0:
		g.detour--
	case !there:
		w.heading = math.Atan2(g.b-b, g.a-a)
	case !g.lasting:
		w.goal = nil
	}
}
