// Package lean is a WebRTC engine for one unordered, unreliable data channel and nothing else. pion does
// SDP, STUN, the DTLS handshake and the cipher suite; the packet loop and the SCTP subset are here.
//
// An open peer has no goroutine and no queue. A packet is opened on the goroutine that read it, and sealed
// on the one that calls Send. docs/lean.md lists what is left out.
package lean

import (
	"crypto/rand"
	"encoding/binary"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/rs/zerolog"

	"github.com/vicinity-runtime/vicinity/internal/rtc"
	"github.com/vicinity-runtime/vicinity/internal/rtc/lean/sctp"
	"github.com/vicinity-runtime/vicinity/internal/rtc/lean/udp"
)

// sweepPeriod is the resolution of every timer but those of the DTLS handshake.
const sweepPeriod = 100 * time.Millisecond

// maxSendWait is how long Send may wait for room in the socket, for each udp.BatchSize of its messages.
// It is a tick at the default rate.
const maxSendWait = 50 * time.Millisecond

// clock reads the time since some start. Every time in this package is such a reading.
type clock func() time.Duration

func systemClock() clock {
	start := time.Now()
	return func() time.Duration { return time.Since(start) }
}

// endpoint is what both roles are: a set of peers, the readers of their sockets and one timer.
type endpoint struct {
	now     clock
	timeout time.Duration
	log     zerolog.Logger
	stats   *rtc.Stats
	certs   *rtc.Certificates
	poller  *udp.Poller
	senders sync.Pool // of *sender

	stop    chan struct{}
	running sync.WaitGroup // the sweeper, every handshake, and each peer until its Closed returns

	mu      sync.Mutex // taken after a peer's lock, never before
	peers   map[*peer]struct{}
	pending int
	closed  bool
}

// sender is the scratch space of one call that sends.
type sender struct {
	udp.Writer
	plain [recordHeaderSize + sctp.Overhead + rtc.MaxDatagram]byte
}

func newEndpoint(o rtc.DialOptions, now clock) (*endpoint, error) {
	poller, err := udp.NewPoller()
	if err != nil {
		return nil, err
	}
	e := &endpoint{
		now: now, timeout: o.HandshakeTimeout, log: o.Log, stats: o.Stats, poller: poller,
		certs: rtc.NewCertificates(time.Now), stop: make(chan struct{}), peers: map[*peer]struct{}{},
	}
	e.senders.New = func() any { return new(sender) }
	e.running.Go(e.sweep)
	return e, nil
}

// newPeer makes a peer, with the description of its own side.
func (e *endpoint) newPeer(h rtc.Handler) (*peer, rtc.Description, error) {
	cert, err := e.certs.Current()
	if err != nil {
		return nil, rtc.Description{}, err
	}
	var seed [8]byte
	_, _ = rand.Read(seed[:]) // never fails
	p := &peer{
		endpoint: e, handler: h, cert: cert, deadline: e.now() + e.timeout,
		channel: sctp.New(binary.BigEndian.Uint32(seed[:]), binary.BigEndian.Uint32(seed[4:])),
	}
	return p, rtc.Description{Ufrag: rand.Text()[:16], Pwd: rand.Text(), Fingerprint: cert.Fingerprint}, nil
}

// admit starts the life of a peer, which always ends in one call of its handler's Closed.
func (e *endpoint) admit(p *peer, maxPending int) error {
	e.mu.Lock()
	defer e.mu.Unlock()
	if e.closed {
		return rtc.ErrClosed
	}
	if e.pending >= maxPending {
		e.stats.Refused.Add(1)
		return rtc.ErrBusy
	}
	e.pending++
	e.stats.Pending.Add(1)
	e.peers[p] = struct{}{}
	e.running.Add(1)
	return nil
}

// settle ends a peer's handshake, one way or the other.
func (e *endpoint) settle() {
	e.mu.Lock()
	defer e.mu.Unlock()
	e.pending--
	e.stats.Pending.Add(-1)
}

func (e *endpoint) forget(p *peer) {
	e.mu.Lock()
	defer e.mu.Unlock()
	delete(e.peers, p)
}

func (e *endpoint) appendPeers(list []*peer) []*peer {
	e.mu.Lock()
	defer e.mu.Unlock()
	return slices.AppendSeq(list, maps.Keys(e.peers))
}

func (e *endpoint) sweep() {
	ticker := time.NewTicker(sweepPeriod)
	defer ticker.Stop()
	var peers []*peer
	for {
		select {
		case <-e.stop:
			return
		case <-ticker.C:
		}
		peers = e.appendPeers(peers[:0])
		s, now := e.sender(), e.now()
		for _, p := range peers {
			p.sweep(s, now)
		}
		e.flush(s)
		clear(peers)
	}
}

// Send seals and sends on the caller's goroutine, so callers on several cores work in parallel.
func (e *endpoint) Send(batch []rtc.Outgoing) {
	s := e.sender()
	for chunk := range slices.Chunk(batch, udp.BatchSize) {
		for _, out := range chunk {
			switch p, ok := out.Peer.(*peer); {
			case len(out.Data) > rtc.MaxDatagram:
				e.stats.DropTooLarge.Add(1)
			case len(out.Data) == 0:
				e.stats.DropInvalid.Add(1)
			case !ok || !p.queueMessage(s, out.Data):
				e.stats.DropNotOpen.Add(1)
			}
		}
		// A tick's packets come faster than a link takes them. No peer's lock is held here.
		s.Drain(maxSendWait)
	}
	e.flush(s)
}

// sender lends scratch space until flush.
func (e *endpoint) sender() *sender {
	s, _ := e.senders.Get().(*sender)
	return s
}

func (e *endpoint) flush(s *sender) {
	t := s.Flush()
	e.senders.Put(s)
	e.stats.PacketsOut.Add(t.Packets)
	e.stats.BytesOut.Add(t.Bytes)
	e.stats.DropCongested.Add(t.Dropped)
}

// write sends one packet at once.
func (e *endpoint) write(socket *udp.Socket, to udp.Path, packet []byte) {
	s := e.sender()
	s.Queue(socket, to, packet)
	e.flush(s)
}

// demux counts each packet and sorts it by its first byte (RFC 7983).
func (e *endpoint) demux(onSTUN, onDTLS udp.Receiver) udp.Receiver {
	return func(from udp.Path, packet []byte) {
		e.stats.PacketsIn.Add(1)
		e.stats.BytesIn.Add(uint64(len(packet)))
		switch {
		case len(packet) > 0 && packet[0] < 4:
			onSTUN(from, packet)
		case len(packet) > 0 && 20 <= packet[0] && packet[0] < 64:
			onDTLS(from, packet)
		default:
			e.stats.DropInvalid.Add(1)
		}
	}
}

// closePeers refuses new peers, closes the rest and waits for them.
func (e *endpoint) closePeers() {
	e.mu.Lock()
	if !e.closed {
		e.closed = true
		close(e.stop)
	}
	e.mu.Unlock()
	for _, p := range e.appendPeers(nil) {
		p.closeWith(rtc.ErrClosed)
	}
	e.running.Wait()
}
