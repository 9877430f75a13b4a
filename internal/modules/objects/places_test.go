package objects_test

import (
	"testing"
	"time"

	"github.com/vicinity-runtime/vicinity/room"
)

func TestMapPlacesObjectsAndItsWallsStopThem(t *testing.T) {
	g := newCellar(t, 64, "{barrel: {take: anyone, spawn: anyone, reach: 100}}")
	ada, barrel := g.Join("ada", "yard"), g.entity("barrel")
	g.near("the barrel", barrel.Position(), room.Vec{X: 40, Y: 24}, 0)
	g.isRefused(ada, ada.Take(barrel.ID()+1), room.CodeNotAllowed, "walls")
	g.isRefused(ada, ada.SpawnEntity("barrel", room.Vec{X: 70, Y: 24}, nil), room.CodeNotAllowed, "in a wall")

	g.does(ada, ada.Take(barrel.ID()))
	g.does(ada, ada.MoveEntity(barrel.ID(), room.Vec{X: 100, Y: 24}, room.Rotation{}))
	g.near("the barrel, a body's radius from the wall,", barrel.Position(), room.Vec{X: 60, Y: 24}, 0.1)
}

func TestDeckDoesNotLetAPlayerIntoAZoneThatIsClosedToIt(t *testing.T) {
	g := newGame(t, `
rooms:
  yard:
    start: [here]
    spawn: [0, 0]
    zones: {lounge: {min: [10, -5], max: [20, 5], admit: nobody}}
    objects:
      rug: {at: [15, 0], deck: {min: [-1, -1], max: [1, 1]}}
      tram: {path: [[0, 0], [15, 0]], speed: 5, pause: 1s, deck: {min: [-1, -1], max: [1, 1]}}
`)
	ada := g.Join("ada", "yard")
	g.isRefused(ada, ada.Ride(g.id("rug")), room.CodeNotAllowed, "zones.lounge.admit")
	g.near("the player", g.avatar(ada).Position(), room.Vec{}, 0)
	g.does(ada, ada.Ride(g.id("tram")))
	g.Advance(4 * time.Second)
	g.near("the player", ada.Self().Position, room.Vec{X: 9.8}, 0.2)
}

func TestWhatIsLeftOnAPlatformStillRidesItAfterARestart(t *testing.T) {
	g := newGame(t, yard)
	ada := g.Join("ada", "yard")
	g.does(ada, ada.Take(g.id("sword")))
	g.does(ada, ada.Ride(g.id("ferry")))
	g.does(ada, ada.Move(room.Vec{}, room.Rotation{}))
	g.does(ada, ada.Release(g.id("sword")))
	g.Restart()
	g.Advance(3 * time.Second)
	g.near("the sword", g.entity("sword").Position(), g.entity("ferry").Position().Add(room.Vec{Z: 0.5}), 1e-6)
	if g.entity("ferry").Position().X < 3 {
		t.Fatal("the ferry has not set off")
	}
}
