package wire

import "math"

// Vec is a position or a velocity.
type Vec struct {
	X float64 `json:"x"`
	Y float64 `json:"y"`
	Z float64 `json:"z"`
}

// Rotation is euler angles or a quaternion.
type Rotation struct {
	X float64 `json:"x"`
	Y float64 `json:"y"`
	Z float64 `json:"z"`
	W float64 `json:"w"`
}

// Pose is a quantised pose, as watchers get it.
type Pose struct {
	Position [3]int32  `json:"position"`
	Rotation [3]uint16 `json:"rotation"`
	// Teleports changes when the entity jumps instead of moving.
	Teleports uint8 `json:"teleports"`
}

const (
	rotationBits = 12
	turn         = 1 << rotationBits
	// quaternionUnit is the step of a quaternion's three smaller components.
	quaternionUnit = math.Sqrt2 / 2 / 1023
)

// Quantiser converts between a room's exact and quantised poses.
type Quantiser struct {
	Precision  float64
	Quaternion bool
}

// Position rounds v, which must be within 2^31 steps of the origin.
func (q Quantiser) Position(v Vec) [3]int32 {
	step := func(f float64) int32 { return int32(math.RoundToEven(f / q.Precision)) }
	return [3]int32{step(v.X), step(v.Y), step(v.Z)}
}

// Vec is the inverse of Position.
func (q Quantiser) Vec(p [3]int32) Vec {
	return Vec{float64(p[0]) * q.Precision, float64(p[1]) * q.Precision, float64(p[2]) * q.Precision}
}

// Pack rounds a finite rotation. A quaternion need not have unit length.
func (q Quantiser) Pack(r Rotation) [3]uint16 {
	if !q.Quaternion {
		return [3]uint16{packAngle(r.X), packAngle(r.Y), packAngle(r.Z)}
	}
	parts := [4]float64{r.X, r.Y, r.Z, r.W}
	largest := 3
	for i, part := range parts {
		if math.Abs(part) > math.Abs(parts[largest]) {
			largest = i
		}
	}
	var packed [3]uint16
	length := math.Copysign(math.Hypot(math.Hypot(r.X, r.Y), math.Hypot(r.Z, r.W)), parts[largest])
	if length == 0 {
		return packed
	}
	n := 0
	for i, part := range parts {
		if i != largest {
			packed[n] = uint16(int32(math.RoundToEven(part/length/quaternionUnit))) & 0x7ff
			n++
		}
	}
	index := uint16(largest ^ 3)
	packed[0] |= index & 1 << 11
	packed[1] |= index >> 1 << 11
	return packed
}

func packAngle(radians float64) uint16 {
	if radians == 0 { // Most entities turn about one axis.
		return 0
	}
	turns := radians / (2 * math.Pi)
	return uint16(math.RoundToEven((turns-math.Floor(turns))*turn)) & (turn - 1)
}

// Unpack is the inverse of Pack. Angles come out in [−π, π).
func (q Quantiser) Unpack(p [3]uint16) Rotation {
	if !q.Quaternion {
		angle := func(v uint16) float64 { return float64(signed(uint32(v), rotationBits)) * 2 * math.Pi / turn }
		return Rotation{X: angle(p[0]), Y: angle(p[1]), Z: angle(p[2])}
	}
	largest := int(p[0]>>11&1|p[1]>>11&1<<1) ^ 3
	var parts [4]float64
	n, squares := 0, 0.0
	for i := range parts {
		if i != largest {
			parts[i] = float64(signed(uint32(p[n]), 11)) * quaternionUnit
			squares += parts[i] * parts[i]
			n++
		}
	}
	parts[largest] = math.Sqrt(max(0, 1-squares))
	return Rotation{parts[0], parts[1], parts[2], parts[3]}
}

// signed reads the low bits of v as two's complement.
func signed(v uint32, bits uint) int32 { return int32(v<<(32-bits)) >> (32 - bits) }

// Self is what a player is told of its own entity, unrounded so that prediction can replay from it.
type Self struct {
	Input       uint64   `json:"input"`
	Corrections uint64   `json:"corrections"`
	Position    Vec      `json:"position"`
	Rotation    Rotation `json:"rotation"`
	Velocity    Vec      `json:"velocity"`
}

func appendSelf(b []byte, s *Self) []byte {
	b = appendUV(appendUV(b, s.Input), s.Corrections)
	return appendVec(appendRotation(appendVec(b, s.Position), s.Rotation), s.Velocity)
}

func (r *reader) self() Self {
	return Self{Input: r.uv(), Corrections: r.uv(), Position: r.vec(), Rotation: r.rotation(), Velocity: r.vec()}
}

func appendVec(b []byte, v Vec) []byte { return appendF64(appendF64(appendF64(b, v.X), v.Y), v.Z) }

func (r *reader) vec() Vec { return Vec{r.f64(), r.f64(), r.f64()} }

func appendRotation(b []byte, r Rotation) []byte {
	return appendF32(appendF32(appendF32(appendF32(b, r.X), r.Y), r.Z), r.W)
}

func (r *reader) rotation() Rotation { return Rotation{r.f32(), r.f32(), r.f32(), r.f32()} }
