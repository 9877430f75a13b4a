// Package savedprops is the built-in module that keeps some of a player's props in its record.
package savedprops

import (
	"encoding/json"
	"maps"

	"github.com/vicinity-runtime/vicinity/internal/wire"
	"github.com/vicinity-runtime/vicinity/room"
)

// record is shared by all room types, so that a prop goes with its player to each that lists it.
var record = &room.Record[section]{Section: "@props"}

// section is stored as a JSON object of props.
type section struct {
	stored map[string]json.RawMessage
	// entity is the player's, and keys are the props that its room saves. Reading them only when
	// the record is written costs a tick nothing, and gives each checkpoint their latest values.
	entity *room.Entity
	keys   []string
}

func (s *section) UnmarshalJSON(data []byte) error { return json.Unmarshal(data, &s.stored) }

// MarshalJSON runs on the room's goroutine. It keeps the props that only other room types save.
func (s *section) MarshalJSON() ([]byte, error) {
	props := map[string]json.RawMessage{}
	maps.Copy(props, s.stored)
	for _, key := range s.keys {
		var value json.RawMessage
		if s.entity.Props().Get(key, &value) {
			props[key] = value
		} else {
			delete(props, key)
		}
	}
	return wire.Marshal(props)
}

// Modules returns the module for a room type, or none if it has no saved_props.
func Modules(roomType string, rooms map[string]room.Config) ([]room.Rules, error) {
	if len(rooms[roomType].SavedProps) == 0 {
		return nil, nil
	}
	return []room.Rules{&room.Type[struct{}]{Name: "@props", Record: record, Join: join, Restore: restore}}, nil
}

// join gives the player's entity the saved props that its join has not set.
func join(_ *struct{}, r *room.Room, p *room.Player) {
	if p.Spectator() {
		return
	}
	props := p.Entity().Props()
	for _, key := range r.Config().SavedProps {
		value, saved := record.Of(p).stored[key]
		if !saved || props.Get(key, new(json.RawMessage)) {
			continue
		}
		if props.Set(key, value) != nil {
			return // It no longer fits, which has been logged. The record stays as it is, so that nothing is lost.
		}
	}
	trackEntity(r, p)
}

func restore(_ *struct{}, r *room.Room, _ bool) {
	for p := range r.Players() {
		trackEntity(r, p)
	}
}

// trackEntity has a player's record take its props from its entity.
func trackEntity(r *room.Room, p *room.Player) {
	if s := record.Of(p); s != nil && !p.Spectator() {
		s.entity, s.keys = p.Entity(), r.Config().SavedProps
	}
}
