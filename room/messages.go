package room

import (
	"slices"

	"github.com/vicinity-runtime/vicinity/internal/wire"
)

// message waits in the outbox until views are up to date, so that an entity's
// enter comes before anything that it says. At most one of its audiences is set; none means the room.
type message struct {
	op []byte

	to       *Player
	near     *Entity
	zone     string
	audience []*Player // fixed; never nil once set

	// cause is the player whose doing made game code send it, if there is one.
	cause *Player
	// sender and command are set on one that is relayed for a client.
	sender  *Player
	command uint64
}

func (m *message) reaches(p *Player) bool {
	switch {
	case m.sender != nil && p.Blocks(m.sender.ID()):
		return false
	case m.to != nil:
		return p == m.to
	case p == m.sender:
		return false
	case m.near != nil:
		return p.sees(m.near)
	case m.zone != "":
		return p.zone == m.zone
	case m.audience != nil:
		return slices.Contains(m.audience, p)
	}
	return true
}

// Send sends the player a message. Data is raw if it is a []byte, and JSON otherwise.
// It fails if the data cannot be encoded or is over the message_size limit.
func (p *Player) Send(name string, data any) error {
	if p.status == reserved {
		return p.room.fault("Send: player %q has no seat during Admit; send from Join", p.ID())
	}
	return p.room.queue(name, data, message{to: p})
}

// Broadcast sends every player a message, as Player.Send does.
func (r *Room) Broadcast(name string, data any) error { return r.queue(name, data, message{}) }

// SendToWatchers sends a message, as Player.Send does, to the entity's own player and to those who see
// it at the end of this tick. If it is removed first, it goes to those who saw it at the end of the last.
func (e *Entity) SendToWatchers(name string, data any) error {
	if e.removed {
		return nil
	}
	return e.room.queue(name, data, message{near: e})
}

func (r *Room) queue(name string, data any, m message) error {
	if !wire.ValidName(name, wire.MaxKey) {
		return r.fault("message name %.80q must be 1 to %d printable characters", name, wire.MaxKey)
	}
	payload, err := r.encode("message "+name, data)
	if err != nil {
		return err
	}
	m.op = wire.AppendOp(nil, &wire.Op{Code: wire.OpMessage, Text: name, Payload: payload})
	m.cause = r.cause
	r.outbox = append(r.outbox, m)
	return nil
}

// encode makes a payload of a value from game code.
func (r *Room) encode(what string, v any) (wire.Payload, error) {
	payload, err := wire.PayloadOf(v)
	if size := len(payload.Data); size > r.limits.MessageSize {
		err = r.refuse(wire.TooLarge, "it is %d bytes, and limits.message_size is %d", size, r.limits.MessageSize)
	}
	if err != nil {
		return wire.Payload{}, r.fault("%s: %w", what, err)
	}
	return payload, nil
}

func replyOp(command uint64, payload wire.Payload, err error) []byte {
	op := wire.Op{Code: wire.OpReply, Command: command, Payload: payload}
	if e := AsError(err); e != nil {
		op.Reason, op.Text, op.Payload = e.Code, e.Message, wire.Payload{}
	}
	return wire.AppendOp(nil, &op)
}

func (p *Player) reply(command uint64, payload wire.Payload, err error) {
	p.room.outbox = append(p.room.outbox, message{op: replyOp(command, payload, err), to: p})
}

// relay passes on a client's message that no handler takes.
func (r *Room) relay(p *Player, c *wire.Command) error {
	targets := wire.TargetNames()
	if int(c.Target) >= len(targets) {
		return r.refuse(wire.BadCommand, "there is no target %d", c.Target)
	}
	if target := targets[c.Target]; r.config.Relay != nil && !slices.Contains(r.config.Relay, target) {
		return r.refuse(wire.NotAllowed, "room type %s has no command %q, and %s is not in its relay", r.typeName, c.Name, target)
	}
	if err := p.CheckMute(); err != nil {
		r.env.Refused(wire.Muted)
		return err
	}
	m := message{sender: p, command: c.Number}
	switch c.Target {
	case wire.ToNearby:
		m.near = p.Entity()
		if m.near == nil {
			return r.refuse(wire.NotAllowed, "nobody is near a spectator")
		}
	case wire.ToZone:
		if r.updateZone(p) {
			r.announceZone(p)
		}
		if c.Player != "" && c.Player != p.zone {
			return r.refuse(wire.NotAllowed, "the message is for the zone %.80q, and the player is not in it", c.Player)
		}
		m.zone = p.zone
		if m.zone == "" {
			return r.refuse(wire.NotAllowed, "the player is in no zone")
		}
	case wire.ToPlayer:
		m.to = r.Player(c.Player)
		if m.to == nil {
			return r.refuse(wire.PlayerNotFound, "player %.80q is not in the room", c.Player)
		}
	case wire.ToRoom:
	}
	m.op = wire.AppendOp(nil, &wire.Op{Code: wire.OpMessage, Text: c.Name, Player: p.ID(), Name: p.Name(), Payload: c.Payload})
	r.outbox = append(r.outbox, m)
	return nil
}

