package world

import (
	"context"

	"github.com/vicinity-runtime/vicinity/internal/messaging"
	"github.com/vicinity-runtime/vicinity/internal/wire"
	"github.com/vicinity-runtime/vicinity/room"
)

// Messenger reaches players from an HTTP handler or a job, as a room does from a hook. Get one from
// [VirtualWorld.Messenger].
//
// Its methods are safe from any goroutine. They wait for the player's node, so they must not be called from a hook.
// Those that name one player fail with the code "player_not_found" if it is offline, and may still take effect if ctx
// ends first.
type Messenger struct{ exchange *messaging.Exchange }

// Messenger returns the way to players in any room, on any node: messages, channels and presence.
func (w *VirtualWorld) Messenger() Messenger { return Messenger{w.router.Exchange} }

// SendTo sends a message to a player, and returns once the player's node has it. Data is raw if it is a []byte, and JSON otherwise.
func (m Messenger) SendTo(ctx context.Context, playerID, name string, data any) error {
	return m.exchange.FromRoute(ctx, wire.Instruction{Kind: wire.InstructSend, Player: playerID}, &room.Message{Name: name, Data: data})
}

// Publish sends a message to every subscriber of a channel. Data is raw if it is a []byte, and JSON otherwise.
func (m Messenger) Publish(ctx context.Context, channel, name string, data any) error {
	return m.exchange.FromRoute(ctx, wire.Instruction{Kind: wire.InstructPublish, Channel: channel}, &room.Message{Name: name, Data: data})
}

// Subscribe adds a player to a channel until its login ends.
func (m Messenger) Subscribe(ctx context.Context, playerID, channel string) error {
	return m.exchange.FromRoute(ctx, wire.Instruction{Kind: wire.InstructSubscribe, Player: playerID, Channel: channel}, nil)
}

// Unsubscribe takes a player out of a channel.
func (m Messenger) Unsubscribe(ctx context.Context, playerID, channel string) error {
	return m.exchange.FromRoute(ctx, wire.Instruction{Kind: wire.InstructUnsubscribe, Player: playerID, Channel: channel}, nil)
}

// ShowPresence tells a player's client where some others are, now and after each change, until its login ends.
func (m Messenger) ShowPresence(ctx context.Context, playerID string, others ...string) error {
	return m.exchange.FromRoute(ctx, wire.Instruction{Kind: wire.InstructShow, Player: playerID, Others: others}, nil)
}

// HidePresence undoes ShowPresence. The client is told that those players are offline.
func (m Messenger) HidePresence(ctx context.Context, playerID string, others ...string) error {
	return m.exchange.FromRoute(ctx, wire.Instruction{Kind: wire.InstructHide, Player: playerID, Others: others}, nil)
}

// Locate returns where each of at most 500 players is, in the order given.
func (m Messenger) Locate(ctx context.Context, playerIDs ...string) ([]room.Presence, error) {
	return m.exchange.Locate(ctx, playerIDs)
}
