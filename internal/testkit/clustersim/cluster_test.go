package clustersim

import (
	"context"
	"flag"
	"fmt"
	"hash"
	"hash/fnv"
	"math/rand/v2"
	"os"
	"reflect"
	"slices"
	"testing"
	"testing/cryptotest"
	"time"

	"github.com/rs/zerolog"
	"go.uber.org/goleak"

	"github.com/vicinity-runtime/vicinity/internal/sched"
	"github.com/vicinity-runtime/vicinity/internal/store/document"
	"github.com/vicinity-runtime/vicinity/world"
)

var (
	seeds     = flag.Uint64("seeds", 1, "how many seeds the cluster simulation runs")
	firstSeed = flag.Uint64("from", 1, "the first of those seeds")
	keepGoing = flag.Bool("all", false, "go on after a seed has failed")
	oneSeed   = flag.Uint64("seed", 0, "the only seed that the cluster simulation runs, with its story and the nodes' logs")
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

func TestClusterKeepsItsInvariants(t *testing.T) {
	if *oneSeed != 0 {
		simulate(t, *oneSeed)
		return
	}
	for seed := *firstSeed; seed < *firstSeed+*seeds && (*keepGoing || !t.Failed()); seed++ {
		simulate(t, seed)
	}
}

func TestASeedReplaysItsRun(t *testing.T) {
	stories := map[uint64]bool{}
	for seed := uint64(1); seed <= max(1, *seeds/50); seed++ {
		story := simulate(t, seed)
		if again := simulate(t, seed); again != story || stories[story] {
			t.Fatalf("seed %d ran as %x and then as %x, and must run the same twice and unlike any other", seed, story, again)
		}
		stories[story] = true
	}
}

// run is one seed's cluster.
type run struct {
	seed  uint64
	rand  *rand.Rand
	tasks *sched.Stepped
	// net is the process of everything but the nodes: the network, the store and the players.
	net *sched.Process
	log zerolog.Logger
	// story is a hash of all that has been noted.
	story   hash.Hash64
	failure string

	// alone is a run of one server with no cluster. One that is not stormy loses no node and no message, and is held to more.
	alone, stormy, healed bool
	weather               weather
	slowness              time.Duration
	outage                bool
	// keepEvents is for a test that takes each client's events.
	keepEvents bool
	// adaptWorld, if set, changes the options of each node as it starts.
	adaptWorld func(*world.Options)
	// afterWrite, if set, is told of each change to the store, before its node is.
	afterWrite func(*node)

	store   document.Memory
	earlier map[string]revised // the value of each key before its latest
	leases  map[string]lease
	calls   map[string]int // by method
	nodes   []*node
	players []*player
	// abandoned has connections whose server has yet to notice that their client is gone.
	abandoned []*connection
	numbers   int
	truth
}

const (
	stepTime = 100 * time.Millisecond
	playTime = 20 * time.Second
	// healTime is generous: a join may wait out a lease, then the rest of its retries, and then a seat whose client never came.
	healTime = 90 * time.Second
)

// simulate returns a hash of everything that happened.
func simulate(t *testing.T, seed uint64) uint64 {
	// Ids, secrets and tickets come from crypto/rand.
	cryptotest.SetGlobalRandom(t, seed)
	r := newRun(seed)
	r.begin()
	defer r.end()
	for _, phase := range []func(){r.play, r.heal, r.restartAll} {
		phase()
		if r.failure != "" {
			t.Errorf("%s\nreplay with: go test ./internal/testkit/clustersim -run Invariants -seed %d", r.failure, seed)
			break
		}
	}
	return r.story.Sum64()
}

func newRun(seed uint64) *run {
	r := &run{
		seed: seed, rand: rand.New(rand.NewPCG(seed, 1)), tasks: sched.NewStepped(seed), log: zerolog.Nop(), story: fnv.New64a(),
		earlier: map[string]revised{}, leases: map[string]lease{}, calls: map[string]int{}, nodes: make([]*node, 3),
		truth: truth{
			rooms: map[string]storedRoom{}, records: map[string]storedRecord{},
			parcels: map[string]storedParcel{}, called: map[int]bool{},
			ids: map[string]string{}, durable: map[string][]int{},
			savedSince: map[string]int{}, inRoom: map[string]string{}, letters: map[string]int{},
		},
	}
	r.net = r.tasks.NewProcess()
	if *oneSeed != 0 {
		r.log = zerolog.New(os.Stdout).Level(zerolog.InfoLevel)
	}
	r.alone, r.stormy = r.chance(0.1), r.chance(0.85)
	r.slowness = pick(r, []time.Duration{2 * time.Millisecond, 20 * time.Millisecond, 60 * time.Millisecond})
	return r
}

func (r *run) begin() {
	if r.alone {
		r.nodes = r.nodes[:1]
	}
	for place := range r.nodes {
		r.startNode(place)
	}
	for _, id := range playerIDs {
		p := &player{run: r, id: id}
		p.logIn()
		r.players = append(r.players, p)
	}
}

func (r *run) end() {
	for _, n := range r.nodes {
		n.process.Kill()
	}
	r.net.Kill()
}

func (r *run) now() time.Duration                 { return r.net.Elapsed() }
func (r *run) chance(p float64) bool              { return r.rand.Float64() < p }
func (r *run) upTo(d time.Duration) time.Duration { return time.Duration(r.rand.Int64N(int64(d))) }
func pick[T any](r *run, from []T) T              { return from[r.rand.IntN(len(from))] }

func (r *run) nextNumber() int {
	r.numbers++
	return r.numbers
}

func (r *run) note(format string, args ...any) {
	line := r.now().String() + " " + fmt.Sprintf(format, args...) + "\n"
	_, _ = r.story.Write([]byte(line))
	if *oneSeed != 0 {
		fmt.Print(line)
	}
}

// check keeps the first failure, which ends the run after this step.
func (r *run) check(ok bool, format string, args ...any) bool {
	if !ok && r.failure == "" {
		r.failure = fmt.Sprintf("at %v: %s", r.now(), fmt.Sprintf(format, args...))
		r.note("FAILED: %s", r.failure)
	}
	return ok
}

func (r *run) step() {
	for place, n := range r.nodes {
		if n.exited && !n.dead {
			n.kill()
		}
		if n.dead && r.chance(0.05) {
			r.startNode(place)
		}
	}
	if len(r.abandoned) > 0 && r.chance(0.05) {
		r.abandoned[0].up.cut(errCut)
		r.abandoned = r.abandoned[1:]
	}
	for _, p := range r.players {
		p.step()
	}
	r.tasks.Advance(stepTime)
}

func (r *run) until(what string, holds func() bool) {
	for deadline := r.now() + healTime; r.failure == "" && !holds(); r.step() {
		r.check(r.now() < deadline, "waited %v for %s", healTime, what)
	}
}

// play has each seed choose its own few kinds of fault, since some hide others.
func (r *run) play() {
	events := []func(*node){r.moveRoom, r.moveRoom, r.editRecord, r.deleteRecord, r.deleteCamp, r.addRoom, r.removeRoom, r.drain, r.resendKept}
	if r.stormy {
		for _, fault := range []func(*node){r.crash, r.pause, r.cutOff, r.loseStore, r.stepClock, r.breakRoom, r.refuseMoves} {
			if r.chance(0.6) {
				events = append(events, fault)
			}
		}
		share := func() float64 { return pick(r, []float64{0, 0, 0.01, 0.05, 0.15}) }
		r.weather = weather{fail: share(), loseReply: share(), straggle: share() / 2, stale: share()}
		if r.alone {
			r.weather.stale = 0
		}
	}
	for r.now() < playTime && r.failure == "" {
		if n := pick(r, r.nodes); n.serving() && !n.stopping && r.chance(0.15) {
			pick(r, events)(n)
		}
		r.step()
	}
}

func (r *run) crash(n *node) { n.kill() }

// drain stops one node at a time, unless the run is stormy.
func (r *run) drain(n *node) {
	if r.stormy || !slices.ContainsFunc(r.nodes, func(n *node) bool { return n.stopping || !n.serving() }) {
		n.stop()
	}
}

// during sets a flag for up to two leases.
func (r *run) during(what string, flag *bool) {
	r.note("%s begins", what)
	*flag = true
	r.net.After(r.upTo(2*leaseTime), func() {
		r.note("%s ends", what)
		*flag = false
	})
}

func (r *run) pause(n *node)   { r.during("a pause of "+n.name, &n.process.Paused) }
func (r *run) cutOff(n *node)  { r.during("a partition of "+n.name, &n.cutOff) }
func (r *run) loseStore(*node) { r.during("an outage", &r.outage) }

// refuseMoves stands for a deploy whose code cannot restore what the other nodes run.
func (r *run) refuseMoves(n *node) { r.during("a bad deploy of "+n.name, &n.refusesMoves) }

func (r *run) stepClock(n *node) {
	r.note("the clock of %s steps back", n.name)
	n.process.Epoch = n.process.Epoch.Add(-time.Hour)
}

// operate runs a call of the world's API on a node. Any may fail, and the invariants must hold all the same.
func (r *run) operate(n *node, what string, call func(context.Context) error) {
	r.note("%s is asked to %s", n.name, what)
	n.process.Go(func() {
		ctx, cancel := n.process.WithTimeout(context.Background(), 10*time.Second)
		defer cancel()
		r.note("%s: %v", what, call(ctx))
	})
}

func (r *run) someRoom() string {
	return pick(r, []string{"town-1", "town-1", "town-2", "guild-1", "guild-2", "camp-1", "match-1"})
}

func (r *run) moveRoom(n *node) {
	id, to := r.someRoom(), pick(r, []string{"", "", "a", "b", "c"})
	r.operate(n, "move "+id+" to "+to, func(ctx context.Context) error { return n.world.MoveRoom(ctx, id, to) })
}

// addRoom may name a room that is open, or of another type.
func (r *run) addRoom(n *node) {
	id := pick(r, []string{"guild-1", "guild-2", "town-1"})
	r.operate(n, "add "+id, func(ctx context.Context) error {
		_, err := n.world.AddRoom(ctx, world.NewRoom{Type: "guild", ID: id})
		return err
	})
}

func (r *run) removeRoom(n *node) {
	id := r.someRoom()
	r.operate(n, "remove "+id, func(ctx context.Context) error { return n.world.RemoveRoom(ctx, id, "closed") })
}

func (r *run) breakRoom(n *node) {
	id, how := r.someRoom(), pick(r, []string{"panic", "spoil"})
	r.operate(n, how+" "+id, func(ctx context.Context) error { return n.world.Post(ctx, id, how, nil) })
}

func (r *run) deleteCamp(n *node) {
	r.operate(n, "delete camp-1", func(ctx context.Context) error { return n.world.DeleteRoom(ctx, "camp-1", "deleted") })
}

func (r *run) editRecord(n *node) {
	m := mark{Player: pick(r, playerIDs[:len(playerIDs)-1]), Number: r.nextNumber()}
	r.operate(n, "edit "+m.Player, func(ctx context.Context) error {
		err := world.EditRecord(ctx, n.world, bags, m.Player, func(b *bag) error {
			r.check(!slices.Contains(b.Marks, m.Number), "an edit was made twice")
			b.Marks = append(b.Marks, m.Number)
			return nil
		})
		if err == nil {
			r.reportDurable(m)
		}
		return err
	})
}

func (r *run) deleteRecord(n *node) {
	before := r.nextNumber()
	r.operate(n, "delete the hermit", func(ctx context.Context) error {
		err := n.world.DeleteRecord(ctx, hermit)
		if err == nil {
			r.deletedBefore = max(r.deletedBefore, before)
		}
		return err
	})
}

// heal ends every fault, and waits for everyone to play again.
func (r *run) heal() {
	r.note("healing")
	r.healed, r.weather = true, weather{}
	r.until("every node to be ready", r.allReady)
	healedAt := r.nextNumber()
	r.until("every player to have a save reported durable", func() bool {
		return !slices.ContainsFunc(r.players, func(p *player) bool { return r.savedSince[p.id] < healedAt })
	})
	r.until("every player to be in one room, and every town on one node", func() bool {
		seats := 0
		for _, n := range r.nodes {
			seats += n.world.Stats().Players
		}
		seated := !slices.ContainsFunc(r.players, func(p *player) bool { return p.driver.Room().ID == "" })
		return seated && seats == len(r.players) && r.townsAreOpenOnce()
	})
}

func (r *run) allReady() bool {
	return !r.outage && !slices.ContainsFunc(r.nodes, func(n *node) bool {
		return !n.serving() || n.cutOff || n.process.Paused || n.world.Ready() != nil
	})
}

func (r *run) townsAreOpenOnce() bool {
	var open []string
	for _, n := range r.nodes {
		rooms, _ := n.world.Rooms("town", nil) // A node that is closing has none.
		for _, info := range rooms {
			open = append(open, info.ID)
		}
	}
	slices.Sort(open)
	return slices.Equal(open, slices.Sorted(slices.Values(towns)))
}

// restartAll sends the players home and restarts the cluster. The store must then hold nothing but lasting rooms and free records.
func (r *run) restartAll() {
	for _, p := range r.players {
		p.away = true
	}
	stopped := slices.Clone(r.nodes)
	for _, n := range stopped {
		n.stop()
	}
	r.until("the nodes to restart", func() bool {
		return !slices.ContainsFunc(stopped, func(n *node) bool { return !n.dead }) && r.allReady() && r.townsAreOpenOnce()
	})
	r.until("instances to leave the store, and added rooms to open", func() bool {
		for id, stored := range r.rooms {
			if stored.head.Permanent && !slices.ContainsFunc(r.nodes, func(n *node) bool { return n.has(id) }) {
				return false
			}
			if stored.head.Persistent && (stored.head.Type == "dungeon" || stored.head.Type == "") {
				return false
			}
		}
		return true
	})
	r.until("every parcel to arrive, come back or be kept", r.nothingIsUnderWay)
	n, read := pick(r, r.nodes), false
	n.process.Go(func() {
		for _, id := range playerIDs {
			got, err := world.ReadRecord(context.Background(), n.world, bags, id)
			if err != nil {
				r.check(false, "the record of %s cannot be read: %v", id, err)
				return
			}
			r.check(reflect.DeepEqual(*got, r.bagOf(id)), "%s has %+v, and should have %+v", id, *got, r.bagOf(id))
		}
		read = true
	})
	r.until("every record to be read", func() bool { return read })
}
