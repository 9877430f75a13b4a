package aoi

import "slices"

// lister keeps views as lists. At each Update it gathers a sensor's candidates, applies distance,
// overrides and the cap, and compares the result with the list. It serves every index but grid, and
// under grid the sensors with a cap.
type lister struct {
	index Index      // nil under grid
	views [][]Entity // by sensor, sorted
	// hidingChanged says that an entity has been hidden or shown since the last Update, of which no index knows.
	hidingChanged bool
	chooser       chooser

	tree kdTree
	// capped are the sensors that search the tree in this Update.
	capped []Sensor
	// partChoosers has a chooser for each part into which those are cut, if Config.Parallel is used.
	partChoosers []*chooser
}

const (
	// minParallelSensors is the fewest capped sensors whose views take much longer than waking another core does.
	minParallelSensors = 512
	sensorsPerPart     = 128
	// maxParts bounds the memory of the parts' choosers, each of which has a mark for every entity.
	maxParts = 32
)

// adopt starts the list of a sensor with the view that it has so far.
func (l *lister) adopt(id Sensor, view []Entity) {
	slices.Sort(view)
	*element(&l.views, id) = view
}

func (l *lister) byDistance(r *Range) bool { return l.index == nil || r.Exact || l.index.Exact() }

// indexed reports whether the candidates for a range come from the index, and not from a query.
func (l *lister) indexed(r *Range) bool { return l.index != nil && (!r.Exact || l.index.Exact()) }

// searchesTree reports whether a sensor needs only the nearest of what the tree holds.
func (l *lister) searchesTree(sn *sensor) bool {
	return sn.now.Limit > 0 && !sn.now.SeesHidden && !l.indexed(&sn.now)
}

func (l *lister) update(s *Space) {
	if l.index != nil {
		l.updateIndex(s)
	}
	if len(l.views) > 0 {
		l.chooser.prepare(len(s.entities))
		l.updateViews(s)
	}
	l.hidingChanged = false
	if clock, ok := l.index.(interface{ endTick() }); ok {
		clock.endTick()
	}
}

func (l *lister) updateIndex(s *Space) {
	for _, id := range s.changedSensors {
		if sn := &s.sensors[id]; !sn.alive || !l.indexed(&sn.now) {
			l.index.Unwatch(id)
		}
	}
	for _, e := range s.changedEntities {
		if en := &s.entities[e]; en.exposure != unseen {
			l.index.Place(e, en.now)
		} else if en.wasExposure != unseen {
			l.index.Remove(e)
		}
	}
}

func (l *lister) updateViews(s *Space) {
	c := &l.chooser
	c.events, l.capped = s.events, l.capped[:0]
	for i := range l.views {
		id, sn := Sensor(i), &s.sensors[i]
		switch {
		case !sn.alive || sn.gridded:
			l.views[i] = nil
		case l.searchesTree(sn):
			l.capped = append(l.capped, id)
		default:
			changed := !l.indexed(&sn.now) || l.index.Watch(id, s.entities[sn.owner].now, sn.now)
			if changed || l.hidingChanged || sn.changed || sn.now.Limit > 0 || len(s.overrides.of(id)) > 0 {
				c.choose(s, id)
				l.views[id] = c.diff(id, l.views[id])
			}
		}
	}
	if len(l.capped) > 0 {
		l.tree.build(s.entities)
		l.orderCapped(s)
	}
	if s.config.Parallel != nil && len(l.capped) >= minParallelSensors {
		l.updateCappedInParallel(s)
	} else {
		l.updateCapped(s, c, l.capped)
	}
	s.events, c.events = c.events, nil
}

func (l *lister) updateCapped(s *Space, c *chooser, sensors []Sensor) {
	for _, id := range sensors {
		c.chooseNearest(s, id)
		l.views[id] = c.diff(id, l.views[id])
	}
}

// updateCappedInParallel cuts the sensors into parts. It joins the parts' events in the order that one chooser would have given.
func (l *lister) updateCappedInParallel(s *Space) {
	parts := min(len(l.capped)/sensorsPerPart, maxParts)
	for len(l.partChoosers) < parts {
		l.partChoosers = append(l.partChoosers, &chooser{})
	}
	s.config.Parallel(parts, func(part int) {
		c := l.partChoosers[part]
		c.prepare(len(s.entities))
		l.updateCapped(s, c, l.capped[part*len(l.capped)/parts:(part+1)*len(l.capped)/parts])
	})
	for _, c := range l.partChoosers[:parts] {
		l.chooser.events = append(l.chooser.events, c.events...)
		c.events = emptied(c.events)
	}
}

// orderCapped puts the sensors in the order of the tree, so that one search finds in the cache what the last one read.
func (l *lister) orderCapped(s *Space) {
	if len(l.capped) < len(l.tree.points)/8 {
		return // So few are too far apart to gain.
	}
	l.capped = slices.DeleteFunc(l.capped, func(id Sensor) bool { return l.tree.places[s.sensors[id].owner] != notInTree })
	for _, p := range l.tree.points {
		for link := s.entities[p.entity].sensors; link != 0; link = s.sensors[link-1].sibling {
			if l.searchesTree(&s.sensors[link-1]) {
				l.capped = append(l.capped, Sensor(link-1))
			}
		}
	}
}
