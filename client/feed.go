package client

import (
	"context"
	"maps"
	"slices"
	"time"

	"github.com/vicinity-runtime/vicinity/internal/wire"
	"github.com/vicinity-runtime/vicinity/room"
)

// The client acknowledges its feed this often, or as soon as it has this many items or bytes to acknowledge.
const (
	feedAckInterval = 2 * time.Second
	feedAckItems    = 32
	feedAckBytes    = 8 << 10
)

// feed is a player's whispers, channels and presence. It lasts through changes of room, connection and node.
type feed struct {
	// state has the feed's id, the items received, and the number of the last request.
	state wire.FeedState
	// open says that the server has started the feed on this connection.
	open bool

	unackedItems, unackedBytes int
	ackAt                      time.Duration

	// requests await the server's answer. The oldest is first.
	requests []*feedRequest
	// channels are the client's own subscriptions. It repeats them if the server gives it a new feed.
	channels []string
	presence map[string]room.Presence
	repeats  repeatFilter
}

type feedRequest struct {
	kind string
	// body has the number 0 until it has been sent.
	body wire.FeedRequest
	done func(error)
}

// SendTo whispers to a player in any room, if the server's whispers setting allows it. It returns once that
// player's node has the message. It fails with "player_not_found" if the player is offline.
//
// If the client is reconnecting, SendTo waits until it is back. If ctx ends first, the message may still be sent.
// The same holds for Publish, Subscribe and Unsubscribe.
func (c *Client) SendTo(ctx context.Context, playerID, name string, data any) error {
	return awaitError(ctx, func(done func(error)) { c.driver.SendTo(playerID, name, data, done) })
}

// Publish sends a message to every subscriber of a channel, this player included.
func (c *Client) Publish(ctx context.Context, channel, name string, data any) error {
	return awaitError(ctx, func(done func(error)) { c.driver.Publish(channel, name, data, done) })
}

// Subscribe starts receiving a channel. Its history arrives first, and then each new message, as EventMessage.
func (c *Client) Subscribe(ctx context.Context, channel string) error {
	return awaitError(ctx, func(done func(error)) { c.driver.Subscribe(channel, done) })
}

// Unsubscribe undoes Subscribe.
func (c *Client) Unsubscribe(ctx context.Context, channel string) error {
	return awaitError(ctx, func(done func(error)) { c.driver.Unsubscribe(channel, done) })
}

// SendTo is Client.SendTo with a callback.
func (d *Driver) SendTo(playerID, name string, data any, done func(error)) {
	d.askFeed(wire.TypeWhisper, wire.FeedRequest{To: playerID, Name: name}, data, done)
}

// Publish is Client.Publish with a callback.
func (d *Driver) Publish(channel, name string, data any, done func(error)) {
	d.askFeed(wire.TypePublish, wire.FeedRequest{Channel: channel, Name: name}, data, done)
}

// Subscribe is Client.Subscribe with a callback.
func (d *Driver) Subscribe(channel string, done func(error)) {
	d.askFeed(wire.TypeSubscribe, wire.FeedRequest{Channel: channel}, nil, done)
}

// Unsubscribe is Client.Unsubscribe with a callback.
func (d *Driver) Unsubscribe(channel string, done func(error)) {
	d.askFeed(wire.TypeUnsubscribe, wire.FeedRequest{Channel: channel}, nil, done)
}

// Online returns which room each online friend is in, by player id. Game code chooses whose presence a player
// is shown, with Room.ShowPresence.
func (p *Player) Online() map[string]room.Presence {
	p.mu.Lock()
	defer p.mu.Unlock()
	return maps.Clone(p.feed.presence)
}

func (p *Player) askFeed(kind string, body wire.FeedRequest, data any, done func(error)) {
	payload, err := wire.PayloadOf(data)
	if err != nil {
		done(err)
		return
	}
	body.Content = wire.ContentOf(payload)
	const numberSize = 16 // What the request's number will add.
	size := len(wire.Control(kind, 0, body)) + numberSize

	p.mu.Lock()
	defer p.mu.Unlock()
	switch {
	case p.state == Closed || p.state == Connecting:
		done(room.Errorf(codeDisconnected, "the client is %s", p.state))
	case size > p.welcome.MaxMessage:
		done(p.tooLarge(kind, size))
	case len(p.feed.requests) >= wire.MaxFeedRequests:
		done(room.Errorf(wire.Backlog, "at most %d whispers and channel requests may await the server", wire.MaxFeedRequests))
	default:
		if kind == wire.TypeSubscribe {
			p.feed.repeats.allowHistory(body.Channel)
		}
		p.feed.requests = append(p.feed.requests, &feedRequest{kind, body, done})
		p.sendFeedRequests()
	}
}

// sendFeedRequests numbers and sends the requests that have yet to be sent, up to as many as the server takes at once.
func (p *Player) sendFeedRequests() {
	f := &p.feed
	if p.state != Connected || p.conn == nil {
		return
	}
	if !p.welcome.Features.Has(wire.FeatureFeed) {
		f.fail(room.Errorf(wire.NotAllowed, "the server is too old for whispers and channels"))
	}
	for _, q := range f.requests[:min(len(f.requests), wire.MaxFeedRequests)] {
		if f.open && q.body.Number == 0 {
			f.state.Requests++
			q.body.Number = f.state.Requests
			p.conn.SendText(wire.Control(q.kind, 0, q.body))
		}
	}
}

