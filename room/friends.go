package room

import (
	"slices"

	"github.com/vicinity-runtime/vicinity/internal/wire"
)

// The kinds of room that Config.JoinWith may list.
const (
	kindPublic  = "public"
	kindPrivate = "private"
	kindLocked  = "locked"
)

// JoinedWith returns the id of the friend whom the player has followed into this room, or "" if it came another way. It
// is set only until the Join hook ends.
func (p *Player) JoinedWith() string { return p.arrival.With }

// CameBack reports whether the player is here because its client asked to go back to the room that it last left. It is
// set only until the Join hook ends.
func (p *Player) CameBack() bool { return p.arrival.Back }

// letsJoinWith decides a join that names a player. Nothing else about the room is told to one that it refuses.
func (r *Room) letsJoinWith(p *Player) (allowed bool) {
	friend, kinds := r.Player(p.arrival.With), r.config.JoinWith
	switch {
	case friend == nil || friend.Spectator():
		return false
	case r.private && !slices.Contains(kinds, kindPrivate):
		return false
	case r.locked && !slices.Contains(kinds, kindLocked):
		return false
	case !r.private && !r.locked && !slices.Contains(kinds, kindPublic):
		return false
	case r.rules.joinWith == nil:
		return true
	}
	r.hook(func() { allowed = r.rules.joinWith(p, friend) })
	return allowed
}

// checkFriendSeats refuses an ordinary join if the only free seats are those kept for friends.
func (r *Room) checkFriendSeats(p *Player) error {
	a, cfg := p.arrival, &r.config
	mayUseThem := a.With != "" || a.Transferred || p.returned
	if a.Spectate || mayUseThem || len(r.byID)-r.spectators < cfg.MaxPlayers-cfg.FriendSeats {
		return nil
	}
	return r.refuse(wire.RoomFull, "room %q has only its friend_seats left, the last %d", r.id, cfg.FriendSeats)
}

func (cfg Config) validateFriends(c *checker) {
	for _, kind := range cfg.JoinWith {
		c.oneOf(kind, []string{kindPublic, kindPrivate, kindLocked}, "join_with")
	}
	within(c, cfg.FriendSeats, 0, cfg.MaxPlayers-1, "friend_seats")
}
