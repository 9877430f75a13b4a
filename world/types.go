package world

import (
	"fmt"
	"maps"
	"slices"

	"github.com/vicinity-runtime/vicinity/internal/live"
	"github.com/vicinity-runtime/vicinity/internal/mapfiles"
	"github.com/vicinity-runtime/vicinity/internal/modules"
	"github.com/vicinity-runtime/vicinity/internal/unexported"
	"github.com/vicinity-runtime/vicinity/internal/wire"
	"github.com/vicinity-runtime/vicinity/room"
)

type roomType struct {
	rules  room.Rules
	config room.Config
	// modules are the built-in ones that the config turns on.
	modules []room.Rules
	rooms   []*entry // those that are not Closing, oldest first
}

// loadTypes pairs the game's code with its settings, and reads the maps that those name. Both results are by the name of a room type.
func loadTypes(o Options) (map[string]*roomType, map[string]room.Config, error) {
	types, configs := map[string]*roomType{}, map[string]room.Config{}
	for _, rules := range o.Types {
		name := rules.TypeName()
		if !wire.ValidName(name, wire.MaxKey) {
			return nil, nil, fmt.Errorf("room type name %q must be 1 to %d printable characters", name, wire.MaxKey)
		}
		if types[name] != nil {
			return nil, nil, fmt.Errorf("room type %s is registered twice", name)
		}
		if _, err := live.Plumbing.CheckType(rules); err != nil {
			return nil, nil, err
		}
		types[name], configs[name] = &roomType{rules: rules}, room.DefaultConfig()
	}
	maps.Copy(configs, o.Rooms)
	configs, warnings, err := mapfiles.Load(configs, o.Maps, o.Config.TickRate)
	if err != nil {
		return nil, nil, err
	}
	for _, warning := range warnings {
		o.Log.Warn().Msg(warning)
	}
	for _, name := range slices.Sorted(maps.Keys(configs)) {
		if types[name] == nil {
			types[name] = &roomType{rules: &room.Type[unexported.NoRules]{Name: name}}
		}
		types[name].config = configs[name]
		if types[name].modules, err = modules.For(name, configs, o.Moderators); err != nil {
			return nil, nil, err
		}
	}
	return types, configs, nil
}
