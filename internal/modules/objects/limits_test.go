package objects_test

import (
	"math"
	"strings"
	"testing"

	"github.com/vicinity-runtime/vicinity/client"
	"github.com/vicinity-runtime/vicinity/room"
	"github.com/vicinity-runtime/vicinity/room/roomtest"
)

func TestWithoutReachAPlayerRidesFromASecondsWalkAway(t *testing.T) {
	g := newGame(t, `
rooms:
  yard:
    start: [here]
    spawn: [0, 0]
    max_speed: 6
    max_climb_speed: 2
    objects:
      bench: {at: [20, 0], seats: [[0, 1, 0]]}
      rug: {at: [0, 20], deck: {min: [-1, -1], max: [1, 1]}}
      swing: {at: [0, 9, 0], seats: [[0, 0, 0]]}
      stool: {at: [5, 0], seats: [[0, 1, 0]]}
`)
	ada := g.Join("ada", "yard")
	for _, kind := range []string{"bench", "rug", "swing"} {
		g.isRefused(ada, ada.Ride(g.id(kind)), room.CodeOutOfReach, "objects."+kind+".reach")
	}
	g.near("the player", g.avatar(ada).Position(), room.Vec{}, 0)
	g.does(ada, ada.Ride(g.id("stool")))
	g.near("the player", g.avatar(ada).Position(), room.Vec{X: 5, Y: 1}, 0)
}

func TestUnderInputsARideFromAfarNeedsAReach(t *testing.T) {
	rules := &room.Type[struct{}]{}
	room.OnInput(rules, func(*struct{}, *room.Room, *room.Player, room.Vec) {})
	g := newGameWith(t, `
rooms:
  yard:
    start: [here]
    spawn: [0, 0]
    objects:
      bench: {at: [20, 0], seats: [[0, 1, 0]]}
      rug: {at: [0, 0], deck: {min: [-1, -1], max: [1, 1]}}
`, rules)
	ada := g.Join("ada", "yard")
	g.isRefused(ada, ada.Ride(g.id("bench")), room.CodeOutOfReach, "objects.bench.reach")
	g.does(ada, ada.Ride(g.id("rug")))
}

func TestGoingFromSeatToSeatIsNoFasterThanWalking(t *testing.T) {
	g := newGame(t, `
rooms:
  yard:
    start: [here]
    spawn: [0, 0]
    max_speed: 6
    objects: {stool: {spawn: anyone, reach: 5, seats: [[0, 0, 0]]}}
`)
	ada := g.Join("ada", "yard")
	const seconds = 4
	for range seconds * 20 / 2 {
		_ = ada.SpawnEntity("stool", g.avatar(ada).Position().Add(room.Vec{X: 4}), nil)
		g.Step(1)
		_ = ada.Ride(g.id("stool"))
		_ = ada.RemoveEntity(g.id("stool"))
		g.Step(1)
	}
	if x := g.avatar(ada).Position().X; x < 6*seconds || x > 6*(seconds+2) {
		t.Fatalf("in %d s at a limit of 6, the player has got to %v", seconds, x)
	}
}

func TestSeatIsNoWayPastAWallAZoneOrTheMoveHook(t *testing.T) {
	g := newCellar(t, 64, "{bench: {at: [100, 24], seats: [[0, 0]]}}")
	ada := g.Join("ada", "yard")
	g.isRefused(ada, ada.Ride(g.id("bench")), room.CodeNotAllowed, "wall")

	g = newGameWith(t, `
rooms:
  yard:
    start: [here]
    spawn: [0, 0]
    zones: {lounge: {min: [-9, -5], max: [-1, 5], admit: nobody}}
    objects:
      bench: {at: [5, 0], seats: [[0, 0]]}
      sofa: {at: [-5, 0], seats: [[0, 0]]}
`, &room.Type[struct{}]{Move: func(_ *struct{}, _ *room.Room, _ *room.Player, to room.Vec) room.Vec {
		to.X = min(to.X, 2)
		return to
	}})
	ada = g.Join("ada", "yard")
	g.isRefused(ada, ada.Ride(g.id("bench")), room.CodeNotAllowed, "the room's rules")
	g.isRefused(ada, ada.Ride(g.id("sofa")), room.CodeNotAllowed, "zones.lounge.admit")
	g.near("the player", g.avatar(ada).Position(), room.Vec{}, 0)
}