func (f *feed) fail(err error) {
	requests := f.requests
	f.requests = nil
	for _, q := range requests {
		q.done(err)
	}
}

// applyFeed reports whether a control message is of a type that concerns the feed.
func (p *Player) applyFeed(kind string, data []byte) (known bool, err error) {
	switch kind {
	case wire.TypeFeed:
		return true, decode(data, p.startFeed)
	case wire.TypeMessage:
		err = decode(data, p.feedMessage)
	case wire.TypePresence:
		err = decode(data, p.feedPresence)
	case wire.TypeDone:
		err = decode(data, p.feedDone)
	default:
		return false, nil
	}
	f := &p.feed
	f.state.Received++
	if f.unackedItems == 0 {
		f.ackAt = p.now() + feedAckInterval
	}
	f.unackedItems++
	f.unackedBytes += len(data)
	p.acknowledgeFeed()
	return true, err
}

func (p *Player) acknowledgeFeed() {
	f := &p.feed
	due := f.unackedItems >= feedAckItems || f.unackedBytes >= feedAckBytes || f.unackedItems > 0 && p.now() >= f.ackAt
	if due && f.open {
		f.unackedItems, f.unackedBytes = 0, 0
		p.conn.SendText(wire.Control(wire.TypeAck, 0, wire.FeedState{Received: f.state.Received}))
	}
}

func (p *Player) startFeed(state wire.FeedState) error {
	f := &p.feed
	if state.ID != f.state.ID {
		p.replaceFeed()
	}
	// The server has dropped the requests that it had not started on, so they are numbered and sent again.
	for _, q := range f.requests {
		if q.body.Number > state.Requests {
			q.body.Number = 0
		}
	}
	f.state = state
	f.open = true
	f.unackedItems, f.unackedBytes = 0, 0
	p.sendFeedRequests()
	return nil
}

// replaceFeed starts over after the server has lost the feed. Messages that may already have been sent fail,
// so that none arrives twice. Subscriptions and all other requests are sent again.
func (p *Player) replaceFeed() {
	f := &p.feed
	f.repeats.feedLost(p.now())
	var requests []*feedRequest
	for _, channel := range f.channels {
		requests = append(requests, &feedRequest{wire.TypeSubscribe, wire.FeedRequest{Channel: channel, NoHistory: true}, func(err error) {
			if err != nil && p.state != Closed {
				p.emit(Event{Kind: EventError, Err: room.AsError(err)})
			}
		}})
	}
	for _, q := range f.requests {
		if q.body.Number != 0 && (q.kind == wire.TypeWhisper || q.kind == wire.TypePublish) {
			q.done(room.Errorf(codeDisconnected, "the login was lost, and the message may or may not have been sent"))
			continue
		}
		if q.body.Number == 0 && q.kind == wire.TypeSubscribe && !q.body.NoHistory {
			f.repeats.allowHistory(q.body.Channel)
		}
		q.body.Number = 0
		requests = append(requests, q)
	}
	f.requests, f.channels = requests, nil
	for _, id := range slices.Sorted(maps.Keys(f.presence)) {
		_ = p.feedPresence(room.Presence{Player: id}) // It never fails.
	}
}

func (p *Player) feedMessage(m wire.FeedMessage) error {
	if p.feed.repeats.isRepeat(m, p.now()) {
		return nil
	}
	from := Member{ID: m.From.ID, Name: m.From.Name}
	p.emitMessage(Message{Name: m.Name, From: from, Channel: m.Channel, data: m.Payload()})
	return nil
}

func (p *Player) feedPresence(presence room.Presence) error {
	f := &p.feed
	if f.presence == nil {
		f.presence = map[string]room.Presence{}
	}
	if presence.Online {
		f.presence[presence.Player] = presence
	} else {
		delete(f.presence, presence.Player)
	}
	p.emit(Event{Kind: EventPresence, Presence: presence})
	return nil
}

func (p *Player) feedDone(done wire.Done) error {
	f := &p.feed
	failure := &room.Error{Code: done.Code, Message: done.Message}
	if done.Number == 0 {
		p.emit(Event{Kind: EventError, Err: failure})
		return nil
	}
	if len(f.requests) == 0 || f.requests[0].body.Number != done.Number {
		return nil
	}
	q := f.requests[0]
	f.requests = f.requests[1:]
	p.sendFeedRequests()
	if done.Code != "" {
		q.done(failure)
		return nil
	}
	if q.kind == wire.TypeSubscribe || q.kind == wire.TypeUnsubscribe {
		f.channels = slices.DeleteFunc(f.channels, func(name string) bool { return name == q.body.Channel })
	}
	if q.kind == wire.TypeSubscribe {
		f.channels = append(f.channels, q.body.Channel)
	}
	if q.kind == wire.TypeUnsubscribe {
		f.repeats.forget(q.body.Channel)
	}
	q.done(nil)
	return nil
}
