// Package moderation is the built-in module through which the moderators of a room type, or of the whole world, kick, mute and ban.
package moderation

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"strings"
	"time"

	"github.com/vicinity-runtime/vicinity/internal/wire"
	"github.com/vicinity-runtime/vicinity/room"
)

const (
	// defaultKick is how long a kicked player stays out, unless the moderator says.
	defaultKick = time.Minute
	maxDuration = 10 * 365 * 24 * time.Hour
	// maxReason is in characters, as for any ban.
	maxReason = 200
	// maxKicked is how many players a host may keep out of its room at once.
	maxKicked = 1000
)

type state struct {
	// Kicked has the players whom a host has kicked out of this room, and when each may come back.
	Kicked map[string]time.Time `json:"kicked,omitempty"`
}

type action func(s *state, r *room.Room, moderator *room.Player, q wire.Moderation) error

// actions has what one kind of moderator does, by the name of the action.
type actions map[string]action

var roomTypeActions = actions{
	wire.ActionKick: (*state).kick, wire.ActionBan: (*state).ban, wire.ActionUnban: (*state).unban,
	wire.ActionMute: (*state).mute, wire.ActionUnmute: (*state).unmute,
}

// Anyone can become a host by opening a room, so a host's power must end at that room.
var hostActions = actions{
	wire.ActionKick: (*state).kickFromRoom, wire.ActionBan: refuseForHost, wire.ActionUnban: (*state).letBackIntoRoom,
	wire.ActionMute: refuseForHost, wire.ActionUnmute: refuseForHost,
}

// Modules returns the module for a room type, or none if neither it nor the world has moderators.
func Modules(roomType string, rooms map[string]room.Config, worldModerators room.Who) ([]room.Rules, error) {
	moderators := rooms[roomType].Moderators
	if moderators.IsZero() && worldModerators.IsZero() {
		return nil, nil
	}
	inRoomType, inWorld := roomTypeActions, worldActions(rooms)
	if moderators.Equal(room.HostOnly()) {
		inRoomType = hostActions
	}
	t := &room.Type[state]{Name: "@moderation", Admit: (*state).admit}
	for name := range inRoomType {
		room.OnCommand(t, name, func(s *state, r *room.Room, moderator *room.Player, q wire.Moderation) error {
			if err := check(r, worldModerators, moderator, name, q); err != nil {
				return err
			}
			act := inRoomType[name]
			if worldModerators.Allows(moderator) {
				act = inWorld[name]
			}
			if err := act(s, r, moderator, q); err != nil {
				return err
			}
			r.Log().Info().Str("action", name).Str("moderator", moderator.ID()).Str("player", q.Player).
				Float64("seconds", q.Seconds).Str("reason", q.Reason).Msg("a moderator has acted")
			return nil
		})
	}
	return []room.Rules{t}, nil
}

func check(r *room.Room, worldModerators room.Who, moderator *room.Player, name string, q wire.Moderation) error {
	moderators, target := r.Config().Moderators, r.Player(q.Player)
	byWorldModerator := worldModerators.Allows(moderator)
	hitsPlayerHere := target != nil && name != wire.ActionUnban && name != wire.ActionUnmute
	switch {
	case !byWorldModerator && moderators.IsZero():
		return room.Errorf(room.CodeNotAllowed, "moderators of the world is %v, which does not allow this player", worldModerators)
	case !byWorldModerator && !moderators.Allows(moderator):
		return room.Errorf(room.CodeNotAllowed, "moderators of room type %s is %v, which does not allow this player", r.Type(), moderators)
	case !wire.ValidName(q.Player, wire.MaxPlayerID):
		return room.Errorf(room.CodeBadCommand, "a player id must be 1 to %d printable characters", wire.MaxPlayerID)
	case q.Seconds < 0 || q.Seconds > maxDuration.Seconds():
		return room.Errorf(room.CodeBadCommand, "seconds is %v, and must be from 0 to %.0f", q.Seconds, maxDuration.Seconds())
	case q.Reason != "" && !wire.ValidName(q.Reason, maxReason):
		return room.Errorf(room.CodeBadCommand, "a reason must be at most %d printable characters, on one line", maxReason)
	case target == moderator:
		return room.Errorf(room.CodeNotAllowed, "moderators cannot moderate themselves")
	case hitsPlayerHere && worldModerators.Allows(target):
		return room.Errorf(room.CodeNotAllowed, "player %.80q is one of the moderators of the world", q.Player)
	case hitsPlayerHere && moderators.Allows(target) && !byWorldModerator:
		return room.Errorf(room.CodeNotAllowed, "player %.80q is one of the moderators of room type %s too", q.Player, r.Type())
	case target == nil && name == wire.ActionKick:
		return room.Errorf(room.CodePlayerNotFound, "player %.80q is not in the room", q.Player)
	}
	return nil
}

