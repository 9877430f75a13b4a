// Package pionrtc is the WebRTC engine that gives each peer a pion/webrtc PeerConnection. It is the reference
// for the lean engine, and the default where that one is not.
package pionrtc

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"net"
	"net/netip"
	"slices"
	"sync"
	"time"

	"github.com/pion/webrtc/v4"
	"github.com/rs/zerolog"

	"github.com/vicinity-runtime/vicinity/internal/rtc"
)

// peers is what the two roles share: the making, sending to and ending of peers.
type peers struct {
	settings webrtc.SettingEngine
	certs    *rtc.Certificates
	timeout  time.Duration
	log      zerolog.Logger
	stats    *rtc.Stats

	mu      sync.Mutex
	all     map[*peer]struct{} // nil once closed
	running sync.WaitGroup
}

func newPeers(timeout time.Duration, log zerolog.Logger, stats *rtc.Stats) (*peers, error) {
	settings, err := newSettings()
	if err != nil {
		return nil, err
	}
	return &peers{
		settings: settings,
		certs:    rtc.NewCertificates(time.Now),
		timeout:  timeout,
		log:      log,
		stats:    stats,
		all:      map[*peer]struct{}{},
	}, nil
}

func (ps *peers) newPeer(h rtc.Handler) (*peer, error) {
	cert, err := ps.certs.Current()
	if err != nil {
		return nil, err
	}
	p := &peer{
		peers:   ps,
		handler: h,
		cert:    cert,
		local:   rtc.Description{Ufrag: rand.Text()[:16], Pwd: rand.Text(), Fingerprint: cert.Fingerprint},
	}
	p.ctx, p.cancel = context.WithCancelCause(context.Background())
	return p, nil
}

// start runs a peer's whole life in one goroutine. maxPending 0 is no limit.
func (ps *peers) start(p *peer, maxPending int, life func() error) error {
	ps.mu.Lock()
	defer ps.mu.Unlock()
	if ps.all == nil {
		return rtc.ErrClosed
	}
	if maxPending > 0 && ps.stats.Pending.Load() >= int64(maxPending) {
		ps.stats.Refused.Add(1)
		return fmt.Errorf("%w: the limit is %d", rtc.ErrBusy, maxPending)
	}
	ps.stats.Pending.Add(1)
	ps.all[p] = struct{}{}
	ps.running.Go(func() {
		p.run(life)
		ps.mu.Lock()
		defer ps.mu.Unlock()
		delete(ps.all, p)
	})
	return nil
}

// Send implements rtc.Sender.
func (ps *peers) Send(batch []rtc.Outgoing) {
	for _, out := range batch {
		if p, ok := out.Peer.(*peer); ok {
			p.send(out.Data)
		}
	}
}

// Close implements rtc.Sender.
func (ps *peers) Close() error {
	ps.mu.Lock()
	for p := range ps.all {
		p.cancel(rtc.ErrClosed)
	}
	ps.all = nil
	ps.mu.Unlock()
	ps.running.Wait()
	return nil
}

// Engine is the server role.
type Engine struct {
	*peers
	mux        *mux
	candidates []netip.AddrPort
	maxPending int
}

// NewEngine starts serving on o.Conn.
func NewEngine(o rtc.Options) (*Engine, error) {
	ps, err := newPeers(o.HandshakeTimeout, o.Log, o.Stats)
	if err != nil {
		return nil, err
	}
	ps.settings.SetLite(true)
	if err := ps.settings.SetAnsweringDTLSRole(webrtc.DTLSRoleServer); err != nil {
		return nil, err
	}
	return &Engine{peers: ps, mux: newMux(o.Conn, o.Stats), candidates: o.Candidates, maxPending: o.MaxPending}, nil
}

// Answer implements rtc.Engine. The answer needs nothing from pion, so the PeerConnection is made only
// when the client's first authenticated check arrives: an offer that leads nowhere costs little.
func (e *Engine) Answer(offer string, h rtc.Handler) (string, rtc.Peer, error) {
	remote, err := rtc.ParseOffer(offer)
	if err != nil {
		return "", nil, err
	}
	p, err := e.newPeer(h)
	if err != nil {
		return "", nil, err
	}
	p.local = p.local.Answering(remote, e.candidates)
	remote.Legacy = false // pion is given the standard form
	err = e.startOnContact(p, remote, func(r *route) error {
		return p.serve(r, func(pc *webrtc.PeerConnection) error { return answer(pc, remote) })
	})
	if err != nil {
		return "", nil, err
	}
	return p.local.SDP(), p, nil
}

