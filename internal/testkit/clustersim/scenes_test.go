package clustersim

import (
	"context"
	"fmt"
	"testing"
	"testing/cryptotest"
	"time"

	"github.com/vicinity-runtime/vicinity/client"
	"github.com/vicinity-runtime/vicinity/internal/cluster"
	"github.com/vicinity-runtime/vicinity/internal/wire"
	"github.com/vicinity-runtime/vicinity/room"
	"github.com/vicinity-runtime/vicinity/world"
)

// scene returns three nodes that have met, with no faults, and with players who do nothing by themselves.
func scene(t *testing.T, seed uint64) (r *run, a, b, c *node) { return sceneWith(t, seed, nil) }

func sceneWith(t *testing.T, seed uint64, adaptWorld func(*world.Options)) (r *run, a, b, c *node) {
	cryptotest.SetGlobalRandom(t, seed)
	r = newRun(seed)
	r.adaptWorld = adaptWorld
	r.alone, r.stormy, r.slowness = false, false, time.Millisecond
	r.begin()
	t.Cleanup(func() {
		r.end()
		if r.failure != "" {
			t.Error(r.failure)
		}
	})
	r.tasks.Advance(2 * time.Second)
	return r, r.nodes[0], r.nodes[1], r.nodes[2]
}

// idle lets time pass while every player stays connected, and does nothing else.
func (r *run) idle(d time.Duration) { r.follow(d, r.players...) }

// follow is idle for some of the players. The others' clients stand still.
func (r *run) follow(d time.Duration, players ...*player) {
	for end := r.now() + d; r.now() < end; r.tasks.Advance(stepTime) {
		for _, p := range players {
			if state, _ := p.driver.State(); state != client.Closed && (p.connection == nil || p.connection.down.ended) {
				p.dial()
			}
			p.driver.Poll()
		}
	}
}

func (n *node) router() *cluster.Router { return n.gateway.Router() }

func fill(t *testing.T, n *node, rooms int) {
	for n.world.RoomCount() < rooms {
		_, err := n.world.AddRoom(context.Background(), world.NewRoom{Type: "match"})
		must(t, err)
	}
}

func TestNewRoomGoesToTheLeastLoadedNodeThoughThisOneHasYetToAnnounceItsOwn(t *testing.T) {
	r, a, b, c := scene(t, 1)
	fill(t, a, 9)
	fill(t, b, 3)
	fill(t, c, 4)
	r.tasks.Advance(2 * time.Second)
	fill(t, b, 9)
	_, err := b.router().Reserve(cluster.Join{Applicant: room.Applicant{Identity: room.Identity{ID: "ada"}, Join: wire.Join{RoomType: "match", ID: "new"}}})
	must(t, err)
	if _, there := c.world.Room("new"); !there {
		t.Fatalf("the nodes have %d, %d and %d rooms", a.world.RoomCount(), b.world.RoomCount(), c.world.RoomCount())
	}
}

func TestClientsShareOneListingOfTheOtherNodes(t *testing.T) {
	r, a, b, _ := scene(t, 1)
	_, err := b.world.AddRoom(context.Background(), world.NewRoom{Type: "match", Metadata: map[string]any{"level": 7}})
	must(t, err)
	for i := range 400 {
		r.net.After(time.Duration(i)*time.Millisecond, func() {
			a.process.Go(func() {
				listed, err := a.router().PublicRooms("match", wire.Object{"level": float64(i % 10)}, room.Identity{})
				r.check(err == nil && (len(listed) == 1) == (i%10 == 7), "listing %d gave %v, %v", i, listed, err)
			})
		})
	}
	r.tasks.Advance(time.Second)
	if r.calls["list"] != 2 {
		t.Fatalf("400 listings made %d calls to the other two nodes", r.calls["list"])
	}
}

func TestLoginAfterTheClocksHaveSteppedBackIsStillTheLaterOne(t *testing.T) {
	r, a, b, _ := scene(t, 1)
	logIn := func(at *node) *player {
		p := &player{run: r, id: "ada"}
		p.logIn()
		p.home = urlOf(at.name)
		for p.connection == nil {
			p.dial()
			r.tasks.Advance(time.Second)
		}
		return p
	}
	first := logIn(a)
	for _, n := range r.nodes {
		r.stepClock(n)
	}
	second := logIn(b)
	was, _ := first.driver.State()
	now, reason := second.driver.State()
	if was != client.Closed || now != client.Connected {
		t.Fatalf("the first login is %v, and the second %v: %v", was, now, reason)
	}
}

func TestCrowdThatJoinsANewRoomThroughEveryNodeEndsUpInIt(t *testing.T) {
	const crowd = 150
	for seed := range uint64(5) {
		r, _, _, _ := scene(t, seed)
		// With equal loads, the room is asked of several nodes at once, and all but one lose the claim.
		for _, n := range r.nodes {
			fill(t, n, 3)
		}
		r.tasks.Advance(2 * time.Second)
		r.slowness = 100 * time.Millisecond
		for i := range crowd {
			n := r.nodes[i%3]
			n.process.After(r.upTo(300*time.Millisecond), func() {
				a := room.Applicant{Identity: room.Identity{ID: fmt.Sprint(i)}, Join: wire.Join{RoomType: "guild", ID: "new"}}
				_, err := n.router().Reserve(cluster.Join{Applicant: a})
				r.check(err == nil, "seed %d: %v", seed, err)
			})
		}
		r.tasks.Advance(5 * time.Second)
		var seats []int
		for _, n := range r.nodes {
			if info, open := n.world.Room("new"); open {
				seats = append(seats, info.Players)
			}
		}
		r.check(fmt.Sprint(seats) == fmt.Sprint([]int{crowd}), "seed %d: the room has %v players", seed, seats)
	}
}

func TestSeatThatIsOnItsWayToANodeWhenItsPlayerLogsInAgainIsNotTaken(t *testing.T) {
	r, a, b, c := scene(t, 1)
	_, err := c.world.AddRoom(context.Background(), world.NewRoom{Type: "match", ID: "far"})
	must(t, err)
	seat, err := a.router().Reserve(cluster.Join{Applicant: room.Applicant{Identity: room.Identity{ID: "ada"}, Join: wire.Join{RoomType: "match", ID: "far"}}})
	must(t, err)
	// The gateway has said this of any login whose seat it is sending on.
	a.router().Exchange.Begin(wire.Pass{Player: "ada", Secret: "first", Since: 1})
	r.tasks.Advance(stepTime)
	b.router().LogIn(wire.Pass{Player: "ada", Secret: "second", Since: 2})
	_, err = seat.Send(wire.Pass{Player: "ada", Secret: "first", Since: 1})
	r.tasks.Advance(stepTime)
	if info, _ := c.world.Room("far"); err == nil || room.AsError(err).Code != wire.Replaced || info.Players != 0 {
		t.Fatalf("the earlier login was answered with %v, and the room has %d players", err, info.Players)
	}
}

func TestMoveWaitsForANamedNodeThatIsBrieflyUnheard(t *testing.T) {
	r, a, b, c := scene(t, 1)
	fill(t, b, 3)
	fill(t, c, 3)
	r.tasks.Advance(2 * time.Second)
	id, err := a.world.AddRoom(context.Background(), world.NewRoom{Type: "match"})
	must(t, err)
	b.cutOff = true
	r.tasks.Advance(leaseTime * 2 / 3)
	b.cutOff = false
	must(t, a.world.MoveRoom(context.Background(), id, b.name))
	if _, there := b.world.Room(id); !there {
		t.Fatal("the room is not on the node that it was moved to")
	}
}
