package sync

import (
	"math"
	"math/bits"

	"github.com/vicinity-runtime/vicinity/internal/wire"
)

// This file encodes the crowd: everyone in a watcher's radius, coarsely and seldom.
//
// An entity's index is its slot. The slots are cut into blocks, and the blocks take turns, so that each
// member is refreshed at a steady rate wherever it goes. A block is encoded once when its turn comes, and
// those bytes go to every watcher whose radius holds all of it. Any other watcher gets the part that it may see.

// blocksPerTurn is how many blocks are always due together: about one full datagram.
const blocksPerTurn = 4

// CrowdOptions are the settings of a room's crowd. The zero value is no crowd.
type CrowdOptions struct {
	// Period is the number of snapshots from one refresh to the next.
	Period int
	// Radius and Step, the unit of a member's position, are in the steps of a pose.
	Radius float64
	Step   int
	// Ignored marks the axes that distance leaves out.
	Ignored [3]bool
	// Budget is the bytes that a watcher may be sent with each snapshot, that snapshot included.
	Budget int
}

type crowd struct {
	CrowdOptions
	// jumps has each entity's state, by its index.
	jumps []jumpState
	// due has the blocks of this tick, and refresh counts the periods so far.
	due     []crowdBlock
	refresh uint64
	// turns is how many runs of blocksPerTurn blocks there are.
	turns int
}

// jumpState is a member's wire.CrowdJump bit. It changes at most once between two refreshes, so that two jumps do not cancel.
type jumpState struct {
	bit, changed bool
	// tick is that of the last jump.
	tick uint64
}

func (j *jumpState) note(tick uint64) {
	j.tick = tick
	if !j.changed {
		j.bit, j.changed = !j.bit, true
	}
}

// look returns what a crowd packet says of a member beside its position: its appearance and its jump bit.
func (j jumpState) look(appearance uint8) uint16 {
	if j.bit {
		return wire.CrowdJump | uint16(appearance)
	}
	return uint16(appearance)
}

// place is a position in the steps of a pose, with 0 on the axes that distance leaves out.
type place struct{ x, y, z float64 }

func (p *place) distance2(q *place) float64 {
	x, y, z := p.x-q.x, p.y-q.y, p.z-q.z
	return float64(x*x) + float64(y*y) + float64(z*z)
}

type crowdBlock struct {
	number uint32
	shown  uint64
	// low and high are the corners of the box around those who are shown, and whole is their section.
	low, high place
	whole     []byte
	places    [wire.CrowdBlock]place
	members   [wire.CrowdBlock]wire.CrowdMember
}

func (t *Table) placeOf(entity uint32) place {
	var axes [3]float64
	for axis, value := range t.Pose(entity).Position {
		if !t.crowd.Ignored[axis] {
			axes[axis] = float64(value)
		}
	}
	return place{axes[0], axes[1], axes[2]}
}

// EncodeCrowd prepares what watchers are sent of the crowd on a tick that is Due. Call it after that tick's Sets.
// describe is asked about indexes that may be unused.
func (t *Table) EncodeCrowd(tick uint64, describe func(entity uint32) (appearance uint8, shown bool)) {
	c := &t.crowd
	sends, period := tick/t.stride, uint64(c.Period)
	slots := min(len(c.jumps), wire.MaxCrowdSlot)
	blocks := (slots + wire.CrowdBlock - 1) / wire.CrowdBlock
	c.due, c.refresh, c.turns = c.due[:0], sends/period, (blocks+blocksPerTurn-1)/blocksPerTurn
	for turn := int(sends % period); turn < c.turns; turn += c.Period {
		for number := turn * blocksPerTurn; number < min((turn+1)*blocksPerTurn, blocks); number++ {
			c.due = extended(c.due)
			t.encodeBlock(&c.due[len(c.due)-1], uint32(number), describe)
		}
	}
}

// extended returns s with one more element. Unlike append, it does not zero one that was used before, so its buffers are reused.
func extended[T any](s []T) []T {
	if len(s) < cap(s) {
		return s[:len(s)+1]
	}
	return append(s, *new(T))
}

