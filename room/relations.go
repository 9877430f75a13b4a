package room

import (
	"slices"
	"time"

	"github.com/vicinity-runtime/vicinity/internal/wire"
)

// This file tells clients who owns each entity, and what it is attached to. Snapshots have every entity's
// position in the world, whatever it rides. A client with the feature also gets a rider's offset from its parent,
// and draws the two together. An offset goes in snapshots while it changes, and then once in a frame.

// settleTime is how long an offset that has stopped changing is repeated in snapshots.
const settleTime = 250 * time.Millisecond

// relations is the part of an entity that only one with an owner, a parent, children or a deck has.
type relations struct {
	ownership
	parentage
	// unannounced says that the entity is in Room.related.unannounced.
	unannounced bool
	// sentOffset is the offset as watchers get it. It goes in snapshots up to the tick settlesAt, which is otherwise 0.
	sentOffset wire.Pose
	settlesAt  uint64
}

// relatedEntities lists the entities of a room whose relations need attention.
type relatedEntities struct {
	// unannounced are those whose watchers get a relation operation on this tick.
	unannounced []*Entity
	// unsettled are those whose offsets go in snapshots.
	unsettled []*Entity
	// decks are those that players can walk on, and riders are the players whose entities have a parent.
	decks  []*Entity
	riders []*Player
}

// ensureRelations returns the entity's relations, and makes them if it has none yet.
func (e *Entity) ensureRelations() *relations {
	if e.relations == nil {
		e.relations = &relations{}
	}
	return e.relations
}

// announceRelation has watchers told of the entity's owner and parent, at the end of the tick.
func (e *Entity) announceRelation() {
	if rel := e.ensureRelations(); !rel.unannounced {
		rel.unannounced = true
		e.room.related.unannounced = append(e.room.related.unannounced, e)
		e.touch()
	}
}

// unsettle has the entity's offset sent in snapshots for a while.
func (e *Entity) unsettle() {
	r, rel := e.room, e.relations
	if rel.settlesAt == 0 {
		r.related.unsettled = append(r.related.unsettled, e)
	}
	rel.settlesAt = r.tick + r.ticks(settleTime) + uint64(r.stride())
}

// endRelations frees an entity that is being removed from its owner, its parent and its children, which stay where they are.
func (e *Entity) endRelations() {
	if p := e.player; p != nil {
		for _, owned := range p.Owned() {
			_ = owned.SetOwner(nil)
		}
	}
	if e.relations == nil {
		return
	}
	for _, child := range e.Children() {
		if child.player != nil {
			child.player.forceOff()
		}
		child.Detach()
	}
	e.Detach()
	_ = e.SetOwner(nil)
	e.room.related.decks = without(e.room.related.decks, e)
}

func without[T comparable](list []T, item T) []T {
	return slices.DeleteFunc(list, func(other T) bool { return other == item })
}

// updateRelations runs on each tick, after the hooks. It notes where decks are, and announces the offsets that have settled.
func (r *Room) updateRelations() {
	for _, deck := range r.related.decks {
		deck.relations.trail.add(deck.sample(), int(r.ticks(maxDeckLag)))
	}
	for _, p := range r.related.riders {
		p.updatePoseParent()
	}
	r.related.unsettled = slices.DeleteFunc(r.related.unsettled, func(e *Entity) bool {
		if r.tick <= e.relations.settlesAt && !e.removed {
			r.wake()
			return false
		}
		e.relations.settlesAt = 0
		e.announceRelation()
		return true
	})
}

// tidyRelations runs once the tick has been sent.
func (r *Room) tidyRelations() {
	for _, e := range r.related.unannounced {
		e.relations.unannounced = false
	}
	clear(r.related.unannounced)
	r.related.unannounced = r.related.unannounced[:0]
}

func (p *Player) takesRelations() bool {
	return p.link != nil && p.link.Features().Has(wire.FeatureObjects)
}

// offsetFor returns the entity's offset as a player is told it, which names no parent that the player does not see.
func (e *Entity) offsetFor(p *Player) wire.Offset {
	offset := wire.Offset{Entity: uint64(e.id)}
	if parent := e.relations.parent; parent != nil && p.sees(parent) {
		offset.Parent, offset.Pose = uint64(parent.id), e.relations.sentOffset
	}
	return offset
}

