package room_test

import (
	"math"
	"testing"
	"time"

	"github.com/vicinity-runtime/vicinity/client"
	"github.com/vicinity-runtime/vicinity/internal/testkit/sim"
	"github.com/vicinity-runtime/vicinity/internal/wire"
	"github.com/vicinity-runtime/vicinity/room"
	"github.com/vicinity-runtime/vicinity/room/roomtest"
)

func withCrowd(cfg *room.Config) {
	cfg.View.Radius, cfg.View.MaxVisible, cfg.View.CrowdRate, cfg.View.CrowdProp = 300, 1, 1, "team"
}

// crowdOf returns the x of each member, by its appearance.
func crowdOf(p *roomtest.Player) map[uint8]float64 {
	members := map[uint8]float64{}
	for _, m := range p.Crowd() {
		members[m.Appearance] = m.Position.X
	}
	return members
}

// spawnAlong puts entities along x, with the appearances 1, 2 and so on.
func (s *scene) spawnAlong(xs ...float64) (spawned []*room.Entity) {
	s.do(func(r *room.Room) {
		for i, x := range xs {
			e := r.Spawn("npc", room.Vec{X: x})
			e.SetAppearance(uint8(i + 1))
			spawned = append(spawned, e)
		}
	})
	s.Advance(time.Second)
	return spawned
}

func TestTheCrowdIsEveryoneElseWithinTheRadius(t *testing.T) {
	s := newScene(t, nil, withCrowd)
	ada := s.join("ada")
	s.spawnAlong(1, 10.2, -299.9, 300.1)
	equal(t, "entities", len(ada.Entities()), 1)
	equal(t, "the crowd", crowdOf(ada), map[uint8]float64{2: 10, 3: -300})
}

func TestAnEntityGoesBetweenViewAndCrowdInOneTick(t *testing.T) {
	s := newScene(t, nil, withCrowd)
	ada := s.join("ada")
	spawned := s.spawnAlong(1, 10)
	s.move(ada, room.Vec{X: 9})
	equal(t, "the entity in view", ada.Entities()[0].ID, spawned[1].ID())
	equal(t, "the crowd", crowdOf(ada), map[uint8]float64{1: 1})

	s.do(func(*room.Room) { spawned[1].Remove() })
	s.Step(1)
	equal(t, "the crowd once the nearest is gone", crowdOf(ada), map[uint8]float64{})
}

func TestWhoIsHiddenFromAnyoneIsInNoCrowd(t *testing.T) {
	s := newScene(t, nil, func(cfg *room.Config) {
		withCrowd(cfg)
		cfg.MaxSpectators = 1
	})
	ada, bob := s.join("ada"), s.join("bob")
	must(t, s.Connect(roomtest.PlayerOptions{ID: "camera"}).Join("test", client.JoinOptions{ID: "here", Spectate: true}))
	spawned := s.spawnAlong(10, 20, 30)
	s.do(func(r *room.Room) {
		spawned[0].SetVisibility(room.Hidden)
		spawned[1].SetVisibilityFor(r.Player("bob"), room.Hidden)
	})
	s.Advance(time.Second)
	equal(t, "the crowd", crowdOf(ada), map[uint8]float64{3: 30})

	must(t, bob.Leave())
	s.Advance(time.Second)
	equal(t, "the crowd once the rule has ended", len(ada.Crowd())+len(ada.Entities()), 2)
}

func TestAFlatViewHasItsCrowdAtAnyHeight(t *testing.T) {
	for _, flat := range []bool{false, true} {
		s := newScene(t, nil, func(cfg *room.Config) {
			withCrowd(cfg)
			cfg.View.Flat = flat
		})
		ada := s.join("ada")
		s.do(func(r *room.Room) { r.Spawn("bird", room.Vec{X: 5, Y: 1e7}) })
		s.spawnAlong(1)
		equal(t, "whether the bird is in the crowd", len(ada.Crowd()) == 1 && ada.Crowd()[0].Position.Y == 1e7, flat)
	}
}

