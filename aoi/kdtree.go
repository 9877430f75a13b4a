package aoi

import (
	"cmp"
	"math"
	"slices"
)

const (
	// leafSize is the most points that are cheaper to measure than to divide further.
	leafSize = 24
	// notInTree is the place of an entity that is not among a tree's points.
	notInTree = math.MaxUint32
)

// kdTree holds the exposed entities for the sensors that have a cap. Unlike cells of one size, its
// boxes shrink wherever entities gather, so a search for the nearest costs the same at any density.
type kdTree struct {
	points []treePoint // each node has a run of them
	nodes  []treeNode  // the root is first, and a left child follows its parent
	places []uint32    // in points, by entity
}

type treePoint struct {
	at     Vec
	entity Entity
}

type treeNode struct {
	min, max Vec
	from, to uint32
	right    uint32 // 0 in a leaf
	// stacked marks a leaf of any size whose points are all in one place. They are in the order of their handles.
	stacked bool
}

// build starts from the order of the last build, in which few points have to change sides.
func (t *kdTree) build(entities []entity) {
	kept := t.points[:0]
	for _, p := range t.points {
		if en := &entities[p.entity]; en.exposure == exposed {
			kept = append(kept, treePoint{en.now, p.entity})
		} else {
			t.places[p.entity] = notInTree
		}
	}
	for len(t.places) < len(entities) {
		t.places = append(t.places, notInTree)
	}
	for e, place := range t.places {
		if place == notInTree && entities[e].exposure == exposed {
			kept = append(kept, treePoint{entities[e].now, Entity(e)})
		}
	}
	t.points, t.nodes = kept, t.nodes[:0]
	if len(t.points) > 0 {
		t.addNode(0, uint32(len(t.points)))
	}
	for place, p := range t.points {
		t.places[p.entity] = uint32(place)
	}
}

// addNode adds the node of a run of points, and all below it.
func (t *kdTree) addNode(from, to uint32) {
	points := t.points[from:to]
	lo, hi, mean := boundsAndMean(points)
	index := len(t.nodes)
	t.nodes = append(t.nodes, treeNode{min: lo, max: hi, from: from, to: to})
	if len(points) <= leafSize {
		return
	}
	if lo == hi {
		slices.SortFunc(points, func(a, b treePoint) int { return cmp.Compare(a.entity, b.entity) })
		t.nodes[index].stacked = true
		return
	}
	axis := widestAxis(&lo, &hi)
	// Rounding can put the mean at or beyond an end, and each side must get a point.
	cut := mean.along(axis)
	if cut <= lo.along(axis) || cut > hi.along(axis) {
		cut = hi.along(axis)
	}
	middle := from + partition(points, axis, cut)
	t.addNode(from, middle)
	t.nodes[index].right = uint32(len(t.nodes))
	t.addNode(middle, to)
}

// boundsAndMean returns the box around some points, and their mean.
func boundsAndMean(points []treePoint) (lo, hi, mean Vec) {
	lo, hi = points[0].at, points[0].at
	for i := range points {
		p := &points[i].at
		if p.X < lo.X || p.Y < lo.Y || p.Z < lo.Z || p.X > hi.X || p.Y > hi.Y || p.Z > hi.Z {
			lo = Vec{min(lo.X, p.X), min(lo.Y, p.Y), min(lo.Z, p.Z)}
			hi = Vec{max(hi.X, p.X), max(hi.Y, p.Y), max(hi.Z, p.Z)}
		}
		mean = Vec{mean.X + p.X, mean.Y + p.Y, mean.Z + p.Z}
	}
	n := float64(len(points))
	return lo, hi, Vec{mean.X / n, mean.Y / n, mean.Z / n}
}

func widestAxis(lo, hi *Vec) int {
	widest := 0
	for axis := 1; axis < 3; axis++ {
		if hi.along(axis)-lo.along(axis) > hi.along(widest)-lo.along(widest) {
			widest = axis
		}
	}
	return widest
}

func (v *Vec) along(axis int) float64 {
	switch axis {
	case 0:
		return v.X
	case 1:
		return v.Y
	}
	return v.Z
}

// partition puts the points that lie below cut first, and returns how many they are. Each side must have one.
func partition(points []treePoint, axis int, cut float64) uint32 {
	for i, j := 0, len(points)-1; ; {
		for points[i].at.along(axis) < cut {
			i++
		}
		for points[j].at.along(axis) >= cut {
			j--
		}
		if i > j {
			return uint32(i)
		}
		points[i], points[j] = points[j], points[i]
	}
}

// minDist2 is at most the squared distance from a position to any point of the node.
func (n *treeNode) minDist2(at *Vec) float64 {
	// Each sum is twice the distance along an axis, or 0 between its ends. It has no branch to mispredict.
	twice := func(below, above float64) float64 { return (below + math.Abs(below)) + (above + math.Abs(above)) }
	x := twice(n.min.X-at.X, at.X-n.max.X) / 2
	y := twice(n.min.Y-at.Y, at.Y-n.max.Y) / 2
	z := twice(n.min.Z-at.Z, at.Z-n.max.Z) / 2
	return float64(x*x) + float64(y*y) + float64(z*z)
}
