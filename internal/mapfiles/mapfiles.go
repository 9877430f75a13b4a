// Package mapfiles reads the maps that room types name.
package mapfiles

import (
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"

	"github.com/vicinity-runtime/vicinity/internal/bounds"
	"github.com/vicinity-runtime/vicinity/room"
	"github.com/vicinity-runtime/vicinity/tilemap"
)

// Disk opens any path, and takes a relative one to start in this folder. Unlike os.DirFS, it lets a map refer to a
// tileset such as ../art/town.tsx.
type Disk string

// Open implements fs.FS.
func (d Disk) Open(name string) (fs.File, error) {
	name = filepath.FromSlash(name)
	if !filepath.IsAbs(name) {
		name = filepath.Join(string(d), name)
	}
	return os.Open(name)
}

// Load returns the room types with their maps read. It skips a type whose map is loaded already. If files is nil, it
// reads from the working directory. An error is a *room.ConfigError, keyed from the top of the config file.
func Load(rooms map[string]room.Config, files fs.FS, tickRate int) (loaded map[string]room.Config, warnings []string, err error) {
	if files == nil {
		files = Disk("")
	}
	loaded = maps.Clone(rooms)
	for _, name := range slices.Sorted(maps.Keys(rooms)) {
		settings := rooms[name].Map
		if settings == nil || settings.Loaded() != nil {
			continue
		}
		config, err := load(rooms[name], files, tickRate)
		if err != nil {
			return nil, nil, bounds.Under(err, "rooms", name)
		}
		loaded[name] = config
		for _, warning := range config.Map.Loaded().Warnings {
			warnings = append(warnings, fmt.Sprintf("rooms.%s.map: %s: %s", name, settings.File, warning))
		}
	}
	return loaded, warnings, nil
}

// load returns one room type's config with its map.
func load(config room.Config, files fs.FS, tickRate int) (room.Config, error) {
	settings := config.Map
	options := tilemap.Options{Walls: settings.Walls, Cell: settings.Cell, Scale: settings.Scale}
	m, err := tilemap.Load(files, path.Clean(filepath.ToSlash(settings.File)), options)
	if err != nil {
		return config, bounds.Under(err, "map")
	}
	config, err = config.WithMap(m)
	if err != nil {
		return config, err
	}
	return config, config.Validate(tickRate)
}
