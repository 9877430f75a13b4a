package sim_test

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"runtime"
	"testing"

	"github.com/vicinity-runtime/vicinity/client"
	"github.com/vicinity-runtime/vicinity/internal/testkit/sim"
	"github.com/vicinity-runtime/vicinity/room"
	"github.com/vicinity-runtime/vicinity/world"
)

var (
	seeds   = flag.Uint64("seeds", 300, "how many seeds the world simulation runs")
	oneSeed = flag.Uint64("seed", 0, "the only seed that the world simulation runs")
)

// run is one seed's world.
type run struct {
	t    *testing.T
	seed uint64
	rand *rand.Rand
	sim  *sim.Sim
	// crowded views do not fit their byte budget. calm stops everything that game code does at random.
	crowded, calm bool
	// capped views have the nearest few, and a crowd.
	capped bool

	actors    []*actor
	halfOpen  []*sim.Link
	rooms     map[string]*truth
	instances map[int]*truth
	seated    map[string]*truth
	applied   map[string][]int
	// poseBefore has the number of the pose that went ahead of each command.
	poseBefore map[sentCommand]uint64

	// stalled is for how many more ticks the server does nothing.
	stalled int

	seatsChecked, ordersChecked, membersChecked int
}

func (w *run) check(ok bool, format string, args ...any) {
	if !ok {
		w.t.Fatalf("at %v: %s\nreplay with: go test ./internal/testkit/sim -run World -seed %d", w.sim.Now(), fmt.Sprintf(format, args...), w.seed)
	}
}

func (w *run) must(err error) { w.check(err == nil, "%v", err) }

func (w *run) chance(p float64) bool { return w.rand.Float64() < p }

func (w *run) somewhere() room.Vec {
	return room.Vec{X: w.rand.Float64() * side, Z: w.rand.Float64() * side}
}

// step is mostly small, and sometimes large enough for each wider form of record.
func (w *run) step() room.Vec {
	return room.Vec{X: w.rand.NormFloat64(), Z: w.rand.NormFloat64()}.Scale([]float64{0.2, 0.2, 1, 6}[w.rand.IntN(4)])
}

func (w *run) someRoom() (roomType, id string) {
	roomType = roomTypes[w.rand.IntN(len(roomTypes))]
	return roomType, []string{"", "", roomType + "-1"}[w.rand.IntN(3)]
}

func (w *run) advance() {
	if w.chance(0.01) && !w.calm {
		w.stalled = w.rand.IntN(30)
	}
	if w.stalled > 0 && !w.calm {
		w.stalled--
		w.sim.Stall()
	} else {
		w.sim.Step()
	}
	for _, a := range w.actors {
		a.observe()
	}
}

func simulate(t *testing.T, seed uint64) *run {
	w := &run{
		t: t, seed: seed, rand: rand.New(rand.NewPCG(seed, 0)), crowded: seed%16 == 0, capped: seed%3 == 0,
		rooms: map[string]*truth{}, instances: map[int]*truth{}, seated: map[string]*truth{}, applied: map[string][]int{},
		poseBefore: map[sentCommand]uint64{},
	}
	var err error
	if w.sim, err = sim.New(w.options(), seed, w.must); err != nil {
		t.Fatal(err)
	}
	for i := range 5 {
		a := &actor{w: w, id: fmt.Sprint("p", i)}
		a.login()
		w.actors = append(w.actors, a)
	}
	for range 60 + w.rand.IntN(60) {
		for _, a := range w.actors {
			a.misbehave()
			a.act()
		}
		if len(w.halfOpen) > 0 && w.chance(0.1) {
			w.halfOpen[0].Cut()
			w.halfOpen = w.halfOpen[1:]
		}
		w.advance()
	}
	w.heal()
	for _, a := range w.actors {
		a.converged()
	}
	if w.capped {
		// A crowd is the last to recover, and may have to share a small budget.
		for range 4 {
			w.heal()
		}
		for _, a := range w.actors {
			a.crowdConverged()
		}
	}
	w.shutDown()
	return w
}

// heal gives the world a second with every link working, and nothing new happening.
func (w *run) heal() {
	w.calm = true
	for range 20 {
		for _, a := range w.actors {
			if a.Conditions = (sim.Conditions{}); a.Link.Dead() {
				a.redial()
			}
		}
		w.advance()
	}
}

func (w *run) shutDown() {
	w.sim.Close()
	for _, a := range w.actors {
		a.Link.Cut()
	}
	for _, l := range w.halfOpen {
		l.Cut()
	}
	w.sim.Flush()
	w.check(len(w.seated)+len(w.rooms)+w.sim.World.RoomCount()+w.sim.Gateway.Sessions() == 0,
		"%d seats, %d rooms, %d listed rooms and %d sessions outlive the world", len(w.seated), len(w.rooms), w.sim.World.RoomCount(), w.sim.Gateway.Sessions())
}

// TestWorldKeepsItsPromises runs joins, leaves, moves, transfers, kicks, drops, resumes and
// second logins over links that lose a quarter or all of their datagrams, double and reorder them, stall
// and are slow, on a server that stalls too.
func TestWorldKeepsItsPromises(t *testing.T) {
	if *oneSeed != 0 {
		simulate(t, *oneSeed)
		return
	}
	shards := uint64(runtime.GOMAXPROCS(0))
	for shard := range shards {
		t.Run(fmt.Sprint("shard", shard), func(t *testing.T) {
			t.Parallel()
			runs, seats, orders := 0, 0, 0
			for seed := 1 + shard; seed <= *seeds; seed += shards {
				w := simulate(t, seed)
				runs, seats, orders = runs+1, seats+w.seatsChecked, orders+w.ordersChecked
			}
			if seats < 2*runs || orders < 10*runs {
				t.Errorf("only %d seats and %d commands after a move were there to check in %d runs", seats, orders, runs)
			}
		})
	}
}

func TestSeedReplaysExactly(t *testing.T) {
	story := func() string {
		w := simulate(t, 7)
		return fmt.Sprint(w.applied, w.instances[1].trails, w.rand.Uint64())
	}
	if first, second := story(), story(); first != second {
		t.Fatal("one seed gave two different runs")
	}
}

func TestStalledReliableChannelDoesNotStallPoses(t *testing.T) {
	var ball *room.Entity
	o := world.DefaultOptions()
	o.Types = []room.Rules{&room.Type[struct{}]{
		Name: "test",
		Create: func(_ *struct{}, r *room.Room, _ room.Data) error {
			ball = r.Spawn("ball", room.Vec{})
			return nil
		},
		Tick: func(_ *struct{}, r *room.Room) {
			ball.MoveTo(room.Vec{X: float64(r.Tick() % 50)})
			ball.Props().Set("tick", r.Tick())
			r.Spawn("litter", room.Vec{})
		},
	}}
	s, err := sim.New(o, 1, func(err error) { t.Error(err) })
	if err != nil {
		t.Fatal(err)
	}
	c := s.NewClient(room.Identity{ID: "ada"}, client.Options{})
	c.Dial()
	s.Flush()
	c.Join("test", client.JoinOptions{}, func(client.Room, error) {})
	s.Flush()
	s.Step()
	c.Conditions.Stalled = true
	for range 100 {
		if s.Step(); len(c.Entities()) != 2 || c.Entities()[0].Position != ball.Position() {
			t.Fatalf("the ball is at %v, and the client has %v", ball.Position(), c.Entities())
		}
	}
}
