package client

import (
	"errors"
	"slices"

	"github.com/vicinity-runtime/vicinity/internal/wire"
	"github.com/vicinity-runtime/vicinity/tilemap"
)

// Walls returns a copy of the walls of the room's map, or nil if it has none. The player's radius is Room().Body.
// Unlike the player's other methods, it may be called from Options.Predict.
func (p *Player) Walls() *tilemap.Grid {
	if grid := p.walls.Load(); grid != nil {
		return grid.Clone()
	}
	return nil
}

// applyWalls stores a new grid, and never changes the stored one, since Walls reads that without the lock.
func (f *frame) applyWalls(op *wire.Op) error {
	s, grid := f.s, f.Walls()
	if op.Code == wire.OpCells {
		if grid == nil {
			return errors.New("cells have changed before there are walls")
		}
		for _, cell := range op.Walls.Cells {
			grid.SetWall(tilemap.Cell{Column: cell.Column, Row: cell.Row}, cell.Wall)
		}
	} else {
		piece := op.Walls.Piece
		if piece.Offset != 0 && piece.Offset != uint64(len(s.gridPieces)) {
			return errors.New("a piece of the walls is missing")
		}
		s.gridPieces = slices.Concat(s.gridPieces[:piece.Offset], piece.Bytes)
		if uint64(len(s.gridPieces)) < piece.Total {
			return nil
		}
		var err error
		grid, err = tilemap.DecodeGrid(s.gridPieces)
		if err != nil {
			return err
		}
		s.gridPieces = nil
	}
	f.walls.Store(grid)
	f.roomChanged = true
	return nil
}
