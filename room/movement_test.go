package room_test

import (
	"math"
	"testing"
	"time"

	"github.com/vicinity-runtime/vicinity/client"
	"github.com/vicinity-runtime/vicinity/room"
	"github.com/vicinity-runtime/vicinity/room/roomtest"
)

func TestBadPoseIsCorrectedWithTheSettingThatDidIt(t *testing.T) {
	wall := &rules{Move: func(_ *state, _ *room.Room, _ *room.Player, to room.Vec) room.Vec {
		to.Z = min(to.Z, 2)
		return to
	}}
	for _, c := range []struct {
		reason   string
		to, ends room.Vec
	}{
		{"invalid", room.Vec{X: math.NaN()}, room.Vec{}},
		{"invalid", room.Vec{Y: math.Inf(1)}, room.Vec{}},
		{"precision", room.Vec{Y: 1e9}, room.Vec{}},
		{"bounds", room.Vec{X: -3, Z: 1}, room.Vec{X: -1, Z: 1}},
		{"bounds", room.Vec{X: 1e300}, room.Vec{}},
		{"max_speed", room.Vec{X: 20}, room.Vec{}},
		{"blocked", room.Vec{X: 1, Z: 3}, room.Vec{X: 1, Z: 2}},
	} {
		s := newScene(t, wall, func(cfg *room.Config) {
			cfg.MaxSpeed, cfg.Spawn = 10, map[string]room.Box{"default": {}}
			cfg.Bounds = &room.Box{Min: room.Vec{X: -1, Z: -1}, Max: room.Vec{X: 100, Z: 100}}
		})
		ada, bob := s.join("ada"), s.join("bob")
		// Standing still saves up for no jump.
		s.Advance(30 * time.Second)
		s.move(ada, c.to)
		equal(t, "reason", lastEvent(t, ada, client.EventCorrect).Reason, c.reason)
		seen, _ := bob.Sees(ada)
		equal(t, c.reason+": positions", []room.Vec{ada.Self().Position, seen.Position}, []room.Vec{c.ends, c.ends})
		s.move(ada, room.Vec{X: 0.5})
		seen, _ = bob.Sees(ada)
		equal(t, "the next move", seen.Position, room.Vec{X: 0.5})
	}
}

func TestHonestClientWhosePacketsArriveBunchedIsNotCorrected(t *testing.T) {
	s := newScene(t, nil, func(c *room.Config) { c.Plane, c.MaxSpeed, c.Precision = "xy", 200, 0.5 })
	ada := s.join("ada")
	x := 0.0
	for _, network := range []struct {
		roundTrip time.Duration
		loss      float64
	}{{0, 0}, {6 * time.Second, 0}, {0, 0}, {0, 1}, {300 * time.Millisecond, 0.4}, {0, 0}} {
		ada.SetNetwork(network.roundTrip, network.loss)
		for range 70 {
			x += 10
			s.move(ada, room.Vec{X: x})
		}
	}
	equal(t, "corrections", len(events(ada, client.EventCorrect)), 0)
	s.do(func(r *room.Room) { equal(t, "position", r.Player("ada").Entity().Position().X, x) })
}

func TestNobodyBeatsTheSpeedLimitOnAverage(t *testing.T) {
	s := newScene(t, nil, func(c *room.Config) { c.MaxSpeed = 10 })
	slow, fast := s.join("slow"), s.join("fast")
	s.do(func(r *room.Room) { r.Player("fast").Entity().SetMaxSpeed(20) })
	for range 400 {
		must(t, slow.Move(slow.Self().Position.Add(room.Vec{X: 1}), room.Rotation{}))
		s.move(fast, fast.Self().Position.Add(room.Vec{X: 1}))
	}
	if x := slow.Self().Position.X; x > 20*10*1.1 {
		t.Errorf("got %v far in 20 s at a limit of 10", x)
	}
	equal(t, "under its own limit", fast.Self().Position.X, 400)
}

func TestServerMoveOverrulesPosesInFlight(t *testing.T) {
	s := newScene(t, nil, nil)
	ada := s.join("ada")
	ada.SetNetwork(300*time.Millisecond, 0)
	for i := range 20 {
		if i == 8 {
			s.do(func(r *room.Room) { r.Player("ada").Entity().Teleport(room.Vec{Z: 50}) })
		}
		s.move(ada, ada.Self().Position.Add(room.Vec{X: 1}))
		if i >= 8 {
			s.do(func(r *room.Room) { equal(t, "z", r.Player("ada").Entity().Position().Z, 50) })
		}
	}
	equal(t, "reason", lastEvent(t, ada, client.EventCorrect).Reason, "teleport")
}

