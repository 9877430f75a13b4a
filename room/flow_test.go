package room_test

import (
	"cmp"
	"fmt"
	"runtime"
	"slices"
	"strings"
	"testing"
	"time"
	"weak"

	"github.com/vicinity-runtime/vicinity/client"
	"github.com/vicinity-runtime/vicinity/internal/testkit/sim"
	"github.com/vicinity-runtime/vicinity/room"
)

// slowLink carries so many kbit/s, with a round trip of 100 ms.
func slowLink(kbits int) sim.Conditions {
	return sim.Conditions{Delay: 50 * time.Millisecond, Bandwidth: kbits * 1000 / 8}
}

// gallery has 1,500 entities with 1 KB of props each. The nearer are the younger.
func gallery() *rules {
	return &rules{
		Create: func(_ *state, r *room.Room, _ room.Data) error {
			for i := 1500; i > 0; i-- {
				r.Spawn("picture", room.Vec{X: float64(i) / 20}).Props().Set("text", strings.Repeat("x", 1000))
			}
			return nil
		},
		Join: func(_ *state, _ *room.Room, p *room.Player) { p.Send("welcome", nil) },
	}
}

func TestLargeViewArrivesNearestFirstWhilePlayGoesOn(t *testing.T) {
	s := newLinkScene(t, gallery(), nil)
	ada := s.enter("ada", func(c *sim.Client) { c.Conditions = slowLink(1000) })
	s.run(time.Second, nil)
	if count := len(ada.Entities()); ada.joined || count < 50 {
		t.Fatalf("after a second the player has %d entities, and has joined: %v", count, ada.joined)
	}
	s.do(func(r *room.Room) { r.Entity(1500).MoveTo(room.Vec{Z: 1}) })
	ada.step(t, room.Vec{Z: -1})
	s.run(200*time.Millisecond, nil)
	nearest := ada.Entities()[len(ada.Entities())-1]
	equal(t, "moves both ways", []room.Vec{nearest.Position, s.position("ada")}, []room.Vec{{Z: 1}, {Z: -1}})

	s.until("the join", func() bool { return ada.joined })
	enters := ada.all(client.EventEnter)
	equal(t, "entities", len(enters), 1500)
	nearestFirst := slices.IsSortedFunc(enters, func(a, b client.Event) int { return cmp.Compare(a.Entity.Position.X, b.Entity.Position.X) })
	equal(t, "nearest first", nearestFirst, true)
	// The view is 1.55 MB, which takes 12.4 s.
	if s.Now() > 15*time.Second {
		t.Errorf("the join took %v, so the link was idle for over a sixth of the time", s.Now())
	}
	s.run(time.Second, nil)
	ada.stillPlaying(t)
	equal(t, "the last event", ada.events[len(ada.events)-1].Message.Name, "welcome")
}

func TestLargeViewTakesAFewRoundTripsOnAFastLink(t *testing.T) {
	s := newLinkScene(t, gallery(), nil)
	s.join("ada", roundTrip(100*time.Millisecond))
	if s.Now() > 2*time.Second {
		t.Errorf("the join took %v", s.Now())
	}
}

func TestResumeInALargeViewKeepsWhatIsStillThere(t *testing.T) {
	s := newLinkScene(t, gallery(), nil)
	ada := s.join("ada", sim.Conditions{})
	ada.Link.Cut()
	s.do(func(r *room.Room) { r.Entity(7).Remove() })
	ada.Conditions = slowLink(4000)
	ada.Dial()
	s.run(6*time.Second, func() { equal(t, "entities", len(ada.Entities()) >= 1499, true) })
	leaves := ada.all(client.EventLeave)
	equal(t, "events", []int{len(ada.all(client.EventEnter)), len(leaves), int(leaves[0].Entity.ID)}, []int{1500, 1, 7})
}

func TestClientOfTheFirstReleaseGetsItsViewInOneFrame(t *testing.T) {
	s := newLinkScene(t, gallery(), nil)
	ada := s.enter("ada", func(c *sim.Client) { c.NoFeatures = true })
	s.until("the first frame", func() bool { return ada.Room().ID != "" })
	equal(t, "entities", len(ada.Entities()), 1500)
}

func TestSlowReaderGetsTheLatestPropsAndMessagesAfterThem(t *testing.T) {
	changing := true
	s := newLinkScene(t, &rules{
		Create: func(_ *state, r *room.Room, _ room.Data) error {
			for range 1000 {
				r.Spawn("npc", room.Vec{})
			}
			return nil
		},
		Tick: func(_ *state, r *room.Room) {
			if !changing {
				return
			}
			for e := range r.Entities() {
				e.Props().Set("tick", r.Tick())
			}
			r.Props().Set("tick", r.Tick())
			r.Broadcast("tick", r.Tick())
		},
	}, func(c *room.Config) { c.Bandwidth = 10000 })
	ada := s.join("ada", slowLink(1000))
	var heard, last int
	oldestProp := func() (oldest int) {
		ada.RoomProps().Get("tick", &oldest)
		for _, e := range append(ada.Entities(), ada.Self()) {
			var tick int
			e.Props.Get("tick", &tick)
			oldest = min(oldest, tick)
		}
		return oldest
	}
	listen := func() {
		for _, e := range ada.TakeEvents() {
			if e.Kind == client.EventMessage {
				must(t, e.Message.Decode(&last))
				equal(t, "the next message", heard == 0 || last == heard+1, true)
				heard = last
			}
		}
		if last%20 == 0 {
			equal(t, "props are as new as the last message", oldestProp() >= last, true)
		}
	}
	s.run(15*time.Second, listen)
	var now int
	s.do(func(r *room.Room) { now = int(r.Tick()) })
	if behind := now - last; behind > 20 {
		t.Errorf("the player is %d ticks behind", behind)
	}
	changing = false
	s.run(2*time.Second, listen)
	equal(t, "the last message and props", []int{last, oldestProp()}, []int{now, now})
}

