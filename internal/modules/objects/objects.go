// Package objects has the built-in modules for the config's objects: one places them and lets players take, spawn,
// remove and ride them, and the other moves those that have a path.
package objects

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/vicinity-runtime/vicinity/internal/wire"
	"github.com/vicinity-runtime/vicinity/room"
)

type state struct {
	// Placed has the entity for each place that the config or the map gives. One that has been removed stays listed, and so stays gone.
	Placed map[string]room.EntityID `json:"placed,omitempty"`
	// Spawners has the id of the player who spawned each entity.
	Spawners map[room.EntityID]string `json:"spawners,omitempty"`
}

// Modules returns those that a room type needs. rooms holds every room type, with its map loaded.
func Modules(roomType string, rooms map[string]room.Config) ([]room.Rules, error) {
	kinds := rooms[roomType].Objects
	if len(kinds) == 0 {
		return nil, nil
	}
	t := &room.Type[state]{
		Name: "@objects",
		Create: func(s *state, r *room.Room, _ room.Data) error {
			s.place(r)
			return nil
		},
		Restore: func(s *state, r *room.Room, _ bool) { s.place(r) },
		Leave:   leave,
	}
	room.OnCommand(t, wire.ActionTake, onObject(take))
	room.OnCommand(t, wire.ActionRelease, onObject(release))
	room.OnCommand(t, wire.ActionSetProps, onObject(setProps))
	room.OnCommand(t, wire.ActionRemove, onObject(remove))
	room.OnCommand(t, wire.ActionRide, onObject(ride))
	room.OnCommand(t, wire.ActionGetOff, getOff)
	room.OnRequest(t, wire.ActionSpawn, (*state).spawn)
	return append([]room.Rules{t}, platformModules(kinds)...), nil
}

// place spawns an object for each place that is new in the config or the map, and removes those whose places have gone from them.
func (s *state) place(r *room.Room) {
	former := s.Placed
	s.Placed = map[string]room.EntityID{}
	add := func(name, kind string, at room.Vec) {
		id, known := former[name]
		if !known {
			id = newObject(r, kind, at).ID()
		}
		if id != 0 {
			s.Placed[name] = id
		}
	}
	kinds := r.Config().Objects
	for _, kind := range slices.Sorted(maps.Keys(kinds)) {
		for i, at := range kinds[kind].At {
			add(fmt.Sprintf("%s/at/%d", kind, i), kind, at)
		}
		if m := r.Map(); m != nil && len(kinds[kind].Path) == 0 {
			for _, object := range m.Objects(strings.TrimSpace(kind)) {
				add(fmt.Sprintf("%s/map/%d", kind, object.ID), kind, m.Position(object.Center()))
			}
		}
	}
	for _, name := range slices.Sorted(maps.Keys(former)) {
		if e := r.Entity(former[name]); e != nil && s.Placed[name] == 0 {
			_ = e.Remove()
		}
	}
}

func newObject(r *room.Room, kind string, at room.Vec) *room.Entity {
	e := r.Spawn(kind, at)
	cfg := r.Config()
	_ = e.SetMaxSpeed(cmp.Or(cfg.Objects[kind].MaxSpeed, cfg.MaxSpeed))
	return e
}
