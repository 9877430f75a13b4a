package aoi

// This file finds the view of a sensor with a cap in the k-d tree. The entities that are in view already
// bound the search, so in a steady tick it looks at little more than those.

// nearestSearch is the state of a chooser's search for one sensor.
type nearestSearch struct {
	at    Vec
	limit int
	// bound is a squared distance beyond which no newcomer can have a place.
	bound float64
	// cutAt is the number of picks at which it pays to drop the worst, and so tighten the bound.
	cutAt int
	// maxStacked is how many points of a stacked leaf are looked at. None after them can win a place.
	maxStacked uint32
}

// chooseNearest leaves in picks what a sensor is to see now.
func (c *chooser) chooseNearest(s *Space, id Sensor) {
	sn, tree := &s.sensors[id], &s.lister.tree
	overrides := s.overrides.of(id)
	q := &c.search
	q.at, q.limit = s.entities[sn.owner].now, sn.now.Limit
	c.begin(sn.owner)
	if len(overrides) > 0 {
		c.markView(s.lister.views[id])
		q.limit = max(q.limit, q.limit+c.judgeOverrides(s, &q.at, overrides)) // The sum may overflow.
	}
	worst := c.judgeView(tree, s.lister.views[id], sn.now.Leave*sn.now.Leave)
	known := len(c.picks)

	q.bound, q.cutAt = sn.now.Enter*sn.now.Enter, q.limit
	if known >= q.limit {
		q.bound, q.cutAt = min(q.bound, worst), 2*known
	}
	q.maxStacked = uint32(min(q.limit, len(tree.points)) + len(overrides) + 1)
	if len(tree.nodes) > 0 {
		c.visit(tree, 0)
	}
	c.picks = keepBest(c.picks, q.limit)
}

// judgeView picks the members of a view that are still in range, and returns the highest rank of any pick.
func (c *chooser) judgeView(tree *kdTree, view []Entity, leave2 float64) (worst float64) {
	worst = lastRank(c.picks)
	picks, marks, judged, at := c.picks, c.marks, c.round+markJudged, c.search.at
	for _, e := range view {
		if marks[e] == judged {
			continue
		}
		marks[e] = judged
		place := tree.places[e]
		if place == notInTree {
			continue
		}
		if d2 := dist2(&at, &tree.points[place].at); d2 <= leave2 {
			p := newPick(e, d2, true)
			picks = append(picks, p)
			if p.rank > worst {
				worst = p.rank
			}
		}
	}
	c.picks = picks
	return worst
}

// visit picks the newcomers below a node. It takes the nearer child first, which may rule out the other.
func (c *chooser) visit(tree *kdTree, index uint32) {
	q, node := &c.search, &tree.nodes[index]
	if node.right == 0 {
		c.visitLeaf(tree, node)
		return
	}
	near, far := index+1, node.right
	nearGap, farGap := tree.nodes[near].minDist2(&q.at), tree.nodes[far].minDist2(&q.at)
	if farGap < nearGap {
		near, far, nearGap, farGap = far, near, farGap, nearGap
	}
	if nearGap <= q.bound {
		c.visit(tree, near)
	}
	if farGap <= q.bound {
		c.visit(tree, far)
	}
}

func (c *chooser) visitLeaf(tree *kdTree, leaf *treeNode) {
	q := &c.search
	points := tree.points[leaf.from:leaf.to]
	if leaf.stacked {
		points = points[:min(uint32(len(points)), q.maxStacked)]
	}
	at, bound, marks, judged := q.at, q.bound, c.marks, c.round+markJudged
	for i := range points {
		p := &points[i]
		// Each test alone would be mispredicted often, but few points pass both.
		d2 := dist2(&at, &p.at)
		if oneIf(d2 <= bound)&oneIf(marks[p.entity] != judged) != 0 {
			c.picks = append(c.picks, newPick(p.entity, d2, false))
		}
	}
	if len(c.picks) >= q.cutAt {
		c.picks = keepBest(c.picks, q.limit)
		q.bound, q.cutAt = min(q.bound, lastRank(c.picks)), q.limit+q.limit/2+1
	}
}

func oneIf(condition bool) int {
	if condition {
		return 1
	}
	return 0
}
