package objects

import (
	"math"

	"github.com/vicinity-runtime/vicinity/aoi"
	"github.com/vicinity-runtime/vicinity/internal/wire"
	"github.com/vicinity-runtime/vicinity/room"
)

// This file decides where an object may be put.

// putDown leaves an object that a player holds at the height of the player's feet, and on any deck that the player walks on.
func putDown(r *room.Room, p *room.Player, e *room.Entity) {
	cfg, holder := r.Config(), p.Entity()
	if cfg.Objects[e.Kind()].Hold == nil || e.Parent() != holder {
		return
	}
	feet := holder.Position()
	to := level(cfg.Plane, e.Position(), feet)
	if checkPlace(r, to) != nil || r.Map() != nil && !r.Map().InSight(feet, to) {
		to = feet
	}
	e.Detach()
	_ = e.MoveTo(to)
	if platform := holder.Parent(); platform != nil && cfg.Objects[platform.Kind()].Deck != nil {
		leaveOnDeck(r, e, platform)
	}
}

// leaveOnDeck attaches an entity to a platform, where it is, if that is over or under the platform's deck.
func leaveOnDeck(r *room.Room, e, platform *room.Entity) {
	if e.CanAttach(platform) != nil {
		return
	}
	at, rotation := e.Position(), e.Rotation()
	_ = e.Attach(platform, room.Vec{}, room.Rotation{})
	_ = e.MoveTo(at)
	_ = e.SetRotation(rotation)

	cfg := r.Config()
	deck := *cfg.Objects[platform.Kind()].Deck
	offset, _ := e.Offset()
	if !contains(cfg.Plane, deck, level(cfg.Plane, offset, deck.Min)) {
		e.Detach()
	}
}

// checkPlace refuses a position that no player could take an object to.
func checkPlace(r *room.Room, at room.Vec) error {
	cfg := r.Config()
	// Others are sent positions of 32 bits, and half of that range leaves room to spare.
	farthest := min(cfg.Precision*math.MaxInt32/2, aoi.MaxCoordinate)
	switch m := r.Map(); {
	case at.Len() > farthest:
		return room.Errorf(room.CodeNotAllowed, "position %v is too far out for precision %v", at, cfg.Precision)
	case cfg.Bounds != nil && !contains(cfg.Plane, *cfg.Bounds, at):
		return room.Errorf(room.CodeNotAllowed, "position %v is outside bounds", at)
	case m != nil && !m.Grid().Fits(m.Point(at), 0):
		return room.Errorf(room.CodeNotAllowed, "position %v is in a wall", at)
	}
	return nil
}

// level returns v at the height of another point.
func level(plane string, v, other room.Vec) room.Vec {
	return room.Vec(wire.GroundOf(plane).Level(wire.Vec(v), wire.Vec(other)))
}

func contains(plane string, box room.Box, at room.Vec) bool {
	return wire.GroundOf(plane).Contains(wire.Box{Min: wire.Vec(box.Min), Max: wire.Vec(box.Max)}, wire.Vec(at))
}
