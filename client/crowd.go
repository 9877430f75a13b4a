package client

import (
	"github.com/vicinity-runtime/vicinity/internal/wire"
	"github.com/vicinity-runtime/vicinity/room"
)

// CrowdMember is an entity of the crowd: it is within the view radius, but not among the nearest that are sent in full.
type CrowdMember struct {
	// Slot identifies the member. It stays the same until the member leaves the room or the client reconnects.
	Slot int
	// Position is the newest from the server. It is coarse, and up to one refresh old.
	Position room.Vec
	// Appearance is the byte that the game has given the member.
	Appearance uint8
}

// Crowd returns the entities within the view radius that Entities leaves out, sorted by slot.
// It is empty unless the room type has a crowd_rate.
func (p *Player) Crowd() []CrowdMember { return read(p, (*seat).crowdMembers) }

// crowd is what an attachment has been told of the crowd. It includes the entities in view, and the player's own.
type crowd struct {
	slots []crowdSlot
	own   wire.CrowdMark
	// sections is a buffer for decoding.
	sections []wire.CrowdSection
}

type crowdSlot struct {
	// tick is when the server last updated the slot.
	tick       uint64
	position   room.Vec
	appearance uint8
	present    bool
}

// update replaces a slot, unless it has had a newer update.
func (c *crowd) update(slot uint32, state crowdSlot) {
	if missing := int(slot) + 1 - len(c.slots); missing > 0 {
		c.slots = append(c.slots, make([]crowdSlot, missing)...)
	}
	if state.tick > c.slots[slot].tick {
		c.slots[slot] = state
	}
}

func (s *seat) applyCrowd(data []byte) {
	c := &s.crowd
	var head wire.CrowdHead
	var err error
	c.sections, err = wire.DecodeCrowd(data, &head, c.sections[:0])
	if err != nil || !s.live || head.Epoch != s.epoch {
		return
	}
	c.own = wire.CrowdMark{Set: true, Slot: head.Own}
	for i := range c.sections {
		section := &c.sections[i]
		for k, m := range &section.Members {
			c.update(section.Block*wire.CrowdBlock+uint32(k), crowdSlot{
				tick:       head.Tick,
				position:   room.Vec{X: float64(m[0]), Y: float64(m[1]), Z: float64(m[2])}.Scale(s.crowdStep),
				appearance: uint8(m[3]),
				present:    section.Mask>>k&1 == 1,
			})
		}
	}
}

// leaveToCrowd updates the crowd for an entity that has left the view. The entity stays in the crowd only if its leave has a mark.
func (s *seat) leaveToCrowd(e *entity, mark wire.CrowdMark, tick uint64) {
	if e.mark.Set {
		s.crowd.update(e.mark.Slot, crowdSlot{tick: tick, position: s.newest(e).Position, appearance: uint8(mark.Look), present: mark.Set})
	}
}

func (s *seat) crowdMembers() (members []CrowdMember) {
	inView := map[uint32]bool{s.crowd.own.Slot: s.crowd.own.Set}
	for e := range s.entities() {
		if e.mark.Set {
			inView[e.mark.Slot] = true
		}
	}
	for slot, state := range s.crowd.slots {
		if state.present && !inView[uint32(slot)] {
			members = append(members, CrowdMember{Slot: slot, Position: state.position, Appearance: state.appearance})
		}
	}
	return members
}
