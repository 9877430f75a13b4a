package room

import (
	"context"

	"github.com/vicinity-runtime/vicinity/internal/wire"
)

// Messenger reaches players from a route or a job, as a Room does from a hook. Get one from the world.
// Its methods are safe from any goroutine, and wait for the player's node, so they must not be called from a hook.
// Those that name one player fail with the code "player_not_found" if it is offline, and may still take effect if ctx ends first.
type Messenger struct{ exchange exchange }

// exchange is a *messaging.Exchange.
type exchange interface {
	FromRoute(context.Context, wire.Instruction, *Message) error
	Locate(ctx context.Context, playerIDs []string) ([]Presence, error)
}

// NewMessenger is plumbing, and not for games.
func NewMessenger(x exchange) Messenger { return Messenger{x} }

// SendTo sends a message to a player, and returns once the player's node has it. Data is as in Message.
func (m Messenger) SendTo(ctx context.Context, playerID, name string, data any) error {
	return m.exchange.FromRoute(ctx, wire.Instruction{Kind: wire.InstructSend, Player: playerID}, &Message{Name: name, Data: data})
}

// Publish sends a message to every subscriber of a channel. Data is as in Message.
func (m Messenger) Publish(ctx context.Context, channel, name string, data any) error {
	return m.exchange.FromRoute(ctx, wire.Instruction{Kind: wire.InstructPublish, Channel: channel}, &Message{Name: name, Data: data})
}

// Subscribe adds a player to a channel until its login ends.
func (m Messenger) Subscribe(ctx context.Context, playerID, channel string) error {
	return m.exchange.FromRoute(ctx, wire.Instruction{Kind: wire.InstructSubscribe, Player: playerID, Channel: channel}, nil)
}

// Unsubscribe takes a player out of a channel.
func (m Messenger) Unsubscribe(ctx context.Context, playerID, channel string) error {
	return m.exchange.FromRoute(ctx, wire.Instruction{Kind: wire.InstructUnsubscribe, Player: playerID, Channel: channel}, nil)
}

// ShowPresence is as Room.ShowPresence.
func (m Messenger) ShowPresence(ctx context.Context, playerID string, others ...string) error {
	return m.exchange.FromRoute(ctx, wire.Instruction{Kind: wire.InstructShow, Player: playerID, Others: others}, nil)
}

// HidePresence is as Room.HidePresence.
func (m Messenger) HidePresence(ctx context.Context, playerID string, others ...string) error {
	return m.exchange.FromRoute(ctx, wire.Instruction{Kind: wire.InstructHide, Player: playerID, Others: others}, nil)
}

// Locate returns where each of at most 500 players is, in the order given.
func (m Messenger) Locate(ctx context.Context, playerIDs ...string) ([]Presence, error) {
	return m.exchange.Locate(ctx, playerIDs)
}
