package room_test

import (
	"hash/crc32"
	"math"
	"testing"

	"github.com/vicinity-runtime/vicinity/internal/sched"
	"github.com/vicinity-runtime/vicinity/room"
)

// Under -race this also shows that senders share nothing that they write.
func TestClientsGetTheSameBytesWhateverTheWorkers(t *testing.T) {
	backwards := func(parts int, work func(int)) {
		for part := range parts {
			work(parts - 1 - part)
		}
	}
	play := func(parallel func(int, func(int))) (sums []uint32) {
		c := newCrowd(t, 520, 100, festival, func(spec *room.Spec) {
			// Views end within the map, and do not fit their budget.
			spec.Parallel, spec.Config.View.Radius, spec.Config.Bandwidth = parallel, 40, 4400
		})
		for _, w := range c.walkers {
			w.sum = crc32.NewIEEE()
		}
		for tick := range 25 {
			must(t, c.driver.Do(func(r *room.Room) error {
				for e := range r.Entities() {
					switch (int(e.ID()) + tick) % 40 {
					case 0:
						e.Props().Set("tick", tick)
						e.SendToWatchers("hello", tick)
					case 1:
						e.Teleport(room.Vec{X: math.Mod(e.Position().X+30, 100), Z: e.Position().Z})
					case 2:
						if p := e.Player(); p != nil {
							torch := r.Spawn("torch", e.Position())
							torch.SetOwner(p)
							torch.Attach(e, room.Vec{Y: 1}, room.Rotation{})
						}
					case 3:
						if e.Player() != nil {
							e.Attach(r.Spawn("bench", e.Position()), room.Vec{}, room.Rotation{})
						}
					}
				}
				r.Spawn("litter", room.Vec{X: float64(4 * tick), Z: 50}).Props().Set("age", tick)
				return nil
			}))
			c.run(1)
		}
		for _, w := range c.walkers {
			sums = append(sums, w.sum.Sum32())
		}
		return sums
	}
	alone, uses := play(nil), 0
	equal(t, "what players get from parts in reverse", play(backwards), alone)
	equal(t, "what players get from several cores", play(func(parts int, work func(int)) {
		uses++
		sched.Parallel(parts, work)
	}), alone)
	equal(t, "the times that views and sending were spread", uses, 2*25)
}
