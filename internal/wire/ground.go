package wire

// Ground is the plane that players walk on: x and z, or else x and y. The third axis is height.
type Ground struct{ XY bool }

// GroundOf takes the plane as a config and Joined name it.
func GroundOf(plane string) Ground { return Ground{XY: plane == "xy"} }

// Level returns v at the height of another point.
func (g Ground) Level(v, other Vec) Vec {
	if g.XY {
		v.Z = other.Z
	} else {
		v.Y = other.Y
	}
	return v
}

// Clamp returns the point of a box that is nearest to v. A box whose corners are level has no floor or ceiling.
func (g Ground) Clamp(box Box, v Vec) Vec {
	c := Vec{
		min(max(v.X, box.Min.X), box.Max.X),
		min(max(v.Y, box.Min.Y), box.Max.Y),
		min(max(v.Z, box.Min.Z), box.Max.Z),
	}
	switch {
	case g.XY && box.Min.Z == box.Max.Z:
		c.Z = v.Z
	case !g.XY && box.Min.Y == box.Max.Y:
		c.Y = v.Y
	}
	return c
}

// Contains reports whether v is in a box, or on its edge.
func (g Ground) Contains(box Box, v Vec) bool { return g.Clamp(box, v) == v }
