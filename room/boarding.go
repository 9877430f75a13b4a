package room

import (
	"math"
	"slices"

	"github.com/vicinity-runtime/vicinity/internal/wire"
)

// This file gets players on and off decks and seats, and sees that neither is a way past walls or the speed limit.

// Board puts the player on a vehicle: an entity whose kind has a deck or seats under objects in the config. The player
// gets the nearest place on the deck, or the first free seat. On a deck it can walk about at its speed limit, and walk
// off.
//
// Board is meant for a command's handler. It logs nothing, and its error tells the client why it cannot board, as when
// the vehicle is beyond the kind's reach.
func (p *Player) Board(parent *Entity) error {
	r, e := p.room, p.Entity()
	if e == nil || p.status != seated {
		return r.refuse(wire.NotAllowed, "only a player with an entity can ride")
	}
	if err := e.CanAttach(parent); err != nil {
		return err
	}
	walks := parent.deck() != nil
	offset, stepped := p.steppedTo(parent.id)
	stepped = stepped && walks
	if e.Parent() == parent && !stepped {
		return nil
	}
	if !stepped {
		offset = r.quantiser.Relative(parent.placement(), e.placement())
	}
	if walks {
		offset.Position = wire.Vec(parent.placeOnDeck(Vec(offset.Position)))
	} else {
		seat, err := parent.freeSeat()
		if err != nil {
			return err
		}
		offset = wire.Placement{Position: wire.Vec(seat)}
	}
	if err := p.checkBoarding(parent, parent.toWorld(Vec(offset.Position)), stepped); err != nil {
		return err
	}
	e.changeParent(parent, walks)
	if stepped {
		p.poseParent = parent.id
		p.takeStep()
	} else {
		e.overrule()
	}
	e.moveOnParent(offset)
	return nil
}

// freeSeat returns the offset of the entity's first seat that nothing is on.
func (e *Entity) freeSeat() (Vec, error) {
	r := e.room
	seats, seated := r.config.Objects[e.kind].Seats, e.Children()
	if len(seats) == 0 {
		return Vec{}, r.refuse(wire.NotAllowed, "objects.%s has no deck or seats", e.kind)
	}
	for _, seat := range seats {
		inSeat := func(other *Entity) bool {
			offset, _ := other.Offset()
			return offset.Sub(seat).Len() < r.config.Precision
		}
		if !slices.ContainsFunc(seated, inSeat) {
			return seat, nil
		}
	}
	return Vec{}, r.refuse(wire.Taken, "all %d of objects.%s.seats are taken", len(seats), e.kind)
}

// checkBoarding judges the way to a place on an entity, and pays for it: as a move if the client has stepped there, and otherwise as a jump.
func (p *Player) checkBoarding(parent *Entity, to Vec, stepped bool) (err error) {
	r, from := p.room, p.dismountPosition()
	lag := parent.travelUnseenBy(p)
	if !stepped {
		if err := p.checkJump(parent, to, lag); err != nil {
			return err
		}
	}
	if m, steered := r.tileMap, parent.steeredRoot(); m != nil {
		if !m.InSight(from, to) || steered != nil && !m.InSight(from, steered.position) {
			return r.refuse(wire.NotAllowed, "a wall of the map is in the way")
		}
	}
	if refusal := r.zoneRefusalAt(p, to); refusal != nil {
		return refusal
	}
	if r.rules.move != nil && !r.inMoveHook && r.askMoveHook(p, to) != to {
		return r.refuse(wire.NotAllowed, "the room's rules keep the player from that place")
	}
	// The hook may have removed the parent, or attached it.
	if err := p.body.CanAttach(parent); err != nil {
		return err
	}
	if !stepped {
		seconds := min(p.secondsToWalk(to, lag), 1)
		p.jumpedUntil = max(p.jumpedUntil, r.tick) + uint64(math.Ceil(seconds*float64(r.tickRate)))
		return nil
	}
	p.withExtraAllowance(lag, func() {
		if p.spendOn(p.body.position, to) != to {
			err = r.refuse(wire.NotAllowed, "the step on to the deck is further than max_speed or max_climb_speed allows")
		}
	})
	return err
}

