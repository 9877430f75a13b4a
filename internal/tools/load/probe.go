package load

import (
	"math"
	"math/rand/v2"
	"slices"
	"sync"
	"sync/atomic"
	"time"
)

// trail is what other bots may know of a bot: where it is, and which of its poses the server had on recent ticks.
// All share one clock, so they can tell how old a pose of it is with no help from the server.
type trail struct {
	position atomic.Uint64 // two float32 along the ground

	mu    sync.Mutex
	marks [trailLength]mark
	added int
}

const trailLength = 128

// mark says that on a tick the server's newest pose or input was the one sent at a time.
type mark struct {
	tick uint32
	sent time.Duration
}

func (t *trail) moveTo(a, b float64) {
	t.position.Store(uint64(math.Float32bits(float32(a)))<<32 | uint64(math.Float32bits(float32(b))))
}

func (t *trail) squaredDistance(a, b float64) float32 {
	both := t.position.Load()
	da, db := math.Float32frombits(uint32(both>>32))-float32(a), math.Float32frombits(uint32(both))-float32(b)
	return da*da + db*db
}

func (t *trail) clear() {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.added = 0
}

func (t *trail) add(m mark) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.marks[t.added%trailLength] = m
	t.added++
}

// at returns the mark of a tick, or else the newest before it, or else the oldest kept. It is not ok if
// the bot has yet to hear of that tick.
func (t *trail) at(tick uint32) (m mark, ok bool) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.added == 0 || after(tick, t.marks[(t.added-1)%trailLength].tick) {
		return mark{}, false
	}
	for i := t.added - 1; i >= max(0, t.added-trailLength); i-- {
		if m = t.marks[i%trailLength]; !after(m.tick, tick) {
			break
		}
	}
	return m, true
}

const (
	// nearest is how many neighbours should be current in every snapshot.
	nearest = 20
	// A bot takes the age of one pose every ageEvery steps, and looks through its whole view every surveyEvery.
	ageEvery    = 5
	surveyEvery = 61
)

// probe samples how fresh the views are. It holds the pacing loop's buffers.
type probe struct {
	report []byte
	near   []neighbour
}

type neighbour struct {
	distance float32
	slot     *slot
}

// examine needs b.mu. It runs on the bot's own clock and not when snapshots come, so it sees stalls too.
func (p *probe) examine(b *bot, now time.Duration) {
	turn := b.steps + int(b.number)
	if b.view.count == 0 || b.view.gap == 0 {
		return
	}
	if turn%ageEvery == 0 {
		if s := &b.view.slots[rand.N(len(b.view.slots))]; s.owner > 0 {
			if m, ok := b.swarm.bots[s.owner-1].trail.at(b.view.asOf(s)); ok {
				b.swarm.counters.noteAge(now - m.sent)
			}
		}
	}
	if turn%surveyEvery == 0 {
		p.survey(b)
	}
}

// survey judges only the swarm's own entities, which are known never to rest. Nearness goes by where they really are.
func (p *probe) survey(b *bot) {
	v, bots, counts := &b.view, b.swarm.bots, &b.swarm.counters
	tick, second := uint32(v.acks.Snapshot), int32(b.room.TickRate)
	x, y := b.walker.ground()
	var seen, timely, current uint64
	p.near = p.near[:0]
	for i := range v.slots {
		s := &v.slots[i]
		if s.owner <= 0 {
			continue
		}
		if seen++; max(int32(tick-v.asOf(s)), int32(s.wait)) <= second {
			timely++
		}
		p.rank(neighbour{bots[s.owner-1].trail.squaredDistance(x, y), s})
	}
	for _, n := range p.near {
		if held := v.asOf(n.slot); !after(tick, held) || bots[n.slot.owner-1].trail.unchanged(held, tick) {
			current++
		}
	}
	counts.seen.Add(seen)
	counts.timely.Add(timely)
	// Each snapshot lost before this one counts as a miss for all.
	counts.near.Add(uint64(len(p.near)) * max(1, v.gap*uint64(b.room.SendRate)/uint64(b.room.TickRate)))
	counts.current.Add(current)
}

// unchanged reports whether the server is known to have had the same pose on both ticks, as when one report comes late.
func (t *trail) unchanged(from, to uint32) bool {
	a, okA := t.at(from)
	b, okB := t.at(to)
	return okA && okB && a.tick == from && b.tick == to && a.sent == b.sent
}

// rank keeps the nearest, in order.
func (p *probe) rank(n neighbour) {
	if len(p.near) == nearest {
		if n.distance >= p.near[nearest-1].distance {
			return
		}
		p.near = p.near[:nearest-1]
	}
	at := len(p.near)
	for at > 0 && p.near[at-1].distance > n.distance {
		at--
	}
	p.near = slices.Insert(p.near, at, n)
}
