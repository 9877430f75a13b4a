package lean

import (
	"errors"
	"fmt"
	"time"

	"github.com/pion/dtls/v3/pkg/protocol"
	"github.com/pion/dtls/v3/pkg/protocol/alert"

	"github.com/vicinity-runtime/vicinity/internal/rtc"
	"github.com/vicinity-runtime/vicinity/internal/rtc/lean/sctp"
	"github.com/vicinity-runtime/vicinity/internal/rtc/lean/udp"
)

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
	if r.Incomplete+r.Foreign > 0 {
		stats.DropFragment.Add(uint64(r.Incomplete))
		stats.DropInvalid.Add(uint64(r.Foreign))
	}
}

// receiveHandshake answers wherever the handshake comes from, within that address's allowance.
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
			p.writeHandshake(p.path, packet)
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
		p.receiveSCTP(from, plain, now)
		if p.state == open && newest && (from != p.path || !p.proven) {
			p.follow(from, now)
		}
	case protocol.ContentTypeHandshake:
		// The client repeats its Finished, so ours was lost. The same bytes again reuse no nonce.
		if p.lastFlight != nil {
			p.writeHandshake(from, p.lastFlight)
		}
	case protocol.ContentTypeAlert:
		var a alert.Alert
		switch {
		case a.Unmarshal(plain) != nil:
		case a.Description == alert.CloseNotify:
			p.end(rtc.ErrPeerClosed)
		case a.Level == alert.Fatal:
			p.end(fmt.Errorf("DTLS alert from the peer: %s", a.Description))
		}
	default:
		p.endpoint.stats.DropInvalid.Add(1)
	}
	return true
}

// receiveSCTP replies to wherever the packet came from (RFC 9260 section 6.4), so that a peer whose address
// changes can finish opening. The stream follows it after that.
func (p *peer) receiveSCTP(from udp.Path, packet []byte, now time.Duration) {
	e := p.endpoint
	err := p.channel.Receive(packet, now, &p.result)
	switch {
	case p.result.Opened:
		p.state = open
		// Opening takes our random tag, so it proves the path if the tag went nowhere else.
		p.proven = !p.openingStrayed
		e.settle()
		e.stats.Open.Add(1)
	case p.state == connecting && from.Remote != p.path.Remote:
		p.openingStrayed = true
	case p.result.Echo != nil:
		p.receiveEcho(p.result.Echo, now)
	}
	p.writeSCTP(from, p.result.Reply)
	switch {
	case err == nil:
	case errors.Is(err, sctp.ErrMalformed):
		e.stats.DropInvalid.Add(1)
	default:
		p.end(err)
	}
}
