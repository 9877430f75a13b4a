package moderation

import (
	"maps"
	"slices"

	"github.com/vicinity-runtime/vicinity/internal/wire"
	"github.com/vicinity-runtime/vicinity/room"
)

// wholeWorld is the RoomType of a ban or mute that holds everywhere.
const wholeWorld = ""

// worldActions returns what a moderator of the world does. Its kick is the same as that of a room type's moderator.
func worldActions(rooms map[string]room.Config) actions {
	scopes := append([]string{wholeWorld}, slices.Sorted(maps.Keys(rooms))...)
	return actions{
		wire.ActionKick: (*state).kick,
		wire.ActionBan:  banFromWorld,
		wire.ActionMute: muteInWorld,
		wire.ActionUnban: func(s *state, r *room.Room, _ *room.Player, q wire.Moderation) error {
			delete(s.Kicked, q.Player)
			return liftInEach(r, scopes, room.Ban{Player: q.Player})
		},
		wire.ActionUnmute: func(_ *state, r *room.Room, _ *room.Player, q wire.Moderation) error {
			return liftInEach(r, scopes, room.Ban{Player: q.Player, Mute: true})
		},
	}
}

func banFromWorld(_ *state, r *room.Room, moderator *room.Player, q wire.Moderation) error {
	b := exclusionOf(r, moderator, q)
	b.RoomType, b.SparePresent = wholeWorld, false
	return r.Ban(b)
}

func muteInWorld(_ *state, r *room.Room, moderator *room.Player, q wire.Moderation) error {
	b := banOf(r, moderator, q)
	b.RoomType, b.Mute = wholeWorld, true
	return r.Ban(b)
}

// liftInEach lifts a player's ban or mute in each scope, which is a room type or the whole world.
func liftInEach(r *room.Room, scopes []string, b room.Ban) error {
	for _, scope := range scopes {
		b.RoomType = scope
		if err := r.LiftBan(b); err != nil {
			return err
		}
	}
	return nil
}
