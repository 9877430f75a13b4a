package room_test

import (
	"context"
	"fmt"
	"hash"
	"math"
	"math/rand/v2"
	"runtime"
	"testing"
	"time"

	"github.com/vicinity-runtime/vicinity/internal/sched"
	"github.com/vicinity-runtime/vicinity/internal/testkit/allpairs"
	"github.com/vicinity-runtime/vicinity/internal/voice/earshot"
	"github.com/vicinity-runtime/vicinity/internal/wire"
	"github.com/vicinity-runtime/vicinity/room"
)

// crowd is a room of walkers whose clients are as cheap as can be, and prepare their reports outside the timed tick.
type crowd struct {
	driver  *room.Driver
	walkers []*walker
	side    float64
	tick    uint64
	rand    *rand.Rand
}

type walker struct {
	at      wire.Vec
	heading float64
	report  wire.Batch
	bytes   int
	tick    *uint64
	// out and queue stand for the transport's buffers, so that the tick pays for its copies.
	out, queue []byte
	// sum, if set, is given every byte.
	sum hash.Hash32
}

func (w *walker) Receive() (reports, commands wire.Batch) { return w.report, nil }
func (w *walker) SendText([]byte)                         {}
func (w *walker) SendBinary(p []byte)                     { w.SendDatagram(p) }
func (w *walker) SendDatagram(p []byte)                   { w.out = w.take(w.out[:0], p) }
func (w *walker) QueueDatagram(p []byte)                  { w.queue = w.take(w.queue, p) }
func (w *walker) Features() wire.Features                 { return wire.AllFeatures }
func (w *walker) Now() time.Time                          { return time.Unix(0, int64(*w.tick)*int64(50*time.Millisecond)) }
func (w *walker) Unsent() int                             { return 0 }
func (w *walker) LeastWindow() int                        { return math.MaxInt32 }
func (w *walker) Voice() earshot.Voice                    { return nil }
func (w *walker) Blocklist() *wire.Blocklist              { return nil }
func (w *walker) Close(code, message string)              { panic(code + ": " + message) }

func (w *walker) take(buffer, p []byte) []byte {
	w.bytes += len(p)
	if w.sum != nil {
		w.sum.Write(p)
	}
	return append(buffer, p...)
}

// onEveryCore is what a world gives its rooms, so that -cpu 1,2 compares one core with two.
func onEveryCore(spec *room.Spec) {
	if runtime.GOMAXPROCS(0) > 1 {
		spec.Parallel = sched.Parallel
	}
}

// strict is an environment in which nothing may go wrong.
type strict struct{}

func (strict) Post(string, string, wire.Payload) error { return nil }
func (strict) Start(func(context.Context) func())      {}
func (strict) Publish(room.Info)                       {}
func (strict) Closed()                                 {}
func (strict) Refused(code string)                     { panic(code) }
func (strict) Fault(err error)                         { panic(err) }

// festival is the view of the scenario of that name, whose 10,000 walkers are on a square of 200.
func festival(spec *room.Spec) {
	spec.Config.View.Radius, spec.Config.View.MaxVisible = 300, 50
	spec.Config.View.CrowdRate = 1
}

func newCrowd(tb testing.TB, players int, side float64, changes ...func(*room.Spec)) *crowd {
	cfg := room.DefaultConfig()
	cfg.MaxPlayers, cfg.MaxSpeed, cfg.Bounds = players, 12, &room.Box{Max: room.Vec{X: side, Z: side}}
	cfg.Spawn = map[string]room.Box{"default": *cfg.Bounds}
	spec := room.Spec{Rules: &room.Type[struct{}]{Name: "crowd"}, Config: cfg, Limits: room.DefaultLimits(), TickRate: 20, Env: strict{}}
	for _, change := range changes {
		change(&spec)
	}
	driver, err := room.NewDriver(spec)
	must(tb, err)
	c := &crowd{driver: driver, side: side, rand: rand.New(rand.NewPCG(1, 2))}
	appearances := rand.New(rand.NewPCG(3, 4))
	for i := range players {
		p, err := driver.Reserve(room.Applicant{Identity: room.Identity{ID: fmt.Sprintf("guest-%010d", i), Name: fmt.Sprint("walker ", i)}})
		must(tb, err)
		must(tb, driver.Seat(p, nil))
		w := &walker{at: wire.Vec(p.Entity().Position()), heading: c.rand.Float64() * 2 * math.Pi, out: make([]byte, 0, wire.MaxDatagram)}
		w.tick = &c.tick
		p.Entity().SetAppearance(uint8(appearances.Uint32()))
		must(tb, driver.Attach(p, room.Attachment{Link: w, Epoch: 1}))
		c.walkers = append(c.walkers, w)
	}
	return c
}

// walk moves everyone at 6 m/s with a slowly turning heading. Acks come two ticks late, as at a round trip of 100 ms.
func (c *crowd) walk() {
	var scratch [wire.MaxDatagram]byte
	acked := max(c.tick, 2) - 2
	c.tick++
	for _, w := range c.walkers {
		w.queue = w.queue[:0]
		w.heading += (c.rand.Float64() - 0.5) * 0.2
		sin, cos := math.Sincos(w.heading)
		if x, z := w.at.X+0.3*sin, w.at.Z+0.3*cos; x < 0 || x > c.side || z < 0 || z > c.side {
			w.heading += math.Pi
		} else {
			w.at.X, w.at.Z = x, z
		}
		w.report = w.report[:0].Append(wire.AppendReportFor(w.Features(), scratch[:0], &wire.Report{
			Epoch: 1, Acks: wire.Acks{Snapshot: acked, History: math.MaxUint32, Frame: acked},
			Body: wire.BodyPose, Number: c.tick, Position: w.at, Rotation: wire.Rotation{Y: w.heading},
		}))
	}
}

