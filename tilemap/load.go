package tilemap

import (
	"cmp"
	"fmt"
	"io/fs"
	"math"

	"github.com/vicinity-runtime/vicinity/tilemap/internal/tiled"
)

// Options say how to read a map. The zero value suits most.
type Options struct {
	// Walls lists the layers and groups that are walls, by name or by a pattern such as "wall*", in any letter case.
	// Each must match something. Without it, they are those whose names contain "collision" or "collide". A layer
	// with a true "collides" property is a wall either way.
	Walls []string
	// Cell is the size of a cell in pixels, for walls that are finer than tiles. It must divide a tile evenly.
	// A cell is never larger than a tile, which is the default.
	Cell float64
	// Scale is the game's units per pixel, for the grid and the objects. The default is 1.
	Scale float64
}

// Map is what was read from a Tiled map. Goroutines may share one, if they only read it and clone its grid.
type Map struct {
	Grid *Grid
	// Objects are those of every object layer, hidden or not, in the order of the file.
	Objects []Object
	// Properties are the map's custom properties. A value is a bool, a float64 for any number, a string, a
	// map[string]any for a class, or a []any for a list. Tiled saves only those members of a class that differ from
	// their defaults.
	Properties map[string]any
	// Layers names every layer and group, in the order of the file.
	Layers []string
	// WallLayers names the layers of which everything is a wall.
	WallLayers []string
	// Warnings describe what was probably meant to be a wall and is not.
	Warnings []string
}

// Load reads a Tiled map, saved as XML or JSON. Its external tilesets and templates must be in fsys too, and its
// images need not be. An error names the file and the reason.
func Load(fsys fs.FS, name string, options Options) (*Map, error) {
	m, err := load(fsys, name, options)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", name, err)
	}
	return m, nil
}

func load(fsys fs.FS, name string, options Options) (*Map, error) {
	scale := cmp.Or(options.Scale, 1)
	if scale < 0 || !finite(scale) {
		return nil, fmt.Errorf("the scale is %v, and must be more than 0", scale)
	}
	source, err := tiled.Read(fsys, name)
	if err != nil {
		return nil, err
	}
	layers, names, err := flattenLayers(source, options.Walls)
	if err != nil {
		return nil, err
	}
	pixels, err := layoutOf(source, layers, options.Cell)
	if err != nil {
		return nil, err
	}
	layout := pixels
	layout.CellWidth, layout.CellHeight = mul(pixels.CellWidth, scale), mul(pixels.CellHeight, scale)
	if err := layout.check(); err != nil {
		return nil, err
	}

	m := &Map{Properties: source.Properties, Layers: names}
	p := newPainter(source, pixels)
	for _, layer := range layers {
		if err := p.paintLayer(layer); err != nil {
			return nil, fmt.Errorf("layer %q: %w", layer.Name, err)
		}
		if layer.wall {
			m.WallLayers = append(m.WallLayers, layer.Name)
		}
		place := translation(layer.offset).then(scaling(scale, scale))
		for _, object := range layer.Objects {
			m.Objects = append(m.Objects, newObject(object, layer.Name, place))
		}
	}
	m.Grid, m.Warnings = gridOf(layout, p.cells), p.warnings()
	return m, nil
}

// layoutOf returns a map's layout, in pixels.
func layoutOf(source *tiled.Map, layers []layer, cell float64) (Layout, error) {
	tiles := Layout{Columns: source.Width, Rows: source.Height, CellWidth: source.TileWidth, CellHeight: source.TileHeight}
	if source.Infinite {
		if err := fitToContents(&tiles, layers); err != nil {
			return Layout{}, err
		}
	}
	if err := tiles.check(); err != nil || cell == 0 {
		return tiles, err
	}
	across, down := max(tiles.CellWidth/cell, 1), max(tiles.CellHeight/cell, 1)
	if cell < 0 || across != math.Floor(across) || down != math.Floor(down) || max(across, down) > maxSide {
		return Layout{}, fmt.Errorf("a cell of %v pixels does not divide a tile of %v x %v evenly", cell, tiles.CellWidth, tiles.CellHeight)
	}
	return Layout{
		Origin:  Cell{tiles.Origin.Column * int(across), tiles.Origin.Row * int(down)},
		Columns: tiles.Columns * int(across), Rows: tiles.Rows * int(down),
		CellWidth: tiles.CellWidth / across, CellHeight: tiles.CellHeight / down,
	}, nil
}

// fitToContents makes an infinite map's layout the smallest that holds all of its tiles and objects.
func fitToContents(tiles *Layout, layers []layer) error {
	around := emptyBox()
	tile := Point{tiles.CellWidth, tiles.CellHeight}
	for _, layer := range layers {
		err := layer.eachTile(tile, func(_ tiled.GID, corner Point) error {
			around.include(corner, corner.add(tile))
			return nil
		})
		if err != nil {
			return fmt.Errorf("layer %q: %w", layer.Name, err)
		}
		for _, source := range layer.Objects {
			object := newObject(source, layer.Name, translation(layer.offset))
			around.include(object.Min, object.Max)
			if object.Shape == "point" {
				around.include(tiles.Center(tiles.CellAt(object.Min))) // On a cell's edge, it needs that cell too.
			}
		}
	}
	if around == emptyBox() {
		return nil
	}
	// Rounding the negated corner down rounds the corner up.
	first, negatedEnd := tiles.CellAt(around.low), tiles.CellAt(around.high.times(-1))
	tiles.Origin, tiles.Columns, tiles.Rows = first, -negatedEnd.Column-first.Column, -negatedEnd.Row-first.Row
	return nil
}
