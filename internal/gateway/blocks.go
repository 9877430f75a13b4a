package gateway

import "github.com/vicinity-runtime/vicinity/internal/wire"

// block replaces the list of the players whose messages this client is not sent.
func (c *Connection) block(ref uint64, b wire.Block) error {
	if len(b.Players) > wire.MaxBlocked {
		return c.gateway.refuse(wire.TooLarge, "a player may block %d others", wire.MaxBlocked)
	}
	for _, id := range b.Players {
		if !wire.ValidName(id, wire.MaxPlayerID) {
			return c.gateway.refuse(wire.BadName, "a player id must be 1 to %d printable characters", wire.MaxPlayerID)
		}
	}
	c.blocked.Set(b.Players)
	c.send(wire.TypeOK, ref, nil)
	return nil
}
