package room

import (
	"math"

	"github.com/vicinity-runtime/vicinity/internal/wire"
)

// past is a ring of an entity's latest changes of position.
type past struct {
	samples []sample
	oldest  int
}

type sample struct {
	Tick      uint64 `json:"tick"`
	Position  Vec    `json:"position"`
	Teleports uint8  `json:"teleports"`
}

func (p *past) add(s sample, keep int) {
	if n := len(p.samples); n > 0 && p.nth(n-1).Position == s.Position && p.nth(n-1).Teleports == s.Teleports {
		return
	}
	if len(p.samples) < keep {
		p.samples = append(p.samples, s)
		return
	}
	p.samples[p.oldest] = s
	p.oldest = (p.oldest + 1) % len(p.samples)
}

func (p *past) nth(i int) sample { return p.samples[(p.oldest+i)%len(p.samples)] }

// at returns the sample in force on a tick, or the oldest.
func (p *past) at(tick uint64) sample {
	i := len(p.samples) - 1
	for i > 0 && p.nth(i).Tick > tick {
		i--
	}
	return p.nth(i)
}

// PositionSeenBy returns where a player's client was drawing the entity when it sent the input or
// command now being handled, so that a shot can be judged as its shooter saw it. The moment is the
// client's claim, and goes back no further than the config's rewind.
func (e *Entity) PositionSeenBy(p *Player) Vec {
	r := e.room
	if p.seen == 0 || e == p.body || len(e.past.samples) == 0 {
		return e.position
	}
	now := float64(r.tick)
	moment := min(max(float64(p.seen)/wire.SeenScale, now-float64(r.ticks(r.config.Rewind)), 0), now)
	// Clients draw a straight line between snapshots, whatever the ticks between them did.
	stride := float64(r.stride())
	before := math.Floor(moment/stride) * stride
	from, to := e.past.at(uint64(before)), e.past.at(uint64(before+stride))
	if from.Teleports != to.Teleports {
		return from.Position
	}
	return from.Position.Add(to.Position.Sub(from.Position).Scale((moment - before) / stride))
}

// stride is the ticks between snapshots.
func (r *Room) stride() int { return r.tickRate / r.config.sendRate(r.tickRate) }