func TestClientTeleportIsOptIn(t *testing.T) {
	for _, allowed := range []bool{false, true} {
		s := newScene(t, nil, func(c *room.Config) {
			c.ClientTeleport, c.MaxSpeed, c.Bounds = allowed, 1, &room.Box{Max: room.Vec{X: 100, Z: 100}}
		})
		ada := s.join("ada")
		must(t, ada.Teleport(room.Vec{X: 90}))
		must(t, ada.Teleport(room.Vec{X: 101}))
		s.Step(1)
		equal(t, "moved", ada.Self().Position == room.Vec{X: 90}, allowed)
		refused(t, lastError(t, ada), "not_allowed", map[bool]string{false: "client_teleport", true: "bounds"}[allowed])
	}
}

type controls struct{ N int }

// fall has momentum, so prediction needs the velocity as well as the position.
func fall(m *client.Motion, input any, dt float64) {
	m.Velocity.Y -= 9.8 * dt
	m.Position = m.Position.Add(m.Velocity.Scale(dt)).Add(room.Vec{X: float64(input.(controls).N%7) * dt})
}

func TestInputsAreAppliedOnceEachAndPredictedExactly(t *testing.T) {
	typ := &rules{}
	room.OnInput(typ, func(s *state, r *room.Room, p *room.Player, in controls) {
		s.Count++
		equal(t, "input", in.N, s.Count)
		e := p.Entity()
		m := client.Motion{Position: e.Position(), Velocity: e.Velocity()}
		fall(&m, in, r.Dt())
		e.MoveTo(m.Position)
		e.SetVelocity(m.Velocity)
	})
	s := newScene(t, typ, func(c *room.Config) { c.SendRate = 10 })
	ada := s.Connect(roomtest.PlayerOptions{ID: "ada", Predict: fall})
	must(t, ada.Join("test", client.JoinOptions{}))
	ada.SetNetwork(150*time.Millisecond, 0.25)
	for n := 1; n <= 300; n++ {
		must(t, ada.Input(controls{n}))
		predicted := ada.Self().Position
		s.Step(1)
		equal(t, "position after reconciling", ada.Self().Position, predicted)
	}
	s.Advance(2 * time.Second)
	s.do(func(r *room.Room) {
		equal(t, "applied", r.Player("ada").LastInput(), 300)
		equal(t, "position", r.Player("ada").Entity().Position(), ada.Self().Position)
	})
}

func TestInputsAreAppliedNoFasterThanTimePasses(t *testing.T) {
	typ := &rules{}
	room.OnInput(typ, func(s *state, _ *room.Room, _ *room.Player, _ controls) { s.Count++ })
	s := newScene(t, typ, nil)
	ada := s.join("ada")
	for range 200 {
		for ada.Input(controls{}) == nil {
			continue
		}
		s.Step(1)
	}
	s.do(func(r *room.Room) { equal(t, "ticks, and a second in hand", typ.State(r).Count, 199+20) })
}

func TestRewindShowsWhatThePlayerWasDrawingAndNoMoreThanItsLimit(t *testing.T) {
	var ball *room.Entity
	typ := &rules{
		Create: func(_ *state, r *room.Room, _ room.Data) error { ball = r.Spawn("ball", room.Vec{}); return nil },
		Tick:   func(_ *state, r *room.Room) { ball.MoveTo(room.Vec{X: float64(r.Tick()) / 4}) },
	}
	var seenBy, actual room.Vec
	room.OnCommand(typ, "shoot", func(_ *state, _ *room.Room, p *room.Player, _ struct{}) error {
		seenBy, actual = ball.PositionSeenBy(p), ball.Position()
		return nil
	})
	s := newScene(t, typ, func(c *room.Config) { c.SendRate = 10 })
	ada := s.join("ada")
	shoot := func(roundTrip time.Duration) (drawn room.Vec) {
		ada.SetNetwork(roundTrip, 0.05)
		s.Advance(5 * time.Second)
		drawn = ada.Smoothed()[0].Position
		must(t, ada.Request("shoot", nil, nil))
		return drawn
	}
	if drawn := shoot(150 * time.Millisecond); drawn.Sub(seenBy).Len() > 0.01 || drawn.Sub(actual).Len() < 1 {
		t.Errorf("drawn at %v, rewound to %v, really at %v", drawn, seenBy, actual)
	}
	shoot(3 * time.Second)
	equal(t, "rewound by at most a second", actual.X-seenBy.X, 19.0/4)
}
