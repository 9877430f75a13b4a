package aoi

import "math"

type cellKey struct{ col, row int64 }

// squareAt returns the square of the given side that holds a point.
func squareAt(x, y, side float64) cellKey {
	return cellKey{int64(math.Floor(x / side)), int64(math.Floor(y / side))}
}

type cell struct {
	key         cellKey
	members     []Entity
	changedAt   uint64 // cellMap.clock when members last changed
	subscribers int
}

// cellMap sorts entities into cells of any shape, and lets sensors subscribe to cells. Only cells with
// a member or a subscriber exist.
type cellMap struct {
	cells   map[cellKey]*cell
	homes   []home // by entity
	watches []subscription
	clock   uint64 // counts changes
	spare   []*cell
}

type home struct {
	cell  *cell
	place int
}

type subscription struct {
	active bool
	window window
	cells  []*cell
	seenAt uint64
}

// window is a rectangle of cells, both corners included.
type window struct{ min, max cellKey }

func windowAround(k cellKey, reach int64) window {
	return window{cellKey{k.col - reach, k.row - reach}, cellKey{k.col + reach, k.row + reach}}
}

func (w window) holds(k cellKey) bool {
	return k.col >= w.min.col && k.col <= w.max.col && k.row >= w.min.row && k.row <= w.max.row
}

// vast reports whether a window has too many cells to subscribe to. Its sensor goes through all the
// entities instead, whenever any has changed cell.
func (w window) vast() bool { return w.max.col-w.min.col > 32 || w.max.row-w.min.row > 32 }

func (m *cellMap) open(k cellKey) *cell {
	c := m.cells[k]
	if c != nil {
		return c
	}
	if n := len(m.spare); n > 0 {
		c, m.spare = m.spare[n-1], m.spare[:n-1]
	} else {
		c = &cell{}
	}
	if m.cells == nil {
		m.cells = map[cellKey]*cell{}
	}
	c.key, m.cells[k] = k, c
	return c
}

func (m *cellMap) closeIfUnused(c *cell) {
	if len(c.members) == 0 && c.subscribers == 0 {
		delete(m.cells, c.key)
		m.spare = append(m.spare, c)
	}
}

func (m *cellMap) stamp(c *cell) {
	m.clock++
	c.changedAt = m.clock
}

// put files an entity, and reports whether that changed its cell.
func (m *cellMap) put(e Entity, k cellKey) bool {
	if h := element(&m.homes, e); h.cell != nil {
		if h.cell.key == k {
			return false
		}
		m.Remove(e)
	}
	c := m.open(k)
	m.homes[e] = home{c, len(c.members)}
	c.members = append(c.members, e)
	m.stamp(c)
	return true
}

func (m *cellMap) Remove(e Entity) {
	h := m.homes[e]
	c, last := h.cell, len(h.cell.members)-1
	c.members[h.place] = c.members[last]
	m.homes[c.members[last]].place = h.place
	c.members, m.homes[e] = c.members[:last], home{}
	m.stamp(c)
	m.closeIfUnused(c)
}

// subscribed reports whether a sensor is subscribed to just this window.
func (m *cellMap) subscribed(id Sensor, w window) bool {
	sub := element(&m.watches, id)
	return sub.active && sub.window == w
}

// subscribe moves a sensor to the cells of a window that are wanted, or to all if wanted is nil.
func (m *cellMap) subscribe(id Sensor, w window, wanted func(cellKey) bool) {
	m.Unwatch(id)
	sub := &m.watches[id]
	sub.active, sub.window, sub.seenAt = true, w, m.clock
	if w.vast() {
		return
	}
	for row := w.min.row; row <= w.max.row; row++ {
		for col := w.min.col; col <= w.max.col; col++ {
			if k := (cellKey{col, row}); wanted == nil || wanted(k) {
				c := m.open(k)
				c.subscribers++
				sub.cells = append(sub.cells, c)
			}
		}
	}
}

func (m *cellMap) Unwatch(id Sensor) {
	sub := element(&m.watches, id)
	for _, c := range sub.cells {
		c.subscribers--
		m.closeIfUnused(c)
	}
	sub.active, sub.cells = false, sub.cells[:0]
}

// news reports whether a sensor's cells have changed since it last asked or subscribed.
func (m *cellMap) news(id Sensor) bool {
	sub := &m.watches[id]
	since := sub.seenAt
	if since == m.clock {
		return false
	}
	sub.seenAt = m.clock
	for _, c := range sub.cells {
		if c.changedAt > since {
			return true
		}
	}
	return sub.window.vast()
}

// Candidates appends the members of a sensor's cells.
func (m *cellMap) Candidates(id Sensor, into []Entity) []Entity {
	sub := &m.watches[id]
	for _, c := range sub.cells {
		into = append(into, c.members...)
	}
	if sub.window.vast() {
		for e, h := range m.homes {
			if h.cell != nil && sub.window.holds(h.cell.key) {
				into = append(into, Entity(e))
			}
		}
	}
	return into
}