// startOnContact starts a peer, which is served once its client's first authenticated check has arrived.
func (e *Engine) startOnContact(p *peer, remote rtc.Description, serve func(*route) error) error {
	route := e.mux.addRoute(p.local, nil, newProofs(p.local, remote), p.filter)
	err := e.start(p, e.maxPending, func() error {
		defer route.remove()
		select {
		case <-route.contacted:
			return serve(route)
		case <-p.ctx.Done():
			return nil
		}
	})
	if err != nil {
		route.remove()
	}
	return err
}

func answer(pc *webrtc.PeerConnection, remote rtc.Description) error {
	if err := pc.SetRemoteDescription(webrtc.SessionDescription{Type: webrtc.SDPTypeOffer, SDP: remote.SDP()}); err != nil {
		return err
	}
	local, err := pc.CreateAnswer(nil)
	if err != nil {
		return err
	}
	return pc.SetLocalDescription(local)
}

// CountOverflows implements rtc.Engine.
func (e *Engine) CountOverflows() {
	if raw, err := e.mux.conn.SyscallConn(); err == nil {
		_ = raw.Control(e.stats.CountOverflows) // fails only once closed
	}
}

// Close implements rtc.Sender. The socket outlives the peers, so that each can say goodbye.
func (e *Engine) Close() error {
	return errors.Join(e.peers.Close(), e.mux.close())
}

// Dialer is the client role.
type Dialer struct{ *peers }

// NewDialer returns a Dialer. It opens a socket for each accepted answer.
func NewDialer(o rtc.DialOptions) (*Dialer, error) {
	ps, err := newPeers(o.HandshakeTimeout, o.Log, o.Stats)
	if err != nil {
		return nil, err
	}
	// pion gives up on a candidate after 1.4 s of checks; let the handshake timeout decide.
	ps.settings.SetICEMaxBindingRequests(1000)
	return &Dialer{ps}, nil
}

// Offer implements rtc.Dialer.
func (d *Dialer) Offer(h rtc.Handler) (string, rtc.Peer, error) {
	p, err := d.newPeer(h)
	if err != nil {
		return "", nil, err
	}
	p.local.Mid, p.local.Setup = "0", rtc.SetupActPass // "0" is the mid that pion will choose
	p.answers = make(chan rtc.Description, 1)
	err = d.start(p, 0, func() error {
		select {
		case remote := <-p.answers:
			return d.connect(p, remote, func(r *route) error {
				return p.serve(r, func(pc *webrtc.PeerConnection) error { return offer(pc, remote) })
			})
		case <-p.ctx.Done():
			return nil
		}
	})
	if err != nil {
		return "", nil, err
	}
	return p.local.SDP(), p, nil
}

// Accept implements rtc.Dialer.
func (d *Dialer) Accept(to rtc.Peer, answer string) error {
	remote, err := rtc.ParseAnswer(answer)
	if err != nil {
		return err
	}
	p, ok := to.(*peer)
	switch {
	case !ok || p.ctx.Err() != nil:
		return rtc.ErrClosed
	case p.answered.Swap(true):
		return errors.New("the offer already has an answer")
	}
	p.answers <- remote
	return nil
}

// connect serves a peer on a socket of its own.
func (d *Dialer) connect(p *peer, remote rtc.Description, serve func(*route) error) error {
	// A client of a local server stays off the network, where a firewall would ask the user about it.
	var bind *net.UDPAddr
	if !slices.ContainsFunc(remote.Candidates, func(c netip.AddrPort) bool { return !c.Addr().IsLoopback() || c.Addr().Is6() }) {
		bind = &net.UDPAddr{IP: net.IPv4(127, 0, 0, 1)}
	}
	conn, err := net.ListenUDP("udp", bind)
	if err != nil {
		return err
	}
	m := newMux(conn, d.stats)
	err = serve(m.addRoute(p.local, remote.Candidates, nil, p.filter))
	return errors.Join(err, m.close())
}

func offer(pc *webrtc.PeerConnection, remote rtc.Description) error {
	local, err := pc.CreateOffer(nil)
	if err != nil {
		return err
	}
	if err := pc.SetLocalDescription(local); err != nil {
		return err
	}
	return pc.SetRemoteDescription(webrtc.SessionDescription{Type: webrtc.SDPTypeAnswer, SDP: remote.SDP()})
}
