package room_test

import (
	"testing"

	"github.com/vicinity-runtime/vicinity/room"
	"github.com/vicinity-runtime/vicinity/tilemap"
)

// wolf is an entity that is looked up afresh each time, since a restored room has new ones.
type wolf struct {
	*scene
	id room.EntityID
}

func (s *scene) newWolf(at room.Vec) wolf {
	w := wolf{scene: s}
	s.do(func(r *room.Room) { w.id = r.Spawn("wolf", at).ID() })
	return w
}

func (w wolf) with(f func(e *room.Entity)) { w.do(func(r *room.Room) { f(r.Entity(w.id)) }) }

// until steps until the walker has made some progress, and holds each step to the walls and its speed.
func (w wolf) until(want tilemap.Progress) (at room.Vec) {
	w.t.Helper()
	w.with(func(e *room.Entity) { at = e.Position() })
	w.Step(1)
	w.Until("the walker", func() (done bool) {
		w.do(func(r *room.Room) {
			e, m := r.Entity(w.id), r.Map()
			tooFast := e.Position().Sub(at).Len() > e.MaxSpeed()*r.Dt()+1e-9
			if tooFast || m != nil && !m.Grid().Fits(m.Point(e.Position()), e.Body()) {
				w.t.Fatalf("the walker went from %v to %v", at, e.Position())
			}
			at, done = e.Position(), e.Progress() == want
		})
		return done
	})
	return at
}

func TestAnEntityWalksAroundAWallAndGoesOnAfterAMove(t *testing.T) {
	s := newScene(t, nil, onMap(t, drawn(t, yard...), 40))
	w := s.newWolf(room.Vec{X: 15, Y: 7, Z: 15})
	w.with(func(e *room.Entity) {
		must(t, e.SetBody(8))
		equal(t, "there is a way", e.WalkTo(xz(75, 15)), true)
	})
	s.Step(15)
	s.SaveAndRestore("here")
	w.with(func(e *room.Entity) { equal(t, "the body", e.Body(), 8) })
	equal(t, "the end", w.until(tilemap.Arrived), room.Vec{X: 75, Y: 7, Z: 15})
}

func TestAWalkOutlastsARestart(t *testing.T) {
	s := newScene(t, nil, func(c *room.Config) {
		onMap(t, drawn(t, yard...), 40)(c)
		c.Persistent = true
	})
	w := s.newWolf(xz(15, 15))
	w.with(func(e *room.Entity) { e.WalkTo(xz(75, 15)) })
	s.Step(15)
	s.Restart()
	equal(t, "the end", w.until(tilemap.Arrived), xz(75, 15))
}

func TestAWalkToAClosedPlaceFailsAtOnce(t *testing.T) {
	s := newScene(t, nil, onMap(t, drawn(t, yard...), 40))
	w := s.newWolf(xz(15, 15))
	w.with(func(e *room.Entity) {
		equal(t, "there is a way", e.WalkTo(xz(95, 95)), false)
		equal(t, "the progress", e.Progress(), tilemap.Unreachable)
	})
	s.Step(5)
	equal(t, "the walker", w.until(tilemap.Unreachable), xz(15, 15))
}

func TestAFollowerWaitsForAGateAndStopsWhenItsTargetIsGone(t *testing.T) {
	s := newScene(t, nil, onMap(t, drawn(t, yard...), 40))
	p := s.joinAt("ann", xz(95, 95))
	w := s.newWolf(xz(75, 95))
	s.do(func(r *room.Room) {
		// It is near enough, but cannot see through the wall.
		equal(t, "there is a way", r.Entity(w.id).Follow(r.Player("ann").Entity(), 25), false)
	})
	s.SaveAndRestore("here")
	s.do(func(r *room.Room) { r.Map().Grid().SetWall(tilemap.Cell{Column: 9, Row: 8}, false) })
	if at := w.until(tilemap.Arrived); at.X < 85 || at.Z > 80 {
		t.Fatalf("the follower stands at %v, and not at the gate", at)
	}

	s.do(func(r *room.Room) { must(t, r.Player("ann").Entity().Teleport(xz(15, 15))) })
	if away := w.until(tilemap.Arrived).Sub(xz(15, 15)).Len(); away > 25 || away < 22 {
		t.Fatalf("the follower stands %v away", away)
	}
	must(t, p.Leave())
	w.until(tilemap.Unreachable)
}

func TestOrdersThatAreRepeatedOnEveryTickStillGetThere(t *testing.T) {
	for name, order := range map[string]func(e, target *room.Entity){
		"WalkTo": func(e, target *room.Entity) { e.WalkTo(target.Position()) },
		"Follow": func(e, target *room.Entity) { e.Follow(target, 1) },
	} {
		t.Run(name, func(t *testing.T) {
			typ := &rules{Tick: func(_ *state, r *room.Room) {
				if target := r.Entity(2); target != nil {
					must(t, target.MoveTo(xz(75, 15+float64(r.Tick()%2)/10)))
					order(r.Entity(1), target)
				}
			}}
			s := newScene(t, typ, func(c *room.Config) {
				onMap(t, drawn(t, yard...), 40)(c)
				c.Map.SearchBudget = 1 // A search takes many ticks.
			})
			w := s.newWolf(xz(15, 15))
			s.newWolf(xz(75, 15))
			s.Until("the walker", func() (there bool) {
				w.with(func(e *room.Entity) { there = e.Position().Sub(xz(75, 15)).Len() < 2 })
				return there
			})
		})
	}
}

func TestWithNoMapAnEntityWalksStraightUntilItIsStopped(t *testing.T) {
	s := newScene(t, nil, func(c *room.Config) { c.MaxSpeed = 20 })
	w := s.newWolf(xz(0, 0))
	w.with(func(e *room.Entity) { e.WalkTo(xz(100, 0)) })
	s.Step(10)
	w.with((*room.Entity).StopWalking)
	s.Step(10)
	closeTo(t, "the walker", w.until(tilemap.Arrived), xz(10, 0), 0.01)
}

func TestMistakenOrdersAreFaults(t *testing.T) {
	s := newScene(t, nil, onMap(t, drawn(t, yard...), 40))
	s.join("ann")
	w := s.newWolf(xz(15, 15))
	w.with(func(e *room.Entity) { e.Follow(nil, 1) })
	s.fault("another entity")
	w.with(func(e *room.Entity) { e.WalkTo(xz(1e300, 0)) })
	s.fault("WalkTo")
	w.with(func(e *room.Entity) { _ = e.SetBody(161) })
	s.fault("from 0 to 160")
	s.do(func(r *room.Room) { _ = r.Player("ann").Entity().SetBody(1) })
	s.fault("map.body")
}
