package gateway

import (
	"errors"
	"sync/atomic"
	"time"

	"golang.org/x/time/rate"

	"github.com/vicinity-runtime/vicinity/internal/messaging"
	"github.com/vicinity-runtime/vicinity/internal/voice"
	"github.com/vicinity-runtime/vicinity/internal/wire"
	"github.com/vicinity-runtime/vicinity/room"
	"github.com/vicinity-runtime/vicinity/transport"
)

// floodFactor is how far over a rate a client may go, being refused, before its connection is closed.
const floodFactor = 4

// Connection handles what arrives on one Conn. It is a transport.Handler.
type Connection struct {
	gateway *Gateway
	conn    Conn
	hooks   Hooks

	// session, identity, features and feed are set by the hello, before any step can see them.
	session  *session
	identity room.Identity
	features wire.Features
	feed     *messaging.Client
	// blocked is shared with the player's room and feed.
	blocked *wire.Blocklist
	// link is that of the latest attachment.
	link  atomic.Pointer[link]
	ended atomic.Bool
	// voice is the player's voice connection, if it has offered one.
	voice atomic.Pointer[voice.Conn]
	// epoch belongs to the session's steps.
	epoch uint64
	// nodes is what the client was last told of other nodes, and nodesAt when they were last looked up.
	nodes   []string
	nodesAt time.Time

	control, offers, voiceOffers, commands, moves, datagrams *rate.Limiter
	// excess counts the datagrams that were over their limit. When it runs out too, the connection is closed.
	excess *rate.Limiter
}

func newConnection(g *Gateway, conn Conn, hooks Hooks) *Connection {
	l := g.options.Limits
	// Three seconds' worth may come at once, as after a stall.
	perSecond := func(n int) *rate.Limiter { return rate.NewLimiter(rate.Limit(n), 3*n) }
	perMinute := func(n int) *rate.Limiter { return rate.NewLimiter(rate.Limit(n)/60, n) }
	return &Connection{
		gateway: g, conn: conn, hooks: hooks, blocked: &wire.Blocklist{},
		control:     perSecond(l.ControlRate),
		offers:      perMinute(l.OfferRate),
		voiceOffers: perMinute(l.OfferRate),
		commands:    perSecond(floodFactor * g.options.Room.CommandRate),
		moves:       perSecond(floodFactor*g.options.Room.CommandRate + l.DatagramRate),
		datagrams:   perSecond(l.DatagramRate),
		excess:      perSecond((floodFactor - 1) * l.DatagramRate),
	}
}

func (c *Connection) allow(l *rate.Limiter) bool { return l.AllowN(c.gateway.options.Now(), 1) }

func (c *Connection) close(err error) {
	if !c.ended.Swap(true) {
		reason := room.AsError(err)
		c.conn.Close(reason.Code, reason.Message)
	}
}

// fail closes the connection for something that its client did.
func (c *Connection) fail(code, format string, args ...any) {
	if !c.ended.Load() {
		c.close(c.gateway.refuse(code, format, args...))
	}
}

func (c *Connection) shutDown() { c.close(room.Errorf(wire.Shutdown, "the server is shutting down")) }

func (c *Connection) send(kind string, ref uint64, body any) {
	c.conn.SendText(wire.Control(kind, ref, body))
}

func (c *Connection) sendError(ref uint64, err error) {
	c.send(wire.TypeError, ref, wire.Problem(*room.AsError(err)))
}

// Binary queues a command, or the move before one, for the room's next tick.
func (c *Connection) Binary(p []byte) {
	limits := c.gateway.options.Room
	limiter := c.commands
	if wire.IsMove(p) {
		limiter = c.moves
	}
	if !c.allow(limiter) {
		c.fail(wire.RateLimited, "far over limits.command_rate, %d commands a second", limits.CommandRate)
		return
	}
	if l := c.link.Load(); l != nil && !l.put(&l.commands, p, floodFactor*limits.CommandBytes+limits.MessageSize) {
		c.fail(wire.RateLimited, "far over limits.command_bytes, %d bytes a second", limits.CommandBytes)
	}
}

// maxReports is the bytes of reports that wait for one tick. A client repeats what is dropped.
const maxReports = 8 << 10

// Datagram queues a report for the room's next tick.
func (c *Connection) Datagram(p []byte) {
	g := c.gateway
	switch l, now := c.link.Load(), g.options.Now(); {
	case !c.datagrams.AllowN(now, 1):
		g.refusals.Add("datagram_rate")
		if !c.allow(c.excess) {
			c.fail(wire.RateLimited, "far over limits.datagram_rate, %d a second", g.options.Limits.DatagramRate)
		}
	case l == nil:
	case !l.put(&l.reports, p, maxReports):
		g.refusals.Add("datagram_backlog")
	default:
		if w, ended := l.meter.received(p, now); ended {
			g.totals.add(w)
		}
	}
}

// ending is how a connection has ended.
type ending int

const (
	// dropped means that neither end wanted it to end.
	dropped ending = iota
	// unloaded means that its page has closed, and may be reloading.
	unloaded
	// closedForGood means that one end closed it on purpose.
	closedForGood
)

func endingOf(err error) ending {
	closed, hasReason := errors.AsType[*transport.CloseError](err)
	switch {
	case !hasReason || closed.Code == wire.Timeout || closed.Code == wire.Backlog:
		return dropped
	case closed.Code == wire.Unloaded || closed.Message == "going away":
		// Firefox closes a page's sockets before the page can say why.
		return unloaded
	}
	return closedForGood
}

// Closed frees the seat if either end meant the connection to end for good, and otherwise holds it.
func (c *Connection) Closed(err error) {
	c.ended.Store(true)
	c.hangUp()
	g := c.gateway
	g.mu.Lock()
	delete(g.connections, c)
	suspended := g.suspended
	g.mu.Unlock()
	if s := c.session; s != nil {
		g.options.Log.Debug().Str("player", s.id).Err(err).Msg("connection ended")
		g.router.Exchange.Detach(c.feed)
		if !suspended {
			s.enqueue(func() { s.drop(c, endingOf(err)) })
		}
	}
	if c.hooks.Closed != nil {
		c.hooks.Closed()
	}
}

// attachment starts a new epoch. What arrives from now on is for the room that takes it.
func (c *Connection) attachment(seat, ref uint64) room.Attachment {
	c.epoch++
	l := c.newLink(c.epoch)
	c.link.Store(l)
	return room.Attachment{Link: l, Epoch: c.epoch, Seat: seat, Ref: ref}
}
