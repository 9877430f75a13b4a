package udp

import (
	"bytes"
	"net"
	"net/netip"
	"sync"
	"testing"
	"time"

	"go.uber.org/goleak"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

type packet struct {
	from Path
	data []byte
}

type port struct {
	*Socket
	addr netip.AddrPort
	got  chan packet
}

func newPoller(t *testing.T) *Poller {
	t.Helper()
	p, err := NewPoller()
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(p.Close)
	return p
}

func listen(t *testing.T, p *Poller, network, host string) port {
	t.Helper()
	ip := netip.MustParseAddr(host)
	conn, err := net.ListenUDP(network, net.UDPAddrFromAddrPort(netip.AddrPortFrom(ip, 0)))
	if err != nil {
		t.Skipf("cannot listen on %s: %v", host, err)
	}
	_ = conn.SetReadBuffer(1 << 20)
	number := uint16(conn.LocalAddr().(*net.UDPAddr).Port)
	got := make(chan packet, 1000)
	s, err := p.Add(conn, true, func(from Path, b []byte) { got <- packet{from, bytes.Clone(b)} })
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(s.Close)
	return port{s, netip.AddrPortFrom(ip, number), got}
}

func (p port) next(t *testing.T) packet {
	t.Helper()
	select {
	case got := <-p.got:
		return got
	case <-time.After(10 * time.Second):
		t.Fatal("no packet came")
		return packet{}
	}
}

func (p port) send(to Path, data string) Tally {
	var w Writer
	w.Queue(p.Socket, to, []byte(data))
	return w.Flush()
}

func TestSeveralBatchesArriveWholeInBothDirections(t *testing.T) {
	const count = 150
	for _, host := range []string{"127.0.0.1", "::1"} {
		t.Run(host, func(t *testing.T) {
			p := newPoller(t)
			server, client := listen(t, p, "udp", host), listen(t, p, "udp", host)
			client.Connect(server.addr)
			for _, way := range [][2]port{{server, client}, {client, server}} {
				from, to := way[0], way[1]
				var w Writer
				for i := 1; i <= count; i++ {
					w.Queue(from.Socket, Path{Remote: to.addr}, bytes.Repeat([]byte{byte(i)}, i))
				}
				if got, want := w.Flush(), (Tally{Packets: count, Bytes: count * (count + 1) / 2}); got != want {
					t.Fatalf("tally is %+v, want %+v", got, want)
				}
				seen := map[int]bool{}
				for range count {
					got := to.next(t)
					size := len(got.data)
					if got.from.Remote != from.addr || seen[size] || bytes.Count(got.data, []byte{byte(size)}) != size {
						t.Fatalf("got %v", got)
					}
					seen[size] = true
				}
			}
		})
	}
}

func TestRefusedPacketDoesNotTakeTheBatchWithIt(t *testing.T) {
	p := newPoller(t)
	a, b := listen(t, p, "udp", "127.0.0.1"), listen(t, p, "udp", "127.0.0.1")
	var w Writer
	w.Queue(a.Socket, Path{Remote: b.addr}, []byte{1})
	w.Queue(a.Socket, Path{Remote: b.addr}, make([]byte, 1<<17))
	w.Queue(a.Socket, Path{Remote: b.addr}, []byte{2})
	if got, want := w.Flush(), (Tally{Packets: 2, Bytes: 2, Dropped: 1}); got != want {
		t.Errorf("tally is %+v, want %+v", got, want)
	}
	if sum := b.next(t).data[0] + b.next(t).data[0]; sum != 3 {
		t.Error("the wrong packets came")
	}
}

func TestSocketMayCloseWhileOthersSend(t *testing.T) {
	p := newPoller(t)
	a, b := listen(t, p, "udp", "127.0.0.1"), listen(t, p, "udp", "127.0.0.1")
	var senders sync.WaitGroup
	for range 4 {
		senders.Go(func() {
			for range 100 {
				a.send(Path{Remote: b.addr}, "x")
			}
		})
	}
	b.next(t)
	a.Close()
	senders.Wait()
	if got := a.send(Path{Remote: b.addr}, "x"); got != (Tally{Dropped: 1}) {
		t.Errorf("a closed socket gave %+v", got)
	}
}
