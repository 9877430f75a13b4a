package tilemap

import (
	"math/bits"
	"sync/atomic"
)

// Grid is a rectangle of cells, each free or a wall. Everything outside it is a wall.
//
// A grid belongs to one goroutine. Others each take a [Grid.Clone].
type Grid struct {
	layout Layout
	// skin is a length too small to see, and far larger than a rounding error. A body may overlap a wall by about this
	// much, so that one which touches a wall, or exactly fills a corridor, is not taken to be stuck.
	skin float64

	// original is shared with the grid's clones, and never changes. current is original itself, or, while any
	// cells differ, this grid's own copy.
	original, current *walls
	differences       int
	// version counts changes, so that a walker can tell when its route is out of date.
	version uint64

	planner planner
	// The rest is memory that Path reuses.
	search search
	turns  []xy
	path   []Point
}

// walls is one arrangement of walls, with what searches have worked out about it.
type walls struct {
	bitmap
	// lattices is replaced and never changed, so that grids on different goroutines share it without waiting.
	lattices atomic.Pointer[[]*lattice]
}

// NewGrid builds a grid, asking wall about each cell. With a nil function, every cell is free.
func NewGrid(layout Layout, wall func(Cell) bool) (*Grid, error) {
	if err := layout.check(); err != nil {
		return nil, err
	}
	cells := newBitmap(layout.Columns, layout.Rows)
	for y := range layout.Rows {
		for x := range layout.Columns {
			if wall != nil && wall(Cell{layout.Origin.Column + x, layout.Origin.Row + y}) {
				cells.flip(x, y)
			}
		}
	}
	return gridOf(layout, cells), nil
}

func gridOf(layout Layout, cells bitmap) *Grid {
	w := &walls{bitmap: cells}
	return &Grid{layout: layout, skin: mul(min(layout.CellWidth, layout.CellHeight), 0x1p-16), original: w, current: w}
}

// Clone returns a grid with the same walls, which can be changed and searched on its own. It shares the original's
// memory until a cell is changed, which costs one bit for each cell.
//
// Several goroutines may clone a grid at once, as long as none calls its SetWall.
func (g *Grid) Clone() *Grid {
	clone := &Grid{layout: g.layout, skin: g.skin, original: g.original, current: g.original, differences: g.differences}
	if g.differences > 0 {
		clone.current = &walls{bitmap: g.current.clone()}
	}
	return clone
}

// Layout returns the grid's place and size.
func (g *Grid) Layout() Layout { return g.layout }

// Wall reports whether a cell is a wall.
func (g *Grid) Wall(c Cell) bool {
	return g.current.wall(c.Column-g.layout.Origin.Column, c.Row-g.layout.Origin.Row)
}

// SetWall closes or opens a cell, and reports whether that changed it. A cell outside the grid stays a wall.
func (g *Grid) SetWall(c Cell, wall bool) bool {
	x, y := c.Column-g.layout.Origin.Column, c.Row-g.layout.Origin.Row
	if !g.current.contains(x, y) || g.current.wall(x, y) == wall {
		return false
	}
	if g.differences == 0 {
		g.current = &walls{bitmap: g.original.clone()}
	}
	g.current.flip(x, y)
	g.current.lattices.Store(nil)
	g.version++
	if g.original.wall(x, y) == wall {
		g.differences--
	} else {
		g.differences++
	}
	if g.differences == 0 {
		g.current = g.original
	}
	return true
}

// Version counts the changes that SetWall has made to this grid. What is drawn or worked out from the walls is
// current for as long as it stays the same.
func (g *Grid) Version() uint64 { return g.version }

// Changed returns the cells that differ from the grid as it was loaded, built or decoded, row by row. They are all
// that need be saved of it.
func (g *Grid) Changed() []Cell {
	var cells []Cell
	for y := 0; len(cells) < g.differences; y++ {
		original := g.original.line(y)
		for i, word := range g.current.line(y) {
			for differing := word ^ original[i]; differing != 0; differing &= differing - 1 {
				x := i*64 + bits.TrailingZeros64(differing) - 1
				cells = append(cells, Cell{g.layout.Origin.Column + x, g.layout.Origin.Row + y})
			}
		}
	}
	return cells
}

func (g *Grid) inWall(p Point) bool {
	return g.current.wall(g.layout.columnAt(p.X), g.layout.rowAt(p.Y))
}
