package room_test

import (
	"math"
	"testing"
	"time"

	"github.com/vicinity-runtime/vicinity/client"
	"github.com/vicinity-runtime/vicinity/internal/testkit/sim"
	"github.com/vicinity-runtime/vicinity/internal/wire"
	"github.com/vicinity-runtime/vicinity/room"
)

// planted is where the player stood when a command ran, and where its handler was told that it was sent from.
type planted struct{ At, From float64 }

func planting(flags *[]planted) *rules {
	typ := &rules{}
	room.OnCommand(typ, "plant", func(_ *state, _ *room.Room, p *room.Player, _ struct{}) error {
		*flags = append(*flags, planted{p.Entity().Position().X, p.SentFrom().X})
		return nil
	})
	return typ
}

func plantAt(t *testing.T, c *linked, x float64) {
	t.Helper()
	must(t, c.Move(room.Vec{X: x}, room.Rotation{}))
	must(t, c.Send("plant", nil, client.Target{}))
}

func TestCommandRunsBetweenTheMovesBeforeAndAfterIt(t *testing.T) {
	for _, loss := range []float64{0, 1} {
		var flags []planted
		s := newLinkScene(t, planting(&flags), nil)
		ada := s.join("ada", sim.Conditions{Loss: loss})
		plantAt(t, ada, 1)
		plantAt(t, ada, 2)
		must(t, ada.Move(room.Vec{X: 3}, room.Rotation{}))
		s.Step()
		equal(t, "flags", flags, []planted{{1, 1}, {2, 2}})
	}
}

func TestCommandsMadeDuringAnOutageRunWhereTheyWereMade(t *testing.T) {
	var flags []planted
	s := newLinkScene(t, planting(&flags), nil)
	ada := s.join("ada", sim.Conditions{})
	ada.Link.Cut()
	plantAt(t, ada, 1)
	plantAt(t, ada, 2)
	must(t, ada.Move(room.Vec{X: 3}, room.Rotation{}))
	ada.Dial()
	s.run(time.Second, nil)
	equal(t, "flags", flags, []planted{{1, 1}, {2, 2}})
	equal(t, "position", s.position("ada"), room.Vec{X: 3})
}

func TestLeavingComesAfterTheLastMove(t *testing.T) {
	for name, leave := range map[string]func(*linked){
		"leave":       func(c *linked) { c.Leave(func(error) {}) },
		"change room": func(c *linked) { c.Join("test", client.JoinOptions{ID: "there"}, func(client.Room, error) {}) },
		"close":       func(c *linked) { c.Stop(&room.Error{Code: "closed"}) },
	} {
		var leftAt []room.Vec
		s := newLinkScene(t, &rules{Leave: func(_ *state, _ *room.Room, p *room.Player, _ string) {
			leftAt = append(leftAt, p.Entity().Position())
		}}, nil)
		ada := s.join("ada", sim.Conditions{Loss: 1})
		must(t, ada.Move(room.Vec{X: 7}, room.Rotation{}))
		leave(ada)
		s.run(time.Second, nil)
		equal(t, name, leftAt, []room.Vec{{X: 7}})
	}
}

func TestHeldUpCommandKnowsWhereItWasSentFrom(t *testing.T) {
	for _, maxSpeed := range []float64{0, 30} {
		var flags []planted
		s := newLinkScene(t, planting(&flags), func(c *room.Config) { c.MaxSpeed = maxSpeed })
		ada := s.join("ada", sim.Conditions{})
		ada.Conditions.Stalled = true
		plantAt(t, ada, 1.5)
		for x := 2.0; x <= 10; x++ {
			must(t, ada.Move(room.Vec{X: x}, room.Rotation{}))
			s.Step()
		}
		equal(t, "position while the WebSocket is stalled", s.position("ada").X, 10)
		ada.Conditions.Stalled = false
		s.Step()
		equal(t, "flags", flags, []planted{{At: 10, From: 1.5}})
	}
}

func TestClientCannotClaimToHaveSentFromWhereItHasNotJustBeen(t *testing.T) {
	var flags []planted
	s := newLinkScene(t, planting(&flags), func(c *room.Config) { c.MaxSpeed, c.Rewind = 30, 500*time.Millisecond })
	ada := s.join("ada", sim.Conditions{})
	s.run(3*time.Second, func() { ada.step(t, room.Vec{X: 1}) })
	for i, claim := range []struct {
		number uint64
		x      float64
	}{{58, 1000}, {5, 5}, {58, math.NaN()}} {
		move := wire.Report{Epoch: 1, Body: wire.BodyPose, Number: claim.number, Position: wire.Vec{X: claim.x}}
		ada.Link.Up.SendBinary(wire.AppendMove(nil, &move))
		ada.Link.Up.SendBinary(wire.AppendCommand(nil, &wire.Command{Epoch: 1, Number: uint64(i + 1), Kind: wire.CommandSend, Name: "plant"}))
	}
	s.Step()
	equal(t, "flags", flags, []planted{{60, 59}, {60, 51}, {60, 60}})
}