func (t *Table) encodeBlock(b *crowdBlock, number uint32, describe func(uint32) (uint8, bool)) {
	c := &t.crowd
	b.number, b.shown = number, 0
	first := number * wire.CrowdBlock
	for i := range min(wire.CrowdBlock, uint32(len(c.jumps))-first) {
		entity := first + i
		appearance, shown := describe(entity)
		if !shown {
			continue
		}
		at := t.placeOf(entity)
		if b.shown == 0 {
			b.low, b.high = at, at
		}
		b.low = place{min(b.low.x, at.x), min(b.low.y, at.y), min(b.low.z, at.z)}
		b.high = place{max(b.high.x, at.x), max(b.high.y, at.y), max(b.high.z, at.z)}
		b.shown |= 1 << i
		b.places[i] = at
		for axis, value := range t.Pose(entity).Position {
			b.members[i][axis] = int32(math.Round(float64(value) / float64(c.Step)))
		}
		b.members[i][3] = int32(c.jumps[entity].look(appearance))
		c.jumps[entity].changed = false
	}
	b.whole = wire.AppendCrowdSection(b.whole[:0], number, b.shown, &b.members)
}

// within returns the mask of the members whose squared distance from eye is at most radius2.
func (b *crowdBlock) within(eye *place, radius2 float64) (mask uint64) {
	farther := func(at, low, high float64) float64 {
		if at-low > high-at {
			return low
		}
		return high
	}
	corner := place{farther(eye.x, b.low.x, b.high.x), farther(eye.y, b.low.y, b.high.y), farther(eye.z, b.low.z, b.high.z)}
	if eye.distance2(&corner) <= radius2 {
		return b.shown
	}
	for i := range bits.Len64(b.shown) {
		// The sign of the difference spares a branch that would be mispredicted.
		beyond := math.Float64bits(radius2-eye.distance2(&b.places[i])) >> 63
		mask |= (beyond ^ 1) << i
	}
	return mask & b.shown
}

// InCrowdRadius reports whether an entity is near enough to be in the crowd of a watcher at the entity eye.
func (t *Table) InCrowdRadius(eye, entity uint32) bool {
	from, to := t.placeOf(eye), t.placeOf(entity)
	return from.distance2(&to) <= t.crowd.Radius*t.crowd.Radius
}

// CrowdMark returns an entity's place in the crowd, for its enter.
func (t *Table) CrowdMark(entity uint32, appearance uint8) wire.CrowdMark {
	return wire.CrowdMark{Set: entity < wire.MaxCrowdSlot, Slot: entity, Look: t.crowd.jumps[entity].look(appearance)}
}

// LeaveMark is CrowdMark for an entity that leaves the view. If it has jumped since the last snapshot, the client
// has it where it was before. The mark then has the other jump bit, so that the next refresh snaps and does not glide.
func (w *Watcher) LeaveMark(entity uint32, appearance uint8) wire.CrowdMark {
	mark := w.table.CrowdMark(entity, appearance)
	if w.table.crowd.jumps[entity].tick > w.sent.last {
		mark.Look ^= wire.CrowdJump
	}
	return mark
}

// cutSection is the section of a part of a block. It is kept for the next watcher, who often needs the same part.
type cutSection struct {
	tick, mask uint64
	bytes      []byte
}

// section returns what a watcher at eye is sent of one of this tick's blocks.
func (s *Scratch) section(c *crowd, index int, eye *place, tick uint64) []byte {
	b := &c.due[index]
	mask := b.within(eye, c.Radius*c.Radius)
	if mask == b.shown {
		return b.whole
	}
	for len(s.cuts) <= index {
		s.cuts = append(s.cuts, cutSection{})
	}
	cut := &s.cuts[index]
	if cut.tick != tick || cut.mask != mask {
		*cut = cutSection{tick, mask, wire.AppendCrowdSection(cut.bytes[:0], b.number, mask, &b.members)}
	}
	return cut.bytes
}

// SendCrowd sends the crowd packets of a tick, as far as the watcher's link has room for them. Call it after
// WatchCrowd, and on each tick after EncodeCrowd and Snapshot. The bytes last only until send returns.
func (w *Watcher) SendCrowd(epoch, tick uint64, eye uint32, send func(packet []byte)) {
	t, s := w.table, w.scratch
	c := &t.crowd
	if !w.earnCrowd(tick) || len(c.due) == 0 {
		return
	}
	from := t.placeOf(eye)
	packet := wire.AppendCrowdHead(s.out[:0], &wire.CrowdHead{Epoch: epoch, Tick: tick, Own: eye})
	head := len(packet)
	flush := func() {
		send(packet)
		w.pace.credit -= head
		packet = packet[:head]
	}
	for first := 0; first < len(c.due); first += blocksPerTurn {
		if !w.pace.takes(int(c.due[first].number/blocksPerTurn), c.turns, c.refresh) {
			continue
		}
		for index := first; index < min(first+blocksPerTurn, len(c.due)); index++ {
			section := s.section(c, index, &from, tick)
			if len(packet)+len(section) > wire.MaxDatagram {
				flush()
			}
			packet = append(packet, section...)
			w.pace.credit -= len(section)
		}
	}
	if len(packet) > head {
		flush()
	}
}
