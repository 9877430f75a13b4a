package messaging_test

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/vicinity-runtime/vicinity/client"
	"github.com/vicinity-runtime/vicinity/room"
	"github.com/vicinity-runtime/vicinity/room/roomtest"
)

// These tests use one machine, as a game would. Package clustersim has those with several.

const settings = `
whispers: signed_in
channels:
  world: {subscribe: anyone, publish: anyone, history: 3}
  news: {subscribe: anyone, publish: {role: editor}}
  open.*: {subscribe: anyone, publish: anyone}
  open.not*: {}
`

// events is what a room has been told.
type events struct {
	Undelivered []room.Undelivered
	Presence    []room.Presence
}

type game struct {
	*roomtest.Game
	t    *testing.T
	town *room.Type[events]
}

func newGame(t *testing.T, o roomtest.Options) game {
	o.ConfigFile = filepath.Join(t.TempDir(), "config.yaml")
	must(t, os.WriteFile(o.ConfigFile, []byte(settings), 0o600))
	town := &room.Type[events]{Name: "town"}
	room.OnEvent(town, "undelivered", func(s *events, _ *room.Room, u room.Undelivered) { s.Undelivered = append(s.Undelivered, u) })
	room.OnEvent(town, "presence", func(s *events, _ *room.Room, p room.Presence) { s.Presence = append(s.Presence, p) })
	o.Types = []room.Rules{town}
	return game{roomtest.New(t, o), t, town}
}

func (g game) enter(playerID, roomID string) *roomtest.Player {
	g.t.Helper()
	p := g.Connect(roomtest.PlayerOptions{ID: playerID})
	must(g.t, p.Join("town", client.JoinOptions{ID: roomID}))
	return p
}

