// Package aoi works out who is near whom.
package aoi

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"
)

// Vec is a position.
type Vec struct{ X, Y, Z float64 }

// Entity is a thing with a position. Handles are small and dense.
type Entity uint32

// Sensor watches from an entity. Handles are small and dense.
type Sensor uint32

// Plane is the ground.
type Plane uint8

// The planes.
const (
	XZ Plane = iota
	XY
)

// Index finds what sensors see.
type Index interface{}

// Config describes a Space.
type Config struct {
	Index    string
	Custom   func(Config) Index
	Plane    Plane
	Flat     bool
	CellSize float64
	Min, Max Vec
	Radius   float64
}

// Range is how far a sensor sees.
type Range struct {
	Enter, Leave float64
	Limit        int
	Exact        bool
	never        bool
}

// Always is the override for an entity seen from anywhere.
func Always() Range { return Range{Enter: math.Inf(1)} }

// Never is the override for an entity that is never seen.
func Never() Range { return Range{never: true} }

// Event is a change of a view.
type Event struct {
	Sensor Sensor
	Entity Entity
	Enter  bool
}

// Indexes lists the built-in indexes.
func Indexes() []string {
	return []string{"grid", "crosslist", "towers", "encounter", "ninegrid", "buckets", "everyone"}
}

type entity struct {
	at          Vec
	alive, seen bool
}

type sensor struct {
	owner     Entity
	r         Range
	alive     bool
	view      []Entity
	overrides map[Entity]Range
}

// Space holds entities and sensors.
type Space struct {
	cfg          Config
	entities     []entity
	sensors      []sensor
	freeE, deadE []Entity
	freeS, deadS []Sensor
	events       []Event
	next         []Entity
}

var errUnknown = errors.New("aoi: no such entity or sensor")

// New makes an empty Space.
func New(cfg Config) (*Space, error) {
	if cfg.Index != "" && !slices.Contains(Indexes(), cfg.Index) {
		return nil, fmt.Errorf("aoi: unknown index %q", cfg.Index)
	}
	return &Space{cfg: cfg}, nil
}

func (v Vec) check() error {
	if v.X-v.X+v.Y-v.Y+v.Z-v.Z != 0 {
		return errors.New("aoi: position is not finite")
	}
	return nil
}

func (r Range) checked() (Range, error) {
	if r.Leave == 0 {
		r.Leave = r.Enter
	}
	if !(r.Enter >= 0 && r.Leave >= r.Enter) || r.Limit < 0 {
		return r, errors.New("aoi: bad range")
	}
	return r, nil
}

func (s *Space) hasE(e Entity) bool  { return int(e) < len(s.entities) && s.entities[e].alive }
func (s *Space) hasS(sn Sensor) bool { return int(sn) < len(s.sensors) && s.sensors[sn].alive }

// Add adds an entity.
func (s *Space) Add(at Vec) (Entity, error) { return s.add(at, true) }

// AddUnseen adds an entity that is in no view.
func (s *Space) AddUnseen(at Vec) (Entity, error) { return s.add(at, false) }

func (s *Space) add(at Vec, seen bool) (Entity, error) {
	if err := at.check(); err != nil {
		return 0, err
	}
	e := Entity(len(s.entities))
	if n := len(s.freeE); n > 0 {
		e, s.freeE = s.freeE[n-1], s.freeE[:n-1]
	} else {
		s.entities = append(s.entities, entity{})
	}
	s.entities[e] = entity{at, true, seen}
	return e, nil
}

// Move moves an entity.
func (s *Space) Move(e Entity, to Vec) error {
	if !s.hasE(e) {
		return errUnknown
	}
	if err := to.check(); err != nil {
		return err
	}
	s.entities[e].at = to
	return nil
}

// Remove removes an entity with its sensors and overrides.
func (s *Space) Remove(e Entity) error {
	if !s.hasE(e) {
		return errUnknown
	}
	s.entities[e] = entity{}
	s.deadE = append(s.deadE, e)
	for i := range s.sensors {
		delete(s.sensors[i].overrides, e)
		if s.sensors[i].alive && s.sensors[i].owner == e {
			_ = s.RemoveSensor(Sensor(i))
		}
	}
	return nil
}

// AddSensor adds a sensor.
func (s *Space) AddSensor(owner Entity, r Range) (Sensor, error) {
	r, err := r.checked()
	if err != nil {
		return 0, err
	}
	if !s.hasE(owner) {
		return 0, errUnknown
	}
	sn := Sensor(len(s.sensors))
	if n := len(s.freeS); n > 0 {
		sn, s.freeS = s.freeS[n-1], s.freeS[:n-1]
	} else {
		s.sensors = append(s.sensors, sensor{})
	}
	s.sensors[sn] = sensor{owner: owner, r: r, alive: true}
	return sn, nil
}

