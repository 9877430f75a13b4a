package sim_test

import (
	"fmt"
	"math/rand/v2"
	"testing"
	"time"

	"github.com/vicinity-runtime/vicinity/client"
	"github.com/vicinity-runtime/vicinity/internal/testkit/sim"
	"github.com/vicinity-runtime/vicinity/internal/wire"
	"github.com/vicinity-runtime/vicinity/room"
	"github.com/vicinity-runtime/vicinity/world"
)

// In both simulations here, an entity's appearance is its id, so that a member of a crowd can be told from any other.

const (
	crowdRate = 4
	// crowdStep is that of a view of enterRadius.
	crowdStep = 3 * precision
	// slack allows for the rounding of two poses.
	slack = 2 * precision
)

func label(e *room.Entity) { e.SetAppearance(uint8(e.ID())) }

// mayBeInCrowd is promise 5 for the crowd, by brute force.
func mayBeInCrowd(p *room.Player, e *room.Entity, radius float64) bool {
	return e != nil && e.Visibility() != room.Hidden && e.Position().Sub(p.Entity().Position()).Len() <= radius
}

// checkCrowdPacket holds each member of a packet, as it leaves the server, to being an entity that may be there.
func (w *run) checkCrowdPacket(data []byte, find func(appearance uint8) *room.Entity, allowed func(*room.Entity) bool) {
	sections, err := wire.DecodeCrowd(data, &wire.CrowdHead{}, nil)
	w.must(err)
	w.check(len(data) <= wire.MaxDatagram, "a crowd packet has %d bytes", len(data))
	for _, section := range sections {
		for i, m := range section.Members {
			if section.Mask>>i&1 == 0 {
				continue
			}
			e, at := find(uint8(m[3])), room.Vec{X: float64(m[0]), Y: float64(m[1]), Z: float64(m[2])}.Scale(crowdStep)
			w.check(e != nil && allowed(e), "a crowd has entity %d, which is hidden, gone or out of sight", uint8(m[3]))
			w.check(at.Sub(e.Position()).Len() <= crowdStep, "a crowd has entity %d at %v, not %v", e.ID(), at, e.Position())
			w.membersChecked++
		}
	}
}

func (a *actor) inspectCrowd(s *truth, data []byte) {
	a.w.check(!a.NoFeatures, "%s knows of no crowd, and is sent one", a.id)
	find := func(appearance uint8) *room.Entity { return s.room.Entity(room.EntityID(appearance)) }
	a.w.checkCrowdPacket(data, find, func(e *room.Entity) bool { return mayBeInCrowd(s.room.Player(a.id), e, enterRadius+slack) })
}

// crowdConverged holds a client that has been left in peace to showing everyone in sight exactly once.
func (a *actor) crowdConverged() {
	w, s := a.w, a.w.seated[a.id]
	if s == nil || a.NoFeatures {
		return
	}
	p, shown := s.room.Player(a.id), timesShown(a.Player)
	for _, m := range a.Crowd() {
		e := s.room.Entity(room.EntityID(m.Appearance))
		w.check(mayBeInCrowd(p, e, enterRadius+slack), "%s's crowd has a ghost: %+v", a.id, m)
		w.check(m.Position.Sub(e.Position()).Len() <= crowdStep, "%s's crowd has %+v, not at %v", a.id, m, e.Position())
	}
	for e := range s.room.Entities() {
		n := shown[uint8(e.ID())]
		w.check(n == 1 || n == 0 && !mayBeInCrowd(p, e, enterRadius-slack), "%s shows entity %d %d times", a.id, e.ID(), n)
	}
}

// timesShown counts by appearance.
func timesShown(p *client.Player) (shown [256]int) {
	for _, e := range append(p.Entities(), p.Self()) {
		shown[uint8(e.ID)]++
	}
	for _, m := range p.Crowd() {
		shown[m.Appearance]++
	}
	return shown
}

// fair is a room whose walkers fill several blocks of slots, on a map wider than a view.
type fair struct {
	*run
	room *room.Room
	// byAppearance has the entities that can be told apart. The rest are hidden, and only take up slots.
	byAppearance map[uint8]*room.Entity
	// hiddenFrom says from which player an entity is hidden, if it has such a rule.
	hiddenFrom map[*room.Entity]*room.Player
}

func (f *fair) spawn() {
	e := f.room.Spawn("npc", f.somewhere())
	label(e)
	// The low appearances are the players'. One that has just been freed may still be in a crowd, so none is used again.
	if e.Appearance() < 8 || f.byAppearance[e.Appearance()] != nil || f.chance(0.6) {
		e.SetVisibility(room.Hidden)
		return
	}
	f.byAppearance[e.Appearance()] = e
}

