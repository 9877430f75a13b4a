package voice

import (
	"slices"
	"time"

	"github.com/pion/rtp"

	"github.com/vicinity-runtime/vicinity/internal/voice/earshot"
	"github.com/vicinity-runtime/vicinity/internal/wire"
)

// audibleInterval is the least time between two lists of who can be heard, which would change on each tick in a crowd.
const audibleInterval = 250 * time.Millisecond

// ears is the listening half of a Conn.
type ears struct {
	sources map[*Conn]*source
	slots   []slot
	// usable is how many of slots the room allows.
	usable int
	muted  bool
	// round counts the calls of Hear.
	round uint64

	// These are what the client was last sent, and when the next list of who is audible is due.
	sentSlots   wire.Slots
	sentAudible []string
	audibleDue  time.Duration
}

// source is a speaker whom a listener may hear. The listener's mu guards what can change in it.
type source struct {
	earshot.Source
	speaker, listener *Conn
	// forgotten says that the speaker may no longer be heard, though its audience may still have this.
	forgotten bool
	// slot is nil if the speaker has none.
	slot *slot
	// round is the last that listed the speaker.
	round uint64
}

// slot is one of the listener's tracks. Its speaker stays in it, even in silence, until another needs it.
type slot struct {
	source *source
	stream stream
}

func newEars(ssrcs []uint32) ears {
	e := ears{sources: map[*Conn]*source{}, sentSlots: wire.Slots{Slots: make([]wire.Slot, len(ssrcs))}}
	for _, ssrc := range ssrcs {
		e.slots = append(e.slots, slot{stream: stream{ssrc: ssrc}})
	}
	return e
}

func (s *slot) vacate() {
	if s.source != nil {
		s.source.slot, s.source = nil, nil
	}
}

// Hear implements earshot.Voice.
func (c *Conn) Hear(p earshot.Permission) {
	now := c.server.now()
	c.mu.Lock()
	added, removed := c.replaceSources(p)
	c.sendSlots(now)
	c.sendAudible(p.Sources, now)
	c.mu.Unlock()

	for _, src := range added {
		speaker := src.speaker
		speaker.mu.Lock()
		speaker.audience = append(speaker.audience, src)
		speaker.mu.Unlock()
	}
	for _, src := range removed {
		speaker := src.speaker
		speaker.mu.Lock()
		speaker.audience = slices.DeleteFunc(speaker.audience, func(other *source) bool { return other == src })
		speaker.mu.Unlock()
	}
}

// replaceSources makes the listener's sources those of a permission, and returns the difference. The caller must hold mu.
func (c *Conn) replaceSources(p earshot.Permission) (added, removed []*source) {
	e := &c.ears
	e.round++
	for _, allowed := range p.Sources {
		speaker := allowed.Voice.(*Conn)
		src := e.sources[speaker]
		if src == nil {
			src = &source{speaker: speaker, listener: c}
			e.sources[speaker] = src
			added = append(added, src)
		}
		src.Source, src.round = allowed, e.round
	}
	if len(e.sources) > len(p.Sources) {
		for _, src := range e.sources {
			if src.round != e.round {
				e.forget(src)
				removed = append(removed, src)
			}
		}
	}
	e.muted, e.usable = p.Muted, min(p.Slots, len(e.slots))
	for i := e.usable; i < len(e.slots); i++ {
		e.slots[i].vacate()
	}
	return added, removed
}

func (e *ears) forget(src *source) {
	if src.slot != nil {
		src.slot.vacate()
	}
	src.forgotten = true
	delete(e.sources, src.speaker)
}

// Withdraw implements earshot.Voice. It does not leave the listeners to their room's next tick, by which the player
// may be speaking in another room.
func (c *Conn) Withdraw() {
	c.mu.Lock()
	audience := c.audience
	c.audience, c.ears.audibleDue = nil, 0
	c.mu.Unlock()
	for _, src := range audience {
		src.listener.mu.Lock()
		src.listener.ears.forget(src)
		src.listener.mu.Unlock()
	}
	c.Hear(earshot.Permission{})
}

// admit reports whether a speaker's packet goes to this listener, and if so writes the header that it gets.
func (c *Conn) admit(src *source, in, out *rtp.Header, now time.Duration) bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	if src.forgotten || c.ended {
		return false
	}
	if src.slot == nil {
		free := c.ears.slotFor(src, now)
		if free == nil {
			return false
		}
		free.vacate()
		free.source, src.slot = src, free
		free.stream.changeSpeaker()
		c.sendSlots(now)
	}
	out.PayloadType = c.payloadType
	return src.slot.stream.restamp(in, out, now)
}

// slotFor chooses an empty slot, or else that of the farthest who is silent, or else that of the farthest
// who is speaking, if the newcomer is clearly nearer. It returns nil if there is none.
func (e *ears) slotFor(newcomer *source, now time.Duration) *slot {
	var silent, speaking *slot
	for i := range e.usable {
		s := &e.slots[i]
		switch {
		case s.source == nil:
			return s
		case s.source.speaker.speaksAt(now):
			speaking = farther(speaking, s)
		default:
			silent = farther(silent, s)
		}
	}
	if silent != nil {
		return silent
	}
	if speaking != nil && newcomer.Distance*earshot.Margin < speaking.source.Distance {
		return speaking
	}
	return nil
}

func farther(a, b *slot) *slot {
	if a == nil || b.source.Distance > a.source.Distance {
		return b
	}
	return a
}

// sendSlots sends the slots if they have changed. The caller must hold mu.
func (c *Conn) sendSlots(now time.Duration) {
	e, sent := &c.ears, &c.ears.sentSlots
	speaking := c.speaksAt(now) && !e.muted
	changed := sent.Speaking != speaking || sent.Muted != e.muted
	sent.Speaking, sent.Muted = speaking, e.muted
	for i := range e.slots {
		var state wire.Slot
		if src := e.slots[i].source; src != nil {
			state = wire.Slot{Player: src.speaker.player, Speaking: src.speaker.speaksAt(now), Placed: src.Placed}
		}
		changed = changed || state != sent.Slots[i]
		sent.Slots[i] = state
	}
	if changed {
		c.sendControl(wire.TypeSlots, sent)
	}
}

// sendAudible sends the nearest of the sources, if they have changed and a list is due. The caller must hold mu.
func (c *Conn) sendAudible(sources []earshot.Source, now time.Duration) {
	e := &c.ears
	if now < e.audibleDue {
		return
	}
	e.audibleDue = now + audibleInterval
	players := make([]string, 0, earshot.MaxAudible)
	for _, src := range sources[:min(len(sources), earshot.MaxAudible)] {
		players = append(players, src.Voice.(*Conn).player)
	}
	slices.Sort(players)
	if !slices.Equal(players, e.sentAudible) {
		e.sentAudible = append([]string{}, players...)
		c.sendControl(wire.TypeAudible, wire.Audible{Players: e.sentAudible})
	}
}