// checkJump holds a player who asks for a place to the kind's reach or, without one, to a second's walk. Its jumps together
// may be a second ahead of walking, since a player could otherwise travel by spawning one seat after another.
func (p *Player) checkJump(parent *Entity, to Vec, lag float64) error {
	r, nearest := p.room, to
	if parent.deck() == nil {
		nearest = parent.position // Which seat is free makes no difference.
	}
	distance, reach := nearest.Sub(p.body.position).Len()-lag, r.config.Objects[parent.kind].Reach
	switch {
	case reach > 0 && distance > reach:
		return r.refuse(wire.OutOfReach, "objects.%s.reach of room type %s is %v, and the player is %.3g away", parent.kind, r.typeName, reach, distance)
	case reach == 0 && p.secondsToWalk(nearest, lag) > 1:
		return r.refuse(wire.OutOfReach, "objects.%s.reach of room type %s is not set, and the player is %.3g away, which is over a second at its max_speed or max_climb_speed",
			parent.kind, r.typeName, distance)
	case p.jumpedUntil > r.tick+uint64(r.tickRate):
		return r.refuse(wire.NotAllowed, "the player goes from ride to ride faster than max_speed or max_climb_speed allows")
	}
	return nil
}

// secondsToWalk returns how long the player's speed limits need for the way to a position, less a free distance.
func (p *Player) secondsToWalk(to Vec, free float64) (seconds float64) {
	r, e := p.room, p.body
	free += r.config.Precision
	switch distance := r.ground.distance(e.position, to) - free; {
	case distance <= 0:
	case e.maxSpeed > 0:
		seconds = distance / e.maxSpeed
	case !p.reportsPose():
		return math.Inf(1) // Only the game knows how fast its inputs move the player.
	}
	if _, _, climb := r.ground.split(to.Sub(e.position)); r.config.MaxClimbSpeed > 0 {
		seconds = max(seconds, (climb-free)/r.config.MaxClimbSpeed)
	}
	return seconds
}

// withExtraAllowance lets a step on or off a deck be longer by the distance that the deck has gone since the client saw it.
// What the step does not use of that is not kept.
func (p *Player) withExtraAllowance(lag float64, step func()) {
	allowance, climbAllowance := p.allowance, p.climbAllowance
	p.allowance, p.climbAllowance = allowance+lag, climbAllowance+lag
	step()
	p.allowance, p.climbAllowance = min(p.allowance, allowance), min(p.climbAllowance, climbAllowance)
}

// GetOff takes the player off whatever it rides, and brings it within bounds and out of walls. If it is called from a
// command's handler and the client has already stepped off a deck, the player stays where it has stepped to, without a
// correction.
func (p *Player) GetOff() {
	r, e := p.room, p.Entity()
	if e == nil || e.Parent() == nil {
		return
	}
	to, stepped := p.steppedTo(0)
	if !stepped || !e.relations.walks || p.dismountPosition() != e.position {
		p.forceOff()
		return
	}
	lag := e.Parent().travelUnseenBy(p)
	e.changeParent(nil, false)
	p.takeStep()
	e.turn(Rotation(to.Rotation))
	p.withExtraAllowance(lag, func() { r.applyPosition(p, Vec(to.Position), Vec{}) })
}

// forceOff ends a ride with a correction.
func (p *Player) forceOff() {
	at, free := p.room.standingPlace(p.dismountPosition())
	p.body.Detach()
	if free {
		_ = p.body.MoveTo(at)
	}
}

// dismountPosition returns where the player would be without its ride. Walls stop only the middle of what players steer, so its deck
// or seats can stick out through one. A rider who is out there comes back to the side that the middle is on.
func (p *Player) dismountPosition() Vec {
	e, m := p.body, p.room.tileMap
	if m == nil || e.Parent() == nil {
		return e.position
	}
	steered := e.steeredRoot()
	if steered == nil || m.InSight(steered.position, e.position) {
		return e.position
	}
	stop := m.grid.Slide(m.Point(steered.position), m.Point(e.position.Sub(steered.position)), e.Body())
	return p.room.ground.at(stop, e.position)
}

// travelUnseenBy returns how far an entity is from where a player saw it, when that sent the running command. It is 0 without a deck.
func (e *Entity) travelUnseenBy(p *Player) float64 {
	if e.relations == nil || len(e.relations.trail.samples) == 0 {
		return 0
	}
	r := e.room
	// The client draws between two snapshots.
	ago := min(r.tick-min(p.seen/wire.SeenScale, r.tick)+uint64(r.stride()), r.ticks(maxDeckLag), r.tick)
	return e.position.Sub(e.relations.trail.at(r.tick - ago).Position).Len()
}
