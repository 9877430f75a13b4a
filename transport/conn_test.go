package transport

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"runtime"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/gorilla/websocket"
)

func TestMessagesArriveInOrderBeforeTheReason(t *testing.T) {
	for name, serve := range map[string]func(http.Handler) *httptest.Server{"plain": httptest.NewServer, "tls": httptest.NewTLSServer} {
		for _, sender := range []string{"server", "client"} {
			t.Run(name+"/"+sender, func(t *testing.T) {
				from, to := newRigOn(t, serve, Options{Engine: "off"}, DialOptions{}).connect()
				if sender == "client" {
					from, to = to, from
				}
				from.SendDatagram([]byte("pose"))
				to.expectDatagram([]byte("pose"))

				body := func(i int) string { return strconv.Itoa(i) + strings.Repeat(".", i/2) }
				for i := range 1000 {
					from.SendText([]byte(body(i)))
					from.SendBinary([]byte(body(i)))
				}
				from.SendBinary(nil)
				from.Close("kicked", "because: I said so")
				from.Close("other", "a second reason")
				from.SendText([]byte("too late"))

				for i := range 1000 {
					to.expect("t" + body(i))
					to.expect("b" + body(i))
				}
				to.expect("b")
				for _, e := range []*end{to, from} {
					if got := e.expectClose("kicked"); got != "because: I said so" {
						t.Errorf("the message is %q", got)
					}
				}
				if len(to.messages) > 0 {
					t.Errorf("%q arrived after the close", <-to.messages)
				}
			})
		}
	}
}

func TestMessageAtTheLimitArrivesAndOneByteMoreNamesTheLimit(t *testing.T) {
	for sender, limit := range map[string]int{"client": 65536, "server": 16 << 20} {
		t.Run(sender, func(t *testing.T) {
			from, to := newRig(t, Options{Engine: "off"}, DialOptions{}).connect()
			if sender == "client" {
				from, to = to, from
			}
			p := bytes.Repeat([]byte("x"), limit+1)
			from.SendBinary(p[:limit])
			to.expect("b" + string(p[:limit]))
			eventually(t, "the backlog is empty", func() bool {
				from.mu.Lock()
				defer from.mu.Unlock()
				return !from.flushing
			})
			from.SendBinary(p)
			for _, e := range []*end{from, to} {
				if got := e.expectClose("message_too_large"); !strings.Contains(got, strconv.Itoa(limit)) {
					t.Errorf("%q does not name the limit", got)
				}
			}
		})
	}
}

func TestWireFormatAsAStockClientSeesIt(t *testing.T) {
	r := newRig(t, Options{Engine: "off"}, DialOptions{})
	server, ws := r.connectPlain()
	for _, p := range []string{"\x00", "\x00\x00a", "\x00" + strings.Repeat("a", MaxDatagram+1), "\x00up", "\x01up"} {
		_ = ws.WriteMessage(websocket.BinaryMessage, []byte(p))
	}
	server.expect("b\x01up")
	server.expectDatagram([]byte("up"))
	for _, p := range []string{"", "\x00a", strings.Repeat("a", MaxDatagram+1), "down"} {
		server.SendDatagram([]byte(p))
	}
	if kind, p, err := ws.ReadMessage(); kind != websocket.BinaryMessage || string(p) != "\x00down" {
		t.Errorf("read %d %q %v", kind, p, err)
	}
	if s := r.server.Stats(); s.Drops["invalid_datagram"] != 6 || s.DatagramsIn != 1 || s.DatagramsTunnelled != 1 {
		t.Errorf("stats are %+v", s)
	}

	server.Close("full", strings.Repeat("é", 100))
	_, _, err := ws.ReadMessage()
	var frame *websocket.CloseError
	if !errors.As(err, &frame) || frame.Code != 4000 || frame.Text != "full: "+strings.Repeat("é", 58) {
		t.Errorf("the close frame is %v", err)
	}
}

