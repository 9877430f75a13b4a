package client

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/vicinity-runtime/vicinity/internal/wire"
	"github.com/vicinity-runtime/vicinity/room"
)

// connection is a player's dealings with the server outside any room.
type connection struct {
	// conn is nil between connections.
	conn    Conn
	state   State
	reason  *room.Error
	welcome wire.Welcome

	lastRef uint64
	calls   map[uint64]*call

	// moving is the seat just left for another that has not been announced, which a resume will find.
	moving *seat
	// rejoin is asked for after the next welcome, since a seat was lost against the player's will.
	rejoin *seat

	route

	rtt time.Duration
	// pinged is when the last ping went out, and unanswered says that its pong has not come.
	pinged     time.Duration
	unanswered bool
}

// call is a control message that waits for its answer.
type call struct {
	// answered gets the answer whole. A join has join and arrived instead.
	answered func(data []byte, err error)
	join     wire.Join
	arrived  func(Room, error)
}

func (c *call) fail(err error) {
	if c.arrived != nil {
		c.arrived(Room{}, err)
	} else {
		c.answered(nil, err)
	}
}

func (p *Player) ask(kind string, body any, c *call) {
	message := wire.Control(kind, p.lastRef+1, body)
	switch {
	case p.state != Connected:
		c.fail(room.Errorf(codeDisconnected, "the client is %s", p.state))
	case len(message) > p.welcome.MaxMessage:
		c.fail(room.Errorf(wire.TooLarge, "the %s is %d bytes, and the server's limits.message_size is %d", kind, len(message), p.welcome.MaxMessage))
	default:
		p.lastRef++
		p.calls[p.lastRef] = c
		p.conn.SendText(message)
	}
}

func (p *Player) failCalls(err error) {
	calls := p.calls
	p.calls = map[uint64]*call{}
	for _, ref := range slices.Sorted(maps.Keys(calls)) {
		calls[ref].fail(err)
	}
}

func (p *Player) setState(state State, reason *room.Error) {
	if p.reason = reason; state != p.state {
		p.state = state
		p.emit(Event{Kind: EventState, State: state, Err: reason})
	}
}

func (p *Player) applyControl(data []byte) error {
	var head wire.Head
	if err := json.Unmarshal(data, &head); err != nil {
		return err
	}
	c := p.calls[head.Ref]
	delete(p.calls, head.Ref)
	var err error
	switch head.Type {
	case wire.TypeWelcome:
		err = decode(data, p.welcomed)
	case wire.TypeJoined:
		err = decode(data, func(j wire.Joined) error { return p.joined(j, c) })
	case wire.TypeRedirect:
		err = decode(data, func(r wire.Redirect) error { return p.redirected(r, c) })
	case wire.TypeLeft:
		err = decode(data, p.left)
	case wire.TypeError:
		err = decode(data, func(e wire.Problem) error { return p.refused(new(room.Error(e)), c) })
	default:
		if pong := (wire.Pong{}); head.Type == wire.TypePong && json.Unmarshal(data, &pong) == nil {
			p.learn(pong.Nodes)
		}
		if c != nil && c.answered != nil {
			c.answered(data, nil)
		} else if c != nil {
			err = fmt.Errorf("a join was answered by %.40q", head.Type)
		}
	}
	if err != nil && c != nil {
		c.fail(err)
	}
	return err
}

func decode[T any](data []byte, use func(T) error) error {
	var body T
	if err := json.Unmarshal(data, &body); err != nil {
		return err
	}
	return use(body)
}

func (p *Player) welcomed(w wire.Welcome) error {
	p.welcome, p.hops = w, 0
	p.learn(append(w.Nodes, p.url))
	p.setState(Connected, nil)
	p.joinAgain()
	return nil
}

