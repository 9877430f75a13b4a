package client

import (
	"maps"
	"slices"
	"time"

	"github.com/vicinity-runtime/vicinity/internal/wire"
)

const (
	// maxStreams is how many streams are remembered. Beyond it, the oldest is forgotten.
	maxStreams = 1024
	// repeatTime is how long after a loss messages are dropped. Later on, an old message is history that game code has asked for.
	repeatTime = time.Minute
)

// stream is the messages that one node publishes to one channel.
type stream struct{ channel, source string }

// repeatFilter finds the channel messages that a lost feed has brought already. A new feed knows nothing of
// the last, and its node may hear a message later than the last one did.
type repeatFilter struct {
	// latest has the highest sequence number of each stream, and order has its keys, oldest first.
	latest map[stream]uint64
	order  []stream
	// beforeLoss is latest as it was when a feed was last lost.
	beforeLoss map[stream]uint64
	lostAt     time.Duration
}

// isRepeat notes a message, and reports whether an earlier feed had got as far.
func (f *repeatFilter) isRepeat(m wire.FeedMessage, now time.Duration) bool {
	if m.Source == "" {
		return false
	}
	s := stream{m.Channel, m.Source}
	if _, known := f.latest[s]; !known {
		f.add(s)
	}
	f.latest[s] = max(f.latest[s], m.Sequence)
	return now-f.lostAt < repeatTime && m.Sequence <= f.beforeLoss[s]
}

func (f *repeatFilter) add(s stream) {
	if f.latest == nil {
		f.latest = map[stream]uint64{}
	}
	if len(f.order) == maxStreams {
		delete(f.latest, f.order[0])
		f.order = slices.Delete(f.order, 0, 1)
	}
	f.order = append(f.order, s)
}

func (f *repeatFilter) feedLost(now time.Duration) {
	f.beforeLoss = maps.Clone(f.latest)
	f.lostAt = now
}

// allowHistory lets all of a channel's messages through again, for a subscription that asks for its history.
func (f *repeatFilter) allowHistory(channel string) {
	maps.DeleteFunc(f.beforeLoss, func(s stream, _ uint64) bool { return s.channel == channel })
}

// forget drops what is known of a channel that the client has left, so that no loss can cut a later subscription's history.
func (f *repeatFilter) forget(channel string) {
	f.allowHistory(channel)
	maps.DeleteFunc(f.latest, func(s stream, _ uint64) bool { return s.channel == channel })
	f.order = slices.DeleteFunc(f.order, func(s stream) bool { return s.channel == channel })
}
