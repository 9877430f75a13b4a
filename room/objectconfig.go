package room

import (
	"maps"
	"slices"
	"time"

	"github.com/vicinity-runtime/vicinity/internal/wire"
)

// ObjectConfig says where the entities of one kind start, and what players may do with them. It is an entry under
// objects in the config file, which explains each key. Its rules hold for those that game code spawns, too.
type ObjectConfig struct {
	// At lists the places at which a new room has one. It also gets one for each object of the map whose class is the
	// kind.
	At []Vec `yaml:"at"`
	// Everywhere has every player see them from any distance, unless they are hidden. They are then never part of a
	// crowd.
	Everywhere bool `yaml:"everywhere"`

	// Take, Spawn and Remove say who may do each. Unset, nobody may, though a player may always remove what it has
	// spawned.
	Take   Who `yaml:"take"`
	Spawn  Who `yaml:"spawn"`
	Remove Who `yaml:"remove"`
	// Reach is from how far a player may take, spawn, remove or ride one. With 0, a player may do so wherever it sees
	// one, but must be within a second's walk to ride.
	Reach float64 `yaml:"reach"`
	// PerPlayer is how many one player may own at once, and may have spawned; 0 means 8.
	PerPlayer int `yaml:"per_player"`
	// Max is how many of the kind a room may have before players can spawn no more; 0 means 1,000.
	Max int `yaml:"max"`
	// Props lists those that its owner, or the player who spawns it, may set.
	Props []string `yaml:"props"`
	// MaxSpeed is how fast an owner may move one; 0 means the room type's MaxSpeed.
	MaxSpeed float64 `yaml:"max_speed"`
	// Hold, if set, attaches one that is taken to its owner's avatar, at this offset.
	Hold *Vec `yaml:"hold"`

	// Deck is the area in which players walk on one, and Seats are offsets at which they sit instead.
	Deck  *Box  `yaml:"deck"`
	Seats []Vec `yaml:"seats"`
	// Ride says who may ride one. Unset, anyone may.
	Ride Who `yaml:"ride"`

	// Path gives a room one that goes to and fro along these points or, with Loop, round them.
	Path []Vec `yaml:"path"`
	Loop bool  `yaml:"loop"`
	// Speed is along the path, per second. Pause is the wait at each point.
	Speed float64       `yaml:"speed"`
	Pause time.Duration `yaml:"pause"`
}

const (
	maxObjectKinds = 256
	// maxObjectPoints bounds a kind's seats, and its path.
	maxObjectPoints = 1024
)

func (cfg Config) validateObjects(c *checker) {
	c.need(len(cfg.Objects) <= maxObjectKinds, []string{"objects"}, "has %d kinds, and the limit is %d", len(cfg.Objects), maxObjectKinds)
	placed := 0
	for _, kind := range slices.Sorted(maps.Keys(cfg.Objects)) {
		c.need(wire.ValidName(kind, wire.MaxKey) && kind != PlayerKind, []string{"objects"},
			"%q must be 1 to %d printable characters, and not %q", kind, wire.MaxKey, PlayerKind)
		object := cfg.Objects[kind]
		cfg.validateObject(c, kind, &object)
		placed += len(object.At) + min(len(object.Path), 1)
	}
	c.need(placed <= cfg.MaxEntities, []string{"objects"}, "places %d entities, and max_entities is %d", placed, cfg.MaxEntities)
}

func (cfg Config) validateObject(c *checker, kind string, o *ObjectConfig) {
	key := func(name string) []string { return []string{"objects", kind, name} }
	cfg.validatePoints(c, o.At, key("at")...)
	cfg.validatePoints(c, o.Seats, key("seats")...)
	cfg.validatePoints(c, o.Path, key("path")...)
	within(c, o.Reach, 0, maxLength, key("reach")...)
	within(c, o.PerPlayer, 0, 1_000_000, key("per_player")...)
	within(c, o.Max, 0, 1_000_000, key("max")...)
	within(c, o.MaxSpeed, 0, maxLength, key("max_speed")...)
	within(c, o.Speed, 0, maxLength, key("speed")...)
	within(c, o.Pause, 0, 24*time.Hour, key("pause")...)
	for _, prop := range o.Props {
		c.name(prop, key("props")...)
	}
	if o.Hold != nil {
		cfg.validatePoints(c, []Vec{*o.Hold}, key("hold")...)
	}
	if o.Deck != nil {
		cfg.validateArea(c, *o.Deck, key("deck")...)
		c.need(len(o.Seats) == 0, key("seats"), "cannot be set beside deck: riders either sit or walk")
	}
	c.need(len(o.Seats) <= maxObjectPoints, key("seats"), "has %d points, and the limit is %d", len(o.Seats), maxObjectPoints)
	c.need(o.Ride.IsZero() || o.Deck != nil || len(o.Seats) > 0, key("ride"), "needs a deck or seats")
	if len(o.Path) == 0 {
		c.need(o.Speed == 0 && o.Pause == 0 && !o.Loop, key("path"), "must be set, since speed, pause and loop are about it; an owner's limit is max_speed")
		return
	}
	c.need(len(o.Path) >= 2 && len(o.Path) <= maxObjectPoints, key("path"), "has %d points, and must have from 2 to %d", len(o.Path), maxObjectPoints)
	c.need(o.Speed > 0, key("path"), "needs a speed above 0")
	c.need(len(o.At) == 0 && o.Take.IsZero() && o.Spawn.IsZero() && o.Remove.IsZero(), key("path"),
		"cannot be set beside at, take, spawn or remove: a room has one of this kind, and the path moves it")
}
