package client

import (
	"context"
	"time"

	"github.com/vicinity-runtime/vicinity/internal/wire"
)

// ModeratorAction is something that moderators may do.
type ModeratorAction string

// The actions. Unban undoes a kick too.
const (
	Kick   ModeratorAction = wire.ActionKick
	Ban    ModeratorAction = wire.ActionBan
	Unban  ModeratorAction = wire.ActionUnban
	Mute   ModeratorAction = wire.ActionMute
	Unmute ModeratorAction = wire.ActionUnmute
)

// Moderation is one action of a moderator.
type Moderation struct {
	Action ModeratorAction
	// Player is the id of the player to act on.
	Player string
	// For is how long the action lasts. If it is 0, a kick lasts a minute, and a ban or a mute lasts until it is undone.
	For time.Duration
	// Reason is shown to the player.
	Reason string
	// ByAddress says whether a kick or a ban also keeps out new guests from the player's address.
	// If it is nil, they are kept out only if the player is a guest.
	ByAddress *bool
}

// SetRoomProps sets props of the room. A nil value deletes that prop. Unless the room type's room_props setting
// lets this player set every one of them, it fails and changes nothing.
func (c *Client) SetRoomProps(ctx context.Context, props map[string]any) error {
	return awaitError(ctx, func(done func(error)) { c.driver.SetRoomProps(props, done) })
}

// Moderate kicks, bans or mutes a player, or undoes that. The action holds for every room of the present room's type.
// This player must be among that type's moderators, or the world's. Except for a kick, the action of one of the world's holds everywhere.
func (c *Client) Moderate(ctx context.Context, m Moderation) error {
	return awaitError(ctx, func(done func(error)) { c.driver.Moderate(m, done) })
}

// SetRoomProps is Client.SetRoomProps with a callback.
func (d *Driver) SetRoomProps(props map[string]any, done func(error)) {
	d.request(wire.CommandAction, wire.ActionSetRoomProps, props, func(_ Message, err error) { done(err) })
}

// Moderate is Client.Moderate with a callback.
func (d *Driver) Moderate(m Moderation, done func(error)) {
	request := wire.Moderation{Player: m.Player, Seconds: m.For.Seconds(), Reason: m.Reason, ByAddress: m.ByAddress}
	d.request(wire.CommandAction, string(m.Action), request, func(_ Message, err error) { done(err) })
}