// SetRange changes a sensor's range.
func (s *Space) SetRange(sn Sensor, r Range) error {
	r, err := r.checked()
	if err != nil {
		return err
	}
	if !s.hasS(sn) {
		return errUnknown
	}
	s.sensors[sn].r = r
	return nil
}

// RemoveSensor removes a sensor.
func (s *Space) RemoveSensor(sn Sensor) error {
	if !s.hasS(sn) {
		return errUnknown
	}
	s.sensors[sn] = sensor{}
	s.deadS = append(s.deadS, sn)
	return nil
}

// Override sets the radii of one pair.
func (s *Space) Override(sn Sensor, e Entity, r Range) error {
	r, err := r.checked()
	if err != nil {
		return err
	}
	if !s.hasS(sn) || !s.hasE(e) {
		return errUnknown
	}
	if s.sensors[sn].overrides == nil {
		s.sensors[sn].overrides = map[Entity]Range{}
	}
	s.sensors[sn].overrides[e] = r
	return nil
}

// ClearOverride undoes Override.
func (s *Space) ClearOverride(sn Sensor, e Entity) error {
	if !s.hasS(sn) || !s.hasE(e) {
		return errUnknown
	}
	delete(s.sensors[sn].overrides, e)
	return nil
}

func (s *Space) dist2(a, b Vec) float64 {
	x, y, z := a.X-b.X, a.Y-b.Y, a.Z-b.Z
	if s.cfg.Flat && s.cfg.Plane == XZ {
		y = 0
	} else if s.cfg.Flat {
		z = 0
	}
	return x*x + y*y + z*z
}

// Update returns the changes since the last Update.
func (s *Space) Update() []Event {
	s.events = s.events[:0]
	for i := range s.sensors {
		sn := &s.sensors[i]
		if !sn.alive {
			continue
		}
		at := s.entities[sn.owner].at
		next := s.next[:0]
		for j, en := range s.entities {
			e := Entity(j)
			r, ok := sn.overrides[e]
			if !ok {
				r = sn.r
			}
			d := s.dist2(at, en.at)
			if en.seen && e != sn.owner && !r.never && (d <= r.Enter*r.Enter || d <= r.Leave*r.Leave && s.Sees(Sensor(i), e)) {
				next = append(next, e)
			}
		}
		if sn.r.Limit > 0 && len(next) > sn.r.Limit {
			slices.SortStableFunc(next, func(a, b Entity) int {
				return cmp.Compare(s.dist2(at, s.entities[a].at), s.dist2(at, s.entities[b].at))
			})
			next = next[:sn.r.Limit]
			slices.Sort(next)
		}
		for _, e := range sn.view {
			if _, ok := slices.BinarySearch(next, e); !ok {
				s.events = append(s.events, Event{Sensor(i), e, false})
			}
		}
		for _, e := range next {
			if !s.Sees(Sensor(i), e) {
				s.events = append(s.events, Event{Sensor(i), e, true})
			}
		}
		sn.view, s.next = append(sn.view[:0], next...), next
	}
	s.freeE, s.deadE = append(s.freeE, s.deadE...), s.deadE[:0]
	s.freeS, s.deadS = append(s.freeS, s.deadS...), s.deadS[:0]
	return s.events
}

// View appends what a sensor saw at the last Update.
func (s *Space) View(sn Sensor, into []Entity) []Entity {
	if !s.hasS(sn) {
		return into
	}
	return append(into, s.sensors[sn].view...)
}

// Sees reports whether a sensor saw an entity at the last Update.
func (s *Space) Sees(sn Sensor, e Entity) bool {
	if !s.hasS(sn) {
		return false
	}
	_, ok := slices.BinarySearch(s.sensors[sn].view, e)
	return ok
}

// Watchers appends the sensors that saw an entity at the last Update.
func (s *Space) Watchers(e Entity, into []Sensor) []Sensor {
	for i := range s.sensors {
		if s.Sees(Sensor(i), e) {
			into = append(into, Sensor(i))
		}
	}
	return into
}

// Query appends the entities now within radius of a point.
func (s *Space) Query(at Vec, radius float64, into []Entity) ([]Entity, error) {
	if err := at.check(); err != nil {
		return into, err
	}
	if !(radius >= 0) {
		return into, errors.New("aoi: bad radius")
	}
	for i, en := range s.entities {
		if en.seen && s.dist2(at, en.at) <= radius*radius {
			into = append(into, Entity(i))
		}
	}
	return into, nil
}
