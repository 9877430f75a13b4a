//go:build unix

package voice_test

import (
	"flag"
	"io"
	"net/http"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/pion/rtp"

	"github.com/vicinity-runtime/vicinity/internal/wire"
	"github.com/vicinity-runtime/vicinity/room"
	"github.com/vicinity-runtime/vicinity/server"
)

var connections = flag.Int("connections", 100, "how many voice connections the leak test opens and closes")

func wantMetric(t *testing.T, s *server.Server, line string) {
	t.Helper()
	request := must(http.NewRequest(http.MethodGet, s.AdminURL()+"/metrics", nil))
	request.Close = true
	eventually(t, line, func() bool {
		response := must(http.DefaultClient.Do(request))
		defer response.Body.Close()
		return strings.Contains(string(must(io.ReadAll(response.Body))), "\nvicinity_"+line+"\n")
	})
}

func TestBlockedPlayerDoesNotReachTheOneWhoBlocks(t *testing.T) {
	s, d := serve(t, ""), newDialer(t)
	ada, bob, cyd := join(t, s.URL(), "ada", room.Vec{}), join(t, s.URL(), "bob", room.Vec{}), join(t, s.URL(), "cyd", room.Vec{})
	bob.ask(wire.TypeBlock, wire.Block{Players: []string{ada.id}})
	var toBob, toCyd atomic.Int64
	ada.mustCall(t, d, nil)
	bob.mustCall(t, d, func(int, *rtp.Packet) { toBob.Add(1) })
	cyd.mustCall(t, d, func(int, *rtp.Packet) { toCyd.Add(1) })
	speakUntil := func(what string, ok func() bool) {
		eventually(t, what, func() bool {
			ada.voice.Say([]byte("speech"), loud)
			return ok()
		})
	}
	eventually(t, "Bob can hear Cyd alone", func() bool { return slices.Equal(bob.canHear(), []string{cyd.id}) })
	speakUntil("Cyd hears Ada", func() bool { return toCyd.Load() >= 10 })
	if toBob.Load() > 0 {
		t.Fatal("Bob got packets from Ada")
	}
	bob.ask(wire.TypeBlock, wire.Block{})
	speakUntil("Bob hears Ada again", func() bool { return toBob.Load() > 0 })
}

func TestRefusedOfferNamesItsCauseAndPlayGoesOn(t *testing.T) {
	s, d := serve(t, "voice_connections: 1, offer_rate: 3"), newDialer(t)
	ada, bob := join(t, s.URL(), "ada", room.Vec{}), join(t, s.URL(), "bob", room.Vec{})
	ada.mustCall(t, d, nil)
	ada.mustCall(t, d, nil) // It takes the place of her first.
	if err := room.AsError(bob.call(d, nil)); err == nil || err.Code != wire.VoiceFull || !strings.Contains(err.Message, "limits.voice_connections") {
		t.Errorf("at the limit, got %v", err)
	}
	wantMetric(t, s, `refusals_total{layer="voice",reason="voice_connections"} 1`)
	ada.socket.Close()
	wantMetric(t, s, "voice_connections 0")
	bob.mustCall(t, d, nil)

	if code := bob.ask(wire.TypeVoice, wire.Signal{SDP: "hello"}).Code; code != wire.BadOffer {
		t.Errorf("for a bad offer, got %q", code)
	}
	eventually(t, "too many offers are refused", func() bool { return bob.ask(wire.TypeVoice, wire.Signal{}).Code == wire.RateLimited })
	if answer := bob.ask(wire.TypePing, nil); answer.Type != wire.TypePong {
		t.Errorf("a ping got %+v", answer)
	}
}

func footprint() (goroutines int, heap int64) {
	// The second collection empties the pools.
	runtime.GC()
	runtime.GC()
	var stats runtime.MemStats
	runtime.ReadMemStats(&stats)
	return runtime.NumGoroutine(), int64(stats.HeapAlloc)
}

func TestClosedConnectionsLeaveNothingBehind(t *testing.T) {
	const (
		together = 10
		// slack is for timers and buffers that come and go. A connection takes about as much, and each run has ten or more rounds.
		slack = 256 << 10
	)
	s, d := serve(t, "offer_rate: 10000, control_rate: 10000"), newDialer(t)
	var players []*player
	for i := range together {
		players = append(players, join(t, s.URL(), strconv.Itoa(i), room.Vec{}))
	}
	round := func() {
		var heard [together]atomic.Bool
		var calls sync.WaitGroup
		for i, p := range players {
			calls.Go(func() {
				if err := p.call(d, func(int, *rtp.Packet) { heard[i].Store(true) }); err != nil {
					t.Error(err)
				}
			})
		}
		calls.Wait()
		if t.Failed() {
			t.FailNow()
		}
		for i, p := range players {
			eventually(t, "each hears another", func() bool {
				for _, other := range players {
					other.voice.Say([]byte("speech"), loud)
				}
				return heard[i].Load()
			})
			defer p.hangUp()
		}
	}

	goroutines, _ := footprint()
	settled := func() bool { return runtime.NumGoroutine() <= goroutines }
	round()
	eventually(t, "the first round's goroutines end", settled)
	_, heap := footprint()
	for range *connections / together {
		round()
	}
	eventually(t, "the goroutines end", settled)
	eventually(t, "the heap shrinks", func() bool { _, now := footprint(); return now <= heap+slack })
	goroutinesAfter, heapAfter := footprint()
	t.Logf("%d connections: goroutines went from %d to %d, and the heap from %d to %d KiB", *connections, goroutines, goroutinesAfter, heap>>10, heapAfter>>10)
}
