package aoi

import (
	"errors"
	"fmt"
	"math"
	"strings"
)

// Index is a method of finding what sensors may see; [Config].Custom plugs in your own. The Space
// turns its candidates into enter and leave events, and applies overrides and caps.
//
// An Update calls Unwatch, then Place and Remove for what changed, then Watch for every sensor, each
// followed by Candidates if the Space needs them. Whatever the Plane, positions come with the ground
// in X and Y and the height in Z, which is 0 if the Space is flat. Radii are finite, and Leave is set.
type Index interface {
	// Exact says, always the same, whether the Space is to cut the candidates down by distance. If so,
	// they must include every entity within the leave radius. If not, they are the view.
	Exact() bool
	// Place adds or moves an entity.
	Place(e Entity, at Vec)
	// Remove removes an entity that was placed.
	Remove(e Entity)
	// Watch adds or moves a sensor, and reports whether its view may have changed. True is always safe.
	Watch(id Sensor, at Vec, r Range) (changed bool)
	// Unwatch removes a sensor, if the index has it.
	Unwatch(id Sensor)
	// Candidates appends placed entities. It may repeat one, and may include the sensor's owner.
	Candidates(id Sensor, into []Entity) []Entity
}

// Indexes returns the names of the built-in indexes, the default first.
func Indexes() []string {
	return []string{"grid", "crosslist", "towers", "encounter", "ninegrid", "buckets", "everyone"}
}

// newIndex returns nil for grid, which is part of the Space.
func newIndex(c Config) (Index, error) {
	if c.Custom != nil {
		if index := c.Custom(c); index != nil {
			return index, nil
		}
		return nil, errors.New("aoi: Custom returned no index")
	}
	switch c.Index {
	case "", "grid":
		return nil, nil
	case "crosslist":
		return newCrosslist(), nil
	case "towers":
		return &towers{}, nil
	case "encounter":
		return newEncounter(c), nil
	case "ninegrid":
		return newNinegrid(c)
	case "buckets":
		return newBuckets(c)
	case "everyone":
		return &everyone{}, nil
	}
	return nil, fmt.Errorf("aoi: unknown index %q; choose one of %s", c.Index, strings.Join(Indexes(), ", "))
}

// cellSize returns CellSize, or else a share of Radius, or 0 if the config has neither.
func (c *Config) cellSize(share float64) float64 {
	if c.CellSize > 0 || c.Radius == 0 {
		return c.CellSize
	}
	return min(max(c.Radius*share, minCell), maxRadius)
}

// padded returns a little more than radius, so that rounding drops nothing from a box around at.
func padded(radius float64, at Vec) float64 {
	return radius + (radius+math.Abs(at.X)+math.Abs(at.Y)+1)*1e-14
}
