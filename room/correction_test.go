package room_test

import (
	"fmt"
	"math"
	"testing"
	"time"

	"github.com/vicinity-runtime/vicinity/client"
	"github.com/vicinity-runtime/vicinity/internal/testkit/sim"
	"github.com/vicinity-runtime/vicinity/room"
)

func wallAtZero() *rules {
	return &rules{Move: func(_ *state, _ *room.Room, _ *room.Player, to room.Vec) room.Vec {
		to.Z = min(to.Z, 0)
		return to
	}}
}

func TestLeaningOnAWallCostsNoGround(t *testing.T) {
	for _, wall := range []string{"bounds", "hook"} {
		for _, trip := range []time.Duration{0, 100 * time.Millisecond, 150 * time.Millisecond, 4 * time.Second} {
			t.Run(fmt.Sprint(wall, trip), func(t *testing.T) {
				typ, bounds := wallAtZero(), (*room.Box)(nil)
				if wall == "bounds" {
					typ, bounds = &rules{}, &room.Box{Min: room.Vec{Z: -50}, Max: room.Vec{X: 50}}
				}
				s := newLinkScene(t, typ, func(c *room.Config) { c.MaxSpeed, c.Bounds = 6, bounds })
				ada := s.join("ada", sim.Conditions{Delay: trip / 2, Loss: 0.05})
				s.run(5*time.Second, func() {
					ada.step(t, room.Vec{X: 0.2, Z: 0.2})
					equal(t, "z on the server", s.position("ada").Z <= 0, true)
				})
				s.run(3*trip+time.Second, nil)
				closeTo(t, "on the server", s.position("ada"), room.Vec{X: 20}, 1e-9)
				closeTo(t, "on the client", ada.Self().Position, s.position("ada"), 1e-9)
			})
		}
	}
}

func TestKeptMovementIsCheckedAgain(t *testing.T) {
	s := newLinkScene(t, wallAtZero(), func(c *room.Config) { c.MaxSpeed = 10 })
	ada := s.join("ada", roundTrip(time.Second))
	ada.step(t, room.Vec{Z: 1})
	s.Step()
	// Both are made before the client hears of the wall.
	ada.step(t, room.Vec{X: 1, Z: 2})
	s.Step()
	ada.step(t, room.Vec{X: 100})
	s.run(4*time.Second, nil)
	closeTo(t, "on the server", s.position("ada"), room.Vec{X: 1}, 1e-9)
	closeTo(t, "on the client", ada.Self().Position, room.Vec{X: 1}, 1e-9)
}

func TestPushedPlayerGoesOnWalking(t *testing.T) {
	for name, interrupt := range map[string]func(*linkScene, *linked){
		"undisturbed":             func(*linkScene, *linked) {},
		"the WebSocket stalls":    func(_ *linkScene, c *linked) { c.Conditions.Stalled = true },
		"the connection is lost":  func(_ *linkScene, c *linked) { c.Link.Cut(); c.Dial() },
		"the room is moved, live": func(s *linkScene, c *linked) { _, err := s.Reload("here"); must(t, err); c.Dial() },
	} {
		t.Run(name, func(t *testing.T) {
			s := newLinkScene(t, &rules{}, func(c *room.Config) { c.MaxSpeed = 5 })
			ada := s.join("ada", roundTrip(300*time.Millisecond))
			onTheBelt := func() {
				ada.step(t, room.Vec{X: 0.2})
				s.do(func(r *room.Room) { r.Player("ada").Entity().Push(room.Vec{Z: 1}) })
			}
			s.run(time.Second, onTheBelt)
			interrupt(s, ada)
			s.run(4*time.Second, onTheBelt)
			ada.Conditions.Stalled = false
			s.run(2*time.Second, nil)
			closeTo(t, "on the server", s.position("ada"), room.Vec{X: 20, Z: 100}, 1e-9)
			closeTo(t, "on the client", ada.Self().Position, room.Vec{X: 20, Z: 100}, 1e-9)
		})
	}
}

func TestPushFromTheMoveHookAddsToTheMove(t *testing.T) {
	s := newLinkScene(t, &rules{Move: func(s *state, _ *room.Room, p *room.Player, to room.Vec) room.Vec {
		if s.Count++; s.Count == 1 {
			p.Entity().Push(room.Vec{Z: 3})
		}
		return to
	}}, nil)
	ada := s.join("ada", sim.Conditions{})
	ada.step(t, room.Vec{X: 1})
	s.Step()
	equal(t, "positions", []room.Vec{s.position("ada"), ada.Self().Position}, []room.Vec{{X: 1, Z: 3}, {X: 1, Z: 3}})
}

