package client

import (
	"bytes"
	"maps"
	"slices"

	"github.com/vicinity-runtime/vicinity/internal/wire"
	"github.com/vicinity-runtime/vicinity/room"
)

// The most commands that may be unacknowledged. They stay below what the server takes at once.
const (
	maxUnacknowledged      = 256
	maxUnacknowledgedBytes = 256 << 10
)

// outbox keeps commands until the server has applied them, to send again after a resume.
type outbox struct {
	lastCommand uint64
	unacked     []command
	size        int
	// requests wait for their replies, by command number.
	requests map[uint64]func(Message, error)
	// lastMove is the last move that was sent on this attachment's WebSocket, or nil.
	lastMove *moment
}

type command struct {
	wire.Command
	// at is where the player was when it sent the command.
	at moment
}

// Send runs the game's handler of a name or, if it has none, relays a message to the target.
// Data is raw if it is a []byte, and JSON otherwise. A refusal comes later, as an EventError.
func (p *Player) Send(name string, data any, to Target) error {
	return p.command(wire.Command{Kind: wire.CommandSend, Name: name, Target: to.kind, Player: to.name}, data, nil)
}

// SetProps sets props of the player's own entity, which the room's client_props must list. Nil deletes one.
func (p *Player) SetProps(props map[string]any) error {
	return p.command(wire.Command{Kind: wire.CommandProps}, props, nil)
}

// Teleport asks to jump, which the room's client_teleport must allow. An EventCorrect follows.
func (p *Player) Teleport(to room.Vec) error {
	return p.command(wire.Command{Kind: wire.CommandTeleport}, wire.Teleport{Vec: wire.Vec(to)}, nil)
}

// command calls accepted, if set, once the command has its number.
func (p *Player) command(c wire.Command, data any, accepted func(*seat)) (err error) {
	if c.Payload, err = wire.PayloadOf(data); err != nil {
		return err
	}
	return p.act(func(s *seat) error {
		c.Epoch, c.Number, c.Seen = s.epoch, s.lastCommand+1, s.seen(p.now())
		encoded := wire.AppendCommand(nil, &c)
		switch {
		case len(encoded) > p.welcome.MaxMessage:
			return p.tooLarge("command", len(encoded))
		case len(s.unacked) >= maxUnacknowledged || s.size > 0 && s.size+len(c.Payload.Data) > maxUnacknowledgedBytes:
			return room.Errorf(wire.Backlog, "%d commands of %d bytes are unacknowledged; the limits are %d and %d",
				len(s.unacked), s.size, maxUnacknowledged, maxUnacknowledgedBytes)
		}
		s.lastCommand++
		s.unacked, s.size = append(s.unacked, command{c, s.moment()}), s.size+len(c.Payload.Data)
		if accepted != nil {
			accepted(s)
		}
		if s.epoch != 0 {
			p.sendMoves(s, s.moment())
			p.conn.SendBinary(encoded)
		}
		return nil
	})
}

func (o *outbox) ackCommands(number uint64) {
	n := 0
	for ; n < len(o.unacked) && o.unacked[n].Number <= number; n++ {
		o.size -= len(o.unacked[n].Payload.Data)
	}
	o.unacked = slices.Delete(o.unacked, 0, n)
}

func (p *Player) resend(s *seat) {
	s.lastMove, s.reportedInput = nil, 0
	for _, c := range s.unacked {
		c.Epoch = s.epoch
		p.sendMoves(s, c.at)
		p.conn.SendBinary(wire.AppendCommand(nil, &c.Command))
	}
}

func (p *Player) applyReply(s *seat, op *wire.Op) {
	var failure *room.Error
	if op.Reason != "" {
		failure = &room.Error{Code: op.Reason, Message: op.Text}
	}
	done := s.requests[op.Command]
	delete(s.requests, op.Command)
	switch {
	case done != nil && failure != nil:
		done(Message{}, failure)
	case done != nil:
		done(Message{data: keep(op.Payload)}, nil)
	case failure != nil:
		p.emit(Event{Kind: EventError, Err: failure})
	}
}

func keep(p wire.Payload) wire.Payload { return wire.Payload{Raw: p.Raw, Data: bytes.Clone(p.Data)} }

// abandonCommands tells of each command that the seat has ended without.
func (p *Player) abandonCommands(s *seat, reason *room.Error) {
	failure := &room.Error{Code: codeNotDelivered, Message: "the seat ended first: " + reason.Error()}
	for _, c := range s.unacked {
		if s.requests[c.Number] == nil {
			p.emit(Event{Kind: EventError, Err: failure, Message: Message{Name: c.Name, data: c.Payload}})
		}
	}
	for _, number := range slices.Sorted(maps.Keys(s.requests)) {
		s.requests[number](Message{}, failure)
	}
}
