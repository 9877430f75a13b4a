package room

import (
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/vicinity-runtime/vicinity/aoi"
	"github.com/vicinity-runtime/vicinity/internal/bounds/interval"
	"github.com/vicinity-runtime/vicinity/internal/wire"
)

// Config is the settings of one room type: an entry under rooms in the config
// file, which explains each. Start from DefaultConfig.
type Config struct {
	MaxPlayers    int `yaml:"max_players"`
	MaxSpectators int `yaml:"max_spectators"`
	// JoinWith lets a client join the room that a friend is in. It lists the kinds of room for which that is allowed:
	// "public", "private", "locked".
	JoinWith []string `yaml:"join_with"`
	// FriendSeats is how many of MaxPlayers are kept for such joins, and for transfers to a room by its id.
	FriendSeats int `yaml:"friend_seats"`
	// MaxEntities limits the entities that game code spawns.
	MaxEntities int `yaml:"max_entities"`

	// Start lists the ids of rooms that exist from start-up and never close for being empty.
	Start []string `yaml:"start"`
	// OnDemand lets a client's join create a room.
	OnDemand bool `yaml:"on_demand"`
	// EmptyTimeout is how long a room created by a join stays open with nobody in it.
	EmptyTimeout time.Duration `yaml:"empty_timeout"`
	// Reconnect is how long a seat is held after its connection drops.
	Reconnect time.Duration `yaml:"reconnect"`
	// Reload is how long the seat of a page that closes is held, in case it is reloading.
	Reload time.Duration `yaml:"reload"`

	// Persistent keeps rooms, and their players' records, in the store.
	Persistent bool `yaml:"persistent"`
	// SaveInterval is the time between checkpoints of a persistent room that is changing.
	SaveInterval time.Duration `yaml:"save_interval"`
	// Instance is for a persistent room that is played once, such as a dungeon. It uses its players' records, and
	// leaves nothing of its own in the store when it closes.
	Instance bool `yaml:"instance"`
	// Expiry is how long a persistent room is kept after it has closed; 0 means for ever.
	Expiry time.Duration `yaml:"expiry"`

	// Plane is the ground: "xz" or "xy".
	Plane string `yaml:"plane"`
	// Precision is the step to which positions are rounded for watchers.
	Precision float64 `yaml:"precision"`
	// Rotation is "euler" or "quaternion".
	Rotation string `yaml:"rotation"`
	// Map gives the room walls; nil means none.
	Map *MapConfig `yaml:"map"`
	// Bounds is where players may go; nil leaves that unchecked.
	Bounds *Box `yaml:"bounds"`
	// Spawn holds the areas where players appear. A player who names none gets
	// "default" or, without that, one at random; with no areas, the middle of Bounds.
	Spawn map[string]Box `yaml:"spawn"`
	// ClientSpawns lists the areas of Spawn that a client's join may name. Nil means all of them.
	ClientSpawns []string `yaml:"client_spawns"`
	// MaxSpeed is along the ground, per second; 0 leaves it unchecked.
	MaxSpeed float64 `yaml:"max_speed"`
	// MaxClimbSpeed is upwards, per second; 0 leaves it unchecked. Falling is never checked.
	MaxClimbSpeed float64 `yaml:"max_climb_speed"`
	// Rewind bounds the history kept for Entity.PositionSeenBy and Player.SentFrom.
	Rewind time.Duration `yaml:"rewind"`

	// ClientProps lists the props that a client may set on its own entity.
	ClientProps []string `yaml:"client_props"`
	// ClientTeleport lets a client jump anywhere within Bounds.
	ClientTeleport bool `yaml:"client_teleport"`
	// Relay lists the targets of the messages that clients may send each other:
	// "nearby", "room", "zone", "player". Nil means all of them in a room type
	// with no command handlers, and none in one that has some.
	Relay []string `yaml:"relay"`
	// Roster tells every player who is in the room.
	Roster bool `yaml:"roster"`
	// Zones are named areas. Where they overlap, a player is in the smallest.
	Zones map[string]Box `yaml:"zones"`
	// ZoneRules has the rules of zones, by name, whether the zone is in Zones or on the map. The config file has them
	// beside each zone's min and max.
	ZoneRules map[string]ZoneRules

	// Admit says who may join, or be transferred in. Unset, anyone may.
	Admit Who `yaml:"admit"`
	// Moderators says whose client may kick, mute and ban within the room type.
	Moderators Who `yaml:"moderators"`
	// ClaimProps lists the claims of a player's token that become props of its entity.
	ClaimProps []string `yaml:"claim_props"`
	// RoomProps says whose client may set each of the room's props.
	RoomProps map[string]Who `yaml:"room_props"`
	// Messages says whose client may send a message or a command of each name. Other names are not restricted.
	Messages map[string]Who `yaml:"messages"`
	// SavedProps lists the props of a player's entity that a persistent room keeps in the player's record.
	SavedProps []string `yaml:"saved_props"`
	// Objects has, by kind, the entities that players may take, spawn or ride.
	Objects map[string]ObjectConfig `yaml:"objects"`

	// SendRate is snapshots per second and divides the tick rate; 0 means every tick.
	SendRate int `yaml:"send_rate"`
	// Bandwidth is a player's budget for snapshots and the crowd, in bytes per second; 0 means a full datagram per snapshot.
	Bandwidth int        `yaml:"bandwidth"`
	View      ViewConfig `yaml:"view"`

	// Voice lets players hear those near them; nil means no voice.
	Voice *VoiceConfig `yaml:"voice"`
}

