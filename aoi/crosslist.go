package aoi

import "math"

// crosslist keeps a sorted linked list for each axis of the ground. An entity is a node in both, and
// a sensor is two sentinels in both, at the edges of its box. Only when an entity and a sentinel
// cross can the sensor's candidates change.
type crosslist struct {
	axes     [2]axis
	entities []*[2]node
	sensors  []*box
	place    map[pair]int // of an entity in its box's members
	widest   float64      // of all boxes so far
}

// box is the square around a sensor.
type box struct {
	low, high [2]node
	members   []Entity
}

func newCrosslist() Index {
	x := &crosslist{place: map[pair]int{}}
	x.axes[0].init()
	x.axes[1].init()
	return x
}

func (*crosslist) Exact() bool { return true }

func (x *crosslist) Place(e Entity, at Vec) {
	to := [2]float64{at.X, at.Y}
	if nodes := *element(&x.entities, e); nodes != nil {
		if math.Abs(to[0]-nodes[0].at)+math.Abs(to[1]-nodes[1].at) <= x.widest {
			x.slide(0, &nodes[0], to[0])
			x.slide(1, &nodes[1], to[1])
			return
		}
		x.Remove(e)
	}
	nodes := new([2]node)
	x.entities[e] = nodes
	for a := range nodes {
		nodes[a] = node{at: to[a], kind: entityNode, id: uint32(e)}
		x.axes[a].insert(&nodes[a])
	}
	x.boxesAround(e, true)
}

func (x *crosslist) Remove(e Entity) {
	x.boxesAround(e, false)
	for a := range x.axes {
		x.axes[a].remove(&x.entities[e][a])
	}
	x.entities[e] = nil
}

// boxesAround adds an entity to the boxes that hold it, or takes it out of them.
func (x *crosslist) boxesAround(e Entity, member bool) {
	own := &x.entities[e][0]
	for n := own.prev; own.at-n.at <= x.widest; n = n.prev {
		if id := Sensor(n.id); n.kind == lowNode && x.spans(0, id, e) && x.spans(1, id, e) {
			x.set(id, e, member)
		}
	}
}

func (x *crosslist) Watch(id Sensor, at Vec, r Range) bool {
	reach := padded(r.Leave, at)
	low, high := [2]float64{at.X - reach, at.Y - reach}, [2]float64{at.X + reach, at.Y + reach}
	x.widest = max(x.widest, high[0]-low[0])
	b := *element(&x.sensors, id)
	if b == nil || math.Abs(low[0]-b.low[0].at)+math.Abs(low[1]-b.low[1].at) > x.widest {
		// A newcomer starts as a line on the first axis, and sweeps up its candidates as that widens.
		x.Unwatch(id)
		b = &box{}
		x.sensors[id] = b
		for a, end := range [2]float64{low[0], high[1]} {
			b.low[a] = node{at: low[a], kind: lowNode, id: uint32(id)}
			b.high[a] = node{at: end, kind: highNode, id: uint32(id)}
			x.axes[a].insert(&b.low[a])
			x.axes[a].insert(&b.high[a])
		}
		for n := b.low[0].next; n != &b.high[0]; n = n.next {
			x.crossed(0, n, &b.high[0])
		}
	}
	for a := range x.axes {
		x.slide(a, &b.low[a], low[a])
		x.slide(a, &b.high[a], high[a])
	}
	return true
}

func (x *crosslist) Unwatch(id Sensor) {
	b := *element(&x.sensors, id)
	if b == nil {
		return
	}
	for _, e := range b.members {
		delete(x.place, pairOf(id, e))
	}
	for a := range x.axes {
		x.axes[a].remove(&b.low[a])
		x.axes[a].remove(&b.high[a])
	}
	x.sensors[id] = nil
}

func (x *crosslist) Candidates(id Sensor, into []Entity) []Entity {
	return append(into, x.sensors[id].members...)
}

// slide moves a node along its axis, past one neighbour at a time.
func (x *crosslist) slide(a int, n *node, to float64) {
	n.at = to
	prev := n.prev
	for ; n.before(prev); prev = prev.prev {
		x.crossed(a, n, prev)
	}
	if prev == n.prev {
		for next := n.next; next.before(n); prev, next = next, next.next {
			x.crossed(a, n, next)
		}
	}
	if prev != n.prev {
		n.unlink()
		n.linkAfter(prev)
	}
}

func (x *crosslist) crossed(a int, n, m *node) {
	if m.kind == entityNode {
		n, m = m, n
	}
	if n.kind != entityNode || m.kind != lowNode && m.kind != highNode {
		return
	}
	if id, e := Sensor(m.id), Entity(n.id); x.spans(1-a, id, e) {
		x.set(id, e, x.spans(a, id, e))
	}
}

// spans reports whether an entity is between a sensor's sentinels on one axis.
func (x *crosslist) spans(a int, id Sensor, e Entity) bool {
	b, at := x.sensors[id], x.entities[e][a].at
	return b.low[a].at <= at && at <= b.high[a].at
}

func (x *crosslist) set(id Sensor, e Entity, member bool) {
	b := x.sensors[id]
	switch i, was := x.place[pairOf(id, e)]; {
	case member && !was:
		x.place[pairOf(id, e)] = len(b.members)
		b.members = append(b.members, e)
	case was && !member:
		last := len(b.members) - 1
		b.members[i] = b.members[last]
		x.place[pairOf(id, b.members[i])] = i
		delete(x.place, pairOf(id, e))
		b.members = b.members[:last]
	}
}
