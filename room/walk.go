package room

import (
	"cmp"

	"github.com/vicinity-runtime/vicinity/internal/unexported"
	"github.com/vicinity-runtime/vicinity/tilemap"
)

// walkOrder is where an entity has been told to walk.
type walkOrder struct {
	// Goal is the place, or where the target last was.
	Goal Vec `json:"goal,omitzero"`
	// Target is the entity to follow, or 0, and Distance how near to come.
	Target   EntityID `json:"target,omitempty"`
	Distance float64  `json:"distance,omitempty"`
}

// walking is the part of an entity that WalkTo and Follow use.
type walking struct {
	// walkOrder is nil while there is none. target is the entity that it names, once that has been looked up.
	walkOrder *walkOrder
	target    *Entity
	progress  tilemap.Progress
	// walker outlasts a walkOrder, so that an entity never has more than one place in the line for routes.
	walker *tilemap.Walker
}

// WalkTo has the entity walk to a place, around the map's walls, from the next tick on. It goes at its MaxSpeed, faces
// the way that it goes, and keeps its height. If it does not fit at the goal, it stops beside it. If there is no way,
// WalkTo reports false at once, and the entity stands still.
//
// A walk replaces any earlier one, and is saved with the room. [Entity.Progress] says how it stands.
func (e *Entity) WalkTo(goal Vec) (reachable bool) {
	if !e.room.config.fits(goal) {
		_ = e.room.badPosition("WalkTo", goal)
		return false
	}
	return e.startWalk(walkOrder{Goal: goal}, nil)
}

// Follow is [Entity.WalkTo] for a goal that moves. It reports whether there is a way to the target now, and may be
// called on every tick.
//
// The entity waits while the target is in sight and within the distance, or while there is no way to it, and walks on
// when that changes. It stops for good when the target is removed.
func (e *Entity) Follow(target *Entity, distance float64) (reachable bool) {
	switch {
	case target == nil || target == e || target.room != e.room:
		_ = e.room.fault("Follow: the target must be another entity of this room")
	case !(distance >= 0 && distance <= maxLength):
		_ = e.room.fault("Follow: distance %v must be from 0 to %v", distance, maxLength)
	default:
		return e.startWalk(walkOrder{Goal: target.position, Target: target.id, Distance: distance}, target)
	}
	return false
}

// StopWalking ends a WalkTo or a Follow. MoveTo does not: the entity walks on from where it is put.
func (e *Entity) StopWalking() { e.endWalk(tilemap.Arrived) }

// Progress says how the entity's latest WalkTo or Follow stands. It is tilemap.Arrived before the first, and after
// StopWalking.
func (e *Entity) Progress() tilemap.Progress { return e.progress }

func (e *Entity) startWalk(next walkOrder, target *Entity) (reachable bool) {
	if e.removed {
		return false
	}
	g := e.room.ground
	if e.walkOrder != nil && *e.walkOrder == next {
		return e.progress != tilemap.Unreachable
	}
	// The route so far is still of use if the goal has moved only a little.
	if e.walkOrder == nil || g.distance(e.walkOrder.Goal, next.Goal) > g.distance(e.position, next.Goal)/4 {
		e.StopWalking()
	}
	e.walkOrder, e.target, e.room.anyWalking = &next, target, true
	e.walk(0)
	return e.progress != tilemap.Unreachable
}

func (e *Entity) endWalk(outcome tilemap.Progress) {
	e.walkOrder, e.target, e.progress = nil, nil, outcome
	if e.walker != nil {
		e.walker.Stop()
	}
}

// runWalks moves each walking entity by one tick, and then spends the tick's budget on the routes that they wait for.
func (r *Room) runWalks() {
	if !r.anyWalking {
		return
	}
	r.anyWalking = false
	for _, e := range r.entities {
		if e.walkOrder != nil && !e.removed {
			r.anyWalking = true
			e.walk(cmp.Or(e.maxSpeed*r.Dt(), maxLength))
		}
	}
	if r.tileMap != nil {
		r.tileMap.grid.Plan(cmp.Or(r.config.Map.SearchBudget, unexported.DefaultSearchBudget))
	}
}

// walk takes the entity up to a distance further on its walk.
func (e *Entity) walk(distance float64) {
	r, order := e.room, e.walkOrder
	following := order.Target != 0
	if following {
		if e.target == nil {
			e.target = r.Entity(order.Target)
		}
		if e.target == nil || e.target.removed {
			e.endWalk(tilemap.Unreachable)
			return
		}
		order.Goal = e.target.position
		near := r.ground.distance(e.position, order.Goal) <= order.Distance
		if near && (r.tileMap == nil || r.tileMap.InSight(e.position, order.Goal)) {
			e.progress = tilemap.Arrived
			return
		}
	}
	to, progress := e.stepToward(r.ground.level(order.Goal, e.position), distance)
	e.Face(to.Sub(e.position))
	_ = e.MoveTo(to)
	e.progress = progress
	if !following && (progress == tilemap.Arrived || progress == tilemap.Unreachable) {
		e.endWalk(progress)
	}
}

func (e *Entity) stepToward(goal Vec, distance float64) (Vec, tilemap.Progress) {
	m := e.room.tileMap
	if m == nil {
		if way := goal.Sub(e.position); way.Len() > distance {
			return e.position.Add(way.Limit(distance)), tilemap.Walking
		}
		return goal, tilemap.Arrived
	}
	if e.walker == nil {
		e.walker = m.grid.NewWalker(e.Body())
	}
	e.leaveWall()
	to, progress := e.walker.Step(m.Point(e.position), m.Point(goal), distance)
	return e.room.ground.at(to, e.position), progress
}