func TestDeckThatSticksOutThroughAWallIsNoWayThrough(t *testing.T) {
	const raft = "{raft: {at: [56, 24], take: anyone, remove: anyone, deck: {min: [-40, -8], max: [40, 8]}}, " +
		"stool: {at: [110, 24], seats: [[0, 0]]}}"
	ways := map[string]func(g *game, ada *roomtest.Player){
		"getting off":       func(g *game, ada *roomtest.Player) { g.does(ada, ada.GetOff()) },
		"removing the raft": func(g *game, ada *roomtest.Player) { g.does(ada, ada.RemoveEntity(g.id("raft"))) },
		"changing to a seat": func(g *game, ada *roomtest.Player) {
			g.isRefused(ada, ada.Ride(g.id("stool")), room.CodeNotAllowed, "wall")
			g.does(ada, ada.GetOff())
		},
		"leaving and coming back": func(g *game, ada *roomtest.Player) {
			g.does(ada, ada.Leave())
			g.does(ada, ada.Join("yard", client.JoinOptions{ID: "here"}))
		},
	}
	for name, way := range ways {
		t.Run(name, func(t *testing.T) {
			g := newCellar(t, 64, raft)
			ada := g.Join("ada", "yard")
			g.does(ada, ada.Ride(g.id("raft")))
			g.does(ada, ada.Move(room.Vec{X: 36}, room.Rotation{}))
			g.near("the rider", g.avatar(ada).Position(), room.Vec{X: 92, Y: 24}, 0)
			way(g, ada)
			g.near("the player", g.avatar(ada).Position(), room.Vec{X: 60, Y: 24}, 0.1)
		})
	}

	g := newCellar(t, 64, strings.Replace(raft, "56", "88", 1))
	ada := g.Join("ada", "yard")
	g.isRefused(ada, ada.Ride(g.id("raft")), room.CodeNotAllowed, "wall")
}

func TestHeightOnADeckWithNoCeilingIsNoWayOut(t *testing.T) {
	g := newGame(t, `
rooms:
  yard:
    start: [here]
    spawn: [0, 0]
    max_speed: 6
    bounds: {min: [-500, 0, -500], max: [500, 10, 500]}
    objects:
      rug: {at: [0, 0], deck: {min: [-1, -1], max: [1, 1]}}
      raft: {at: [0, 0], take: anyone, deck: {min: [-1, -1], max: [1, 1]}}
`)
	ada, bob, raft := g.Join("ada", "yard"), g.Join("bob", "yard"), g.id("raft")
	g.does(ada, ada.Ride(g.id("rug")))
	g.does(ada, ada.Move(room.Vec{Y: 400}, room.Rotation{}))
	g.near("the player on the rug", g.avatar(ada).Position(), room.Vec{Y: 10}, 1e-9)

	g.does(bob, bob.Take(raft))
	g.does(bob, bob.Ride(raft))
	g.does(bob, bob.MoveEntity(raft, room.Vec{}, room.Rotation{X: math.Pi / 2}))
	g.does(bob, bob.Move(room.Vec{Y: 400}, room.Rotation{}))
	g.near("the player on the tilted raft", g.avatar(bob).Position(), room.Vec{}, 3)
}

func TestOwnedEntityMayHaveGoneAroundACorner(t *testing.T) {
	g := newCellar(t, 32, "{ball: {at: [56, 24], take: anyone}}")
	ada, ball := g.Join("ada", "yard"), g.entity("ball")
	g.does(ada, ada.Take(ball.ID()))
	g.does(ada, ada.MoveEntity(ball.ID(), room.Vec{X: 74, Y: 40}, room.Rotation{}))
	g.near("the ball", ball.Position(), room.Vec{X: 74, Y: 40}, 0)
	g.does(ada, ada.MoveEntity(ball.ID(), room.Vec{X: 88, Y: 20}, room.Rotation{}))
	g.near("the ball", ball.Position(), room.Vec{X: 88, Y: 20}, 0)
}