func (p *Player) joinAgain() {
	lost := p.rejoin
	if lost == nil || p.state != Connected || p.following != nil {
		return
	}
	j := lost.request
	if j.RoomType, j.ID = lost.info.Type, lost.info.ID; j.Create != wire.CreateNever {
		j.Create = wire.CreateAuto
	}
	props := maps.Clone(lost.ownProps)
	maps.DeleteFunc(props, func(key string, _ json.RawMessage) bool { return !slices.Contains(lost.clientProps, key) })
	j.Props, _ = json.Marshal(props)
	p.ask(wire.TypeJoin, j, &call{join: j, arrived: func(_ Room, err error) {
		// A join that a second drop cuts short is made again.
		switch failure := room.AsError(err); {
		case failure == nil, failure.Code == codeDisconnected, failure.Code == wire.Shutdown:
		case failure.Code == wire.RoomUnavailable:
			// The server has waited a long while itself.
			p.joinAgain()
		default:
			p.rejoin = nil
			p.emit(Event{Kind: EventError, Err: failure})
		}
	}})
}

func (p *Player) joined(j wire.Joined, c *call) error {
	if j.Epoch == 0 || j.SendRate < 1 || j.SendRate > j.TickRate || c != nil && c.arrived == nil {
		return errors.New("joined makes no sense")
	}
	if c == nil && !j.Resumed {
		c, p.following = p.following, nil
	}
	if s := p.seat; j.Resumed && s != nil {
		s.epoch, s.live = j.Epoch, false
		s.ackCommands(j.Commands)
		p.resend(s)
		return nil
	}
	if p.seat != nil {
		p.emit(Event{Kind: EventError, Err: &room.Error{Code: wire.ResumeFailed, Message: "the player was moved while away, and may have missed messages"}})
		p.endSeat(&room.Error{Code: wire.Moved, Message: "the player went to another room"})
	}
	s := &seat{
		info: Room{
			ID: j.Room, Type: j.RoomType, TickRate: j.TickRate, SendRate: j.SendRate, Precision: j.Precision,
			ViewRadius: j.ViewRadius, MaxSpeed: j.MaxSpeed, Plane: j.Plane, Inputs: j.Movement == wire.MovementServer,
		},
		number: j.Seat, epoch: j.Epoch,
		quantiser:   wire.Quantiser{Precision: j.Precision, Quaternion: j.Rotation == "quaternion"},
		clientProps: j.ClientProps,
		// A room that the server chose is not the client's to make again.
		request: wire.Join{Create: wire.CreateNever, Spectate: j.Spectator},
		outbox:  outbox{requests: map[uint64]func(Message, error){}},
	}
	if j.Bounds != nil {
		s.info.Bounds = &room.Box{Min: room.Vec(j.Bounds.Min), Max: room.Vec(j.Bounds.Max)}
	}
	if c != nil {
		s.request, s.arrived = c.join, c.arrived
	}
	p.seat, p.moving, p.rejoin = s, nil, nil
	return nil
}

func (p *Player) left(l wire.Left) error {
	if s := p.seat; s != nil && l.Epoch == s.epoch {
		// Both are 0 when this answers a resume.
		s.ackCommands(l.Commands)
		p.endSeat(new(room.Error(l.Problem)))
		switch l.Code {
		case wire.Moved:
			p.moving = s
		case wire.Shutdown:
			p.rejoin = s
		}
	}
	return nil
}

func (p *Player) refused(failure *room.Error, c *call) error {
	switch {
	case c != nil:
		if c.arrived != nil {
			p.moving = nil
		}
		c.fail(failure)
	case failure.Code == wire.ResumeFailed:
		p.loseSeat(failure)
		p.joinAgain()
	default:
		p.moving = nil
		p.emit(Event{Kind: EventError, Err: failure})
	}
	return nil
}

// loseSeat gives up resuming, and arranges to join the same room again.
func (p *Player) loseSeat(failure *room.Error) {
	p.stopFollowing(room.Errorf(codeDisconnected, "the seat at the other node was lost: %v", failure))
	p.emit(Event{Kind: EventError, Err: failure})
	if p.moving = nil; p.seat != nil {
		if p.seat.announced {
			p.rejoin = p.seat
		}
		p.endSeat(failure)
	}
}

func (p *Player) endSeat(reason *room.Error) {
	s := p.seat
	p.seat = nil
	p.abandonCommands(s, reason)
	if s.arrived != nil {
		s.arrived(Room{}, reason)
	}
	if s.announced {
		p.emit(Event{Kind: EventLeft, Room: s.info, Err: reason})
	}
}
