package client

import (
	"github.com/vicinity-runtime/vicinity/internal/wire"
	"github.com/vicinity-runtime/vicinity/room"
)

// moment is the state of the player's movement when it sent a command. It goes ahead of the command, so that the
// server runs the command with the player where it was then.
type moment struct {
	// input numbers the last pose or input.
	input, corrections uint64
	position           room.Vec
	rotation           room.Rotation
	// riding and ownedVersion are copied from relations.
	riding       room.EntityID
	ownedVersion uint64
}

func (s *seat) moment() moment {
	return moment{s.lastInput, s.corrections, s.motion.Position, s.motion.Rotation, s.riding, s.ownedVersion}
}

// sendMovesNow sends the latest move on the WebSocket, as is needed before a join, a leave or a close.
func (p *Player) sendMovesNow() {
	if s := p.seat; s != nil && s.announced && s.epoch != 0 && p.conn != nil {
		p.sendMoves(s, s.moment())
	}
}

// sendMoves puts the pose, or the inputs, up to a moment on the WebSocket, so that what is sent next cannot overtake them.
func (p *Player) sendMoves(s *seat, at moment) {
	if !p.welcome.Features.Has(wire.FeatureMoves) || s.lastMove != nil && *s.lastMove == at {
		return
	}
	move := wire.Report{Epoch: s.epoch, Position: wire.Vec(at.position), Parent: uint64(at.riding), Owned: s.ownedPoses()}
	if s.info.Inputs {
		p.sendInputs(s, &move, at.input)
	} else {
		move.Body, move.Number, move.Corrections, move.Rotation = wire.BodyPose, at.input, at.corrections, wire.Rotation(at.rotation)
		p.conn.SendBinary(wire.AppendMove(nil, &move))
	}
	s.lastMove = &at
}

// sendInputs sends the inputs that the server may lack, up to the one numbered last. If there are none, it sends
// an empty move, which tells the server what number to expect.
func (p *Player) sendInputs(s *seat, move *wire.Report, last uint64) {
	var inputs []wire.Input
	for i, in := range s.inputs {
		number := s.firstInput() + uint64(i)
		if number <= last && (s.lastMove == nil || number > s.lastMove.input) {
			inputs = append(inputs, in)
		}
	}
	for {
		// What is left ends with the input last. If nothing is left, the number is that of the next.
		move.Body, move.Number, move.Inputs = wire.BodyInputs, last+1-uint64(len(inputs)), inputs
		p.conn.SendBinary(wire.AppendMove(nil, move))
		inputs = inputs[wire.InputsThatFit(inputs):]
		if len(inputs) == 0 {
			return
		}
	}
}
