package transport

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"net"
	"net/netip"
	"os"
	"runtime"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/vicinity-runtime/vicinity/internal/rtc"
)

func TestBadOptionsAreRefusedWithTheCause(t *testing.T) {
	taken := must(net.ListenUDP("udp", &net.UDPAddr{IP: net.IPv4(127, 0, 0, 1)}))
	defer func() { _ = taken.Close() }()
	for want, o := range map[string]Options{
		`unknown webrtc engine "peon"`: {Engine: "peon"},
		"negative":                     {MaxBacklog: -1},
		"missing port":                 {UDP: "127.0.0.1"},
		taken.LocalAddr().String():     {UDP: taken.LocalAddr().String()},
		"public address 0.0.0.0":       {Public: []netip.AddrPort{netip.MustParseAddrPort("0.0.0.0:1")}},
	} {
		if _, err := NewServer(o); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestEngineOffBindsNothingAndRefusesOffers(t *testing.T) {
	r := newRig(t, Options{Engine: "off"}, DialOptions{Engine: "pion"})
	server, client := r.connect()
	if _, err := server.Answer(must(client.Offer())); !errors.Is(err, errNoWebRTC) || r.server.UDPAddr().IsValid() {
		t.Errorf("got %v, bound to %v", err, r.server.UDPAddr())
	}
}

func TestCloseTellsEveryClientAndRefusesMore(t *testing.T) {
	eachEngine(t, func(t *testing.T, engine string) {
		r := newRig(t, Options{Engine: engine}, DialOptions{})
		server, client := r.playOnChannel(100)
		if err := r.server.Close(); err != nil || len(server.closed) != 1 {
			t.Errorf("Close returned %v, after %d calls of Closed", err, len(server.closed))
		}
		client.expectClose("shutdown")
		if _, err := r.dialer.Dial(t.Context(), r.url, nil); err == nil || !strings.Contains(err.Error(), "503") {
			t.Errorf("a late dial gave %v", err)
		}
	})
}

func TestDialEndsWithItsContext(t *testing.T) {
	mute := must(net.Listen("tcp", "127.0.0.1:0"))
	defer func() { _ = mute.Close() }()
	d := must(NewDialer(DialOptions{Engine: "off", HandshakeTimeout: time.Hour}))
	defer func() { _ = d.Close() }()
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	failed := make(chan error, 1)
	go func() {
		_, err := d.Dial(ctx, "ws://"+mute.Addr().String(), nil)
		failed <- err
	}()
	conn := must(mute.Accept())
	defer func() { _ = conn.Close() }()
	must(conn.Read(make([]byte, 1)))
	cancel()
	if err := receive(t, failed); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
}

func TestEveryCandidateCarriesAPublicAddressAndTheRightPort(t *testing.T) {
	eachEngine(t, func(t *testing.T, engine string) {
		v4, v6 := netip.MustParseAddr("127.0.0.2"), netip.IPv6Loopback()
		r := newRig(t, Options{Engine: engine, Public: []netip.AddrPort{netip.AddrPortFrom(v4, 0), netip.AddrPortFrom(v6, 7000)}}, DialOptions{})
		server, client := r.connect()
		answer := must(server.Answer(must(client.Offer())))
		want := []netip.AddrPort{netip.AddrPortFrom(v4, r.server.UDPAddr().Port()), netip.AddrPortFrom(v6, 7000)}
		if got := must(rtc.ParseAnswer(answer)).Candidates; !slices.Equal(got, want) || strings.Contains(answer, "127.0.0.1") {
			t.Errorf("the answer is\n%s", answer)
		}
		// The relay plays the NAT: nothing is sent to the advertised addresses.
		if err := client.Accept(answer); err != nil {
			t.Fatal(err)
		}
		play(t, 100, server, client)
		bothOn(t, "webrtc", server, client)
	})
}

func TestUnspecifiedAddressServesBothFamilies(t *testing.T) {
	eachEngine(t, func(t *testing.T, engine string) {
		for _, host := range []string{"127.0.0.1", "::1"} {
			t.Run(host, func(t *testing.T) {
				addr := netip.MustParseAddr(host)
				probe, err := net.ListenUDP("udp", &net.UDPAddr{IP: addr.AsSlice()})
				if err != nil {
					t.Skipf("this machine has no %s: %v", host, err)
				}
				_ = probe.Close()
				var offered []netip.AddrPort
				r := newRig(t, Options{Engine: engine, UDP: ":0"}, DialOptions{RewriteCandidate: func(c netip.AddrPort) netip.AddrPort {
					offered = append(offered, c)
					return netip.AddrPortFrom(addr, c.Port())
				}})
				r.playOnChannel(100)
				if len(offered) < rtc.MaxCandidates && !slices.Contains(offered, netip.AddrPortFrom(addr, r.server.UDPAddr().Port())) {
					t.Errorf("%s is not among %v", host, offered)
				}
			})
		}
	})
}

func TestOfferCannotAimTheServerAtAnAddress(t *testing.T) {
	t.Parallel()
	eachEngine(t, func(t *testing.T, engine string) {
		udp := must(net.ListenUDP("udp", &net.UDPAddr{IP: net.IPv4(127, 0, 0, 1)}))
		tcp := must(net.ListenTCP("tcp", &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1)}))
		defer func() { _ = errors.Join(udp.Close(), tcp.Close()) }()
		server, client := newRig(t, Options{Engine: engine}, DialOptions{}).connect()
		offer := must(client.Offer()) +
			fmt.Sprintf("a=candidate:1 1 udp 2130706431 127.0.0.1 %d typ host\r\n", rtc.LocalAddr(udp).Port()) +
			fmt.Sprintf("a=candidate:2 1 tcp 2130706431 127.0.0.1 %d typ host tcptype passive\r\n", tcp.Addr().(*net.TCPAddr).Port)

		if _, err := server.Answer(strings.Replace(offer, "t=0 0\r\n", "t=0 0\r\na=ice-lite\r\n", 1)); err == nil {
			t.Error("an ice-lite offer was answered")
		}
		if err := client.Accept(must(server.Answer(offer))); err != nil {
			t.Fatal(err)
		}
		play(t, 100, server, client)
		bothOn(t, "webrtc", server, client)
		flowing(t, 10, server, client)

		_ = udp.SetDeadline(time.Now().Add(tick))
		if _, err := udp.Read(make([]byte, 1500)); !errors.Is(err, os.ErrDeadlineExceeded) {
			t.Errorf("the offer's UDP address was sent to: %v", err)
		}
		_ = tcp.SetDeadline(time.Now().Add(tick))
		if _, err := tcp.Accept(); !errors.Is(err, os.ErrDeadlineExceeded) {
			t.Errorf("the offer's TCP address was dialled: %v", err)
		}
	})
}

