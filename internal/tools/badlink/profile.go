// Package badlink gives every player's link latency, jitter and loss, for development. It sits between a
// connection and the gateway, so a server that does without it runs none of it.
package badlink

import (
	"fmt"
	"math/rand/v2"
	"strconv"
	"strings"
	"time"

	"github.com/vicinity-runtime/vicinity/internal/bounds/duration"
)

const (
	maxLatency = 2 * time.Second
	maxJitter  = time.Second
	maxLoss    = 50 // percent
	// resendAfter is the least retransmission timeout of Linux's TCP.
	resendAfter = 200 * time.Millisecond
)

// Profile is how bad a link is.
type Profile struct {
	// Latency is added to the round trip, half each way.
	Latency time.Duration
	// Jitter is the most that a message is delayed besides.
	Jitter time.Duration
	// Loss is the share of messages lost each way.
	Loss float64
}

// Parse reads a text like "latency=100ms,jitter=20ms,loss=5%". Any part may be left out.
func Parse(text string) (p Profile, err error) {
	for part := range strings.SplitSeq(text, ",") {
		switch name, value, _ := strings.Cut(strings.TrimSpace(part), "="); name {
		case "latency":
			p.Latency, err = parseTime(name, value, maxLatency)
		case "jitter":
			p.Jitter, err = parseTime(name, value, maxJitter)
		case "loss":
			p.Loss, err = parseLoss(value)
		default:
			err = fmt.Errorf("%.40q is not latency, jitter or loss; write it like latency=100ms,jitter=20ms,loss=5%%", name)
		}
		if err != nil {
			return Profile{}, err
		}
	}
	return p, nil
}

func parseTime(name, value string, most time.Duration) (time.Duration, error) {
	d, err := time.ParseDuration(value)
	if err != nil {
		return 0, fmt.Errorf("%s is %.40q, and must be %s", name, value, duration.Expected(value))
	}
	if d < 0 || d > most {
		return 0, fmt.Errorf("%s is %.40q, and must be from 0ms to %v", name, value, most)
	}
	return d, nil
}

func parseLoss(value string) (share float64, err error) {
	number, marked := strings.CutSuffix(value, "%")
	percent, err := strconv.ParseFloat(number, 64)
	if err != nil || !marked {
		return 0, fmt.Errorf("loss is %.40q, and must be a percentage with its sign, like 5%%", value)
	}
	if inRange := percent >= 0 && percent <= maxLoss; !inRange {
		return 0, fmt.Errorf("loss is %.40q, and must be from 0%% to %d%%", value, maxLoss)
	}
	return percent / 100, nil
}

// draw decides one message's fate. A stream loses nothing: it waits for a retransmission instead.
func (p Profile) draw(random *rand.Rand, stream bool) (delay time.Duration, lost bool) {
	delay = p.Latency/2 + time.Duration(random.Int64N(int64(p.Jitter)+1))
	lost = random.Float64() < p.Loss
	if lost && stream {
		return delay + resendAfter + p.Latency, false
	}
	return delay, lost
}
