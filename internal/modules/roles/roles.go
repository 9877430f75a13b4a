// Package roles is the built-in module for the keys that say who may do what in a room: a zone's admit, messages,
// room_props and claim_props.
package roles

import (
	"encoding/json"
	"maps"
	"slices"

	"github.com/vicinity-runtime/vicinity/internal/wire"
	"github.com/vicinity-runtime/vicinity/room"
)

// state is empty: all that the module needs is in the room's config.
type state struct{}

// Modules returns the module for a room type, or none if its config has none of those keys.
func Modules(roomType string, rooms map[string]room.Config) ([]room.Rules, error) {
	config := rooms[roomType]
	guardsZones := false
	for _, zone := range config.ZoneRules {
		guardsZones = guardsZones || !zone.Admit.IsZero()
	}
	if !guardsZones && len(config.Messages)+len(config.RoomProps)+len(config.ClaimProps) == 0 {
		return nil, nil
	}
	t := &room.Type[state]{Name: "@roles", Join: (*state).setClaimProps, Restore: (*state).restore}
	if guardsZones {
		t.Admit, t.AdmitZone = (*state).admitToSpawn, (*state).admitToZone
	}
	if len(config.Messages) > 0 {
		t.CheckCommand = (*state).checkMessage
	}
	room.OnCommand(t, wire.ActionSetRoomProps, (*state).setRoomProps)
	return []room.Rules{t}, nil
}

// refusal names the key of the config, such as "messages.screen", and its value.
func refusal(r *room.Room, key string, who room.Who) error {
	return room.Errorf(room.CodeNotAllowed, "%s of room type %s is %v, which does not allow this player", key, r.Type(), who)
}

func (*state) admitToZone(r *room.Room, p *room.Player, zone string) error {
	who := r.Config().ZoneRules[zone].Admit
	if who.IsZero() || who.Allows(p) {
		return nil
	}
	return refusal(r, "zones."+zone+".admit", who)
}

// admitToSpawn refuses a join or a transfer to a spawn that lies in a zone which is closed to the player, while the
// player can still stay where it is. The room itself sees to any other start in such a zone.
func (s *state) admitToSpawn(r *room.Room, p *room.Player) error {
	config := r.Config()
	spawn, named := config.Spawn[p.SpawnName()]
	if !named || p.Spectator() || p.Returning() {
		return nil
	}
	for _, zone := range slices.Sorted(maps.Keys(config.ZoneRules)) {
		if !r.InZone(zone, spawn.Min) || !r.InZone(zone, spawn.Max) {
			continue
		}
		willBeHost := r.Host() == nil && config.ZoneRules[zone].Admit.Equal(room.HostOnly())
		if err := s.admitToZone(r, p, zone); err != nil && !willBeHost {
			return err
		}
	}
	return nil
}

func (*state) checkMessage(r *room.Room, p *room.Player, name string, _ room.Data) error {
	who, listed := r.Config().Messages[name]
	if !listed || who.Allows(p) {
		return nil
	}
	return refusal(r, "messages."+name, who)
}

// setRoomProps makes all of the changes or none.
func (*state) setRoomProps(r *room.Room, p *room.Player, patch map[string]json.RawMessage) error {
	keys := slices.Sorted(maps.Keys(patch))
	for _, key := range keys {
		who, listed := r.Config().RoomProps[key]
		switch {
		case !listed:
			return room.Errorf(room.CodeNotAllowed, "prop %.80q is not in the room_props of room type %s", key, r.Type())
		case !who.Allows(p):
			return refusal(r, "room_props."+key, who)
		}
	}
	if err := p.CheckMute(); err != nil {
		return err
	}
	// The size limit is for this patch's keys alone, so that a prop that anyone may set cannot crowd out a presenter's.
	return r.Props().SetFromClient(patch, keys)
}

// setClaimProps also deletes the prop of a claim that the player lacks.
func (*state) setClaimProps(r *room.Room, p *room.Player) {
	keys := r.Config().ClaimProps
	if len(keys) == 0 || p.Spectator() {
		return
	}
	var claims map[string]json.RawMessage
	if err := p.DecodeClaims(&claims); err != nil {
		r.Log().Warn().Str("player", p.ID()).Err(err).Msg("the player's claims cannot be read as JSON, so it has no claim_props")
	}
	for _, key := range keys {
		_ = p.Entity().Props().Set(key, claims[key])
	}
}

// restore is for a room that comes, with its players, from a server whose claim_props were others.
func (s *state) restore(r *room.Room, _ bool) {
	for p := range r.Players() {
		s.setClaimProps(r, p)
	}
}