// ViewConfig says what a player sees.
type ViewConfig struct {
	Radius float64 `yaml:"radius"`
	// LeaveRadius is where an entity drops out of view again; 0 means 1.1 times Radius.
	LeaveRadius float64 `yaml:"leave_radius"`
	// Index is one of aoi.Indexes.
	Index    string  `yaml:"index"`
	CellSize float64 `yaml:"cell_size"`
	// MaxVisible caps a view to the nearest entities; 0 means no cap.
	MaxVisible int `yaml:"max_visible"`
	// Flat makes distance ignore height.
	Flat bool `yaml:"flat"`
	// Entities beyond FarRadius are updated only FarRate times a second; 0 turns that off.
	FarRadius float64 `yaml:"far_radius"`
	FarRate   int     `yaml:"far_rate"`
	// CrowdRate turns on the crowd: everyone within Radius who is not among the nearest MaxVisible. It is how many
	// times a second their coarse positions are sent; 0 means no crowd.
	CrowdRate float64 `yaml:"crowd_rate"`
	// CrowdProp names a prop, a whole number from 0 to 255, that is an entity's appearance in a crowd.
	CrowdProp string `yaml:"crowd_prop"`
}

// DefaultConfig returns the settings of a room type that sets none.
func DefaultConfig() Config {
	return Config{
		MaxPlayers:   1000,
		MaxEntities:  10000,
		OnDemand:     true,
		EmptyTimeout: 30 * time.Second,
		Reconnect:    30 * time.Second,
		SaveInterval: 5 * time.Second,
		Plane:        "xz",
		Precision:    0.01,
		Rotation:     "euler",
		Rewind:       time.Second,
		View:         ViewConfig{Radius: 100, Index: "grid", FarRate: 5},
	}
}

// ConfigError is an impossible setting.
type ConfigError struct {
	// Key is the path to the setting, in the names of the config file.
	Key     []string
	Problem string
}

func (e *ConfigError) Error() string { return strings.Join(e.Key, ".") + ": " + e.Problem }

// checker keeps the first problem that it is shown.
type checker struct{ err error }

func (c *checker) need(ok bool, key []string, format string, args ...any) {
	if !ok && c.err == nil {
		c.err = &ConfigError{Key: key, Problem: fmt.Sprintf(format, args...)}
	}
}

func within[T interval.Number](c *checker, v, low, high T, key ...string) {
	err := interval.Check(v, low, high)
	c.need(err == nil, key, "%v", err)
}

