package client

import (
	"maps"
	"slices"
	"time"

	"github.com/vicinity-runtime/vicinity/internal/wire"
	"github.com/vicinity-runtime/vicinity/room"
)

// Take asks to become the owner of an object, which the room type's objects setting must allow.
// An EventRelation follows if the server agrees, and an EventError if it refuses.
func (p *Player) Take(id room.EntityID) error { return p.actOn(wire.ActionTake, id) }

// Release gives up an entity that the player owns. The entity stays where it was last moved to.
func (p *Player) Release(id room.EntityID) error { return p.actOn(wire.ActionRelease, id) }

// RemoveEntity asks to take an object out of the room.
func (p *Player) RemoveEntity(id room.EntityID) error { return p.actOn(wire.ActionRemove, id) }

// Ride asks for a place on an object's deck, or for one of its seats.
// An EventCorrect follows if the server agrees, and an EventError if it refuses.
func (p *Player) Ride(id room.EntityID) error { return p.actOn(wire.ActionRide, id) }

// GetOff asks to stop riding.
func (p *Player) GetOff() error { return p.actOn(wire.ActionGetOff, 0) }

// SetEntityProps sets props of an entity that the player owns. A nil value deletes that prop.
func (p *Player) SetEntityProps(id room.EntityID, props map[string]any) error {
	return p.objectAction(wire.ActionSetProps, wire.ObjectAction{Entity: uint64(id)}, props)
}

// SpawnEntity asks for a new object, of a kind that the room type's objects setting lists. Props may be nil.
func (p *Player) SpawnEntity(kind string, at room.Vec, props map[string]any) error {
	return p.objectAction(wire.ActionSpawn, wire.ObjectAction{Kind: kind, Position: new(wire.Vec(at))}, props)
}

func (p *Player) actOn(name string, id room.EntityID) error {
	return p.objectAction(name, wire.ObjectAction{Entity: uint64(id)}, nil)
}

func (p *Player) objectAction(name string, action wire.ObjectAction, props map[string]any) error {
	if err := wire.Recode(props, &action.Props); err != nil {
		return err
	}
	return p.command(wire.Command{Kind: wire.CommandAction, Name: name}, action, nil)
}

// MoveEntity sets the pose of an entity that the player owns, as Move sets the player's.
// It fails if the entity is attached to another.
func (p *Player) MoveEntity(id room.EntityID, position room.Vec, rotation room.Rotation) error {
	return p.act(func(s *seat) error {
		owned := s.owned[id]
		if owned == nil {
			return room.Errorf(wire.NotAllowed, "only the owner of entity %d may move it, and not while it is attached", id)
		}
		if to := (wire.Placement{Position: wire.Vec(position), Rotation: wire.Rotation(rotation)}); to != owned.Placement {
			owned.Placement = to
			owned.Number++
			s.ownedMoved(p.now())
		}
		return nil
	})
}

// Offset returns the player's pose relative to the entity that it rides, which is what Move takes while it rides.
// If the player rides nothing, it returns the pose in the world.
func (p *Player) Offset() (room.Vec, room.Rotation) {
	motion := read(p, func(s *seat) Motion { return s.motion })
	return motion.Position, motion.Rotation
}

// settleTime is how long the poses of owned entities are repeated in reports. Then they go once on the WebSocket.
const settleTime = 300 * time.Millisecond

// relations is what a seat owns and rides.
type relations struct {
	// owned has the poses of the entities that the player may move.
	owned map[room.EntityID]*wire.OwnedPose
	// ownedVersion counts the changes to those poses, and ownedMovedAt is the time of the last.
	ownedVersion uint64
	ownedMovedAt time.Duration
	// unsettled says that the poses are still being repeated in reports.
	unsettled bool
	// riding is the entity that the seat's motion is relative to, or 0.
	riding room.EntityID
	// inWorld is where the server last had the riding player. It is drawn there while its parent is out of view.
	inWorld wire.Placement
	// ownOffset is the player's offset as the server has it.
	ownOffset offset
}

// offset is an entity's place on its parent.
type offset struct {
	parent room.EntityID
	// tick is when the server last stated it.
	tick  uint64
	poses track
}

func (s *seat) ownedMoved(now time.Duration) {
	s.ownedVersion++
	s.ownedMovedAt = now
	s.unsettled = true
}

func (s *seat) ownedPoses() (poses []wire.OwnedPose) {
	for _, id := range slices.Sorted(maps.Keys(s.owned)) {
		if s.owned[id].Number > 0 {
			poses = append(poses, *s.owned[id])
		}
	}
	return poses
}