func TestCommandRunsBetweenTheInputsBeforeAndAfterIt(t *testing.T) {
	for _, loss := range []float64{0, 1} {
		var ranAfter []uint64
		typ := &rules{}
		room.OnInput(typ, func(*state, *room.Room, *room.Player, []byte) {})
		room.OnCommand(typ, "use", func(_ *state, _ *room.Room, p *room.Player, _ struct{}) error {
			ranAfter = append(ranAfter, p.LastInput())
			return nil
		})
		s := newLinkScene(t, typ, nil)
		ada := s.join("ada", sim.Conditions{Loss: loss})
		for _, inputs := range []int{2, 0, 9} {
			for range inputs {
				must(t, ada.Input(make([]byte, 250)))
			}
			must(t, ada.Send("use", nil, client.Target{}))
		}
		must(t, ada.Input([]byte{}))
		s.Step()
		equal(t, "inputs applied before each command", ranAfter, []uint64{2, 2, 11})
	}
}

func TestCommandWaitsForInputsWhoseTimeHasNotCome(t *testing.T) {
	var ranAfter uint64
	typ := &rules{}
	room.OnInput(typ, func(*state, *room.Room, *room.Player, controls) {})
	room.OnCommand(typ, "use", func(_ *state, _ *room.Room, p *room.Player, _ struct{}) error {
		ranAfter = p.LastInput()
		return nil
	})
	s := newLinkScene(t, typ, nil)
	ada := s.join("ada", sim.Conditions{})
	for range 2 {
		s.Step()
		for ada.Input(controls{}) == nil {
			continue
		}
	}
	must(t, ada.Send("use", nil, client.Target{}))
	s.run(500*time.Millisecond, nil)
	equal(t, "the command, while its inputs wait", ranAfter, 0)
	s.run(time.Second, nil)
	equal(t, "inputs applied before the command", ranAfter, 40)
}

func TestLargeInputsLagByAboutARoundTrip(t *testing.T) {
	for _, c := range []struct {
		tickRate, size int
		roundTrip      time.Duration
		loss           float64
	}{{60, 100, 150 * time.Millisecond, 0}, {20, 250, 200 * time.Millisecond, 0}, {20, 250, 200 * time.Millisecond, 0.1}} {
		var applied uint64
		typ := &rules{}
		room.OnInput(typ, func(_ *state, _ *room.Room, p *room.Player, _ []byte) { applied = p.LastInput() })
		s := newLinkSceneAt(t, c.tickRate, typ, nil)
		ada := s.join("ada", sim.Conditions{Delay: c.roundTrip / 2, Loss: c.loss})
		made := uint64(0)
		play := func() {
			if ada.Input(make([]byte, c.size)) == nil {
				made++
			}
		}
		// An outage leaves a backlog of inputs, which must then be worked off.
		ada.Conditions.Loss = 1
		s.run(500*time.Millisecond, play)
		ada.Conditions.Loss = c.loss
		s.run(10*time.Second, play)
		if lag := time.Duration(made-applied) * s.Interval; lag > c.roundTrip || made < uint64(10*c.tickRate) {
			t.Errorf("%+v: the server is %v behind the client's %d inputs", c, lag, made)
		}
	}
}

func TestLargeInputsGoOnAtOnceAfterAnOutageThatHeldUpAPing(t *testing.T) {
	for outage := 3 * time.Second; outage < 3500*time.Millisecond; outage += 50 * time.Millisecond {
		var applied uint64
		typ := &rules{}
		room.OnInput(typ, func(_ *state, _ *room.Room, p *room.Player, _ []byte) { applied = p.LastInput() })
		s := newLinkScene(t, typ, nil)
		ada := s.join("ada", sim.Conditions{})
		play := func() { _ = ada.Input(make([]byte, 250)) } // It fails while a second's worth are unacknowledged.
		ada.Conditions = sim.Conditions{Loss: 1, Stalled: true}
		s.run(outage, play)
		ada.Conditions = sim.Conditions{}
		s.run(300*time.Millisecond, play)
		if ada.RTT() < time.Second || applied == 0 {
			t.Errorf("after an outage of %v, a ping took %v and the server has applied %d inputs", outage, ada.RTT(), applied)
		}
	}
}

func TestInputsDoNotLagAfterTheServerHasStalled(t *testing.T) {
	var applied, made uint64
	typ := &rules{}
	room.OnInput(typ, func(_ *state, _ *room.Room, p *room.Player, _ controls) { applied = p.LastInput() })
	s := newLinkScene(t, typ, nil)
	ada := s.join("ada", sim.Conditions{})
	play := func() {
		if ada.Input(controls{}) == nil {
			made++
		}
	}
	for range 3 {
		for range 15 {
			play()
			s.Stall()
		}
		s.run(time.Second, play)
		equal(t, "inputs applied", applied, made)
	}
}

func TestShotDuringAStallIsJudgedByWhatWasDrawn(t *testing.T) {
	var ball *room.Entity
	var judgedAt room.Vec
	typ := &rules{
		Create: func(_ *state, r *room.Room, _ room.Data) error { ball = r.Spawn("ball", room.Vec{}); return nil },
		Tick:   func(_ *state, r *room.Room) { ball.MoveTo(room.Vec{X: float64(r.Tick()) / 4}) },
	}
	room.OnCommand(typ, "shoot", func(_ *state, _ *room.Room, p *room.Player, _ struct{}) error {
		judgedAt = ball.PositionSeenBy(p)
		return nil
	})
	s := newLinkScene(t, typ, nil)
	ada := s.join("ada", sim.Conditions{})
	s.run(time.Second, nil)
	ada.Conditions.Loss = 1
	s.run(500*time.Millisecond, nil)
	drawn := ada.Smoothed()[0].Position
	must(t, ada.Send("shoot", nil, client.Target{}))
	s.Step()
	equal(t, "the ball, as judged", judgedAt, drawn)
}
