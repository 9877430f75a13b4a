package world_test

import (
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/vicinity-runtime/vicinity/client"
	"github.com/vicinity-runtime/vicinity/room"
	"github.com/vicinity-runtime/vicinity/room/roomtest"
	"github.com/vicinity-runtime/vicinity/world"
)

type purse struct{ Coins int }

var purses = &room.Record[purse]{}

type place struct{ Visits int }

// realm is a game whose room types are named in a test's config. Its hooks write to a log that outlasts any room.
type realm struct {
	*roomtest.Game
	t      *testing.T
	log    []string
	faults []error
}

func (g *realm) note(words ...any) { g.log = append(g.log, strings.TrimSpace(fmt.Sprintln(words...))) }

// newRealm lets change adjust each type's config and rules.
func newRealm(t *testing.T, names string, change func(g *realm, c *room.Config, rules *room.Type[place])) *realm {
	g, o := &realm{t: t}, roomtest.Options{Rooms: map[string]room.Config{}}
	for name := range strings.FieldsSeq(names) {
		config := room.DefaultConfig()
		config.EmptyTimeout = time.Second
		rules := &room.Type[place]{Name: name, Join: func(s *place, _ *room.Room, p *room.Player) {
			s.Visits++
			if purse := purses.Of(p); purse != nil {
				purse.Coins++
			}
		}}
		room.OnRequest(rules, "report", func(s *place, _ *room.Room, p *room.Player, _ any) (string, error) {
			return fmt.Sprint(s.Visits, " visits, ", purses.Of(p).Coins, " coins"), nil
		})
		room.OnEvent(rules, "note", func(_ *place, r *room.Room, text string) { g.note(r.ID(), "got", text) })
		change(g, &config, rules)
		if config.Persistent && rules.Record == nil {
			rules.Record = purses
		}
		o.Rooms[name], o.Types = config, append(o.Types, rules)
	}
	o.OnFault = func(err error) { g.faults = append(g.faults, err) }
	g.Game = roomtest.New(t, o)
	return g
}

