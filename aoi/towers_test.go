package aoi

import (
	"math/rand/v2"
	"testing"
)

func TestTowersReachTheLargestRadiusOfAClass(t *testing.T) {
	rng := rand.New(rand.NewPCG(11, 12))
	towers, grid := mustNew(t, Config{Index: "towers"}), mustNew(t, Config{})
	for range 1000 {
		at := Vec{X: 100*rng.Float64() - 50, Z: 100*rng.Float64() - 50}
		mustWatch(t, towers, at, Range{Enter: 15.999})
		mustWatch(t, grid, at, Range{Enter: 15.999})
	}
	if got, want := len(towers.Update()), len(grid.Update()); got != want {
		t.Errorf("towers finds %d pairs, and grid %d", got, want)
	}
}
