package room_test

import (
	"strings"
	"testing"
	"time"

	"github.com/vicinity-runtime/vicinity/client"
	"github.com/vicinity-runtime/vicinity/room"
	"github.com/vicinity-runtime/vicinity/room/roomtest"
)

// moderated is a game with the room types park and club.
type moderated struct {
	*roomtest.Game
	t *testing.T
	// leaves has the calls of Leave, as "player reason".
	leaves []string
}

func newModerated(t *testing.T) *moderated {
	m := &moderated{t: t}
	leave := func(_ *struct{}, _ *room.Room, p *room.Player, reason string) {
		m.leaves = append(m.leaves, p.ID()+" "+reason)
	}
	types := []room.Rules{&room.Type[struct{}]{Name: "park", Leave: leave}, &room.Type[struct{}]{Name: "club", Leave: leave}}
	m.Game = roomtest.New(t, roomtest.Options{Types: types})
	return m
}

func (m *moderated) ban(b room.Ban) room.Ban {
	m.t.Helper()
	kept, err := m.World().Ban(m.t.Context(), b)
	if err != nil {
		m.t.Fatal(err)
	}
	m.Step(2)
	return kept
}

func (m *moderated) loginCode(id, address string) string {
	_, err := m.TryConnect(roomtest.PlayerOptions{ID: id, Address: address})
	return codeOrOK(err)
}

func TestBanEndsTheLoginWithItsReasonAndEndAndLastsUntilThen(t *testing.T) {
	m := newModerated(t)
	ada := m.Join("ada", "park")
	long := strings.Repeat("荒", 200)
	m.Do(ada.Room().ID, func(r *room.Room) { r.Ban(room.Ban{Player: "ada", Reason: long, For: 30 * time.Second}) })
	m.Step(2)
	state, closed := ada.State()
	reason, until, _ := client.BanOf(closed)
	if bans := m.World().Bans(); state != client.Closed || reason != long || !until.Equal(bans[0].Until) || m.leaves[0] != "ada banned" {
		t.Fatalf("the client is %s after %v, the leaves are %q and the bans %v", state, closed, m.leaves, bans)
	}
	m.Advance(29 * time.Second)
	if code := m.loginCode("ada", ""); code != room.CodeBanned {
		t.Fatalf("a login before the end: %s", code)
	}
	m.Advance(2 * time.Second)
	if code := m.loginCode("ada", ""); code != "ok" || len(m.World().Bans()) != 0 {
		t.Fatalf("a login after the end: %s, with the bans %v", code, m.World().Bans())
	}
}

func TestBanFreesASeatThatIsBeingHeld(t *testing.T) {
	m := newModerated(t)
	ada := m.Join("ada", "park")
	ada.Disconnect()
	m.ban(room.Ban{Player: "ada"})
	if seats := m.World().Stats().Players; seats != 0 {
		t.Fatalf("the world has %d seats", seats)
	}
	ada.Reconnect()
	if state, reason := ada.State(); state != client.Closed || reason.Error() != "banned: for good" {
		t.Fatalf("the client is %s after %v", state, reason)
	}
}

func TestBanAndItsLiftingOutliveARestartWithNothingPersistent(t *testing.T) {
	m := newModerated(t)
	bob := m.Join("bob", "park")
	m.Do(bob.Room().ID, func(r *room.Room) { r.Ban(room.Ban{Player: "ada"}) })
	m.Restart()
	if code := m.loginCode("ada", ""); code != room.CodeBanned {
		t.Fatalf("a login after the restart: %s", code)
	}
	if found, err := m.World().LiftBan(t.Context(), room.Ban{Player: "ada"}); !found || err != nil {
		t.Fatal(found, err)
	}
	m.Crash()
	if code := m.loginCode("ada", ""); code != "ok" {
		t.Fatalf("a login after the ban was lifted: %s", code)
	}
}

