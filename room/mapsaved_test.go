package room_test

import (
	"os"
	"testing"

	"github.com/vicinity-runtime/vicinity/room"
	"github.com/vicinity-runtime/vicinity/room/roomtest"
	"github.com/vicinity-runtime/vicinity/tilemap"
)

// specOn describes a room on a map, or on none.
func specOn(t *testing.T, m *tilemap.Map) room.Spec {
	cfg := room.DefaultConfig()
	if m != nil {
		onMap(t, m, 40)(&cfg)
	}
	return room.Spec{Rules: &rules{Name: "test"}, Config: cfg, Limits: room.DefaultLimits(), TickRate: 20, Env: strict{}, Permanent: true}
}

func TestARoomHasFormatTwoOnlyOnceItHasChangedCellsBodiesOrWalks(t *testing.T) {
	for name, c := range map[string]struct {
		change func(r *room.Room, wolf *room.Entity)
		format int
	}{
		"nothing": {func(*room.Room, *room.Entity) {}, 1},
		"a cell":  {func(r *room.Room, _ *room.Entity) { r.Map().Grid().SetWall(tilemap.Cell{}, true) }, 2},
		"a body":  {func(_ *room.Room, wolf *room.Entity) { must(t, wolf.SetBody(1)) }, 2},
		"a walk":  {func(_ *room.Room, wolf *room.Entity) { wolf.WalkTo(xz(75, 15)) }, 2},
	} {
		d, err := room.NewDriver(specOn(t, drawn(t, yard...)))
		must(t, err)
		must(t, d.Do(func(r *room.Room) error {
			c.change(r, r.Spawn("wolf", xz(15, 15)))
			return nil
		}))
		equal(t, "the format with "+name, savedFormat(t, d), c.format)
	}
}

// The fixture is a room on the yard. It has opened the cell at 4,1 and closed that at 0,9. Entity 1, with a
// body of 4, is on its way from 15,15 to 75,15, and entity 2 follows it at a distance of 12.
func TestASavedRoomOpensOnItsMapHoweverThatWasEdited(t *testing.T) {
	data, err := os.ReadFile("testdata/map-format-2.json")
	must(t, err)
	finer, err := tilemap.NewGrid(tilemap.Layout{Columns: 20, Rows: 20, CellWidth: 5, CellHeight: 5}, nil)
	must(t, err)
	for name, c := range map[string]struct {
		edited  *tilemap.Map
		changed []tilemap.Cell
	}{
		"not at all": {drawn(t, yard...), []tilemap.Cell{{Column: 4, Row: 1}, {Column: 0, Row: 9}}},
		"smaller, with the gate open and a wall on the walker": {drawn(t, "....#....", ".#.......", "........."), nil},
		"with other cells": {&tilemap.Map{Grid: finer}, nil},
		"away":             {nil, nil},
	} {
		d, err := room.Reopen(specOn(t, c.edited), data)
		must(t, err)
		for range 100 {
			d.Step()
		}
		must(t, d.Do(func(r *room.Room) error {
			if r.Map() != nil {
				equal(t, name+": the changed cells", r.Map().Grid().Changed(), c.changed)
			}
			equal(t, name+": the walker's body", r.Entity(1).Body(), 4)
			equal(t, name+": the walker", r.Entity(1).Position(), xz(75, 15))
			equal(t, name+": the follower is near", r.Entity(2).Position().Sub(xz(75, 15)).Len() <= 12, true)
			return nil
		}))
	}
}

func TestAPlayersSavedPlaceIsMovedOutOfANewWall(t *testing.T) {
	cfg := room.DefaultConfig()
	cfg.Persistent, cfg.Start = true, []string{"here"}
	onMap(t, drawn(t, "......", "......"), 0)(&cfg)
	rooms := map[string]room.Config{"test": cfg}
	game := roomtest.New(t, roomtest.Options{Rooms: rooms})
	p := game.Join("ann", "test")
	must(t, p.Move(xz(12, 5), room.Rotation{}))
	game.Step(2)

	onMap(t, drawn(t, ".#....", ".#...."), 0)(&cfg)
	rooms["test"] = cfg
	game.Restart()
	game.Step(10)
	closeTo(t, "the player", p.Self().Position, xz(10-body, 5), 0.01)
	equal(t, "the client has the new wall", p.Walls().Wall(tilemap.Cell{Column: 1}), true)
}