// fixAudience settles who gets the waiting messages of an entity that is about to be removed.
func (r *Room) fixAudience(e *Entity) {
	var audience []*Player
	for i := range r.outbox {
		m := &r.outbox[i]
		if m.near != e {
			continue
		}
		if audience == nil {
			audience = slices.DeleteFunc(append([]*Player{}, r.players...), func(p *Player) bool { return !p.sees(e) })
		}
		m.near, m.audience = nil, audience
	}
}

func (r *Room) deliverOutbox() {
	for i := range r.outbox {
		m, busy := &r.outbox[i], 0
		recipients := r.players
		if m.to != nil {
			recipients = []*Player{m.to}
		}
		for _, p := range recipients {
			if p.status == seated && m.reaches(p) && !p.deliver(m) {
				busy++
			}
		}
		if busy > 0 && m.sender.status == seated {
			err := r.refuse(wire.RecipientBusy, "%d of the recipients have too much unread, and did not get the message", busy)
			m.sender.deliver(&message{op: replyOp(m.command, wire.Payload{}, err)})
		}
	}
	clear(r.outbox)
	r.outbox = r.outbox[:0]
}

// lightShare is how much of one player's making may wait for another without being a burden, in bytes.
const lightShare = 4 << 10

// deliver reports false if a relayed message is turned away. What other players say or cause can
// never fill a backlog, so that no group of them can get a player dropped.
func (p *Player) deliver(m *message) bool {
	r, q, size := p.room, &p.replay, costOf(m.op)
	switch {
	case m.sender != nil:
		if !p.takesRelayed(m.sender.ID(), size) {
			return false
		}
		p.enqueue(m.op, m.sender.ID())
	case m.cause == nil || m.cause == p:
		p.enqueue(m.op, "")
	case p.takesCaused(m.cause.ID(), size):
		// Telling the client again after each message that fits would itself be a flood.
		q.skipping = q.skipping && q.size > r.limits.Backlog/2
		p.enqueue(m.op, m.cause.ID())
	default:
		err := r.refuse(wire.MessagesSkipped, "the connection is too slow for all that other players make the room send, so some of that is left out")
		if !q.skipping {
			q.skipping = true
			p.enqueue(replyOp(0, wire.Payload{}, err), "")
		}
	}
	return true
}

// takesRelayed lets relayed messages fill half of a backlog, and one sender's a sixteenth. While messages
// are held up, heavy senders get only an eighth between them, so that they neither delay nor crowd out the rest.
func (p *Player) takesRelayed(sender string, size int) bool {
	q, limit := &p.replay, p.room.limits.Backlog
	own := q.caused[sender]
	switch {
	case q.size+size > limit/2:
		return false
	case own+size > lightShare && q.size > limit/8 && p.link != nil && q.heldUp(p.room.tick):
		return false
	}
	return own == 0 || own+size <= limit/16
}

// takesCaused lets the messages that other players cause fill three quarters of a backlog, and those of light ones seven eighths.
func (p *Player) takesCaused(cause string, size int) bool {
	q, limit := &p.replay, p.room.limits.Backlog
	if q.caused[cause]+size <= lightShare {
		return q.size+size <= limit/8*7
	}
	return q.size+size <= limit/4*3
}

// enqueue takes the id of the player who is the cause, if any. A player whose backlog is full leaves.
func (p *Player) enqueue(op []byte, cause string) {
	r, q := p.room, &p.replay
	if limit := r.limits.Backlog; q.size+costOf(op) > limit && !q.overflowed {
		q.overflowed = true
		p.evict(AsError(r.refuse(wire.Backlog, "over limits.backlog, %d bytes, of messages went unread", limit)))
	}
	if !q.overflowed {
		q.add(op, cause, r.tick)
	}
}
