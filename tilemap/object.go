package tilemap

import (
	"strings"

	"github.com/vicinity-runtime/vicinity/tilemap/internal/tiled"
)

// Object is something placed on one of a map's object layers, such as a spawn, a zone or a door. It has what it
// inherits from its template and its tile. Its positions are in the grid's units, with offsets, alignment and rotation
// applied.
type Object struct {
	// ID is unique in the map. A property that refers to an object holds its ID.
	ID    int    `json:"id"`
	Name  string `json:"name"`
	Class string `json:"class"`
	Layer string `json:"layer"`
	// Shape is "point", "rectangle", "ellipse", "capsule", "polygon", "polyline" or "tile". Text is a rectangle.
	Shape string `json:"shape"`
	// Min and Max are the corners of the smallest upright rectangle around the object.
	Min Point `json:"min"`
	Max Point `json:"max"`
	// Points are those of a polygon or a polyline.
	Points []Point `json:"points,omitempty"`
	// Properties are as a [Map]'s.
	Properties map[string]any `json:"properties,omitempty"`

	area []figure
}

// HasClass reports whether the object is of a class. Letter case, and spaces around either name, do not count.
func (o Object) HasClass(class string) bool {
	return strings.EqualFold(strings.TrimSpace(o.Class), strings.TrimSpace(class))
}

// Center returns the point halfway between Min and Max.
func (o Object) Center() Point { return o.Min.add(o.Max).times(0.5) }

// Contains reports whether the object's shape covers p. A point and a polyline cover nothing.
func (o Object) Contains(p Point) bool {
	for i := range o.area {
		if o.area[i].contains(p) {
			return true
		}
	}
	return false
}

// newObject describes an object. place takes the pixels of its layer to the grid's units.
func newObject(source *tiled.Object, layer string, place affine) Object {
	o := Object{ID: source.ID, Name: source.Name, Class: source.Class, Layer: layer, Properties: source.Properties}
	place = placement(source).then(place)
	shape, area, points := outline(source)
	o.Shape, o.area = shape, transformed(area, place)
	around := emptyBox()
	for _, p := range points {
		o.Points = append(o.Points, place.apply(p))
	}
	around.include(o.Points...)
	for _, f := range o.area {
		b := f.bounds()
		around.include(b.low, b.high)
	}
	if len(points) == 0 && len(area) == 0 {
		around.include(place.origin)
	}
	o.Min, o.Max = around.low, around.high
	return o
}

// placement takes an object's own coordinates to its layer's.
func placement(o *tiled.Object) affine {
	return rotation(o.Rotation.Value).then(translation(Point{o.X, o.Y}))
}

// outline returns an object's shape in its own coordinates.
func outline(o *tiled.Object) (shape string, area []figure, points []Point) {
	size := Point{o.Width.Value, o.Height.Value}
	switch {
	case o.Tile != nil:
		whole := rectangle(Point{}, Point{o.Tile.Width, o.Tile.Height})
		return "tile", transformed([]figure{whole}, objectPicture(o)), nil
	case o.GID != 0: // Its tileset is missing, so it has the usual alignment.
		return "tile", []figure{rectangle(Point{0, -size.Y}, Point{size.X, 0})}, nil
	case len(o.Polygon) > 0:
		points = convertPoints(o.Polygon)
		return "polygon", []figure{{corners: points}}, points
	case len(o.Polyline) > 0:
		return "polyline", nil, convertPoints(o.Polyline)
	case bool(o.Point) || size == Point{}:
		return "point", nil, nil
	case bool(o.Ellipse):
		return "ellipse", []figure{ellipse(size.times(0.5), size.X/2, size.Y/2)}, nil
	case bool(o.Capsule):
		return "capsule", capsule(size), nil
	default:
		return "rectangle", []figure{rectangle(Point{}, size)}, nil
	}
}

func convertPoints(source []tiled.Point) []Point {
	points := make([]Point, len(source))
	for i, p := range source {
		points[i] = Point(p)
	}
	return points
}

// alignments says which point of a tile object is at its position, as a share of its size.
var alignments = map[string]Point{
	"topleft": {0, 0}, "top": {0.5, 0}, "topright": {1, 0},
	"left": {0, 0.5}, "center": {0.5, 0.5}, "right": {1, 0.5},
	"bottomleft": {0, 1}, "bottom": {0.5, 1}, "bottomright": {1, 1},
}

// objectPicture takes the pixels of a tile object's picture to the object's own coordinates.
func objectPicture(o *tiled.Object) affine {
	anchor, ok := alignments[o.Tile.Tileset.ObjectAlignment]
	if !ok {
		anchor = alignments["bottomleft"]
	}
	size := Point{o.Width.Value, o.Height.Value}
	bottomLeft := Point{mul(-anchor.X, size.X), mul(1-anchor.Y, size.Y)}
	return picture(o.Tile, o.GID, size).then(translation(bottomLeft))
}

// picture takes the pixels of a tile's picture to where Tiled draws them: at some size, flipped as the gid says, and
// with the bottom left corner at 0,0.
func picture(tile *tiled.Tile, gid tiled.GID, size Point) affine {
	scale := Point{1, 1}
	if tile.Width > 0 && tile.Height > 0 {
		scale = Point{size.X / tile.Width, size.Y / tile.Height}
	}
	if tile.Tileset.FillMode == "preserve-aspect-fit" {
		least := min(scale.X, scale.Y)
		scale = Point{least, least}
	}
	a := translation(Point{tile.Width, tile.Height}.times(-0.5)).then(scaling(scale.X, scale.Y))
	if gid&tiled.FlippedDiagonally != 0 {
		a = a.then(affine{xAxis: Point{0, 1}, yAxis: Point{1, 0}})
		size = Point{size.Y, size.X}
	}
	if gid&tiled.FlippedHorizontally != 0 {
		a = a.then(scaling(-1, 1))
	}
	if gid&tiled.FlippedVertically != 0 {
		a = a.then(scaling(1, -1))
	}
	offset := Point{mul(tile.Tileset.TileOffset.X, scale.X), mul(tile.Tileset.TileOffset.Y, scale.Y)}
	return a.then(translation(Point{size.X, -size.Y}.times(0.5).add(offset)))
}
