package room

import (
	"slices"

	"github.com/vicinity-runtime/vicinity/internal/wire"
)

// maxAttachDepth is the longest chain of parents.
const maxAttachDepth = 8

// parentage is an entity's place among those that ride each other.
type parentage struct {
	parent *Entity
	// children are oldest first.
	children []*Entity
	offset   wire.Placement
	// walks says that the entity's player has boarded the parent, and may move about its deck.
	walks bool
	// trail is where an entity with a deck has lately been.
	trail past
}

// Parent returns the entity that it is attached to, or nil.
func (e *Entity) Parent() *Entity {
	if e.relations == nil {
		return nil
	}
	return e.relations.parent
}

// Children returns the entities that are attached to it, oldest first.
func (e *Entity) Children() []*Entity {
	if e.relations == nil {
		return nil
	}
	return slices.Clone(e.relations.children)
}

// Offset returns the entity's pose relative to its parent. Without a parent, that is its pose in the world.
func (e *Entity) Offset() (Vec, Rotation) {
	if e.Parent() == nil {
		return e.position, e.rotation
	}
	return Vec(e.relations.offset.Position), Rotation(e.relations.offset.Rotation)
}

// Attach makes the entity ride another, at an offset and a rotation relative to that parent. It then moves and turns
// with its parent, and clients draw the two together. Position and MoveTo are still in the world's coordinates. A
// player who is attached can only turn, and an owner cannot move what is attached.
//
// Detach, Teleport and the removal of the parent end the ride. Attach fails if the parent rides this entity, or if a
// chain of parents would be longer than 8.
func (e *Entity) Attach(parent *Entity, offset Vec, rotation Rotation) error {
	r := e.room
	if e.removed {
		return nil
	}
	if err := e.CanAttach(parent); err != nil {
		return r.fault("Attach: %w", err)
	}
	if !r.config.fits(offset) || !rotation.finite() {
		return r.fault("Attach: offset %v and rotation %v must be finite, and within %v of the parent", offset, rotation, r.config.reach())
	}
	e.changeParent(parent, false)
	e.moveOnParent(wire.Placement{Position: wire.Vec(offset), Rotation: wire.Rotation(rotation)})
	e.overrule()
	return nil
}

// Detach takes the entity off its parent, if it has one, and leaves it where it is.
func (e *Entity) Detach() {
	if e.Parent() != nil {
		e.changeParent(nil, false)
		e.overrule()
	}
}

// CanAttach returns nil if Attach would take the parent, and otherwise an *Error that says why not. Unlike Attach it
// logs nothing, so it suits a parent that a client has chosen.
func (e *Entity) CanAttach(parent *Entity) error {
	if parent == nil || parent.removed || parent.room != e.room {
		return problem(wire.NotAllowed, "the parent must be an entity of this room that has not been removed")
	}
	depth := e.levelsBelow()
	for above := parent; above != nil; above = above.Parent() {
		if above == e {
			return problem(wire.NotAllowed, "attaching entity %d to entity %d would make a cycle", e.id, parent.id)
		}
		depth++
	}
	if depth > maxAttachDepth {
		return problem(wire.NotAllowed, "entities would be attached %d deep, and the limit is %d", depth, maxAttachDepth)
	}
	return nil
}

// levelsBelow returns the length of the longest chain of children under the entity.
func (e *Entity) levelsBelow() (levels int) {
	if e.relations != nil {
		for _, child := range e.relations.children {
			levels = max(levels, 1+child.levelsBelow())
		}
	}
	return levels
}

// changeParent takes nil, or a parent that CanAttach allows. The caller must then set the offset, and correct the entity's client.
func (e *Entity) changeParent(parent *Entity, walks bool) {
	r, rel, p := e.room, e.ensureRelations(), e.player
	former := rel.parent
	rel.parent, rel.walks = parent, walks
	if former == parent {
		return
	}
	if former != nil {
		former.relations.children = without(former.relations.children, e)
	}
	if parent != nil {
		siblings := parent.ensureRelations().children
		i, _ := slices.BinarySearchFunc(siblings, e, byAge)
		parent.relations.children = slices.Insert(siblings, i, e)
	}
	e.announceRelation()
	e.unsettle()
	if p == nil {
		return
	}
	p.poseParent, r.related.riders = 0, without(r.related.riders, p)
	if former != nil {
		former.applyVisibility(p)
	}
	if parent != nil {
		r.related.riders = append(r.related.riders, p)
		parent.applyVisibility(p)
	}
}

func (e *Entity) placement() wire.Placement {
	return wire.Placement{Position: wire.Vec(e.position), Rotation: wire.Rotation(e.rotation)}
}

func (e *Entity) setOffset(offset wire.Placement) {
	q, rel := e.room.quantiser, e.relations
	rel.offset = offset
	rounded := wire.Pose{Position: q.Position(offset.Position), Rotation: q.Pack(offset.Rotation)}
	if rounded != rel.sentOffset {
		rel.sentOffset = rounded
		e.unsettle()
	}
}

// moveOnParent gives an attached entity another offset.
func (e *Entity) moveOnParent(offset wire.Placement) {
	e.setOffset(offset)
	e.followParent()
}

// afterMove updates the offset and the children of an entity with relations, whose pose in the world has been set.
func (e *Entity) afterMove() {
	rel := e.relations
	if rel.parent != nil {
		e.setOffset(e.room.quantiser.Relative(rel.parent.placement(), e.placement()))
	}
	for _, child := range rel.children {
		child.followParent()
	}
}

// followParent brings an entity, and all that rides it, to where its offset puts it.
func (e *Entity) followParent() {
	r, rel := e.room, e.relations
	world := r.quantiser.Compose(rel.parent.placement(), rel.offset)
	if world == e.placement() || !r.config.fits(Vec(world.Position)) {
		return
	}
	e.rotation = Rotation(world.Rotation)
	e.setPosition(Vec(world.Position))
	if p := e.player; p != nil {
		p.carried = true
		if p.poseParent == 0 {
			e.overrule() // Its client knows of no parent.
		}
	}
	for _, child := range rel.children {
		child.followParent()
	}
}

// afterTeleport tells the owner of an entity with relations that it has jumped, and makes its children jump with it.
func (e *Entity) afterTeleport() {
	if e.Owner() != nil {
		e.newGrant(wire.CorrectTeleport)
	}
	for _, child := range e.relations.children {
		child.teleports++
		child.touch()
		child.afterTeleport()
	}
}
