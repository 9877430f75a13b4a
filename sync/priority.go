package sync

import (
	"math"
	"math/bits"
	"slices"
)

// score is the squared distance to an entity, scaled by its priority. Lower goes first.
func (from point) score(to *point) float32 {
	x, y, z := to.x-from.x, to.y-from.y, to.z-from.z
	return (x*x + y*y + z*z) * to.weight
}

// thinFar leaves out far entities whose turn it is not. Groups take turns, to spread the bytes over ticks.
func (w *Watcher) thinFar(dirty []byte, from point, tick uint64) (masks []byte, count int) {
	t := w.table
	t.pick = append(t.pick[:0], dirty...)
	for g, mask := range dirty {
		if (tick/t.stride+uint64(g))%t.farStride != 0 {
			for ; mask != 0; mask &= mask - 1 {
				if i := bits.TrailingZeros8(mask); from.score(&t.points[w.rows[g*8+i]]) > t.far {
					t.pick[g] &^= 1 << i
				}
			}
		}
		count += bits.OnesCount8(t.pick[g])
	}
	return t.pick, count
}

// selection is a set of slots being filled up to a size.
type selection struct {
	w     *Watcher
	masks []byte
	bytes int
	// groupHead is the most that opening a group can take.
	groupHead int
}

// add reports whether the slot is in the selection afterwards.
func (s *selection) add(slot, limit int) bool {
	mask, bit := &s.masks[slot/8], byte(1)<<(slot%8)
	if *mask&bit != 0 {
		return true
	}
	bytes := s.bytes + s.w.table.size(s.w.rows[slot], s.w.known[slot])
	if *mask == 0 {
		bytes += s.groupHead
	}
	if bytes > limit {
		return false
	}
	s.bytes = bytes
	*mask |= bit
	return true
}

// choose picks the dirty slots that fit in so many bytes. A third goes to the
// nearest, every time. The rest goes round all slots in turn, so that the
// longest-waiting is next and nobody starves.
func (w *Watcher) choose(dirty []byte, from point, bytes int) []byte {
	t := w.table
	t.pick = append(t.pick[:0], dirty...)
	clear(t.pick)
	s := selection{w: w, masks: t.pick, groupHead: 1 + (bits.Len(uint(len(dirty)))+6)/7}
	w.chooseNearest(&s, dirty, from, bytes/3)
	for range w.rows {
		if w.cursor >= len(w.rows) {
			w.cursor = 0
		}
		if dirty[w.cursor/8]&(1<<(w.cursor%8)) != 0 && !s.add(w.cursor, bytes) {
			break
		}
		w.cursor++
	}
	return s.masks
}

// chooseNearest sorts only what lies within the reach that sufficed last time, and widens that until it suffices again.
func (w *Watcher) chooseNearest(s *selection, dirty []byte, from point, bytes int) {
	for {
		ranked, nextNearest := w.rank(dirty, from)
		for _, key := range ranked {
			if !s.add(int(uint32(key)), bytes) {
				w.reach = math.Float32frombits(uint32(key>>32)) * 1.25
				return
			}
		}
		if nextNearest == math.MaxFloat32 {
			return
		}
		w.reach = nextNearest * 2
	}
}

// rank returns score<<32|slot for the dirty slots within reach, in order, and the lowest score beyond it.
func (w *Watcher) rank(dirty []byte, from point) (ranked []uint64, beyond float32) {
	t := w.table
	ranked, beyond = t.ranked[:0], math.MaxFloat32
	points, reach := t.points, w.reach
	for g, mask := range dirty {
		rows := (*[8]uint32)(w.rows[g*8:])
		for ; mask != 0; mask &= mask - 1 {
			i := bits.TrailingZeros8(mask) & 7
			if score := from.score(&points[rows[i]]); score <= reach {
				ranked = append(ranked, uint64(math.Float32bits(score))<<32|uint64(g*8+i))
			} else if score < beyond {
				beyond = score
			}
		}
	}
	slices.Sort(ranked)
	t.ranked = ranked
	return ranked, beyond
}
