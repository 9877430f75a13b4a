package objects_test

import (
	"fmt"
	"math"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/fstest"
	"time"

	"github.com/vicinity-runtime/vicinity/client"
	"github.com/vicinity-runtime/vicinity/room"
	"github.com/vicinity-runtime/vicinity/room/roomtest"
)

const yard = `
rooms:
  yard:
    start: [here]
    persistent: true
    bounds: {min: [-50, -50], max: [50, 50]}
    spawn: [0, 0]
    max_speed: 6
    view: {radius: 30}
    objects:
      ball: {at: [[1, 0, 0]], take: anyone, reach: 3, max_speed: 10, props: [color]}
      sword: {at: [0, 0, 1], take: anyone, hold: [0, 1, 0.5]}
      crown: {at: [[2, 0]], take: {role: king}}
      statue: {at: [[20, 0]], take: anyone, reach: 3, remove: {role: king}}
      flower: {spawn: anyone, reach: 5, per_player: 2, max: 3, props: [color]}
      cart: {at: [[-2, 0]], take: anyone, seats: [[0, 1, 1]], hold: [0, 0, 2]}
      ferry: {path: [[0, -2], [40, -2]], speed: 3, pause: 1s, deck: {min: [-2, -2], max: [2, 2]}, reach: 3}
      throne: {at: [[0, 2]], seats: [[0, 1, 0]], ride: {role: king}}
`

type game struct {
	*roomtest.Game
	t *testing.T
}