func TestMoveOwnedHookStopsAVehicleAndItsDriver(t *testing.T) {
	g := newGameWith(t, `
rooms:
  yard:
    start: [here]
    spawn: [0, 0]
    objects: {cart: {at: [0, 0], take: anyone, seats: [[0, 1, 0]]}}
`, &room.Type[struct{}]{MoveOwned: func(_ *struct{}, _ *room.Room, e *room.Entity, to room.Vec) room.Vec {
		if to.Z > 5 {
			_ = e.Remove()
		}
		to.X = min(to.X, 2)
		return to
	}})
	ada, cart := g.Join("ada", "yard"), g.id("cart")
	g.does(ada, ada.Take(cart))
	g.does(ada, ada.Ride(cart))
	g.does(ada, ada.MoveEntity(cart, room.Vec{X: 9}, room.Rotation{}))
	g.near("the driver", g.avatar(ada).Position(), room.Vec{X: 2, Y: 1}, 0)
	g.near("the cart, as its owner draws it,", find(ada.Smoothed(), cart).Position, room.Vec{X: 2}, 0)

	g.does(ada, ada.MoveEntity(cart, room.Vec{Z: 9}, room.Rotation{}))
	g.near("the driver, whose cart is gone,", ada.Self().Position, room.Vec{X: 2, Y: 1}, 0)
}

func TestEachRefusalIsCountedOnce(t *testing.T) {
	g := newGame(t, yard)
	ada, bob, ball := g.Join("ada", "yard"), g.Join("bob", "yard"), g.id("ball")
	g.does(ada, ada.Take(ball))
	_ = ada.Take(g.id("crown"))
	_ = ada.Take(9999)
	_ = bob.Take(ball)
	_ = ada.SetEntityProps(ball, map[string]any{"color": strings.Repeat("x", 2000)})
	g.Step(1)
	counts := g.World().Stats().Refusals
	for _, code := range []string{room.CodeNotAllowed, room.CodeEntityNotFound, room.CodeTaken, room.CodeTooLarge} {
		if counts[code] != 1 {
			t.Errorf("%s has been counted %d times", code, counts[code])
		}
	}
}

func TestVehicleCannotTakeAPlayerAcrossAClosedZoneInOneTick(t *testing.T) {
	g := newGame(t, `
rooms:
  yard:
    start: [here]
    spawn: [0, 0]
    zones: {gate: {min: [2, -5], max: [3, 5], admit: nobody}}
    objects: {cart: {at: [0, 0], take: anyone, seats: [[0, 0]]}}
`)
	ada, cart := g.Join("ada", "yard"), g.entity("cart")
	g.does(ada, ada.Take(cart.ID()))
	g.does(ada, ada.Ride(cart.ID()))
	_ = ada.MoveEntity(cart.ID(), room.Vec{X: 6}, room.Rotation{})
	g.isRefused(ada, ada.GetOff(), room.CodeNotAllowed, "zones.gate.admit")
	g.near("the player", g.avatar(ada).Position(), room.Vec{}, 0)

	// A line that cuts a corner may have gone around it, and a teleport crosses nothing.
	g.does(ada, ada.MoveEntity(cart.ID(), room.Vec{}, room.Rotation{}))
	g.does(ada, ada.Ride(cart.ID()))
	g.does(ada, ada.MoveEntity(cart.ID(), room.Vec{X: 6, Z: 6}, room.Rotation{}))
	g.does(ada, ada.MoveEntity(cart.ID(), room.Vec{X: 6}, room.Rotation{}))
	g.Do("here", func(*room.Room) { _ = cart.Teleport(room.Vec{X: -1}) })
	g.does(ada, nil)
	g.near("the driver", g.avatar(ada).Position(), room.Vec{X: -1}, 0)
}
