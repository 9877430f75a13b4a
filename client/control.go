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
	// closeReason is set if the server has said why it is about to close the connection.
	closeReason *room.Error

	lastRef uint64
	calls   map[uint64]*call

	// moving is the seat just left for another that has not been announced, which a resume will find.
	moving *seat
	// rejoin is asked for after the next welcome, since a seat was lost against the player's will.
	rejoin *seat
	// shuttingDown says that this connection's node is about to close it, and is not worth a rejoin.
	shuttingDown bool
	// leaves wait until no join is under way.
	leaves []waitingLeave
	// leaving is the seat of a leave that has been sent. It is not joined again if it turns out to be lost.
	leaving *seat

	route
	feed       feed
	blocks     blocks
	serverTime serverTime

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

// waitingLeave is a call of Leave, and the seat that the player had then.
type waitingLeave struct {
	seat *seat
	done func(error)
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
	case c.join.With != "" && !p.welcome.Features.Has(wire.FeatureWith):
		c.fail(room.Errorf(wire.NotAllowed, "the server is too old to join a player's room"))
	case len(message) > p.welcome.MaxMessage:
		c.fail(p.tooLarge(kind, len(message)))
	default:
		if kind == wire.TypeJoin || kind == wire.TypeLeave {
			p.sendMovesNow()
		}
		p.lastRef++
		p.calls[p.lastRef] = c
		p.conn.SendText(message)
	}
}

// tooLarge is the error for a message that is over the server's size limit.
func (p *Player) tooLarge(what string, size int) error {
	return room.Errorf(wire.TooLarge, "the %s is %d bytes, and the server's limits.message_size is %d", what, size, p.welcome.MaxMessage)
}

func (p *Player) failCalls(err error) {
	calls := p.calls
	p.calls = map[uint64]*call{}
	for _, ref := range slices.Sorted(maps.Keys(calls)) {
		calls[ref].fail(err)
	}
	p.sendLeaves()
}

// joining reports whether a join has yet to be answered.
func (p *Player) joining() bool {
	for _, c := range p.calls {
		if c.arrived != nil {
			return true
		}
	}
	return p.following != nil
}

func (p *Player) leave(done func(error)) {
	if p.seat == nil {
		p.askToLeave(done)
		return
	}
	p.leaves = append(p.leaves, waitingLeave{p.seat, done})
	p.sendLeaves()
}

func (p *Player) askToLeave(done func(error)) {
	var body wire.Leave
	if p.seat != nil {
		body.Seat = p.seat.number
	}
	p.rejoin, p.leaving = nil, p.seat
	p.ask(wire.TypeLeave, body, &call{answered: func(_ []byte, err error) {
		p.leaving = nil
		done(err)
	}})
}

// sendLeaves sends the waiting leaves, unless a join is under way. They wait for a join's answer because a node
// of the first release ignores which seat a leave names, and would end the new one.
func (p *Player) sendLeaves() {
	if p.joining() {
		return
	}
	leaves := p.leaves
	p.leaves = nil
	for _, l := range leaves {
		if l.seat == p.seat || l.seat == p.rejoin {
			p.askToLeave(l.done)
		} else {
			l.done(nil)
		}
	}
}

func (p *Player) setState(state State, reason *room.Error) {
	p.reason = reason
	if state != p.state {
		p.state = state
		p.emit(Event{Kind: EventState, State: state, Err: reason})
	}
}

