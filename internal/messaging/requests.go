package messaging

import (
	"context"
	"errors"
	"fmt"
	"runtime/debug"
	"time"

	"golang.org/x/time/rate"

	"github.com/vicinity-runtime/vicinity/internal/live"
	"github.com/vicinity-runtime/vicinity/internal/wire"
	"github.com/vicinity-runtime/vicinity/room"
)

// A client numbers its requests, and sends those that have not started again on its next connection.
// They run one at a time, and each answer is an item of the feed. So each is carried out once, and in order.

// checkTime is when the context of the game's CheckMessage hook ends.
const checkTime = 5 * time.Second

type clientRequest struct {
	kind string
	wire.FeedRequest
	client *Client
	// refusal is set if the request failed a check when it came.
	refusal error
}

// Acknowledge says how many items a client has received.
func (x *Exchange) Acknowledge(c *Client, received uint64) {
	x.mu.Lock()
	defer x.mu.Unlock()
	if f := x.feedOf(c); f != nil {
		f.acknowledge(received)
		if f.behind {
			x.catchUpOnPresence(f)
		}
	}
}

// Request queues one of the types of request in wire/feed.go, or else the refusal that
// the caller has for it. An error is a reason to close the connection.
func (x *Exchange) Request(c *Client, kind string, body wire.FeedRequest, refusal error) error {
	q := clientRequest{kind: kind, FeedRequest: body, client: c, refusal: refusal}
	if q.refusal == nil {
		q.refusal = x.checkRequest(q)
	}
	if q.refusal != nil {
		q.FeedRequest = wire.FeedRequest{Number: body.Number}
	}
	x.mu.Lock()
	defer x.mu.Unlock()
	f := x.feedOf(c)
	if f == nil {
		// The connection has been replaced, or the client has not waited for its feed.
		return nil
	}
	switch next := f.Requests + uint64(len(f.waiting)) + 1; {
	case q.Number != next:
		return x.rt.Refuse(wire.BadMessage, "%s has the number %d, and %d is next", kind, q.Number, next)
	case len(f.waiting) >= wire.MaxFeedRequests:
		return x.rt.Refuse(wire.RateLimited, "over %d requests are unanswered", wire.MaxFeedRequests)
	case f.bytes[fromRequest] > classLimits[fromRequest]:
		return x.rt.Refuse(wire.Backlog, "over %d bytes of answers went unacknowledged", classLimits[fromRequest])
	}
	f.waiting = append(f.waiting, q)
	if f.idle == nil {
		f.idle = make(chan struct{})
		x.rt.Go(func() { x.serveRequests(f) })
	}
	return nil
}

// checkRequest looks at what needs no feed: names and sizes.
func (x *Exchange) checkRequest(q clientRequest) error {
	if q.kind == wire.TypeWhisper {
		if err := x.checkPlayerID(q.To); err != nil {
			return err
		}
	} else if err := x.checkName("channel", q.Channel, wire.MaxChannel); err != nil {
		return err
	}
	if size, limit := len(q.Payload().Data), q.client.Limits.ChatSize; size > limit {
		return x.rt.Refuse(wire.TooLarge, "the data is %d bytes, and limits.chat_size is %d", size, limit)
	}
	if q.kind == wire.TypeWhisper || q.kind == wire.TypePublish {
		return x.checkName("message", q.Name, wire.MaxKey)
	}
	return nil
}

func (x *Exchange) serveRequests(f *feed) {
	for q, more := x.nextRequest(f); more; q, more = x.nextRequest(f) {
		err := q.refusal
		switch {
		case err != nil:
		case q.kind == wire.TypeWhisper || q.kind == wire.TypePublish:
			err = x.sendFromClient(f, q)
		default:
			err = x.changeSubscription(f, q)
		}
		x.mu.Lock()
		if f.state == feedOpen {
			f.answer(q.Number, err)
		}
		x.mu.Unlock()
	}
}

func (x *Exchange) nextRequest(f *feed) (q clientRequest, more bool) {
	x.lockAfterRooms()
	defer x.mu.Unlock()
	if len(f.waiting) == 0 {
		close(f.idle)
		f.idle, f.waiting = nil, nil
		return q, false
	}
	q, f.waiting = f.waiting[0], f.waiting[1:]
	f.Requests = q.Number
	return q, true
}

