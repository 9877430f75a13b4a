package lean

import (
	"crypto/sha256"
	"errors"
	"net/netip"
	"sync"
	"time"

	"github.com/pion/dtls/v3/pkg/protocol"
	"github.com/pion/dtls/v3/pkg/protocol/alert"

	"github.com/vicinity-runtime/vicinity/internal/rtc"
	"github.com/vicinity-runtime/vicinity/internal/rtc/lean/sctp"
	"github.com/vicinity-runtime/vicinity/internal/rtc/lean/udp"
)

// consentLife is how long an address may be sent to after its last check or answered heartbeat
// (RFC 7675 section 5.1).
const consentLife = 30 * time.Second

// agent is a peer's side of ICE, in which the two roles differ. It is called under the peer's lock.
type agent interface {
	// sweep runs the timers. An error closes the peer.
	sweep(s *sender, now time.Duration) error
	// spend reports whether a packet fits the allowance of an address that is not proven, and takes it off.
	spend(to netip.AddrPort, size int) bool
	// renewConsent notes that an address has answered a heartbeat.
	renewConsent(addr netip.AddrPort, now time.Duration)
	release()
}

type state uint8

const (
	connecting state = iota
	open
	closed
)

// peer is one data channel: SCTP in DTLS on a checked path.
type peer struct {
	endpoint *endpoint
	handler  rtc.Handler
	agent    agent

	// events is held around each call of the handler. It is taken before mu, which the handler may need.
	events sync.Mutex
	result sctp.Result

	mu     sync.Mutex
	state  state
	socket *udp.Socket
	path   udp.Path
	proven bool // the peer has shown that it receives on path
	// The DTLS handshake is running while shake is set, and done once records is.
	records *records
	channel sctp.Association
	shake   *handshake

	deadline    time.Duration // for opening
	initiates   bool          // sends the SCTP INIT
	cert        *rtc.Certificate
	fingerprint [sha256.Size]byte // of the other side's certificate
	lastFlight  []byte
	// openingStrayed is set once a packet of SCTP's opening has been answered at another address than path's.
	// Opening then proves nothing of path.
	openingStrayed bool
	// The heartbeats that wait for an answer: to a path that is not proven, and to the one in use.
	move, consent *challenge
}

// Close tells the other side, and calls the handler's Closed from another goroutine.
func (p *peer) Close() { p.closeWith(nil) }

func (p *peer) closeWith(err error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.end(err)
}

// end closes the peer, whose lock is held.
func (p *peer) end(err error) {
	e := p.endpoint
	switch p.state {
	case closed:
		return
	case open:
		e.stats.Open.Add(-1)
	case connecting:
		e.settle()
	}
	e.stats.RecordClose(e.log, err, p.state == open)
	p.state = closed
	if p.shake != nil {
		_ = p.shake.Close()
	}
	if p.records != nil && !errors.Is(err, rtc.ErrSilent) {
		if !errors.Is(err, rtc.ErrPeerClosed) {
			p.writeSCTP(p.path, p.channel.Abort())
		}
		p.writeRecord(p.path, protocol.ContentTypeAlert, []byte{byte(alert.Warning), byte(alert.CloseNotify)})
	}
	p.shake, p.records = nil, nil
	p.agent.release()
	e.forget(p)
	go func() {
		defer e.running.Done()
		p.events.Lock()
		defer p.events.Unlock()
		p.handler.Closed(err)
	}()
}

func (p *peer) sweep(s *sender, now time.Duration) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.state == connecting && now >= p.deadline {
		p.end(rtc.ErrHandshakeTimeout)
	}
	if p.state == closed {
		return
	}
	if err := p.agent.sweep(s, now); err != nil {
		p.end(err)
		return
	}
	if packet := p.channel.Poll(now); packet != nil {
		p.queue(s, p.path, protocol.ContentTypeApplicationData, append(s.plain[:recordHeaderSize], packet...))
	}
}

// queueMessage reports whether the peer was open.
func (p *peer) queueMessage(s *sender, message []byte) bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.state != open {
		return false
	}
	p.queue(s, p.path, protocol.ContentTypeApplicationData, p.channel.AppendMessage(s.plain[:recordHeaderSize], message))
	return true
}

func (p *peer) queue(s *sender, to udp.Path, kind protocol.ContentType, plain []byte) {
	if sealed := p.records.seal(kind, plain); sealed != nil && p.maySend(to, len(sealed)) {
		s.Queue(p.socket, to, sealed)
	}
}

// writeHandshake sends at once a packet that pion has made.
func (p *peer) writeHandshake(to udp.Path, packet []byte) {
	if p.maySend(to, len(packet)) {
		p.endpoint.write(p.socket, to, packet)
	}
}

// writeRecord sends one record at once.
func (p *peer) writeRecord(to udp.Path, kind protocol.ContentType, content []byte) {
	s := p.endpoint.sender()
	p.queue(s, to, kind, append(s.plain[:recordHeaderSize], content...))
	p.endpoint.flush(s)
}

func (p *peer) writeSCTP(to udp.Path, packet []byte) {
	if packet != nil {
		p.writeRecord(to, protocol.ContentTypeApplicationData, packet)
	}
}
