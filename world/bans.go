package world

import (
	"context"

	"github.com/vicinity-runtime/vicinity/room"
)

// Ban bans or mutes a player or an address, as room.Room.Ban does from a hook.
// It returns the ban as it is kept, once that is durable and the other nodes have been told.
func (w *VirtualWorld) Ban(ctx context.Context, b room.Ban) (room.Ban, error) {
	return w.router.Bans.AddAndWait(ctx, b)
}

// LiftBan ends a ban or a mute, and waits as Ban does. It reports whether there was such a ban.
func (w *VirtualWorld) LiftBan(ctx context.Context, b room.Ban) (found bool, err error) {
	return w.router.Bans.LiftAndWait(ctx, b)
}

// Bans returns the bans and mutes that are in force, newest first.
func (w *VirtualWorld) Bans() []room.Ban { return w.router.Bans.All() }