func TestClosingTabIsToldApartFromABrokenConnection(t *testing.T) {
	r := newRig(t, Options{Engine: "off"}, DialOptions{})
	server, ws := r.connectPlain()
	_ = ws.WriteMessage(websocket.CloseMessage, websocket.FormatCloseMessage(websocket.CloseGoingAway, ""))
	server.expectClose("closed")
	if _, _, err := ws.ReadMessage(); !websocket.IsCloseError(err, websocket.CloseGoingAway) {
		t.Errorf("the reply is %v", err)
	}

	server, client := r.connect()
	client.Abort()
	for _, e := range []*end{server, client} {
		if err := receive(t, e.closed); err == nil || errors.As(err, new(*CloseError)) {
			t.Errorf("an abort closed with %#v", err)
		}
	}
	eventually(t, "no connection is left", func() bool { return r.server.Stats().Conns == 0 })
}

func TestProtocolErrorIsNamedToTheClient(t *testing.T) {
	server, ws := newRig(t, Options{Engine: "off"}, DialOptions{}).connectPlain()
	_, _ = ws.NetConn().Write([]byte{0x81, 0x01, 'x'}) // not masked
	if _, _, err := ws.ReadMessage(); !websocket.IsCloseError(err, websocket.CloseProtocolError) {
		t.Errorf("the client read %v", err)
	}
	if err := receive(t, server.closed); !strings.Contains(err.Error(), "MASK") {
		t.Errorf("the server closed with %v", err)
	}
}

func TestFloodThatTheHandlerWouldNeverSeeIsStopped(t *testing.T) {
	const mask = "\x00\x00\x00\x00"
	for name, stream := range map[string]string{
		"pings":             strings.Repeat("\x89\x80"+mask, 12_000),
		"empty fragments":   "\x02\x80" + mask + strings.Repeat("\x00\x80"+mask, 12_000),
		"invalid datagrams": strings.Repeat("\x82\x81"+mask+"\x00", 12_000),
	} {
		t.Run(name, func(t *testing.T) {
			server, ws := newRig(t, Options{Engine: "off", MaxMessage: 100, Heartbeat: time.Hour}, DialOptions{}).connectPlain()
			// As many bytes of real datagrams and messages are the handler's to limit.
			_, _ = ws.NetConn().Write([]byte(strings.Repeat("\x82\x82"+mask+"\x00d", 12_000) + "\x81\x81" + mask + "x"))
			server.expect("tx")
			_, _ = ws.NetConn().Write([]byte(stream))
			if _, _, err := ws.ReadMessage(); !websocket.IsCloseError(err, closeStatus) {
				t.Errorf("the client read %v", err)
			}
			server.expectClose("rate_limited")
		})
	}
}

func TestCloseBeforeStartStillGivesTheReasonToBothEnds(t *testing.T) {
	server, client := newRig(t, Options{Engine: "off"}, DialOptions{}).dial()
	server.Close("full", "no room")
	client.start().expectClose("full")
	server.Abort()
	server.start().expectClose("full")
}

func TestHeartbeatKeepsAQuietClientAndDropsASilentOne(t *testing.T) {
	t.Parallel()
	r := newRig(t, Options{Engine: "off", Heartbeat: 200 * time.Millisecond}, DialOptions{})
	quiet, client := r.connect()
	for range 2 {
		start := time.Now()
		silent, _ := r.connectPlain() // it never reads, so it answers no ping
		silent.expectClose("timeout")
		if took := time.Since(start); took < 600*time.Millisecond {
			t.Errorf("closed after %s, before three heartbeats", took)
		}
	}
	client.SendText([]byte("here"))
	quiet.expect("there")
	if got := r.server.Stats().Closes["timeout"]; got != 2 {
		t.Errorf("counted %d timeouts", got)
	}
}

