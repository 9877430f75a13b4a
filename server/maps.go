package server

import (
	"maps"

	"github.com/vicinity-runtime/vicinity/internal/mapfiles"
	"github.com/vicinity-runtime/vicinity/internal/modules/doors"
	"github.com/vicinity-runtime/vicinity/room"
)

// loadMaps reads the room types' maps ahead of the world, so that a mistake is shown with its place in the config.
func (p *plan) loadMaps() error {
	if p.game.Maps != nil {
		p.world.Maps = p.game.Maps
	}
	rooms, warnings, err := mapfiles.Load(p.world.Rooms, p.world.Maps, p.world.Config.TickRate)
	if err != nil {
		return p.config.Locate(err)
	}
	p.world.Rooms = rooms
	p.warnings = append(p.warnings, warnings...)
	return p.config.Locate(doors.Check(p.roomConfigs()))
}

// roomConfigs returns the config of every room type. One that only Go code names gets the default.
func (p *plan) roomConfigs() map[string]room.Config {
	all := map[string]room.Config{}
	for _, rules := range p.world.Types {
		all[rules.TypeName()] = room.DefaultConfig()
	}
	maps.Copy(all, p.world.Rooms)
	return all
}
