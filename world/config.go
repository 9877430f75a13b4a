package world

import (
	"cmp"
	"context"
	"fmt"
	"io/fs"
	"maps"
	"slices"
	"time"

	"github.com/rs/zerolog"

	"github.com/vicinity-runtime/vicinity/internal/bounds"
	"github.com/vicinity-runtime/vicinity/internal/messaging"
	"github.com/vicinity-runtime/vicinity/internal/store/document"
	"github.com/vicinity-runtime/vicinity/internal/wire"
	"github.com/vicinity-runtime/vicinity/room"
)

// Config is the world section of the config file.
type Config struct {
	TickRate int `yaml:"tick_rate"`
	// Groups is the number of tick goroutines; 0 means one per CPU.
	Groups   int `yaml:"groups"`
	MaxRooms int `yaml:"max_rooms"`
	// GuestExpiry is how long the record of a guest who does not play is kept; 0 means for ever.
	GuestExpiry time.Duration `yaml:"guest_expiry"`
	// KeepSeats is how long the seats of a lone server that is stopped wait for the next one; 0 means that its players leave.
	KeepSeats time.Duration `yaml:"keep_seats"`
}

// Limits protects a world from its players and its game code. They are keys under limits in the config file.
type Limits struct {
	room.Limits `yaml:",inline"`
	// RoomIDSize is the longest room id, in characters.
	RoomIDSize int `yaml:"room_id_size"`
	// RoomsPerPlayer is the most open rooms that one player's joins may have created.
	RoomsPerPlayer int `yaml:"rooms_per_player"`
	// RoomsPerAddress is the same for all the players at one address; 0 means no limit.
	RoomsPerAddress int `yaml:"rooms_per_address"`
	// NewGuestsPerAddress is how many guests at one address may get their first record in an hour; 0 means no limit.
	NewGuestsPerAddress int `yaml:"new_guests_per_address"`
	// GroupLoad is the share of its tick interval that a group may use before it refuses joins.
	GroupLoad float64 `yaml:"group_load"`
	// HookTime is how long a room may hold its group before the watchdog reports it.
	HookTime time.Duration `yaml:"hook_time"`
}

// Options is everything that a world is made from. Start from DefaultOptions.
type Options struct {
	Config Config
	Limits Limits
	// Rooms holds the settings of room types by name. One that no entry of Types claims is a plain room.
	Rooms map[string]room.Config
	// Types is the game's code. A type with no entry in Rooms has room.DefaultConfig.
	Types []room.Rules
	// Maps holds the files that the maps of Rooms name. Without it, they are read from the working directory.
	Maps fs.FS
	Log  zerolog.Logger
	// Moderators, Whispers and Channels are those keys of the config file, and CheckMessage is as in server.Game.
	Moderators   room.Who
	Whispers     room.Who
	Channels     map[string]room.ChannelConfig
	CheckMessage func(context.Context, room.ClientMessage) (replacement any, err error)
	// Store and Cluster are only for the runtime: the server sets them. Persistent room types need a Store, and so does a Cluster.
	Store   document.KV
	Cluster membership
}

// DefaultOptions returns a world with no room types and no log.
func DefaultOptions() Options {
	return Options{
		Config: Config{TickRate: 20, MaxRooms: 10000},
		Limits: Limits{
			Limits:         room.DefaultLimits(),
			RoomIDSize:     64,
			RoomsPerPlayer: 16,
			GroupLoad:      0.9,
			HookTime:       5 * time.Second,
		},
		Log: zerolog.Nop(),
	}
}

// Validate returns a *room.ConfigError, keyed from the top of the config file, for the first impossible setting.
func (o Options) Validate() error {
	err := cmp.Or(
		bounds.Within(o.Config.TickRate, 1, 240, "world", "tick_rate"),
		bounds.Within(o.Config.Groups, 0, 1024, "world", "groups"),
		bounds.Within(o.Config.MaxRooms, 1, 1_000_000, "world", "max_rooms"),
		bounds.Within(o.Config.KeepSeats, 0, 24*time.Hour, "world", "keep_seats"),
		bounds.Under(o.Limits.Validate(), "limits"),
		o.messaging().Validate(),
		bounds.Within(o.Limits.RoomIDSize, madeUpIDSize, 1024, "limits", "room_id_size"),
		bounds.Within(o.Limits.RoomsPerPlayer, 1, 1_000_000, "limits", "rooms_per_player"),
		bounds.Within(o.Limits.GroupLoad, 0.05, 1, "limits", "group_load"),
		bounds.Within(o.Limits.HookTime, 10*time.Millisecond, time.Hour, "limits", "hook_time"),
		bounds.Within(o.Limits.RoomsPerAddress, 0, 1_000_000, "limits", "rooms_per_address"),
		bounds.Within(o.Limits.NewGuestsPerAddress, 0, 1_000_000, "limits", "new_guests_per_address"),
	)
	if err != nil {
		return err
	}
	if expiry := o.Config.GuestExpiry; expiry != 0 && expiry < time.Minute {
		return problem([]string{"world", "guest_expiry"}, "is %v, and must be 0 or at least 1m", expiry)
	}
	if o.Moderators.Equal(room.HostOnly()) {
		return problem([]string{"moderators"}, "cannot be host, since only a room has one")
	}
	started := map[string]string{}
	for _, name := range slices.Sorted(maps.Keys(o.Rooms)) {
		if !wire.ValidName(name, wire.MaxKey) {
			return problem([]string{"rooms"}, "%q must be 1 to %d printable characters", name, wire.MaxKey)
		}
		if err := o.Rooms[name].Validate(o.Config.TickRate); err != nil {
			return bounds.Under(err, "rooms", name)
		}
		for _, id := range o.Rooms[name].Start {
			key := []string{"rooms", name, "start"}
			if !wire.ValidName(id, o.Limits.RoomIDSize) {
				return problem(key, "%q must be 1 to %d printable characters", id, o.Limits.RoomIDSize)
			}
			if other, taken := started[id]; taken {
				return problem(key, "room %q is already started by room type %s", id, other)
			}
			started[id] = name
			if len(started) > o.Config.MaxRooms {
				return problem(key, "starts more rooms than world.max_rooms, %d", o.Config.MaxRooms)
			}
		}
	}
	return nil
}

func (o Options) messaging() messaging.Options {
	return messaging.Options{Whispers: o.Whispers, Channels: o.Channels, Check: o.CheckMessage}
}

// NeedsStore reports whether any room type is persistent, or seats are kept. It is only for the runtime.
func (o Options) NeedsStore() bool {
	return o.Config.KeepSeats > 0 || slices.ContainsFunc(slices.Collect(maps.Values(o.Rooms)), func(c room.Config) bool { return c.Persistent })
}

func problem(key []string, format string, args ...any) error {
	return &room.ConfigError{Key: key, Problem: fmt.Sprintf(format, args...)}
}