// appendRelation states an entity's owner and parent, if the player sees the entity.
func (p *Player) appendRelation(frame []byte, e *Entity) []byte {
	if e.removed || !p.sees(e) {
		return frame
	}
	rel := e.relations
	op := wire.Relation{Offset: e.offsetFor(p)}
	if rel.owner != nil {
		op.Owner = rel.owner.ID()
	}
	if rel.owner == p && rel.parent == nil {
		op.Owned = &wire.OwnedPose{Entity: uint64(e.id), Grant: rel.grant, Number: rel.lastPose, Placement: e.placement()}
		op.Reason = rel.reason
	}
	return wire.AppendOp(frame, &wire.Op{Code: wire.OpRelation, Relation: &op})
}

// appendRelationsOf comes after an entity's enter, or the self operation. It states the entity's relation, and again
// those of its children, since they may have entered before it.
func (p *Player) appendRelationsOf(frame []byte, e *Entity) []byte {
	rel := e.relations
	if rel == nil || !p.takesRelations() {
		return frame
	}
	if rel.owner != nil || rel.parent != nil {
		frame = p.appendRelation(frame, e)
	}
	for _, child := range rel.children {
		frame = p.appendRelation(frame, child)
	}
	return frame
}

// appendChangedRelations writes this tick's changes, and defers those that do not fit.
func (p *Player) appendChangedRelations(frame []byte, size int) []byte {
	r := p.room
	if len(r.related.unannounced) == 0 || !p.takesRelations() {
		return frame
	}
	for _, e := range r.related.unannounced {
		switch {
		case p.deferred == nil && len(frame) < size:
			frame = p.appendRelation(frame, e)
		case !e.removed && p.sees(e):
			p.fallBehind().note(subject{code: wire.OpRelation, entity: e}, r.tick)
		}
	}
	return frame
}

// unsettledOffsets returns the offsets for the player's snapshot. They may take a third of it, and take turns if that is too little.
func (p *Player) unsettledOffsets() []byte {
	unsettled := p.room.related.unsettled
	if len(unsettled) == 0 || !p.takesRelations() {
		return nil
	}
	offsets, most := p.offsets[:0], p.watcher.Budget()/3
	for range unsettled {
		p.offsetTurn %= len(unsettled)
		e := unsettled[p.offsetTurn]
		// A client that reports its pose knows its own offset best.
		if !e.removed && p.sees(e) && (e != p.body || !p.reportsPose()) {
			longer := wire.AppendOffset(offsets, new(e.offsetFor(p)))
			if len(longer) > most {
				break
			}
			offsets = longer
		}
		p.offsetTurn++
	}
	p.offsets = offsets
	return offsets
}

// ownsOrRides reports whether an entity stays in the player's view at any distance: one that it owns, or rides.
func (p *Player) ownsOrRides(e *Entity) bool {
	return e.relations != nil && (e.relations.owner == p || p.body.Parent() == e)
}

// savedRelations is what is saved of an entity that has an owner or a parent, or has had an owner.
type savedRelations struct {
	Owner    string         `json:"owner,omitempty"`
	Grant    uint64         `json:"grant,omitempty"`
	LastPose uint64         `json:"lastPose,omitempty"`
	Parent   EntityID       `json:"parent,omitempty"`
	Offset   wire.Placement `json:"offset,omitzero"`
	Walks    bool           `json:"walks,omitempty"`
	// RelativePoses says that the entity's player has been told to report its poses relative to the parent.
	RelativePoses bool `json:"framed,omitempty"`
}

// saveRelations returns nil if there is nothing to save.
func (e *Entity) saveRelations() *savedRelations {
	rel := e.relations
	if rel == nil || rel.grant == 0 && rel.parent == nil {
		return nil
	}
	s := &savedRelations{Grant: rel.grant, LastPose: rel.lastPose}
	if rel.owner != nil {
		s.Owner = rel.owner.ID()
	}
	if rel.parent != nil {
		s.Parent, s.Offset, s.Walks = rel.parent.id, rel.offset, rel.walks
		s.RelativePoses = e.player != nil && e.player.poseParent != 0
	}
	return s
}

// restoreRelations restores the owner and the parent, and so needs every entity and player to be there. A parent that was transient is not, and its children stay where they were.
func (e *Entity) restoreRelations(s *savedRelations) error {
	if s == nil {
		return nil
	}
	r, rel := e.room, e.ensureRelations()
	if owner := r.Player(s.Owner); owner != nil {
		e.changeOwner(owner)
	}
	rel.grant, rel.lastPose = s.Grant, s.LastPose
	parent := r.Entity(s.Parent)
	if parent == nil {
		return nil
	}
	if err := e.CanAttach(parent); err != nil {
		return err
	}
	e.changeParent(parent, s.Walks)
	e.setOffset(s.Offset)
	if s.RelativePoses && e.player != nil {
		e.player.poseParent = parent.id
	}
	return nil
}
