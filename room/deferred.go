package room

import (
	"container/list"
	"math"
	"slices"

	"github.com/vicinity-runtime/vicinity/internal/wire"
)

// deferred is what a client that has fallen behind has yet to be told. It notes what has changed, once for
// each subject, and the value is looked up when there is space for it. So the client gets the latest of
// everything, and however long it lags, there is no more here than the room has to tell.
type deferred struct {
	// Each queue has the oldest change first. They take turns, so that none holds up another.
	queues    [queueCount]list.List
	turn      int
	bySubject map[subject]*list.Element
	// filling says that the attachment's first view is not complete.
	filling bool
}

const (
	ownQueue = iota // the player's own props, and the room's
	enterQueue
	propsQueue
	presenceQueue
	wallsQueue
	queueCount
)

// subject is what a change is about: the operation that will tell of it, and its entity or player, if any.
type subject struct {
	code   wire.OpCode
	entity *Entity
	player string
}

func (s subject) queue() int {
	switch s.code {
	case wire.OpSelfProps, wire.OpRoomProps:
		return ownQueue
	case wire.OpEnter:
		return enterQueue
	case wire.OpProps, wire.OpRelation:
		return propsQueue
	case wire.OpWalls:
		return wallsQueue
	}
	return presenceQueue
}

type change struct {
	subject
	// since is the tick of the oldest change that it stands for. It is 0 for an enter of the first view.
	since uint64
	// keys are the props that have changed, and slot is their entity's.
	keys []string
	slot uint32
	// op is the latest operation about presence, and arrival says that the client has never heard of its player.
	op      []byte
	arrival bool
}

// fallBehind marks the client as behind, and returns where its changes wait until it has caught up.
func (p *Player) fallBehind() *deferred {
	if p.deferred == nil {
		p.deferred = &deferred{bySubject: map[subject]*list.Element{}}
	}
	return p.deferred
}

// note returns the change about a subject, and whether it is new.
func (d *deferred) note(s subject, tick uint64) (c *change, isNew bool) {
	if element := d.bySubject[s]; element != nil {
		return element.Value.(*change), false
	}
	c = &change{subject: s, since: tick}
	d.bySubject[s] = d.queues[s.queue()].PushBack(c)
	return c, true
}

// forget drops the change about a subject, and reports whether there was one.
func (d *deferred) forget(s subject) bool {
	element := d.bySubject[s]
	if element == nil {
		return false
	}
	d.queues[s.queue()].Remove(element)
	delete(d.bySubject, s)
	return true
}

func (d *deferred) noteProps(s subject, slot uint32, keys []string, tick uint64) {
	c, _ := d.note(s, tick)
	c.slot = slot
	for _, key := range keys {
		if !slices.Contains(c.keys, key) {
			c.keys = append(c.keys, key)
		}
	}
}

// notePresence keeps the latest operation about the host, the zone or one player. Of a player who has come
// and gone meanwhile it keeps nothing. arrival says that the operation adds a player to the roster or the zone.
func (d *deferred) notePresence(op *wire.Op, arrival bool, tick uint64) {
	s := subject{code: op.Code}
	switch op.Code {
	case wire.OpRoster, wire.OpZoneMember:
		s.player = op.Player
	case wire.OpZone:
		d.forgetZoneMembers()
	}
	c, isNew := d.note(s, tick)
	if isNew {
		c.arrival = arrival
	}
	if c.arrival && !op.Present {
		d.forget(s)
		return
	}
	c.op = wire.AppendOp(c.op[:0], op)
}

func (d *deferred) forgetZoneMembers() {
	for element := d.queues[presenceQueue].Front(); element != nil; {
		c := element.Value.(*change)
		element = element.Next()
		if c.code == wire.OpZoneMember {
			d.forget(c.subject)
		}
	}
}

// oldest returns the tick of the oldest change, or one that is later than any if there is none.
func (d *deferred) oldest() uint64 {
	oldest := uint64(math.MaxUint64)
	for i := range d.queues {
		if first := d.queues[i].Front(); first != nil {
			oldest = min(oldest, first.Value.(*change).since)
		}
	}
	return oldest
}

// take removes the oldest change of a queue. It returns nil if that is empty.
func (d *deferred) take(queue int) *change {
	first := d.queues[queue].Front()
	if first == nil {
		return nil
	}
	c := first.Value.(*change)
	d.forget(c.subject)
	return c
}

// takeNext removes the change whose turn it is. It returns nil if there is none.
func (d *deferred) takeNext() *change {
	for range queueCount {
		d.turn = (d.turn + 1) % queueCount
		if c := d.take(d.turn); c != nil {
			return c
		}
	}
	return nil
}

// appendDeferred writes changes, and the messages that waited for them, until the frame has reached a size.
func (r *Room) appendDeferred(frame []byte, p *Player, size int) []byte {
	d := p.deferred
	for {
		oldest := d.oldest()
		if d.filling && oldest > 0 {
			d.filling = false
			frame = wire.AppendOp(frame, &wire.Op{Code: wire.OpViewFilled})
		}
		frame = p.replay.appendUnsent(frame, size, oldest, r.tick)
		if len(frame) >= size {
			return frame
		}
		c := d.takeNext()
		if c == nil {
			p.deferred = nil
			return frame
		}
		frame = r.appendChange(frame, p, c)
	}
}

func (r *Room) appendChange(frame []byte, p *Player, c *change) []byte {
	op := wire.Op{Code: c.code, Slot: c.slot}
	switch c.code {
	case wire.OpEnter:
		return r.appendEnter(frame, p, c.entity.index)
	case wire.OpWalls:
		return r.appendDeferredWalls(frame, p, c)
	case wire.OpRelation:
		return p.appendRelation(frame, c.entity)
	case wire.OpProps:
		op.Props = encodeProps(c.keys, c.entity.props.values, nil)
	case wire.OpSelfProps:
		op.Props = p.body.ownProps(c.keys)
	case wire.OpRoomProps:
		op.Props = encodeProps(c.keys, r.props.values, nil)
	default:
		return append(frame, c.op...)
	}
	return wire.AppendOp(frame, &op)
}
