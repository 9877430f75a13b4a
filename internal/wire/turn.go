package wire

import "math"

// maxDetour is how far angles that are interpolated one by one may stray from the shortest way: half a degree.
const maxDetour = math.Pi / 360

// Turn interpolates between two rotations. It goes a share, from 0 to 1, of the shorter way from a to b.
func (q Quantiser) Turn(a, b Rotation, share float64) Rotation {
	if q.Quaternion {
		return Rotation(quaternion(a).towards(quaternion(b), share))
	}
	angle := func(from, to float64) float64 { return from + math.Remainder(to-from, 2*math.Pi)*share }
	oneByOne := Rotation{X: angle(a.X, b.X), Y: angle(a.Y, b.Y), Z: angle(a.Z, b.Z)}
	if a.Y == b.Y || a.Z == b.Z {
		return oneByOne
	}
	// Near the vertical, yaw and roll share an axis, and both can swing by half a circle in a slight turn.
	shortest := q.quaternion(a).towards(q.quaternion(b), share)
	if math.Abs(shortest.dot(q.quaternion(oneByOne))) >= math.Cos(maxDetour/2) {
		return oneByOne
	}
	return shortest.angles()
}

func (a quaternion) towards(b quaternion, share float64) quaternion {
	ka, kb := 1-share, math.Copysign(share, a.dot(b))
	sum := quaternion{X: a.X*ka + b.X*kb, Y: a.Y*ka + b.Y*kb, Z: a.Z*ka + b.Z*kb, W: a.W*ka + b.W*kb}
	length := math.Sqrt(sum.dot(sum))
	return quaternion{X: sum.X / length, Y: sum.Y / length, Z: sum.Z / length, W: sum.W / length}
}

func (a quaternion) dot(b quaternion) float64 { return a.X*b.X + a.Y*b.Y + a.Z*b.Z + a.W*b.W }
