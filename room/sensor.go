package room

import (
	"cmp"
	"slices"

	"github.com/vicinity-runtime/vicinity/aoi"
	"github.com/vicinity-runtime/vicinity/internal/wire"
)

// Sensed says that an entity has come into a sensor or gone out of it.
type Sensed struct {
	// Owner carries the sensor, and Sensor is its name.
	Owner  *Entity
	Sensor string
	// Entity may be Removed by now.
	Entity  *Entity
	Entered bool
}

// sensorUse says what one of aoi's sensors is: one of game code's or, if that is nil, a player's view.
type sensorUse struct {
	sensor *sensor
	// latest is the view's last event of this tick, counting from 1.
	latest int
}

type sensor struct {
	id      aoi.Sensor
	owner   *Entity
	name    string
	radius  float64
	members []*Entity // oldest first
	removed bool
	// pinned are members from before a restore, kept in by an override until they leave.
	pinned []*Entity
}

type sensorEvent struct {
	sensor  *sensor
	entity  *Entity
	entered bool
}

const maxSensors = 16

func (s *sensor) reach() aoi.Range {
	return aoi.Range{Enter: s.radius, Leave: s.radius * leaveMargin, Exact: true, SeesHidden: true}
}

func (e *Entity) sensor(name string) *sensor {
	for _, s := range e.sensors {
		if s.name == name {
			return s
		}
	}
	return nil
}

// SetSensor gives the entity a named sensor, or changes its radius. The Sense hook hears of
// entities that come within the radius, and of their going a tenth beyond it. An entity may have 16.
func (e *Entity) SetSensor(name string, radius float64) error {
	r, s := e.room, e.sensor(name)
	switch {
	case e.removed:
	case !(radius >= 0 && radius <= maxLength):
		return r.fault("SetSensor: radius %v must be from 0 to %v", radius, maxLength)
	case s != nil:
		s.radius = radius
		must(r.space.SetRange(s.id, s.reach()))
		s.pin(s.pinned)
	case !wire.ValidName(name, wire.MaxKey):
		return r.fault("SetSensor: name %.80q must be 1 to %d printable characters", name, wire.MaxKey)
	case len(e.sensors) >= maxSensors:
		return r.fault("SetSensor: entity %d has the limit of %d sensors", e.id, maxSensors)
	default:
		s = &sensor{owner: e, name: name, radius: radius}
		s.id = sure(r.space.AddSensor(e.index, s.reach()))
		r.sensors = put(r.sensors, int(s.id), sensorUse{sensor: s})
		e.sensors = append(e.sensors, s)
	}
	return nil
}

// RemoveSensor removes a sensor, which reports nothing more.
func (e *Entity) RemoveSensor(name string) {
	if s := e.sensor(name); s != nil {
		must(e.room.space.RemoveSensor(s.id))
		e.room.forgetSensor(s)
		e.sensors = slices.DeleteFunc(e.sensors, func(other *sensor) bool { return other == s })
	}
}

func (r *Room) forgetSensor(s *sensor) { s.removed, r.sensors[s.id] = true, sensorUse{} }

// InSensor returns the entities that were in a sensor at the end of the last tick, oldest first.
func (e *Entity) InSensor(name string) []*Entity {
	s := e.sensor(name)
	if s == nil {
		return nil
	}
	return slices.DeleteFunc(slices.Clone(s.members), (*Entity).Removed)
}

// pin lets entities enter from as far as they would otherwise only stay.
func (s *sensor) pin(members []*Entity) {
	s.pinned = members
	for _, e := range members {
		if !e.removed {
			must(s.owner.room.space.Override(s.id, e.index, aoi.Range{Enter: s.reach().Leave}))
		}
	}
}

// note queues an event for the next tick, if it is news.
func (s *sensor) note(e *Entity, entered bool) {
	r := s.owner.room
	i, member := slices.BinarySearchFunc(s.members, e, byAge)
	switch {
	case member == entered:
		return
	case entered:
		s.members = slices.Insert(s.members, i, e)
	default:
		s.members = slices.Delete(s.members, i, i+1)
		if i := slices.Index(s.pinned, e); i >= 0 {
			s.pinned = slices.Delete(s.pinned, i, i+1)
			if !e.removed {
				must(r.space.ClearOverride(s.id, e.index))
			}
		}
	}
	if r.rules.sense != nil {
		r.sensed = append(r.sensed, sensorEvent{s, e, entered})
	}
}

// reconcileSensors finds who has entered and left since a room was saved, of which aoi knows nothing.
func (r *Room) reconcileSensors() {
	for _, use := range r.sensors {
		s := use.sensor
		if s == nil {
			continue
		}
		for _, e := range slices.Clone(s.members) {
			if e.removed || !r.space.Sees(s.id, e.index) {
				s.note(e, false)
			}
		}
		for _, index := range r.space.View(s.id, nil) {
			s.note(r.byIndex[index], true)
		}
	}
}

// compare is an order that depends on no index, so that a restored room goes on as the original would.
func (ev sensorEvent) compare(other sensorEvent) int {
	a, b := ev.sensor, other.sensor
	return cmp.Or(byAge(a.owner, b.owner), cmp.Compare(a.name, b.name), byAge(ev.entity, other.entity))
}

func (r *Room) runSensors() {
	slices.SortFunc(r.sensed, sensorEvent.compare)
	for _, ev := range r.sensed {
		if s := ev.sensor; !s.removed {
			r.hook(func() {
				r.rules.sense(r, Sensed{Owner: s.owner, Sensor: s.name, Entity: ev.entity, Entered: ev.entered})
			})
		}
	}
	clear(r.sensed)
	r.sensed = r.sensed[:0]
}
