package aoi

import (
	"errors"
	"fmt"
	"math"
)

// Cells is the map of a Space whose index is ninegrid. Cells are counted from the minimum of the
// bounds: id = row × columns + column, with columns along x.
type Cells struct{ grid *ninegrid }

// Cells returns the map of cells, and false unless the index is ninegrid.
func (s *Space) Cells() (Cells, bool) {
	g, ok := s.lister.index.(*ninegrid)
	return Cells{g}, ok
}

// Size returns how many columns and rows there are.
func (c Cells) Size() (columns, rows int) { return int(c.grid.cols), int(c.grid.rows) }

// At returns the cell of a position. One outside the bounds belongs to the nearest cell.
func (c Cells) At(at Vec) (int, error) {
	if !at.valid() {
		return 0, badPosition(at)
	}
	k := c.grid.keyAt(c.grid.config.level(at))
	return int(k.row*c.grid.cols + k.col), nil
}

// Neighbours appends, in order, the up to eight cells around a cell. An unknown cell has none.
func (c Cells) Neighbours(id int, into []int) []int {
	own, ok := c.grid.keyOf(id)
	w := c.grid.nine(own)
	for row := w.min.row; ok && row <= w.max.row; row++ {
		for col := w.min.col; col <= w.max.col; col++ {
			if (cellKey{col, row}) != own {
				into = append(into, int(row*c.grid.cols+col))
			}
		}
	}
	return into
}

// Entities appends the entities that were in a cell at the last Update.
func (c Cells) Entities(id int, into []Entity) []Entity {
	if k, ok := c.grid.keyOf(id); ok && c.grid.cells[k] != nil {
		return append(into, c.grid.cells[k].members...)
	}
	return into
}

// ninegrid shows a sensor its own cell and the eight around it.
type ninegrid struct {
	cellMap
	config     Config
	origin     Vec
	side       float64
	cols, rows int64
}

func newNinegrid(c Config) (Index, error) {
	lo, hi, side := c.level(c.Min), c.level(c.Max), c.cellSize(1)
	if !lo.valid() || !hi.valid() || hi.X <= lo.X || hi.Y <= lo.Y {
		return nil, fmt.Errorf("aoi: ninegrid needs bounds with an area on the ground, not %v to %v", c.Min, c.Max)
	}
	if side == 0 {
		return nil, errors.New("aoi: ninegrid needs a cell size or a radius")
	}
	cols, rows := max(math.Ceil((hi.X-lo.X)/side), 1), max(math.Ceil((hi.Y-lo.Y)/side), 1)
	if cols*rows > math.MaxInt32 {
		return nil, fmt.Errorf("aoi: ninegrid would have %v cells, over the limit of %d; use a larger cell size", cols*rows, math.MaxInt32)
	}
	return &ninegrid{config: c, origin: lo, side: side, cols: int64(cols), rows: int64(rows)}, nil
}

func (*ninegrid) Exact() bool { return false }

func (g *ninegrid) Place(e Entity, at Vec) { g.put(e, g.keyAt(at)) }

func (g *ninegrid) Watch(id Sensor, at Vec, _ Range) bool {
	w := g.nine(g.keyAt(at))
	if g.subscribed(id, w) {
		return g.news(id)
	}
	g.subscribe(id, w, nil)
	return true
}

func (g *ninegrid) keyAt(at Vec) cellKey {
	return g.clamp(squareAt(at.X-g.origin.X, at.Y-g.origin.Y, g.side))
}

func (g *ninegrid) keyOf(id int) (cellKey, bool) {
	n := int64(id)
	return cellKey{n % g.cols, n / g.cols}, n >= 0 && n < g.cols*g.rows
}

func (g *ninegrid) nine(k cellKey) window {
	w := windowAround(k, 1)
	return window{g.clamp(w.min), g.clamp(w.max)}
}

func (g *ninegrid) clamp(k cellKey) cellKey {
	return cellKey{min(max(k.col, 0), g.cols-1), min(max(k.row, 0), g.rows-1)}
}