func (s *linkScene) guests(count int) (guests []*linked) {
	for i := range count {
		guests = append(guests, s.join(fmt.Sprint("guest", i), sim.Conditions{}))
	}
	return guests
}

// guestsAct has each guest do something on every tick of half a minute.
func (s *linkScene) guestsAct(guests []*linked, act func(guest *linked, tick int)) {
	tick := 0
	s.run(30*time.Second, func() {
		tick++
		for _, guest := range guests {
			guest.TakeEvents()
			act(guest, tick)
		}
	})
}

func TestGuestsWhoChangePropsCannotGetAPlayerDropped(t *testing.T) {
	s := newLinkScene(t, &rules{}, func(c *room.Config) { c.ClientProps = []string{"note"} })
	ada := s.join("ada", slowLink(1000))
	s.guestsAct(s.guests(12), func(guest *linked, tick int) {
		must(t, guest.SetProps(map[string]any{"note": fmt.Sprintf("%1000d", tick)}))
	})
	s.run(time.Second, nil)
	ada.stillPlaying(t)
	equal(t, "guests in view", len(ada.Entities()), 12)
	for _, e := range ada.Entities() {
		equal(t, "the latest note", strings.Trim(prop(e.Props, "note"), ` "`), "600")
	}
}

func TestGuestsWhoHopBetweenZonesCannotGetAPlayerDropped(t *testing.T) {
	s := newLinkScene(t, &rules{}, func(c *room.Config) {
		c.Roster, c.Zones = true, map[string]room.Box{"porch": {Max: room.Vec{X: 1, Z: 1}}}
	})
	ada := s.join("ada", slowLink(1000))
	guests := s.guests(20)
	ada.Conditions = slowLink(50)
	s.guestsAct(guests, func(guest *linked, tick int) {
		must(t, guest.Move(room.Vec{X: float64(tick % 2 * 5)}, room.Rotation{}))
	})
	s.run(7*time.Second, nil)
	ada.stillPlaying(t)
	equal(t, "roster", ada.Roster(), guests[0].Roster())
	equal(t, "members of the zone", len(ada.ZoneMembers()), 21)
}

func TestGuestsWhoRelayTooMuchAreRefusedAndOthersStillHeard(t *testing.T) {
	s := newLinkScene(t, &rules{}, nil)
	ada, friend := s.join("ada", slowLink(700)), s.join("friend", sim.Conditions{})
	s.guestsAct(s.guests(9), func(guest *linked, _ int) {
		must(t, guest.Send("noise", make([]byte, 6000), client.ToPlayer("ada")))
	})
	must(t, friend.Send("hello", nil, client.ToPlayer("ada")))
	s.run(5*time.Second, nil)
	ada.stillPlaying(t)
	messages := ada.all(client.EventMessage)
	equal(t, "the last message", messages[len(messages)-1].Message.Name, "hello")
}

func TestGuestsWhoMakeTheGameSendTooMuchCannotGetAPlayerDropped(t *testing.T) {
	typ := &rules{}
	room.OnCommand(typ, "say", func(_ *state, r *room.Room, _ *room.Player, text []byte) error {
		return r.Player("ada").Send("said", text)
	})
	s := newLinkScene(t, typ, nil)
	ada := s.join("ada", slowLink(700))
	s.guestsAct(s.guests(9), func(guest *linked, _ int) { must(t, guest.Send("say", make([]byte, 6000), client.Target{})) })
	s.do(func(r *room.Room) { r.Broadcast("news", nil) })
	s.run(25*time.Second, nil)
	ada.stillPlaying(t)
	messages, errs := ada.all(client.EventMessage), ada.all(client.EventError)
	equal(t, "the last message", messages[len(messages)-1].Message.Name, "news")
	equal(t, "what the player is told", []any{len(errs), errs[0].Err.Code}, []any{1, "messages_skipped"})
}

func TestPlayerWhoNeverReadsIsSentOneWindow(t *testing.T) {
	s := newLinkScene(t, &rules{Tick: func(_ *state, r *room.Room) {
		r.Props().Set("news", fmt.Sprintf("%5000d", r.Tick()))
	}}, nil)
	ada := s.join("ada", sim.Conditions{})
	sent := 0
	ada.Sent = func(kind sim.Kind, p []byte) {
		if kind == sim.Binary {
			sent += len(p)
		}
	}
	ada.Conditions.Stalled = true
	s.run(9*time.Second, nil)
	if sent == 0 || sent > 48<<10 {
		t.Errorf("%d bytes were sent", sent)
	}
}

func TestWaitingMessagesKeepNoDepartedPlayerInMemory(t *testing.T) {
	var guest weak.Pointer[room.Player]
	s := newLinkScene(t, &rules{Join: func(_ *state, r *room.Room, p *room.Player) {
		r.Broadcast("hello", nil)
		if p.ID() == "guest" {
			guest = weak.Make(p)
		}
	}}, nil)
	s.join("ada", sim.Conditions{}).Link.Cut()
	s.join("guest", sim.Conditions{}).Leave(func(error) {})
	s.run(time.Second, nil)
	// The room's scratch space holds on to the last few players that it dealt with.
	s.guests(3)
	runtime.GC()
	equal(t, "the guest is in memory", guest.Value() != nil, false)
}
