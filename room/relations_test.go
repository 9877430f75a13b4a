package room_test

import (
	"math"
	"testing"

	"github.com/vicinity-runtime/vicinity/client"
	"github.com/vicinity-runtime/vicinity/room"
)

func TestChildMovesAndTurnsWithItsParentAtOnce(t *testing.T) {
	quarterTurns := map[string]room.Rotation{"euler": {Y: math.Pi / 2}, "quaternion": {Y: math.Sqrt2 / 2, W: math.Sqrt2 / 2}}
	for kind, quarter := range quarterTurns {
		s := newScene(t, nil, func(c *room.Config) { c.Rotation = kind })
		s.do(func(r *room.Room) {
			horse, knight, lance := r.Spawn("horse", room.Vec{}), r.Spawn("knight", room.Vec{}), r.Spawn("lance", room.Vec{})
			must(t, knight.Attach(horse, room.Vec{Y: 2}, quarter))
			must(t, lance.Attach(knight, room.Vec{Z: 1}, room.Rotation{}))
			horse.MoveTo(room.Vec{X: 10})
			closeTo(t, "the lance", lance.Position(), room.Vec{X: 11, Y: 2}, 0.01)
			horse.SetRotation(quarter)
			closeTo(t, "the lance", lance.Position(), room.Vec{X: 10, Y: 2, Z: -1}, 0.01)

			lance.MoveTo(room.Vec{X: 10, Y: 2, Z: -3})
			offset, _ := lance.Offset()
			closeTo(t, "the lance's offset", offset, room.Vec{Z: 3}, 0.01)

			knight.Remove()
			horse.MoveTo(room.Vec{})
			closeTo(t, "the lance", lance.Position(), room.Vec{X: 10, Y: 2, Z: -3}, 0.01)
			equal(t, "parents and children left", len(horse.Children()) == 0 && lance.Parent() == nil, true)
		})
	}
}

func TestCyclesAndLongChainsAreRefused(t *testing.T) {
	s := newScene(t, nil, nil)
	s.do(func(r *room.Room) {
		root := r.Spawn("link", room.Vec{})
		last := root
		for range 8 {
			next := r.Spawn("link", room.Vec{})
			must(t, next.Attach(last, room.Vec{X: 1}, room.Rotation{}))
			last = next
		}
		for _, attempt := range []struct {
			child, parent *room.Entity
			names         string
		}{
			{root, root, "cycle"}, {root, last, "cycle"}, {root, nil, "parent"},
			{r.Spawn("link", room.Vec{}), last, "limit is 8"}, {root, r.Spawn("link", room.Vec{}), "limit is 8"},
		} {
			attempt.child.Attach(attempt.parent, room.Vec{}, room.Rotation{})
			s.fault(attempt.names)
			equal(t, "the parent", attempt.child.Parent(), nil)
		}
	})
}

func TestPassengerIsDrawnOnItsDriverAndCannotWalkOff(t *testing.T) {
	s := newScene(t, nil, nil)
	driver, passenger := s.join("driver"), s.join("passenger")
	seat := room.Vec{Z: -1}
	s.do(func(r *room.Room) {
		r.Player("passenger").Entity().Attach(r.Player("driver").Entity(), seat, room.Rotation{})
	})
	s.Step(1)
	for x := range 20 {
		s.move(driver, room.Vec{X: float64(x)})
		closeTo(t, "the passenger, on the driver's screen", driver.Smoothed()[0].Position, driver.Self().Position.Add(seat), 0.01)
		closeTo(t, "the passenger, on its own screen", passenger.Self().Position, passenger.Smoothed()[0].Position.Add(seat), 0.01)
	}
	equal(t, "corrections", len(events(passenger, client.EventCorrect)), 1)

	s.move(passenger, room.Vec{Z: -5})
	offset, _ := passenger.Offset()
	closeTo(t, "the passenger's offset", offset, seat, 0.01)

	must(t, driver.Leave())
	s.Step(1)
	closeTo(t, "the passenger", passenger.Self().Position, room.Vec{X: 19, Z: -1}, 0.01)
	equal(t, "the parent", passenger.Self().Parent, 0)
}

func TestOwnerSeesItsEntityFromAfarUnlessThatIsHidden(t *testing.T) {
	s := newScene(t, nil, nil)
	ada := s.join("ada")
	var drone *room.Entity
	inView := func(change func(r *room.Room)) bool {
		s.do(change)
		s.Step(1)
		return len(ada.Entities()) == 1
	}
	equal(t, "in view at first", inView(func(r *room.Room) { drone = r.Spawn("drone", room.Vec{X: 500}) }), false)
	equal(t, "in view once owned", inView(func(r *room.Room) { drone.SetOwner(r.Player("ada")) }), true)
	equal(t, "in view once hidden", inView(func(*room.Room) { drone.SetVisibility(room.Hidden) }), false)
	equal(t, "in view once shown", inView(func(*room.Room) { drone.SetVisibility(room.Normal) }), true)
	equal(t, "in view once released", inView(func(*room.Room) { drone.SetOwner(nil) }), false)
}
