package room

import (
	"time"

	"github.com/vicinity-runtime/vicinity/internal/wire"
)

// Ban keeps a player out or, with Mute, keeps it from speaking. It lasts across restarts, and holds on every node.
//
// A player has at most one ban and one mute for the world, and the same for each room type. A later one replaces the
// earlier.
type Ban struct {
	// Player is an id. It may be empty if there is an Address.
	Player string `json:"player,omitempty"`
	// Address keeps out every guest at an IPv4 address, or in the /64 of an IPv6 one. A mute has none.
	Address string `json:"address,omitempty"`
	// ByAddress fills in Address with the player's own. If the player is offline, it takes the address of the ban that
	// this one replaces or, for a ban from the whole world, of any ban on the player. A loopback address is never filled in.
	ByAddress bool `json:"-"`
	// SparePresent, with a RoomType, lets the other guests at the address stay in the rooms that they are in.
	SparePresent bool `json:"sparePresent,omitempty"`
	// RoomType limits it to the rooms of one type. If it is empty, it holds in the whole world.
	RoomType string `json:"type,omitempty"`
	// Mute lets the player play, but refuses the messages that its client relays. A mute for the whole world also
	// refuses its whispers, and what it publishes.
	Mute bool `json:"mute,omitempty"`

	// Reason is shown to the player, and By only to operators. Each is up to 200 printable characters.
	Reason string `json:"reason,omitempty"`
	By     string `json:"by,omitempty"`

	// Until is when it ends. For sets Until to so long from now, by the server's clock. With neither, it lasts until it
	// is lifted.
	For   time.Duration `json:"-"`
	Until time.Time     `json:"until,omitzero"`
	// Since is set by the server.
	Since time.Time `json:"since,omitzero"`
}

// Ban bans or mutes a player, who need not be in this room or online. It holds on this node at once, and is stored and
// told to the other nodes in the background. A player who is banned leaves shortly afterwards, with the reason "banned".
func (r *Room) Ban(b Ban) error { return r.changeBans(worldEnvironment.Ban, b) }

// LiftBan ends the ban or mute whose Mute, RoomType and Player are those of b. If b has no Player, its Address is
// matched instead. It is no error if there is no such ban.
func (r *Room) LiftBan(b Ban) error { return r.changeBans(worldEnvironment.LiftBan, b) }

func (r *Room) changeBans(change func(worldEnvironment, Ban) error, b Ban) error {
	if r.world == nil {
		return problem(wire.NotAllowed, "the room is in no world")
	}
	err := change(r.world, b)
	if err != nil {
		r.refusals++ // The world has counted it.
		// It is no fault of the game's code, since the ban may be what a moderator has typed.
		r.log.Warn().Err(err).Msg("a change to the bans was refused")
	}
	return err
}

// CheckMute returns nil unless the player is muted, in the whole world or in this room's type. The error has the code
// "muted", and gives the reason and the end, so a chat command's handler can return it as it is. Messages that clients
// relay are checked already.
func (p *Player) CheckMute() error {
	if r := p.room; r.world != nil {
		return r.world.CheckMute(p.ID(), r.typeName)
	}
	return nil
}
