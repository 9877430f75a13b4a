package room_test

import (
	"context"
	"fmt"
	"testing"
	"time"

	"github.com/vicinity-runtime/vicinity/client"
	"github.com/vicinity-runtime/vicinity/room"
	"github.com/vicinity-runtime/vicinity/room/roomtest"
)

func TestNilErrorPointerIsNoErrorAndNilCommandIsRefused(t *testing.T) {
	typ := &rules{
		Create: func(*state, *room.Room, room.Data) error { return room.AsError(nil) },
		Admit:  func(*state, *room.Room, *room.Player) error { return room.AsError(nil) },
	}
	room.OnRequest(typ, "count", func(_ *state, _ *room.Room, _ *room.Player, s *state) (int, error) {
		return s.Count, room.AsError(nil)
	})
	ada := newScene(t, typ, nil).join("ada")
	refused(t, ada.Request("count", nil, nil), "bad_command", "needs a value")
	var count int
	must(t, ada.Request("count", state{Count: 3}, &count))
	equal(t, "reply", count, 3)
}

func TestEveryLeaveOfAnOutageStartsItsJob(t *testing.T) {
	saves := 0
	typ := &rules{Leave: func(_ *state, r *room.Room, _ *room.Player, _ string) { r.Start("save", nil) }}
	room.OnJob(typ, "save", func(context.Context, any) (any, error) { saves++; return nil, nil }, func(*state, *room.Room, any, any, error) {})
	s := newScene(t, typ, func(c *room.Config) {
		c.Reconnect, c.View.Radius, c.Spawn = time.Second, 1, map[string]room.Box{"default": {Max: room.Vec{X: 9999}}}
	})
	var players []*roomtest.Player
	for i := range 260 {
		players = append(players, s.join(fmt.Sprint(i)))
	}
	for _, p := range players {
		p.Disconnect()
	}
	s.Advance(2 * time.Second)
	equal(t, "saves", saves, 260)
}

func TestCallThatCanHaveNoEffectIsReported(t *testing.T) {
	typ := &rules{
		Admit: func(_ *state, _ *room.Room, p *room.Player) error { p.Send("early", nil); return nil },
		Leave: func(_ *state, _ *room.Room, p *room.Player, _ string) { p.Transfer(room.Destination{Type: "test"}) },
	}
	room.OnEvent(typ, "gift", func(*state, *room.Room, any) {})
	s := newScene(t, typ, nil)
	ada := s.join("ada")
	s.fault("during Admit")
	must(t, ada.Leave())
	s.fault("from Admit or Leave")
	must(t, s.World().Post(t.Context(), "here", "gift", nil))
	must(t, s.World().RemoveRoom(t.Context(), "here", "done"))
	s.fault("too late")
}

func TestPlayerKickedWhileAwayIsToldAndDoesNotComeBack(t *testing.T) {
	s := newScene(t, nil, nil)
	ada := s.join("ada")
	ada.Disconnect()
	s.do(func(r *room.Room) { r.Player("ada").Kick("idle") })
	s.Step(1)
	ada.Reconnect()
	s.Step(5)
	refused(t, lastEvent(t, ada, client.EventLeft).Err, "kicked", "idle")
	equal(t, "room", ada.Room().ID, "")
	must(t, ada.Join("test", client.JoinOptions{}))
}

func TestKickCancelsATransferAndCloseDoesNot(t *testing.T) {
	var log []string
	s := newScene(t, logged(&log), nil)
	kicked, sent, astray := s.join("kicked"), s.join("sent"), s.join("astray")
	s.do(func(r *room.Room) {
		r.Player("kicked").Transfer(room.Destination{Type: "test", ID: "@there"})
		r.Player("sent").Transfer(room.Destination{Type: "test", ID: "@there"})
		r.Player("astray").Transfer(room.Destination{Type: "missing"})
		r.Player("kicked").Kick("cheat")
		r.Close("over")
	})
	s.Step(5)
	equal(t, "hooks", log[3:], []string{
		"here leave kicked kicked", "here leave astray moved", "here leave sent moved", "here close", "@there join sent",
	})
	equal(t, "rooms", []string{kicked.Room().ID, sent.Room().ID, astray.Room().ID}, []string{"", "@there", ""})
	refused(t, lastError(t, astray), "unknown_room_type", "missing")
	equal(t, "seats", s.World().Stats().Players, 1)
}
