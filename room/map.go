package room

import (
	"iter"
	"slices"

	"github.com/vicinity-runtime/vicinity/tilemap"
)

// Map is a room's own copy of its type's map, whose walls the room can open and close.
//
// The map's X is the room's X. The map's Y is the room's Y if the config's plane is xy, and its Z if that is xz. Walls
// have no height: nothing jumps over one.
type Map struct {
	room   *Room
	loaded *loadedMap
	grid   *tilemap.Grid
	stream wallStream
}

func newMap(r *Room) *Map {
	if r.config.Map == nil {
		return nil
	}
	loaded := r.config.Map.loaded
	m := &Map{room: r, loaded: loaded, grid: loaded.Grid.Clone()}
	m.stream = wallStream{grid: loaded.encoded, changed: m.grid.Changed(), version: m.grid.Version()}
	return m
}

// Map returns the room's map, or nil if its type has none.
func (r *Room) Map() *Map { return r.tileMap }

// Grid returns the room's walls, to ask about sight, free spots and paths, or to open and close cells.
//
// A change by its SetWall is saved with the room, and sent to clients at the end of the tick. A player or a walking
// entity on whom a cell has closed is then moved to the nearest free spot.
func (m *Map) Grid() *tilemap.Grid { return m.grid }

// Objects returns the map's objects of a class, in any letter case, or all of them for "". Do not change their properties.
func (m *Map) Objects(class string) []tilemap.Object {
	if class == "" {
		return slices.Clone(m.loaded.Objects)
	}
	return objectsOf(m.loaded.Map, class)
}

// Properties returns the map's custom properties. They are shared: do not change them.
func (m *Map) Properties() map[string]any { return m.loaded.Properties }

// Point returns where a position is on the map.
func (m *Map) Point(position Vec) tilemap.Point { return m.room.ground.point(position) }

// Position returns where a point of the map is in the room, at a height of 0.
func (m *Map) Position(point tilemap.Point) Vec { return m.room.ground.at(point, Vec{}) }

// InSight reports whether no wall stands between two positions.
func (m *Map) InSight(from, to Vec) bool { return m.grid.Clear(m.Point(from), m.Point(to), 0) }

// SetWalls closes or opens each cell whose centre an object covers, as for a gate.
func (m *Map) SetWalls(object tilemap.Object, wall bool) {
	layout := m.grid.Layout()
	for cell := range cellsUnder(layout, object.Min, object.Max) {
		if object.Contains(layout.Center(cell)) {
			m.grid.SetWall(cell, wall)
		}
	}
}

// cellsUnder yields the cells of a grid that a rectangle touches, row by row.
func cellsUnder(layout tilemap.Layout, low, high tilemap.Point) iter.Seq[tilemap.Cell] {
	first, last, origin := layout.CellAt(low), layout.CellAt(high), layout.Origin
	return func(yield func(tilemap.Cell) bool) {
		for row := max(first.Row, origin.Row); row < min(last.Row+1, origin.Row+layout.Rows); row++ {
			for column := max(first.Column, origin.Column); column < min(last.Column+1, origin.Column+layout.Columns); column++ {
				if !yield(tilemap.Cell{Column: column, Row: row}) {
					return
				}
			}
		}
	}
}

func (m *Map) cellSize() float64 {
	layout := m.grid.Layout()
	return max(layout.CellWidth, layout.CellHeight)
}

// freeSpotCells is how far a body that is in a wall is moved at most.
const freeSpotCells = 32

// freeSpot returns a position if a body fits there, and else the nearest where it does. With none near, ok is false.
func (m *Map) freeSpot(at Vec, radius float64) (spot Vec, ok bool) {
	if m.grid.Fits(m.Point(at), radius) {
		return at, true
	}
	point, ok := m.grid.Nearest(m.Point(at), radius, radius+freeSpotCells*m.cellSize())
	if !ok {
		return at, false
	}
	return m.room.ground.at(point, at), true
}

// spawnTries is how often a place in a spawn area is drawn, before the last is moved out of its wall.
const spawnTries = 32

// spawnIn draws a place in a spawn area where a player fits.
func (r *Room) spawnIn(name string) Vec {
	area, m := r.config.Spawn[name], r.tileMap
	if m == nil {
		return area.random(r.rand)
	}
	var object tilemap.Object
	if objects := m.loaded.spawns[name]; len(objects) > 0 {
		object = objects[r.rand.IntN(len(objects))]
		area = r.ground.box(object.Min, object.Max)
	}
	fillsBox := object.Shape == "" || object.Shape == "point" || object.Shape == "polyline"
	var at Vec
	for range spawnTries {
		at = area.random(r.rand)
		point := m.Point(at)
		if (fillsBox || object.Contains(point)) && m.grid.Fits(point, r.config.Map.Body) {
			return at
		}
	}
	at, _ = m.freeSpot(at, r.config.Map.Body)
	return at
}

// standingPlace returns the nearest position to at where a player may be, and whether there is one.
func (r *Room) standingPlace(at Vec) (Vec, bool) {
	at, _ = r.confine(at)
	if !r.config.fits(at) || r.tileMap == nil {
		return at, r.config.fits(at)
	}
	return r.tileMap.freeSpot(at, r.config.Map.Body)
}

// inZone reports whether a position is in a zone. One that comes from the map has the shape of its objects.
func (r *Room) inZone(z zone, at Vec) bool {
	if !r.ground.contains(z.box, at) {
		return false
	}
	if r.tileMap == nil || r.tileMap.loaded.zones[z.name] == nil {
		return true
	}
	point := r.ground.point(at)
	return slices.ContainsFunc(r.tileMap.loaded.zones[z.name], func(object tilemap.Object) bool { return object.Contains(point) })
}

func (g ground) point(v Vec) tilemap.Point {
	a, b, _ := g.split(v)
	return tilemap.Point{X: a, Y: b}
}

// at returns the position over a point of the map, at the height of another position.
func (g ground) at(point tilemap.Point, other Vec) Vec {
	if g.xy {
		return Vec{point.X, point.Y, other.Z}
	}
	return Vec{point.X, other.Y, point.Y}
}

func (g ground) box(low, high tilemap.Point) Box { return Box{g.at(low, Vec{}), g.at(high, Vec{})} }
