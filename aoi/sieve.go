package aoi

import "math"

// lanes is how many slots the sieve takes at a time.
const lanes = 8

// columns holds positions by axis and slot. Each column has lanes spare slots at its end.
type columns struct{ old, new [3][]float32 }

// probe is a sensor as the sieve needs it. Each radius is a pair of squares a little below and above
// it, wide enough to cover the rounding to float32: the sieve may catch too much, never too little.
type probe struct {
	old, new            [3]float32
	enterLow, enterHigh float32
	leaveLow, leaveHigh float32
	role                role
}

// hit marks, among the lanes slots from first, those that the sieve caught.
type hit struct{ first, mask uint32 }

// aim sets the probe for a sensor that went from one position to another. One of them may be nil.
func (p *probe) aim(from, to *Vec, r *Range) {
	p.role = walking
	if from == nil {
		from, p.role = to, appearing
	} else if to == nil {
		to, p.role = from, vanishing
	}
	p.old[0], p.old[1], p.old[2] = float32(from.X), float32(from.Y), float32(from.Z)
	p.new[0], p.new[1], p.new[2] = float32(to.X), float32(to.Y), float32(to.Z)
	if p.role == appearing {
		p.old[0] = -nowhere
	} else if p.role == vanishing {
		p.new[0] = -nowhere
	}
	size := math.Abs(from.X) + math.Abs(from.Y) + math.Abs(from.Z) + math.Abs(to.X) + math.Abs(to.Y) + math.Abs(to.Z)
	slack := (size+r.Leave)*0x1p-20 + 1e-15
	p.enterLow, p.enterHigh = signedSquare(r.Enter-slack), signedSquare(r.Enter+slack)
	p.leaveLow, p.leaveHigh = signedSquare(r.Leave-slack), signedSquare(r.Leave+slack)
}

func signedSquare(x float64) float32 { return float32(x * math.Abs(x)) }

// sievePortable finds the slots in spans whose old and new distances from the probe lie on both sides
// of a radius, or near it. It writes them to hits in order, and returns how many hits it wrote. There
// must be room for one more than every lanes slots of each span, rounded up.
func sievePortable(c *columns, p *probe, spans []span, hits []hit) int {
	enterLow, enterHigh := ordered(p.enterLow), ordered(p.enterHigh)
	leaveLow, leaveHigh := ordered(p.leaveLow), ordered(p.leaveHigh)
	n := 0
	for _, sp := range spans {
		oldX := c.old[0][sp.from:sp.to]
		oldY, oldZ := c.old[1][sp.from:][:len(oldX)], c.old[2][sp.from:][:len(oldX)]
		newX, newY, newZ := c.new[0][sp.from:][:len(oldX)], c.new[1][sp.from:][:len(oldX)], c.new[2][sp.from:][:len(oldX)]
		for i := range oldX {
			x, y, z := oldX[i]-p.old[0], oldY[i]-p.old[1], oldZ[i]-p.old[2]
			a := x*x + y*y + z*z
			x, y, z = newX[i]-p.new[0], newY[i]-p.new[1], newZ[i]-p.new[2]
			b := x*x + y*y + z*z
			// Squares order as their bits do, and integers compare without branches.
			low, high := min(ordered(a), ordered(b)), max(ordered(a), ordered(b))
			if ((enterHigh-low)|(high-enterLow))&((leaveHigh-low)|(high-leaveLow)) < 0 {
				continue
			}
			if first := sp.from + uint32(i&^(lanes-1)); n == 0 || hits[n-1].first != first {
				hits[n] = hit{first: first}
				n++
			}
			hits[n-1].mask |= 1 << (i % lanes)
		}
	}
	return n
}

// ordered maps floats of 0 or more to integers in the same order, and negative floats below them all.
func ordered(f float32) int64 { return int64(int32(math.Float32bits(f))) }
