package doors_test

import (
	"os"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/vicinity-runtime/vicinity/client"
	"github.com/vicinity-runtime/vicinity/internal/config"
	"github.com/vicinity-runtime/vicinity/room"
	"github.com/vicinity-runtime/vicinity/room/roomtest"
	"github.com/vicinity-runtime/vicinity/tilemap"
	"github.com/vicinity-runtime/vicinity/world"
)

const configFile = "testdata/config.yaml"

// walk takes a player along a path on the street, until it is there or in another room.
func walk(t *testing.T, game *roomtest.Game, p *roomtest.Player, x, y float64) {
	t.Helper()
	at := p.Self().Position
	path := p.Walls().Path(tilemap.Point{X: at.X, Y: at.Y}, tilemap.Point{X: x, Y: y}, p.Room().Body)
	if path == nil {
		t.Fatalf("there is no way from %v to %v,%v", at, x, y)
	}
	for _, turn := range path {
		for goal := (room.Vec{X: turn.X, Y: turn.Y}); at != goal && p.Room().Type == "street"; {
			at = at.Add(goal.Sub(at).Limit(9))
			move(t, game, p, at)
		}
	}
	game.Step(5)
}

func move(t *testing.T, game *roomtest.Game, p *roomtest.Player, to room.Vec) {
	t.Helper()
	if err := p.Move(to, room.Rotation{}); err != nil {
		t.Fatal(err)
	}
	game.Step(1)
}

func expect(t *testing.T, p *roomtest.Player, roomType string, at room.Vec, zone string) {
	t.Helper()
	if p.Room().Type != roomType || p.Self().Position.Sub(at).Len() > 0.01 || p.Zone() != zone {
		t.Fatalf("the player is in %q at %v in zone %q, want %q at %v in zone %q", p.Room().Type, p.Self().Position, p.Zone(), roomType, at, zone)
	}
}

func TestAWorldOfTwoMapsRunsFromYAMLAlone(t *testing.T) {
	game := roomtest.New(t, roomtest.Options{ConfigFile: configFile})
	p := game.Join("ann", "street")
	expect(t, p, "street", room.Vec{X: 24, Y: 24}, "")
	if bounds := *p.Room().Bounds; bounds != (room.Box{Max: room.Vec{X: 160, Y: 96}}) {
		t.Fatalf("the bounds are %v", bounds)
	}

	move(t, game, p, room.Vec{X: 100, Y: 24})
	expect(t, p, "street", room.Vec{X: 59, Y: 24}, "")

	// The market is a square and a triangle, and not the box around them.
	for at, zone := range map[room.Vec]string{{X: 40, Y: 88}: "market", {X: 104, Y: 56}: "market", {X: 136, Y: 88}: ""} {
		walk(t, game, p, at.X, at.Y)
		expect(t, p, "street", at, zone)
	}

	walk(t, game, p, 136, 8)
	expect(t, p, "inn", room.Vec{X: 1.5, Z: 1.5}, "")
	move(t, game, p, room.Vec{X: 4.5, Z: 2.5})
	move(t, game, p, room.Vec{X: 2.7, Z: 0.5})
	expect(t, p, "inn", room.Vec{X: 2.7, Z: 0.5}, "bar")

	// The way out leads onto the inn's door, which takes nobody who has not stepped off it.
	move(t, game, p, room.Vec{X: 1.5, Z: 2.5})
	game.Step(5)
	walk(t, game, p, 138, 10)
	game.SaveAndRestore(p.Room().ID)
	game.Step(5)
	walk(t, game, p, 136, 8)
	expect(t, p, "street", room.Vec{X: 136, Y: 8}, "")
	walk(t, game, p, 136, 30)
	walk(t, game, p, 136, 8)
	expect(t, p, "inn", room.Vec{X: 1.5, Z: 1.5}, "")
}

func TestAPlayerWhoLeftByADoorComesBackInFrontOfIt(t *testing.T) {
	game := roomtest.New(t, roomtest.Options{
		ConfigFile: "testdata/lasting.yaml",
		Types:      []room.Rules{&room.Type[struct{}]{Name: "street", Record: &room.Record[struct{}]{}}},
	})
	p := game.Join("ann", "street")
	walk(t, game, p, 136, 30)
	walk(t, game, p, 136, 8)
	expect(t, p, "inn", room.Vec{X: 1.5, Z: 1.5}, "")
	if err := p.Leave(); err != nil {
		t.Fatal(err)
	}
	game.Step(5)

	p = game.Join("ann", "street")
	expect(t, p, "street", room.Vec{X: 136, Y: 21}, "")
	walk(t, game, p, 136, 8)
	expect(t, p, "inn", room.Vec{X: 1.5, Z: 1.5}, "")
}

func TestAThinDoorWithinARoomIsNotSteppedOver(t *testing.T) {
	game := roomtest.New(t, roomtest.Options{ConfigFile: configFile})
	p := game.Join("ann", "street")
	walk(t, game, p, 8, 50)
	move(t, game, p, room.Vec{X: 8, Y: 75})
	game.Step(10)
	expect(t, p, "street", room.Vec{X: 136, Y: 8}, "")
}

func TestATeleportAcrossADoorDoesNotGoThroughIt(t *testing.T) {
	game := roomtest.New(t, roomtest.Options{ConfigFile: configFile})
	p := game.Join("ann", "street")
	walk(t, game, p, 8, 50)
	game.Do(p.Room().ID, func(r *room.Room) { r.Player("ann").Entity().Teleport(room.Vec{X: 8, Y: 75}) })
	game.Step(10)
	if at := p.Self().Position; at != (room.Vec{X: 8, Y: 75}) {
		t.Fatalf("the player is at %v", at)
	}

	move(t, game, p, room.Vec{X: 8, Y: 50})
	game.Step(10)
	expect(t, p, "street", room.Vec{X: 136, Y: 8}, "")
}

