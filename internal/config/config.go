// Package config reads the config file, the VICINITY_* variables and the flags into one checked Config,
// and says where any mistake was made.
package config

import (
	"fmt"
	"net"
	"net/netip"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/vicinity-runtime/vicinity/internal/bounds"
	"github.com/vicinity-runtime/vicinity/internal/gateway"
	"github.com/vicinity-runtime/vicinity/internal/guard/admission"
	"github.com/vicinity-runtime/vicinity/internal/guard/auth"
	"github.com/vicinity-runtime/vicinity/internal/guard/origin"
	"github.com/vicinity-runtime/vicinity/internal/mapfiles"
	"github.com/vicinity-runtime/vicinity/internal/rtc"
	"github.com/vicinity-runtime/vicinity/internal/voice"
	"github.com/vicinity-runtime/vicinity/room"
	"github.com/vicinity-runtime/vicinity/world"
)

// Config is every setting. config.yaml explains each.
type Config struct {
	Listen         string                        `yaml:"listen"`
	TLS            TLS                           `yaml:"tls"`
	PathPrefix     string                        `yaml:"path_prefix"`
	Static         string                        `yaml:"static"`
	World          world.Config                  `yaml:"world"`
	WebRTC         WebRTC                        `yaml:"webrtc"`
	TURN           TURN                          `yaml:"turn"`
	Auth           auth.Config                   `yaml:"auth"`
	Store          Store                         `yaml:"store"`
	Cluster        Cluster                       `yaml:"cluster"`
	Admin          Admin                         `yaml:"admin"`
	Origins        []string                      `yaml:"origins"`
	TrustedProxies []string                      `yaml:"trusted_proxies"`
	Log            Log                           `yaml:"log"`
	Limits         Limits                        `yaml:"limits"`
	Moderators     room.Who                      `yaml:"moderators"`
	Whispers       room.Who                      `yaml:"whispers"`
	Channels       map[string]room.ChannelConfig `yaml:"channels"`
	Rooms          map[string]room.Config        `yaml:"rooms"`

	// File is the config file that was read, if any.
	File string
	// Warnings name variables that look misspelt.
	Warnings []string
	// places says where each setting was made, by pathKey.
	places map[string]string
}

// WebRTC is the webrtc section.
type WebRTC struct {
	Engine string `yaml:"engine"`
	// Listen is empty for the address and number of Config.Listen.
	Listen string   `yaml:"listen"`
	Public []string `yaml:"public"`
	// VoiceListen and VoicePublic are as Listen and Public, for the voice port.
	VoiceListen string   `yaml:"voice_listen"`
	VoicePublic []string `yaml:"voice_public"`
}

// Log is the log section.
type Log struct {
	Level  string `yaml:"level"`
	Format string `yaml:"format"`
}

// Limits is the limits section. The file shows one flat list, whichever package enforces each.
type Limits struct {
	Admission admission.Limits `yaml:",inline"`
	Gateway   gateway.Limits   `yaml:",inline"`
	Voice     voice.Limits     `yaml:",inline"`
	World     world.Limits     `yaml:",inline"`
}

// DefaultListen is the address of a config that sets no listen.
const DefaultListen = "127.0.0.1:8080"

func defaults() *Config {
	w := world.DefaultOptions()
	return &Config{
		Listen:  DefaultListen,
		World:   w.Config,
		WebRTC:  WebRTC{Engine: rtc.DefaultEngine()},
		TURN:    TURN{Lifetime: defaultTURNLifetime},
		Store:   Store{Dir: "data"},
		Cluster: Cluster{Lease: DefaultLease, DrainTime: 20 * time.Second},
		Admin:   Admin{Listen: AdminDefault},
		Log:     Log{Level: "info", Format: "auto"},
		Limits:  Limits{Admission: admission.DefaultLimits(), Gateway: gateway.DefaultLimits(), Voice: voice.DefaultLimits(), World: w.Limits},
		places:  map[string]string{},
	}
}

// Plaza names the room type of the demo.
const Plaza = "plaza"

func plaza() room.Config {
	c := room.DefaultConfig()
	c.Bounds = &room.Box{Max: room.Vec{X: 500, Y: 50, Z: 500}}
	c.Spawn = map[string]room.Box{unnamedSpawn: {Min: room.Vec{X: 240, Z: 240}, Max: room.Vec{X: 260, Z: 260}}}
	c.MaxSpeed = 12
	c.ClientProps = []string{"color"}
	return c
}