func TestUnfinishedHandshakesAreBoundedInNumberAndTime(t *testing.T) {
	t.Parallel()
	eachEngine(t, func(t *testing.T, engine string) {
		r := newRig(t, Options{Engine: engine, MaxPending: 3, HandshakeTimeout: time.Second}, DialOptions{})
		var servers []*end
		var offers []string
		for range 4 {
			server, client := r.connect()
			servers, offers = append(servers, server), append(offers, must(client.Offer()))
		}
		for i := range 3 {
			must(servers[i].Answer(offers[i]))
		}
		if _, err := servers[3].Answer(offers[3]); !errors.Is(err, rtc.ErrBusy) {
			t.Fatalf("the fourth offer gave %v", err)
		}
		eventually(t, "the handshakes time out", func() bool {
			s := r.server.Stats()
			return s.PendingChannels == 0 && s.HandshakeFailures == 3
		})
		must(servers[3].Answer(offers[3]))
		if s := r.server.Stats(); s.OffersRefused != 1 || s.Conns != 4 {
			t.Errorf("stats are %+v", s)
		}
	})
}

func TestClientWithAnotherCertificateNeverOpens(t *testing.T) {
	t.Parallel()
	eachEngine(t, func(t *testing.T, engine string) {
		r := newRig(t, Options{Engine: engine}, DialOptions{})
		server, client := r.connect()
		offer := must(rtc.ParseOffer(must(client.Offer())))
		offer.Fingerprint[0]++
		if err := client.Accept(must(server.Answer(offer.SDP()))); err != nil {
			t.Fatal(err)
		}
		eventually(t, "the handshake fails", func() bool { return r.server.Stats().HandshakeFailures == 1 })
		if server.ChannelOpen() || client.ChannelOpen() {
			t.Error("the channel opened")
		}
	})
}

