package aoi

import "math"

const (
	// lanes is how many slots the sieve takes at a time.
	lanes = 8
	// hitBatch is how many hits make the sieve pause after the probe in hand.
	hitBatch = 64
)

// columns holds positions by axis and slot. Each column has lanes spare slots at its end.
type columns struct{ old, new [3][]float32 }

// probe is a sensor as the sieve needs it. Each radius is a pair of squares a little below and above
// it, wide enough to cover the rounding to float32: the sieve may catch too much, never too little.
type probe struct {
	old, new            [3]float32
	enterLow, enterHigh float32
	leaveLow, leaveHigh float32
}

// hit marks, among the lanes slots from first, those that the sieve caught for a probe.
type hit struct{ probe, first, mask uint32 }

// setRadii sets the radii of a probe that will stay within leeway of at.
func (p *probe) setRadii(r *Range, at *Vec, leeway float64) {
	slack := (math.Abs(at.X)+math.Abs(at.Y)+math.Abs(at.Z)+leeway+r.Leave)*0x1p-20 + 1e-15
	p.enterLow, p.enterHigh = squareOrLess(r.Enter-slack), squareOrLess(r.Enter+slack)
	p.leaveLow, p.leaveHigh = squareOrLess(r.Leave-slack), squareOrLess(r.Leave+slack)
}

// squareOrLess keeps a negative radius below every squared distance.
func squareOrLess(x float64) float32 {
	if x < 0 {
		return -1
	}
	return float32(x * x)
}

func (p *probe) move(from, to *Vec) {
	p.old[0], p.old[1], p.old[2] = float32(from.X), float32(from.Y), float32(from.Z)
	p.new[0], p.new[1], p.new[2] = float32(to.X), float32(to.Y), float32(to.Z)
}

// blank makes a probe catch nothing.
func (p *probe) blank() { p.old[0], p.new[0] = -nowhere, -nowhere }

// sievePortable takes the probes from next on, and finds on the route of each the slots whose old and
// new distances lie on both sides of a radius, or near it. It returns the probe to go on from and how
// many hits it wrote. There must be room for hitBatch hits and one more for every slot.
func sievePortable(c *columns, probes []probe, r *route, next int, hits []hit) (int, int) {
	found := hits[:0]
	for ; next < len(probes) && len(found) < hitBatch; next++ {
		for _, sp := range r.spans[r.legs[next].from:r.legs[next].to] {
			found = probes[next].sieveSpan(c, uint32(next), sp, found)
		}
	}
	return next, len(found)
}

func (p *probe) sieveSpan(c *columns, number uint32, sp span, found []hit) []hit {
	n := int(sp.to - sp.from)
	oldX, oldY, oldZ := c.old[0][sp.from:][:n], c.old[1][sp.from:][:n], c.old[2][sp.from:][:n]
	newX, newY, newZ := c.new[0][sp.from:][:n], c.new[1][sp.from:][:n], c.new[2][sp.from:][:n]
	ox, oy, oz, nx, ny, nz := p.old[0], p.old[1], p.old[2], p.new[0], p.new[1], p.new[2]
	enterLow, enterHigh := ordered(p.enterLow), ordered(p.enterHigh)
	leaveLow, leaveHigh := ordered(p.leaveLow), ordered(p.leaveHigh)
	for i := 0; i < n; i++ {
		// An inner loop without calls keeps its values in registers.
		for ; i < n; i++ {
			x, y, z := oldX[i]-ox, oldY[i]-oy, oldZ[i]-oz
			a := ordered(x*x + y*y + z*z)
			x, y, z = newX[i]-nx, newY[i]-ny, newZ[i]-nz
			b := ordered(x*x + y*y + z*z)
			// The sign bits say whether both distances are above a radius, or both below. Branches
			// would be mispredicted.
			clearOfEnter := (enterHigh-a)&(enterHigh-b) | (a-enterLow)&(b-enterLow)
			clearOfLeave := (leaveHigh-a)&(leaveHigh-b) | (a-leaveLow)&(b-leaveLow)
			if clearOfEnter&clearOfLeave >= 0 {
				break
			}
		}
		if i == n {
			break
		}
		first := sp.from + uint32(i&^(lanes-1))
		if last := len(found) - 1; last < 0 || found[last].first != first || found[last].probe != number {
			found = append(found, hit{number, first, 0})
		}
		found[len(found)-1].mask |= 1 << (i % lanes)
	}
	return found
}

// ordered maps floats of 0 or more to integers in the same order, and negative floats below them all.
func ordered(f float32) int64 { return int64(int32(math.Float32bits(f))) }
