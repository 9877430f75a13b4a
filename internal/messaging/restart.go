package messaging

import (
	"context"
	"encoding/json"
	"maps"
	"slices"

	"github.com/vicinity-runtime/vicinity/internal/wire"
)

// frozen is what a lone server's exchange leaves in the store for the next.
type frozen struct {
	Feeds     map[string]*feed            `json:"feeds,omitempty"`     // by player
	Histories map[string][]channelMessage `json:"histories,omitempty"` // by channel
}

// Freeze returns the feeds of some logins, and the channels' histories, as data for Thaw. No room or client may be sending any more.
func (x *Exchange) Freeze(ctx context.Context, logins []wire.Pass) (json.RawMessage, error) {
	x.awaitRequests(ctx, logins)
	x.Flush(ctx)

	x.mu.Lock()
	defer x.mu.Unlock()
	all := frozen{Feeds: map[string]*feed{}, Histories: map[string][]channelMessage{}}
	for _, login := range logins {
		if p := x.present(login); p != nil && p.feed != nil {
			all.Feeds[p.id] = p.feed
		}
	}
	for name, c := range x.channels {
		if len(c.history) > 0 {
			all.Histories[name] = c.history
		}
	}
	return wire.Marshal(all)
}

// awaitRequests lets the running request of each feed put its answer there, so that it is carried out once.
func (x *Exchange) awaitRequests(ctx context.Context, logins []wire.Pass) {
	var running []chan struct{}
	x.mu.Lock()
	for _, login := range logins {
		if p := x.present(login); p != nil && p.feed != nil && p.feed.idle != nil {
			// The client sends the requests that have not started again.
			p.feed.waiting = nil
			running = append(running, p.feed.idle)
		}
	}
	x.mu.Unlock()
	for _, idle := range running {
		_ = x.rt.Wait(ctx, idle) // A request that is stuck in game code gets no answer.
	}
}

// Thaw takes up the histories, and the feeds of some logins. Arrive or End must follow for each of those.
func (x *Exchange) Thaw(data json.RawMessage, logins []wire.Pass) error {
	var all frozen
	if err := json.Unmarshal(data, &all); err != nil {
		return err
	}
	x.mu.Lock()
	defer x.mu.Unlock()
	for _, name := range slices.Sorted(maps.Keys(all.Histories)) {
		c := x.openChannel(name)
		for _, p := range all.Histories[name] {
			x.addHistory(c, len(c.history), p)
		}
		x.trimHistory(c)
		x.releaseChannel(c)
	}
	for _, login := range logins {
		if f := all.Feeds[login.Player]; f != nil && x.players[login.Player] == nil {
			p := x.addPlayer(login.Player)
			p.login, p.here, p.feed = login, true, f
			x.takeIn(f, &awaitedFeed{})
		}
	}
	return nil
}
