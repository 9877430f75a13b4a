package roomtest_test

import (
	"testing"

	"github.com/vicinity-runtime/vicinity/client"
	"github.com/vicinity-runtime/vicinity/room"
	"github.com/vicinity-runtime/vicinity/room/roomtest"
)

func TestOneStepAppliesWhatAPlayerDidAndShowsTheResult(t *testing.T) {
	game := roomtest.New(t, roomtest.Options{Rooms: map[string]room.Config{"plaza": room.DefaultConfig()}})
	ada, bob := game.Join("ada", "plaza"), game.Join("bob", "plaza")
	for step := 1; step <= 5; step++ {
		to := room.Vec{X: float64(step)}
		if err := ada.Move(to, room.Rotation{}); err != nil {
			t.Fatal(err)
		}
		if err := ada.Send("chat", step, client.ToNearby()); err != nil {
			t.Fatal(err)
		}
		game.Step(1)
		if seen, _ := bob.Sees(ada); seen.Position != to || len(bob.Messages("chat")) != step {
			t.Fatalf("after step %d, bob sees ada at %v and has %d messages", step, seen.Position, len(bob.Messages("chat")))
		}
	}
}

func TestMistakeOfGameCodeIsReported(t *testing.T) {
	var faults []error
	broken := &room.Type[struct{}]{Name: "broken", Join: func(_ *struct{}, r *room.Room, _ *room.Player) { r.After(0, "unheard", nil) }}
	game := roomtest.New(t, roomtest.Options{Types: []room.Rules{broken}, OnFault: func(err error) { faults = append(faults, err) }})
	game.Join("ada", "broken")
	if len(faults) != 1 {
		t.Fatalf("faults: %v", faults)
	}
}