func TestAppearanceFollowsItsPropAndSurvivesASave(t *testing.T) {
	s := newScene(t, nil, withCrowd)
	ada := s.join("ada")
	spawned := s.spawnAlong(1, 10, 20, 30)
	s.do(func(*room.Room) {
		spawned[1].Props().Set("team", 255)
		for _, unfit := range []any{"red", 256, -1, 1.5, nil} {
			spawned[2].Props().Set("team", 7)
			spawned[2].Props().Set("team", unfit)
			equal(t, "the appearance for a prop that is no byte", spawned[2].Appearance(), 0)
		}
	})
	s.SaveAndRestore("here")
	s.Advance(time.Second + 100*time.Millisecond)
	equal(t, "the crowd", crowdOf(ada), map[uint8]float64{255: 10, 0: 20, 4: 30})
}

func TestOnlyAnAppearanceFromGoNeedsTheSecondFormat(t *testing.T) {
	c := newCrowd(t, 0, 10, func(spec *room.Spec) { withCrowd(&spec.Config) })
	formatAfter := func(change func(*room.Entity)) int {
		must(t, c.driver.Do(func(r *room.Room) error {
			change(r.Spawn("npc", room.Vec{}))
			return nil
		}))
		return savedFormat(t, c.driver)
	}
	equal(t, "the format with a prop", formatAfter(func(e *room.Entity) { e.Props().Set("team", 3) }), 1)
	equal(t, "the format with SetAppearance", formatAfter(func(e *room.Entity) { e.SetAppearance(3) }), 2)
}

