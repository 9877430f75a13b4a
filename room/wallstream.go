package room

import (
	"cmp"

	"github.com/vicinity-runtime/vicinity/internal/wire"
	"github.com/vicinity-runtime/vicinity/tilemap"
)

// This file tells clients of a map's walls.

const (
	// A grid goes out in pieces of this many bytes, and changes in pieces of this many cells, as a player's window allows.
	gridPiece  = 4 << 10
	cellsPiece = 1 << 10
)

// wallStream is what a client needs to have the walls: a grid, and the cells that have changed since. It is the same for
// every client, and each has only its place in it. When the changes outgrow the grid, all start again on a new one.
type wallStream struct {
	grid  []byte
	cells []wire.CellChange
	// changed and version are the grid's own, as of the last tick.
	changed []tilemap.Cell
	version uint64
}

// wallsSent is how much of the wallStream an attachment has been sent.
type wallsSent struct{ bytes, cells int }

func (p *Player) takesWalls() bool {
	features := p.link.Features()
	return p.room.tileMap != nil && features.Has(wire.FeatureWalls) && features.Has(wire.FeaturePieces)
}

// updateWalls acts on the cells that game code has opened and closed.
func (r *Room) updateWalls() {
	m := r.tileMap
	if m == nil || m.grid.Version() == m.stream.version {
		return
	}
	stream, changed := &m.stream, m.grid.Changed()
	flipped := symmetricDifference(stream.changed, changed)
	stream.changed, stream.version = changed, m.grid.Version()
	if len(flipped) == 0 {
		return
	}
	// A change takes about three bytes.
	afresh := len(stream.cells)+len(flipped) > max(len(stream.grid)/3, cellsPiece)
	if afresh {
		stream.grid, stream.cells = m.grid.Encode(), nil
	} else {
		for _, cell := range flipped {
			stream.cells = append(stream.cells, wire.CellChange{Column: cell.Column, Row: cell.Row, Wall: m.grid.Wall(cell)})
		}
	}
	for _, p := range r.players {
		if !p.Spectator() {
			p.body.leaveWall()
		}
		if afresh {
			p.wallsSent = wallsSent{}
		}
		if p.listening() {
			p.ops = r.appendWalls(p.ops, p, p.frameSize(), r.tick)
		}
	}
}

// symmetricDifference returns the cells that are in just one of two lists, each of which goes row by row.
func symmetricDifference(a, b []tilemap.Cell) (cells []tilemap.Cell) {
	for len(a) > 0 && len(b) > 0 {
		switch cmp.Or(cmp.Compare(a[0].Row, b[0].Row), cmp.Compare(a[0].Column, b[0].Column)) {
		case -1:
			cells, a = append(cells, a[0]), a[1:]
		case 1:
			cells, b = append(cells, b[0]), b[1:]
		default:
			a, b = a[1:], b[1:]
		}
	}
	return append(append(cells, a...), b...)
}

func (p *Player) lacksWalls() bool {
	return p.takesWalls() && p.wallsSent != wallsSent{len(p.room.tileMap.stream.grid), len(p.room.tileMap.stream.cells)}
}

// appendWalls writes what a player lacks of the walls, and defers what does not fit as a change of the tick since.
func (r *Room) appendWalls(frame []byte, p *Player, size int, since uint64) []byte {
	for p.lacksWalls() && p.deferred == nil && len(frame) < size {
		frame = r.appendWallPiece(frame, p)
	}
	if p.lacksWalls() {
		p.fallBehind().note(subject{code: wire.OpWalls}, since)
	}
	return frame
}

// appendDeferredWalls writes one piece, and leaves the rest for a later turn.
func (r *Room) appendDeferredWalls(frame []byte, p *Player, c *change) []byte {
	return r.appendWalls(r.appendWallPiece(frame, p), p, 0, c.since)
}

func (r *Room) appendWallPiece(frame []byte, p *Player) []byte {
	stream, sent := &r.tileMap.stream, &p.wallsSent
	if sent.bytes < len(stream.grid) {
		start := sent.bytes
		sent.bytes = min(start+gridPiece, len(stream.grid))
		piece := wire.GridPiece{Offset: uint64(start), Total: uint64(len(stream.grid)), Bytes: stream.grid[start:sent.bytes]}
		return wire.AppendOp(frame, &wire.Op{Code: wire.OpWalls, Walls: &wire.Walls{Piece: piece}})
	}
	start := sent.cells
	sent.cells = min(start+cellsPiece, len(stream.cells))
	return wire.AppendOp(frame, &wire.Op{Code: wire.OpCells, Walls: &wire.Walls{Cells: stream.cells[start:sent.cells]}})
}
