package faults_test

import (
	"context"
	"fmt"
	"math"
	"net"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/gorilla/websocket"

	"github.com/vicinity-runtime/vicinity/client"
	"github.com/vicinity-runtime/vicinity/internal/wire"
	"github.com/vicinity-runtime/vicinity/room"
)

// flood sends chat to the whole room and reports as fast as the socket takes them, and comes back when it is thrown out.
func flood(ctx context.Context, url string, thrownOut chan<- struct{}) {
	for range 10000 {
		ws, response, err := websocket.DefaultDialer.DialContext(ctx, url, nil)
		if err != nil {
			return
		}
		_ = response.Body.Close()
		stop := context.AfterFunc(ctx, func() { _ = ws.Close() })
		_ = ws.WriteMessage(websocket.TextMessage, []byte(`{"type":"hello","version":1,"name":"flooder"}`))
		_ = ws.WriteMessage(websocket.TextMessage, []byte(`{"type":"join","ref":1,"roomType":"test"}`))
		for text := []byte(nil); err == nil && !strings.Contains(string(text), `"joined"`); {
			_, text, err = ws.ReadMessage()
		}
		for n := uint64(1); err == nil && n <= 20000; n++ {
			command := wire.Command{Epoch: 1, Number: n, Kind: wire.CommandSend, Name: "spam", Payload: wire.Payload{Raw: true, Data: make([]byte, 200)}}
			_ = ws.WriteMessage(websocket.BinaryMessage, wire.AppendCommand(nil, &command))
			err = ws.WriteMessage(websocket.BinaryMessage, wire.AppendReport([]byte{0}, &wire.Report{Epoch: 1}))
		}
		stop()
		_ = ws.Close()
		select {
		case thrownOut <- struct{}{}:
		default:
		}
	}
}

func TestHonestPlayersKeepTheirUpdatesAndMemoryStaysFlatUnderAbuse(t *testing.T) {
	const honest = 200
	s := start(t, "lean", &rules{Tick: func(_ *struct{}, r *room.Room) {
		if p := r.Player("deaf"); p != nil {
			p.Send("news", make([]byte, 30000))
		}
	}}, "view: {radius: 50}")
	// They stand in pairs, each seeing the other. The first pair hears the flooder too.
	at := func(i, round int) room.Vec { return room.Vec{X: float64(i / 2 * 200), Z: float64(round)} }
	var bots []*bot
	var joining sync.WaitGroup
	for i := range honest {
		b := s.newBot(fmt.Sprint(i))
		bots = append(bots, b)
		joining.Go(func() {
			b.dial(b.Driver)
			b.join()
			if must(t, b.Move(at(i, 0), room.Rotation{})); i%2 == 0 {
				b.openChannel()
			}
		})
	}
	joining.Wait()

	for i := range 500 {
		conn, err := net.Dial("tcp", strings.TrimPrefix(s.URL(), "http://"))
		must(t, err)
		defer conn.Close()
		_, err = conn.Write([]byte("GET /ws HTTP/1.1\r\nHost: ")[:i%24])
		must(t, err)
	}
	s.stalledPlayer("deaf")
	ctx, stop := context.WithCancel(t.Context())
	var flooding sync.WaitGroup
	defer flooding.Wait()
	defer stop()
	thrownOut := make(chan struct{})
	flooding.Go(func() { flood(ctx, s.url, thrownOut) })

	round := 0
	// What the flood allocates during a collection counts as live, so one sample says little. A leak would raise the least of them.
	play := func(rounds int) (heapKiB int) {
		heapKiB = math.MaxInt
		for range rounds {
			round++
			for i, b := range bots {
				must(t, b.Move(at(i, round%40), room.Rotation{}))
			}
			for i, b := range bots {
				until(t, fmt.Sprintf("player %d to see its neighbour in round %d", i, round), func() bool {
					return slices.ContainsFunc(b.Entities(), func(e client.Entity) bool { return e.Player == fmt.Sprint(i^1) && e.Position == at(i, round%40) })
				})
				b.TakeEvents()
			}
			if round%2 == 0 {
				heapKiB = min(heapKiB, liveHeap()>>10)
			}
		}
		return heapKiB
	}
	// Until it is dropped, the client that never reads may hold its backlog in the room and in the transport.
	heaps := []int{play(8)}
	for !slices.Contains(s.hooksSoFar(), "backlog") {
		heaps = append(heaps, play(8))
	}
	settled := play(24)
	<-thrownOut
	end := play(24)
	if t.Logf("heap in KiB: %v, then %d and %d", heaps, settled, end); slices.Max(heaps) > heaps[0]+12<<10 || end > settled+2<<10 {
		t.Error("the heap has grown")
	}
	for i, b := range bots {
		if state, why := b.State(); state != client.Connected || b.Room().ID != "here" {
			t.Errorf("player %d is %s: %v", i, state, why)
		}
	}
}
