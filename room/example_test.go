package room_test

import (
	"fmt"
	"time"

	"github.com/vicinity-runtime/vicinity/client"
	"github.com/vicinity-runtime/vicinity/room"
	"github.com/vicinity-runtime/vicinity/room/roomtest"
	"github.com/vicinity-runtime/vicinity/tilemap"
)

// A player plants a flower, and another sees it. Package roomtest plays the clients.
func Example() {
	type garden struct{ Planted int }
	gardens := &room.Type[garden]{Name: "garden"}
	room.OnCommand(gardens, "plant", func(g *garden, r *room.Room, p *room.Player, colour string) error {
		g.Planted++
		flower := r.Spawn("flower", p.Entity().Position())
		return flower.Props().Set("colour", colour)
	})

	t := &exampleT{} // In a test, this is its *testing.T.
	defer t.end()
	game := roomtest.New(t, roomtest.Options{Types: []room.Rules{gardens}})
	ada, bob := game.Join("ada", "garden"), game.Join("bob", "garden")
	if err := ada.Request("plant", "red", nil); err != nil {
		fmt.Println(err)
	}
	for _, e := range bob.Entities() {
		if e.Kind == "flower" {
			fmt.Printf("bob sees a flower whose colour is %s\n", e.Props["colour"])
		}
	}
	// Output: bob sees a flower whose colour is "red"
}

// Hooks run as players come and go.
func ExampleType() {
	type lobby struct{ Visits int }
	lobbies := &room.Type[lobby]{
		Name: "lobby",
		Admit: func(_ *lobby, r *room.Room, _ *room.Player) error {
			if r.PlayerCount() > 0 {
				return room.Errorf("occupied", "one at a time, please")
			}
			return nil
		},
		Join: func(l *lobby, _ *room.Room, p *room.Player) {
			l.Visits++
			fmt.Println(p.Name(), "is visitor", l.Visits)
		},
		Leave: func(_ *lobby, _ *room.Room, p *room.Player, reason string) {
			fmt.Println(p.Name(), "goes:", reason)
		},
	}

	t := &exampleT{} // In a test, this is its *testing.T.
	defer t.end()
	game := roomtest.New(t, roomtest.Options{Types: []room.Rules{lobbies}})
	ada := game.Join("ada", "lobby")
	bob := game.Connect(roomtest.PlayerOptions{ID: "bob"})
	fmt.Println(bob.Join("lobby", client.JoinOptions{ID: ada.Room().ID}))
	if err := ada.Leave(); err != nil {
		fmt.Println(err)
	}
	// Output:
	// ada is visitor 1
	// occupied: one at a time, please
	// ada goes: left
}

// A request gets a reply, or a refusal with a code.
func ExampleOnRequest() {
	type shop struct{ Sold int }
	shops := &room.Type[shop]{Name: "shop"}
	room.OnRequest(shops, "buy", func(s *shop, _ *room.Room, _ *room.Player, count int) (left int, err error) {
		const stock = 5
		if count < 1 || count > stock-s.Sold {
			return 0, room.Errorf("bad_count", "there are %d to buy", stock-s.Sold)
		}
		s.Sold += count
		return stock - s.Sold, nil
	})

	t := &exampleT{} // In a test, this is its *testing.T.
	defer t.end()
	ada := roomtest.New(t, roomtest.Options{Types: []room.Rules{shops}}).Join("ada", "shop")
	var left int
	err := ada.Request("buy", 3, &left)
	fmt.Println(left, err)
	fmt.Println(ada.Request("buy", 3, nil))
	// Output:
	// 2 <nil>
	// bad_count: there are 2 to buy
}

// A timer is a name and some data, and not a closure, so that it can be saved with its room.
func ExampleRoom_After() {
	races := &room.Type[struct{}]{
		Name: "race",
		Create: func(_ *struct{}, r *room.Room, _ room.Data) error {
			r.After(3*time.Second, "start", "green")
			return nil
		},
	}
	room.OnEvent(races, "start", func(_ *struct{}, r *room.Room, light string) {
		r.Props().Set("light", light)
	})

	t := &exampleT{} // In a test, this is its *testing.T.
	defer t.end()
	game := roomtest.New(t, roomtest.Options{Types: []room.Rules{races}})
	ada := game.Join("ada", "race")
	game.Until("the light", func() bool { return ada.RoomProps()["light"] != nil })
	game.Do(ada.Room().ID, func(r *room.Room) {
		fmt.Printf("the light is %s after %v\n", ada.RoomProps()["light"], r.Now())
	})
	// Output: the light is "green" after 3s
}

