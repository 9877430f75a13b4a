package client

import (
	"cmp"
	"encoding/json"
	"errors"
	"slices"
	"time"

	"github.com/vicinity-runtime/vicinity/internal/wire"
	"github.com/vicinity-runtime/vicinity/room"
	"github.com/vicinity-runtime/vicinity/transport"
)

const (
	pingInterval = 2 * time.Second
	// patience is how long a hello or a ping may go unanswered while nothing else arrives.
	patience = 10 * time.Second
)

// Conn is what a Driver needs of a *transport.Conn. It is plumbing. No method may block or call back.
type Conn interface {
	SendText(p []byte)
	SendBinary(p []byte)
	SendDatagram(p []byte)
	Close(code, message string)
}

// Driver is the client with no socket, goroutine or clock of its own, for simulations and load
// tools. It is plumbing: use Connect. It handles one connection at a time, from Open to Closed, as
// a transport.Handler. Callbacks run with the player locked, so they must not block or call into it.
type Driver struct {
	*Player
	options Options
	events  []Event
	// heard is when the WebSocket last showed that it is alive.
	heard time.Duration
}

// NewDriver uses the Name, Key, Predict and NoReconnect of the options. Events are kept for TakeEvents if keepEvents is set.
func NewDriver(o Options, now func() time.Duration, keepEvents bool) *Driver {
	d := &Driver{Player: &Player{now: now, predict: o.Predict}, options: o}
	d.state, d.calls = Connecting, map[uint64]*call{}
	if keepEvents {
		d.Player.events = &d.events
	}
	return d
}

// TakeEvents returns the events since the last call.
func (d *Driver) TakeEvents() []Event {
	d.mu.Lock()
	defer d.mu.Unlock()
	events := d.events
	d.events = nil
	return events
}

// Open says hello on a new connection, and asks for the seat if there was one. An earlier connection must deliver nothing more.
func (d *Driver) Open(conn Conn, token string) {
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.state == Closed {
		conn.Close(wire.Bye, "")
		return
	}
	d.disconnect(&room.Error{Code: codeDisconnected, Message: "the connection was replaced"})
	hello := wire.Hello{Version: wire.Version, Name: d.options.Name, Token: token, Key: d.options.Key, Features: wire.AllFeatures}
	if s := cmp.Or(d.seat, d.moving); s != nil {
		hello.Resume = &wire.Resume{Secret: d.welcome.Resume, Seat: s.number, Received: s.received}
	} else if d.following != nil {
		hello.Resume = &wire.Resume{Secret: d.welcome.Resume}
	} else {
		hello.Previous = d.welcome.Resume
	}
	hello.Feed = d.feed.state
	d.feed.open = false
	d.conn, d.pinged, d.unanswered = conn, d.now(), true
	conn.SendText(wire.Control(wire.TypeHello, 0, hello))
}

// Text applies a control message.
func (d *Driver) Text(p []byte) { d.receive(func() error { return d.applyControl(p) }) }

// Binary applies a frame.
func (d *Driver) Binary(p []byte) { d.receive(func() error { return d.applyFrame(p) }) }

func (d *Driver) receive(apply func() error) {
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.conn == nil {
		return
	}
	d.heard = d.now()
	greeted := d.state == Connected
	if err := apply(); err != nil {
		d.stop(&room.Error{Code: wire.BadMessage, Message: "the server sent what cannot be applied: " + err.Error()})
	} else if !greeted && d.state == Connected {
		d.pinged, d.unanswered = d.now()-pingInterval, false
	}
}

// Datagram applies a snapshot or a crowd packet.
func (d *Driver) Datagram(p []byte) {
	d.mu.Lock()
	defer d.mu.Unlock()
	s := d.seat
	if s == nil {
		return
	}
	if wire.IsCrowd(p) {
		s.applyCrowd(p)
		return
	}
	unacked := len(s.unacked)
	d.applySnapshot(p)
	if len(s.unacked) < unacked {
		d.heard = d.now() // Commands are getting through, and the ping may be behind them.
	}
}

// Closed ends a connection. Unless State is then Closed, the caller should Open another, to NextURL.
func (d *Driver) Closed(err error) {
	d.mu.Lock()
	defer d.mu.Unlock()
	reason := &room.Error{Code: codeDisconnected, Message: err.Error()}
	if closed, ok := errors.AsType[*transport.CloseError](err); ok {
		reason = &room.Error{Code: closed.Code, Message: closed.Message}
	}
	reason = cmp.Or(d.closeReason, reason)
	d.closeReason = nil
	// Any other code is a refusal that would only be repeated, such as a game's own "banned".
	retryable := []string{
		codeDisconnected, codeClosed, codeTimeout, wire.Shutdown, wire.Backlog,
		wire.ResumeFailed, wire.Overloaded, "too_many_connections", "unavailable",
	}
	d.conn = nil
	if d.redirect != "" {
		reason = &room.Error{Code: wire.Redirected, Message: "the seat is on another node"}
	}
	d.noteEnd(reason)
	switch {
	case d.state == Closed:
	case reason.Code == wire.Redirected && d.state != Connecting:
		d.disconnect(reason)
	case d.state == Connecting || d.options.NoReconnect || !slices.Contains(retryable, reason.Code):
		d.stop(reason)
	default:
		d.disconnect(reason)
		if reason.Code == wire.ResumeFailed {
			d.loseSeat(reason)
		}
	}
}