func TestAPlayerIsToldOnceWhyADoorHasNotOpened(t *testing.T) {
	game := roomtest.New(t, roomtest.Options{ConfigFile: configFile})
	guest, p := game.Join("bob", "inn"), game.Join("ann", "street")
	walk(t, game, p, 136, 8)
	walk(t, game, p, 138, 10)
	var refusal struct{ Door, Code string }
	messages := p.Messages("@doors.refused")
	if len(messages) != 1 || messages[0].Decode(&refusal) != nil || refusal.Door != "inn door" || refusal.Code != "room_full" {
		t.Fatalf("got %+v from %d messages", refusal, len(messages))
	}

	if err := guest.Leave(); err != nil {
		t.Fatal(err)
	}
	walk(t, game, p, 136, 30)
	walk(t, game, p, 136, 8)
	expect(t, p, "inn", room.Vec{X: 1.5, Z: 1.5}, "")
}

// withInnDoor returns the maps, with another property in place of the room that the inn's door names, and the config
// with on_demand off.
func withInnDoor(t *testing.T, property string) (fstest.MapFS, world.Options) {
	options, err := config.World(configFile)
	if err != nil {
		t.Fatal(err)
	}
	for name, c := range options.Rooms {
		c.OnDemand, c.Start = false, []string{"the-" + name}
		options.Rooms[name] = c
	}
	files := editedMaps(t, `name="room" value="the-inn"`, property)
	options.Maps = files
	return files, options
}

func TestADoorCreatesNoRoomOfATypeThatIsNotOnDemand(t *testing.T) {
	for _, property := range []string{`name="to" value="inn"`, `name="to" value="inn"/><property name="room" value="@cellar"`} {
		files, options := withInnDoor(t, property)
		game := roomtest.New(t, roomtest.Options{Rooms: options.Rooms, Maps: files})
		game.Join("bob", "inn") // This fills the only inn.
		p := game.Join("ann", "street")
		walk(t, game, p, 136, 8)
		var refusal struct{ Code string }
		messages := p.Messages("@doors.refused")
		if len(messages) != 1 || messages[0].Decode(&refusal) != nil || refusal.Code != "room_not_found" {
			t.Fatalf("with %s, the player is in %q, and got %+v", property, p.Room().ID, refusal)
		}
	}
}

func TestADoorToAMisspeltStartRoomIsAMistake(t *testing.T) {
	_, options := withInnDoor(t, `name="room" value="the-in"`)
	_, err := world.New(options)
	if err == nil || !strings.Contains(err.Error(), `"the-in"`) || !strings.Contains(err.Error(), "under start are: the-inn, the-street") {
		t.Fatalf("got %v", err)
	}
}

// editedMaps returns both maps, with the first occurrence of some text replaced in each.
func editedMaps(t *testing.T, old, edited string) fstest.MapFS {
	files := fstest.MapFS{}
	for _, name := range []string{"street.tmx", "inn.tmj"} {
		data, err := os.ReadFile("testdata/" + name)
		if err != nil {
			t.Fatal(err)
		}
		files[name] = &fstest.MapFile{Data: []byte(strings.Replace(string(data), old, edited, 1))}
	}
	return files
}

func TestAClientCannotJoinAtADoorsSpawnThatItsConfigKeepsBack(t *testing.T) {
	game := roomtest.New(t, roomtest.Options{ConfigFile: configFile})
	err := game.Connect(roomtest.PlayerOptions{ID: "ann"}).Join("street", client.JoinOptions{Spawn: "porch"})
	if err == nil || !strings.Contains(err.Error(), "client_spawns") {
		t.Fatalf("got %v", err)
	}
}

func TestAWorldDoesNotStartOnAMapWithAMistake(t *testing.T) {
	for _, c := range []struct{ old, edited, problem string }{
		{`name="room" value="the-inn"`, `name="to" value="in"`, `door "inn door" (object 3) leads to the room type "in", and there are only: inn, street`},
		{`value="mat"`, `value="rug"`, `leads to the spawn "rug", and room type inn has only: mat`},
		{`name="spawn" value="mat"`, `name="to" value="street"`, `but that room is of type inn`},
		{`name="spawn" value="porch"`, `name="target" value="porch"`, `door "hatch" (object 4) leads nowhere`},
		{`name="spawn" value="porch"`, `name="to" value="street"`, `leads to its own room type`},
		{`name="spawn" value="porch"`, `name="spawn" type="object" value="2"`, `must be a string`},
		{` width="16" height="4"`, ``, `is a point, and must have an area`},
		{`x="24" y="24"`, `x="70" y="24"`, `spawn "default" (object 1) is inside a wall`},
		{`x="136" y="8"`, `x="936" y="8"`, `spawn "porch" (object 2) is inside a wall, or outside the map`},
		{`id="5" name="market"`, `id="5"`, `the zone that is object 5 has no name`},
		{`id="1" type="spawn"`, `id="1" name="gate" type="spawn"`, `client_spawns: "default" is not a name under spawn`},
		{`="orthogonal"`, `="isometric"`, `isometric`},
	} {
		options, err := config.World(configFile)
		if err != nil {
			t.Fatal(err)
		}
		options.Maps = editedMaps(t, c.old, c.edited)
		_, err = world.New(options)
		if err == nil || !strings.HasPrefix(err.Error(), "rooms.street.") || !strings.Contains(err.Error(), c.problem) {
			t.Errorf("with %s: got %v, want %s", c.edited, err, c.problem)
		}
	}
}
