package aoi_test

import (
	"fmt"

	"github.com/vicinity-runtime/vicinity/aoi"
)

func Example() {
	space, _ := aoi.New(aoi.Config{})
	player, _ := space.Add(aoi.Vec{})
	view, _ := space.AddSensor(player, aoi.Range{Enter: 100, Leave: 110})
	wolf, _ := space.Add(aoi.Vec{X: 200})

	for _, x := range []float64{105, 95, 105, 115} {
		_ = space.Move(wolf, aoi.Vec{X: x})
		events := space.Update()
		fmt.Println(x, events, space.Sees(view, wolf))
	}
	// Output:
	// 105 [] false
	// 95 [{0 1 true}] true
	// 105 [] true
	// 115 [{0 1 false}] false
}