func (f *fair) tick(_ *struct{}, r *room.Room) {
	for e := range r.Entities() {
		switch {
		case f.byAppearance[e.Appearance()] != e:
		case f.chance(0.003):
			e.Teleport(f.somewhere())
		case f.chance(0.005) && e.Player() == nil:
			e.SetVisibility(room.Visibility(f.rand.IntN(3)))
		case f.chance(0.005) && f.hiddenFrom[e] == nil && e.Player() == nil:
			f.hiddenFrom[e] = f.room.Host()
			e.SetVisibilityFor(f.room.Host(), room.Hidden)
		case f.chance(0.05) && f.hiddenFrom[e] != nil:
			e.SetVisibilityFor(f.hiddenFrom[e], room.Normal)
			delete(f.hiddenFrom, e)
		case f.chance(0.002) && e.Player() == nil:
			e.Remove()
			f.spawn()
		default:
			e.MoveTo(inside(e.Position().Add(f.step().Limit(1))))
		}
	}
}

func (f *fair) mayBeInCrowd(id string, e *room.Entity, radius float64) bool {
	return !e.Removed() && f.hiddenFrom[e] == nil && mayBeInCrowd(f.room.Player(id), e, radius)
}

func newFair(t *testing.T, seed uint64) *fair {
	f := &fair{
		run:          &run{t: t, seed: seed, rand: rand.New(rand.NewPCG(seed, 0))},
		byAppearance: map[uint8]*room.Entity{}, hiddenFrom: map[*room.Entity]*room.Player{},
	}
	cfg := room.DefaultConfig()
	cfg.View.Radius, cfg.View.MaxVisible, cfg.View.CrowdRate = enterRadius, 6, crowdRate
	cfg.Spawn = map[string]room.Box{"default": {Max: room.Vec{X: side, Z: side}}}
	o := world.DefaultOptions()
	o.Rooms = map[string]room.Config{"fair": cfg}
	o.Types = []room.Rules{&room.Type[struct{}]{Name: "fair", Tick: f.tick, Join: func(_ *struct{}, r *room.Room, p *room.Player) {
		label(p.Entity())
		f.room, f.byAppearance[p.Entity().Appearance()] = r, p.Entity()
	}}}
	var err error
	if f.sim, err = sim.New(o, seed, f.must); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { f.sim.Close() })
	return f
}

func (f *fair) join(id string) *sim.Client {
	c := f.sim.NewClient(room.Identity{ID: id}, client.Options{})
	c.Sent = func(kind sim.Kind, data []byte) {
		if kind == sim.Datagram && wire.IsCrowd(data) {
			find := func(appearance uint8) *room.Entity { return f.byAppearance[appearance] }
			f.checkCrowdPacket(data, find, func(e *room.Entity) bool { return f.mayBeInCrowd(id, e, enterRadius+slack) })
		}
	}
	c.Dial()
	f.sim.Flush()
	c.Join("fair", client.JoinOptions{}, func(_ client.Room, err error) { f.must(err) })
	for c.Room().ID == "" {
		f.sim.Step()
	}
	return c
}

// TestWorldShowsEveryoneInSightOnceWithinARefresh lets walkers cross views, teleport, hide and be replaced. One player's
// link is perfect, and the other's doubles and reorders, which may make it wait longer but never shows anyone twice.
func TestWorldShowsEveryoneInSightOnceWithinARefresh(t *testing.T) {
	first, last := uint64(1), 1+*seeds/100
	if *oneSeed != 0 {
		first, last = *oneSeed, *oneSeed
	}
	for seed := first; seed <= last; seed++ {
		f := newFair(t, seed)
		clients := []*sim.Client{f.join("host"), f.join("ada"), f.join("bob")}
		clients[2].Conditions = sim.Conditions{Jitter: 120 * time.Millisecond, Doubling: 0.2, Loss: 0.1}
		for range 600 {
			f.spawn()
		}
		wrongFor := map[string]int{}
		for range 150 {
			f.sim.Step()
			for _, c := range clients {
				f.checkShown(c, wrongFor)
			}
		}
		f.check(f.membersChecked > 1000, "only %d members were there to check", f.membersChecked)
	}
}

// checkShown counts in wrongFor the ticks for which a client has lacked an entity, or shown one that it should not.
func (f *fair) checkShown(c *sim.Client, wrongFor map[string]int) {
	const refresh = 20 / crowdRate
	id, shown, inView := c.ID(), timesShown(c.Player), map[uint8]bool{}
	player := f.room.Player(id)
	f.check(player != nil, "%s has lost its seat", id)
	for _, e := range player.Nearby() {
		inView[e.Appearance()] = true
	}
	for appearance, e := range f.byAppearance {
		n := shown[appearance]
		f.check(n <= 1, "%s shows entity %d twice", id, e.ID())
		missing := n == 0 && f.mayBeInCrowd(id, e, enterRadius-slack)
		ghost := n == 1 && !inView[appearance] && !f.mayBeInCrowd(id, e, enterRadius+slack)
		for what, wrong := range map[string]bool{"lacks": missing, "still shows": ghost} {
			key := fmt.Sprint(id, " ", what, " entity ", e.ID())
			if !wrong {
				delete(wrongFor, key)
			} else if c.Conditions == (sim.Conditions{}) {
				wrongFor[key]++
				f.check(wrongFor[key] < refresh, "%s after a whole refresh", key)
			}
		}
	}
}
