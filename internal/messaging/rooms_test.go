package messaging_test

import (
	"encoding/json"
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/vicinity-runtime/vicinity/internal/live"
	"github.com/vicinity-runtime/vicinity/internal/messaging"
	"github.com/vicinity-runtime/vicinity/internal/sched"
	"github.com/vicinity-runtime/vicinity/internal/wire"
	"github.com/vicinity-runtime/vicinity/room"
	"github.com/vicinity-runtime/vicinity/room/roomtest"
)

// audience is an exchange whose players "0", "1" and so on are subscribed to "world".
type audience struct {
	*messaging.Exchange
	clients []*messaging.Client
	// onFirst, if set, gets what the first player is sent.
	onFirst func(text []byte)
}

func newAudience(t *testing.T, players int) *audience {
	rt := &live.Runtime{Scheduler: sched.System(), Life: t.Context()}
	a := &audience{Exchange: messaging.New(rt, messaging.Node{ID: "node"}, messaging.Options{})}
	for i := range players {
		login := wire.Pass{Player: fmt.Sprint(i)}
		c := &messaging.Client{Identity: room.Identity{ID: login.Player}, KnowsFeeds: true, Send: func(text []byte) {
			if i == 0 && a.onFirst != nil {
				a.onFirst(text)
			}
		}}
		a.clients = append(a.clients, c)
		a.Begin(login)
		a.Attach(login, c)
		must(t, a.FromRoute(t.Context(), wire.Instruction{Kind: wire.InstructSubscribe, Player: login.Player, Channel: "world"}, nil))
	}
	return a
}

var (
	toWorld = wire.Instruction{Kind: wire.InstructPublish, Channel: "world"}
	toFirst = wire.Instruction{Kind: wire.InstructSend, Player: "0"}
)

func TestAHookDoesNotWaitWhileAChannelMessageIsCopied(t *testing.T) {
	a, from := newAudience(t, 1000), &live.Room{}
	var names []string
	copying, goOn := make(chan struct{}), make(chan struct{})
	a.onFirst = func(text []byte) {
		var m struct{ Name string }
		if json.Unmarshal(text, &m) == nil && m.Name == "first" {
			close(copying)
			<-goOn
		}
		names = append(names, m.Name)
	}
	returned := make(chan []error, 1)
	go func() {
		first := a.FromRoom(from, toWorld, &room.Message{Name: "first"})
		<-copying
		returned <- []error{first, a.FromRoom(from, toFirst, &room.Message{Name: "second"}), a.FromRoom(from, toWorld, &room.Message{Name: "third"})}
	}()
	select {
	case errs := <-returned:
		for _, err := range errs {
			must(t, err)
		}
	case <-time.After(30 * time.Second):
		t.Fatal("the hook is waiting for the copying")
	}
	if from.Posting.Load() != 3 {
		t.Error("the room could move ahead of its messages")
	}
	close(goOn)
	must(t, a.FromRoute(t.Context(), toFirst, &room.Message{Name: "from a route"}))
	if want := []string{"first", "second", "third", "from a route"}; !slices.Equal(names, want) || from.Posting.Load() != 0 {
		t.Errorf("the player got %q, and should have got %q; %d are still on their way", names, want, from.Posting.Load())
	}
}

func TestABusyChannelAllocatesNothingForEachSubscriber(t *testing.T) {
	const subscribers, linesPerAck = 2000, 32
	a, lines := newAudience(t, subscribers), uint64(0)
	allocations := testing.AllocsPerRun(2, func() {
		for range linesPerAck {
			must(t, a.FromRoute(t.Context(), toWorld, &room.Message{Name: "chat"}))
		}
		lines += linesPerAck
		for _, c := range a.clients {
			a.Acknowledge(c, lines)
		}
	})
	if allocations >= subscribers {
		t.Errorf("%d lines to %d subscribers made %v allocations", linesPerAck, subscribers, allocations)
	}
}

func TestAFollowThatIsRefusedChangesNothing(t *testing.T) {
	var faults []error
	g := newGame(t, roomtest.Options{OnFault: func(err error) { faults = append(faults, err) }})
	g.enter("ada", "north")
	var members []string
	for n := range 1999 {
		members = append(members, fmt.Sprint("member", n))
	}
	g.Do("north", func(r *room.Room) {
		for some := range slices.Chunk(members, 500) {
			r.FollowPresence("presence", some...)
		}
		expectCode(t, "too_large", r.FollowPresence("presence", "bob", "cy"))
		must(t, r.FollowPresence("presence", "member0", "dee", "dee"))
	})
	told := g.eventsOf("north").Presence
	if slices.Contains(told, room.Presence{Player: "bob"}) || !slices.Contains(told, room.Presence{Player: "dee"}) || len(faults) != 1 {
		t.Errorf("the room was told last of %v, with the faults %v", told[len(told)-2:], faults)
	}
}
