package aoi

import (
	"errors"
	"fmt"
	"math"
)

type sensor struct {
	now, last Range // last: at the last Update
	owner     Entity
	sibling   uint32 // the owner's next sensor, plus one
	search    uint32 // in grid.searches

	alive bool
	// A live sensor that is not gridded is listed, and stays so for life.
	gridded, wasGridded bool
	changed             bool // in Space.changedSensors
}

// steady reports whether the sensor is as it was at the last Update.
func (sn *sensor) steady() bool {
	return !sn.changed || sn.gridded == sn.wasGridded && sn.now == sn.last
}

// AddSensor gives an entity a sensor, which moves with it and never sees it. An entity may have several.
func (s *Space) AddSensor(owner Entity, r Range) (Sensor, error) {
	if !s.hasEntity(owner) {
		return 0, noEntity(owner)
	}
	r, err := r.checkedForSensor()
	if err != nil {
		return 0, err
	}
	id := takeHandle(&s.freeSensors, len(s.sensors))
	en := &s.entities[owner]
	*element(&s.sensors, id) = sensor{
		now: r, owner: owner, sibling: en.sensors, search: unplanned,
		alive: true, gridded: s.lister.index == nil && r.Limit == 0,
	}
	en.sensors = uint32(id) + 1
	if !s.sensors[id].gridded {
		s.lister.adopt(id, nil)
	}
	s.touchSensor(id)
	return id, nil
}

// SetRange changes how far a sensor sees. What is in view stays until it is beyond the new leave radius.
func (s *Space) SetRange(id Sensor, r Range) error {
	if !s.hasSensor(id) {
		return noSensor(id)
	}
	r, err := r.checkedForSensor()
	if err != nil {
		return err
	}
	sn := &s.sensors[id]
	if sn.gridded && r.Limit > 0 {
		s.lister.adopt(id, s.View(id, nil))
		sn.gridded = false
	}
	if r != sn.now {
		sn.now = r
		s.touchSensor(id)
	}
	return nil
}

// RemoveSensor removes a sensor and its overrides. It gets no more events, not even leaves.
func (s *Space) RemoveSensor(id Sensor) error {
	if !s.hasSensor(id) {
		return noSensor(id)
	}
	s.removeSensor(id)
	return nil
}

func (s *Space) removeSensor(id Sensor) {
	sn := &s.sensors[id]
	link := &s.entities[sn.owner].sensors
	for Sensor(*link-1) != id {
		link = &s.sensors[*link-1].sibling
	}
	*link = sn.sibling
	sn.alive, sn.gridded = false, false
	s.touchSensor(id)
}

func (r Range) checkedForSensor() (Range, error) {
	if r.never {
		return r, errors.New("aoi: Never is an override for one pair, not the range of a sensor")
	}
	return r.checked()
}

func (s *Space) touchSensor(id Sensor) {
	if sn := &s.sensors[id]; !sn.changed {
		sn.changed = true
		s.changedSensors = append(s.changedSensors, id)
	}
}

func (s *Space) hasSensor(id Sensor) bool {
	return uint(id) < uint(len(s.sensors)) && s.sensors[id].alive
}

func noSensor(id Sensor) error { return fmt.Errorf("aoi: sensor %d %w", id, ErrNotFound) }

// tune sets usualRadius from the config or else to about the geometric mean of the sensors' radii,
// which a few outliers cannot drag far.
func (s *Space) tune() {
	if r := s.config.Radius; r > 0 && r < maxRadius {
		s.usualRadius = r
		return
	}
	// The bits of a float are close to its logarithm.
	var sum, count uint64
	for i := range s.sensors {
		if sn := &s.sensors[i]; sn.alive && sn.now.Leave > 0 && sn.now.Leave < maxRadius {
			sum += math.Float64bits(sn.now.Leave) >> 32
			count++
		}
	}
	s.usualRadius = math.Float64frombits(sum / max(count, 1) << 32)
}
