package gateway

import (
	"slices"

	"github.com/vicinity-runtime/vicinity/internal/messaging"
	"github.com/vicinity-runtime/vicinity/internal/wire"
)

// This file joins sessions to their feeds, which package messaging keeps.

// newFeedClient describes the connection once its hello has been accepted.
func (c *Connection) newFeedClient(h wire.Hello, reloaded bool) *messaging.Client {
	if len(h.Feed.ID) > maxSecretSize {
		// No server has given it out, and it would travel with the next feed.
		h.Feed = wire.FeedState{}
	}
	return &messaging.Client{
		Identity: c.identity, Limits: c.gateway.options.Limits.Chat, Send: c.conn.SendText,
		KnowsFeeds: c.features.Has(wire.FeatureFeed), Had: h.Feed, Reloaded: reloaded, Blocked: c.blocked,
	}
}

// isForFeed reports whether a type of control message concerns the feed. Those count as commands, and not against limits.control_rate.
func (c *Connection) isForFeed(kind string) bool {
	kinds := []string{wire.TypeAck, wire.TypeWhisper, wire.TypePublish, wire.TypeSubscribe, wire.TypeUnsubscribe}
	return c.feed != nil && c.feed.KnowsFeeds && slices.Contains(kinds, kind)
}

// dispatchToFeed closes the connection after any error, since the client's numbers would no longer match the server's.
func (c *Connection) dispatchToFeed(head wire.Head, p []byte) {
	if !c.allow(c.commands) {
		c.fail(wire.RateLimited, "far over limits.command_rate, %d commands a second", c.gateway.options.Room.CommandRate)
		return
	}
	exchange := c.gateway.router.Exchange
	var err error
	if head.Type == wire.TypeAck {
		err = handle(c, head, p, func(_ uint64, ack wire.FeedState) error {
			exchange.Acknowledge(c.feed, ack.Received)
			return nil
		})
	} else {
		err = handle(c, head, p, func(_ uint64, request wire.FeedRequest) error {
			return exchange.Request(c.feed, head.Type, request, c.checkDepth(p))
		})
	}
	if err != nil {
		c.close(err)
	}
}

// reportPresence tells the exchange where the running step has left the player.
func (s *session) reportPresence() {
	exchange := s.gateway.router.Exchange
	switch {
	case s.seat != nil:
		in := s.seat.RoomInfo()
		exchange.Place(s.pass(), in.ID, in.Type)
	case s.conn != nil:
		exchange.Place(s.pass(), "", "")
	case s.isRegistered():
		exchange.End(s.pass())
	}
}

// isRegistered is false for a session that the gateway has forgotten, whose old connection can still close and cause a step.
// By then the same login may be back from another node, in a new session.
func (s *session) isRegistered() bool {
	s.gateway.mu.Lock()
	defer s.gateway.mu.Unlock()
	return s.gateway.sessions[s.id] == s
}
