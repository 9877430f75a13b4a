package server

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/vicinity-runtime/vicinity/internal/modules/doors"
	"github.com/vicinity-runtime/vicinity/room"
	"github.com/vicinity-runtime/vicinity/tilemap"
)

// warnOfLikelyMistakes finds settings that are valid, but can have no effect. It needs the maps to be loaded.
func (p *plan) warnOfLikelyMistakes() {
	for _, name := range slices.Sorted(maps.Keys(p.world.Rooms)) {
		if p.hasRules(name) {
			continue // Go code can build walls, act on any map object, spawn entities and set props.
		}
		c := p.world.Rooms[name]
		for _, warning := range slices.Concat(unusedWallLayer(c), unmarkedDoors(c), impossibleObjects(c), p.unsettableProps(c)) {
			p.warn("rooms." + name + "." + warning)
		}
	}
	if keys := p.rulesThatNobodyPasses(); len(keys) > 0 {
		p.warn(fmt.Sprintf("%s%s: only a player with a token can pass, and nothing verifies tokens; "+
			"set auth.secret (or VICINITY_AUTH_SECRET), auth.public_key or auth.jwks_url", keys[0], andMore(len(keys)-1)))
	}
}

func (p *plan) hasRules(roomType string) bool {
	return slices.ContainsFunc(p.world.Types, func(rules room.Rules) bool { return rules.TypeName() == roomType })
}

func andMore(count int) string {
	if count == 0 {
		return ""
	}
	return fmt.Sprintf(" (and %d more)", count)
}

// unusedWallLayer warns of a map that has no walls, although a layer is named as if it held them.
func unusedWallLayer(c room.Config) []string {
	if c.Map == nil {
		return nil
	}
	m := c.Map.Loaded()
	for _, layer := range m.Layers {
		if !strings.Contains(strings.ToLower(layer), "wall") || slices.Contains(m.WallLayers, layer) {
			continue
		}
		if hasWalls(m.Grid) {
			return nil
		}
		return []string{fmt.Sprintf("map: %s has no walls; to make walls of the layer %.80q, set map.walls to [%.80[2]q]", c.Map.File, layer)}
	}
	return nil
}

func hasWalls(grid *tilemap.Grid) bool {
	layout := grid.Layout()
	for row := range layout.Rows {
		for column := range layout.Columns {
			if grid.Wall(tilemap.Cell{Column: layout.Origin.Column + column, Row: layout.Origin.Row + row}) {
				return true
			}
		}
	}
	return false
}

// unmarkedDoors warns of the map objects that say where they lead, but do not have the class door.
func unmarkedDoors(c room.Config) []string {
	var unmarked []tilemap.Object
	for _, object := range mapObjects(c) {
		if doors.IsUnmarked(object) {
			unmarked = append(unmarked, object)
		}
	}
	if len(unmarked) == 0 {
		return nil
	}
	first := unmarked[0]
	return []string{fmt.Sprintf("map: %s: object %d %.80q%s has a door's properties, but leads nowhere; change its class from %.80q to \"door\"",
		c.Map.File, first.ID, first.Name, andMore(len(unmarked)-1), first.Class)}
}

// impossibleObjects warns of each kind of object that nothing places and nobody may spawn.
func impossibleObjects(c room.Config) (warnings []string) {
	for _, kind := range slices.Sorted(maps.Keys(c.Objects)) {
		object := c.Objects[kind]
		spawnable := !object.Spawn.IsZero() && !object.Spawn.Equal(room.Nobody())
		onMap := slices.ContainsFunc(mapObjects(c), func(o tilemap.Object) bool { return o.HasClass(kind) })
		if len(object.At) == 0 && len(object.Path) == 0 && !spawnable && !onMap {
			warnings = append(warnings, fmt.Sprintf("objects.%s: none can ever exist; set at, path or spawn, or give a map object the class %[1]q", kind))
		}
	}
	return warnings
}

func mapObjects(c room.Config) []tilemap.Object {
	if c.Map == nil {
		return nil
	}
	return c.Map.Loaded().Objects
}

// unsettableProps warns of each saved prop that never gets a value.
func (p *plan) unsettableProps(c room.Config) (warnings []string) {
	for _, prop := range c.SavedProps {
		if !p.canSetSavedProp(prop) {
			warnings = append(warnings, fmt.Sprintf("saved_props: nothing can set %q, since it is not in client_props", prop))
		}
	}
	return warnings
}

// canSetSavedProp looks at every room type, because all those that save a prop share its value.
func (p *plan) canSetSavedProp(prop string) bool {
	for name, c := range p.world.Rooms {
		if slices.Contains(c.SavedProps, prop) && (slices.Contains(c.ClientProps, prop) || p.hasRules(name)) {
			return true
		}
	}
	return false
}

// rulesThatNobodyPasses returns the key of each who that needs a token, if the server can verify none.
func (p *plan) rulesThatNobodyPasses() (keys []string) {
	if p.config.Auth.TakesTokens() || p.game.Authenticate != nil {
		return nil
	}
	check := func(who room.Who, key ...string) {
		// Authorize can give a guest claims, but cannot sign it in.
		lacksClaims := len(who.Claims()) > 0 && p.game.Authorize == nil
		if lacksClaims || who.Equal(room.SignedIn()) {
			keys = append(keys, strings.Join(key, "."))
		}
	}
	check(p.config.Moderators, "moderators")
	check(p.config.Whispers, "whispers")
	for name, channel := range p.config.Channels {
		check(channel.Subscribe, "channels", name, "subscribe")
		check(channel.Publish, "channels", name, "publish")
	}
	for name, c := range p.config.Rooms {
		check(c.Admit, "rooms", name, "admit")
		check(c.Moderators, "rooms", name, "moderators")
		for prop, who := range c.RoomProps {
			check(who, "rooms", name, "room_props", prop)
		}
		for message, who := range c.Messages {
			check(who, "rooms", name, "messages", message)
		}
		for zone, rules := range c.ZoneRules {
			check(rules.Admit, "rooms", name, "zones", zone, "admit")
		}
		for kind, object := range c.Objects {
			for action, who := range map[string]room.Who{"take": object.Take, "spawn": object.Spawn, "remove": object.Remove, "ride": object.Ride} {
				check(who, "rooms", name, "objects", kind, action)
			}
		}
	}
	slices.Sort(keys)
	return keys
}
