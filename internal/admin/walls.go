package admin

import (
	"bytes"
	"context"
	"image"
	"image/color"
	"image/png"

	"github.com/vicinity-runtime/vicinity/room"
	"github.com/vicinity-runtime/vicinity/tilemap"
)

// wallsPicture is a room's walls, with a pixel for each cell. At one bit a pixel, even the largest map fits in a call between nodes.
type wallsPicture struct {
	// Area is the part of the room that the picture covers.
	Area room.Box `json:"area"`
	PNG  []byte   `json:"png"`
}

// wallsVersion returns a number that changes with the room's walls, or nil if it has no map.
func wallsVersion(r *room.Room) *uint64 {
	if r.Map() == nil {
		return nil
	}
	return new(r.Map().Grid().Version())
}

// drawWalls holds up the room only to copy its cells, and draws them afterwards.
func (a *Admin) drawWalls(ctx context.Context, id string) (*wallsPicture, error) {
	var picture wallsPicture
	var grid *tilemap.Grid
	err := a.World.Do(ctx, id, func(r *room.Room) error {
		m := r.Map()
		if m == nil {
			return badRequest("room %q has no map", id)
		}
		grid = m.Grid().Clone()
		low, high := grid.Layout().Bounds()
		picture.Area = room.Box{Min: m.Position(low), Max: m.Position(high)}
		return nil
	})
	if err != nil {
		return nil, err
	}
	layout := grid.Layout()
	palette := color.Palette{color.Transparent, color.RGBA{R: 0x3d, G: 0x53, B: 0x69, A: 0xff}}
	cells := image.NewPaletted(image.Rect(0, 0, layout.Columns, layout.Rows), palette)
	for y := range layout.Rows {
		for x := range layout.Columns {
			if grid.Wall(tilemap.Cell{Column: layout.Origin.Column + x, Row: layout.Origin.Row + y}) {
				cells.SetColorIndex(x, y, 1)
			}
		}
	}
	var encoded bytes.Buffer
	err = png.Encode(&encoded, cells)
	picture.PNG = encoded.Bytes()
	return &picture, err
}
