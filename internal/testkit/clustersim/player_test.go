package clustersim

import (
	"bytes"
	"errors"
	"slices"
	"time"

	"github.com/vicinity-runtime/vicinity/client"
	"github.com/vicinity-runtime/vicinity/internal/gateway"
	"github.com/vicinity-runtime/vicinity/internal/sched"
	"github.com/vicinity-runtime/vicinity/internal/wire"
	"github.com/vicinity-runtime/vicinity/room"
	"github.com/vicinity-runtime/vicinity/transport"
)

// pipe is one direction of a connection. To its sender it is what a *transport.Conn would be.
type pipe struct {
	run *run
	to  transport.Handler
	// process and reader are those of the receiver, which may block on a message as a connection's goroutine does.
	process *sched.Process
	reader  *sched.Queue
	back    *pipe

	underWay []func()
	// shut says that nothing more goes in, and ended that the receiver has been told Closed.
	shut, ended bool
}

func (p *pipe) send(deliver func()) {
	if p.shut {
		return
	}
	p.underWay = append(p.underWay, deliver)
	p.process.After(p.run.upTo(20*time.Millisecond), func() {
		p.reader.Add(func() {
			if len(p.underWay) > 0 && !p.ended {
				next := p.underWay[0]
				p.underWay = p.underWay[1:]
				next()
			}
		})
	})
}

func (p *pipe) SendText(data []byte) {
	data = bytes.Clone(data)
	p.send(func() { p.to.Text(data) })
}

func (p *pipe) SendBinary(data []byte) {
	data = bytes.Clone(data)
	p.send(func() { p.to.Binary(data) })
}

// SendDatagram takes no time: poses are the subject of package sim.
func (p *pipe) SendDatagram(data []byte) {
	if !p.shut && !p.ended && !p.process.Paused {
		p.to.Datagram(data)
	}
}

func (p *pipe) QueueDatagram(data []byte) { p.SendDatagram(data) }

func (p *pipe) Answer(string) (string, error) { return "", errors.New("there is no WebRTC") }

func (p *pipe) Close(code, message string) {
	reason := &transport.CloseError{Code: code, Message: message}
	p.send(func() { p.end(reason) })
	p.shut = true
	p.back.cut(reason)
}

// cut loses what is on its way, and tells the receiver.
func (p *pipe) cut(reason error) {
	p.shut, p.underWay = true, nil
	p.reader.Add(func() { p.end(reason) })
}

func (p *pipe) end(reason error) {
	if !p.ended {
		p.shut, p.ended = true, true
		p.to.Closed(reason)
	}
}

type connection struct{ up, down *pipe }

var errCut = errors.New("the connection was cut")

func (c *connection) cut() {
	c.up.cut(errCut)
	c.down.cut(errCut)
}

// player is a person, who logs in again when the client has given up.
type player struct {
	run    *run
	id     string
	driver *client.Driver
	home   string
	// connection is nil before a login's first.
	connection *connection
	// dialAt is when the client tries dialURL, which is empty until it has chosen one.
	dialAt  time.Duration
	dialURL string
	joining bool
	// away keeps the player logged out.
	away bool
	// passive keeps the player from acting by itself.
	passive bool
}

func (p *player) logIn() {
	r := p.run
	p.driver = client.NewDriver(client.Options{}, r.now, r.keepEvents)
	p.home, p.connection, p.dialURL, p.joining = urlOf(pick(r, r.nodes).name), nil, "", false
}

// step is one turn of the client's loop, and of the person.
func (p *player) step() {
	r := p.run
	state, _ := p.driver.State()
	switch {
	case p.away:
		p.driver.Stop(&room.Error{Code: wire.Bye})
	case state == client.Closed:
		p.logIn()
	case p.connection == nil || p.connection.down.ended:
		p.dial()
	case state == client.Connected && r.chance(0.25):
		p.act()
	}
	p.driver.Poll()
}

func (p *player) dial() {
	r := p.run
	if p.dialURL == "" {
		url, atOnce := p.driver.NextURL(p.home)
		p.dialURL, p.dialAt = url, r.now()
		if !atOnce {
			p.dialAt += r.upTo(500 * time.Millisecond)
		}
	}
	if r.now() < p.dialAt {
		return
	}
	n := r.nodes[slices.IndexFunc(r.nodes, func(n *node) bool { return urlOf(n.name) == p.dialURL })]
	p.dialURL = ""
	if !n.serving() || n.process.Paused {
		p.driver.Closed(errCut)
		return
	}
	up := &pipe{run: r, process: n.process, reader: sched.NewQueue(n.process)}
	down := &pipe{run: r, process: r.net, reader: sched.NewQueue(r.net), to: p.driver, back: up}
	up.back = down
	up.to = n.gateway.Accept(down, gateway.Hooks{
		Authenticate: func(wire.Hello) (room.Identity, error) { return room.Identity{ID: p.id}, nil },
	})
	p.connection = &connection{up, down}
	n.connections = append(n.connections, p.connection)
	p.driver.Open(up, "")
}

func (p *player) act() {
	r, in := p.run, p.driver.Room()
	// A command can fail only for want of a seat or a connection, and the player then does something else.
	send := func(name string, data any) { _ = p.driver.Send(name, data, client.ToRoom()) }
	switch roll := r.rand.IntN(100); {
	case p.joining || p.passive:
	case in.ID == "" || roll < 5 || r.healed && in.Type == "match":
		to := r.somewhere()
		p.joining = true
		p.driver.Join(to.Type, client.JoinOptions{ID: to.ID}, func(client.Room, error) { p.joining = false })
	case r.healed:
		send("save", nil)
	case roll < 20:
		send("portal", r.somewhere())
	case roll < 32:
		send("give", nil)
	case roll < 43:
		send("trade", nil)
	case roll < 45:
		send("ask", r.someRoom())
	case roll < 55:
		send("stash", nil)
	case roll < 65:
		send("loot", nil)
	case roll < 80:
		send("save", nil)
	case roll < 85:
		send("mail", nil)
	case roll < 88:
		send("work", nil)
	case roll < 90:
		p.driver.Leave(func(error) {})
	case roll < 92:
		p.driver.List("guild", nil, func([]client.Listing, error) {})
	case roll < 97:
		p.connection.cut()
	default:
		// The same person logs in on another device, and the first is never heard from again.
		p.connection.up.shut, p.connection.down.shut, p.connection.down.ended = true, true, true
		r.abandoned = append(r.abandoned, p.connection)
		p.logIn()
	}
}