func (c *checker) oneOf(v string, allowed []string, key ...string) {
	c.need(slices.Contains(allowed, v), key, "%q is not one of %s", v, strings.Join(allowed, ", "))
}

// name checks a name that the config gives to a prop, a message or an area.
func (c *checker) name(name string, key ...string) {
	c.need(wire.ValidName(name, wire.MaxKey), key, "%q must be 1 to %d printable characters", name, wire.MaxKey)
}

const (
	maxLength = 1e12
	maxAreas  = 1024
	// minBudget is the smallest snapshot that still has room for records after a self state.
	minBudget = 200
)

// Validate returns a *ConfigError for the first setting that a world with this tick rate cannot run.
func (cfg Config) Validate(tickRate int) error {
	c := &checker{}
	within(c, cfg.MaxPlayers, 1, 100_000, "max_players")
	cfg.validateFriends(c)
	within(c, cfg.MaxSpectators, 0, 100_000, "max_spectators")
	within(c, cfg.MaxEntities, 0, 1_000_000, "max_entities")
	within(c, cfg.EmptyTimeout, 0, 24*time.Hour, "empty_timeout")
	within(c, cfg.Reconnect, 0, 24*time.Hour, "reconnect")
	within(c, cfg.Reload, 0, 24*time.Hour, "reload")
	within(c, cfg.SaveInterval, 10*time.Millisecond, 24*time.Hour, "save_interval")
	c.need(cfg.Persistent || !cfg.Instance, []string{"instance"}, "needs persistent: true")
	c.need(cfg.Persistent || cfg.Expiry == 0, []string{"expiry"}, "needs persistent: true")
	c.need(cfg.Expiry == 0 || cfg.Expiry >= time.Minute, []string{"expiry"}, "is %v, and must be 0 or at least 1m", cfg.Expiry)
	within(c, cfg.Rewind, 0, 5*time.Second, "rewind")
	c.oneOf(cfg.Plane, []string{"xz", "xy"}, "plane")
	c.oneOf(cfg.Rotation, []string{"euler", "quaternion"}, "rotation")
	within(c, cfg.Precision, 1e-6, 1e6, "precision")
	within(c, cfg.MaxSpeed, 0, maxLength, "max_speed")
	within(c, cfg.MaxClimbSpeed, 0, maxLength, "max_climb_speed")
	for _, target := range cfg.Relay {
		c.oneOf(target, wire.TargetNames(), "relay")
	}
	for _, key := range cfg.ClientProps {
		c.name(key, "client_props")
	}
	within(c, cfg.SendRate, 0, tickRate, "send_rate")
	c.need(cfg.SendRate <= 0 || tickRate%cfg.SendRate == 0, []string{"send_rate"},
		"is %d, and must divide the tick rate, %d", cfg.SendRate, tickRate)
	least := minBudget * cfg.sendRate(tickRate)
	c.need(cfg.Bandwidth == 0 || cfg.Bandwidth >= least, []string{"bandwidth"},
		"is %d, and must be 0 or at least %d bytes per second at this send rate", cfg.Bandwidth, least)
	cfg.validateMap(c)
	cfg.validateAreas(c)
	cfg.validateZoneRules(c)
	cfg.validateRoles(c)
	cfg.validateObjects(c)
	cfg.validateView(c)
	cfg.validateVoice(c)
	cfg.validateCrowd(c, tickRate)
	return c.err
}

func (cfg *Config) validatePoints(c *checker, points []Vec, key ...string) {
	for _, point := range points {
		c.need(cfg.fits(point), key, "must lie within %v of the origin at precision %v", cfg.reach(), cfg.Precision)
	}
}

func (cfg *Config) validateBox(c *checker, b Box, key ...string) {
	cfg.validatePoints(c, []Vec{b.Min, b.Max}, key...)
	c.need(b.Min.X <= b.Max.X && b.Min.Y <= b.Max.Y && b.Min.Z <= b.Max.Z, key, "min must not be above max on any axis")
}

