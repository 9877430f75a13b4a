package server

import (
	"encoding/json"
	"fmt"
	"reflect"

	"github.com/vicinity-runtime/vicinity/room"
)

// warnIfClaimsChangeType says, once, that a login hook has returned claims which would not be the same after a live move
// or in a reopened room. The game's author then learns it at the first login, and not from a panic in production.
func (s *Server) warnIfClaimsChangeType(who room.Identity) {
	if len(who.Claims) == 0 || s.warnedOfClaims.Load() {
		return
	}
	if err := checkRoundTrip(who); err != nil && !s.warnedOfClaims.Swap(true) {
		s.log.Warn().Err(err).Msg("Authenticate or Authorize returned claims that do not survive when a room is saved or moved; " +
			"use Go's own types, or read them with Player.DecodeClaims")
	}
}

// checkRoundTrip encodes and decodes an identity, as a checkpoint or a move does, and compares the types of its claims.
func checkRoundTrip(who room.Identity) error {
	data, err := json.Marshal(room.Applicant{Identity: who})
	if err != nil {
		return err
	}
	var arrived room.Applicant
	if err := json.Unmarshal(data, &arrived); err != nil {
		return err
	}
	return compareTypes("Claims", who.Claims, arrived.Identity.Claims)
}

// compareTypes returns an error that names a value whose type has changed. It quotes no value, since claims may be secret.
func compareTypes(path string, before, after any) error {
	if reflect.TypeOf(before) != reflect.TypeOf(after) {
		return fmt.Errorf("%s is a %T, and would come back as a %T", path, before, after)
	}
	switch after := after.(type) {
	case map[string]any:
		items, _ := before.(map[string]any)
		for key, item := range items {
			if err := compareTypes(fmt.Sprintf("%s[%q]", path, key), item, after[key]); err != nil {
				return err
			}
		}
	case []any:
		items, _ := before.([]any)
		for i := range min(len(items), len(after)) {
			if err := compareTypes(fmt.Sprintf("%s[%d]", path, i), items[i], after[i]); err != nil {
				return err
			}
		}
	}
	return nil
}
