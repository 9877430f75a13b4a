//go:build linux

package main

import (
	"math"
	"os"
	"strconv"

	"github.com/vicinity-runtime/vicinity/room"
	"github.com/vicinity-runtime/vicinity/server"
)

// walkersVariable tells a server how many walkers of its own to put among the players.
const walkersVariable = "BENCH_WALKERS"

// headings is the room's state: the direction of each walker, in the order of spawning.
type headings []float64

// game has no code at all unless the scenario has walkers.
func game() server.Game {
	count, err := strconv.Atoi(os.Getenv(walkersVariable))
	if err != nil || count == 0 {
		return server.Game{}
	}
	return server.Game{Rooms: []room.Rules{&room.Type[headings]{
		Name: "walk",
		Create: func(h *headings, r *room.Room, _ room.Data) error {
			side, random := r.Config().Bounds.Max.X, r.Rand()
			for range count {
				r.Spawn("walker", room.Vec{X: random.Float64() * side, Z: random.Float64() * side}).SetAppearance(uint8(random.Uint32()))
				*h = append(*h, random.Float64()*2*math.Pi)
			}
			return nil
		},
		Join: func(_ *headings, r *room.Room, p *room.Player) { p.Entity().SetAppearance(uint8(r.Rand().Uint32())) },
		Tick: walk,
	}}}
}

// walk moves the walkers as the players move: at 6 m/s, with a slowly turning heading.
func walk(h *headings, r *room.Room) {
	side, i := r.Config().Bounds.Max.X, 0
	for e := range r.Entities() {
		if e.Player() != nil {
			continue
		}
		heading := &(*h)[i]
		i++
		*heading += (r.Rand().Float64() - 0.5) * 4 * r.Dt()
		sin, cos := math.Sincos(*heading)
		to := e.Position().Add(room.Vec{X: sin, Z: cos}.Scale(6 * r.Dt()))
		if to.X < 0 || to.X > side || to.Z < 0 || to.Z > side {
			*heading += math.Pi
			continue
		}
		e.MoveTo(to)
		e.SetRotation(room.Rotation{Y: *heading})
	}
}
