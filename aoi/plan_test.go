package aoi

import (
	"math/rand/v2"
	"testing"
)

// Two halves of a dense crowd march through each other, so that pairs close and part as fast as any
// can and use up all the leeway of each plan.
func TestAPlanHoldsToTheEndOfItsLeeway(t *testing.T) {
	const people, sensors, radius, step = 2000, 40, 10, 0.04
	rng := rand.New(rand.NewPCG(9, 10))
	s := mustNew(t, Config{})
	at := make([]Vec, people)
	for e := range at {
		at[e] = Vec{X: 22 * rng.Float64(), Z: 12 * rng.Float64()}
		if mustAdd(t, s, at[e]); e < sensors {
			must(t, errOf(s.AddSensor(Entity(e), Range{Enter: radius})))
		}
	}
	var seen [sensors][people]bool
	for tick := range 25 {
		for e := range at {
			at[e].X += step * float64(e%2*2-1)
			must(t, s.Move(Entity(e), at[e]))
		}
		if tick%6 == 5 {
			at[people-1].Z = 12 - at[people-1].Z
			at[people-2].X = 22 - at[people-2].X
			must(t, s.Move(people-1, at[people-1]))
			must(t, s.Move(people-2, at[people-2]))
		}
		for _, ev := range s.Update() {
			seen[ev.Sensor][ev.Entity] = ev.Enter
		}
		for id := range sensors {
			inView := 0
			for e := range at {
				if want := e != id && dist2(&at[id], &at[e]) <= radius*radius; seen[id][e] != want {
					t.Fatalf("tick %d: the events say that %d sees %d: %v", tick, id, e, !want)
				} else if want {
					inView++
				}
			}
			if got := len(s.View(Sensor(id), nil)); got != inView {
				t.Fatalf("tick %d: the view of %d has %d entities, want %d", tick, id, got, inView)
			}
		}
	}
}
