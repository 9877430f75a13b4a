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
	// input is the number of the last pose or input applied, for a player's entity.
	input uint64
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

// SentFrom returns where the player was when it sent the command now being handled, so that a reach or a throw can be
// judged from there. Outside a command's handler, it returns the present position.
//
// The two differ only if the command was held up and later moves have overtaken it. The position is then the client's
// claim, and is trusted no more than a move. In a room that checks moves, it becomes the nearest point of the way that
// the server saw at that time, and goes back no further than the config's rewind.
func (p *Player) SentFrom() Vec {
	if p.body == nil {
		return Vec{}
	}
	r, e, claim := p.room, p.body, p.lastMove.position
	overtaken := p.commanding && p.lastMove.known && p.lastMove.number < p.input
	if !overtaken || !r.config.fits(claim) {
		return e.position
	}
	claim, _ = r.confine(claim)
	if p.reportsPose() && e.maxSpeed == 0 && r.config.MaxClimbSpeed == 0 && r.rules.move == nil {
		return claim
	}
	from, to := e.stretchOf(p.lastMove.number)
	way := to.Position.Sub(from.Position)
	if from.Teleports != to.Teleports || way == (Vec{}) {
		return from.Position
	}
	share := claim.Sub(from.Position).Dot(way) / way.Dot(way)
	nearest := from.Position.Add(way.Scale(min(max(share, 0), 1)))
	if nearest.Sub(claim).Len() <= r.config.Precision {
		return claim
	}
	return nearest
}

// stretchOf returns the samples of a player's entity before and after the pose or input with a number,
// which must not be the last. If that is further back than the config's rewind, both are the oldest within it.
func (e *Entity) stretchOf(number uint64) (from, to sample) {
	r := e.room
	to = e.sample()
	for i := len(e.past.samples) - 1; i >= 0 && to.Tick+r.ticks(r.config.Rewind) > r.tick; i-- {
		from = e.past.nth(i)
		if from.input <= number {
			return from, to
		}
		to = from
	}
	return to, to
}

func (e *Entity) sample() sample {
	s := sample{Tick: e.room.tick, Position: e.position, Teleports: e.teleports}
	if e.player != nil {
		s.input = e.player.input
	}
	return s
}