func (x *Exchange) changeSubscription(f *feed, q clientRequest) error {
	if !x.options.channel(q.Channel).Subscribe.AllowsIdentity(q.client.Identity) {
		return x.rt.Refuse(wire.NotAllowed, "the config's channels do not let this player subscribe to %.80q, or leave it", q.Channel)
	}
	x.mu.Lock()
	defer x.mu.Unlock()
	switch {
	case f.state != feedOpen:
		return nil
	case q.kind == wire.TypeSubscribe:
		return x.subscribe(f, q.Channel, &subscription{ByClient: true, OwedHistory: !q.NoHistory})
	}
	x.unsubscribe(f, q.Channel)
	return nil
}

// sendFromClient is the one way by which anything that a client whispers or publishes reaches other players. It may wait.
func (x *Exchange) sendFromClient(f *feed, q clientRequest) error {
	sender := q.client.Identity
	in := wire.Instruction{Kind: wire.InstructSend, Player: q.To, Client: digest(sender.ID + "\n" + lineage(f.ID)), Request: q.Number}
	if q.kind == wire.TypePublish {
		in = wire.Instruction{Kind: wire.InstructPublish, Channel: q.Channel}
	}
	q.To, q.Channel = in.Player, in.Channel

	if err := x.permit(f, q); err != nil {
		return err
	}
	if x.options.CheckMute != nil {
		if err := x.options.CheckMute(sender.ID); err != nil {
			x.rt.Refusals.Add(wire.Muted)
			return err
		}
	}
	content, err := x.askGame(sender, q.FeedRequest)
	if err != nil {
		return err
	}
	in.Message = wire.FeedMessage{Name: q.Name, From: wire.Player{ID: sender.ID, Name: sender.Name}, Content: content}
	err = x.perform(x.rt.Life, in)
	if errors.Is(err, context.Canceled) {
		return live.ShuttingDown()
	}
	return err
}

// permit holds a whisper or a channel message to the config's rules, and to the sender's rate.
func (x *Exchange) permit(f *feed, q clientRequest) error {
	x.mu.Lock()
	defer x.mu.Unlock()
	sender := q.client.Identity
	if q.kind == wire.TypeWhisper && !x.options.Whispers.AllowsIdentity(sender) {
		return x.rt.Refuse(wire.NotAllowed, "the config's whispers does not let this player send to others")
	}
	if q.kind == wire.TypePublish {
		rules := x.options.channel(q.Channel)
		if !rules.Publish.AllowsIdentity(sender) {
			return x.rt.Refuse(wire.NotAllowed, "the config's channels do not let this player publish to %.80q", q.Channel)
		}
		if f.Subscriptions[q.Channel] == nil && !rules.Subscribe.AllowsIdentity(sender) {
			return x.rt.Refuse(wire.NotAllowed, "the player is not subscribed to %.80q", q.Channel)
		}
	}
	perSecond := q.client.Limits.ChatRate
	if f.rate == nil {
		f.rate = rate.NewLimiter(rate.Limit(perSecond), 3*perSecond)
	}
	if !f.rate.AllowN(time.Unix(0, 0).Add(x.rt.Elapsed()), 1) {
		return x.rt.Refuse(wire.RateLimited, "limits.chat_rate is %d messages a second", perSecond)
	}
	return nil
}

// askGame returns what the game's hook lets a message hold.
func (x *Exchange) askGame(sender room.Identity, q wire.FeedRequest) (content wire.Content, err error) {
	if x.options.Check == nil {
		return wire.ContentOf(q.Payload()), nil
	}
	fault := func(cause string) error {
		x.rt.Refusals.Add("fault")
		x.rt.Faults.Error().Str("error", cause).Msg("fault in CheckMessage")
		return room.Errorf(wire.Unavailable, "the server's code for checking messages failed")
	}
	defer func() {
		if cause := recover(); cause != nil {
			err = fault(fmt.Sprintf("panic: %v\n%s", cause, debug.Stack()))
		}
	}()
	ctx, cancel := x.rt.WithTimeout(x.rt.Life, checkTime)
	defer cancel()
	replacement, err := x.options.Check(ctx, live.Plumbing.NewClientMessage(sender, q))
	if refusal := room.AsError(err); refusal != nil {
		x.rt.Refusals.Add(wire.Refused)
		return content, refusal
	}
	if replacement == nil {
		return wire.ContentOf(q.Payload()), nil
	}
	if content, err = x.encode(replacement); err != nil {
		return content, fault(err.Error())
	}
	return content, nil
}
