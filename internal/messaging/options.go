package messaging

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/vicinity-runtime/vicinity/internal/bounds"
	"github.com/vicinity-runtime/vicinity/internal/wire"
	"github.com/vicinity-runtime/vicinity/room"
)

// Options is what the config and the game say of messaging. The zero value lets only game code send.
type Options struct {
	Whispers room.Who
	// Channels has each name, or a prefix followed by "*".
	Channels map[string]room.ChannelConfig
	// Check, if set, is the game's CheckMessage hook.
	Check func(context.Context, room.ClientMessage) (replacement any, err error)
	// CheckMute, if set, returns the refusal of a player who may not speak. It must not block.
	CheckMute func(player string) error
}

// Limits bounds what one client may whisper and publish. They are keys under limits in the config file.
type Limits struct {
	// ChatRate is per second; three seconds' worth may come at once.
	ChatRate int `yaml:"chat_rate"`
	// ChatSize is the largest data of one message, in bytes.
	ChatSize int `yaml:"chat_size"`
}

// DefaultLimits returns limits that lie above what anyone types.
func DefaultLimits() Limits { return Limits{ChatRate: 20, ChatSize: 4 << 10} }

// Validate returns a *room.ConfigError for the first impossible limit.
func (l Limits) Validate() error {
	return cmp.Or(bounds.Within(l.ChatRate, 1, 10_000, "chat_rate"), bounds.Within(l.ChatSize, 16, 16<<10, "chat_size"))
}

// Validate returns a *room.ConfigError, keyed from the top of the config file, for the first impossible setting.
func (o Options) Validate() error {
	if err := checkWho(o.Whispers, "whispers"); err != nil {
		return err
	}
	for _, name := range slices.Sorted(maps.Keys(o.Channels)) {
		if !wire.ValidName(name, wire.MaxChannel) || strings.Contains(strings.TrimSuffix(name, "*"), "*") {
			problem := fmt.Sprintf("must be 1 to %d printable characters, with a * only at the end", wire.MaxChannel)
			return &room.ConfigError{Key: []string{"channels", name}, Problem: problem}
		}
		c := o.Channels[name]
		err := cmp.Or(
			checkWho(c.Subscribe, "channels", name, "subscribe"),
			checkWho(c.Publish, "channels", name, "publish"),
			bounds.Within(c.History, 0, maxHistory, "channels", name, "history"),
		)
		if err != nil {
			return err
		}
	}
	return nil
}

func checkWho(who room.Who, key ...string) error {
	if who.Equal(room.HostOnly()) {
		return &room.ConfigError{Key: key, Problem: "cannot be host, since only a room has one"}
	}
	return nil
}

// channel returns the entry with that very name, or else the one with the longest prefix that fits, or else the zero value.
func (o Options) channel(name string) room.ChannelConfig {
	if c, listed := o.Channels[name]; listed {
		return c
	}
	for end := len(name); end >= 0; end-- {
		if c, listed := o.Channels[name[:end]+"*"]; listed {
			return c
		}
	}
	return room.ChannelConfig{}
}