func TestBanFromOneRoomTypeLeavesTheLoginAndTheOtherTypes(t *testing.T) {
	m := newModerated(t)
	ada, bob := m.Join("ada", "club"), m.Join("bob", "park")
	m.ban(room.Ban{Player: "ada", RoomType: "club", Reason: "heckling"})
	m.ban(room.Ban{Player: "bob", RoomType: "club"})
	if state, _ := ada.State(); state != client.Connected || ada.Room().ID != "" || bob.Room().ID == "" {
		t.Fatalf("ada is %s and in %q, and bob in %q", state, ada.Room().ID, bob.Room().ID)
	}
	if err := ada.Join("club", client.JoinOptions{}); err == nil || err.Error() != "banned: for good: heckling" {
		t.Fatalf("joining again: %v", err)
	}
	if err := ada.Join("park", client.JoinOptions{}); err != nil {
		t.Fatal(err)
	}
	cy := m.Join("cy", "park")
	m.Do(cy.Room().ID, func(r *room.Room) {
		r.TransferParty([]*room.Player{r.Player("cy"), r.Player("ada")}, room.Destination{Type: "club"})
		r.Player("bob").Transfer(room.Destination{Type: "club"})
	})
	m.Step(5)
	for _, p := range []*roomtest.Player{ada, bob, cy} {
		if p.Room().Type != "park" {
			t.Errorf("%s was transferred to a %s", p.ID(), p.Room().Type)
		}
	}
}

func TestBanByAddressKeepsOutTheGuestsThereAndNobodyElse(t *testing.T) {
	const address = "192.0.2.7"
	m := newModerated(t)
	m.Connect(roomtest.PlayerOptions{ID: "~troll", Address: address})
	twin := m.Connect(roomtest.PlayerOptions{ID: "~twin", Address: address})
	if kept := m.ban(room.Ban{Player: "~troll", ByAddress: true}); kept.Address != address {
		t.Fatalf("the ban is %+v", kept)
	}
	state, _ := twin.State()
	got := []string{string(state), m.loginCode("~fresh", address), m.loginCode("~troll", "192.0.2.8"), m.loginCode("member", address), m.loginCode("~other", "192.0.2.8")}
	if want := "closed banned banned ok ok"; strings.Join(got, " ") != want {
		t.Fatalf("got %q, want %s", got, want)
	}
	if _, err := m.World().LiftBan(t.Context(), room.Ban{Player: "~troll"}); err != nil || m.loginCode("~fresh", address) != "ok" {
		t.Fatalf("lifting the player's ban has left that of its address: %v", err)
	}
}

func TestMuteStopsWhatAClientRelaysWhereItHolds(t *testing.T) {
	for roomType, heard := range map[string]int{"": 0, "park": 0, "club": 1} {
		m := newModerated(t)
		ada, bob := m.Join("ada", "park"), m.Join("bob", "park")
		say := func() {
			if err := ada.Send("chat", "hello", client.ToRoom()); err != nil {
				t.Fatal(err)
			}
			m.Step(2)
		}
		m.ban(room.Ban{Player: "ada", Mute: true, RoomType: roomType, Reason: "shouting", For: 5 * time.Second})
		m.SaveAndRestore(ada.Room().ID)
		m.Step(2)
		say()
		var asked error
		m.Do(ada.Room().ID, func(r *room.Room) { asked = r.Player("ada").CheckMute() })
		if len(bob.Messages("chat")) != heard || len(ada.Errors()) != 1-heard || (asked == nil) != (heard == 1) {
			t.Fatalf("muted in %q: bob heard %d, ada was told %v, and the game %v", roomType, len(bob.Messages("chat")), ada.Errors(), asked)
		}
		if heard == 0 {
			if reason, until, _ := client.BanOf(ada.Errors()[0]); reason != "shouting" || until.IsZero() {
				t.Fatalf("ada was told %v", ada.Errors())
			}
		}
		m.Advance(6 * time.Second)
		say()
		if len(bob.Messages("chat")) != heard+1 {
			t.Fatalf("muted in %q: the mute has not ended", roomType)
		}
	}
}

func TestMuteForTheWorldStopsWhispersAndChannelsAndOneForARoomTypeDoesNot(t *testing.T) {
	for roomType, want := range map[string]string{"": room.CodeMuted, "park": "ok"} {
		g := roomtest.New(t, roomtest.Options{ConfigFile: "testdata/chat.yaml"})
		ada := g.Join("ada", "park")
		g.Join("bob", "park")
		if _, err := g.World().Ban(t.Context(), room.Ban{Player: "ada", Mute: true, RoomType: roomType}); err != nil {
			t.Fatal(err)
		}
		whispered, published := ada.SendTo("bob", "chat", "psst"), ada.Publish("world", "chat", "hello")
		if codeOrOK(whispered) != want || codeOrOK(published) != want || ada.Subscribe("world") != nil {
			t.Errorf("muted in %q: %v, %v", roomType, whispered, published)
		}
	}
}
