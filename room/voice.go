package room

import (
	"slices"
	"time"

	"github.com/vicinity-runtime/vicinity/internal/voice/earshot"
	"github.com/vicinity-runtime/vicinity/internal/wire"
)

// This file tells each voice connection whom it may hear. No audio passes through here.
//
// Those whom a listener hears are judged again on every tick, so that nobody is heard for longer than the rules allow. So is
// anyone who begins to speak. In a large room, the search for others who have come into earshot takes turns.

const (
	// maxSearchesPerTick is how many listeners may look at everyone on one tick, unless that would take longer than maxSearchTime.
	maxSearchesPerTick = 64
	maxSearchTime      = 250 * time.Millisecond
	// conversationTime is how long someone who has spoken is expected to speak again.
	conversationTime = 30 * time.Second
)

// voice is the part of a player who has a voice connection.
type voice struct {
	voiceStatus
	conn     earshot.Voice
	speaking bool
	// talkingUntil is the tick on which the player no longer counts as part of a conversation.
	talkingUntil uint64
	// heard is what conn was last allowed.
	heard []heard
}

func (v *voice) includes(speaker *Player) bool {
	return v != nil && slices.ContainsFunc(v.heard, func(h heard) bool { return h.player == speaker })
}

// voices holds the slices that updateVoices reuses from tick to tick.
type voices struct {
	// all is everyone with a voice connection, and began is those who have begun to speak on this tick.
	all, began, candidates     []*voice
	nearest, speaking, pausing []heard
	sources                    []earshot.Source
}

func (r *Room) joinedVoice(p *Player) *wire.JoinedVoice {
	cfg := r.config.Voice
	if cfg == nil || !p.link.Features().Has(wire.FeatureVoice) {
		return nil
	}
	return &wire.JoinedVoice{Radius: cfg.Radius, Speakers: cfg.slots(), Flat: r.config.View.Flat}
}

// dropVoice takes a player out of every conversation at once.
func (p *Player) dropVoice() {
	if p.voice != nil {
		p.voice.conn.Withdraw()
		p.voice = nil
	}
}

func (r *Room) updateVoices() {
	vs := &r.voices
	r.gatherVoices()
	turns := min(1+uint64(len(vs.all))/maxSearchesPerTick, r.ticks(maxSearchTime))
	for i, listener := range vs.all {
		candidates := vs.all
		if (r.tick+uint64(i))%turns != 0 {
			candidates = vs.recentSpeakers(listener)
		}
		r.chooseSpeakers(listener, candidates)
		vs.sources = vs.sources[:0]
		for _, h := range listener.heard {
			vs.sources = append(vs.sources, earshot.Source{Voice: h.player.voice.conn, Distance: h.distance, Placed: h.placed})
		}
		listener.conn.Hear(earshot.Permission{
			Sources: vs.sources, Slots: r.config.Voice.slots(), Muted: listener.muted || listener.player.Spectator(),
		})
	}
}

// gatherVoices notes the connections that have opened and closed, and where each player stands.
func (r *Room) gatherVoices() {
	vs := &r.voices
	clear(vs.all)
	vs.all, vs.began = vs.all[:0], vs.began[:0]
	for _, p := range r.players {
		var conn earshot.Voice
		if p.link != nil {
			conn = p.link.Voice()
		}
		if p.voice != nil && p.voice.conn != conn {
			p.dropVoice()
		}
		if conn == nil {
			continue
		}
		if p.voice == nil {
			p.voice = &voice{conn: conn}
		}
		v, speaking := p.voice, conn.Speaking()
		if speaking && !v.speaking {
			vs.began = append(vs.began, v)
		}
		if speaking {
			v.talkingUntil = r.tick + r.ticks(conversationTime)
		}
		v.voiceStatus, v.speaking = r.voiceStatusOf(p), speaking
		vs.all = append(vs.all, v)
	}
}

// recentSpeakers returns those whom a listener heard on the last tick, and those who have begun to speak.
func (vs *voices) recentSpeakers(listener *voice) []*voice {
	vs.candidates = vs.candidates[:0]
	for _, h := range listener.heard {
		if h.player.voice != nil {
			vs.candidates = append(vs.candidates, h.player.voice)
		}
	}
	for _, v := range vs.began {
		if !listener.includes(v.player) {
			vs.candidates = append(vs.candidates, v)
		}
	}
	return vs.candidates
}

// chooseSpeakers lets a listener hear the nearest who are speaking. There are more of those than slots, so that the forwarder can keep a speaker
// who is only a little farther than another. It adds the nearest who have paused, and the nearest of all, whose first syllable is then not lost.
func (r *Room) chooseSpeakers(listener *voice, candidates []*voice) {
	vs := &r.voices
	nearest, speaking, pausing := vs.nearest[:0], vs.speaking[:0], vs.pausing[:0]
	limit := 2 * r.config.Voice.slots()
	for _, speaker := range candidates {
		talking := r.tick < speaker.talkingUntil
		within := r.earshotEnds()
		if len(nearest) == earshot.MaxAudible && !talking {
			within = nearest[len(nearest)-1].distance
		}
		h, ok := r.judgeHearing(&listener.voiceStatus, &speaker.voiceStatus, within)
		if !ok {
			continue
		}
		nearest = keepNearest(nearest, h, earshot.MaxAudible)
		if speaker.speaking {
			speaking = keepNearest(speaking, h, limit)
		} else if talking {
			pausing = keepNearest(pausing, h, limit)
		}
	}
	listener.heard = append(listener.heard[:0], nearest...)
	for _, others := range [][]heard{speaking, pausing} {
		for _, h := range others {
			if !slices.Contains(nearest, h) {
				listener.heard = append(listener.heard, h)
			}
		}
	}
	vs.nearest, vs.speaking, vs.pausing = nearest, speaking, pausing
}

// keepNearest adds to a sorted list that has a limit. Of two at one distance, the earlier stays ahead.
func keepNearest(list []heard, h heard, limit int) []heard {
	at := len(list)
	for at > 0 && list[at-1].distance > h.distance {
		at--
	}
	if at == limit {
		return list
	}
	return slices.Insert(list[:min(len(list), limit-1)], at, h)
}
