package client

import (
	"maps"
	"slices"
	"time"

	"github.com/vicinity-runtime/vicinity/internal/wire"
	"github.com/vicinity-runtime/vicinity/room"
)

// blockInterval is how long the client waits before it sends the list again, so as to stay below any limits.control_rate.
const blockInterval = time.Second

// blocks is the list of blocked players. The client drops their messages itself, so a block works at once.
// It also sends the list on each connection, so that the server can stop sending those messages.
type blocks struct {
	players map[string]bool
	unsent  bool
	sendAt  time.Duration
}

// Block stops another player's messages, whispers and channel messages from reaching this one. It lasts until
// Unblock, or until the client is closed. The other player is not told. At most 200 players can be blocked.
func (p *Player) Block(playerID string) error {
	p.mu.Lock()
	defer p.mu.Unlock()
	b := &p.blocks
	switch {
	case !wire.ValidName(playerID, wire.MaxPlayerID):
		return room.Errorf(wire.BadName, "a player id must be 1 to %d printable characters", wire.MaxPlayerID)
	case len(b.players) >= wire.MaxBlocked && !b.players[playerID]:
		return room.Errorf(wire.TooLarge, "a player may block %d others", wire.MaxBlocked)
	}
	if b.players == nil {
		b.players = map[string]bool{}
	}
	b.players[playerID] = true
	b.unsent = true
	return nil
}

// Unblock undoes Block, within about a second.
func (p *Player) Unblock(playerID string) {
	p.mu.Lock()
	defer p.mu.Unlock()
	delete(p.blocks.players, playerID)
	p.blocks.unsent = true
}

// connected makes the list due at once, since the server knows nothing of it on a new connection.
func (b *blocks) connected() {
	b.unsent = len(b.players) > 0
	b.sendAt = 0
}

// sendBlocks sends the list, if that is due.
func (p *Player) sendBlocks() {
	b := &p.blocks
	if !b.unsent || p.now() < b.sendAt || p.state != Connected || !p.welcome.Features.Has(wire.FeatureBlocks) {
		return
	}
	b.unsent = false
	b.sendAt = p.now() + blockInterval
	p.ask(wire.TypeBlock, wire.Block{Players: slices.Sorted(maps.Keys(b.players))}, &call{answered: func(_ []byte, err error) {
		if failure := room.AsError(err); failure != nil && failure.Code != codeDisconnected && failure.Code != codeClosed {
			p.emit(Event{Kind: EventError, Err: failure})
		}
	}})
}

// emitMessage emits an EventMessage, unless the sender is blocked.
func (p *Player) emitMessage(m Message) {
	if !p.blocks.players[m.From.ID] {
		p.emit(Event{Kind: EventMessage, Message: m})
	}
}
