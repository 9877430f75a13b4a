package room

import (
	"time"

	"github.com/vicinity-runtime/vicinity/internal/wire"
)

// This file is about players who ride. A client that knows of objects reports its pose relative to its parent, and each
// pose names that parent. When the server changes the parent, it sends a correction. A client that steps on or off a deck
// does not wait for the server: it sends a command at once, and the move ahead of that command, its "step", says where it is.

// maxDeckLag is how far back a player may have seen a deck that it steps on or off.
const maxDeckLag = 2 * time.Second

// rider is the part of a seat that is about owning and riding.
type rider struct {
	// owned is oldest first.
	owned []*Entity
	// poseParent is the entity that the client's poses must be relative to, or 0 for the world.
	poseParent EntityID
	// step is the latest move, if it named another parent than poseParent, until a command has dealt with it.
	step *wire.Report
	// jumpedUntil is the tick by which the player could have walked the way that Board has put it.
	jumpedUntil uint64
	// offsets is a buffer for snapshots, and offsetTurn is the place in Room.related.unsettled at which the next starts.
	offsets    []byte
	offsetTurn int
}

// deck returns the area in which players may walk on the entity, relative to it, or nil.
func (e *Entity) deck() *Box {
	return e.room.config.Objects[e.kind].Deck
}

// placeOnDeck returns the offset on the entity's deck that is nearest to another.
func (e *Entity) placeOnDeck(offset Vec) Vec {
	r, deck := e.room, *e.deck()
	offset = r.ground.clamp(deck, offset)
	size := deck.Max.Sub(deck.Min)
	if _, _, height := r.ground.split(size); height > 0 {
		return offset
	}
	// The deck has no floor or ceiling. If a player can tilt it, any height on it would be a free way along the ground.
	if e.steeredRoot() != nil {
		height := r.ground.level(Vec{}, offset)
		offset = r.ground.level(offset, height.Limit(size.Len()))
	}
	inWorld := e.toWorld(offset)
	inBounds, _ := r.confine(inWorld)
	return r.ground.level(offset, offset.Add(inBounds.Sub(inWorld)))
}

// toWorld returns where an offset from the entity is.
func (e *Entity) toWorld(offset Vec) Vec {
	return Vec(e.room.quantiser.Compose(e.placement(), wire.Placement{Position: wire.Vec(offset)}).Position)
}

// steeredRoot returns the top of the entity's chain of parents, which may be the entity itself, if players decide
// where that is. Otherwise it returns nil.
func (e *Entity) steeredRoot() *Entity {
	for e.Parent() != nil {
		e = e.Parent()
	}
	kind := e.room.config.Objects[e.kind]
	hasBeenOwned := e.relations != nil && e.relations.grant > 0
	if e.player != nil || hasBeenOwned || !kind.Take.IsZero() || !kind.Spawn.IsZero() {
		return e
	}
	return nil
}

// listIfDeck adds a new entity to the room's list of decks, if its kind has one.
func (e *Entity) listIfDeck() {
	if e.deck() != nil {
		e.ensureRelations()
		e.room.related.decks = append(e.room.related.decks, e)
	}
}

// decks returns the deck of each kind that has one, for a client that can ride.
func (p *Player) decks() map[string]wire.Box {
	if !p.takesRelations() {
		return nil
	}
	decks := map[string]wire.Box{}
	for kind, object := range p.room.config.Objects {
		if object.Deck != nil {
			decks[kind] = object.Deck.toWire()
		}
	}
	return decks
}

// noteStep keeps a move that names another parent than the server expects.
func (p *Player) noteStep(move *wire.Report) {
	p.step = nil
	if move.Body == wire.BodyPose && EntityID(move.Parent) != p.poseParent {
		p.step = new(*move)
	}
}

// steppedTo returns where the client has put itself on a parent, or in the world for 0, if the move ahead of the running command says so.
func (p *Player) steppedTo(parent EntityID) (to wire.Placement, stepped bool) {
	step := p.step
	if step == nil || !p.commanding || EntityID(step.Parent) != parent {
		return to, false
	}
	if !p.room.config.fits(Vec(step.Position)) || !Rotation(step.Rotation).finite() {
		return to, false
	}
	_, stands := p.shiftSince(step.Corrections)
	return wire.Placement{Position: step.Position, Rotation: step.Rotation}, stands
}

// takeStep counts the step as a pose that has been applied.
func (p *Player) takeStep() {
	p.input, p.step = max(p.input, p.step.Number), nil
}

// refuseStep runs after each command. If the command has not accepted the step ahead of it, the client is put back.
func (p *Player) refuseStep() {
	if p.step != nil {
		p.step = nil
		p.overrule(wire.CorrectServer)
	}
}

// updatePoseParent has a rider report its poses relative to its parent, for as long as its client can.
func (p *Player) updatePoseParent() {
	if p.link == nil {
		return
	}
	var poseParent EntityID
	if parent := p.body.Parent(); p.takesRelations() && p.reportsPose() && !parent.hiddenFrom(p) {
		poseParent = parent.id
	}
	if poseParent != p.poseParent {
		p.poseParent = poseParent
		p.body.overrule()
	}
}

// appendRiding states what the player rides. It comes after the self state, in a first frame or a correction.
func (p *Player) appendRiding(frame []byte) []byte {
	if p.poseParent == 0 || !p.takesRelations() {
		return frame
	}
	rel := p.body.relations
	return wire.AppendOp(frame, &wire.Op{Code: wire.OpRiding, Riding: &wire.Riding{Parent: uint64(p.poseParent), Walks: rel.walks, Placement: rel.offset}})
}

// applyRiderPose takes a finite pose of a player who has a parent.
func (r *Room) applyRiderPose(p *Player, rep *wire.Report) {
	e, rel := p.body, p.body.relations
	wanted := wire.Placement{Position: rep.Position, Rotation: rep.Rotation}
	if p.poseParent == 0 {
		wanted = r.quantiser.Relative(rel.parent.placement(), wanted)
	}
	to, reason := p.limitOnDeck(Vec(wanted.Position))
	allowed := wire.Placement{Position: wire.Vec(to), Rotation: wanted.Rotation}
	if r.rules.move != nil && allowed.Position != rel.offset.Position {
		world := rel.parent.toWorld(to)
		permitted := r.askMoveHook(p, world)
		if p.overruling() {
			return // The hook has itself moved the player.
		}
		if permitted != world {
			allowed.Position, reason = rel.offset.Position, wire.CorrectBlocked
		}
	}
	e.moveOnParent(allowed)
	if reason != "" {
		r.env.Refused("pose_" + reason)
		p.overrule(reason)
	}
}

// limitOnDeck returns how far a rider may go towards an offset, and a reason if that is not all the way.
func (p *Player) limitOnDeck(wanted Vec) (to Vec, reason string) {
	r, rel := p.room, p.body.relations
	from := Vec(rel.offset.Position)
	to = from
	if rel.walks && rel.parent.deck() != nil {
		to = rel.parent.placeOnDeck(wanted)
	}
	if !r.config.fits(to) {
		return from, wire.CorrectPrecision
	}
	if allowed := p.spendOn(from, to); allowed != to {
		return allowed, wire.CorrectSpeed
	}
	if to.Sub(wanted).Len() > r.config.Precision {
		return to, wire.CorrectBlocked
	}
	return to, ""
}