// A player goes to another room over the same connection, and carries data that no client can forge.
func ExamplePlayer_Transfer() {
	towns := &room.Type[struct{}]{Name: "town"}
	room.OnCommand(towns, "descend", func(_ *struct{}, _ *room.Room, p *room.Player, _ struct{}) error {
		return p.Transfer(room.Destination{Type: "cave", Data: "a torch"})
	})
	caves := &room.Type[struct{}]{
		Name: "cave",
		Join: func(_ *struct{}, _ *room.Room, p *room.Player) {
			var item string
			if p.Carried().Decode(&item) == nil {
				fmt.Println(p.Name(), "enters the cave with", item)
			}
		},
	}

	t := &exampleT{} // In a test, this is its *testing.T.
	defer t.end()
	game := roomtest.New(t, roomtest.Options{Types: []room.Rules{towns, caves}})
	ada := game.Join("ada", "town")
	if err := ada.Send("descend", nil, client.ToRoom()); err != nil {
		fmt.Println(err)
	}
	game.Until("the cave", func() bool { return ada.Room().Type == "cave" })
	// Output: ada enters the cave with a torch
}

// A record is a player's own data. It outlasts the visit, and the server.
func ExampleRecord() {
	type diary struct{ Visits int }
	diaries := &room.Record[diary]{}
	inns := &room.Type[struct{}]{
		Name:   "inn",
		Record: diaries,
		Join: func(_ *struct{}, _ *room.Room, p *room.Player) {
			diaries.Of(p).Visits++
			fmt.Println(p.Name(), "makes visit", diaries.Of(p).Visits)
		},
	}
	config := room.DefaultConfig()
	config.Persistent = true

	t := &exampleT{} // In a test, this is its *testing.T.
	defer t.end()
	game := roomtest.New(t, roomtest.Options{Types: []room.Rules{inns}, Rooms: map[string]room.Config{"inn": config}})
	if err := game.Join("ada", "inn").Leave(); err != nil {
		fmt.Println(err)
	}
	game.Restart()
	game.Join("ada", "inn")
	// Output:
	// ada makes visit 1
	// ada makes visit 2
}

// An entity walks around a wall. A map is usually a file that the config names; this one is built in code.
func ExampleEntity_WalkTo() {
	layout := tilemap.Layout{Columns: 5, Rows: 5, CellWidth: 1, CellHeight: 1}
	walls, err := tilemap.NewGrid(layout, func(c tilemap.Cell) bool { return c.Column == 2 && c.Row < 4 })
	if err != nil {
		fmt.Println(err)
	}
	config := room.DefaultConfig()
	config.Start, config.MaxSpeed = []string{"yard"}, 3
	config, err = config.WithMap(&tilemap.Map{Grid: walls})
	if err != nil {
		fmt.Println(err)
	}

	t := &exampleT{} // In a test, this is its *testing.T.
	defer t.end()
	game := roomtest.New(t, roomtest.Options{Rooms: map[string]room.Config{"farm": config}})
	game.Do("yard", func(r *room.Room) {
		kennel, bowl := room.Vec{X: 0.5, Z: 0.5}, room.Vec{X: 4.5, Z: 0.5}
		dog := r.Spawn("dog", kennel)
		fmt.Println("in sight:", r.Map().InSight(kennel, bowl))
		fmt.Println("reachable:", dog.WalkTo(bowl))
	})
	game.Advance(5 * time.Second)
	game.Do("yard", func(r *room.Room) {
		for e := range r.Entities() {
			fmt.Printf("the %s is at %+v\n", e.Kind(), e.Position())
		}
	})
	// Output:
	// in sight: false
	// reachable: true
	// the dog is at {X:4.5 Y:0 Z:0.5}
}

// A rider goes where its parent goes.
func ExampleEntity_Attach() {
	stables := &room.Type[struct{}]{
		Name: "stable",
		Join: func(_ *struct{}, r *room.Room, p *room.Player) {
			horse := r.Spawn("horse", room.Vec{})
			p.Entity().Attach(horse, room.Vec{Y: 2}, room.Rotation{})
			horse.MoveTo(room.Vec{X: 10})
			fmt.Printf("%s is at %+v\n", p.Name(), p.Entity().Position())
		},
	}

	t := &exampleT{} // In a test, this is its *testing.T.
	defer t.end()
	roomtest.New(t, roomtest.Options{Types: []room.Rules{stables}}).Join("ada", "stable")
	// Output: ada is at {X:10 Y:2 Z:0}
}

