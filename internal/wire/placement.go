package wire

import "math"

// Placement is an exact pose. Its rotation is of the kind that the room's Quantiser has.
type Placement struct {
	Position Vec      `json:"position"`
	Rotation Rotation `json:"rotation"`
}

// Compose returns where something is, given its parent's placement and its own relative to that.
func (q Quantiser) Compose(parent, offset Placement) Placement {
	turn := q.quaternion(parent.Rotation)
	at := turn.apply(offset.Position)
	return Placement{
		Position: Vec{parent.Position.X + at.X, parent.Position.Y + at.Y, parent.Position.Z + at.Z},
		Rotation: q.turned(turn, offset.Rotation),
	}
}

// Relative is the inverse of Compose: it returns the offset that puts something at a placement.
func (q Quantiser) Relative(parent, world Placement) Placement {
	turn := q.quaternion(parent.Rotation)
	back := quaternion{-turn.X, -turn.Y, -turn.Z, turn.W}
	way := Vec{world.Position.X - parent.Position.X, world.Position.Y - parent.Position.Y, world.Position.Z - parent.Position.Z}
	return Placement{Position: back.apply(way), Rotation: q.turned(back, world.Rotation)}
}

// quaternion has unit length.
type quaternion Rotation

var noTurn = quaternion{W: 1}

func (q Quantiser) quaternion(r Rotation) quaternion {
	if q.Quaternion {
		length := math.Hypot(math.Hypot(r.X, r.Y), math.Hypot(r.Z, r.W))
		if length == 0 {
			return noTurn
		}
		return quaternion{r.X / length, r.Y / length, r.Z / length, r.W / length}
	}
	var pitch, yaw, roll quaternion
	pitch.X, pitch.W = math.Sincos(r.X / 2)
	yaw.Y, yaw.W = math.Sincos(r.Y / 2)
	roll.Z, roll.W = math.Sincos(r.Z / 2)
	return yaw.times(pitch).times(roll)
}

// turned returns a rotation within a frame that is itself turned.
func (q Quantiser) turned(frame quaternion, r Rotation) Rotation {
	if frame == noTurn {
		return r // Converting would change an angle that is past the vertical.
	}
	whole := frame.times(q.quaternion(r))
	if q.Quaternion {
		return Rotation(whole)
	}
	return whole.angles()
}

func (a quaternion) times(b quaternion) quaternion {
	return quaternion{
		X: a.W*b.X + a.X*b.W + a.Y*b.Z - a.Z*b.Y,
		Y: a.W*b.Y + a.Y*b.W + a.Z*b.X - a.X*b.Z,
		Z: a.W*b.Z + a.Z*b.W + a.X*b.Y - a.Y*b.X,
		W: a.W*b.W - a.X*b.X - a.Y*b.Y - a.Z*b.Z,
	}
}

// apply rotates a vector.
func (a quaternion) apply(v Vec) Vec {
	result := a.times(quaternion{v.X, v.Y, v.Z, 0}).times(quaternion{-a.X, -a.Y, -a.Z, a.W})
	return Vec{result.X, result.Y, result.Z}
}

// angles returns the Euler angles, in the intrinsic order Y, X, Z.
func (a quaternion) angles() Rotation {
	x, y, z, w := a.X, a.Y, a.Z, a.W
	sinPitch := 2 * (w*x - y*z)
	// Looking straight up or down, yaw and roll are one turn; call it yaw.
	if math.Abs(sinPitch) > 0.999999 {
		return Rotation{X: math.Copysign(math.Pi/2, sinPitch), Y: 2 * math.Atan2(y, w)}
	}
	return Rotation{
		X: math.Asin(sinPitch),
		Y: math.Atan2(2*(x*z+w*y), 1-2*(x*x+y*y)),
		Z: math.Atan2(2*(x*y+w*z), 1-2*(x*x+z*z)),
	}
}
