package aoi

import (
	"math"
	"math/rand/v2"
	"testing"
)

func TestATableFindsEveryPointOfARingOnce(t *testing.T) {
	rng := rand.New(rand.NewPCG(5, 6))
	var tb table
	for trial := range 200 {
		// From one crowd to a few far-flung ones, flat or tall, so that cells wrap and rings are hollow.
		width, height := math.Pow(10, 3*rng.Float64()), float64(rng.IntN(3))*5
		points := make([]Vec, 1+rng.IntN(1500))
		for i := range points {
			points[i] = Vec{width * rng.NormFloat64(), width * rng.Float64(), height * rng.Float64()}
			points[i].X += 1e5 * float64(i%(1+trial%3))
		}
		slots := tb.build(points, 20)
		for range 10 {
			at, outer := plus(points[rng.IntN(len(points))], Vec{rng.NormFloat64(), 9 * rng.NormFloat64(), 1}), 40*rng.Float64()
			inner := outer * rng.Float64()
			found := make([]int, len(points))
			for _, sp := range tb.around(&at, outer, inner, nil) {
				for slot := sp.from; slot < sp.to; slot++ {
					found[slot]++
				}
			}
			for i, slot := range slots {
				if d := math.Sqrt(dist2(&at, &points[i])); found[slot] > 1 || found[slot] == 0 && inner <= d && d <= outer {
					t.Fatalf("trial %d: a point at %v in a ring of %v to %v was found %d times", trial, d, inner, outer, found[slot])
				}
			}
		}
	}
}
