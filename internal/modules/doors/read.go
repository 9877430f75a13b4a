package doors

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/vicinity-runtime/vicinity/internal/live"
	"github.com/vicinity-runtime/vicinity/internal/wire"
	"github.com/vicinity-runtime/vicinity/room"
	"github.com/vicinity-runtime/vicinity/tilemap"
)

// class is what makes an object of a map a door.
const class = "door"

// door is an object of a map, and where it leads.
type door struct {
	tilemap.Object
	to room.Destination
}

// Check finds a door that leads nowhere. rooms holds every room type, with its map loaded. An error is a
// *room.ConfigError, keyed from the top of the config file.
func Check(rooms map[string]room.Config) error {
	for _, name := range slices.Sorted(maps.Keys(rooms)) {
		if _, err := read(name, rooms); err != nil {
			return err
		}
	}
	return nil
}

// read returns the doors of a room type.
func read(roomType string, rooms map[string]room.Config) (doors []door, err error) {
	settings := rooms[roomType].Map
	if settings == nil {
		return nil, nil
	}
	for _, object := range settings.Loaded().Objects {
		if !object.HasClass(class) {
			continue
		}
		to, err := destination(object, roomType, rooms)
		if err != nil {
			problem := fmt.Sprintf("door %q (object %d) %v", object.Name, object.ID, err)
			if settings.File != "" {
				problem = settings.File + ": " + problem
			}
			return nil, &room.ConfigError{Key: []string{"rooms", roomType, "map"}, Problem: problem}
		}
		doors = append(doors, door{object, to})
	}
	return doors, nil
}

// destination returns where a door leads. An error is the rest of a sentence that starts with the door's name.
func destination(object tilemap.Object, from string, rooms map[string]room.Config) (to room.Destination, err error) {
	if object.Shape == "point" || object.Shape == "polyline" {
		return to, fmt.Errorf("is a %s, and must have an area to walk into", object.Shape)
	}
	for _, name := range slices.Sorted(maps.Keys(object.Properties)) {
		field := fieldFor(&to, name)
		if field == nil {
			continue
		}
		text, isText := object.Properties[name].(string)
		if !isText {
			return to, fmt.Errorf("has the property %q, which must be a string", name)
		}
		*field = strings.TrimSpace(text)
	}
	if to.Type == "" && to.ID == "" && to.Spawn == "" {
		return to, errors.New(`leads nowhere: give it the property "to" (a room type), "room" (an id) or "spawn", or else another class`)
	}

	startedAs := startRooms(rooms)[to.ID]
	to.Type = cmp.Or(to.Type, startedAs, from)
	config, known := rooms[to.Type]
	_, knownSpawn := config.Spawn[to.Spawn]
	switch {
	case !known:
		return to, fmt.Errorf("leads to the room type %.80q, and there are only: %s", to.Type, names(rooms))
	case startedAs != "" && startedAs != to.Type:
		return to, fmt.Errorf("leads to the room %q of type %s, but that room is of type %s", to.ID, to.Type, startedAs)
	case to.ID != "" && !wire.ValidName(to.ID, wire.MaxKey):
		return to, fmt.Errorf("leads to the room %.80q, which must be 1 to %d printable characters", to.ID, wire.MaxKey)
	case to.ID != "" && startedAs == "" && !config.OnDemand && !strings.HasPrefix(to.ID, "@"):
		// An id that starts with @ is of a room that Go code creates, which the config cannot know of.
		return to, fmt.Errorf("leads to the room %q, which room type %s cannot create, since it sets on_demand to false; "+
			"the rooms under start are: %s", to.ID, to.Type, names(startRooms(rooms)))
	case to.Spawn != "" && !knownSpawn:
		return to, fmt.Errorf("leads to the spawn %.80q, and room type %s has only: %s", to.Spawn, to.Type, names(config.Spawn))
	case to.Type == from && to.ID == "" && to.Spawn == "":
		return to, errors.New(`leads to its own room type, so it needs a "room" or a "spawn"`)
	}
	if !config.OnDemand {
		to = live.Plumbing.WithoutCreating(to)
	}
	return to, nil
}

// fieldFor returns the field of a destination that a door's property sets, or nil for any other property.
func fieldFor(to *room.Destination, property string) *string {
	fields := map[string]*string{"to": &to.Type, "room": &to.ID, "spawn": &to.Spawn}
	return fields[strings.ToLower(strings.TrimSpace(property))]
}

// IsUnmarked reports whether an object says where it leads, but lacks the class that would make it a door.
func IsUnmarked(object tilemap.Object) bool {
	if object.HasClass(class) {
		return false
	}
	for name, value := range object.Properties {
		text, _ := value.(string)
		if text != "" && fieldFor(new(room.Destination), name) != nil {
			return true
		}
	}
	return false
}

// startRooms returns the room type of each id that is listed under start.
func startRooms(rooms map[string]room.Config) map[string]string {
	types := map[string]string{}
	for name, config := range rooms {
		for _, id := range config.Start {
			types[id] = name
		}
	}
	return types
}

func names[T any](named map[string]T) string {
	return cmp.Or(strings.Join(slices.Sorted(maps.Keys(named)), ", "), "none")
}
