package aoi

import (
	"math/rand/v2"
	"slices"
	"testing"
)

// Two halves of a dense crowd march through each other, so that pairs close and part as fast as any
// can and use up all the leeway of each plan. Some change their range in the middle of one, and
// once a whole crowd jumps.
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
	radii := slices.Repeat([]float64{radius}, sensors)
	var seen [sensors][people]bool
	for tick := range 25 {
		for e := range at {
			at[e].X += step * float64(e%2*2-1)
			must(t, s.Move(Entity(e), at[e]))
		}
		for e := people / 2; tick == 20 && e < people; e++ {
			at[e].X = 22 - at[e].X
			must(t, s.Move(Entity(e), at[e]))
		}
		if tick%4 == 3 {
			radii[tick] = 5
			must(t, s.SetRange(Sensor(tick), Range{Enter: radii[tick]}))
		}
		for _, ev := range s.Update() {
			seen[ev.Sensor][ev.Entity] = ev.Enter
		}
		for id := range sensors {
			inView := 0
			for e := range at {
				if want := e != id && dist2(&at[id], &at[e]) <= radii[id]*radii[id]; seen[id][e] != want {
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
