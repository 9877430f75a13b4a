package lean

import (
	"bytes"
	"errors"
	"sync/atomic"
	"testing"
	"time"

	"github.com/pion/dtls/v3/pkg/protocol"
	"github.com/pion/stun/v4"

	"github.com/vicinity-runtime/vicinity/internal/rtc"
	"github.com/vicinity-runtime/vicinity/internal/rtc/pionrtc"
)

func isSTUN(packet []byte) bool { return packet[0] < 20 }

func isSCTP(packet []byte) bool { return packet[0] == byte(protocol.ContentTypeApplicationData) }

func pass(packet []byte) [][]byte { return [][]byte{packet} }

// meter counts the bytes that a rule lets through.
func meter(total *atomic.Int64, r rule) rule {
	return func(packet []byte) [][]byte {
		out := r(packet)
		for _, p := range out {
			total.Add(int64(len(p)))
		}
		return out
	}
}

func engines() map[string]func(rtc.Options) rtc.Engine {
	return map[string]func(rtc.Options) rtc.Engine{
		"lean": func(o rtc.Options) rtc.Engine { return must(NewEngine(o)) },
		"pion": func(o rtc.Options) rtc.Engine { return must(pionrtc.NewEngine(o)) },
	}
}

// eachEngine runs a test on a server of each engine, behind a link.
func eachEngine(t *testing.T, test func(t *testing.T, engine rtc.Engine, stats *rtc.Stats, l *link)) {
	for name, start := range engines() {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			conn := loopback()
			l := newLink(t, rtc.LocalAddr(conn))
			o := serverOptions(conn, rtc.LocalAddr(l.front))
			engine := start(o)
			t.Cleanup(func() { _ = engine.Close() })
			test(t, engine, o.Stats, l)
		})
	}
}

func TestSilentAddressDrawsAtMostThreeTimesWhatItSent(t *testing.T) {
	t.Parallel()
	eachEngine(t, func(t *testing.T, engine rtc.Engine, stats *rtc.Stats, l *link) {
		var sent, drawn atomic.Int64
		silent := false
		untilHello := func(packet []byte) [][]byte {
			if silent {
				return nil
			}
			silent = !isSTUN(packet)
			return pass(packet)
		}
		l.set(meter(&sent, untilHello), meter(&drawn, pass))
		server, client := signal(t, engine, newRig(t).dialer, nil, nil)
		eventually(t, "the server has given up two repeats of its flight", func() bool {
			if drawn.Load() > 3*sent.Load() {
				t.Fatalf("%d bytes drew %d", sent.Load(), drawn.Load())
			}
			return stats.DropUnproven.Load() >= 2
		})
		// An honest client was only unlucky.
		l.set(nil, nil)
		awaitOpen(t, server, client)
	})
}

// nominate has a lean client send a check that picks the address from which the server sees it come.
func nominate(client *end) {
	p := client.peer.(*peer)
	p.mu.Lock()
	defer p.mu.Unlock()
	a := p.agent.(*controllingAgent)
	p.endpoint.write(p.socket, p.path, newCheck(stun.NewTransactionID(), a.remote.Ufrag+":"+a.local.Ufrag, a.remote.Pwd, true))
}

func TestStreamGoesToANewAddressOnlyOnceThatAnswers(t *testing.T) {
	t.Parallel()
	eachEngine(t, func(t *testing.T, engine rtc.Engine, _ *rtc.Stats, l *link) {
		server, client := signal(t, engine, newRig(t).dialer, nil, nil)
		awaitOpen(t, server, client)
		server.reaches(t, client, "at the first address")

		// The new address talks, but nothing that is sent there reaches the client.
		var sent, drawn atomic.Int64
		l.set(meter(&sent, pass), func(packet []byte) [][]byte {
			drawn.Add(int64(len(packet)))
			return nil
		})
		l.rebind()
		large := make([]byte, 1000)
		eventually(t, "ten messages have come from the new address", func() bool {
			nominate(client)
			client.send([]byte{1})
			server.send(large)
			server.send(large)
			return len(server.got) >= 10
		})
		if drawn.Load() > 3*sent.Load() {
			t.Fatalf("%d bytes drew %d", sent.Load(), drawn.Load())
		}

		l.set(meter(&sent, pass), nil)
		eventually(t, "more than the allowance has come", func() bool {
			client.send([]byte{1})
			server.send(large)
			return int64(len(client.got)*len(large)) > 3*sent.Load()
		})
	})
}

// rebindAt gives the client a new address just before the nth packet from it that matches, counting from 1.
func (l *link) rebindAt(n int, matches func([]byte) bool) rule {
	return func(packet []byte) [][]byte {
		if matches(packet) {
			if n--; n == 0 {
				l.rebindLocked()
			}
		}
		return pass(packet)
	}
}

