// Package stage is the built-in module that shows everyone the entities in a stage zone.
package stage

import (
	"maps"
	"slices"

	"github.com/vicinity-runtime/vicinity/internal/wire"
	"github.com/vicinity-runtime/vicinity/room"
)

// maxShown is how many entities a room's stages show at once. Each costs every player a place in its view.
const maxShown = 32

// state is not saved: the first tick of a restored room finds who is on a stage.
type state struct {
	// shown has the entities that are in the spotlight, in the order in which they came.
	shown []*room.Entity `json:"-"`
}

// TicksOnlyForPlayers lets an empty room rest. The tick that gives a player its first view finds who is on a stage.
func (*state) TicksOnlyForPlayers() {}

// stage is a zone whose entities everyone sees.
type stage struct {
	zone  string
	box   wire.Box
	admit room.Who
}

// stages are those of one room type.
type stages struct {
	list   []stage
	ground wire.Ground
}

// Modules returns the module for a room type, or none if it has no stage.
func Modules(roomType string, rooms map[string]room.Config) ([]room.Rules, error) {
	config := rooms[roomType]
	all := &stages{ground: wire.GroundOf(config.Plane)}
	for _, zone := range slices.Sorted(maps.Keys(config.ZoneRules)) {
		if rules, box := config.ZoneRules[zone], config.Zones[zone]; rules.Stage {
			all.list = append(all.list, stage{zone, wire.Box{Min: wire.Vec(box.Min), Max: wire.Vec(box.Max)}, rules.Admit})
		}
	}
	if len(all.list) == 0 {
		return nil, nil
	}
	return []room.Rules{&room.Type[state]{
		Name: "@stage",
		Tick: func(s *state, r *room.Room) { s.update(r, all) },
	}}, nil
}

// shows reports whether an entity is on a stage, and may be seen there.
func (all *stages) shows(r *room.Room, e *room.Entity) bool {
	at := e.Position()
	for i := range all.list {
		st := &all.list[i]
		// The box rules out nearly everyone, for less than it costs InZone to look the zone up.
		if all.ground.Contains(st.box, wire.Vec(at)) && r.InZone(st.zone, at) && !st.refuses(e.Player()) {
			return !e.Removed() && e.Visibility() != room.Hidden
		}
	}
	return false
}

// refuses is true of a player who has been carried in, and will be put back before the tick ends.
func (st *stage) refuses(p *room.Player) bool {
	return p != nil && !st.admit.IsZero() && !st.admit.Allows(p)
}

// update tests every entity. An updated handler is given only the changed ones, but after their tick has been sent,
// and an entity at rest may be shown again or get a place that has come free.
func (s *state) update(r *room.Room, all *stages) {
	s.shown = slices.DeleteFunc(s.shown, func(e *room.Entity) bool {
		gone := !all.shows(r, e)
		if gone {
			e.SetSpotlight(false)
		}
		return gone
	})
	for e := range r.Entities() {
		if all.shows(r, e) && !slices.Contains(s.shown, e) && s.freePlaceFor(e) {
			e.SetSpotlight(true)
			s.shown = append(s.shown, e)
		}
	}
}

// freePlaceFor reports whether one more entity can be shown. A player takes the place of
// a thing, so that an audience cannot hide a performer by throwing things onto the stage.
func (s *state) freePlaceFor(e *room.Entity) bool {
	if len(s.shown) < maxShown {
		return true
	}
	thing := slices.IndexFunc(s.shown, func(other *room.Entity) bool { return other.Player() == nil })
	if e.Player() == nil || thing < 0 {
		return false
	}
	s.shown[thing].SetSpotlight(false)
	s.shown = slices.Delete(s.shown, thing, thing+1)
	return true
}