// validateArea is validateBox for a box that must not be a point or a line.
func (cfg *Config) validateArea(c *checker, b Box, key ...string) {
	cfg.validateBox(c, b, key...)
	c.need(groundOf(cfg.Plane).area(b) > 0, key, "covers no ground on plane %s; is plane set right?", cfg.Plane)
}

func (cfg Config) validateAreas(c *checker) {
	g := groundOf(cfg.Plane)
	names := func(areas map[string]Box, key string) []string {
		c.need(len(areas) <= maxAreas, []string{key}, "has %d areas, and the limit is %d", len(areas), maxAreas)
		sorted := slices.Sorted(maps.Keys(areas))
		for _, name := range sorted {
			c.name(name, key)
		}
		return sorted
	}
	if cfg.Bounds != nil {
		cfg.validateArea(c, *cfg.Bounds, "bounds")
	}
	for _, name := range names(cfg.Spawn, "spawn") {
		b := cfg.Spawn[name]
		cfg.validateBox(c, b, "spawn", name)
		c.need(cfg.Bounds == nil || g.contains(*cfg.Bounds, b.Min) && g.contains(*cfg.Bounds, b.Max),
			[]string{"spawn", name}, "lies outside bounds")
	}
	for _, name := range cfg.ClientSpawns {
		_, known := cfg.Spawn[name]
		c.need(known || cfg.awaitsMap(), []string{"client_spawns"}, "%q is not a name under spawn", name)
	}
	for _, name := range names(cfg.Zones, "zones") {
		cfg.validateArea(c, cfg.Zones[name], "zones", name)
	}
}

func (cfg Config) validateView(c *checker) {
	v := cfg.View
	within(c, v.Radius, 1e-6, maxLength, "view", "radius")
	c.need(v.LeaveRadius == 0 || v.LeaveRadius >= v.Radius && v.LeaveRadius <= 2*maxLength, []string{"view", "leave_radius"},
		"is %v, and must be at least radius, %v", v.LeaveRadius, v.Radius)
	c.oneOf(v.Index, aoi.Indexes(), "view", "index")
	within(c, v.CellSize, 0, maxLength, "view", "cell_size")
	within(c, v.MaxVisible, 0, 1_000_000, "view", "max_visible")
	within(c, v.FarRadius, 0, v.Radius, "view", "far_radius")
	within(c, v.FarRate, 1, 1000, "view", "far_rate")
	if c.err == nil && !cfg.awaitsMap() {
		_, err := aoi.New(cfg.space())
		c.need(err == nil, []string{"view", "index"}, "%v", err)
	}
}

func (cfg Config) sendRate(tickRate int) int {
	if cfg.SendRate > 0 {
		return cfg.SendRate
	}
	return tickRate
}

// reach is the largest coordinate that a quantised pose can hold.
func (cfg *Config) reach() float64 { return min((math.MaxInt32-1)*cfg.Precision, aoi.MaxCoordinate) }

// fits is false for NaN too.
func (cfg *Config) fits(v Vec) bool {
	reach := cfg.reach()
	return math.Abs(v.X) <= reach && math.Abs(v.Y) <= reach && math.Abs(v.Z) <= reach
}

func (cfg Config) space() aoi.Config {
	c := aoi.Config{Index: cfg.View.Index, Flat: cfg.View.Flat, CellSize: cfg.View.CellSize, Radius: cfg.View.Radius}
	if cfg.Plane == "xy" {
		c.Plane = aoi.XY
	}
	if cfg.Bounds != nil {
		c.Min, c.Max = aoi.Vec(cfg.Bounds.Min), aoi.Vec(cfg.Bounds.Max)
	}
	return c
}

// leaveMargin keeps an entity at the edge of a view or sensor from flickering.
const leaveMargin = 1.1

func (v ViewConfig) sight() aoi.Range {
	r := aoi.Range{Enter: v.Radius, Leave: v.LeaveRadius, Limit: v.MaxVisible}
	if r.Leave == 0 {
		r.Leave = v.Radius * leaveMargin
	}
	return r
}