func TestImpossibleCrowdSettingsAreNamed(t *testing.T) {
	for want, change := range map[string]func(*room.ViewConfig){
		"view.crowd_rate: is 21, and must be 0 or from 0.1 to the send rate, 20":         func(v *room.ViewConfig) { v.CrowdRate = 21 },
		"view.crowd_rate: is NaN, and must be 0 or from 0.1 to the send rate, 20":        func(v *room.ViewConfig) { v.CrowdRate = math.NaN() },
		"view.crowd_rate: needs max_visible: without it, everyone in sight is an entity": func(v *room.ViewConfig) { v.MaxVisible = 0 },
		`view.crowd_prop: "\n" must be 1 to 64 printable characters`:                     func(v *room.ViewConfig) { v.CrowdProp = "\n" },
	} {
		cfg := room.DefaultConfig()
		withCrowd(&cfg)
		change(&cfg.View)
		if err := cfg.Validate(20); err == nil || err.Error() != want {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}

// traffic is what a player was sent in some seconds among 2,000 walkers.
type traffic struct {
	crowdBytes, snapshotBytes int
	// poses counts the records of the nearest, and refreshes how often each block of the crowd came.
	poses     int
	refreshes map[uint32]int
}

// trafficAmongWalkers measures after five seconds in which the link has been as prepare left it.
func trafficAmongWalkers(t *testing.T, seconds, bandwidth int, prepare func(*sim.Client)) *traffic {
	s := newLinkScene(t, &rules{Tick: func(_ *state, r *room.Room) {
		for i := 0; r.Tick() == 1 && i < 2000; i++ {
			r.Spawn("npc", room.Vec{X: float64(i % 50 * 4), Z: float64(i / 50 * 4)}).SetAppearance(uint8(i))
		}
		for e := range r.Entities() {
			if e.Player() == nil {
				e.MoveTo(e.Position().Add(room.Vec{X: float64(r.Tick()%2)/5 - 0.1}))
			}
		}
	}}, func(cfg *room.Config) {
		withCrowd(cfg)
		cfg.View.MaxVisible, cfg.Bandwidth = 40, bandwidth
	})
	c := s.enter("ada", prepare)
	for range 100 {
		s.Step()
	}
	got := &traffic{refreshes: map[uint32]int{}}
	c.Sent = func(kind sim.Kind, data []byte) {
		switch {
		case kind != sim.Datagram:
		case wire.IsCrowd(data):
			sections, err := wire.DecodeCrowd(data, &wire.CrowdHead{}, nil)
			must(t, err)
			got.crowdBytes += len(data)
			for i := range sections {
				got.refreshes[sections[i].Block]++
			}
		default:
			updates, err := wire.DecodeSnapshot(data, &wire.Snapshot{}, nil)
			must(t, err)
			got.snapshotBytes, got.poses = got.snapshotBytes+len(data), got.poses+len(updates)
		}
	}
	for range 20 * seconds {
		s.Step()
	}
	return got
}

func (got *traffic) checkRefreshes(t *testing.T, least, most int) {
	t.Helper()
	for block := range uint32(32) {
		if n := got.refreshes[block]; n < least || n > most {
			t.Fatalf("block %d was refreshed %d times, want %d to %d: %v", block, n, least, most, got.refreshes)
		}
	}
}

func TestOnAGoodLinkTheCrowdComesAtItsRateInUnderFourBytesEach(t *testing.T) {
	got := trafficAmongWalkers(t, 5, 0, func(c *sim.Client) { c.Conditions.Delay = 200 * time.Millisecond })
	got.checkRefreshes(t, 5, 5)
	if each := float64(got.crowdBytes) / 5 / 2000; each > 4 {
		t.Errorf("a member takes %v bytes", each)
	}
}

func TestUnderASmallBudgetTheCrowdSlowsAndTheNearestDoNot(t *testing.T) {
	const seconds, bandwidth = 20, 5000
	got := trafficAmongWalkers(t, seconds, bandwidth, nil)
	equal(t, "poses of the nearest", got.poses, seconds*20*40)
	got.checkRefreshes(t, seconds/4, seconds/2)
	if sum := got.crowdBytes + got.snapshotBytes; sum > seconds*bandwidth+2*wire.MaxDatagram {
		t.Errorf("%d bytes were sent in %d seconds", sum, seconds)
	}
}

func TestOnALossyLinkTheCrowdSlows(t *testing.T) {
	got := trafficAmongWalkers(t, 12, 0, func(c *sim.Client) { c.Conditions.Loss = 0.3 })
	got.checkRefreshes(t, 2, 6)
}

func TestAClientThatKnowsOfNoCrowdIsSentNone(t *testing.T) {
	got := trafficAmongWalkers(t, 2, 0, func(c *sim.Client) { c.NoFeatures = true })
	equal(t, "bytes of the crowd", got.crowdBytes, 0)
	equal(t, "poses of the nearest", got.poses, 2*20*40)
}

func TestAPrivatePropLeavesTheAppearanceAlone(t *testing.T) {
	s := newScene(t, nil, withCrowd)
	s.join("ada")
	s.do(func(r *room.Room) {
		e := r.Host().Entity()
		e.SetAppearance(5)
		e.PrivateProps().Set("team", 9)
		equal(t, "the appearance", e.Appearance(), 5)
	})
}

// A client goes on from the last pose that it has, and snaps only if the next refresh differs from the leave's mark.
func TestWhoTeleportsOutOfAViewSnapsInTheCrowd(t *testing.T) {
	for _, teleports := range []bool{false, true} {
		var leaver *room.Entity
		s := newLinkScene(t, &rules{Tick: func(_ *state, r *room.Room) {
			switch {
			case r.Tick() == 1:
				leaver = r.Spawn("npc", room.Vec{X: 1})
				r.Spawn("npc", room.Vec{X: 2})
			case r.Tick() == 50 && teleports:
				leaver.Teleport(room.Vec{X: 200})
			case r.Tick() == 50:
				leaver.MoveTo(room.Vec{X: 3})
			}
		}}, withCrowd)
		var mark wire.CrowdMark
		var refreshed wire.CrowdMember
		s.enter("ada", nil).Sent = func(kind sim.Kind, data []byte) {
			switch {
			case kind == sim.Binary:
				frame := wire.DecodeFrame(data)
				for op := new(wire.Op); frame.Next(op); {
					if op.Code == wire.OpLeave {
						mark = op.Crowd
					}
				}
			case kind == sim.Datagram && wire.IsCrowd(data):
				sections, err := wire.DecodeCrowd(data, &wire.CrowdHead{}, nil)
				must(t, err)
				refreshed = sections[0].Members[mark.Slot]
			}
		}
		for range 100 {
			s.Step()
		}
		equal(t, "whether the leave has a mark", mark.Set, true)
		equal(t, "whether the member snaps", refreshed[3] != int32(mark.Look), teleports)
	}
}
