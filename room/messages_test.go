package room_test

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/vicinity-runtime/vicinity/client"
	"github.com/vicinity-runtime/vicinity/room"
	"github.com/vicinity-runtime/vicinity/room/roomtest"
)

func TestPlainRoomRelaysToItsTargetWithoutEcho(t *testing.T) {
	s := newScene(t, nil, func(c *room.Config) {
		c.Zones = map[string]room.Box{"strip": {Min: room.Vec{X: -1, Z: -1}, Max: room.Vec{X: 900, Z: 1}}}
	})
	ada, near := s.join("ada"), s.joinAt("near", room.Vec{Z: 5})
	zoned, far := s.joinAt("zoned", room.Vec{X: 800}), s.joinAt("far", room.Vec{Z: 800})
	for i, to := range []client.Target{client.ToNearby(), client.ToRoom(), client.ToZone(), client.ToPlayer("far"), client.ToPlayer("nobody")} {
		must(t, ada.Send("chat", fmt.Sprint(i), to))
	}
	must(t, far.Send("chat", "alone", client.ToZone()))
	must(t, ada.Send("blob", []byte{0, 255}, client.ToNearby()))
	s.Step(1)
	equal(t, "ada", texts(t, ada, "chat"), nil)
	equal(t, "near", texts(t, near, "chat"), []string{"0", "1"})
	equal(t, "zoned", texts(t, zoned, "chat"), []string{"1", "2"})
	equal(t, "far", texts(t, far, "chat"), []string{"1", "3"})
	equal(t, "from", far.Messages("chat")[0].From, client.Member{ID: "ada", Name: "ada"})
	refused(t, lastError(t, ada), "player_not_found", "nobody")
	refused(t, lastError(t, far), "not_allowed", "no zone")
	var raw []byte
	must(t, near.Messages("blob")[0].Decode(&raw))
	equal(t, "raw", raw, []byte{0, 255})
}

func TestRelayKeepsToTheConfiguredTargets(t *testing.T) {
	s := newScene(t, nil, func(c *room.Config) { c.Relay = []string{"nearby"} })
	ada, bob := s.join("ada"), s.join("bob")
	must(t, ada.Send("chat", "loud", client.ToRoom()))
	must(t, ada.Send("chat", "quiet", client.ToNearby()))
	s.Step(1)
	equal(t, "bob", texts(t, bob, "chat"), []string{"quiet"})
	refused(t, lastError(t, ada), "not_allowed", "relay")
}

func TestMalformedOrUnknownCommandGetsAnErrorAndDisturbsNobody(t *testing.T) {
	typ := &rules{}
	room.OnRequest(typ, "double", func(_ *state, _ *room.Room, _ *room.Player, n int) (int, error) {
		switch {
		case n < 0:
			return 0, room.Errorf("negative", "%d is below zero", n)
		case n == 13:
			return 0, errors.New("unlucky")
		}
		return 2 * n, nil
	})
	room.OnCommand(typ, "aim", func(*state, *room.Room, *room.Player, room.Vec) error { return nil })
	room.OnRequest(typ, "reverse", func(_ *state, _ *room.Room, _ *room.Player, raw []byte) ([]byte, error) {
		slices.Reverse(raw)
		return raw, nil
	})
	s := newScene(t, typ, nil)
	ada, bob := s.join("ada"), s.join("bob")
	before := len(bob.Events())
	var deep any
	for range 40 {
		deep = []any{deep}
	}
	refused(t, ada.Request("triple", 1, nil), "unknown_command", "triple")
	refused(t, ada.Request("double", "one", nil), "bad_command", "double: the data cannot be a JSON string")
	refused(t, ada.Request("aim", map[string]any{"x": []int{1}}, nil), "bad_command", `aim: the field "x" cannot be a JSON array`)
	refused(t, ada.Request("double", []byte{1}, nil), "bad_command", "raw bytes")
	refused(t, ada.Request("a\nb", nil, nil), "bad_command", "printable")
	refused(t, ada.Request("double", deep, nil), "too_deep", "json_depth")
	refused(t, ada.Request("double", -1, nil), "negative", "below zero")
	refused(t, ada.Request("double", 13, nil), "refused", "unlucky")
	must(t, ada.Send("chat", "hi", client.ToRoom()))
	var doubled int
	must(t, ada.Request("double", 21, &doubled))
	refused(t, lastError(t, ada), "unknown_command", "chat")
	var reversed []byte
	must(t, ada.Request("reverse", []byte{1, 2}, &reversed))
	equal(t, "replies", []any{doubled, reversed}, []any{42, []byte{2, 1}})
	equal(t, "bob's events", len(bob.Events()), before)
}

func TestEnterComesBeforeAMessageFromTheEntityAndLastWordsArrive(t *testing.T) {
	s := newScene(t, nil, nil)
	ada := s.join("ada")
	before := len(ada.Events())
	var bomb *room.Entity
	s.do(func(r *room.Room) {
		bomb = r.Spawn("bomb", room.Vec{})
		bomb.SendToWatchers("say", "tick")
	})
	s.Step(1)
	equal(t, "order", []client.EventKind{ada.Events()[before].Kind, ada.Events()[before+1].Kind}, []client.EventKind{"enter", "message"})
	s.do(func(r *room.Room) {
		bomb.SendToWatchers("say", "boom")
		bomb.Remove()
		r.Player("ada").Send("say", "bye")
		r.Player("ada").Kick("too close")
	})
	s.Step(1)
	equal(t, "messages", texts(t, ada, "say"), []string{"tick", "boom", "bye"})
	refused(t, lastEvent(t, ada, client.EventLeft).Err, "kicked", "too close")
}

