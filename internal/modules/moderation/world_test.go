package moderation_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/vicinity-runtime/vicinity/client"
	"github.com/vicinity-runtime/vicinity/internal/config"
	"github.com/vicinity-runtime/vicinity/room/roomtest"
)

func newConference(t *testing.T) venue {
	return venue{roomtest.New(t, roomtest.Options{ConfigFile: "testdata/conference.yaml"}), t}
}

func (v venue) worldModerator(name string) *roomtest.Player {
	return v.Connect(roomtest.PlayerOptions{ID: name, Claims: map[string]any{"role": "chief"}, Address: sharedAddress})
}

func moderate(moderator *roomtest.Player, action client.ModeratorAction, target *roomtest.Player) error {
	return moderator.Moderate(client.Moderation{Action: action, Player: target.ID()})
}

func TestAWorldModeratorsMuteHoldsInEveryRoomAndChannel(t *testing.T) {
	v := newConference(t)
	troll, moderator, chief := v.guest("troll"), v.moderator("meg"), v.worldModerator("cho")
	v.seat("lobby", troll, chief)
	v.seat("ground", moderator)
	v.expect(troll.Subscribe("world"), "", "")
	expectSpeech := func(code string) {
		t.Helper()
		for _, listener := range []*roomtest.Player{moderator, chief} {
			v.seat(listener.Room().Type, troll)
			v.expect(troll.Send("shout", "boo", client.ToRoom()), "", "")
			v.Step(2)
			if heard := len(listener.Messages("shout")) > 0; heard != (code == "") {
				t.Fatalf("in %s, the player is heard: %v", listener.Room().Type, heard)
			}
		}
		v.expect(troll.SendTo(chief.ID(), "chat", "boo"), code, "")
		v.expect(troll.Publish("world", "chat", "boo"), code, "")
	}

	v.expect(moderate(chief, client.Mute, troll), "", "")
	v.expect(moderate(moderator, client.Unmute, troll), "", "")
	expectSpeech("muted")

	v.expect(moderate(moderator, client.Mute, troll), "", "")
	v.expect(moderate(chief, client.Unmute, troll), "", "")
	expectSpeech("")
}

func TestAWorldModeratorKicksFromARoomTypeAndBansFromTheWorld(t *testing.T) {
	v := newConference(t)
	troll, moderator, chief := v.guest("troll"), v.moderator("meg"), v.worldModerator("cho")
	v.seat("lobby", troll, chief)
	v.seat("ground", moderator)

	v.expect(moderate(chief, client.Kick, troll), "", "")
	v.expectLeft(troll, "kicked", "")
	v.expect(troll.Join("lobby", anyRoom()), "banned", "until ")
	v.seat("party", troll)

	// The guest is offline by the time of its ban, which takes the address from the kick.
	troll.Disconnect()
	v.Restart()
	v.Until("the moderators to be back", func() bool { return moderator.Room().ID != "" && chief.Room().ID != "" })
	v.expect(moderate(chief, client.Ban, troll), "", "")
	v.expect(moderate(moderator, client.Unban, troll), "", "")
	if bans := v.World().Bans(); len(bans) != 2 || bans[0].RoomType != "" || bans[0].Address != sharedAddress || bans[0].By != "cho" {
		t.Fatalf("the bans are %+v", bans)
	}

	v.seat("ground", chief)
	v.expect(moderate(chief, client.Unban, troll), "", "")
	if bans := v.World().Bans(); len(bans) > 0 {
		t.Fatalf("the bans are %+v", bans)
	}
}

func TestAWorldModeratorOutranksThoseOfARoomType(t *testing.T) {
	v := newConference(t)
	host, guest := v.guest("hal"), v.guest("gus")
	moderator, chief, colleague := v.moderator("meg"), v.worldModerator("cho"), v.worldModerator("cy")

	v.seat("lobby", moderator, guest)
	v.expect(moderate(moderator, client.Mute, guest), "not_allowed", "moderators of the world is {role:chief}")

	v.seat("ground", moderator, chief, colleague)
	for _, action := range []client.ModeratorAction{client.Kick, client.Ban, client.Mute} {
		v.expect(moderate(moderator, action, chief), "not_allowed", "one of the moderators of the world")
		v.expect(moderate(colleague, action, chief), "not_allowed", "one of the moderators of the world")
	}
	v.expect(moderate(chief, client.Mute, moderator), "", "")

	v.seat("party", host, guest, chief)
	v.expect(moderate(host, client.Kick, chief), "not_allowed", "one of the moderators of the world")
	v.expect(moderate(host, client.Ban, guest), "not_allowed", "may only kick")
	v.expect(moderate(host, client.Kick, guest), "", "")
	v.expectLeft(guest, "kicked", "")
	v.expect(moderate(chief, client.Unban, guest), "", "")
	v.seat("party", guest)
}

func TestTheWorldsModeratorsCannotBeHosts(t *testing.T) {
	file := filepath.Join(t.TempDir(), "config.yaml")
	if err := os.WriteFile(file, []byte("moderators: host\n"), 0o600); err != nil {
		t.Fatal(err)
	}
	if _, err := config.World(file); err == nil || !strings.Contains(err.Error(), "moderators: cannot be host") {
		t.Fatalf("got %v", err)
	}
}