func (g game) eventsOf(roomID string) (told events) {
	g.Step(2)
	g.Do(roomID, func(r *room.Room) { told = *g.town.State(r) })
	return told
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func expectCode(t *testing.T, code string, err error) {
	t.Helper()
	if err == nil || room.AsError(err).Code != code {
		t.Errorf("got %v, and should have got %s", err, code)
	}
}

// expectChat compares each "chat" message, as CHANNEL/SENDER/DATA.
func expectChat(t *testing.T, p *roomtest.Player, want ...string) {
	t.Helper()
	var got []string
	for _, m := range p.Messages("chat") {
		var data any
		must(t, m.Decode(&data))
		got = append(got, fmt.Sprintf("%s/%s/%v", m.Channel, m.From.ID, data))
	}
	if !slices.Equal(got, want) {
		t.Errorf("%s got %q, and should have got %q", p.ID(), got, want)
	}
}

func TestAPlayerIsReachedFromAClientARoomAndARoute(t *testing.T) {
	g := newGame(t, roomtest.Options{})
	ada, bob := g.enter("ada", "north"), g.Connect(roomtest.PlayerOptions{ID: "bob"})
	must(t, ada.SendTo("bob", "chat", "<1>"))
	g.Do("north", func(r *room.Room) {
		r.SendTo("bob", room.Message{Name: "chat", Data: 2})
		r.SendTo("bob", room.Message{Name: "chat", Data: 3, From: r.Player("ada")})
	})
	must(t, g.World().Messenger().SendTo(t.Context(), "bob", "chat", nil))
	must(t, ada.SendTo("bob", "bytes", []byte{0, 255}))
	must(t, ada.SendTo("bob", "bytes", []byte{}))
	expectChat(t, bob, "/ada/<1>", "//2", "/ada/3", "//<nil>")
	for i, want := range [][]byte{{0, 255}, {}} {
		got := []byte("unset")
		must(t, bob.Messages("bytes")[i].Decode(&got))
		if !bytes.Equal(got, want) {
			t.Errorf("the bytes %v arrived as %v", want, got)
		}
	}
}

func TestEverySenderLearnsThatAPlayerIsOffline(t *testing.T) {
	g := newGame(t, roomtest.Options{})
	ada, bob := g.enter("ada", "north"), g.enter("bob", "south")
	bob.Disconnect()
	g.Advance(time.Minute)
	expectCode(t, "player_not_found", ada.SendTo("bob", "chat", 1))
	expectCode(t, "player_not_found", g.World().Messenger().SendTo(t.Context(), "bob", "chat", 1))
	g.Do("north", func(r *room.Room) {
		r.SendTo("bob", room.Message{Name: "chat", From: r.Player("ada"), IfUndelivered: "undelivered"})
	})
	told := g.eventsOf("north").Undelivered
	if len(told) != 1 || told[0].To != "bob" || told[0].From != "ada" || told[0].Name != "chat" || told[0].Err.Code != "player_not_found" {
		t.Errorf("the room was told %+v", told)
	}
}

func TestMessagesArriveOnceThroughResumesAndChangesOfRoom(t *testing.T) {
	g := newGame(t, roomtest.Options{})
	ada, bob := g.enter("ada", "north"), g.enter("bob", "south")
	must(t, bob.Subscribe("open.a"))
	must(t, ada.SendTo("bob", "chat", "received, and not acknowledged"))
	bob.SetNetwork(time.Second, 0)
	must(t, ada.SendTo("bob", "chat", "on its way"))
	bob.Disconnect()
	must(t, ada.Publish("open.a", "chat", "while away"))
	bob.SetNetwork(0, 0)
	bob.Reconnect()
	must(t, bob.Join("town", client.JoinOptions{ID: "east"}))
	g.SaveAndRestore("east")
	must(t, ada.Publish("open.a", "chat", "later"))
	expectChat(t, bob, "/ada/received, and not acknowledged", "/ada/on its way", "open.a/ada/while away", "open.a/ada/later")
}

func TestAClientSubscribesAgainAfterARestartAndGetsNoHistoryTwice(t *testing.T) {
	g := newGame(t, roomtest.Options{})
	ada := g.enter("ada", "north")
	must(t, ada.Subscribe("world"))
	must(t, ada.Subscribe("news"))
	must(t, ada.Unsubscribe("news"))
	g.Restart()
	say := func(channel string, n int) { must(t, g.World().Messenger().Publish(t.Context(), channel, "chat", n)) }
	say("world", 1)
	g.Step(5)
	say("world", 2)
	say("news", 3)
	g.Step(1)
	expectChat(t, ada, "world//2")
}

func TestANewLoginHasNothingOfTheLast(t *testing.T) {
	g := newGame(t, roomtest.Options{})
	first := g.enter("ada", "north")
	must(t, first.Subscribe("open.a"))
	second := g.enter("ada", "north")
	must(t, second.Publish("open.a", "chat", 1))
	must(t, second.SendTo("ada", "chat", 2))
	expectChat(t, first)
	expectChat(t, second, "/ada/2")
}

func TestANewSubscriberGetsTheLatestHistoryOnce(t *testing.T) {
	g := newGame(t, roomtest.Options{})
	ada, bob := g.enter("ada", "north"), g.enter("bob", "south")
	for n := range 5 {
		must(t, ada.Publish("world", "chat", n))
	}
	must(t, bob.Subscribe("world"))
	g.Do("north", func(r *room.Room) {
		r.Subscribe("bob", "world")
		r.Publish("world", room.Message{Name: "chat", Data: 5})
		r.Unsubscribe("bob", "world")
		r.Publish("world", room.Message{Name: "chat", Data: 6})
	})
	g.Step(1)
	expectChat(t, bob, "world/ada/2", "world/ada/3", "world/ada/4", "world//5")
}

func TestTheConfigSaysWhatClientsMayDo(t *testing.T) {
	g := newGame(t, roomtest.Options{})
	guest := g.enter("~guest", "north")
	editor := g.Connect(roomtest.PlayerOptions{ID: "ed", Claims: map[string]any{"role": []any{"editor"}}})
	expectCode(t, "not_allowed", guest.SendTo("ed", "chat", 1))
	expectCode(t, "not_allowed", guest.Publish("news", "chat", 1))
	expectCode(t, "not_allowed", guest.Subscribe("unlisted"))
	expectCode(t, "not_allowed", guest.Subscribe("open.not.this"))
	must(t, g.World().Messenger().Subscribe(t.Context(), "~guest", "unlisted"))
	expectCode(t, "not_allowed", guest.Unsubscribe("unlisted"))
	expectCode(t, "not_allowed", guest.Publish("unlisted", "chat", 1))
	must(t, guest.Subscribe("news"))
	must(t, editor.Publish("news", "chat", "extra"))
	expectChat(t, guest, "news/ed/extra")
}

func TestBadRequestsAreRefusedAndTheNextGoesThrough(t *testing.T) {
	g := newGame(t, roomtest.Options{})
	ada := g.enter("ada", "north")
	var deep any
	for range 40 {
		deep = []any{deep}
	}
	expectCode(t, "too_large", ada.SendTo("ada", "chat", strings.Repeat("x", 5000)))
	expectCode(t, "too_deep", ada.SendTo("ada", "chat", deep))
	expectCode(t, "bad_name", ada.SendTo("ada", "", 1))
	expectCode(t, "bad_name", ada.Subscribe("open.\n"))
	expectCode(t, "player_not_found", ada.SendTo("", "chat", 1))
	for n := range 64 {
		must(t, ada.Subscribe(fmt.Sprint("open.", n)))
	}
	expectCode(t, "too_large", ada.Subscribe("world"))
	// A client cannot use up the places that game code needs.
	must(t, g.World().Messenger().Subscribe(t.Context(), "ada", "guild"))
	must(t, ada.SendTo("ada", "chat", 1))
	expectChat(t, ada, "/ada/1")
}

func TestMistakesOfGameCodeAreFaults(t *testing.T) {
	var faults []error
	g := newGame(t, roomtest.Options{OnFault: func(err error) { faults = append(faults, err) }})
	g.enter("ada", "north")
	g.Do("north", func(r *room.Room) {
		r.SendTo("ada", room.Message{})
		r.SendTo("ada", room.Message{Name: "chat", Data: func() {}})
		r.SendTo("ada", room.Message{Name: "chat", Data: make([]byte, 70_000)})
		r.SendTo("ada", room.Message{Name: "chat", IfUndelivered: "misspelt"})
		r.Publish("", room.Message{Name: "chat"})
		r.FollowPresence("", "ada")
		r.ShowPresence("ada", make([]string, 501)...)
		for n := range 65 {
			r.Subscribe("ada", fmt.Sprint(n))
		}
	})
	g.Step(1)
	if len(faults) != 8 {
		t.Errorf("eight mistakes gave %q", faults)
	}
}

func TestTheHookRefusesReplacesAndMayPanic(t *testing.T) {
	g := newGame(t, roomtest.Options{CheckMessage: func(_ context.Context, m room.ClientMessage) (any, error) {
		switch m.Name {
		case "refuse":
			return nil, errors.New("no")
		case "panic":
			panic("a secret")
		case "chat":
			return m.From.ID + ">" + m.To + m.Channel, nil
		}
		return nil, nil
	}})
	ada := g.enter("ada", "north")
	must(t, ada.Subscribe("world"))
	expectCode(t, "refused", ada.SendTo("ada", "refuse", 1))
	if err := ada.Publish("world", "panic", 1); err == nil || strings.Contains(err.Error(), "secret") {
		t.Errorf("a panic gave the client %v", err)
	}
	must(t, ada.SendTo("ada", "chat", 1))
	must(t, ada.Publish("world", "chat", 1))
	must(t, ada.SendTo("ada", "as it is", 7))
	expectChat(t, ada, "/ada/ada>ada", "world/ada/ada>world")
	var kept int
	must(t, ada.Messages("as it is")[0].Decode(&kept))
	if kept != 7 || len(ada.Messages("refuse"))+len(ada.Messages("panic")) > 0 {
		t.Errorf("the player got %+v", ada.Events())
	}
}

func TestNoGroupOfPlayersFillsAnothersFeed(t *testing.T) {
	g := newGame(t, roomtest.Options{})
	bob := g.enter("bob", "south")
	must(t, bob.Subscribe("open.a"))
	bob.Disconnect()
	long, accepted := strings.Repeat("x", 4000), 0
	for n := range 8 {
		flooder := g.Connect(roomtest.PlayerOptions{ID: fmt.Sprint("flooder", n)})
		err := flooder.SendTo("bob", "flood", long)
		for err == nil {
			accepted++
			err = flooder.SendTo("bob", "flood", long)
		}
		expectCode(t, "recipient_busy", err)
		for range 10 {
			must(t, flooder.Publish("open.a", "noise", long))
		}
	}
	must(t, g.enter("ada", "north").SendTo("bob", "chat", "hello"))
	must(t, g.World().Messenger().SendTo(t.Context(), "bob", "chat", "news"))

	bob.Reconnect()
	g.Step(2)
	must(t, bob.Publish("open.a", "chat", "back"))
	expectChat(t, bob, "/ada/hello", "//news", "open.a/bob/back")
	if got := len(bob.Messages("flood")); got != accepted {
		t.Errorf("%d whispers were accepted, and %d arrived", accepted, got)
	}
	skipped := g.World().Stats().Refusals["messages_skipped"]
	if errs := bob.Errors(); len(errs) != 1 || errs[0].Code != "messages_skipped" || len(bob.Messages("noise"))+int(skipped) != 80 {
		t.Errorf("of 80 channel messages, %d arrived and %d were counted as skipped, with the errors %v", len(bob.Messages("noise")), skipped, errs)
	}
}

func TestPresenceIsAskedForShownAndFollowed(t *testing.T) {
	g := newGame(t, roomtest.Options{})
	ada := g.enter("ada", "north")
	g.Do("north", func(r *room.Room) {
		r.ShowPresence("ada", "bob")
		r.FollowPresence("presence", "bob")
	})
	g.Step(1)
	bob := g.enter("bob", "south")
	found, err := g.World().Messenger().Locate(t.Context(), "cy", "bob")
	must(t, err)
	offline, seatless := room.Presence{Player: "bob"}, room.Presence{Player: "bob", Online: true}
	south, east := room.Presence{Player: "bob", Online: true, Room: "south", RoomType: "town"}, room.Presence{Player: "bob", Online: true, Room: "east", RoomType: "town"}
	if want := []room.Presence{{Player: "cy"}, south}; !slices.Equal(found, want) {
		t.Errorf("located %v, and should have %v", found, want)
	}
	must(t, bob.Join("town", client.JoinOptions{ID: "east"}))
	bob.Disconnect()
	g.Advance(time.Minute)

	g.Do("north", func(r *room.Room) {
		r.HidePresence("ada", "bob")
		r.UnfollowPresence("bob")
	})
	g.enter("bob", "south")
	var shown []room.Presence
	for _, e := range ada.Events() {
		if e.Kind == client.EventPresence {
			shown = append(shown, e.Presence)
		}
	}
	want := []room.Presence{offline, seatless, south, east, offline}
	if followed := g.eventsOf("north").Presence; !slices.Equal(shown, want) || !slices.Equal(followed, want) {
		t.Errorf("the player was shown %v and the room told %v; both should be %v", shown, followed, want)
	}
}

func TestRoomGoesOnFollowingAfterItIsRestored(t *testing.T) {
	town := room.DefaultConfig()
	town.Persistent, town.Start = true, []string{"north"}
	g := newGame(t, roomtest.Options{Rooms: map[string]room.Config{"town": town}})
	g.Do("north", func(r *room.Room) {
		r.FollowPresence("presence", "bob", "cy")
		r.UnfollowPresence("cy")
	})
	g.Restart()
	g.enter("bob", "south")
	g.enter("cy", "south")
	told := g.eventsOf("north").Presence
	if want := (room.Presence{Player: "bob", Online: true, Room: "south", RoomType: "town"}); len(told) == 0 || told[len(told)-1] != want {
		t.Errorf("the room was told %v, which should end with %v", told, want)
	}
}
