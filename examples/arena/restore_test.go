package main

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/vicinity-runtime/vicinity/room"
	"github.com/vicinity-runtime/vicinity/room/roomtest"
)

// describe returns the game's state, the scores and every entity, unrounded.
func (m *match) describe() string {
	var out strings.Builder
	m.Do("pit", func(r *room.Room) {
		state, err := json.Marshal(m.rules.State(r))
		if err != nil {
			m.t.Error(err)
		}
		var scores []standing
		r.Props().Get("scores", &scores)
		fmt.Fprintln(&out, r.Now(), string(state), scores)
		for e := range r.Entities() {
			fmt.Fprintln(&out, e.ID(), e.Kind(), e.Position(), e.Rotation(), e.Visibility(), hitPoints(e), e.Props().Get("awake", new(bool)))
		}
	})
	return out.String()
}

func TestRestoredArenaContinuesIdentically(t *testing.T) {
	plain, restored := newMatch(t, 7), newMatch(t, 7)
	var pairs [][2]*roomtest.Player
	for _, id := range []string{"ada", "bob", "cy"} {
		pairs = append(pairs, [2]*roomtest.Player{plain.enter(id), restored.enter(id)})
	}
	random := rand.New(rand.NewPCG(1, 2))
	for tick := range int(roundTime.Seconds()+10) * 20 {
		if tick%13 == 12 {
			restored.SaveAndRestore("pit")
		}
		for i, pair := range pairs {
			// Each goes for the same thing for two seconds, with unsteady hands.
			in := input{Fire: random.IntN(4) == 0}
			others := pair[0].Smoothed()
			if e := others[(tick/40+i*3)%len(others)]; e.Kind != "portal" {
				at := pair[0].Self().Position
				in.Move, in.Aim = arenaLevel.waypoint(at, e.Position).Sub(at), e.Position.Add(room.Vec{X: random.Float64() - 0.5})
			}
			plain.press(pair[0], in)
			restored.press(pair[1], in)
		}
		plain.Step(1)
		restored.Step(1)
		if want, got := plain.describe(), restored.describe(); got != want {
			t.Fatalf("tick %d, never restored:\n%s\nrestored:\n%s", tick, want, got)
		}
	}

	kills := map[int]int{}
	for _, message := range pairs[0][1].Messages("hit") {
		var h hit
		if err := message.Decode(&h); err != nil {
			t.Fatal(err)
		}
		kills[h.Points]++
	}
	if kills[guardPoints] < 5 || kills[playerPoints] < 5 || len(pairs[0][1].Messages("notice")) != 1 {
		t.Errorf("too quiet a game to show anything: hits by points %v", kills)
	}
	if want, got := len(pairs[0][0].Messages("hit")), len(pairs[0][1].Messages("hit")); got != want {
		t.Errorf("ada heard of %d hits across restores, and of %d without", got, want)
	}
}