// duration rounds up, so that a short time does not become 0, which means for good.
func duration(q wire.Moderation) time.Duration {
	return time.Duration(math.Ceil(q.Seconds)) * time.Second
}

// banOf returns what a ban and a mute have in common.
func banOf(r *room.Room, moderator *room.Player, q wire.Moderation) room.Ban {
	by := fmt.Sprintf("%.*s", maxReason, moderator.ID())
	return room.Ban{Player: q.Player, RoomType: r.Type(), For: duration(q), Reason: q.Reason, By: by}
}

// exclusionOf returns a ban from the room type. It covers a guest's address
// unless the moderator says otherwise, since a new tab gives a guest a new id.
func exclusionOf(r *room.Room, moderator *room.Player, q wire.Moderation) room.Ban {
	b := banOf(r, moderator, q)
	b.SparePresent = true
	b.ByAddress = strings.HasPrefix(q.Player, wire.GuestMark)
	if q.ByAddress != nil {
		b.ByAddress = *q.ByAddress
	}
	return b
}

// kick is a short ban, for a player who is in this room.
func (*state) kick(r *room.Room, moderator *room.Player, q wire.Moderation) error {
	b := exclusionOf(r, moderator, q)
	b.For = cmp.Or(b.For, defaultKick)
	if err := r.Ban(b); err != nil {
		return err
	}
	r.Player(q.Player).Kick(cmp.Or(q.Reason, "kicked by a moderator"))
	return nil
}

func (*state) ban(r *room.Room, moderator *room.Player, q wire.Moderation) error {
	return r.Ban(exclusionOf(r, moderator, q))
}

func (*state) unban(r *room.Room, _ *room.Player, q wire.Moderation) error {
	return r.LiftBan(room.Ban{Player: q.Player, RoomType: r.Type()})
}

func (*state) mute(r *room.Room, moderator *room.Player, q wire.Moderation) error {
	b := banOf(r, moderator, q)
	b.Mute = true
	return r.Ban(b)
}

func (*state) unmute(r *room.Room, _ *room.Player, q wire.Moderation) error {
	return r.LiftBan(room.Ban{Player: q.Player, RoomType: r.Type(), Mute: true})
}

func refuseForHost(_ *state, r *room.Room, _ *room.Player, _ wire.Moderation) error {
	return room.Errorf(room.CodeNotAllowed, "moderators of room type %s is host, and a host may only kick, and undo that", r.Type())
}

func (s *state) kickFromRoom(r *room.Room, _ *room.Player, q wire.Moderation) error {
	now := r.Time()
	maps.DeleteFunc(s.Kicked, func(_ string, until time.Time) bool { return !now.Before(until) })
	if len(s.Kicked) >= maxKicked {
		return room.Errorf(wire.TooManyBans, "a host may keep %d players out of its room", maxKicked)
	}
	if s.Kicked == nil {
		s.Kicked = map[string]time.Time{}
	}
	s.Kicked[q.Player] = now.Add(cmp.Or(duration(q), defaultKick)).UTC()
	r.Player(q.Player).Kick(cmp.Or(q.Reason, "kicked by the host"))
	return nil
}

// letBackIntoRoom refuses what would change nothing. Each action is logged, and any guest can be a host.
func (s *state) letBackIntoRoom(_ *room.Room, _ *room.Player, q wire.Moderation) error {
	if _, kicked := s.Kicked[q.Player]; !kicked {
		return room.Errorf(room.CodePlayerNotFound, "player %.80q has not been kicked out of the room", q.Player)
	}
	delete(s.Kicked, q.Player)
	return nil
}

func (s *state) admit(r *room.Room, p *room.Player) error {
	if until := s.Kicked[p.ID()]; r.Time().Before(until) {
		return &room.Error{Code: room.CodeBanned, Message: wire.BanMessage(until, "kicked by the host")}
	}
	return nil
}
