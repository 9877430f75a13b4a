package main

import (
	"slices"
	"time"

	"github.com/vicinity-runtime/vicinity/room"
)

const (
	guardHP     = 3
	guardSpeed  = 4.4
	alertRadius = 4.5
	// armLength is how near a guard must be to strike.
	armLength  = 1
	strikeTime = 600 * time.Millisecond
	reliefTime = 5 * time.Second
)

type guard struct {
	ID   room.EntityID
	Post room.Vec
	// Awake is false while it stands at its post, and the tick then skips it.
	Awake  bool
	Target room.EntityID
	// Strike is the room time from which it may strike again.
	Strike time.Duration
}

func (a *arena) postGuard(r *room.Room, post room.Vec) {
	e := r.Spawn("guard", post)
	e.Props().Set("hp", guardHP)
	e.SetSensor("alert", alertRadius)
	a.Guards = append(a.Guards, &guard{ID: e.ID(), Post: post})
}

func (a *arena) guardIndex(e *room.Entity) int {
	return slices.IndexFunc(a.Guards, func(g *guard) bool { return g.ID == e.ID() })
}

func (a *arena) removeGuard(r *room.Room, e *room.Entity) {
	i := a.guardIndex(e)
	r.After(reliefTime, "guard", a.Guards[i].Post)
	a.Guards = slices.Delete(a.Guards, i, i+1)
	e.Remove()
}

// wake sets e on a player, if e is a guard that is chasing nobody.
func (a *arena) wake(e, target *room.Entity) {
	if i := a.guardIndex(e); i >= 0 && a.Guards[i].Target == 0 {
		a.Guards[i].Awake, a.Guards[i].Target = true, target.ID()
		e.Props().Set("awake", true)
	}
}

func (a *arena) moveGuards(r *room.Room) {
	for _, g := range a.Guards {
		if !g.Awake {
			continue
		}
		e := r.Entity(g.ID)
		switch target := g.quarry(r, e); {
		case target != nil && target.Position().Sub(e.Position()).Len() > armLength:
			march(r, e, target.Position())
		case target != nil && r.Now() >= g.Strike:
			g.Strike = r.Now() + strikeTime
			a.hurt(r, target, e)
		case target != nil:
		case g.Post.Sub(e.Position()).Len() > clearance:
			march(r, e, g.Post)
		default:
			g.Awake = false
			e.Props().Set("awake", nil)
		}
	}
}

// quarry keeps the guard's target until that falls or leaves, and then takes any player in its sensor.
func (g *guard) quarry(r *room.Room, e *room.Entity) *room.Entity {
	for _, other := range append([]*room.Entity{r.Entity(g.Target)}, e.InSensor("alert")...) {
		if alive(other) && other.Player() != nil {
			g.Target = other.ID()
			return other
		}
	}
	g.Target = 0
	return nil
}

// march takes one step toward a goal, and away from any guard that it overlaps.
func march(r *room.Room, e *room.Entity, goal room.Vec) {
	at, pace := e.Position(), guardSpeed*r.Dt()
	way := arenaLevel.waypoint(at, goal).Sub(at).Limit(pace)
	e.Face(way)
	for _, other := range r.Within(at, 2*bodyRadius) {
		if other.Kind() == "guard" {
			way = way.Add(at.Sub(other.Position()).Limit(pace / 2))
		}
	}
	e.MoveTo(arenaLevel.slide(at, way.Limit(pace)))
}
