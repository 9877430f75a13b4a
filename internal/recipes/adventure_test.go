package recipes

import (
	"testing"
	"time"

	"github.com/vicinity-runtime/vicinity/client"
	"github.com/vicinity-runtime/vicinity/room"
	"github.com/vicinity-runtime/vicinity/room/roomtest"
)

func TestInventoryAndWorldChatFollowAPlayerThroughDoors(t *testing.T) {
	g := roomtest.New(t, roomtest.Options{Types: Places(), ConfigFile: "adventure.yaml"})
	ada, bob := g.Join("ada", "town"), g.Join("bob", "town")
	must(t, ada.Subscribe("world"))
	walkUntil := func(what string, step float64, arrived func() bool) {
		g.Until(what, func() bool {
			if arrived() {
				return true
			}
			// Between two rooms a move is refused, and the next tick tries again.
			_ = ada.Move(ada.Self().Position.Add(room.Vec{X: step}), room.Rotation{})
			return false
		})
	}
	expectOneBerryIn := func(roomID string) {
		t.Helper()
		g.Step(1)
		var inventory Inventory
		ada.Self().Props.Get("inventory", &inventory)
		if ada.Room().ID != roomID || inventory.Berries != 1 {
			t.Fatalf("ada has %d berries in %q, and should have 1 in %q", inventory.Berries, ada.Room().ID, roomID)
		}
	}
	if ada.Request("pick", nil, nil) == nil {
		t.Error("ada has picked a berry in town")
	}

	walkUntil("the bushes", 5, func() bool { return ada.Zone() == "bushes" })
	must(t, ada.Request("pick", nil, nil))
	must(t, bob.Publish("world", "chat", "where are you?"))
	expectOneBerryIn("forest")
	expectLines(t, ada, "chat", "world/bob/where are you?")

	must(t, ada.Leave())
	g.Restart()
	ada = g.Connect(roomtest.PlayerOptions{ID: "ada"})
	must(t, ada.Join("town", client.JoinOptions{Back: true}))
	expectOneBerryIn("forest")

	walkUntil("the town", -5, func() bool { return ada.Room().ID == "town" })
	expectOneBerryIn("town")
}

func TestPickingWhileWalkingOnIsNotRefusedOnABadLink(t *testing.T) {
	g := roomtest.New(t, roomtest.Options{Types: Places(), ConfigFile: "adventure.yaml"})
	ada := g.Join("ada", "forest")
	walkTo := func(x float64) {
		for at, goal := ada.Self().Position, (room.Vec{X: x, Y: 64}); at != goal; g.Step(1) {
			at = at.Add(goal.Sub(at).Limit(8))
			must(t, ada.Move(at, room.Rotation{}))
		}
	}
	ada.SetNetwork(200*time.Millisecond, 0.2)
	const picks = 20
	for range picks {
		walkTo(163) // The bushes start at 160.
		must(t, ada.Send("pick", nil, client.Target{}))
		walkTo(100)
		g.Step(20)
	}
	var inventory Inventory
	ada.Self().Props.Get("inventory", &inventory)
	if inventory.Berries != picks {
		t.Errorf("ada has %d berries after %d picks", inventory.Berries, picks)
	}
}
