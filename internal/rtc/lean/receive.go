package lean

import (
	"bytes"
	"crypto/rand"
	"errors"
	"fmt"
	"time"

	"github.com/pion/dtls/v3/pkg/protocol"
	"github.com/pion/dtls/v3/pkg/protocol/alert"

	"github.com/vicinity-runtime/vicinity/internal/rtc"
	"github.com/vicinity-runtime/vicinity/internal/rtc/lean/sctp"
	"github.com/vicinity-runtime/vicinity/internal/rtc/lean/udp"
)

// moveRetry is the least time between heartbeats to an address that the peer seems to have moved to.
const moveRetry = 200 * time.Millisecond

// move is a new path that waits for proof that the peer receives there.
type move struct {
	to    udp.Path
	token []byte
	asked time.Duration
}

// receive handles a packet of DTLS from an address that ICE has checked, and reports whether any of it
// was authentic.
func (p *peer) receive(from udp.Path, packet []byte, now time.Duration) bool {
	p.events.Lock()
	defer p.events.Unlock()
	return p.receiveRecords(from, packet, now)
}

func (p *peer) receiveRecords(from udp.Path, packet []byte, now time.Duration) (authentic bool) {
	for len(packet) > 0 {
		p.result = sctp.Result{Messages: p.result.Messages[:0]}
		p.mu.Lock()
		switch r, rest, ok := nextRecord(packet); {
		case p.state == closed:
			packet = nil
		case !ok:
			p.endpoint.stats.DropInvalid.Add(1)
			packet = nil
		case p.records == nil:
			p.receiveHandshake(from, packet)
			packet = nil
		default:
			authentic = p.receiveRecord(from, r, now) || authentic
			packet = rest
		}
		p.mu.Unlock()
		p.deliver()
	}
	return authentic
}

// deliver tells the handler what the last record brought.
func (p *peer) deliver() {
	r, stats := &p.result, p.endpoint.stats
	if r.Opened {
		p.handler.Opened()
	}
	for _, message := range r.Messages {
		if len(message) > rtc.MaxDatagram {
			stats.DropTooLarge.Add(1)
			continue
		}
		p.handler.Received(message)
	}
	if r.Fragmented+r.Foreign > 0 {
		stats.DropTooLarge.Add(uint64(r.Fragmented))
		stats.DropInvalid.Add(uint64(r.Foreign))
	}
}

// receiveHandshake answers wherever the handshake comes from. That path is then kept until SCTP is open,
// which the other side cannot bring about without having received there.
func (p *peer) receiveHandshake(from udp.Path, packet []byte) {
	p.path = from
	if p.shake == nil {
		p.startHandshake(false)
	}
	if ok, err := p.shake.offer(packet); err != nil {
		p.end(err)
	} else if !ok {
		p.endpoint.stats.DropOverrun.Add(1)
	}
}

func (p *peer) startHandshake(isClient bool) {
	h := newHandshake(isClient, func(packet []byte) {
		p.mu.Lock()
		defer p.mu.Unlock()
		if p.state != closed {
			p.endpoint.write(p.socket, p.path, packet)
		}
	})
	p.shake = h
	p.endpoint.running.Go(func() {
		records, lastFlight, err := h.run(p.cert.TLS, p.fingerprint)
		now := p.endpoint.now()

		p.events.Lock()
		defer p.events.Unlock()
		p.mu.Lock()
		if err != nil {
			p.end(fmt.Errorf("DTLS: %w", err))
		}
		if p.state != closed {
			p.shake, p.records, p.lastFlight = nil, records, lastFlight
			if p.initiates {
				p.writeSCTP(p.path, p.channel.Connect(now))
			}
		}
		path := p.path
		p.mu.Unlock()
		for _, packet := range h.early {
			p.receiveRecords(path, packet, now)
		}
	})
}

func (p *peer) receiveRecord(from udp.Path, r record, now time.Duration) (authentic bool) {
	if r.epoch() == 0 {
		return false // a repeat of the handshake
	}
	plain, newest, ok := p.records.open(r)
	if !ok {
		p.endpoint.stats.DropInvalid.Add(1)
		return false
	}
	switch r.kind() {
	case protocol.ContentTypeApplicationData:
		p.lastFlight = nil
		p.receiveSCTP(plain, now)
		if p.state == open && (from != p.path || p.move != nil) {
			p.follow(from, newest, now)
		}
	case protocol.ContentTypeHandshake:
		// The client repeats its Finished, so ours was lost. The same bytes again reuse no nonce.
		if p.lastFlight != nil {
			p.endpoint.write(p.socket, p.path, p.lastFlight)
		}
	case protocol.ContentTypeAlert:
		var a alert.Alert
		switch {
		case a.Unmarshal(plain) != nil:
		case a.Description == alert.CloseNotify:
			p.end(sctp.ErrPeerClosed)
		case a.Level == alert.Fatal:
			p.end(fmt.Errorf("DTLS alert from the peer: %s", a.Description))
		}
	default:
		p.endpoint.stats.DropInvalid.Add(1)
	}
	return true
}

func (p *peer) receiveSCTP(packet []byte, now time.Duration) {
	e := p.endpoint
	err := p.channel.Receive(packet, now, &p.result)
	if p.result.Opened {
		p.state = open
		e.settle()
		e.stats.Open.Add(1)
	}
	p.writeSCTP(p.path, p.result.Reply)
	switch {
	case err == nil:
	case errors.Is(err, sctp.ErrMalformed):
		e.stats.DropInvalid.Add(1)
	default:
		p.end(err)
	}
}

// follow moves to the address that the peer now sends from. A source address can be forged, by the peer
// too, so the stream goes there only once a heartbeat sent there has been answered.
func (p *peer) follow(from udp.Path, newest bool, now time.Duration) {
	switch m := p.move; {
	case m != nil && bytes.Equal(p.result.Echo, m.token):
		p.path, p.move = m.to, nil
	case !newest || from == p.path:
	case from.Remote == p.path.Remote:
		p.path = from
	case m == nil || now-m.asked >= moveRetry:
		if m == nil || m.to != from {
			p.move = &move{to: from, token: []byte(rand.Text()[:16])}
		}
		p.move.asked = now
		p.writeSCTP(from, p.channel.Heartbeat(p.move.token))
	}
}
