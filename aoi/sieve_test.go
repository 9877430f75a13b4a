package aoi

import (
	"math"
	"math/rand/v2"
	"testing"
)

// Steps far too small for a float32 must still be caught when they cross a radius.
func TestBothSievesCatchTheSmallestCrossing(t *testing.T) {
	for _, portable := range []bool{false, true} {
		for _, origin := range []float64{0, 12345.678, -1e7, 1e11} {
			rng := rand.New(rand.NewPCG(3, 4))
			s := mustNew(t, Config{})
			s.grid.portable = portable
			centre := Vec{origin, origin, origin}
			mustWatch(t, s, centre, Range{Enter: 100, Leave: 100.01})
			var directions []Vec
			for range 203 {
				x, y, z := rng.NormFloat64(), rng.NormFloat64(), rng.NormFloat64()
				length := math.Sqrt(x*x + y*y + z*z)
				directions = append(directions, Vec{x / length, y / length, z / length})
				mustAdd(t, s, plus(centre, Vec{X: 999}))
			}
			hair := max(1e-9, math.Abs(origin)*1e-15)
			for i, distance := range []float64{100 + hair, 100 + 2*hair, 100 - hair, 100.01 - hair, 100.01 + hair} {
				for n, d := range directions {
					must(t, s.Move(Entity(n+1), plus(centre, Vec{d.X * distance, d.Y * distance, d.Z * distance})))
				}
				if got, want := len(s.Update()), []int{0, 0, 203, 0, 203}[i]; got != want {
					t.Errorf("portable %v, origin %v, distance %v: %d events, want %d", portable, origin, distance, got, want)
				}
			}
		}
	}
}
