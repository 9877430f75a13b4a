package aoi

import "math/bits"

// pairSet is a hash set with linear probing. Unlike a map, it allocates nothing while its size holds
// steady under insertions and deletions.
type pairSet struct {
	slots []pair // 0 is empty; the length is a power of two
	shift uint8
	count int
}

const minPairSlots = 16

func (s *pairSet) home(p pair) int { return int(uint64(p) * 0x9e3779b97f4a7c15 >> s.shift) }

// find returns the slot that holds p, or the empty one where it belongs.
func (s *pairSet) find(p pair) int {
	i := s.home(p)
	for s.slots[i] != p && s.slots[i] != 0 {
		i = (i + 1) & (len(s.slots) - 1)
	}
	return i
}

func (s *pairSet) has(p pair) bool { return s.count > 0 && s.slots[s.find(p)] == p }

func (s *pairSet) set(p pair, present bool) {
	if present {
		s.add(p)
	} else {
		s.remove(p)
	}
}

func (s *pairSet) add(p pair) {
	if 2*s.count >= len(s.slots) {
		s.resize(max(2*len(s.slots), minPairSlots))
	}
	if i := s.find(p); s.slots[i] == 0 {
		s.slots[i] = p
		s.count++
	}
}

// remove reports whether p was present.
func (s *pairSet) remove(p pair) bool {
	if s.count == 0 {
		return false
	}
	gap := s.find(p)
	if s.slots[gap] == 0 {
		return false
	}
	// Move back each later entry of the run that the gap would cut off from its home.
	mask := len(s.slots) - 1
	for i := (gap + 1) & mask; s.slots[i] != 0; i = (i + 1) & mask {
		if (i-s.home(s.slots[i]))&mask >= (i-gap)&mask {
			s.slots[gap], gap = s.slots[i], i
		}
	}
	s.slots[gap] = 0
	if s.count--; len(s.slots) > 4096 && s.count < len(s.slots)/32 {
		s.resize(len(s.slots) / 4)
	}
	return true
}

func (s *pairSet) resize(n int) {
	old := s.slots
	s.slots, s.shift = make([]pair, n), uint8(64-bits.TrailingZeros(uint(n)))
	for _, p := range old {
		if p != 0 {
			s.slots[s.find(p)] = p
		}
	}
}
