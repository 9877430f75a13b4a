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

func (w *Watcher) noPicks() []byte {
	s := w.scratch
	s.picks = slices.Grow(s.picks[:0], len(w.groups))[:len(w.groups)]
	clear(s.picks)
	return s.picks
}

// thinFar picks the dirty slots but for far ones whose turn it is not, or returns
// nil if there are none such. Groups take turns, to spread the bytes over ticks.
func (w *Watcher) thinFar(from point, tick uint64) []byte {
	t := w.table
	picks, heldBack := w.noPicks(), false
	for index := range w.groups {
		turn := (tick/t.stride+uint64(index))%t.farStride == 0
		for i, row := range &w.groups[index].rows {
			switch {
			case w.record(index*8+i) == nil:
			case turn || from.score(&t.points[row]) <= t.far:
				picks[index] |= 1 << i
			default:
				heldBack = true
			}
		}
	}
	if !heldBack {
		return nil
	}
	return picks
}

// selection is a set of dirty slots being filled up to a size.
type selection struct {
	w     *Watcher
	picks []byte
	bytes int
	// groupHead is the most that opening a group can take.
	groupHead int
}

// add reports false if the slot is dirty and does not fit.
func (s *selection) add(slot, limit int) bool {
	mask, bit, record := &s.picks[slot/8], byte(1)<<(slot%8), s.w.record(slot)
	if *mask&bit != 0 || record == nil {
		return true
	}
	bytes := s.bytes + len(record)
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
// longest-waiting is next and nobody starves. It notes in crowded whether any was left out.
func (w *Watcher) choose(from point, bytes int) []byte {
	s := selection{w: w, picks: w.noPicks(), groupHead: 1 + (bits.Len(uint(len(w.groups)))+6)/7}
	if w.table.hasInfinitePriority {
		w.chooseInfinitePriority(&s, bytes*2/3)
	}
	w.chooseNearest(&s, from, s.bytes+(bytes-s.bytes)/3)
	slots := len(w.groups) * 8
	w.crowded = false
	for range slots {
		if w.cursor >= slots {
			w.cursor = 0
		}
		if !s.add(w.cursor, bytes) {
			w.crowded = true
			break
		}
		w.cursor++
	}
	return s.picks
}

// chooseInfinitePriority picks the entities of infinite priority. The others share what those leave.
func (w *Watcher) chooseInfinitePriority(s *selection, bytes int) {
	for slot, entity := range w.View() {
		if w.table.points[entity+1].weight == 0 && !s.add(int(slot), bytes) {
			return
		}
	}
}

// chooseNearest sorts only what lies within the reach that sufficed last time, and widens that until it suffices again.
func (w *Watcher) chooseNearest(s *selection, from point, bytes int) {
	for done := float32(-1); done < math.MaxFloat32; {
		for _, key := range w.rank(from, done, w.reach) {
			if !s.add(int(uint32(key)), bytes) {
				w.reach = math.Float32frombits(uint32(key>>32)) * 1.25
				return
			}
		}
		// Growing faster once that has failed bounds the passes when the nearest are far off, or do not fill their share.
		growth := float32(2)
		if done >= 0 {
			growth = 16
		}
		done, w.reach = w.reach, min(max(w.reach*growth, 1), math.MaxFloat32)
	}
}

// rank returns score<<32|slot, in order, for the slots whose score is above one bound and at most another.
func (w *Watcher) rank(from point, above, upTo float32) []uint64 {
	s := w.scratch
	ranked, points := slices.Grow(s.ranked[:0], len(w.groups)*8+1)[:len(w.groups)*8+1], w.table.points
	// The bits of floats that are not negative are in the same order as their values.
	low := uint32(0)
	if above >= 0 {
		low = math.Float32bits(above) + 1
	}
	n, width := 0, math.Float32bits(upTo)-low
	for index := range w.groups {
		for i, row := range &w.groups[index].rows {
			// Every slot is written and only some are kept, since a branch here would be mispredicted.
			score := math.Float32bits(from.score(&points[row]))
			ranked[n] = uint64(score)<<32 | uint64(index*8+i)
			if score-low <= width {
				n++
			}
		}
	}
	s.ranked = ranked[:n]
	slices.Sort(s.ranked)
	return s.ranked
}
