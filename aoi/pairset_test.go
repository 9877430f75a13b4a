package aoi

import (
	"math/rand/v2"
	"testing"
)

func TestAPairSetAgreesWithAMapAsItGrowsAndShrinks(t *testing.T) {
	rng := rand.New(rand.NewPCG(7, 8))
	var set pairSet
	want := map[pair]bool{}
	for _, share := range []float64{0.9, 0.5, 0} {
		for range 60000 {
			p := pairOf(Sensor(rng.IntN(80)), Entity(rng.IntN(80)))
			if set.has(p) != want[p] {
				t.Fatalf("has(%x) = %v", p, !want[p])
			}
			want[p] = rng.Float64() < share
			set.set(p, want[p])
		}
	}
	if len(set.slots) > 4096 {
		t.Errorf("%d slots are kept for %d pairs", len(set.slots), set.count)
	}
}
