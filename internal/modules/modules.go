// Package modules lists the built-in modules: the rules that a room type's config turns on.
package modules

import (
	"github.com/vicinity-runtime/vicinity/internal/modules/doors"
	"github.com/vicinity-runtime/vicinity/internal/modules/moderation"
	"github.com/vicinity-runtime/vicinity/internal/modules/objects"
	"github.com/vicinity-runtime/vicinity/internal/modules/roles"
	"github.com/vicinity-runtime/vicinity/internal/modules/savedprops"
	"github.com/vicinity-runtime/vicinity/internal/modules/stage"
	"github.com/vicinity-runtime/vicinity/room"
)

// For returns the built-in modules of a room type. rooms holds every room type, with its map loaded, and worldModerators is
// the top-level key moderators. An error is a *room.ConfigError, keyed from the top of the config file.
func For(roomType string, rooms map[string]room.Config, worldModerators room.Who) ([]room.Rules, error) {
	// These are in the order in which the hooks run. Each returns nothing for a room type that does not use it.
	builtIn := []func(roomType string, rooms map[string]room.Config) ([]room.Rules, error){
		roles.Modules,
		func(roomType string, rooms map[string]room.Config) ([]room.Rules, error) {
			return moderation.Modules(roomType, rooms, worldModerators)
		},
		savedprops.Modules,
		doors.Modules,
		objects.Modules,
		stage.Modules,
	}
	var all []room.Rules
	for _, modulesOf := range builtIn {
		modules, err := modulesOf(roomType, rooms)
		if err != nil {
			return nil, err
		}
		all = append(all, modules...)
	}
	return all, nil
}
