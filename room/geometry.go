package room

import (
	"math"
	"math/rand/v2"

	"github.com/vicinity-runtime/vicinity/internal/wire"
)

// Vec is a position or a direction, in the game's own units.
type Vec struct {
	X float64 `json:"x"`
	Y float64 `json:"y"`
	Z float64 `json:"z"`
}

// Add returns v + w.
func (v Vec) Add(w Vec) Vec { return Vec{v.X + w.X, v.Y + w.Y, v.Z + w.Z} }

// Sub returns v − w.
func (v Vec) Sub(w Vec) Vec { return Vec{v.X - w.X, v.Y - w.Y, v.Z - w.Z} }

// Scale returns v times k.
func (v Vec) Scale(k float64) Vec { return Vec{v.X * k, v.Y * k, v.Z * k} }

// Dot returns the dot product of v and w.
func (v Vec) Dot(w Vec) float64 { return v.X*w.X + v.Y*w.Y + v.Z*w.Z }

// Len returns the length of v.
func (v Vec) Len() float64 { return math.Sqrt(v.Dot(v)) }

// Limit returns v, shortened to length if it is longer.
func (v Vec) Limit(length float64) Vec {
	if l := v.Len(); l > length {
		return v.Scale(length / l)
	}
	return v
}

func (v Vec) finite() bool { return finite(v.X) && finite(v.Y) && finite(v.Z) }

func finite(f float64) bool { return math.Abs(f) <= math.MaxFloat64 }

// Rotation is a quaternion or, with W unused, angles in radians about each axis
// that apply in the intrinsic order Y, X, Z. Config.Rotation says which. The
// zero value is no rotation in both.
type Rotation struct {
	X float64 `json:"x"`
	Y float64 `json:"y"`
	Z float64 `json:"z"`
	W float64 `json:"w"`
}

func (r Rotation) finite() bool { return finite(r.X) && finite(r.Y) && finite(r.Z) && finite(r.W) }

// Box is an area. Where Min and Max have the same height it has no floor or
// ceiling, and where they are equal it is a point.
type Box struct {
	Min Vec `json:"min" yaml:"min"`
	Max Vec `json:"max" yaml:"max"`
}

func (b Box) toWire() wire.Box { return wire.Box{Min: wire.Vec(b.Min), Max: wire.Vec(b.Max)} }

func (b Box) random(rng *rand.Rand) Vec {
	size := b.Max.Sub(b.Min)
	return b.Min.Add(Vec{size.X * rng.Float64(), size.Y * rng.Float64(), size.Z * rng.Float64()})
}

// ground is the plane that players walk on.
type ground struct{ xy bool }

func groundOf(plane string) ground { return ground{xy: plane == "xy"} }

// split returns the two coordinates along the ground and the height.
func (g ground) split(v Vec) (a, b, height float64) {
	if g.xy {
		return v.X, v.Y, v.Z
	}
	return v.X, v.Z, v.Y
}

func (g ground) distance(from, to Vec) float64 {
	a, b, _ := g.split(to.Sub(from))
	return math.Sqrt(a*a + b*b)
}

// level returns v at the height of another point.
func (g ground) level(v, other Vec) Vec {
	return Vec(wire.Ground{XY: g.xy}.Level(wire.Vec(v), wire.Vec(other)))
}

func (g ground) area(box Box) float64 {
	a, b, _ := g.split(box.Max.Sub(box.Min))
	return a * b
}

// clamp returns the point of box nearest to v.
func (g ground) clamp(box Box, v Vec) Vec {
	return Vec(wire.Ground{XY: g.xy}.Clamp(wire.Box{Min: wire.Vec(box.Min), Max: wire.Vec(box.Max)}, wire.Vec(v)))
}

func (g ground) contains(box Box, v Vec) bool { return g.clamp(box, v) == v }
