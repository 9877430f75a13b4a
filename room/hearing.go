package room

import (
	"cmp"
	"slices"

	"github.com/vicinity-runtime/vicinity/internal/voice/earshot"
)

// This file has the rules of who hears whom. voice.go applies them to the players who have a voice connection.

// VoiceConfig turns on proximity voice.
type VoiceConfig struct {
	// Radius is where a player comes into earshot. It goes out again a tenth farther.
	Radius float64 `yaml:"radius"`
	// Speakers is how many players a listener hears at once; 0 means 6.
	Speakers int `yaml:"speakers"`
}

func (v *VoiceConfig) slots() int { return cmp.Or(v.Speakers, 6) }

func (cfg Config) validateVoice(c *checker) {
	v := cfg.Voice
	if v == nil {
		return
	}
	c.need(v.Radius != 0, []string{"voice"}, "needs a radius, like {radius: 15}")
	c.need(v.Radius <= cfg.View.Radius, []string{"voice", "radius"},
		"is %v, and must be at most view.radius, %v, since a page places only the voices of those whom it sees", v.Radius, cfg.View.Radius)
	within(c, v.Radius, 1e-6, maxLength, "voice", "radius")
	within(c, v.Speakers, 0, earshot.MaxSlots, "voice", "speakers")
}

// Hearing is a rule by which one player hears another's voice.
type Hearing uint8

const (
	// HearNothing means that the speaker is not heard, and no audio is sent.
	HearNothing Hearing = iota
	// HearNearby is within the voice radius, from the speaker's position, and fading with distance.
	HearNearby
	// HearAnywhere is from any distance and at full volume, as from a stage or over a radio.
	HearAnywhere
)

// voiceStatus is what the rules of hearing need to know of a player.
type voiceStatus struct {
	player *Player
	// privateZone is the smallest private zone that the player is in, even if a smaller zone inside it is not private.
	privateZone    string
	onStage, muted bool
}

func (r *Room) voiceStatusOf(p *Player) voiceStatus {
	s := voiceStatus{player: p, muted: p.CheckMute() != nil}
	if p.Spectator() || len(r.config.ZoneRules) == 0 {
		return s
	}
	for _, z := range r.zones {
		rules := r.config.ZoneRules[z.name]
		if (rules.Private || rules.Stage) && r.inZone(z, p.body.position) {
			s.onStage = s.onStage || rules.Stage
			if rules.Private && s.privateZone == "" {
				s.privateZone = z.name
			}
		}
	}
	return s
}

// usualHearing is the rule before the Hears hook.
func usualHearing(listener, speaker *voiceStatus) Hearing {
	switch {
	case speaker.player.body.hiddenFrom(listener.player):
		return HearNothing
	case speaker.privateZone != "" && speaker.privateZone == listener.privateZone:
		return HearAnywhere
	case speaker.privateZone != "":
		return HearNothing
	case speaker.onStage:
		return HearAnywhere
	case listener.privateZone != "":
		return HearNothing
	}
	return HearNearby
}

func (e *Entity) hiddenFrom(p *Player) bool {
	if v, own := e.visibilityFor[p]; own {
		return v == Hidden
	}
	return e.visibility == Hidden
}

// heard is a speaker as one listener hears it.
type heard struct {
	player *Player
	// distance is 0 unless the voice is placed.
	distance float64
	placed   bool
}

func byDistance(a, b heard) int { return cmp.Compare(a.distance, b.distance) }

// judgeHearing reports whether and how a listener hears a speaker. One who is heard only nearby must also be nearer than within.
func (r *Room) judgeHearing(listener, speaker *voiceStatus, within float64) (heard, bool) {
	l, s := listener.player, speaker.player
	if l == s || speaker.muted || s.Spectator() {
		return heard{}, false
	}
	rule := usualHearing(listener, speaker)
	if r.rules.hears != nil {
		rule = r.rules.hears(l, s, rule)
	}
	h := heard{player: s, placed: rule == HearNearby}
	if h.placed {
		h.distance = r.earDistance(l.body.position, s.body.position)
		if h.distance >= within || h.distance > r.config.Voice.Radius && !l.voice.includes(s) {
			return heard{}, false
		}
	} else if rule != HearAnywhere {
		return heard{}, false
	}
	return h, !l.Blocks(s.ID())
}

// earshotEnds is the distance at which one who has been heard no longer is.
func (r *Room) earshotEnds() float64 { return r.config.Voice.Radius * earshot.Margin }

func (r *Room) earDistance(a, b Vec) float64 {
	if r.config.View.Flat {
		return r.ground.distance(a, b)
	}
	return b.Sub(a).Len()
}

// Audible returns the players whom this one would hear if they spoke, whether or not either has a voice connection.
// Those who are heard from anywhere come first, and then the nearest. In a room without voice it returns none.
//
// It looks at every player and calls the Hears hook, so do not call it from that hook.
func (p *Player) Audible() []*Player {
	r := p.room
	if r.config.Voice == nil || p.status != seated {
		return nil
	}
	var all []heard
	listener := r.voiceStatusOf(p)
	for _, other := range r.players {
		if h, ok := r.judgeHearing(&listener, new(r.voiceStatusOf(other)), r.earshotEnds()); ok {
			all = append(all, h)
		}
	}
	slices.SortStableFunc(all, byDistance)
	var players []*Player
	for _, h := range all {
		players = append(players, h.player)
	}
	return players
}