func (g *realm) want(got any, want string) {
	g.t.Helper()
	if text := fmt.Sprint(got); text != want {
		g.t.Fatalf("got %s, want %s", text, want)
	}
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func code(err error) string {
	if err == nil {
		return "ok"
	}
	return room.AsError(err).Code
}

func (g *realm) enter(player, roomType, id string) *roomtest.Player {
	g.t.Helper()
	p := g.Connect(roomtest.PlayerOptions{ID: player})
	g.want(p.Join(roomType, client.JoinOptions{ID: id}), "<nil>")
	return p
}

func (g *realm) visit(player, roomType, id string) {
	g.t.Helper()
	g.want(g.enter(player, roomType, id).Leave(), "<nil>")
}

func (g *realm) report(p *roomtest.Player) (text string) {
	g.t.Helper()
	g.want(p.Request("report", nil, &text), "<nil>")
	return text
}

// breakRoom closes a room by a panic, which leaves its players' records in its last checkpoint.
func (g *realm) breakRoom(id string) {
	_ = g.World().Do(g.t.Context(), id, func(*room.Room) error { panic("on purpose") })
	g.Step(1)
}

func (g *realm) isOpen(id string) bool {
	_, open := g.World().Room(id)
	return open
}

func TestStartRoomReopensWithBackOffAndTheNodeIsUnreadyWhileItKeepsFailing(t *testing.T) {
	broken, opened := false, 0
	g := newRealm(t, "hub", func(_ *realm, c *room.Config, rules *room.Type[place]) {
		c.Start = []string{"hub"}
		rules.Create = func(*place, *room.Room, room.Data) error {
			opened++
			return nil
		}
		rules.Tick = func(*place, *room.Room) {
			if broken {
				panic("broken")
			}
		}
	})
	for range 5 {
		g.Do("hub", func(r *room.Room) { r.Close("the round is over") })
		g.Advance(time.Second)
		g.want(fmt.Sprint(g.isOpen("hub"), g.World().Ready()), "true <nil>")
	}

	broken, opened = true, 0
	g.Advance(time.Minute)
	if err := g.World().Ready(); err == nil || !strings.Contains(err.Error(), `"hub"`) || opened < 4 || opened > 8 {
		t.Fatalf("after a minute of panics it has opened %d times, and ready is %v", opened, err)
	}
	broken = false
	g.Until("the node to be ready", func() bool { return g.World().Ready() == nil })
	g.want(g.isOpen("hub"), "true")
}

func TestStartRoomThatCannotBeCreatedAgainMakesTheNodeUnready(t *testing.T) {
	var refusal error
	g := newRealm(t, "hub", func(_ *realm, c *room.Config, rules *room.Type[place]) {
		c.Start = []string{"hub"}
		rules.Create = func(*place, *room.Room, room.Data) error { return refusal }
	})
	refusal = errors.New("the database is away")
	g.want(g.World().RemoveRoom(t.Context(), "hub", "restart"), "<nil>")
	g.Until("the node to be unready", func() bool { return g.World().Ready() != nil })
	refusal = nil
	g.Until("the room to open", func() bool { return g.isOpen("hub") })
}

func TestClosedStartRoomIsMadeFromTheConfigAloneWhoeverJoinsIt(t *testing.T) {
	for _, persistent := range []bool{false, true} {
		g := newRealm(t, "hub other", func(g *realm, c *room.Config, rules *room.Type[place]) {
			if rules.Name == "other" {
				c.Persistent = true
				return
			}
			c.Start, c.OnDemand, c.Persistent = []string{"@hub", "square"}, false, persistent
			rules.Create = func(_ *place, _ *room.Room, options room.Data) error {
				var chosen any
				err := options.Decode(&chosen)
				if chosen != nil {
					g.note("options", chosen)
				}
				return err
			}
		})
		for _, id := range []string{"@hub", "square"} {
			g.Do(id, func(r *room.Room) { r.Discard("closed") })
			g.Step(1)
			p := g.Connect(roomtest.PlayerOptions{ID: "eve" + id})
			g.want(code(p.Join("other", client.JoinOptions{ID: id})), "wrong_room_type")
			g.want(code(p.Join("hub", client.JoinOptions{ID: id, Create: "always"})), "room_exists")
			g.want(g.isOpen(id), "false")
			g.want(p.Join("hub", client.JoinOptions{ID: id, Private: true, Options: "mine", Filter: map[string]any{"by": "eve"}}), "<nil>")
			info, _ := g.World().Room(id)
			g.want(fmt.Sprint(info.Private, info.Metadata, g.log), "false map[] []")
		}
	}
}

func TestPostsBetweenStartRoomsArriveFromCreateAndRestore(t *testing.T) {
	g := newRealm(t, "a z", func(_ *realm, c *room.Config, rules *room.Type[place]) {
		c.Start, c.Persistent = []string{rules.Name}, true
		other := map[string]string{"a": "z", "z": "a"}[rules.Name]
		rules.Create = func(_ *place, r *room.Room, _ room.Data) error { return r.Post(other, "note", "created") }
		rules.Restore = func(_ *place, r *room.Room, _ bool) { r.Post(other, "note", "restored") }
	})
	g.Step(2)
	g.Restart()
	g.Step(2)
	g.want(fmt.Sprint(g.log, g.faults), "[a got created z got created a got restored z got restored] []")
}

func TestPostFromLeaveAtShutdownArrivesOrItsSenderIsTold(t *testing.T) {
	g := newRealm(t, "bank match", func(g *realm, c *room.Config, rules *room.Type[place]) {
		if rules.Name == "bank" {
			c.Start = []string{"a-bank"}
			return
		}
		rules.Leave = func(_ *place, r *room.Room, p *room.Player, _ string) {
			g.note(p.ID(), code(r.Post("a-bank", "note", p.ID())), code(r.Post("z-match", "note", p.ID())))
		}
	})
	g.enter("ada", "match", "m-match")
	g.visit("bob", "match", "z-match")
	g.Step(1)
	g.log = nil
	g.Restart()
	g.want(g.log, "[ada ok shutdown a-bank got ada]")
}

func TestSavedRoomOpensForAJoinByIDThoughItsTypeIsNotOnDemand(t *testing.T) {
	g := newRealm(t, "guild", func(_ *realm, c *room.Config, _ *room.Type[place]) { c.Persistent, c.OnDemand = true, false })
	for _, id := range []string{"smiths", "@masons"} {
		_, err := g.World().AddRoom(t.Context(), world.NewRoom{Type: "guild", ID: id})
		g.want(errors.Join(err, g.World().RemoveRoom(t.Context(), id, "closed")), "<nil>")
		g.Step(1)
		g.want(g.enter("ada", "guild", id).Room().ID, id)
	}
	g.want(code(g.Connect(roomtest.PlayerOptions{ID: "bob"}).Join("guild", client.JoinOptions{ID: "unheard-of"})), "room_not_found")
}

func TestPlayerStaysIfItsRecordWouldNotLoadInTheNextRoom(t *testing.T) {
	for _, from := range []string{"lobby", "town"} {
		g := newRealm(t, "lobby town vault", func(g *realm, c *room.Config, rules *room.Type[place]) {
			c.Persistent = rules.Name != "lobby"
			if rules.Name == "vault" {
				rules.Record = &room.Record[purse]{Version: 1, Migrate: func(int, json.RawMessage) (json.RawMessage, error) {
					return nil, errors.New("cannot be migrated")
				}}
			}
			rules.TransferFailed = func(_ *place, r *room.Room, _ *room.Player, err error) { g.note(r.ID(), code(err)) }
		})
		g.want(world.EditRecord(t.Context(), g.World(), purses, "ada", func(*purse) error { return nil }), "<nil>")
		ada := g.enter("ada", from, from)
		g.Do(from, func(r *room.Room) { r.Player("ada").Transfer(room.Destination{Type: "vault"}) })
		g.Step(5)
		g.want(fmt.Sprint(g.log, ada.Room().ID), "["+from+" unreadable]"+from)
		g.want(code(ada.Join("vault", client.JoinOptions{})), "unreadable")
		g.want(ada.Room().ID, from)
	}
}

func TestPlayerStaysIfItsRecordIsInARoomThatCannotOpen(t *testing.T) {
	broken := true
	g := newRealm(t, "cave lobby town", func(g *realm, c *room.Config, rules *room.Type[place]) {
		c.Persistent = rules.Name != "lobby"
		rules.Restore = func(*place, *room.Room, bool) {
			if broken {
				panic("broken")
			}
		}
		rules.TransferFailed = func(_ *place, r *room.Room, _ *room.Player, err error) { g.note(r.ID(), code(err)) }
	})
	ada := g.enter("ada", "cave", "cave")
	g.Advance(6 * time.Second)
	g.breakRoom("cave")
	g.want(ada.Join("lobby", client.JoinOptions{ID: "lobby"}), "<nil>")
	transfer := func() {
		g.Do("lobby", func(r *room.Room) { r.Player("ada").Transfer(room.Destination{Type: "town", ID: "town"}) })
		g.Step(5)
	}
	transfer()
	g.want(fmt.Sprint(g.log, ada.Room().ID), "[lobby unreadable]lobby")
	broken = false
	transfer()
	g.want(g.report(ada), "1 visits, 2 coins")
}

func TestStartRoomReopensThoughOtherRoomsHaveTakenItsPlace(t *testing.T) {
	o, hub := world.DefaultOptions(), room.DefaultConfig()
	hub.Start = []string{"hub"}
	o.Rooms, o.Config.MaxRooms = map[string]room.Config{"hub": hub}, 1
	s, err := world.NewStepper(o, 1, nil)
	if err != nil {
		t.Fatal(err)
	}
	defer s.Close()
	removed := s.World.RemoveRoom(t.Context(), "hub", "closed")
	_, err = s.World.AddRoom(t.Context(), world.NewRoom{Type: "hub"})
	for range o.Config.TickRate {
		s.Step()
	}
	if _, open := s.World.Room("hub"); !open || removed != nil || err != nil {
		t.Fatalf("the start room is open: %v; errors: %v, %v", open, removed, err)
	}
}