// discard is a Handler that keeps nothing.
type discard struct{}

func (discard) Text([]byte)     {}
func (discard) Binary([]byte)   {}
func (discard) Datagram([]byte) {}
func (discard) Closed(error)    {}

func liveHeap() int {
	// The second collection empties the pools.
	runtime.GC()
	runtime.GC()
	var m runtime.MemStats
	runtime.ReadMemStats(&m)
	return int(m.HeapAlloc)
}

func TestAbortsAtEveryStageLeaveGoroutinesAndHeapWhereTheyWere(t *testing.T) {
	eachEngine(t, func(t *testing.T, engine string) {
		r := newRig(t, Options{Engine: engine}, DialOptions{RewriteCandidate: func(c netip.AddrPort) netip.AddrPort { return c }})
		var dialing sync.Mutex // keeps the two ends paired
		abortOne := func(random *rand.Rand) {
			stage := random.IntN(8)
			if stage == 0 {
				conn := must(net.Dial("tcp", strings.TrimPrefix(r.url, "ws://")))
				_, _ = conn.Write([]byte("GET / HTTP/1.1\r\nUpgrade: webs"))
				_ = conn.Close()
				return
			}
			dialing.Lock()
			client, server := must(r.dialer.Dial(t.Context(), r.url, nil)), <-r.accepted
			dialing.Unlock()
			server.Start(discard{})
			client.Start(discard{})
			defer []*Conn{server, client}[random.IntN(2)].Abort()

			var description string
			steps := []func(){
				func() { description = must(client.Offer()) },
				func() { description = must(server.Answer(description)) },
				func() { _ = client.Accept(description) },
				// The rest of the stages are moments in ICE, DTLS and SCTP, and the open channel.
				func() { time.Sleep(time.Duration(random.IntN(5000)) * time.Microsecond) },
				func() { time.Sleep(time.Duration(random.IntN(30)) * time.Millisecond) },
				func() {
					for deadline := time.Now().Add(patience); !client.ChannelOpen() && time.Now().Before(deadline); {
						time.Sleep(time.Millisecond)
					}
				},
			}
			for _, step := range steps[:stage-1] {
				step()
			}
		}
		churn := func(each int) {
			var workers sync.WaitGroup
			for seed := range uint64(20) {
				workers.Go(func() {
					random := rand.New(rand.NewPCG(seed, uint64(each)))
					for range each {
						abortOne(random)
					}
				})
			}
			workers.Wait()
			eventually(t, "nothing is left", func() bool {
				s, d := r.server.Stats(), r.dialer.Stats()
				return s.Conns+s.Channels+s.PendingChannels+d.Conns+d.Channels+d.PendingChannels == 0
			})
		}

		goroutines := runtime.NumGoroutine()
		churn(5) // grows the runtime's own tables
		heap := liveHeap()
		churn(50)
		eventually(t, "the goroutines have ended", func() bool { return runtime.NumGoroutine() <= goroutines })
		// A leak of even the WebSocket's state alone would be 5 MB.
		eventually(t, "the heap is back", func() bool { return liveHeap()-heap < 1<<20 })
		t.Logf("the heap grew by %d bytes", liveHeap()-heap)
	})
}
