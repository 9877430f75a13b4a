package room

import "github.com/vicinity-runtime/vicinity/tilemap"

// This file keeps bodies out of a map's walls.

// Body returns the radius of the circle with which the entity meets the map's walls. It starts as the config's
// map.body.
func (e *Entity) Body() float64 {
	switch {
	case e.radius != nil:
		return *e.radius
	case e.room.tileMap != nil:
		return e.room.config.Map.Body
	}
	return 0
}

// SetBody sets the radius with which the entity meets the map's walls, up to 16 cells. It fails for a player's entity,
// whose radius is always the config's, since its client uses that too. Routes are found quickest while a room's bodies
// are of few sizes.
func (e *Entity) SetBody(radius float64) error {
	r, most := e.room, float64(maxLength)
	if r.tileMap != nil {
		most = largestBody(r.tileMap.grid.Layout())
	}
	switch {
	case e.player != nil:
		return r.fault("SetBody: entity %d is a player's, whose body is the config's map.body", e.id)
	case !(radius >= 0 && radius <= most):
		return r.fault("SetBody: radius %v must be from 0 to %v", radius, most)
	case !e.removed && radius != e.Body():
		e.radius = &radius
		e.walker = nil
	}
	return nil
}

// Slide moves the entity by an offset, and slides it along any wall that it meets. Otherwise it is like MoveTo. The
// SDK's room.walls.slide gives exactly the same result, so a client can predict it under [OnInput].
func (e *Entity) Slide(by Vec) error {
	if !by.finite() {
		return e.room.fault("Slide: %v is not finite", by)
	}
	return e.MoveTo(e.slideEnd(by))
}

// slideEnd returns where an offset takes the entity. One whose centre is in a wall comes out of that instead.
func (e *Entity) slideEnd(by Vec) Vec {
	m, to := e.room.tileMap, e.position.Add(by)
	if m == nil || e.id == 0 {
		return to
	}
	from := m.Point(e.position)
	if m.grid.Wall(m.grid.Layout().CellAt(from)) {
		spot, _ := m.freeSpot(e.position, e.Body())
		return spot
	}
	return m.room.ground.at(m.grid.Slide(from, m.Point(by), e.Body()), to)
}

// stopAtWalls returns where a straight move towards a position ends, which is that very position if no wall is met.
func (e *Entity) stopAtWalls(to Vec) Vec {
	by := to.Sub(e.position)
	if end := e.slideEnd(by); end != e.position.Add(by) {
		return end
	}
	return to
}

// leaveWall moves an entity that does not fit where it is to the nearest spot where it does.
func (e *Entity) leaveWall() {
	spot, _ := e.room.tileMap.freeSpot(e.position, e.Body())
	_ = e.MoveTo(spot)
}

// limitByWalls returns where a reported move ends, of the player's own entity or of one that it owns. The allowance
// has paid for its straight length.
func (p *Player) limitByWalls(e *Entity, to Vec, allowance *float64) Vec {
	m := p.room.tileMap
	if m == nil {
		return to
	}
	start, end := m.Point(e.position), m.Point(to)
	if m.grid.Fits(end, e.Body()) && (m.grid.Clear(start, end, e.Body()) || p.spendOnDetour(e, start, end, allowance)) {
		return to
	}
	return e.stopAtWalls(to)
}

// spendOnDetour reports whether an entity may have gone around the walls between two points, and
// pays for the longer way. A report has only the newest pose, so after a loss its line can cut a corner.
//
// A search that finds nothing is by far the dearest. So a player may have one search for each tick, of which
// two seconds' worth may be saved up, and one that fails counts for half a second.
func (p *Player) spendOnDetour(e *Entity, start, end tilemap.Point, allowance *float64) bool {
	r, m := p.room, p.room.tileMap
	second := uint64(r.tickRate)
	if p.searchedUntil > r.tick+2*second {
		return false
	}
	p.searchedUntil = max(p.searchedUntil, r.tick) + 1

	straight := r.ground.distance(m.Position(start), m.Position(end))
	limited := e.maxSpeed > 0
	// With no speed limit any way would do, and a jump over a wall would pass for a walk around it.
	spare := straight + 2*m.cellSize()
	if limited {
		spare = max(*allowance, 0)
	}
	length, found := m.grid.Detour(start, end, e.Body(), straight+spare)
	switch {
	case !found:
		p.searchedUntil += second / 2
	case limited:
		*allowance -= length - straight
	}
	return found
}