func TestMoveToOverrulesPushesAndPosesInFlight(t *testing.T) {
	s := newLinkScene(t, &rules{}, nil)
	ada := s.join("ada", roundTrip(400*time.Millisecond))
	s.run(time.Second, func() {
		ada.step(t, room.Vec{X: 1})
		s.do(func(r *room.Room) { r.Player("ada").Entity().Push(room.Vec{Z: 1}) })
	})
	s.do(func(r *room.Room) {
		r.Player("ada").Entity().Push(room.Vec{Z: 1})
		r.Player("ada").Entity().MoveTo(room.Vec{X: -5})
	})
	s.run(time.Second, nil)
	equal(t, "positions", []room.Vec{s.position("ada"), ada.Self().Position}, []room.Vec{{X: -5}, {X: -5}})
}

func TestClientOfTheFirstReleaseIsOverruledByAWallOrAPush(t *testing.T) {
	s := newLinkScene(t, wallAtZero(), nil)
	ada := s.enter("ada", func(c *sim.Client) { c.NoFeatures, c.Conditions = true, roundTrip(400*time.Millisecond) })
	s.until("the join", func() bool { return ada.joined })
	s.run(200*time.Millisecond, func() { ada.step(t, room.Vec{X: 1, Z: 1}) })
	s.run(time.Second, nil)
	s.do(func(r *room.Room) { r.Player("ada").Entity().Push(room.Vec{Z: -2}) })
	s.run(time.Second, nil)
	equal(t, "positions", []room.Vec{s.position("ada"), ada.Self().Position}, []room.Vec{{X: 1, Z: -2}, {X: 1, Z: -2}})
}

func TestPushStopsAtWallsAndBounds(t *testing.T) {
	s := newLinkScene(t, wallAtZero(), func(c *room.Config) {
		c.MaxSpeed, c.Bounds = 6, &room.Box{Min: room.Vec{X: -50, Z: -50}, Max: room.Vec{X: 1, Z: 50}}
	})
	ada := s.join("ada", roundTrip(100*time.Millisecond))
	s.do(func(r *room.Room) { r.Player("ada").Entity().Push(room.Vec{X: 8, Z: -1}) })
	s.run(2*time.Second, func() { s.do(func(r *room.Room) { r.Player("ada").Entity().Push(room.Vec{Z: 0.2}) }) })
	closeTo(t, "after a blast and a belt", s.position("ada"), room.Vec{X: 1}, 1e-9)
	corrections := len(ada.all(client.EventCorrect))
	s.run(time.Second, func() { ada.step(t, room.Vec{X: -0.2}) })
	s.run(time.Second, nil)
	closeTo(t, "after walking away", s.position("ada"), room.Vec{X: -3}, 1e-9)
	equal(t, "corrections", len(ada.all(client.EventCorrect)), corrections)
}

func TestMoveHookCanBounceAPlayerBack(t *testing.T) {
	s := newLinkScene(t, &rules{Move: func(_ *state, _ *room.Room, p *room.Player, _ room.Vec) room.Vec {
		p.Entity().Push(room.Vec{X: -3})
		return p.Entity().Position()
	}}, nil)
	ada := s.join("ada", sim.Conditions{})
	ada.step(t, room.Vec{X: 1})
	s.run(time.Second, nil)
	equal(t, "positions", []room.Vec{s.position("ada"), ada.Self().Position}, []room.Vec{{X: -3}, {X: -3}})
}

func TestPlayerWhoIsPutInAWallAndThenBesideItEndsBesideIt(t *testing.T) {
	s := newLinkScene(t, wallAtZero(), nil)
	ada := s.join("ada", roundTrip(200*time.Millisecond))
	must(t, ada.Move(room.Vec{Z: 10}, room.Rotation{}))
	s.Step()
	must(t, ada.Move(room.Vec{Z: -1}, room.Rotation{}))
	s.run(2*time.Second, func() { equal(t, "z on the server", s.position("ada").Z >= -1, true) })
	equal(t, "positions", []room.Vec{s.position("ada"), ada.Self().Position}, []room.Vec{{Z: -1}, {Z: -1}})
}

func TestPushRefusesWhatIsNotFinite(t *testing.T) {
	s := newScene(t, nil, nil)
	s.do(func(r *room.Room) {
		ball := r.Spawn("ball", room.Vec{X: 1})
		must(t, ball.Push(room.Vec{X: 2}))
		ball.Push(room.Vec{X: math.NaN()})
		equal(t, "position", ball.Position(), room.Vec{X: 3})
	})
	s.fault("Push")
}
