package client

import (
	"slices"
	"time"

	"github.com/vicinity-runtime/vicinity/internal/wire"
	"github.com/vicinity-runtime/vicinity/room"
)

// keepAlive is the longest time between two reports.
const keepAlive = 200 * time.Millisecond

// own is the player's own entity, and what has yet to be acknowledged of its movement.
type own struct {
	entity   room.EntityID
	kind     string
	ownProps Props
	motion   Motion
	// stateTick is that of the newest self state applied.
	stateTick   uint64
	corrections uint64

	// lastInput numbers the newest pose or input, and appliedInput the newest that the server has applied.
	lastInput, appliedInput uint64
	// inputs are the unacknowledged ones, and values what they were made from.
	inputs []wire.Input
	values []any
	// reportedInput is the newest input of the last report. ackedAt is when an input was last
	// acknowledged, or was first waited for.
	reportedInput uint64
	ackedAt       time.Duration

	lastReport, nextReport time.Duration
	report                 []byte
}

// Move reports the player's pose, or a spectator's camera. It may be called at any rate: the
// newest goes out once per tick, and is repeated until the server has it. While the player rides
// an entity, the pose is relative to that entity: see Offset.
func (p *Player) Move(position room.Vec, rotation room.Rotation) error {
	return p.act(func(s *seat) error {
		if s.info.Inputs {
			return room.Errorf(wire.NotAllowed, "room type %s moves players itself: send Input", s.info.Type)
		}
		if position != s.motion.Position || rotation != s.motion.Rotation {
			s.motion.Position, s.motion.Rotation = position, rotation
			s.lastInput++
		}
		return nil
	})
}

// Input sends one tick of controls, as JSON or, for a []byte, raw, and predicts their effect. Call it once per
// tick. It fails with "backlog" while a second's worth is unacknowledged. Do not change the value afterwards.
func (p *Player) Input(input any) error {
	payload, err := wire.PayloadOf(input)
	if err != nil {
		return err
	}
	return p.act(func(s *seat) error {
		switch {
		case !s.info.Inputs:
			return room.Errorf(wire.NotAllowed, "room type %s takes poses: use Move", s.info.Type)
		case len(payload.Data) > wire.MaxInput:
			return room.Errorf(wire.TooLarge, "the input is %d bytes, and the limit is %d", len(payload.Data), wire.MaxInput)
		case len(s.inputs) >= s.info.TickRate:
			return room.Errorf(wire.Backlog, "%d inputs are unacknowledged", len(s.inputs))
		}
		if len(s.inputs) == 0 {
			s.ackedAt = p.now()
		}
		s.lastInput++
		s.inputs = append(s.inputs, wire.Input{Seen: s.seen(p.now()), Payload: payload})
		s.values = append(s.values, input)
		p.advance(s, input)
		return nil
	})
}

func (p *Player) advance(s *seat, input any) {
	if p.predict != nil {
		p.predict(&s.motion, input, 1/float64(s.info.TickRate))
	}
}

// reconcile starts from the server's state, and applies again the inputs that it has yet to see.
func (p *Player) reconcile(s *seat, state *wire.Self, tick uint64) {
	if tick < s.stateTick {
		return
	}
	s.stateTick, s.corrections = tick, state.Corrections
	s.riding = 0
	s.appliedInput = max(s.appliedInput, state.Input)
	s.motion = Motion{room.Vec(state.Position), room.Rotation(state.Rotation), room.Vec(state.Velocity)}
	if !s.info.Inputs {
		// Poses on their way carry the old count of corrections and will be ignored, so stop repeating the last.
		s.lastInput = max(s.lastInput, state.Input)
		s.appliedInput = s.lastInput
		return
	}
	waiting := min(uint64(len(s.inputs)), s.lastInput-min(s.lastInput, state.Input))
	applied := len(s.inputs) - int(waiting)
	if applied > 0 {
		s.ackedAt = p.now()
	}
	s.inputs, s.values = slices.Delete(s.inputs, 0, applied), slices.Delete(s.values, 0, applied)
	s.lastInput = max(s.lastInput, state.Input)
	for _, input := range s.values {
		p.advance(s, input)
	}
}

// shift applies a correction by adding its shifts to the player's position, which keeps the moves made since.
// It reports false if the client has missed more corrections than there are shifts.
func (s *seat) shift(state *wire.Self, shifts []wire.Vec) bool {
	missed := state.Corrections - s.corrections
	if s.info.Inputs || missed > uint64(len(shifts)) {
		return false
	}
	for _, by := range shifts[len(shifts)-int(missed):] {
		s.motion.Position = s.motion.Position.Add(room.Vec(by))
	}
	if state.Input == s.lastInput {
		s.motion.Position = room.Vec(state.Position) // The same, without the rounding.
	}
	s.corrections = state.Corrections
	// A new pose tells the server that the client has heard.
	s.lastInput++
	return true
}

// firstInput returns the number of the oldest unacknowledged input, or of the next if there is none.
func (s *seat) firstInput() uint64 { return s.lastInput + 1 - uint64(len(s.inputs)) }

// inputsToReport picks the inputs that have not been sent, and as many before them as fit. The
// server takes inputs only in order, so when its acks stop, the client goes back to the oldest.
func (p *Player) inputsToReport(s *seat, now time.Duration) (first uint64, inputs []wire.Input) {
	timeout := 3 * time.Second / time.Duration(s.info.SendRate)
	// Going back holds up only inputs that are still to be sent. Without any, the round trip is not
	// waited for: after an outage, the last ping may have taken as long as the outage.
	if s.reportedInput < s.lastInput {
		timeout += p.rtt
	}
	if now-s.ackedAt > timeout {
		s.reportedInput, s.ackedAt = 0, now
	}
	first = s.firstInput()
	start := int(max(s.reportedInput+1, first) - first)
	end := start + wire.InputsThatFit(s.inputs[start:])
	for start > 0 && wire.InputsThatFit(s.inputs[start-1:end]) == end-start+1 {
		start--
	}
	s.reportedInput = first + uint64(end) - 1
	return first + uint64(start), s.inputs[start:end]
}

// sendReport sends one per tick on average, though the caller's clock may run a little early or late.
func (p *Player) sendReport(now time.Duration) {
	s := p.seat
	if s == nil || s.epoch == 0 || !s.announced || now < s.nextReport {
		return
	}
	rep := wire.Report{Epoch: s.epoch, Acks: s.acks, Owned: p.unsettledPoses(s, now)}
	switch {
	case len(s.inputs) > 0:
		rep.Body = wire.BodyInputs
		rep.Number, rep.Inputs = p.inputsToReport(s, now)
	case !s.info.Inputs && s.lastInput > s.appliedInput:
		rep.Body, rep.Number, rep.Corrections = wire.BodyPose, s.lastInput, s.corrections
		rep.Position, rep.Rotation = wire.Vec(s.motion.Position), wire.Rotation(s.motion.Rotation)
		rep.Parent = uint64(s.riding)
	case len(rep.Owned) == 0 && !s.ackDue && now-s.lastReport < keepAlive:
		return
	}
	interval := time.Second / time.Duration(s.info.TickRate)
	s.ackDue, s.lastReport, s.nextReport = false, now, max(s.nextReport, now-interval/2)+interval
	s.report = wire.AppendReportFor(p.welcome.Features, s.report[:0], &rep)
	p.conn.SendDatagram(s.report)
}
