package world_test

import (
	"context"
	"fmt"
	"log"
	"net/http"
	"net/http/httptest"
	"time"

	"github.com/vicinity-runtime/vicinity/internal/store/document"
	"github.com/vicinity-runtime/vicinity/room"
	"github.com/vicinity-runtime/vicinity/world"
)

// startWorld stands in for the server, which makes the world of a real game. Every room type is persistent.
func startWorld(types ...room.Rules) (w *world.VirtualWorld, stop func()) {
	options, config := world.DefaultOptions(), room.DefaultConfig()
	config.Persistent = true
	options.Types, options.Store, options.Rooms = types, &document.Memory{}, map[string]room.Config{}
	for _, rules := range types {
		options.Rooms[rules.TypeName()] = config
	}
	w, err := world.New(options)
	if err != nil {
		log.Fatal(err)
	}
	return w, func() {
		if err := w.Close(context.Background()); err != nil {
			log.Fatal(err)
		}
	}
}

// An HTTP route asks a room, and waits for its reply.
func Example() {
	market := &room.Type[struct{}]{Name: "market"}
	room.OnCall(market, "price", func(_ *struct{}, _ *room.Room, item string) (int, error) {
		return map[string]int{"sword": 30, "bread": 2}[item], nil
	})
	w, stop := startWorld(market)
	defer stop()

	// A game does this in server.Game.Routes.
	mux := http.NewServeMux()
	mux.HandleFunc("GET /price/{item}", func(out http.ResponseWriter, req *http.Request) {
		// Since the address names a type, the room is created if there is none.
		to := room.Address{Room: "market", Type: "market"}
		price, err := world.Call[int](req.Context(), w, to, "price", req.PathValue("item"))
		if err != nil {
			http.Error(out, room.AsError(err).Code, http.StatusBadGateway)
			return
		}
		fmt.Fprintln(out, price)
	})

	response := httptest.NewRecorder()
	mux.ServeHTTP(response, httptest.NewRequestWithContext(context.Background(), http.MethodGet, "/price/sword", nil))
	fmt.Print(response.Body)
	// Output: 30
}

// Rooms are opened with metadata, and found again by it.
func ExampleVirtualWorld_AddRoom() {
	w, stop := startWorld(&room.Type[struct{}]{Name: "arena"})
	defer stop()
	ctx := context.Background()

	for id, mode := range map[string]string{"pit": "duel", "field": "teams"} {
		if _, err := w.AddRoom(ctx, world.NewRoom{Type: "arena", ID: id, Metadata: map[string]any{"mode": mode}}); err != nil {
			log.Fatal(err)
		}
	}
	duels, err := w.AllRooms(ctx, "arena", map[string]any{"mode": "duel"})
	if err != nil {
		log.Fatal(err)
	}
	for _, found := range duels {
		fmt.Println(found.ID, "has", found.Players, "players")
	}
	// Output: pit has 0 players
}

// A function runs between two ticks of a room, so it needs no lock to use the room's state.
func ExampleVirtualWorld_Do() {
	type weather struct{ Sky string }
	valley := &room.Type[weather]{Name: "valley"}
	w, stop := startWorld(valley)
	defer stop()
	ctx := context.Background()
	id, err := w.AddRoom(ctx, world.NewRoom{Type: "valley"})
	if err != nil {
		log.Fatal(err)
	}

	err = w.Do(ctx, id, func(r *room.Room) error {
		valley.State(r).Sky = "storm"
		wolf := r.Spawn("wolf", room.Vec{X: 10})
		fmt.Println("a", wolf.Kind(), "comes out in the", valley.State(r).Sky)
		return nil
	})
	if err != nil {
		log.Fatal(err)
	}
	// Output: a wolf comes out in the storm
}

// An event reaches a room on any node, and is handled on its next tick.
func ExampleVirtualWorld_Post() {
	heard := make(chan string, 1)
	town := &room.Type[struct{}]{Name: "town"}
	room.OnEvent(town, "news", func(_ *struct{}, r *room.Room, text string) { heard <- r.ID() + " hears: " + text })
	w, stop := startWorld(town)
	defer stop()
	ctx := context.Background()
	if _, err := w.AddRoom(ctx, world.NewRoom{Type: "town", ID: "harbour"}); err != nil {
		log.Fatal(err)
	}

	if err := w.Post(ctx, "harbour", "news", "the ship is in"); err != nil {
		log.Fatal(err)
	}
	fmt.Println(<-heard)
	// Output: harbour hears: the ship is in
}

// A player who is offline is given gold. To pay one who may be online, use room.Room.Deliver.
func ExampleEditRecord() {
	type wallet struct{ Gold int }
	wallets := &room.Record[wallet]{}
	w, stop := startWorld(&room.Type[struct{}]{Name: "town", Record: wallets})
	defer stop()
	ctx := context.Background()

	err := world.EditRecord(ctx, w, wallets, "ada", func(data *wallet) error {
		data.Gold += 100
		return nil
	})
	if err != nil {
		log.Fatal(err)
	}
	data, err := world.ReadRecord(ctx, w, wallets, "ada")
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(data.Gold)
	// Output: 100
}

// Saved rooms are listed whether or not they are open, and the loop may delete them.
func ExampleVirtualWorld_SavedRooms() {
	w, stop := startWorld(&room.Type[struct{}]{Name: "house"})
	defer stop()
	ctx := context.Background()
	if _, err := w.AddRoom(ctx, world.NewRoom{Type: "house", ID: "cottage"}); err != nil {
		log.Fatal(err)
	}

	for saved, err := range w.SavedRooms(ctx, "") {
		if err == nil {
			err = w.DeleteRoom(ctx, saved.ID, "the season is over")
		}
		if err != nil {
			log.Fatal(err)
		}
		fmt.Println("deleted the", saved.Type, saved.ID)
	}
	// Output: deleted the house cottage
}

// A channel's message goes to whoever has subscribed. A message to one player fails if that player is offline.
func ExampleMessenger() {
	w, stop := startWorld()
	defer stop()
	ctx, messenger := context.Background(), w.Messenger()

	if err := messenger.Publish(ctx, "world", "notice", "The fair opens at noon."); err != nil {
		log.Fatal(err)
	}
	if err := messenger.SendTo(ctx, "ada", "notice", "Your order is ready."); err != nil {
		fmt.Println(room.AsError(err).Code)
	}
	// Output: player_not_found
}

// A ban holds on every node, and outlasts a restart.
func ExampleVirtualWorld_Ban() {
	w, stop := startWorld()
	defer stop()
	ctx := context.Background()

	ban, err := w.Ban(ctx, room.Ban{Player: "troll", For: time.Hour, Reason: "spam"})
	if err != nil {
		log.Fatal(err)
	}
	for _, inForce := range w.Bans() {
		fmt.Println(inForce.Player, "is banned for", inForce.Reason)
	}
	lifted, err := w.LiftBan(ctx, ban)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println("lifted:", lifted)
	// Output:
	// troll is banned for spam
	// lifted: true
}
