package room

import (
	"slices"
	"time"

	"github.com/vicinity-runtime/vicinity/internal/wire"
)

// MaxOwned is how many entities one player may own at once.
const MaxOwned = wire.MaxOwned

// ownership is who moves an entity that is no avatar.
type ownership struct {
	owner *Player
	// grant and lastPose are as in wire.OwnedPose. reason says why the owner was last overruled.
	grant, lastPose uint64
	reason          string
	// The allowances are as in pace. They outlast an owner, so that taking an entity again earns nothing.
	allowance, climbAllowance float64
	earnedAt                  time.Time
}

// Owner returns the player whose client moves the entity, or nil. An avatar has no owner: see [Entity.Player].
func (e *Entity) Owner() *Player {
	if e.relations == nil {
		return nil
	}
	return e.relations.owner
}

// Owned returns the entities that the player owns, oldest first.
func (p *Player) Owned() []*Entity { return slices.Clone(p.owned) }

// SetOwner lets a player's client move the entity, as for a ball or a cart. Bounds, walls, the entity's MaxSpeed and
// the MoveOwned hook limit those moves, and MoveTo overrules them. The owner sees the entity from any distance.
//
// SetOwner(nil) ends that, as does the owner's leaving. Poses that are still on their way are then ignored. SetOwner
// fails if the entity is an avatar, or if the player is a spectator or owns [MaxOwned] entities already.
func (e *Entity) SetOwner(p *Player) error {
	r := e.room
	switch {
	case e.removed || p == e.Owner():
		return nil
	case e.player != nil:
		return r.fault("SetOwner: entity %d is a player's own", e.id)
	case p == nil:
	case p.room != r || p.status != seated || p.Spectator():
		return r.fault("SetOwner: player %q must be in this room, and no spectator", p.ID())
	case len(p.owned) >= MaxOwned:
		return r.fault("SetOwner: player %q owns the limit of %d entities", p.ID(), MaxOwned)
	}
	e.changeOwner(p)
	return nil
}

// changeOwner takes nil, or a player whom SetOwner allows.
func (e *Entity) changeOwner(p *Player) {
	rel := e.ensureRelations()
	former := rel.owner
	rel.owner = p
	e.newGrant("")
	if former != nil {
		former.owned = without(former.owned, e)
		e.applyVisibility(former)
	}
	if p != nil {
		i, _ := slices.BinarySearchFunc(p.owned, e, byAge)
		p.owned = slices.Insert(p.owned, i, e)
		e.applyVisibility(p)
	}
}

// newGrant voids the poses of the entity that are on their way. Its owner is told where it is.
func (e *Entity) newGrant(reason string) {
	rel := e.relations
	rel.grant++
	rel.lastPose, rel.reason = 0, reason
	e.announceRelation()
}

// applyOwnedPoses skips a pose that is old, or of an entity that the player no longer owns or that is attached.
func (r *Room) applyOwnedPoses(p *Player, poses []wire.OwnedPose) {
	for i := range poses {
		pose := &poses[i]
		e := r.Entity(EntityID(pose.Entity))
		if e == nil || e.Owner() != p || e.Parent() != nil {
			continue
		}
		if rel := e.relations; pose.Grant != rel.grant || pose.Number <= rel.lastPose {
			continue
		}
		e.relations.lastPose = pose.Number
		if reason := e.moveAsOwned(Vec(pose.Position), Rotation(pose.Rotation)); reason != "" {
			r.env.Refused("pose_" + reason)
			e.newGrant(reason)
		}
	}
}

// moveAsOwned moves an entity as far towards its owner's pose as the config allows, and gives a reason if that is not all the way.
func (e *Entity) moveAsOwned(wanted Vec, rotation Rotation) (reason string) {
	r, rel := e.room, e.relations
	if !wanted.finite() || !rotation.finite() {
		return wire.CorrectInvalid
	}
	e.turn(rotation)
	to, reason := r.confine(wanted)
	if !r.config.fits(to) {
		return wire.CorrectPrecision
	}
	if allowed := e.spendAsOwned(to); allowed != to {
		to, reason = allowed, wire.CorrectSpeed
	}
	if free := rel.owner.limitByWalls(e, to, &rel.allowance); free != to {
		to, reason = free, wire.CorrectBlocked
	}
	if to == e.position {
		return reason
	}
	grant := rel.grant
	allowed := e.askMoveOwnedHook(to)
	if rel.grant != grant {
		return "" // The hook has itself moved the entity, or taken it from its owner.
	}
	if allowed != to {
		reason = wire.CorrectBlocked
	}
	e.place(allowed)
	return reason
}

func (e *Entity) askMoveOwnedHook(to Vec) Vec {
	r, allowed := e.room, e.position
	if r.rules.moveOwned == nil {
		return to
	}
	r.hookFor(e.Owner(), func() { allowed = r.rules.moveOwned(e, to) })
	if !r.config.fits(allowed) {
		_ = r.badPosition("the MoveOwned hook", allowed)
		return e.position
	}
	return allowed
}

// spendAsOwned pays for a move, and returns where it ends. Unlike an avatar, the entity goes as much of the way as it
// can pay for, so that one which is picked up from afar does come to its owner's hand.
func (e *Entity) spendAsOwned(to Vec) Vec {
	r, rel := e.room, e.relations
	now, inHand := rel.owner.link.Now(), rel.owner.secondsInHand()
	elapsed := max(0, now.Sub(rel.earnedAt).Seconds())
	speed, climbSpeed := e.maxSpeed*speedMargin, r.config.MaxClimbSpeed*speedMargin
	rel.earnedAt = now
	rel.allowance = min(rel.allowance+speed*elapsed, speed*inHand)
	rel.climbAllowance = min(rel.climbAllowance+climbSpeed*elapsed, climbSpeed*inHand)

	way := to.Sub(e.position)
	distance := r.ground.distance(e.position, to)
	_, _, climb := r.ground.split(way)
	share := 1.0
	if speed > 0 && distance > rel.allowance+rounding {
		share = rel.allowance / distance
	}
	if climbSpeed > 0 && climb > rel.climbAllowance+rounding {
		share = min(share, rel.climbAllowance/climb)
	}
	rel.allowance = max(0, rel.allowance-share*distance)
	rel.climbAllowance = max(0, rel.climbAllowance-share*max(climb, 0))
	if share == 1 {
		return to
	}
	return e.position.Add(way.Scale(share))
}
