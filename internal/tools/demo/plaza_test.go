package demo

import (
	"testing"
	"time"

	"github.com/vicinity-runtime/vicinity/client"
	"github.com/vicinity-runtime/vicinity/room"
	"github.com/vicinity-runtime/vicinity/room/roomtest"
)

func start(t *testing.T, config room.Config) *roomtest.Game {
	t.Helper()
	return roomtest.New(t, roomtest.Options{Types: []room.Rules{Rules()}, Rooms: map[string]room.Config{"plaza": config}})
}

func TestALonePlayerSeesEveryWalkerMoveWithinBounds(t *testing.T) {
	metres, pixels := room.DefaultConfig(), room.DefaultConfig()
	metres.Bounds = &room.Box{Max: room.Vec{X: 120, Y: 50, Z: 120}}
	pixels.Plane, pixels.View.Radius = "xy", 600
	pixels.Bounds = &room.Box{Max: room.Vec{X: 4000, Y: 3000}}
	pixels.Spawn = map[string]room.Box{"gate": {Min: room.Vec{X: 100, Y: 100}, Max: room.Vec{X: 140, Y: 140}}}

	for name, config := range map[string]room.Config{"metres": metres, "pixels": pixels} {
		t.Run(name, func(t *testing.T) {
			game := start(t, config)
			ada := game.Join("ada", "plaza")
			if seen := len(ada.Entities()); seen != walkers {
				t.Fatalf("a new player sees %d walkers, want %d", seen, walkers)
			}
			last, walked := map[room.EntityID]room.Vec{}, map[room.EntityID]float64{}
			for range 120 {
				for _, e := range ada.Entities() {
					at, edge := e.Position, config.Bounds.Max
					if min(at.X, at.Y, at.Z) < 0 || at.X > edge.X || at.Y > edge.Y || at.Z > edge.Z {
						t.Fatalf("walker %d is out of bounds, at %v", e.ID, at)
					}
					if from, known := last[e.ID]; known {
						walked[e.ID] += at.Sub(from).Len()
					}
					last[e.ID] = at
				}
				game.Advance(time.Second)
			}
			for id := range last {
				if walked[id] < config.View.Radius {
					t.Errorf("walker %d was seen to walk only %.0f in two minutes", id, walked[id])
				}
			}
		})
	}
}

func TestWalkersWalkOnAfterARestore(t *testing.T) {
	game := start(t, room.DefaultConfig())
	ada := game.Join("ada", "plaza")
	game.SaveAndRestore(ada.Room().ID)
	game.Step(5)
	before := map[room.EntityID]room.Vec{}
	for _, e := range ada.Entities() {
		before[e.ID] = e.Position
	}
	game.Advance(longestRest + time.Second)
	moved := 0
	for _, e := range ada.Entities() {
		if e.Position != before[e.ID] {
			moved++
		}
	}
	if moved != walkers {
		t.Errorf("%d walkers have moved, want %d", moved, walkers)
	}
}

func TestThePlazaRelaysChatAndOpensWithNoRoomForWalkers(t *testing.T) {
	config := room.DefaultConfig()
	config.MaxEntities = 0
	game := start(t, config)
	ada, bob := game.Join("ada", "plaza"), game.Join("bob", "plaza")
	if err := ada.Send("chat", "hi", client.ToNearby()); err != nil {
		t.Fatal(err)
	}
	game.Until("bob hears ada", func() bool { return len(bob.Messages("chat")) == 1 })
}
