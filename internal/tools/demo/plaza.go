package demo

import (
	"maps"
	"math"
	"slices"
	"time"

	"github.com/vicinity-runtime/vicinity/room"
)

// Lengths are in view radii, as the page draws the plaza, so the demo suits any units.
const (
	walkers      = 7
	squareRadius = 0.42
	avenueLength = 1.4
	slowest      = 0.05
	fastest      = 0.09
	longestRest  = 3 * time.Second
)

// plaza saves nothing. It becomes a plain room as soon as the config names a page of its own, and a plain room refuses a game's state.
type plaza struct {
	Centre  room.Vec `json:"-"`
	Walkers []walker `json:"-"`
}

type walker struct {
	ID    room.EntityID
	Route []room.Vec
	// Rest is the room time at which it sets off again.
	Rest time.Duration
}

// Rules returns the room type "plaza". It handles no commands, so chat is relayed as in a plain room.
func Rules() room.Rules {
	return &room.Type[plaza]{Name: "plaza", Create: (*plaza).create, Restore: (*plaza).restore, Tick: (*plaza).tick}
}

func (p *plaza) create(r *room.Room, _ room.Data) error {
	config := r.Config()
	p.Centre = centre(config)
	for range min(walkers, config.MaxEntities) {
		e := r.Spawn("walker", p.inSquare(r))
		if err := e.SetMaxSpeed(config.View.Radius * (slowest + (fastest-slowest)*r.Rand().Float64())); err != nil {
			return err
		}
		p.Walkers = append(p.Walkers, walker{ID: e.ID()})
	}
	return r.Props().Set("centre", p.Centre)
}

func (p *plaza) restore(r *room.Room, _ bool) {
	p.Centre = centre(r.Config())
	for e := range r.Entities() {
		if e.Kind() == "walker" {
			p.Walkers = append(p.Walkers, walker{ID: e.ID()})
		}
	}
}

func (p *plaza) tick(r *room.Room) {
	for i := range p.Walkers {
		w := &p.Walkers[i]
		switch {
		case r.Now() < w.Rest:
		case len(w.Route) == 0:
			w.Route = p.stroll(r)
		case r.Entity(w.ID).MoveToward(w.Route[0]):
			if w.Route = w.Route[1:]; len(w.Route) == 0 {
				w.Rest = r.Now() + time.Duration(r.Rand().Int64N(int64(longestRest)))
			}
		}
	}
}

// stroll crosses the square or, now and then, goes down an avenue and back, which takes a walker out of view.
func (p *plaza) stroll(r *room.Room) []room.Vec {
	if r.Rand().IntN(5) > 0 {
		return []room.Vec{p.inSquare(r)}
	}
	avenue := float64(r.Rand().IntN(4)) * math.Pi / 2
	mouth := p.polar(r, avenue, squareRadius)
	return []room.Vec{mouth, p.polar(r, avenue, avenueLength), mouth}
}

func (p *plaza) inSquare(r *room.Room) room.Vec {
	return p.polar(r, 2*math.Pi*r.Rand().Float64(), squareRadius*math.Sqrt(r.Rand().Float64()))
}

// polar returns a point on the ground within bounds.
func (p *plaza) polar(r *room.Room, angle, distance float64) room.Vec {
	config := r.Config()
	direction := room.Vec{X: math.Cos(angle), Z: math.Sin(angle)}
	if config.Plane == "xy" {
		direction.Y, direction.Z = direction.Z, 0
	}
	at := p.Centre.Add(direction.Scale(distance * config.View.Radius))
	if b := config.Bounds; b != nil {
		at = room.Vec{X: min(max(at.X, b.Min.X), b.Max.X), Y: min(max(at.Y, b.Min.Y), b.Max.Y), Z: min(max(at.Z, b.Min.Z), b.Max.Z)}
	}
	return at
}

// centre is the middle of where players appear, at ground level.
func centre(config room.Config) room.Vec {
	area, found := config.Spawn["default"]
	switch {
	case found:
	case len(config.Spawn) > 0:
		area = config.Spawn[slices.Min(slices.Collect(maps.Keys(config.Spawn)))]
	case config.Bounds != nil:
		area = *config.Bounds
	}
	middle := area.Min.Add(area.Max).Scale(0.5)
	if config.Plane == "xy" {
		middle.Z = area.Min.Z
	} else {
		middle.Y = area.Min.Y
	}
	return middle
}