func TestMessageAtTheSizeLimitArrivesAndOneByteMoreNamesTheLimit(t *testing.T) {
	s := newScene(t, nil, nil)
	ada, bob := s.join("ada"), s.join("bob")
	limit := room.DefaultLimits().MessageSize
	s.do(func(r *room.Room) {
		must(t, r.Player("bob").Send("down", make([]byte, limit)))
		refused(t, r.Player("bob").Send("down", make([]byte, limit+1)), "too_large", "limits.message_size is 65536")
	})
	s.fault("message_size")
	size := limit
	for ; ada.Send("up", make([]byte, size), client.ToRoom()) != nil; size-- {
		continue
	}
	refused(t, ada.Send("up", make([]byte, size+1), client.ToRoom()), "too_large", "65537 bytes, and the server's limits.message_size is 65536")
	s.Step(1)
	equal(t, "arrived", []int{len(bob.Messages("down")), len(bob.Messages("up"))}, []int{1, 1})
}

func TestThousandMessagesInATickReachAReaderAndDropAStalledClient(t *testing.T) {
	var left []string
	s := newScene(t, &rules{Leave: func(_ *state, _ *room.Room, p *room.Player, why string) { left = append(left, p.ID()+" "+why) }}, nil)
	reader, stalled := s.join("reader"), s.join("stalled")
	stalled.SetNetwork(4*time.Second, 0)
	var want []string
	for range 4 {
		s.do(func(r *room.Room) {
			for range 1000 {
				want = append(want, fmt.Sprintf("%1000d", len(want)))
				r.Broadcast("news", want[len(want)-1])
			}
		})
		s.Step(1)
	}
	equal(t, "reader's messages", texts(t, reader, "news"), want)
	equal(t, "leaves", left, []string{"stalled backlog"})
	s.Advance(2 * time.Second)
	refused(t, lastEvent(t, stalled, client.EventLeft).Err, "backlog", "limits.backlog")
	got := texts(t, stalled, "news")
	equal(t, "what the stalled client did get has no gap", got, want[:len(got)])
}

func TestOnePlayerCannotFillAnothersBacklog(t *testing.T) {
	s := newScene(t, nil, nil)
	victim, flooder, friend := s.join("victim"), s.join("flooder"), s.join("friend")
	victim.Disconnect()
	for range 500 {
		must(t, flooder.Send("spam", strings.Repeat("x", 6000), client.ToPlayer("victim")))
		s.Step(1)
	}
	refused(t, lastError(t, flooder), "recipient_busy", "unread")
	must(t, friend.Send("chat", "still there?", client.ToPlayer("victim")))
	victim.Reconnect()
	s.Step(2)
	equal(t, "the friend's message", texts(t, victim, "chat"), []string{"still there?"})
	equal(t, "delivered or refused", len(victim.Messages("spam"))+len(flooder.Errors()), 500)
}

func TestCommandsOverTheRateAreRefusedOneByOne(t *testing.T) {
	s := newScene(t, nil, nil)
	ada, bob := s.join("ada"), s.join("bob")
	for range 4 {
		for range 200 {
			must(t, ada.Send("chat", "hi", client.ToRoom()))
		}
		s.Step(1)
	}
	refused(t, lastError(t, ada), "rate_limited", "command_rate")
	equal(t, "delivered or refused", len(bob.Messages("chat"))+len(ada.Errors()), 800)
	equal(t, "three seconds' worth, and three ticks'", len(bob.Messages("chat")), 450+22)
}

func TestRosterHostAndZonesFollowThePlayers(t *testing.T) {
	s := newScene(t, nil, func(c *room.Config) {
		c.Roster, c.MaxSpectators, c.Plane = true, 1, "xy"
		c.Zones = map[string]room.Box{
			"floor": {Min: room.Vec{X: 10, Y: 10}, Max: room.Vec{X: 900, Y: 900}},
			"booth": {Min: room.Vec{X: 20, Y: 20}, Max: room.Vec{X: 30, Y: 30}},
		}
	})
	viewer := s.Connect(roomtest.PlayerOptions{ID: "viewer"})
	must(t, viewer.Join("test", client.JoinOptions{Spectate: true}))
	ada, bob := s.join("ada"), s.joinAt("bob", room.Vec{X: 800, Y: 800})
	s.move(ada, room.Vec{X: 25, Y: 25})
	equal(t, "roster", viewer.Roster(), []client.Member{{ID: "ada", Name: "ada", Zone: "booth"}, {ID: "bob", Name: "bob", Zone: "floor"}})
	equal(t, "host", bob.Host(), "ada")
	s.move(bob, room.Vec{X: 21, Y: 21})
	equal(t, "members", len(ada.ZoneMembers()), 2)
	equal(t, "members, as the newcomer has them", bob.ZoneMembers(), ada.ZoneMembers())
	must(t, ada.Leave())
	equal(t, "afterwards", []any{bob.Host(), bob.Zone(), len(bob.ZoneMembers()), len(bob.Roster())}, []any{"bob", "booth", 1, 1})
}
