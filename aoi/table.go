package aoi

import (
	"math"
	"math/bits"
)

const (
	// smallTable is the most points that are cheaper to measure than to sort into cells.
	smallTable = 64
	// Cells are narrow because a row's cells are contiguous: more columns cost a search nothing.
	colsPerRow = 4
	// A table makes its cells smaller, up to maxFineness times, until a point shares its cell with
	// about this many. That balances the cost per row of a search against the cost per point.
	idealCrowd  = 12
	maxFineness = 16
	// From this fineness on, a search follows the outline of its ring instead of taking a square.
	crowded = 1.5
)

// span is a run of slots.
type span struct{ from, to uint32 }

// table counting-sorts points into slots by cell, row after row. The cells wrap around like a torus
// of two to four cells a point, so memory follows the points and not the map; distant points that
// share a cell are told apart by whoever measures them.
type table struct {
	size             uint32
	min, max         Vec     // of the points
	perX, perY       float64 // cells per unit of length
	lastCol, lastRow int64   // before wrapping
	cols, rows       int64   // of the torus; powers of two
	fineness         float64 // rows per radius
	wanted           float64 // the fineness of the next build
	pad              float64 // more than any rounding in finding a cell
	start            []uint32
	slots            []uint32
}

// build files points for searches of about radius, and returns the slot of each.
func (t *table) build(points []Vec, radius float64) []uint32 {
	t.size, t.slots = uint32(len(points)), resized(t.slots, len(points))
	if len(points) <= smallTable {
		t.fineness = 1
		for i := range t.slots {
			t.slots[i] = uint32(i)
		}
		return t.slots
	}
	t.measure(points)
	// The crowd that one count finds steers the next, which comes at once if this one was far off.
	for range 2 {
		t.fineness = max(t.wanted, 1)
		t.layOut(radius)
		crowd := t.count(points)
		t.wanted = min(max(t.fineness*math.Sqrt(crowd/idealCrowd), 1), maxFineness)
		if t.wanted < 2*t.fineness && t.fineness < 2*t.wanted {
			break
		}
	}
	start, slots := t.start, t.slots
	sum := uint32(0)
	for i, count := range start {
		sum += count
		start[i] = sum
	}
	for i, cell := range slots {
		start[cell]--
		slots[i] = start[cell]
	}
	return slots
}

// count puts each point's cell in slots and each cell's size in start, and returns how many others
// share the cell of the average point.
func (t *table) count(points []Vec) float64 {
	t.start = resized(t.start, int(t.cols*t.rows)+1)
	start, slots := t.start, t.slots[:len(points)]
	clear(start)
	sharing := int64(0)
	for i := range points {
		col, row := int64((points[i].X-t.min.X)*t.perX), int64((points[i].Y-t.min.Y)*t.perY)
		cell := row&(t.rows-1)*t.cols + col&(t.cols-1)
		slots[i] = uint32(cell)
		sharing += int64(start[cell])
		start[cell]++
	}
	return 2 * float64(sharing) / float64(len(points))
}

func (t *table) measure(points []Vec) {
	lo, hi := points[0], points[0]
	for i := range points {
		p := &points[i]
		if p.X < lo.X || p.Y < lo.Y || p.Z < lo.Z || p.X > hi.X || p.Y > hi.Y || p.Z > hi.Z {
			lo = Vec{min(lo.X, p.X), min(lo.Y, p.Y), min(lo.Z, p.Z)}
			hi = Vec{max(hi.X, p.X), max(hi.Y, p.Y), max(hi.Z, p.Z)}
		}
	}
	t.min, t.max = lo, hi
	t.pad = (hi.X-lo.X+hi.Y-lo.Y)*1e-14 + 1e-15
}

func (t *table) layOut(radius float64) {
	t.perY = t.fineness / max(radius, minCell)
	t.perX = t.perY * colsPerRow
	t.lastCol, t.lastRow = int64((t.max.X-t.min.X)*t.perX), int64((t.max.Y-t.min.Y)*t.perY)
	colBits, rowBits := bits.Len64(uint64(t.lastCol)), bits.Len64(uint64(t.lastRow))
	for colBits+rowBits > bits.Len32(t.size)+1 {
		if colBits > rowBits+1 {
			colBits--
		} else {
			rowBits--
		}
	}
	t.cols, t.rows = 1<<colBits, 1<<rowBits
}

// around appends disjoint spans that hold every point whose distance from at is between inner and
// outer, and some others.
func (t *table) around(at *Vec, outer, inner float64, into []span) []span {
	if t.size <= smallTable {
		return append(into, span{0, t.size})
	}
	outer += outer*1e-9 + t.pad
	// From here on lengths are in rows, and x is in columns.
	x, y, r := (at.X-t.min.X)*t.perX, (at.Y-t.min.Y)*t.perY, outer*t.perY
	first, last := max(int64(y-r), 0), min(int64(y+r), t.lastRow)
	if last-first >= t.rows {
		return append(into, span{0, t.size})
	}
	if t.fineness < crowded {
		left, right := max(int64(x-r*colsPerRow), 0), min(int64(x+r*colsPerRow), t.lastCol)
		for row := first; row <= last; row++ {
			into = t.cells(row, left, right, into)
		}
		return into
	}

	hole := max(inner-inner*1e-9-t.pad, 0) * t.perY
	height := max(at.Z-t.min.Z, t.max.Z-at.Z) * t.perY
	hole2 := hole*hole - height*height
	for row := first; row <= last; row++ {
		middle := math.Abs(float64(row) + 0.5 - y)
		near, far := middle-0.5, middle+0.5
		if near < 0 {
			near = 0
		}
		half := math.Sqrt(math.Abs(r*r-near*near)) * colsPerRow
		left, right := max(int64(x-half), 0), min(int64(x+half), t.lastCol)
		if far*far < hole2 && right-left < t.cols {
			half = math.Sqrt(hole2-far*far) * colsPerRow
			if before, after := int64(x-half+1)-1, int64(x+half); before < after {
				into = t.cells(row, left, min(before, right), into)
				left = max(left, after)
			}
		}
		into = t.cells(row, left, right, into)
	}
	return into
}

// cells appends the slots of a row's cells from left to right, which may wrap.
func (t *table) cells(row, left, right int64, into []span) []span {
	if left > right {
		return into
	}
	base := row & (t.rows - 1) * t.cols
	from := left & (t.cols - 1)
	to := from + min(right-left+1, t.cols)
	if to > t.cols {
		into = appendSpan(into, t.start[base], t.start[base+to-t.cols])
		to = t.cols
	}
	return appendSpan(into, t.start[base+from], t.start[base+to])
}

func appendSpan(spans []span, from, to uint32) []span {
	if from == to {
		return spans
	}
	return append(spans, span{from, to})
}
