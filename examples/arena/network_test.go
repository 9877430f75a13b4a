package main

import (
	"math"
	"slices"
	"testing"
	"time"

	"github.com/vicinity-runtime/vicinity/client"
	"github.com/vicinity-runtime/vicinity/room"
	"github.com/vicinity-runtime/vicinity/room/roomtest"
)

const (
	roundTrip = 150 * time.Millisecond
	loss      = 0.05
)

func TestPredictionIsNeverCorrectedOnABadLink(t *testing.T) {
	for seed := range uint64(5) {
		m := newMatch(t, seed)
		ada, bob := m.enter("ada"), m.enter("bob")
		m.dismissGuards()
		m.place(ada, 15.5, 7)
		ada.SetNetwork(roundTrip, loss)
		step, lead := ada.Room().Precision, 0.0
		for tick := range 600 {
			y, x := math.Sincos(float64(tick) * 2 * math.Pi / 30)
			m.press(ada, input{Move: room.Vec{X: x, Y: y}})
			predicted := ada.Self().Position
			m.Step(1)
			if correction := ada.Self().Position.Sub(predicted).Len(); correction > step {
				t.Fatalf("seed %d, tick %d: corrected by %v", seed, tick, correction)
			}
			seen, _ := bob.Sees(ada)
			lead = max(lead, seen.Position.Sub(predicted).Len())
		}
		m.Advance(time.Second)
		if seen, _ := bob.Sees(ada); lead < bodyRadius || seen.Position.Sub(ada.Self().Position).Len() > step {
			t.Errorf("seed %d: ada led the server by %v, and ends at %v; the server has %v", seed, lead, ada.Self().Position, seen.Position)
		}
	}
}

// duel has ada, on a bad link, shoot at where she draws bob as he runs across her line of fire.
func duel(m *match) (shots, hits int) {
	ada, bob := m.enter("ada"), m.enter("bob")
	m.dismissGuards()
	m.place(ada, 15.5, 10.5)
	m.place(bob, 8, 5.5)
	m.Do("pit", func(r *room.Room) { r.Player("bob").Entity().Props().Set("hp", 1000) })
	ada.SetNetwork(roundTrip, loss)
	m.Advance(3 * time.Second)
	const lap = 50
	for tick := range 20 * lap {
		m.press(bob, input{Move: room.Vec{X: float64(1 - tick/lap%2*2)}})
		drawn := ada.Smoothed()
		aim := drawn[slices.IndexFunc(drawn, func(e client.Entity) bool { return e.Player == "bob" })].Position
		fire := tick%reloadInputs == 0 && math.Abs(aim.X-15.5) < 3
		m.press(ada, input{Aim: aim, Fire: fire})
		m.Step(1)
	}
	m.Advance(time.Second)
	return len(ada.Messages("shot")), len(ada.Messages("hit"))
}

func TestShotAtWhereATargetWasDrawnHitsOnlyThanksToRewind(t *testing.T) {
	for seed := range uint64(5) {
		if shots, hits := duel(newMatch(t, seed)); shots < 60 || hits != shots {
			t.Errorf("seed %d: %d of %d shots hit", seed, hits, shots)
		}

		settings, rules := room.DefaultConfig(), arenaRules()
		settings.Plane, settings.Rewind = "xy", 0
		game := roomtest.New(t, roomtest.Options{Types: []room.Rules{rules}, Rooms: map[string]room.Config{"arena": settings}, Seed: seed})
		if shots, hits := duel(&match{game, t, rules}); shots < 60 || hits != 0 {
			t.Errorf("seed %d, with no rewind: %d of %d shots hit", seed, hits, shots)
		}
	}
}
