package client

import (
	"testing"
	"time"

	"github.com/vicinity-runtime/vicinity/internal/wire"
)

func TestRepeatsAreDroppedForAMinuteUnlessASubscriptionWasWaiting(t *testing.T) {
	var now time.Duration
	d := NewDriver(Options{}, func() time.Duration { return now }, true)
	isRepeat := func(channel string) bool {
		return d.feed.repeats.isRepeat(wire.FeedMessage{Channel: channel, Source: "A", Sequence: 7}, now)
	}
	if isRepeat("world") || isRepeat("guild") {
		t.Error("a message was dropped before any loss")
	}
	d.feed.requests = []*feedRequest{{kind: wire.TypeSubscribe, body: wire.FeedRequest{Channel: "world"}}}
	d.replaceFeed()
	if isRepeat("world") || !isRepeat("guild") {
		t.Error("only the channel with no waiting subscription should drop the message")
	}
	now += repeatTime
	if isRepeat("guild") {
		t.Error("a message was dropped a minute after the loss")
	}
}
