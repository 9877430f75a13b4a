package admin_test

import (
	"fmt"
	"net/url"
	"strings"
	"testing"

	"github.com/vicinity-runtime/vicinity/room"
)

func TestPlayersAreFoundInAnyRoomByIDOrAPartOfTheirName(t *testing.T) {
	t.Parallel()
	n := start(t, nil)
	n.join("Abbé", "one")
	be := n.join("Bé", "two")
	n.join("Cy", "two")
	for search, want := range map[string]string{"BÉ": "[{Bé two} {Abbé one}]", be.ID(): "[{Bé two}]", "no one": "[]"} {
		eventually(t, search+" finds "+want, func() bool {
			found := get[struct{ Players []struct{ Name, Room string } }](n, "/api/players?search="+url.QueryEscape(search))
			return fmt.Sprint(found.Players) == want
		})
	}
}

func TestAKickedPlayerWhoIsStillConnectedIsNotCounted(t *testing.T) {
	t.Parallel()
	n := start(t, nil)
	p := n.join("A", "one")
	n.join("B", "one")
	n.ok("/api/kick", fmt.Sprintf(`{"room": "one", "player": %q}`, p.ID()))
	eventually(t, "one of two connections counts as a player", func() bool {
		text := n.ok("/metrics", "")
		return strings.Contains(text, `vicinity_players{transport="websocket"} 1`) &&
			strings.Contains(text, "vicinity_silent_players 0") && strings.Contains(text, "vicinity_connections 2")
	})
}

func TestAnInspectionHasAPlayersCrowdAndWhoIsInEarshot(t *testing.T) {
	t.Parallel()
	n := startWithConfig(t, "rooms: {park: {view: {radius: 50, max_visible: 2, crowd_rate: 2}, voice: {radius: 15}}}")
	ada, bo := n.join("Ada", "one"), n.join("Bo", "one")
	must(t, n.World().Do(t.Context(), "one", func(r *room.Room) error {
		for _, x := range []float64{10, 20, 30, 40, 500} {
			r.Spawn("tree", room.Vec{X: x})
		}
		return nil
	}))
	eventually(t, "Ada sees Bo and a tree, has three more in her crowd, and would hear Bo", func() bool {
		in := get[struct {
			CrowdRate, VoiceRadius float64
			Picked                 struct {
				View, Crowd []room.EntityID
				Hears       []string
			}
		}](n, "/api/room?room=one&player="+ada.ID())
		return fmt.Sprint(in.CrowdRate, in.VoiceRadius, len(in.Picked.View), len(in.Picked.Crowd), in.Picked.Hears) == "2 15 2 3 ["+bo.ID()+"]"
	})
}