func (c *crowd) run(ticks int) {
	for range ticks {
		c.walk()
		c.driver.Step()
	}
}

// BenchmarkWholeTick times reports in, views, frames and snapshots out, against the all-pairs baseline on the same positions.
func BenchmarkWholeTick(b *testing.B) { newCrowd(b, 10000, 2000, onEveryCore).timeAgainstAllPairs(b) }

// BenchmarkFestival is BenchmarkWholeTick with all 10,000 players in sight of each other. Its baseline is that
// benchmark's too: on these positions, all pairs would take several times as long.
func BenchmarkFestival(b *testing.B) {
	newCrowd(b, 10000, 200, festival, onEveryCore).timeAgainstAllPairs(b)
}

// timeAgainstAllPairs gives the baseline the walkers' positions as they would be on a square of 2,000.
func (c *crowd) timeAgainstAllPairs(b *testing.B) {
	c.run(40)
	before, scale := c.bytesSent(), 2000/c.side
	var baseline allpairs.Baseline
	var baselineTime time.Duration
	baselines, positions := 0, make([][3]float64, len(c.walkers))
	for i := 0; b.Loop(); i++ {
		b.StopTimer()
		if c.walk(); i%50 == 0 {
			for j, w := range c.walkers {
				positions[j] = [3]float64{w.at.X * scale, w.at.Y, w.at.Z * scale}
			}
			start := time.Now()
			baseline.Tick(positions, 100)
			baselineTime += time.Since(start)
			baselines++
		}
		b.StartTimer()
		c.driver.Step()
	}
	b.ReportMetric(b.Elapsed().Seconds()/float64(b.N)/(baselineTime.Seconds()/float64(baselines)), "x-allpairs")
	b.ReportMetric(float64(c.bytesSent()-before)/float64(b.N*len(c.walkers))*20/1000, "KB/s/player")
}

// BenchmarkEveryCore times the ticks of those two rooms on every core, against the same on one. The rooms take turns, so
// that a slow moment of the machine falls on both.
func BenchmarkEveryCore(b *testing.B) {
	for _, s := range []struct {
		name   string
		side   float64
		change func(*room.Spec)
	}{{"walkers", 2000, func(*room.Spec) {}}, {"festival", 200, festival}} {
		b.Run(s.name, func(b *testing.B) {
			rooms := [2]*crowd{newCrowd(b, 10000, s.side, s.change), newCrowd(b, 10000, s.side, s.change, onEveryCore)}
			b.ReportMetric(timeInTurns(b, rooms), "x-one-core")
		})
	}
}

// timeInTurns returns the time of the first room's ticks, as a multiple of the second's.
func timeInTurns(b *testing.B, rooms [2]*crowd) float64 {
	var took [2]time.Duration
	for _, c := range rooms {
		c.run(40)
	}
	for b.Loop() {
		for i, c := range rooms {
			c.walk()
			start := time.Now()
			c.driver.Step()
			took[i] += time.Since(start)
		}
	}
	return took[0].Seconds() / took[1].Seconds()
}

func (c *crowd) bytesSent() (sum int) {
	for _, w := range c.walkers {
		sum += w.bytes
	}
	return sum
}

// BenchmarkHidden times the tick of 500 players among 2,000 hidden entities, against that among 2,000 visible ones.
func BenchmarkHidden(b *testing.B) {
	var rooms [2]*crowd
	for i, visibility := range []room.Visibility{room.Hidden, room.Normal} {
		c := newCrowd(b, 500, 500)
		must(b, c.driver.Do(func(r *room.Room) error {
			for range 2000 {
				r.Spawn("mine", room.Vec{X: c.rand.Float64() * c.side, Z: c.rand.Float64() * c.side}).SetVisibility(visibility)
			}
			return nil
		}))
		rooms[i] = c
	}
	b.ReportMetric(timeInTurns(b, rooms), "x-visible")
}

// BenchmarkScenario is for profiling: the rooms of `make bench`, without sockets.
func BenchmarkScenario(b *testing.B) {
	for _, s := range []struct {
		name    string
		players int
		side    float64
	}{{"rooms", 50, 100}, {"field", 1000, 2000}, {"town", 500, 500}, {"siege", 1000, 100}} {
		b.Run(s.name, func(b *testing.B) {
			c := newCrowd(b, s.players, s.side)
			c.run(40)
			before := c.walkers[0].bytes
			for b.Loop() {
				b.StopTimer()
				c.walk()
				b.StartTimer()
				c.driver.Step()
			}
			b.ReportMetric(float64(b.Elapsed())/float64(b.N*s.players), "ns/player")
			b.ReportMetric(float64(c.walkers[0].bytes-before)/float64(b.N), "B/player")
		})
	}
}

func TestSteadyTickAllocatesNothing(t *testing.T) {
	if underRace() {
		t.Skip("the race detector allocates")
	}
	// The first has enters and leaves on every tick, and the second is over the byte budget. The third has a cap.
	for _, c := range []*crowd{newCrowd(t, 100, 300), newCrowd(t, 260, 50), newCrowd(t, 260, 50, festival)} {
		c.run(300)
		if allocations := testing.AllocsPerRun(200, func() { c.run(1) }); allocations != 0 {
			t.Errorf("%d walkers: %v allocations per tick", len(c.walkers), allocations)
		}
	}
}
