package sim

import (
	"bytes"
	"cmp"
	"errors"
	"math"
	"regexp"
	"slices"
	"time"

	"github.com/vicinity-runtime/vicinity/transport"
)

// Conditions is how a link misbehaves. The zero value is a perfect one.
type Conditions struct {
	// Delay is one way. Jitter adds up to that much more, which reorders datagrams.
	Delay, Jitter time.Duration
	// Loss and Doubling are the shares of datagrams that are lost, and that arrive twice.
	Loss, Doubling float64
	// Stalled holds up the reliable channel.
	Stalled bool
	// Bandwidth is the bytes per second of the reliable channel, or 0 for no limit.
	Bandwidth int
}

// Kind is the channel of a message.
type Kind uint8

// The kinds.
const (
	Text Kind = iota
	Binary
	Datagram
	closeFrame
)

// Handler is one end of a link.
type Handler = transport.Handler

type packet struct {
	due    time.Duration
	kind   Kind
	data   []byte
	reason error
}

// Pipe is one direction of a link. To its sender it is what a *transport.Conn would be.
type Pipe struct {
	client *Client
	to     Handler
	back   *Pipe
	down   bool

	reliable, datagrams []packet
	// busyUntil is when the last reliable message arrived.
	busyUntil time.Duration
	// shut says that nothing more goes in, and ended that the receiver has been told Closed.
	shut, ended bool
	// closing is set once the receiver has itself closed the link.
	closing error
}

func (p *Pipe) due() time.Duration {
	s, c := p.client.sim, p.client.Conditions
	if c.Jitter > 0 {
		return s.now + c.Delay + time.Duration(s.rand.Int64N(int64(c.Jitter)))
	}
	return s.now + c.Delay
}

// arrival returns when the last byte of the next reliable message has passed.
func (p *Pipe) arrival() time.Duration {
	next, bandwidth := p.reliable[0], p.client.Conditions.Bandwidth
	if bandwidth == 0 {
		return next.due
	}
	return max(p.busyUntil, next.due) + time.Duration(len(next.data))*time.Second/time.Duration(bandwidth)
}

// LeastWindow tells the server how much to send before it hears back. Unless the
// client asks for flow control, one tick shows it all that has happened.
func (p *Pipe) LeastWindow() int {
	if p.client.FlowControl {
		return p.client.LeastWindow
	}
	return math.MaxInt32
}

func (p *Pipe) send(kind Kind, data []byte) {
	if p.down && p.client.Sent != nil {
		p.client.Sent(kind, data)
	}
	if !p.down && p.client.Said != nil {
		p.client.Said(kind, data)
	}
	if p.shut {
		return
	}
	rng, c, data := p.client.sim.rand, p.client.Conditions, bytes.Clone(data)
	switch {
	case kind != Datagram:
		p.reliable = append(p.reliable, packet{due: p.due(), kind: kind, data: data})
	case c.Loss > 0 && rng.Float64() < c.Loss:
	case c.Doubling > 0 && rng.Float64() < c.Doubling:
		p.datagrams = append(p.datagrams, packet{due: p.due(), data: data}, packet{due: p.due(), data: data})
	default:
		p.datagrams = append(p.datagrams, packet{due: p.due(), data: data})
	}
}

// SendText sends a control message.
func (p *Pipe) SendText(data []byte) {
	if p.client.NoFeatures {
		data = featuresField.ReplaceAll(data, nil)
	}
	p.send(Text, data)
}

var featuresField = regexp.MustCompile(`,"features":\[[^]]*\]`)

// SendBinary sends a frame or a command.
func (p *Pipe) SendBinary(data []byte) { p.send(Binary, data) }

// SendDatagram sends a snapshot or a report.
func (p *Pipe) SendDatagram(data []byte) { p.send(Datagram, data) }

// QueueDatagram sends a crowd packet.
func (p *Pipe) QueueDatagram(data []byte) { p.send(Datagram, data) }

// Answer refuses: a simulated link has its datagram channel from the start.
func (p *Pipe) Answer(string) (string, error) {
	return "", errors.New("a simulated link has no WebRTC")
}

// Close sends a reason after what is on its way. The sender hears nothing more but its own Closed.
func (p *Pipe) Close(code, message string) {
	reason := &transport.CloseError{Code: code, Message: message}
	if !p.shut {
		p.shut, p.reliable = true, append(p.reliable, packet{due: p.due(), kind: closeFrame, reason: reason})
	}
	if p.back.closing == nil {
		p.back.closing = reason
	}
}

func (p *Pipe) cut() { p.shut, p.reliable, p.datagrams = true, nil, nil }

func (p *Pipe) end(reason error) {
	if !p.ended {
		p.cut()
		p.ended = true
		p.to.Closed(reason)
	}
}

func (p *Pipe) deliver() {
	now := p.client.sim.now
	open := func() bool { return !p.ended && p.closing == nil }
	for open() && !p.client.Conditions.Stalled && len(p.reliable) > 0 && p.arrival() <= now {
		p.busyUntil = p.arrival()
		next := p.reliable[0]
		p.reliable = p.reliable[1:]
		switch next.kind {
		case Text:
			p.to.Text(next.data)
		case Binary:
			p.to.Binary(next.data)
		default:
			p.deliverDatagrams(now)
			p.end(next.reason)
		}
	}
	if open() {
		p.deliverDatagrams(now)
	}
	if p.closing != nil {
		p.end(p.closing)
	}
}

func (p *Pipe) deliverDatagrams(now time.Duration) {
	slices.SortStableFunc(p.datagrams, func(a, b packet) int { return cmp.Compare(a.due, b.due) })
	for len(p.datagrams) > 0 && p.datagrams[0].due <= now {
		next := p.datagrams[0]
		p.datagrams = p.datagrams[1:]
		p.to.Datagram(next.data)
	}
}
