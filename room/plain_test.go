package room_test

import (
	"testing"

	"github.com/vicinity-runtime/vicinity/room"
	"github.com/vicinity-runtime/vicinity/room/roomtest"
)

func TestARoomWithNoRulesKeepsTheGamesRecordOfAPlayer(t *testing.T) {
	bags, config := &room.Record[bag]{Version: 2}, room.DefaultConfig()
	config.Persistent, config.Start = true, []string{"town"}
	town := &room.Type[struct{}]{Name: "town", Record: bags}
	g := roomtest.New(t, roomtest.Options{Types: []room.Rules{town}, Rooms: map[string]room.Config{"town": config}})
	ada := g.Join("ada", "town")
	g.Do("town", func(r *room.Room) { bags.Of(r.Player("ada")).Coins = 7 })
	must(t, ada.Leave())

	g.Restart(&room.Type[struct{}]{Name: "other"})
	must(t, g.Join("ada", "town").Leave())

	g.Restart(town)
	g.Join("ada", "town")
	g.Do("town", func(r *room.Room) { equal(t, "coins", bags.Of(r.Player("ada")).Coins, 7) })
}
