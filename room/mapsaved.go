package room

import "github.com/vicinity-runtime/vicinity/tilemap"

// savedWalls is the cells that game code has changed. Each is saved as what it has become, and not as a
// difference, so that an open gate stays open in a map that has been edited meanwhile.
type savedWalls struct {
	CellWidth  float64 `json:"cellWidth"`
	CellHeight float64 `json:"cellHeight"`
	// Each cell is a column and a row.
	Opened [][2]int `json:"opened,omitempty"`
	Closed [][2]int `json:"closed,omitempty"`
}

// savedWalk is what an entity has of a body and a walk. Its route is not in it: that is searched for again.
type savedWalk struct {
	Body  *float64   `json:"body,omitempty"`
	Order *walkOrder `json:"errand,omitempty"`
	// Unreachable and Arrived are its progress. With neither, it is on its way if it has a walkOrder.
	Unreachable bool `json:"unreachable,omitempty"`
	Arrived     bool `json:"arrived,omitempty"`
}

// saveWalls returns nil if no cell differs from the map's.
func (r *Room) saveWalls() *savedWalls {
	if r.tileMap == nil {
		return nil
	}
	grid, original := r.tileMap.grid, r.tileMap.loaded.Grid
	changed := symmetricDifference(original.Changed(), grid.Changed())
	if len(changed) == 0 {
		return nil
	}
	s := &savedWalls{CellWidth: grid.Layout().CellWidth, CellHeight: grid.Layout().CellHeight}
	for _, cell := range changed {
		if grid.Wall(cell) {
			s.Closed = append(s.Closed, [2]int{cell.Column, cell.Row})
		} else {
			s.Opened = append(s.Opened, [2]int{cell.Column, cell.Row})
		}
	}
	return s
}

// restoreWalls drops cells that can no longer mean the same places. A room should open after any edit of its map.
func (r *Room) restoreWalls(s *savedWalls) {
	if s == nil {
		return
	}
	m := r.tileMap
	if m == nil || m.grid.Layout().CellWidth != s.CellWidth || m.grid.Layout().CellHeight != s.CellHeight {
		r.log.Warn().Int("cells", len(s.Opened)+len(s.Closed)).
			Msg("the room's map is gone or has cells of another size, so the cells that it had opened and closed are dropped")
		return
	}
	for _, cell := range s.Opened {
		m.grid.SetWall(tilemap.Cell{Column: cell[0], Row: cell[1]}, false)
	}
	for _, cell := range s.Closed {
		m.grid.SetWall(tilemap.Cell{Column: cell[0], Row: cell[1]}, true)
	}
}

// saveWalk returns nil if there is nothing to save.
func (e *Entity) saveWalk() *savedWalk {
	if e.radius == nil && e.walkOrder == nil && e.progress == tilemap.Arrived {
		return nil
	}
	s := &savedWalk{Body: e.radius, Unreachable: e.progress == tilemap.Unreachable}
	if e.walkOrder != nil {
		s.Order, s.Arrived = new(*e.walkOrder), e.progress == tilemap.Arrived
	}
	return s
}

func (e *Entity) restoreWalk(s *savedWalk) {
	if s == nil {
		return
	}
	e.radius, e.walkOrder = s.Body, s.Order
	if m := e.room.tileMap; m != nil && s.Body != nil {
		e.radius = new(min(*s.Body, largestBody(m.grid.Layout())))
	}
	switch {
	case s.Unreachable:
		e.progress = tilemap.Unreachable
	case s.Order != nil && !s.Arrived:
		e.progress = tilemap.Walking
	}
	e.room.anyWalking = e.room.anyWalking || s.Order != nil
}
