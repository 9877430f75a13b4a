//go:build unix

package cluster_test

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/vicinity-runtime/vicinity/client"
	"github.com/vicinity-runtime/vicinity/room"
	"github.com/vicinity-runtime/vicinity/world"
)

func code(err error) string {
	if err == nil {
		return ""
	}
	return room.AsError(err).Code
}

func TestAHundredSimultaneousJoinsThroughThreeNodesMakeOneRoom(t *testing.T) {
	nodes := newRig(t, 1).nodes("a", "b", "c")
	players := crowd(t, 100, func(i int) (*process, string, string) { return nodes[i%3], "market", "new" })
	first := players[0].report()
	for _, p := range players[1:] {
		if p.Room().ID != "new" {
			t.Fatalf("%s is in room %q", p.name, p.Room().ID)
		}
	}
	if first.Players != 100 || first.State.Joins != 100 || first.State.Drops != 0 {
		t.Errorf("the room reports %+v", first)
	}
	rooms := 0
	for _, n := range nodes {
		rooms += get[world.Stats](n, "stats").Rooms
	}
	if rooms != 1 {
		t.Errorf("the nodes have %d rooms", rooms)
	}
}

func TestNodesAreOneWorld(t *testing.T) {
	nodes := newRig(t, 1).nodes("a", "b", "c")
	a, b, c := nodes[0], nodes[1], nodes[2]
	a.do("add", "market", "east")
	b.do("add", "market", "west")
	b.do("add", "match", "duel")
	ada := c.join("ada", "market", "east")

	t.Run("a join is sent on to its room's node", func(t *testing.T) {
		if r := ada.report(); r.Node != "a" || r.State.Drops != 0 {
			t.Errorf("%+v", r)
		}
		if err := c.try(nil, "add", "market", "east"); err == nil || !strings.Contains(err.Error(), "room_exists") {
			t.Errorf("adding the room again on another node: %v", err)
		}
	})
	t.Run("listing and matchmaking see every node", func(t *testing.T) {
		listed, err := ada.List(context.Background(), "market", nil)
		if err != nil || len(listed) != 2 {
			t.Errorf("%v, %v", listed, err)
		}
		if bob := c.join("bob", "match", ""); bob.Room().ID != "duel" {
			t.Errorf("matched into %q", bob.Room().ID)
		}
	})
	t.Run("a new room goes to the least loaded node", func(t *testing.T) {
		until(t, "loads to be heard", func() bool {
			return !slices.ContainsFunc(get[[]world.Node](b, "nodes"), func(n world.Node) bool { return n.Name != "c" && n.Rooms == 0 })
		})
		if r := b.join("cy", "match", "fresh").report(); r.Node != "c" {
			t.Errorf("it went to %s", r.Node)
		}
	})
	t.Run("posts arrive in order, also while their room moves", func(t *testing.T) {
		reader, want := a.join("reader", "match", "duel"), []int{}
		moved := make(chan error)
		go func() { moved <- a.try(nil, "move", "duel", "c") }()
		for n := range 100 {
			must(t, ada.Send("write", receipt{"duel", n}, client.ToRoom()))
			if want = append(want, n); n%20 == 0 {
				ada.report()
			}
		}
		must(t, <-moved)
		if r := reader.reportOnce("every post", func(r report) bool { return len(r.State.Letters) >= 100 }); !slices.Equal(r.State.Letters, want) {
			t.Errorf("got %v", r.State.Letters)
		}
	})
	t.Run("a portal carries the record, and a refusal leaves the player where it was", func(t *testing.T) {
		must(t, ada.request("count", false, nil))
		must(t, ada.Send("portal", "west", client.ToRoom()))
		if r := ada.reportOnce("the portal", func(r report) bool { return r.Node == "b" }); r.Purse.Count1 != 1 {
			t.Errorf("%+v", r)
		}
		must(t, a.join("keeper", "market", "east").request("lock", nil, nil))
		if err := ada.join("market", client.JoinOptions{ID: "east"}); code(err) != "room_locked" || ada.report().Node != "b" {
			t.Errorf("joining a locked room: %v", err)
		}
	})
	t.Run("a second login ends the first on another node", func(t *testing.T) {
		again := c.join("ada", "market", "west")
		<-ada.Done()
		if _, reason := ada.State(); reason.Code != "replaced" {
			t.Errorf("the first ended with %v", reason)
		}
		if r := again.report(); r.Players != 1 || r.Purse.Count1 != 1 {
			t.Errorf("%+v", r)
		}
		if err := a.try(nil, "record", "ada"); !strings.Contains(fmt.Sprint(err), "player_online") {
			t.Errorf("reading the record of a player who is in a room: %v", err)
		}
	})
	t.Run("a room is removed from any node, and its records can be read on any", func(t *testing.T) {
		a.do("remove", "west")
		if record := get[purse](c, "record", "ada"); record.Count1 != 1 || a.nodeOf("west") != "" {
			t.Errorf("%+v", record)
		}
	})
}