// A channel reaches its subscribers in every room. The config file declares it under channels.
func ExampleRoom_Publish() {
	parks := &room.Type[struct{}]{
		Name: "park",
		Join: func(_ *struct{}, r *room.Room, p *room.Player) {
			r.Publish("world", room.Message{Name: "news", Data: p.Name() + " is in the park"})
		},
	}

	t := &exampleT{} // In a test, this is its *testing.T.
	defer t.end()
	game := roomtest.New(t, roomtest.Options{Types: []room.Rules{parks}, ConfigFile: "testdata/chat.yaml"})
	bob := game.Connect(roomtest.PlayerOptions{ID: "bob"})
	if err := bob.Subscribe("world"); err != nil {
		fmt.Println(err)
	}
	game.Join("ada", "park")
	game.Until("the news", func() bool { return len(bob.Messages("news")) > 0 })
	var news string
	err := bob.Messages("news")[0].Decode(&news)
	fmt.Println(news, err)
	// Output: ada is in the park <nil>
}

// A client's request waits for the reply of another room.
func ExampleRoom_Call() {
	markets := &room.Type[struct{}]{Name: "market"}
	room.OnCall(markets, "price", func(_ *struct{}, _ *room.Room, item string) (int, error) {
		return map[string]int{"sword": 30, "apple": 1}[item], nil
	})
	towns := &room.Type[struct{}]{Name: "town"}
	room.OnCommand(towns, "ask", func(_ *struct{}, r *room.Room, _ *room.Player, item string) error {
		return r.Call(room.Call{To: room.Address{Room: "bazaar"}, Name: "price", Request: item, Answers: r.Defer()})
	})
	config := room.DefaultConfig()
	config.Start = []string{"bazaar"}

	t := &exampleT{} // In a test, this is its *testing.T.
	defer t.end()
	game := roomtest.New(t, roomtest.Options{Types: []room.Rules{markets, towns}, Rooms: map[string]room.Config{"market": config}})
	var price int
	err := game.Join("ada", "town").Request("ask", "sword", &price)
	fmt.Println(price, err)
	// Output: 30 <nil>
}

// Gold goes from one persistent room to another exactly once, or comes back.
func ExampleRoom_Deliver() {
	type bank struct{ Gold int }
	banks := &room.Type[bank]{Name: "bank"}
	room.OnDelivery(banks, "gold", func(b *bank, r *room.Room, gold int, d room.Delivery) error {
		b.Gold += gold
		fmt.Println(r.ID(), "gets", gold, "from", d.From.Room)
		return nil
	})
	room.OnReturn(banks, "gold", func(b *bank, r *room.Room, gold int, d room.Delivery) {
		b.Gold += gold
		fmt.Println(r.ID(), "gets", gold, "back:", d.Refusal.Code)
	})
	config := room.DefaultConfig()
	config.Persistent, config.Start = true, []string{"north", "south"}

	t := &exampleT{} // In a test, this is its *testing.T.
	defer t.end()
	game := roomtest.New(t, roomtest.Options{Types: []room.Rules{banks}, Rooms: map[string]room.Config{"bank": config}})
	for _, to := range []string{"south", "atlantis"} {
		game.Do("north", func(r *room.Room) {
			banks.State(r).Gold -= 10
			r.Deliver(room.Address{Room: to}, "gold", 10)
		})
		game.Advance(time.Second)
	}
	// Output:
	// south gets 10 from north
	// north gets 10 back: room_not_found
}

// A module is a Type that other types list. It has a state of its own, and its handlers' names begin with its own.
func ExampleType_modules() {
	type votes struct{ ByPlayer map[string]bool }
	poll := &room.Type[votes]{
		Name: "poll",
		Create: func(v *votes, _ *room.Room, _ room.Data) error {
			v.ByPlayer = map[string]bool{}
			return nil
		},
	}
	room.OnRequest(poll, "poll.vote", func(v *votes, _ *room.Room, p *room.Player, yes bool) (voters int, err error) {
		v.ByPlayer[p.ID()] = yes
		return len(v.ByPlayer), nil
	})
	halls := &room.Type[struct{}]{Name: "hall", Modules: []room.Rules{poll}}

	t := &exampleT{} // In a test, this is its *testing.T.
	defer t.end()
	game := roomtest.New(t, roomtest.Options{Types: []room.Rules{halls}})
	for _, id := range []string{"ada", "bob"} {
		var voters int
		err := game.Join(id, "hall").Request("poll.vote", true, &voters)
		fmt.Println(voters, err)
	}
	// Output:
	// 1 <nil>
	// 2 <nil>
}
