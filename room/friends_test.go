package room_test

import (
	"fmt"
	"testing"

	"github.com/vicinity-runtime/vicinity/client"
	"github.com/vicinity-runtime/vicinity/room"
	"github.com/vicinity-runtime/vicinity/room/roomtest"
)

func (e *expedition) follow(id, friend string) (*roomtest.Player, error) {
	p := e.Connect(roomtest.PlayerOptions{ID: id})
	return p, p.Join("cave", client.JoinOptions{With: friend})
}

func TestFriendSeatsAreKeptForThoseWhoJoinWithAPlayer(t *testing.T) {
	var followed []string
	e := newExpedition(t, func(e *expedition, cave *room.Config) {
		cave.JoinWith, cave.FriendSeats = []string{"public"}, 2
		e.cave.Join = func(_ *struct{}, _ *room.Room, p *room.Player) { followed = append(followed, p.JoinedWith()) }
	})
	first := e.enter("cave", "deep", "ada", "bob")
	stranger := e.Connect(roomtest.PlayerOptions{ID: "stranger"})
	for want, options := range map[string]client.JoinOptions{room.CodeRoomFull: {ID: "deep"}, "bad_message": {ID: "deep", With: "ada"}} {
		if err := stranger.Join("cave", options); codeOrOK(err) != want {
			t.Fatalf("a join with %+v: %v", options, err)
		}
	}
	if matched := e.Join("other", "cave"); matched.Room().ID == "deep" {
		t.Fatal("matchmaking has used a kept seat")
	}
	cy, _ := e.follow("cy", "ada")
	dee, _ := e.follow("dee", "cy")
	e.together("cave", first[0], cy, dee)
	if _, err := e.follow("eve", "ada"); codeOrOK(err) != room.CodeRoomFull || fmt.Sprintf("%q", followed) != `["" "" "" "ada" "cy"]` {
		t.Fatalf("a fifth player got %v, and the hook saw %q", err, followed)
	}
}

func TestJoinWithTellsNothingOfAPlayerWhoMayNotBeFollowed(t *testing.T) {
	in := func(set func(*room.Room)) func(*expedition) {
		return func(e *expedition) {
			e.enter("cave", "deep", "ada", "x", "y", "z")
			e.Do("deep", set)
		}
	}
	private, locked := func(r *room.Room) { r.SetPrivate(true) }, func(r *room.Room) { r.SetLocked(true) }
	for name, c := range map[string]struct {
		kinds []string
		scene func(*expedition)
	}{
		"offline":      {[]string{"public"}, func(*expedition) {}},
		"in no room":   {[]string{"public"}, func(e *expedition) { e.Connect(roomtest.PlayerOptions{ID: "ada"}) }},
		"another type": {[]string{"public"}, func(e *expedition) { e.Join("ada", "camp") }},
		"private":      {[]string{"public", "locked"}, in(private)},
		"locked":       {[]string{"public", "private"}, in(locked)},
		"public":       {[]string{"private"}, in(func(*room.Room) {})},
		"no friend":    {[]string{"public"}, in(func(r *room.Room) { r.Player("ada").Entity().Props().Set("shy", true) })},
	} {
		e := newExpedition(t, func(e *expedition, cave *room.Config) {
			cave.JoinWith = c.kinds
			e.cave.JoinWith = func(_ *struct{}, _ *room.Room, _, friend *room.Player) bool {
				var shy bool
				return !friend.Entity().Props().Get("shy", &shy)
			}
		})
		c.scene(e)
		// The room is full, Admit refuses this player, and the spawn is unknown. None of that may show.
		err := e.Connect(roomtest.PlayerOptions{ID: "outcast"}).Join("cave", client.JoinOptions{With: "ada", Spawn: "none"})
		if want := `player_not_found: player "ada" is in no room of type cave that you may join`; fmt.Sprint(err) != want {
			t.Errorf("%s: %v", name, err)
		}
	}
}

func TestJoinWithNeedsTheConfigWhichMayOpenPrivateAndLockedRooms(t *testing.T) {
	for want, kinds := range map[string][]string{room.CodeNotAllowed: nil, "ok": {"private", "locked"}} {
		e := newExpedition(t, func(_ *expedition, cave *room.Config) { cave.JoinWith = kinds })
		e.enter("cave", "deep", "ada")
		e.Do("deep", func(r *room.Room) {
			r.SetPrivate(true)
			r.SetLocked(true)
		})
		if _, err := e.follow("bob", "ada"); codeOrOK(err) != want {
			t.Errorf("with join_with %q: %v", kinds, err)
		}
	}
}

func TestPlayerWhoJoinedWithAFriendRejoinsItsRoomAfterARestart(t *testing.T) {
	e := newExpedition(t, func(_ *expedition, cave *room.Config) { cave.JoinWith, cave.Persistent = []string{"public"}, true })
	ada := e.enter("cave", "deep", "ada")[0]
	bob, err := e.follow("bob", "ada")
	must(t, err)
	must(t, ada.Leave())
	e.Restart()
	e.Until("bob to be back", func() bool { return bob.Room().ID == "deep" })
}