// unsettledPoses returns the owned poses for a report.
func (p *Player) unsettledPoses(s *seat, now time.Duration) []wire.OwnedPose {
	if s.unsettled && now-s.ownedMovedAt > settleTime {
		s.unsettled = false
		p.sendMovesNow()
	}
	if !s.unsettled {
		return nil
	}
	return s.ownedPoses()
}

func (f *frame) applyRelation(rel *wire.Relation) {
	s, id := f.s, room.EntityID(rel.Entity)
	s.applyOffset(&rel.Offset, f.tick, s.timing(f.now()))
	e := s.byID[id]
	if e == nil {
		return
	}
	e.Owner = rel.Owner
	event := Event{Kind: EventRelation}
	switch owned := s.owned[id]; {
	case rel.Owned == nil:
		delete(s.owned, id)
	case owned == nil || owned.Grant != rel.Owned.Grant:
		if s.owned == nil {
			s.owned = map[room.EntityID]*wire.OwnedPose{}
		}
		s.owned[id] = rel.Owned
		event.Reason = rel.Reason
	case owned.Number > rel.Owned.Number:
		s.ownedMoved(f.now()) // The last pose may have been lost with a connection.
	}
	event.Entity = s.newest(e)
	f.emit(event)
}

// forgetUnowned ends a first view, which has stated all that the player still owns.
func (f *frame) forgetUnowned() {
	maps.DeleteFunc(f.s.owned, func(id room.EntityID, _ *wire.OwnedPose) bool {
		e := f.s.byID[id]
		return e == nil || e.Owner != f.welcome.Player.ID
	})
}

// applyRiding completes the self state that came before it in the frame. It does nothing if that state was ignored,
// which happens when the client resumes with a newer pose of its own.
func (f *frame) applyRiding(riding *wire.Riding) {
	if s := f.s; s.stateTick == f.tick {
		s.riding = room.EntityID(riding.Parent)
		s.inWorld = wire.Placement{Position: wire.Vec(s.motion.Position), Rotation: wire.Rotation(s.motion.Rotation)}
		s.motion.Position, s.motion.Rotation = room.Vec(riding.Position), room.Rotation(riding.Rotation)
	}
}

func (s *seat) applyOffset(o *wire.Offset, tick uint64, now timing) {
	id, parent := room.EntityID(o.Entity), room.EntityID(o.Parent)
	e := s.byID[id]
	var current *offset
	switch {
	case e != nil:
		current = &e.offset
	case id == s.entity:
		current = &s.ownOffset
	default:
		return
	}
	switch {
	case tick < current.tick:
		return
	case parent != current.parent:
		current.parent, current.poses = parent, newTrack(tick, o.Pose)
	case parent != 0 && tick > current.poses.last().tick:
		current.poses.add(tick, o.Pose, now)
	}
	current.tick = tick
	if e != nil {
		e.Parent = parent
	}
}

// maxDepth is the longest chain of parents that is followed. Updates of two entities can arrive out of order,
// and so make a cycle for a moment.
const maxDepth = 8

// drawn returns where an entity in view, or the player's own, is drawn. depth counts the children that led to it.
func (s *seat) drawn(id room.EntityID, tick float64, depth int) (at wire.Placement, known bool) {
	e := s.byID[id]
	switch {
	case depth > maxDepth || e == nil && id != s.entity:
		return at, false
	case e == nil:
		return s.drawnSelf(tick, depth), true
	case s.owned[id] != nil:
		return s.owned[id].Placement, true
	}
	if at, riding := s.drawnOnParent(&e.offset, tick, depth); riding {
		return at, true
	}
	return s.between(&e.track, tick), true
}

func (s *seat) drawnOnParent(o *offset, tick float64, depth int) (at wire.Placement, riding bool) {
	if o.parent == 0 {
		return at, false
	}
	parent, known := s.drawn(o.parent, tick, depth+1)
	return s.quantiser.Compose(parent, s.between(&o.poses, tick)), known
}

func (s *seat) drawnSelf(tick float64, depth int) wire.Placement {
	own := wire.Placement{Position: wire.Vec(s.motion.Position), Rotation: wire.Rotation(s.motion.Rotation)}
	if s.info.Inputs {
		if at, riding := s.drawnOnParent(&s.ownOffset, tick, depth); riding {
			return at
		}
	}
	if s.riding == 0 {
		return own
	}
	if parent, known := s.drawn(s.riding, tick, depth+1); known {
		return s.quantiser.Compose(parent, own)
	}
	return s.inWorld
}
