package room

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"slices"

	"github.com/vicinity-runtime/vicinity/internal/wire"
)

// Save asks for a checkpoint of a persistent room after this tick. Unless the name is empty, its OnEvent
// handler runs with the data once all that has happened so far is durable. While the store is away, that
// waits. The request is part of the checkpoint, so a room that is reopened from it runs the handler too.
func (r *Room) Save(name string, data any) error {
	switch {
	case !r.config.Persistent:
		return r.fault("Save: room type %s is not persistent", r.typeName)
	case name == "":
	case r.rules.events[name] == nil:
		return r.fault("Save: %.80q has no OnEvent handler", name)
	case len(r.awaiting) >= maxEvents:
		r.env.Refused(wire.Overloaded)
		return r.fault("Save: the room has the limit of %d saves waiting", maxEvents)
	default:
		payload, err := r.encode("save "+name, data)
		if err != nil {
			return err
		}
		r.awaiting = append(r.awaiting, event{Name: name, Payload: payload})
	}
	r.saveWanted = true
	return nil
}

// SetTransient leaves an entity out of checkpoints, as suits a projectile. It still goes along in a live move.
func (e *Entity) SetTransient(transient bool) { e.transient = transient && e.player == nil }

// Checkpoint is what outlasts a room's process. It shares nothing that the room will change. It is only for the
// runtime.
type Checkpoint struct {
	saved *saved
	// Departed are the records that may be released once this is durable.
	Departed []wire.PlayerRecord
	// Asked says that game code wants it written.
	Asked bool
}

// SaveWanted reports whether game code has asked for a checkpoint since the last was taken.
func (d *Driver) SaveWanted() bool { return d.r.saveWanted }

// Checkpoint copies the room, open or closed. It fails after a panic, since the state may be half changed.
func (d *Driver) Checkpoint() (*Checkpoint, error) {
	r := d.r
	var s *saved
	var err error
	if !r.failed {
		r.guard(func() { s, err = r.snapshot(false) })
		r.settle()
	}
	asked := r.saveWanted || len(r.awaiting) > 0
	r.saveWanted = false
	switch {
	case r.failed:
		return nil, errors.New("the room's code has failed, so its last checkpoint stands")
	case err != nil:
		return nil, err
	}
	return &Checkpoint{saved: s, Departed: s.Departed, Asked: asked}, nil
}

// Digest is the same for two checkpoints that differ in nothing worth a write.
func (c *Checkpoint) Digest() ([sha256.Size]byte, error) {
	c.saved.keepLasting()
	s := *c.saved
	s.Tick, s.EmptySince, s.Rand, s.LastEntity, s.LastRequest = 0, 0, nil, 0, 0
	if len(s.Timers) == 0 {
		s.Now = 0
	}
	data, err := wire.Marshal(s)
	return sha256.Sum256(data), err
}

// Encode returns the data for Reopen.
func (c *Checkpoint) Encode() ([]byte, error) {
	c.saved.keepLasting()
	return wire.Marshal(c.saved)
}

// Saved says that the latest checkpoint is durable.
func (d *Driver) Saved(c *Checkpoint) {
	r, n := d.r, len(c.saved.Awaiting)
	r.events, r.awaiting = append(r.events, r.awaiting[:n]...), slices.Clone(r.awaiting[n:])
}

// keepLasting drops transient entities, and what belongs to connections. That includes join data, which may hold a password.
func (s *saved) keepLasting() {
	dropped := map[EntityID]bool{}
	s.Entities = slices.DeleteFunc(s.Entities, func(e savedEntity) bool {
		if e.Transient {
			dropped[e.ID] = true
		}
		return e.Transient
	})
	s.Sensed = slices.DeleteFunc(s.Sensed, func(ev savedSensed) bool { return dropped[ev.Owner] })
	for i := range s.Entities {
		s.Entities[i].History, s.Entities[i].Past = nil, nil
	}
	for i, p := range s.Players {
		p.Arrival.Data = nil
		s.Players[i] = savedPlayer{Arrival: p.Arrival, Entity: p.Entity, Camera: p.Camera, Record: p.Record, Returned: p.Returned}
	}
}

// Reopen makes a room from a checkpoint. It is only for the runtime.
//
// Any players in it were there when its process died. They leave at the next call of Do or Step, so that a room which
// then closes can be saved like any other.
func Reopen(spec Spec, data []byte) (*Driver, error) { return plumbing{}.Parse(data, false)(spec) }

// CheckSavable finds what JSON would lose of a type's state, modules and records, without opening a room.
func (plumbing) CheckSavable(roomType Rules) error {
	all, modules, err := combine(roomType, nil)
	if err != nil {
		return err
	}
	r := &Room{typeName: roomType.TypeName(), rules: all, state: all.newState()}
	for _, m := range modules {
		r.modules = append(r.modules, module{m, m.newState()})
	}
	return r.checkStateAndRecords()
}

func (r *Room) checkStateAndRecords() error {
	err := r.checkState()
	for _, record := range r.rules.records {
		if cause := record.check(); cause != nil {
			err = fmt.Errorf("the Record of room type %s cannot be saved: %w", r.typeName, cause)
		}
	}
	return err
}

// checkPersistent finds at the start what would otherwise fail at the first checkpoint.
func (r *Room) checkPersistent() error {
	switch err := r.checkStateAndRecords(); {
	case r.config.Persistent && err != nil:
		return r.fault("%w", err)
	case !r.config.Persistent && len(r.rules.records) > 0:
		return r.fault("room type %s has a Record, so its config must set persistent", r.typeName)
	}
	return nil
}
