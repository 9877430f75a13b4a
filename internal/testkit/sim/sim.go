// Package sim runs a world, its gateway and Go clients in one goroutine, on a stepped
// clock and over links that can misbehave. The same seed and calls give the same run.
package sim

import (
	"errors"
	"math/rand/v2"
	"slices"
	"time"

	"github.com/vicinity-runtime/vicinity/client"
	"github.com/vicinity-runtime/vicinity/internal/gateway"
	"github.com/vicinity-runtime/vicinity/internal/unexported"
	"github.com/vicinity-runtime/vicinity/internal/wire"
	"github.com/vicinity-runtime/vicinity/room"
	"github.com/vicinity-runtime/vicinity/world"
)

// Sim is one simulated server and its clients.
type Sim struct {
	*world.Stepper
	Gateway *gateway.Gateway
	// Interval is the length of a tick.
	Interval time.Duration

	now     time.Duration
	rand    *rand.Rand
	clients []*Client
	links   []*Link
}

// New starts a world. onFault is told of each mistake of game code.
func New(o world.Options, seed uint64, onFault func(error)) (*Sim, error) {
	s := &Sim{rand: rand.New(rand.NewPCG(seed, 1))}
	if err := s.Start(o, seed, onFault); err != nil {
		return nil, err
	}
	return s, nil
}

// newStepper makes a world whose clock goes on from that of the last one, if there was one.
func (s *Sim) newStepper(o world.Options, seed uint64, onFault func(error)) (*world.Stepper, error) {
	if s.Stepper == nil {
		return world.NewStepper(o, seed, onFault)
	}
	next := unexported.NextStepper.(func(*world.Stepper, world.Options, uint64, func(error)) (*world.Stepper, error))
	return next(s.Stepper, o, seed, onFault)
}

// Start replaces the server with a new one, as if its process had died. Clients notice, and must Dial again.
func (s *Sim) Start(o world.Options, seed uint64, onFault func(error)) error {
	for _, l := range s.links {
		l.CutClient()
	}
	stepper, err := s.newStepper(o, seed, onFault)
	if err != nil {
		return err
	}
	s.Stepper, s.Interval, s.links = stepper, time.Second/time.Duration(o.Config.TickRate), nil
	s.Gateway = gateway.New(gateway.Options{
		World: stepper.World, Limits: gateway.DefaultLimits(), Room: o.Limits.Limits, Log: o.Log,
		Now: func() time.Time { return time.Unix(0, 0).Add(s.now) },
	})
	return nil
}

// Now returns the time since the start.
func (s *Sim) Now() time.Duration { return s.now }

// Step is one tick. Clients send at its start and the world ticks in its middle, so
// over perfect links what a client does before a Step has been answered after it.
func (s *Sim) Step() {
	for _, c := range s.clients {
		c.Poll()
	}
	s.now += s.Interval / 2
	for _, l := range s.links {
		l.Up.deliver()
	}
	s.Stepper.Step()
	s.now += s.Interval - s.Interval/2
	s.deliverDown()
}

// Stall lets a tick's time pass for the clients, while the server does nothing and skips that tick.
func (s *Sim) Stall() {
	for _, c := range s.clients {
		c.Poll()
	}
	s.now += s.Interval
	s.deliverDown()
}

func (s *Sim) deliverDown() {
	for _, l := range s.links {
		l.Down.deliver()
	}
	s.links = slices.DeleteFunc(s.links, func(l *Link) bool { return l.Up.ended && l.Down.ended })
}

// Flush delivers what is due and serves the mailboxes, without any time passing or any room ticking.
func (s *Sim) Flush() {
	for _, l := range s.links {
		l.Up.deliver()
	}
	s.Drain()
	s.deliverDown()
}

// Client is a Go client and the way to the server that it has now.
type Client struct {
	*client.Driver
	Identity room.Identity
	// Address is as in gateway.Hooks.
	Address string
	// Conditions apply to each direction of its links, from now on.
	Conditions Conditions
	// FlowControl makes the server pace its frames as on a real link, from the next attachment on.
	// It then starts with a window of LeastWindow bytes, or the usual one if that is 0.
	FlowControl bool
	LeastWindow int
	// NoFeatures takes the features out of its hello, so that it plays as a client of the first release does.
	NoFeatures bool
	// Link is its latest connection.
	Link *Link
	// Sent, if set, sees each message as the server sends it, and Said each one that the client sends.
	Sent, Said func(kind Kind, p []byte)

	sim *Sim
}

// NewClient adds a client, which has yet to Dial.
func (s *Sim) NewClient(identity room.Identity, o client.Options) *Client {
	c := &Client{Driver: client.NewDriver(o, s.Now, true), Identity: identity, sim: s}
	s.clients = append(s.clients, c)
	return c
}

// Forget stops polling a client, as if its process had died.
func (s *Sim) Forget(c *Client) {
	s.clients = slices.DeleteFunc(s.clients, func(other *Client) bool { return other == c })
}

// Dial opens a new connection. An earlier one stays half open: the server has yet to notice that it is dead.
func (c *Client) Dial() {
	if c.Link != nil {
		c.Link.CutClient()
	}
	c.Link = c.sim.Connect(c, c.Driver)
	c.Open(c.Link.Up, "")
}

// Connect makes a link for a client, on which the caller speaks for it.
func (s *Sim) Connect(c *Client, h Handler) *Link {
	l := &Link{}
	l.Up, l.Down = &Pipe{client: c}, &Pipe{client: c, to: h, down: true}
	l.Up.back, l.Down.back = l.Down, l.Up
	l.Up.to = s.Gateway.Accept(l.Down, gateway.Hooks{
		Address:      c.Address,
		Authenticate: func(wire.Hello) (room.Identity, error) { return c.Identity, nil },
	})
	s.links = append(s.links, l)
	return l
}

// Link is one connection.
type Link struct {
	// Up carries what the client sends, and Down what the server does.
	Up, Down *Pipe
}

var errCut = errors.New("the link was cut")

// CutClient loses all that is on its way, and lets only the client notice.
func (l *Link) CutClient() {
	l.Up.cut()
	l.Down.cut()
	l.Down.end(errCut)
}

// Cut loses all that is on its way, and both ends notice.
func (l *Link) Cut() {
	l.CutClient()
	l.Up.end(errCut)
}

// Dead reports whether the client has noticed that the connection has ended.
func (l *Link) Dead() bool { return l.Down.ended }
