package aoi

// role says which of its two positions, old and new, an entry of a layer or a probe has.
type role uint8

const (
	walking   role = iota // both
	vanishing             // only the old
	appearing             // only the new
)

// nowhere is the coordinate of an entity's missing position, and -nowhere that of a sensor's. It is
// beyond every radius, and its square fits a float32.
const nowhere = 1e17

type member struct {
	entity Entity
	sensor Sensor // of a peer, the one that makes it so
	role   role
}

// layer is a table of entities, with their old and new positions laid out for the sieve.
type layer struct {
	table   table
	members []member // by slot
	columns columns
	route   route

	unsorted []member
	points   []Vec
	floats   []float32 // what columns points into
}

func (l *layer) reset() { l.unsorted, l.points = l.unsorted[:0], l.points[:0] }

func (l *layer) add(m member, at *Vec) {
	l.unsorted, l.points = append(l.unsorted, m), append(l.points, *at)
}

// build files what was added since reset.
func (l *layer) build(s *Space, radius float64) {
	if len(l.points) == 0 {
		l.table.size, l.table.fineness, l.members = 0, 1, l.members[:0]
		return
	}
	n := len(l.points) + lanes
	l.floats, l.members = resized(l.floats, 6*n), resized(l.members, len(l.points))
	for axis := range 3 {
		l.columns.old[axis], l.columns.new[axis] = l.floats[axis*n:][:n], l.floats[(3+axis)*n:][:n]
	}
	for i, slot := range l.table.build(l.points, radius) {
		m := l.unsorted[i]
		l.members[slot] = m
		en := &s.entities[m.entity]
		l.setOld(slot, &en.last)
		l.setNew(slot, &en.now)
		if m.role == vanishing {
			l.columns.new[0][slot] = nowhere
		} else if m.role == appearing {
			l.columns.old[0][slot] = nowhere
		}
	}
}

// age makes the new positions the old ones.
func (l *layer) age() {
	half := len(l.floats) / 2
	copy(l.floats[:half], l.floats[half:])
}

func (l *layer) setOld(slot uint32, at *Vec) {
	c := &l.columns.old
	c[0][slot], c[1][slot], c[2][slot] = float32(at.X), float32(at.Y), float32(at.Z)
}

func (l *layer) setNew(slot uint32, at *Vec) {
	c := &l.columns.new
	c[0][slot], c[1][slot], c[2][slot] = float32(at.X), float32(at.Y), float32(at.Z)
}

// blank empties a slot until the next build.
func (l *layer) blank(slot uint32) {
	l.columns.old[0][slot], l.columns.new[0][slot] = nowhere, nowhere
}
