package wire

import (
	"encoding/binary"
	"math"
	"math/bits"
)

const (
	// CrowdBlock is how many slots of the crowd one section covers.
	CrowdBlock = 64
	// MaxCrowdSlot bounds the table that a client keeps.
	MaxCrowdSlot = 1 << 22
	// CrowdJump is the bit of a look that changes when a member has teleported, or its slot has gone to another.
	// The bits below it are the appearance.
	CrowdJump = 1 << 8
)

// CrowdHead starts a crowd packet. Sections follow it.
type CrowdHead struct {
	Epoch uint64 `json:"epoch"`
	Tick  uint64 `json:"tick"`
	// Own is the player's own slot, which is not to be shown.
	Own uint32 `json:"own"`
}

// CrowdMember is x, y and z in crowd steps, and then the look: the appearance together with the bit CrowdJump.
type CrowdMember [4]int32

// CrowdSection states the slots from Block × CrowdBlock on. Those whose bit is not in Mask are empty.
type CrowdSection struct {
	Block   uint32
	Mask    uint64
	Members [CrowdBlock]CrowdMember
}

// CrowdMark ties an entity that enters or leaves a view to its place in the crowd.
type CrowdMark struct {
	Set  bool   `json:"set"`
	Slot uint32 `json:"slot"`
	Look uint16 `json:"look"`
}

// IsCrowd reports whether a datagram from the server is a crowd packet, and not a snapshot.
func IsCrowd(p []byte) bool { return len(p) > 0 && p[0] == tagCrowd }

// AppendCrowdHead starts a crowd packet.
func AppendCrowdHead(b []byte, h *CrowdHead) []byte {
	return appendUV(appendUV(appendUV(append(b, tagCrowd), h.Epoch), h.Tick), uint64(h.Own))
}

// AppendCrowdSection encodes the members that mask picks. Nothing in the result depends on the others.
func AppendCrowdSection(b []byte, block uint32, mask uint64, members *[CrowdBlock]CrowdMember) []byte {
	b = appendSparseMask(appendUV(b, uint64(block)), mask)
	if mask == 0 {
		return b
	}
	low := members[bits.TrailingZeros64(mask)]
	high := low
	for rest := mask; rest != 0; rest &= rest - 1 {
		for field, value := range &members[bits.TrailingZeros64(rest)] {
			low[field], high[field] = min(low[field], value), max(high[field], value)
		}
	}
	// Each field is written as its distance from the lowest, in as many bits as the highest needs.
	var widths [len(low)]uint
	for field := range widths {
		widths[field] = uint(bits.Len32(uint32(high[field] - low[field])))
		b = append(binary.AppendVarint(b, int64(low[field])), byte(widths[field]))
	}
	var pending uint64
	var pendingBits uint
	for rest := mask; rest != 0; rest &= rest - 1 {
		for field, value := range &members[bits.TrailingZeros64(rest)] {
			pending |= uint64(uint32(value-low[field])) << pendingBits
			pendingBits += widths[field]
			if pendingBits >= 32 {
				b = binary.LittleEndian.AppendUint32(b, uint32(pending))
				pending, pendingBits = pending>>32, pendingBits-32
			}
		}
	}
	end := len(b) + int(pendingBits+7)/8
	return binary.LittleEndian.AppendUint32(b, uint32(pending))[:end]
}

// appendSparseMask writes an index, with a bit for each byte of the mask that is not zero, and then those bytes.
func appendSparseMask(b []byte, mask uint64) []byte {
	indexAt := len(b)
	b = append(b, 0)
	for i := 0; mask != 0; i, mask = i+1, mask>>8 {
		if byte(mask) != 0 {
			b[indexAt] |= 1 << i
			b = append(b, byte(mask))
		}
	}
	return b
}

// DecodeCrowd appends the sections of a crowd packet to sections.
func DecodeCrowd(p []byte, h *CrowdHead, sections []CrowdSection) ([]CrowdSection, error) {
	r := open(p, tagCrowd)
	*h = CrowdHead{Epoch: r.uv(), Tick: r.uv(), Own: uint32(r.below(math.MaxUint32))}
	for len(r.rest) > 0 {
		sections = append(sections, CrowdSection{})
		r.crowdSection(&sections[len(sections)-1])
	}
	return sections, r.err
}

func (r *reader) crowdSection(s *CrowdSection) {
	s.Block = uint32(r.below(MaxCrowdSlot / CrowdBlock))
	for index := r.u8(); index != 0; index &= index - 1 {
		s.Mask |= uint64(r.u8()) << (8 * bits.TrailingZeros8(index))
	}
	if s.Mask == 0 {
		return
	}
	var low CrowdMember
	var widths [len(low)]uint
	for field := range low {
		low[field], widths[field] = r.sv32(), uint(r.upTo(32))
	}
	var pending uint64
	var pendingBits uint
	for rest := s.Mask; rest != 0; rest &= rest - 1 {
		member := &s.Members[bits.TrailingZeros64(rest)]
		for field, width := range widths {
			for ; pendingBits < width; pendingBits += 8 {
				pending |= uint64(r.u8()) << pendingBits
			}
			member[field] = low[field] + int32(pending&(1<<width-1))
			pending, pendingBits = pending>>width, pendingBits-width
		}
	}
}

func appendCrowdMark(b []byte, m CrowdMark) []byte {
	if !m.Set {
		return b
	}
	return appendUV(appendUV(b, uint64(m.Slot)+1), uint64(m.Look))
}

// crowdMark reads a mark, which the end of an operation may leave out.
func (r *reader) crowdMark() CrowdMark {
	if len(r.rest) == 0 {
		return CrowdMark{}
	}
	slot := r.below(MaxCrowdSlot + 1)
	if slot == 0 {
		return CrowdMark{}
	}
	return CrowdMark{Set: true, Slot: uint32(slot - 1), Look: uint16(r.below(2 * CrowdJump))}
}
