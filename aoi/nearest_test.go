package aoi

import (
	"math"
	"math/rand/v2"
	"testing"
)

// The chooser's picks hold every entity that has competed for a place at once, so their capacity shows how far a search went.
func TestACappedViewConsidersFewEntitiesAtAnyDensity(t *testing.T) {
	const entities, limit = 3000, 10
	for _, side := range []float64{0, 1e-6, 1, 100} {
		s, rng := mustNew(t, Config{}), rand.New(rand.NewPCG(1, 2))
		for range entities {
			mustWatch(t, s, Vec{X: rng.Float64() * side, Z: rng.Float64() * side}, Range{Enter: 300, Limit: limit})
		}
		if events := len(s.Update()); events != entities*limit {
			t.Errorf("on a square of %v there are %d events, want %d", side, events, entities*limit)
		}
		if most := cap(s.lister.chooser.picks); most > 10*limit {
			t.Errorf("on a square of %v, %d entities competed for %d places", side, most, limit)
		}
	}
}

func TestTheTreeDividesPointsThatAreOneRoundingApart(t *testing.T) {
	s := mustNew(t, Config{})
	for i := range 10 * leafSize {
		at := Vec{X: 0.1}
		if i%50 == 0 {
			at.X = math.Nextafter(at.X, float64(i%100))
		}
		mustAdd(t, s, at)
	}
	_, id := mustWatch(t, s, Vec{X: 0.1}, Range{Enter: 1, Limit: 2})
	s.Update()
	wantSet(t, "the view", s.View(id, nil), 1, 2)
}

func TestMarksSurviveTheirCounterWrapping(t *testing.T) {
	trial := newTrial(t, "grid", terrains()[3], 1)
	const nearTheEnd = math.MaxUint32 - 100
	trial.space.lister.chooser.round = nearTheEnd
	trial.run(15)
	if round := trial.space.lister.chooser.round; round >= nearTheEnd {
		t.Errorf("the counter is at %d, and has not wrapped", round)
	}
}