// WorldOptions returns the settings that a world takes, with no types and no log.
func (c *Config) WorldOptions() world.Options {
	o := world.DefaultOptions()
	o.Config, o.Limits, o.Rooms = c.World, c.Limits.World, c.Rooms
	if c.File != "" {
		o.Maps = mapfiles.Disk(filepath.Dir(c.File))
	}
	o.Whispers, o.Channels = c.Whispers, c.Channels
	o.Moderators = c.Moderators
	return o
}

// Loopback reports whether the server listens on this machine alone.
func (c *Config) Loopback() bool {
	host, _, _ := net.SplitHostPort(c.Listen)
	return origin.Loopback(host)
}

// Addresses returns Public parsed, with port 0 where none is given.
func (w WebRTC) Addresses() ([]netip.AddrPort, error) { return parsePublic(w.Public) }

// VoiceAddresses is Addresses for VoicePublic.
func (w WebRTC) VoiceAddresses() ([]netip.AddrPort, error) { return parsePublic(w.VoicePublic) }

// HasVoice reports whether any room type has voice.
func (c *Config) HasVoice() bool {
	for _, roomType := range c.Rooms {
		if roomType.Voice != nil {
			return true
		}
	}
	return false
}

func parsePublic(texts []string) ([]netip.AddrPort, error) {
	var all []netip.AddrPort
	for _, text := range texts {
		both, err := netip.ParseAddrPort(text)
		if addr, bare := netip.ParseAddr(text); bare == nil {
			both, err = netip.AddrPortFrom(addr, 0), nil
		}
		if err != nil {
			return nil, fmt.Errorf("%q is not an IP address, with or without a port; browsers take no host name here", text)
		}
		all = append(all, both)
	}
	if len(all) == 0 {
		return nil, nil
	}
	_, err := rtc.Candidates(netip.AddrPort{}, all)
	return all, err
}

// validate returns a *room.ConfigError for the first impossible setting. It looks at nothing outside c.
func (c *Config) validate() error {
	_, publicErr := c.WebRTC.Addresses()
	_, originsErr := origin.New(c.Origins, false)
	_, proxiesErr := admission.ParseProxies(c.TrustedProxies)
	_, voicePublicErr := c.WebRTC.VoiceAddresses()
	for _, err := range []error{
		under(CheckListen(c.Listen), "listen"),
		c.checkReach(),
		under(oneOf(c.WebRTC.Engine, "pion", "lean", "off"), "webrtc", "engine"),
		under(checkOptionalListen(c.WebRTC.Listen), "webrtc", "listen"),
		under(publicErr, "webrtc", "public"),
		under(checkOptionalListen(c.WebRTC.VoiceListen), "webrtc", "voice_listen"),
		under(voicePublicErr, "webrtc", "voice_public"),
		under(c.Auth.Validate(), "auth"),
		under(c.Store.check(), "store"),
		under(c.Cluster.check(), "cluster"),
		under(c.Admin.check(), "admin"),
		under(originsErr, "origins"),
		under(proxiesErr, "trusted_proxies"),
		under(oneOf(c.Log.Level, "debug", "info", "warn", "error"), "log", "level"),
		under(oneOf(c.Log.Format, "auto", "text", "json"), "log", "format"),
		under(c.Limits.Admission.Validate(), "limits"),
		under(c.Limits.Gateway.Validate(), "limits"),
		under(c.Limits.Voice.Validate(), "limits"),
		c.WorldOptions().Validate(),
	} {
		if err != nil {
			return err
		}
	}
	return nil
}

// CheckListen says what is wrong with an address to listen on.
func CheckListen(address string) error {
	host, port, err := net.SplitHostPort(address)
	if err != nil || strings.ContainsAny(host, "/ ") {
		return fmt.Errorf("%q is not HOST:PORT, like 127.0.0.1:8080", address)
	}
	if _, err := strconv.ParseUint(port, 10, 16); err != nil {
		return fmt.Errorf("%q is not HOST:PORT with a port from 0 to 65535", address)
	}
	return nil
}

func checkOptionalListen(address string) error {
	if address == "" {
		return nil
	}
	return CheckListen(address)
}

func oneOf(v string, allowed ...string) error {
	if slices.Contains(allowed, v) {
		return nil
	}
	return fmt.Errorf("%q is not one of %s", v, strings.Join(allowed, ", "))
}

// under is short for what every check of a setting ends in.
var under = bounds.Under