func TestStalledReaderIsDroppedWithAReasonAndOthersGoOn(t *testing.T) {
	t.Parallel()
	r := newRig(t, Options{Engine: "off", MaxBacklog: 100_000}, DialOptions{})
	stalled, sleeper := r.dial()
	stalled.start()
	// One for each writer, so that one shares the stalled connection's.
	var others [][2]*end
	for range r.server.hub.writers {
		server, client := r.connect()
		others = append(others, [2]*end{server, client})
	}
	for i := 0; r.server.Stats().Closes["backlog"] == 0; i++ {
		if i == 10_000 {
			t.Fatal("the backlog has no limit")
		}
		stalled.SendBinary(bytes.Repeat([]byte{1}, 10_000))
		for _, o := range others {
			o[0].SendText([]byte("hi"))
			o[1].expect("thi")
		}
	}
	if got := sleeper.start().expectClose("backlog"); !strings.Contains(got, "100000") {
		t.Errorf("%q does not name the limit", got)
	}
	stalled.expectClose("backlog")
}

// stall fills the path to a client that is not reading, so that the server's next write has to wait.
func stall(server *end) {
	for range 200 {
		server.SendBinary(bytes.Repeat([]byte{1}, 60_000))
	}
}

func TestCloseGivesUpOnAClientThatNeverReads(t *testing.T) {
	t.Parallel()
	r := newRig(t, Options{Engine: "off", MaxBacklog: 64 << 20}, DialOptions{})
	server, _ := r.connectPlain()
	stall(server)
	server.Close("kicked", "")
	server.expectClose("kicked")
	eventually(t, "no connection is left", func() bool { return r.server.Stats().Conns == 0 })
}

func TestTunnelledDatagramsDoNotPileUpBehindAStalledReader(t *testing.T) {
	r := newRig(t, Options{Engine: "off"}, DialOptions{})
	server, client := r.dial()
	server.start()
	const sent = 4000 // more than Linux would buffer by itself
	p := bytes.Repeat([]byte{1}, MaxDatagram)
	for i := range uint32(sent) {
		binary.BigEndian.PutUint32(p[1:], i)
		server.SendDatagram(p)
		// Let the writer see each one, so that only the socket can be what holds them back.
		for dirty := true; dirty; runtime.Gosched() {
			server.mu.Lock()
			dirty = server.dirty
			server.mu.Unlock()
		}
	}
	client.start().expectDatagram(p)
	got, replaced := client.datagrams.Load(), r.server.Stats().Drops["replaced"]
	if got > 500 || got+int64(replaced) != sent {
		t.Errorf("of %d datagrams, %d arrived and %d were replaced", sent, got, replaced)
	}
}

func TestSendsAndClosesRace(t *testing.T) {
	eachEngine(t, func(t *testing.T, engine string) {
		r := newRig(t, Options{Engine: engine}, DialOptions{})
		for round := range 30 {
			server, client := r.connect()
			negotiate(t, server, client)
			if round%5 == 0 {
				eventually(t, "the channel works", func() bool { return client.Transport() == "webrtc" })
			}
			var racers sync.WaitGroup
			for i, e := range []*end{server, client, server, client} {
				racers.Go(func() {
					for n := range 100 {
						e.SendText([]byte("broadcast"))
						e.SendDatagram([]byte("pose"))
						switch {
						case n != 30+round:
						case (round+i)%7 == 0:
							e.Abort()
						case (round+i)%3 == 0:
							_, _ = e.Offer()
						default:
							e.Close("kick", fmt.Sprint(i))
						}
					}
				})
			}
			racers.Wait()
			if receive(t, server.closed) == nil || receive(t, client.closed) == nil {
				t.Error("closed with no error")
			}
		}
		eventually(t, "nothing is left", func() bool {
			s := r.server.Stats()
			return s.Conns+s.Channels+s.PendingChannels == 0
		})
	})
}

func TestSendingDoesNotAllocate(t *testing.T) {
	server, client := newRig(t, Options{Engine: "off"}, DialOptions{}).dial()
	// With the writer held back only the sender's side is counted.
	server.writer = &writer{}
	p := bytes.Repeat([]byte{1}, 300)
	allocs := testing.AllocsPerRun(1000, func() {
		server.SendText(p)
		server.SendBinary(p)
		server.SendDatagram(p)
		server.queue.b = server.queue.b[:0]
	})
	if allocs != 0 {
		t.Errorf("%v allocations for each round of sends", allocs)
	}
	client.Abort()
}
