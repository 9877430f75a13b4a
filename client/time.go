package client

import (
	"encoding/json"
	"time"

	"github.com/vicinity-runtime/vicinity/internal/wire"
)

// Two clocks are assumed to drift apart by at most one part in driftRatio.
const driftRatio = 5000

// serverTime is a measurement of the server's clock.
type serverTime struct {
	// time is what the server's clock showed when the client's showed at.
	time time.Time
	at   time.Duration
	// maxError is the most by which time can be wrong.
	maxError time.Duration
}

// Time returns an estimate of the server's clock, which game code reads with Room.Time. It returns the zero time
// until the first ping has been answered, and always if the server is of the first release.
func (p *Player) Time() time.Time {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.serverTime.time.IsZero() {
		return time.Time{}
	}
	return p.serverTime.time.Add(p.now() - p.serverTime.at)
}

// observe measures the clock from a pong that has just arrived. It keeps the earlier measurement if that is more
// exact and the two agree.
func (best *serverTime) observe(data []byte, now, roundTrip time.Duration) {
	var pong wire.Pong
	if json.Unmarshal(data, &pong) != nil || pong.Time == 0 {
		return
	}
	measured := serverTime{time: time.UnixMilli(pong.Time).Add(roundTrip / 2), at: now, maxError: roundTrip / 2}
	age := now - best.at
	errorByNow := best.maxError + age/driftRatio
	agrees := measured.time.Sub(best.time.Add(age)).Abs() <= measured.maxError+errorByNow
	if !agrees || measured.maxError <= errorByNow {
		*best = measured
	}
}
