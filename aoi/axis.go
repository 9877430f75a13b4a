package aoi

import (
	"math"
	"slices"
	"sort"
)

// The kinds of node, in the order that they take at one coordinate.
const (
	beaconNode = iota
	lowNode
	entityNode
	highNode
)

type node struct {
	at         float64
	prev, next *node
	id         uint32
	kind       uint8
}

func (n *node) before(m *node) bool { return n.at < m.at || n.at == m.at && n.kind < m.kind }

func (n *node) unlink() { n.prev.next, n.next.prev = n.next, n.prev }

func (n *node) linkAfter(prev *node) {
	n.prev, n.next = prev, prev.next
	prev.next.prev, prev.next = n, n
}

// axis is a sorted list. Its beacons are nodes that never move, so a newcomer finds the last one
// before it by binary search and walks only from there. The first is the head, at -Inf.
type axis struct {
	beacons []*node
	nodes   int
}

// A walk of this many nodes plants a beacon where it ends.
const beaconSpacing = 64

func (ax *axis) init() {
	head := &node{at: math.Inf(-1)}
	head.next = &node{at: math.Inf(1), prev: head}
	ax.beacons = []*node{head}
}

func (ax *axis) insert(n *node) {
	i := sort.Search(len(ax.beacons), func(i int) bool { return ax.beacons[i].at > n.at })
	prev, walked := ax.beacons[i-1], 0
	for ; prev.next.at < n.at; prev = prev.next {
		walked++
	}
	if walked >= beaconSpacing {
		beacon := &node{at: n.at}
		beacon.linkAfter(prev)
		ax.beacons = slices.Insert(ax.beacons, i, beacon)
	}
	for prev.next.before(n) {
		prev = prev.next
	}
	n.linkAfter(prev)
	ax.nodes++
}

// remove also clears the beacons once the crowds that planted them have gone.
func (ax *axis) remove(n *node) {
	n.unlink()
	if ax.nodes--; len(ax.beacons) > 1+ax.nodes/4 {
		for _, beacon := range ax.beacons[1:] {
			beacon.unlink()
		}
		ax.beacons = slices.Delete(ax.beacons, 1, len(ax.beacons))
	}
}
