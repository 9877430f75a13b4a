package server

import (
	"bytes"
	"encoding/json"

	"github.com/vicinity-runtime/vicinity/internal/guard/admission"
	"github.com/vicinity-runtime/vicinity/room"
)

// authorize shows the game's hook an identity that has been verified.
func (s *Server) authorize(v admission.Visitor, verified room.Identity) (room.Identity, error) {
	// The hook may change the map in place, so the claims are compared as JSON. Those that cannot be encoded are warned of below.
	before, _ := json.Marshal(verified.Claims)
	who, err := s.callLoginHook("Authorize", v, func(login Login) (room.Identity, error) {
		return s.plan.game.Authorize(v.Request.Context(), login, verified)
	})
	if err != nil {
		return room.Identity{}, err
	}
	if who.ID != verified.ID {
		s.hookLog.Error().Msg("Authorize must return the identity that it is given, with the same ID")
		return room.Identity{}, loginHookFailed()
	}
	if after, _ := json.Marshal(who.Claims); !bytes.Equal(before, after) {
		// An identity also holds its token's claims as text, and that text is what goes to another node.
		// A new identity has none, so the hook's changes go instead.
		who = room.Identity{ID: who.ID, Name: who.Name, Claims: who.Claims, Rooms: who.Rooms}
	}
	s.warnIfClaimsChangeType(who)
	return who, nil
}