func (p *Player) disconnect(reason *room.Error) {
	if p.state != Connecting {
		p.setState(Reconnecting, reason)
	}
	p.failCalls(room.Errorf(codeDisconnected, "the connection ended first: %v", reason))
	if s := p.seat; s != nil {
		s.epoch, s.live = 0, false
	}
}

// Stop ends the client for good, and frees its seat.
func (d *Driver) Stop(reason *room.Error) {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.stop(reason)
}

func (p *Player) stop(reason *room.Error) {
	if p.state == Closed {
		return
	}
	if p.conn != nil {
		p.sendMovesNow()
		p.conn.Close(wire.Bye, reason.Message)
		p.conn = nil
	}
	for _, l := range p.leaves {
		l.done(reason)
	}
	p.leaves = nil
	p.failCalls(reason)
	p.stopFollowing(reason)
	if p.seat != nil {
		p.endSeat(reason)
	}
	p.moving, p.rejoin = nil, nil
	p.setState(Closed, reason)
	p.feed.fail(reason)
}

// State returns that of the connection, and why it is not Connected.
func (p *Player) State() (State, *room.Error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.state, p.reason
}

// RTT returns the round trip of the latest ping, or 0 before the first.
func (p *Player) RTT() time.Duration {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.rtt
}

// Poll sends what is due. Call it at least once per tick.
func (d *Driver) Poll() {
	d.mu.Lock()
	defer d.mu.Unlock()
	now := d.now()
	switch waited := now - d.pinged; {
	case d.conn == nil:
		return
	case d.unanswered && min(waited, now-d.heard) > patience:
		d.conn.Close(codeTimeout, "the server has not answered for "+patience.String())
	case !d.unanswered && waited >= pingInterval:
		d.pinged, d.unanswered = now, true
		d.ask(wire.TypePing, nil, &call{answered: func(pong []byte, _ error) {
			d.rtt, d.unanswered = d.now()-now, false
			d.serverTime.observe(pong, d.now(), d.rtt)
		}})
	}
	d.sendBlocks()
	d.acknowledgeFeed()
	d.sendReport(now)
}

func (d *Driver) call(kind string, body any, c *call) {
	d.mu.Lock()
	defer d.mu.Unlock()
	if kind == wire.TypeJoin {
		d.rejoin = nil
	}
	d.ask(kind, body, c)
}

// Join asks for a seat. done is called once its first frame has been applied.
func (d *Driver) Join(roomType string, o JoinOptions, done func(Room, error)) {
	j := wire.Join{RoomType: roomType, ID: o.ID, Create: o.Create, Private: o.Private, Spawn: o.Spawn, Spectate: o.Spectate}
	var filter json.RawMessage
	err := errors.Join(encode(o.Options, &j.Options), encode(o.Props, &j.Props), encode(o.Data, &j.Data), encode(o.Filter, &filter))
	if err != nil {
		done(Room{}, err)
		return
	}
	j.Filter, j.With, j.Back = o.Filter, o.With, o.Back
	d.call(wire.TypeJoin, j, &call{join: j, arrived: done})
}

func encode(v any, into *json.RawMessage) (err error) {
	if *into, err = wire.Marshal(v); string(*into) == "null" {
		*into = nil
	}
	return err
}

// Leave gives up the seat that the player has now. A player who has none gives up any that a join under way brings.
func (d *Driver) Leave(done func(error)) {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.leave(done)
}

// List asks for the public rooms of a type.
func (d *Driver) List(roomType string, filter map[string]any, done func([]Listing, error)) {
	if err := encode(filter, new(json.RawMessage)); err != nil {
		done(nil, err)
		return
	}
	d.call(wire.TypeList, wire.List{RoomType: roomType, Filter: filter}, &call{answered: func(data []byte, err error) {
		if err != nil {
			done(nil, err)
			return
		}
		done(decodeListings(data))
	}})
}

// Request runs the game's handler of a name. done gets the reply.
func (d *Driver) Request(name string, data any, done func(Message, error)) {
	d.request(wire.CommandRequest, name, data, done)
}

// request sends a command of a kind that always gets a reply: a request or an action.
func (d *Driver) request(kind wire.CommandKind, name string, data any, done func(Message, error)) {
	err := d.command(wire.Command{Kind: kind, Name: name}, data, func(s *seat) { s.requests[s.lastCommand] = done })
	if err != nil {
		done(Message{}, err)
	}
}

// WebRTC reports whether the server takes offers.
func (d *Driver) WebRTC() bool {
	d.mu.Lock()
	defer d.mu.Unlock()
	return d.welcome.WebRTC
}

// Offer sends a WebRTC offer. done gets the answer.
func (d *Driver) Offer(sdp string, done func(answer string, err error)) {
	d.call(wire.TypeOffer, wire.Signal{SDP: sdp}, &call{answered: func(data []byte, err error) {
		var answer wire.Signal
		if err == nil {
			err = json.Unmarshal(data, &answer)
		}
		done(answer.SDP, err)
	}})
}