func (p *Player) applyControl(data []byte) error {
	var head wire.Head
	if err := json.Unmarshal(data, &head); err != nil {
		return err
	}
	if known, err := p.applyFeed(head.Type, data); known {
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
	case wire.TypeClosing:
		err = decode(data, func(reason wire.Problem) error {
			p.closeReason = new(room.Error(reason))
			return nil
		})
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
	if err == nil {
		p.sendLeaves()
		p.joinAgain()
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
	p.welcome, p.hops, p.shuttingDown = w, 0, false
	p.learn(append(w.Nodes, p.url))
	p.setState(Connected, nil)
	p.blocks.connected()
	p.sendBlocks()
	p.sendFeedRequests()
	return nil
}

// joinAgain asks for the room of a lost seat, unless that would supersede another join.
func (p *Player) joinAgain() {
	lost := p.rejoin
	if lost == nil || p.state != Connected || p.shuttingDown || p.joining() {
		return
	}
	j := lost.request
	if j.With != "" || j.Back && j.RoomType != lost.info.Type {
		// The server chose the room, and the other options may have been meant for another.
		j = wire.Join{Create: wire.CreateNever, Spectate: j.Spectate, Data: j.Data}
	}
	j.Back = false
	j.RoomType, j.ID = lost.info.Type, lost.info.ID
	if j.Create != wire.CreateNever {
		j.Create = wire.CreateAuto
	}
	props := maps.Clone(lost.ownProps)
	maps.DeleteFunc(props, func(key string, _ json.RawMessage) bool { return !slices.Contains(lost.clientProps, key) })
	j.Props, _ = json.Marshal(props)
	p.ask(wire.TypeJoin, j, &call{join: j, arrived: func(_ Room, err error) {
		// A join that a second drop cuts short is made again.
		switch failure := room.AsError(err); {
		case failure == nil, failure.Code == codeDisconnected:
		case failure.Code == wire.Shutdown:
			p.shuttingDown = true
		case failure.Code == wire.RoomUnavailable:
			// The server has waited a long while itself, so it is asked again at once.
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
		s.epoch, s.live, s.crowdStep = j.Epoch, false, j.CrowdStep
		s.ackCommands(j.Commands)
		p.resend(s)
		return nil
	}
	if p.seat != nil {
		p.emit(Event{Kind: EventError, Err: &room.Error{Code: wire.ResumeFailed, Message: "the player was moved while away, and may have missed messages"}})
		if c == nil && p.seat.arrived != nil {
			// The old seat never had its first frame, so the new one answers its join.
			c = &call{join: chosenByServer(j.Spectator), arrived: p.seat.arrived}
			p.seat.arrived = nil
		}
		p.endSeat(&room.Error{Code: wire.Moved, Message: "the player went to another room"})
	}
	s := &seat{
		info: Room{
			ID: j.Room, Type: j.RoomType, TickRate: j.TickRate, SendRate: j.SendRate, Precision: j.Precision,
			ViewRadius: j.ViewRadius, MaxSpeed: j.MaxSpeed, Plane: j.Plane, Inputs: j.Movement == wire.MovementServer,
		},
		number: j.Seat, epoch: j.Epoch, crowdStep: j.CrowdStep,
		quantiser:   wire.Quantiser{Precision: j.Precision, Quaternion: j.Rotation == "quaternion"},
		clientProps: j.ClientProps,
		request:     chosenByServer(j.Spectator),
		outbox:      outbox{requests: map[uint64]func(Message, error){}},
	}
	if j.Map != nil {
		s.info.Body = j.Map.Body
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

// chosenByServer returns the join with which to get back to a room that the server chose. It never creates the room.
func chosenByServer(spectator bool) wire.Join {
	return wire.Join{Create: wire.CreateNever, Spectate: spectator}
}

func (p *Player) left(l wire.Left) error {
	if s := p.seat; s != nil && l.Epoch == s.epoch {
		// Both are 0 when this answers a resume.
		s.ackCommands(l.Commands)
		if l.Code == wire.Moved && s.arrived != nil && !p.joining() {
			// The player is sent on before its first frame, so the next seat answers the join.
			p.following = &call{join: chosenByServer(s.request.Spectate), arrived: s.arrived}
			s.arrived = nil
		}
		p.endSeat(new(room.Error(l.Problem)))
		switch l.Code {
		case wire.Moved:
			p.moving = s
		case wire.Shutdown:
			p.shuttingDown = true
			if s != p.leaving {
				p.rejoin = s
			}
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
	default:
		p.moving = nil
		p.stopFollowing(failure)
		p.emit(Event{Kind: EventError, Err: failure})
	}
	return nil
}

// loseSeat gives up resuming, and arranges to join the same room again.
func (p *Player) loseSeat(failure *room.Error) {
	p.stopFollowing(room.Errorf(codeDisconnected, "the seat at the other node was lost: %v", failure))
	p.emit(Event{Kind: EventError, Err: failure})
	p.moving = nil
	if p.seat != nil {
		if p.seat.announced && p.seat != p.leaving {
			p.rejoin = p.seat
		}
		p.endSeat(failure)
	}
}

func (p *Player) endSeat(reason *room.Error) {
	s := p.seat
	p.seat = nil
	p.walls.Store(nil)
	p.abandonCommands(s, reason)
	if s.arrived != nil {
		s.arrived(Room{}, reason)
	}
	if s.announced {
		p.emit(Event{Kind: EventLeft, Room: s.info, Err: reason})
	}
}
