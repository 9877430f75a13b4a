package room

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/vicinity-runtime/vicinity/tilemap"
)

// MapConfig names a room type's map. The map gives it walls, and also the bounds, spawns and zones that its config does
// not set.
type MapConfig struct {
	// File is a map saved by Tiled. It is empty for a map that Config.WithMap was given.
	File string `yaml:"file"`
	// Walls, Cell and Scale are as in tilemap.Options.
	Walls []string `yaml:"walls"`
	Cell  float64  `yaml:"cell"`
	Scale float64  `yaml:"scale"`
	// Body is the radius with which a player meets walls, in the game's units. Other entities start with it too.
	Body float64 `yaml:"body"`
	// SearchBudget is the work that one tick may spend on routes, as in tilemap.Grid.Plan; 0 means 100,000.
	SearchBudget int `yaml:"search_budget"`

	loaded *loadedMap
}

// maxBodyCells bounds a body's radius, since each test of a move looks at the cells under it.
const maxBodyCells = 16

// loadedMap is what all rooms of a type share of their map. It never changes.
type loadedMap struct {
	*tilemap.Map
	// encoded is the grid as clients get it.
	encoded []byte
	// spawns and zones are the objects behind those areas of the config that came from the map, by name.
	spawns, zones map[string][]tilemap.Object
}

// Loaded returns the map as it was read or given to Config.WithMap, or nil if it has yet to be. It is for code that
// looks at a config before there is a room; in a room, use [Room.Map]. The map is shared: do not change it.
func (m *MapConfig) Loaded() *tilemap.Map {
	if m == nil || m.loaded == nil {
		return nil
	}
	return m.loaded.Map
}

// awaitsMap reports whether a map has yet to add its bounds, spawns and zones.
func (cfg *Config) awaitsMap() bool { return cfg.Map != nil && cfg.Map.loaded == nil }

// WithMap returns the config with a map's walls. The map also gives the bounds, unless they are set, and a spawn or a
// zone for each object of the class "spawn" or "zone", unless the config has one of that name.
//
// A world calls it for a map that Map.File names. Call it yourself for one that is built in code, after setting Plane,
// and do not change the map afterwards. An error is a *ConfigError.
func (cfg Config) WithMap(m *tilemap.Map) (Config, error) {
	settings := *cmp.Or(cfg.Map, &MapConfig{})
	fail := func(err error) (Config, error) {
		if settings.File != "" {
			err = fmt.Errorf("%s: %w", settings.File, err)
		}
		return Config{}, &ConfigError{Key: []string{"map"}, Problem: err.Error()}
	}
	if m == nil || m.Grid == nil {
		return fail(errors.New("the map has no grid"))
	}
	g := groundOf(cfg.Plane)
	if cfg.Bounds == nil {
		cfg.Bounds = new(g.box(m.Grid.Layout().Bounds()))
	}
	loaded := &loadedMap{Map: m, encoded: m.Grid.Encode()}
	cfg.Spawn, loaded.spawns = g.addAreas(cfg.Spawn, objectsOf(m, "spawn"), "default")
	cfg.Zones, loaded.zones = g.addAreas(cfg.Zones, objectsOf(m, "zone"), "")
	settings.loaded = loaded
	cfg.Map = &settings
	if err := cfg.checkPlaces(); err != nil {
		return fail(err)
	}
	return cfg, nil
}

// objectsOf returns the objects of a class, in any letter case.
func objectsOf(m *tilemap.Map, class string) (objects []tilemap.Object) {
	for _, object := range m.Objects {
		if object.HasClass(class) {
			objects = append(objects, object)
		}
	}
	return objects
}

// addAreas returns a config's own areas, and the box around the objects of each other name. It returns those objects too.
func (g ground) addAreas(own map[string]Box, objects []tilemap.Object, unnamed string) (map[string]Box, map[string][]tilemap.Object) {
	byName := map[string][]tilemap.Object{}
	for _, object := range objects {
		name := cmp.Or(strings.TrimSpace(object.Name), unnamed)
		if _, set := own[name]; !set {
			byName[name] = append(byName[name], object)
		}
	}
	areas := map[string]Box{}
	maps.Copy(areas, own)
	for name, parts := range byName {
		low, high := parts[0].Min, parts[0].Max
		for _, part := range parts {
			low = tilemap.Point{X: min(low.X, part.Min.X), Y: min(low.Y, part.Min.Y)}
			high = tilemap.Point{X: max(high.X, part.Max.X), Y: max(high.Y, part.Max.Y)}
		}
		areas[name] = g.box(low, high)
	}
	return areas, byName
}

// checkPlaces finds the spawns and zones that the map makes useless.
func (cfg *Config) checkPlaces() error {
	g, loaded := groundOf(cfg.Plane), cfg.Map.loaded
	for _, name := range slices.Sorted(maps.Keys(loaded.zones)) {
		for _, object := range loaded.zones[name] {
			switch {
			case name == "":
				return fmt.Errorf("the zone that is object %d has no name", object.ID)
			case object.Shape == "point" || object.Shape == "polyline":
				return fmt.Errorf("zone %q (object %d) is a %s, and must have an area", name, object.ID, object.Shape)
			}
		}
	}
	for _, name := range slices.Sorted(maps.Keys(cfg.Spawn)) {
		for _, object := range loaded.spawns[name] {
			if allWalls(loaded.Grid, object.Min, object.Max) {
				return fmt.Errorf("spawn %q (object %d) is inside a wall, or outside the map", name, object.ID)
			}
		}
		if area := cfg.Spawn[name]; allWalls(loaded.Grid, g.point(area.Min), g.point(area.Max)) {
			return fmt.Errorf("the config's spawn %q is inside a wall, or outside the map", name)
		}
	}
	return nil
}

// allWalls reports whether a rectangle, which may be a point, has no part in a free cell.
func allWalls(grid *tilemap.Grid, low, high tilemap.Point) bool {
	layout := grid.Layout()
	// An area that ends on a cell's edge has no part in the cell beyond.
	const inset = 1e-6
	high.X, high.Y = max(low.X, high.X-inset*layout.CellWidth), max(low.Y, high.Y-inset*layout.CellHeight)
	for cell := range cellsUnder(layout, low, high) {
		if !grid.Wall(cell) {
			return false
		}
	}
	return true
}

func (cfg Config) validateMap(c *checker) {
	m := cfg.Map
	if m == nil {
		return
	}
	c.need(m.File != "" || m.loaded != nil, []string{"map"}, "needs a file")
	within(c, m.Cell, 0, 10_000, "map", "cell")
	within(c, m.Scale, 0, 10_000, "map", "scale")
	within(c, m.Body, 0, maxLength, "map", "body")
	within(c, m.SearchBudget, 0, 100_000_000, "map", "search_budget")
	if m.loaded != nil {
		most := largestBody(m.loaded.Grid.Layout())
		c.need(m.Body <= most, []string{"map", "body"}, "is %v, and must be at most %d cells, which is %v after scale", m.Body, maxBodyCells, most)
	}
}

func largestBody(layout tilemap.Layout) float64 {
	return maxBodyCells * min(layout.CellWidth, layout.CellHeight)
}