func configFile(t *testing.T, text string) string {
	file := filepath.Join(t.TempDir(), "config.yaml")
	if err := os.WriteFile(file, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	return file
}

func newGame(t *testing.T, config string) *game {
	return &game{roomtest.New(t, roomtest.Options{ConfigFile: configFile(t, config)}), t}
}

func newGameWith(t *testing.T, config string, rules *room.Type[struct{}]) *game {
	rules.Name = "yard"
	return &game{roomtest.New(t, roomtest.Options{ConfigFile: configFile(t, config), Types: []room.Rules{rules}}), t}
}

// newCellar has a map that is 64 high, with a wall from x = 64 to 80 and a barrel on each side of that. Players start at 24, 24.
func newCellar(t *testing.T, wallLength int, objects string) *game {
	cellar := fmt.Appendf(nil, `{
  "type": "map", "orientation": "orthogonal", "width": 8, "height": 4, "tilewidth": 16, "tileheight": 16, "tilesets": [],
  "layers": [
    {"type": "objectgroup", "name": "collisions", "objects": [{"id": 1, "x": 64, "y": 0, "width": 16, "height": %d}]},
    {"type": "objectgroup", "name": "things", "objects": [
      {"id": 2, "type": "Barrel", "x": 32, "y": 16, "width": 16, "height": 16},
      {"id": 3, "type": "barrel", "x": 90, "y": 24, "point": true}
    ]}
  ]
}`, wallLength)
	file := configFile(t, `
rooms:
  yard:
    start: [here]
    persistent: true
    plane: xy
    map: {file: cellar.tmj, body: 4}
    spawn: [24, 24]
    max_speed: 400
    view: {radius: 200}
    objects: `+objects)
	return &game{roomtest.New(t, roomtest.Options{ConfigFile: file, Maps: fstest.MapFS{"cellar.tmj": {Data: cellar}}}), t}
}

// entity returns the oldest of a kind, as the server has it. A test reads it between steps.
func (g *game) entity(kind string) (found *room.Entity) {
	g.Do("here", func(r *room.Room) {
		for e := range r.Entities() {
			if e.Kind() == kind && found == nil {
				found = e
			}
		}
	})
	return found
}

func (g *game) id(kind string) room.EntityID { return g.entity(kind).ID() }

func (g *game) avatar(p *roomtest.Player) (e *room.Entity) {
	g.Do("here", func(r *room.Room) { e = r.Player(p.ID()).Entity() })
	return e
}

// does fails the test if something that a player has just asked for is refused.
func (g *game) does(p *roomtest.Player, err error) {
	g.t.Helper()
	before := len(p.Errors())
	g.Step(1)
	if err != nil || len(p.Errors()) > before {
		g.t.Fatalf("%s was refused: %v %v", p.ID(), err, p.Errors())
	}
}

func (g *game) isRefused(p *roomtest.Player, err error, code, names string) {
	g.t.Helper()
	before := len(p.Errors())
	g.Step(1)
	if refusals := p.Errors()[before:]; err == nil && len(refusals) == 1 {
		err = refusals[0]
	}
	if e := room.AsError(err); e == nil || e.Code != code || !strings.Contains(e.Message, names) {
		g.t.Errorf("got %v, want %s naming %q", err, code, names)
	}
}

// near checks a position. One with a NaN is near nothing.
func (g *game) near(what string, got, want room.Vec, within float64) {
	g.t.Helper()
	if !(got.Sub(want).Len() <= within) {
		g.t.Fatalf("%s is at %v, not within %v of %v", what, got, within, want)
	}
}

func find(entities []client.Entity, id room.EntityID) client.Entity {
	for _, e := range entities {
		if e.ID == id {
			return e
		}
	}
	return client.Entity{}
}

func TestOneOfTwoWinsTheBallAndLeavesItWhereItStays(t *testing.T) {
	g := newGame(t, yard)
	ada, bob, ball := g.Join("ada", "yard"), g.Join("bob", "yard"), g.id("ball")
	_ = ada.Take(ball)
	g.isRefused(bob, bob.Take(ball), room.CodeTaken, "another player")
	if owner := find(bob.Entities(), ball).Owner; owner != "ada" {
		t.Fatalf("the owner is %q", owner)
	}

	left := room.Vec{X: 3, Y: 1, Z: 2}
	_ = ada.MoveEntity(ball, left, room.Rotation{})
	_ = ada.SetEntityProps(ball, map[string]any{"color": "red"})
	g.does(ada, ada.Release(ball))
	check := func(when string) {
		g.Until("the ball "+when, func() bool { return find(bob.Entities(), ball).ID == ball })
		g.Step(2)
		seen := find(bob.Entities(), ball)
		if seen.Position != left || seen.Owner != "" || string(seen.Props["color"]) != `"red"` {
			t.Fatalf("%s, the ball is %+v", when, seen)
		}
	}
	check("once it is released")
	g.SaveAndRestore("here")
	check("after a live move")
	g.Restart()
	check("after a restart")
	if inView := len(bob.Entities()); inView != 8 {
		t.Fatalf("a restart has left %d entities in view: %+v", inView, bob.Entities())
	}
}

func TestRefusalsNameTheRuleAndChangeNothing(t *testing.T) {
	g := newGame(t, yard)
	ada, bob := g.Join("ada", "yard"), g.Join("bob", "yard")
	g.does(ada, ada.Take(g.id("ball")))
	g.does(ada, ada.SpawnEntity("flower", room.Vec{X: 1}, nil))
	g.does(ada, ada.SpawnEntity("flower", room.Vec{X: 2}, nil))
	g.does(bob, bob.SpawnEntity("flower", room.Vec{X: 3}, map[string]any{"color": 1}))
	g.does(bob, bob.Ride(g.id("cart")))
	g.Advance(4 * time.Second)
	describe := func() (text string) {
		for _, e := range bob.Entities() {
			if e.Kind != "ferry" {
				text += fmt.Sprintln(e.Kind, e.Owner, string(e.Props["color"]), e.Position, e.Parent)
			}
		}
		return text
	}
	before := describe()

	const no = room.CodeNotAllowed
	g.isRefused(ada, ada.Take(g.id("crown")), no, "objects.crown.take of room type yard allows {role:king}")
	g.isRefused(ada, ada.Take(g.id("flower")), no, "objects.flower.take of room type yard allows nobody")
	g.isRefused(ada, ada.Take(g.id("statue")), room.CodeOutOfReach, "objects.statue.reach")
	g.isRefused(ada, ada.Take(bob.Self().ID), no, `no kind "player"`)
	g.isRefused(ada, ada.Take(9999), room.CodeEntityNotFound, "9999")
	g.isRefused(bob, bob.Take(g.id("cart")), no, "cycle")
	g.isRefused(bob, bob.Release(g.id("ball")), no, "only the owner")
	g.isRefused(bob, bob.MoveEntity(g.id("ball"), room.Vec{}, room.Rotation{}), no, "only the owner")
	g.isRefused(bob, bob.SetEntityProps(g.id("ball"), map[string]any{"color": 1}), no, "only the owner")
	g.isRefused(ada, ada.SetEntityProps(g.id("ball"), map[string]any{"color": 1, "size": 2}), no, "objects.ball.props")
	g.isRefused(ada, ada.SetEntityProps(g.id("ball"), map[string]any{"color": strings.Repeat("x", 2000)}), room.CodeTooLarge, "client_props_size")
	g.isRefused(ada, ada.SpawnEntity("ball", room.Vec{}, nil), no, "objects.ball.spawn")
	g.isRefused(ada, ada.SpawnEntity("dragon", room.Vec{}, nil), no, `no kind "dragon"`)
	g.isRefused(ada, ada.SpawnEntity("flower", room.Vec{X: 9}, nil), room.CodeOutOfReach, "objects.flower.reach")
	g.isRefused(ada, ada.SpawnEntity("flower", room.Vec{X: 90}, nil), no, "bounds")
	g.isRefused(ada, ada.SpawnEntity("flower", room.Vec{Y: 1e300}, nil), no, "precision")
	g.isRefused(ada, ada.SpawnEntity("flower", room.Vec{}, nil), no, "objects.flower.per_player")
	g.isRefused(bob, bob.SpawnEntity("flower", room.Vec{}, nil), no, "objects.flower.max")
	g.isRefused(bob, bob.RemoveEntity(g.id("flower")), no, "objects.flower.remove")
	g.isRefused(ada, ada.Ride(g.id("ball")), no, "objects.ball.deck")
	g.isRefused(ada, ada.Ride(g.id("throne")), no, "objects.throne.ride")
	g.isRefused(ada, ada.Ride(g.id("cart")), room.CodeTaken, "objects.cart.seats")
	g.isRefused(ada, ada.Ride(g.id("ferry")), room.CodeOutOfReach, "objects.ferry.reach")
	if after := describe(); after != before {
		t.Fatalf("the room was\n%s\nand is\n%s", before, after)
	}

	g.does(ada, ada.RemoveEntity(g.id("flower")))
	g.does(ada, ada.SpawnEntity("flower", room.Vec{}, nil))
}

func TestOwnedEntityKeepsToItsSpeedAndBounds(t *testing.T) {
	g := newGame(t, yard)
	ada, ball := g.Join("ada", "yard"), g.entity("ball")
	const seconds = 2
	for range seconds * 20 / 4 {
		// Taking it afresh earns no distance.
		g.does(ada, ada.Take(ball.ID()))
		g.does(ada, ada.MoveEntity(ball.ID(), room.Vec{X: 1000}, room.Rotation{}))
		g.Do("here", func(r *room.Room) { r.Player("ada").Entity().Teleport(ball.Position()) })
		g.Step(1)
		g.does(ada, ada.Release(ball.ID()))
	}
	if x := ball.Position().X; x < 10*seconds || x > 1+10.5*(seconds+0.8) {
		t.Fatalf("in %d s at a limit of 10 it has got to %v", seconds, x)
	}
	g.does(ada, ada.Take(ball.ID()))
	for range 100 {
		g.does(ada, ada.MoveEntity(ball.ID(), room.Vec{X: 1000}, room.Rotation{}))
	}
	g.does(ada, ada.MoveEntity(ball.ID(), room.Vec{X: math.NaN()}, room.Rotation{}))
	g.near("the ball", ball.Position(), room.Vec{X: 50}, 1e-9)
	g.near("the ball, as its owner draws it,", find(ada.Smoothed(), ball.ID()).Position, room.Vec{X: 50}, 1e-9)
}

func TestLatePoseOfAFormerOwnerIsIgnored(t *testing.T) {
	g := newGame(t, yard)
	ada, ball := g.Join("ada", "yard"), g.entity("ball")
	g.does(ada, ada.Take(ball.ID()))
	ada.SetNetwork(400*time.Millisecond, 0)
	_ = ada.MoveEntity(ball.ID(), room.Vec{X: 2}, room.Rotation{})
	g.Step(1)
	// She has it again by the time that the pose arrives.
	g.Do("here", func(r *room.Room) {
		ball.SetOwner(nil)
		ball.SetOwner(r.Player("ada"))
	})
	g.Advance(2 * time.Second)
	g.near("the ball", ball.Position(), room.Vec{X: 1}, 0)
}

func TestHeldObjectIsPutDownWhenItsHolderLeaves(t *testing.T) {
	g := newGame(t, yard)
	ada, sword := g.Join("ada", "yard"), g.entity("sword")
	g.does(ada, ada.Take(sword.ID()))
	g.does(ada, ada.Move(room.Vec{X: 2}, room.Rotation{Y: math.Pi / 2}))
	g.near("the sword", sword.Position(), room.Vec{X: 2.5, Y: 1}, 1e-6)
	g.does(ada, ada.Leave())
	g.near("the sword", sword.Position(), room.Vec{X: 2.5}, 1e-6)
	if sword.Owner() != nil || sword.Parent() != nil {
		t.Fatal("the sword is still held")
	}
}

func TestRiderWalksAtItsOwnSpeedAndIsDrawnOnTheDeck(t *testing.T) {
	g := newGame(t, yard)
	ada, bob, ferry := g.Join("ada", "yard"), g.Join("bob", "yard"), g.entity("ferry")
	g.does(ada, ada.Take(g.id("sword")))
	g.does(ada, ada.Ride(ferry.ID()))
	ada.SetNetwork(150*time.Millisecond, 0.05)
	bob.SetNetwork(150*time.Millisecond, 0.05)
	g.Advance(time.Second)

	// With the ferry's 3, this is well over the limit of 6 along the ground.
	place, _ := ada.Offset()
	corrections := len(ada.Events())
	for i := range 36 {
		place.X += []float64{0.28, -0.28}[(i+6)/12%2]
		g.does(ada, ada.Move(place, room.Rotation{}))
	}
	for _, e := range ada.Events()[corrections:] {
		if e.Kind == client.EventCorrect {
			t.Fatalf("an honest rider was corrected for %s", e.Reason)
		}
	}
	g.Advance(time.Second)
	from := ferry.Position()
	for range 40 {
		g.Step(1)
		g.near("the rider, on her screen,", ada.Self().Position.Sub(find(ada.Smoothed(), ferry.ID()).Position), place, 0.011)
		seen := bob.Smoothed()
		g.near("the rider, to a bystander,", find(seen, ada.Self().ID).Position.Sub(find(seen, ferry.ID()).Position), place, 0.011)
	}
	g.near("the ferry", ferry.Position(), from.Add(room.Vec{X: 6}), 1e-6)

	ada.SetNetwork(0, 0)
	g.Advance(time.Second)
	g.does(ada, ada.Move(room.Vec{X: place.X, Z: 2.5}, room.Rotation{}))
	offset, _ := g.avatar(ada).Offset()
	g.near("the rider, who has tried to leave the deck,", offset, room.Vec{X: place.X, Z: 2}, 1e-9)

	g.does(ada, ada.Move(room.Vec{X: place.X, Z: 1}, room.Rotation{}))
	g.does(ada, ada.Release(g.id("sword")))
	g.does(ada, ada.GetOff())
	g.near("the player, on foot,", ada.Self().Position, g.avatar(ada).Position(), 0)
	if g.avatar(ada).Parent() != nil || g.entity("sword").Parent() != ferry {
		t.Fatal("the player should be off the ferry, and the sword on it")
	}
}

func TestPlatformFollowsItsPath(t *testing.T) {
	g := newGame(t, `
rooms:
  yard:
    start: [here]
    objects:
      lift: {path: [[0, 0, 0], [0, 4, 0]], speed: 2, pause: 1s}
      tram: {path: [[0, 0], [3, 0], [3, 4]], speed: 1, loop: true}
`)
	heights := []float64{0, 2, 4, 4, 2, 0, 0, 2, 4, 4, 2, 0}
	for _, height := range heights {
		g.Advance(time.Second)
		g.near("the lift", g.entity("lift").Position(), room.Vec{Y: height}, 1e-6)
	}
	g.Advance(5 * time.Second)
	g.near("the tram", g.entity("tram").Position(), room.Vec{X: 3, Z: 2}, 1e-6)
}

func TestEditedConfigAddsAndRemovesPlacedObjects(t *testing.T) {
	const config = "rooms: {yard: {start: [here], persistent: true, objects: {%s}}}"
	file := configFile(t, fmt.Sprintf(config, "ball: {at: [1, 0], remove: anyone}, rock: {at: [2, 0]}"))
	g := &game{roomtest.New(t, roomtest.Options{ConfigFile: file}), t}
	ada := g.Join("ada", "yard")
	g.does(ada, ada.RemoveEntity(g.id("ball")))
	edited := fmt.Sprintf(config, "ball: {at: [1, 0], remove: anyone}, tree: {at: [3, 0]}")
	if err := os.WriteFile(file, []byte(edited), 0o600); err != nil {
		t.Fatal(err)
	}
	g.Restart()
	g.Step(2)
	if g.entity("ball") != nil || g.entity("rock") != nil || g.entity("tree") == nil {
		t.Fatalf("the room should have only a tree, and has %+v", ada.Entities())
	}
}
