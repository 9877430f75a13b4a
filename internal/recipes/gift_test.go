package recipes

import (
	"testing"

	"github.com/vicinity-runtime/vicinity/room"
	"github.com/vicinity-runtime/vicinity/room/roomtest"
)

func TestAGiftShowsInThePurseOfAPlayerWhoIsOnlineOrNot(t *testing.T) {
	town := &room.Type[struct{}]{Name: "town", Modules: []room.Rules{Gifts()}}
	g := roomtest.New(t, roomtest.Options{Types: []room.Rules{town}, ConfigFile: "adventure.yaml"})
	ada, bob := g.Join("ada", "town"), g.Join("bob", "town")
	g.Do("town", func(r *room.Room) { purses.Of(r.Player("ada")).Gold = 10 })
	awaitGold := func(p *roomtest.Player, want int) {
		t.Helper()
		g.Until("the page to show the gold", func() bool {
			var gold int
			return p.Self().Props.Get("gold", &gold) && gold == want
		})
	}

	must(t, ada.Request("gifts.give", Gift{To: "bob", Gold: 3}, nil))
	awaitGold(bob, 3)
	must(t, bob.Leave())
	must(t, ada.Request("gifts.give", Gift{To: "bob", Gold: 2}, nil))
	g.Step(20)
	awaitGold(g.Join("bob", "town"), 5)

	must(t, ada.Request("gifts.give", Gift{To: "nobody", Gold: 5}, nil))
	g.Step(20)
	awaitGold(ada, 5)
	if ada.Request("gifts.give", Gift{To: "bob", Gold: 6}, nil) == nil {
		t.Error("ada has given more than is in the purse")
	}
}
