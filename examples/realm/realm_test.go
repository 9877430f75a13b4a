package main

import (
	"maps"
	"strings"
	"testing"

	"github.com/vicinity-runtime/vicinity/room"
	"github.com/vicinity-runtime/vicinity/room/roomtest"
)

// start returns a game in which three heroes stand in town. Ada has 2 gel, and the others 20 gold each.
func start(t *testing.T) (game *roomtest.Game, ada, bo, cy *roomtest.Player) {
	game = roomtest.New(t, roomtest.Options{Types: realmRules(), ConfigFile: "config.yaml"})
	join := func(id string, goods bag) *roomtest.Player {
		player := game.Join(id, "town")
		game.Do("town", func(r *room.Room) {
			heroes.Of(r.Player(id)).exchange(nil, goods)
			publishHero(r.Player(id))
			r.Save("", nil)
		})
		game.Step(2)
		return player
	}
	return game, join("ada", bag{"gel": 2}), join("bo", bag{"gold": 20}), join("cy", bag{"gold": 20})
}

// prop returns what a player's page has been told about its own hero.
func prop[T any](player *roomtest.Player, key string) (value T) {
	player.Self().Props.Get(key, &value)
	return value
}

func holds(player *roomtest.Player, want bag) bool {
	got := prop[bag](player, "bag")
	maps.DeleteFunc(got, func(_ string, count int) bool { return count == 0 })
	return maps.Equal(got, want)
}

func expectBag(t *testing.T, player *roomtest.Player, want bag) {
	t.Helper()
	if !holds(player, want) {
		t.Errorf("%s has %v, and should have %v", player.Self().Name, prop[bag](player, "bag"), want)
	}
}

func ask(t *testing.T, player *roomtest.Player, name string, data any) {
	t.Helper()
	if err := player.Request(name, data, nil); err != nil {
		t.Fatalf("%s: %v", name, err)
	}
}

func expectRefusal(t *testing.T, player *roomtest.Player, name string, data any, why string) {
	t.Helper()
	err := player.Request(name, data, nil)
	if err == nil || !strings.Contains(err.Error(), why) {
		t.Errorf("%s %+v: got %v, want %q", name, data, err, why)
	}
}

func awaitNews(game *roomtest.Game, player *roomtest.Player, text string) {
	game.Until("the news: "+text, func() bool {
		for _, message := range player.Messages("news") {
			var news string
			if message.Decode(&news) == nil && strings.Contains(news, text) {
				return true
			}
		}
		return false
	})
}

func awaitRoom(game *roomtest.Game, roomType string, players ...*roomtest.Player) {
	for _, player := range players {
		game.Until("a seat in the "+roomType, func() bool { return player.Room().Type == roomType })
	}
	game.Step(2)
}