func TestRebindingAtAnyStepOfOpeningIsFollowed(t *testing.T) {
	t.Parallel()
	isHandshake := func(packet []byte) bool { return !isSTUN(packet) && !isSCTP(packet) }
	for name, test := range map[string]struct {
		n       int
		matches func([]byte) bool
		lose    func([]byte) bool // what never reaches the old address
	}{
		"before ClientHello":          {n: 1, matches: isHandshake},
		"before Finished":             {n: 2, matches: isHandshake},
		"the final flight is lost":    {n: 3, matches: isHandshake, lose: isKeyed},
		"before INIT":                 {n: 1, matches: isSCTP},
		"before COOKIE ECHO":          {n: 2, matches: isSCTP},
		"the COOKIE ACK is lost, too": {n: 3, matches: isSCTP, lose: func(p []byte) bool { return isSCTP(p) && len(p) < 60 }},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			r := newRig(t)
			r.link.set(r.link.rebindAt(test.n, test.matches), func(packet []byte) [][]byte {
				if len(r.link.backs) == 1 && test.lose != nil && test.lose(packet) {
					return nil
				}
				return pass(packet)
			})
			server, client := signal(t, r.engine, r.dialer, nil, nil)
			eventually(t, "the server sees a new address", func() bool { return r.engine.stats.DropUnknown.Load() > 0 })
			r.clientClock.skip(2 * checkPeriod)
			awaitOpen(t, server, client)
			eventually(t, "the stream has followed", func() bool {
				client.send([]byte{1})
				server.send(make([]byte, 1000))
				return len(client.got) >= 50
			})
		})
	}
}

// The client ends DTLS under an address where it does not receive, and opens SCTP from its own.
func TestOpeningFromElsewhereDoesNotProveThePath(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	r.link.set(r.link.rebindAt(1, isSCTP), nil)
	server, client := signal(t, r.engine, r.dialer, nil, nil)
	eventually(t, "the server sees a new address", func() bool { return r.engine.stats.DropUnknown.Load() > 0 })
	r.link.set(nil, func(packet []byte) [][]byte {
		if isSCTP(packet) && len(packet) == heartbeatSize {
			return nil
		}
		return pass(packet)
	})
	r.clientClock.skip(2 * checkPeriod)
	awaitOpen(t, server, client)
	for range 100 {
		server.send(make([]byte, 1000))
	}
	if n := r.engine.stats.DropUnproven.Load(); n < 95 {
		t.Errorf("only %d of 100 large messages were held back", n)
	}
}

// heartbeatSize is that of a sealed packet with one of our heartbeats: DTLS, SCTP's header, the chunk.
const heartbeatSize = 37 + 12 + 24

func TestClientThatSendsOnlyKeepAlivesStaysWhileItReceives(t *testing.T) {
	t.Parallel()
	keepAlive := stun.MustBuild(stun.TransactionID, stun.NewType(stun.MethodBinding, stun.ClassIndication), stun.Fingerprint).Raw
	noChecks := func(packet []byte) [][]byte {
		if isSTUN(packet) {
			return pass(bytes.Clone(keepAlive))
		}
		return pass(packet)
	}
	r := newRig(t)
	server, client := stockClient(t, r)
	awaitOpen(t, server, client)
	r.link.set(noChecks, nil)
	must(r.link.backs[0].WriteToUDPAddrPort(keepAlive, r.link.server))
	for range 5 {
		r.serverClock.skip(consentLife / 2)
		since := r.serverClock.now()
		eventually(t, "consent is renewed", func() bool { return consentedAt(t, server) >= since })
	}
	server.reaches(t, client, "after 75 s")
	if n := r.engine.stats.DropUnknown.Load(); n != 0 {
		t.Errorf("%d keep-alives were counted as strangers", n)
	}

	// What it sends is no proof that it receives.
	r.link.set(noChecks, blackout)
	for range 2 {
		client.reaches(t, server, "up")
		r.serverClock.skip(consentLife / 2)
	}
	if err := await(t, server.closed, "Closed"); !errors.Is(err, rtc.ErrSilent) {
		t.Errorf("got %v", err)
	}
	if n := r.engine.stats.Closes()["silent"]; n != 1 {
		t.Errorf("%d closes were counted as silent", n)
	}
}

func consentedAt(t *testing.T, server *end) time.Duration {
	p := server.peer.(*peer)
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.state == closed {
		t.Fatal("the server closed the channel")
	}
	return agentOf(server).routeTo(p.path.Remote).checked
}

func TestEitherEngineCountsWhoClosed(t *testing.T) {
	t.Parallel()
	eachEngine(t, func(t *testing.T, engine rtc.Engine, stats *rtc.Stats, l *link) {
		for _, reason := range []string{"local", "peer_closed", "shutdown"} {
			server, client := signal(t, engine, newRig(t).dialer, nil, func(d *rtc.Description) { d.Candidates[0] = l.server })
			awaitOpen(t, server, client)
			switch reason {
			case "local":
				server.peer.Close()
			case "peer_closed":
				client.peer.Close()
			case "shutdown":
				_ = engine.Close()
			}
			_ = await(t, server.closed, "Closed")
			if counts := stats.Closes(); counts[reason] != 1 {
				t.Errorf("want one close for the reason %s, got %v", reason, counts)
			}
		}
	})
}
