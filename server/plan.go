package server

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"strings"
	"time"

	"github.com/rs/zerolog"

	"github.com/vicinity-runtime/vicinity/internal/config"
	"github.com/vicinity-runtime/vicinity/internal/guard/auth"
	"github.com/vicinity-runtime/vicinity/internal/live"
	"github.com/vicinity-runtime/vicinity/internal/tools/badlink"
	"github.com/vicinity-runtime/vicinity/internal/tools/demo"
	"github.com/vicinity-runtime/vicinity/internal/tools/dev"
	"github.com/vicinity-runtime/vicinity/room"
	"github.com/vicinity-runtime/vicinity/world"
)

// plan is a game and a config that fit each other and this machine. Making one binds no port and runs no game
// code, so check can do it.
type plan struct {
	game     Game
	config   *config.Config
	page     fs.FS // nil if there is nothing to serve at /
	world    world.Options
	warnings []string
	badLink  *badlink.Profile
	dev      *dev.Pages // nil except under the command dev
}

// newPlan's errors are all *config.Error.
func newPlan(g Game, sources config.Sources) (*plan, error) {
	sources.Demo = g.stock()
	c, err := config.Load(sources)
	if err != nil {
		return nil, err
	}
	p := &plan{game: g, config: c, world: c.WorldOptions(), warnings: c.Warnings}
	p.world.Types, p.world.CheckMessage = g.Rooms, g.CheckMessage
	for _, step := range []func() error{p.checkTLS, p.choosePage, p.checkIdentity, p.checkNode, p.checkRooms, p.loadMaps} {
		if err := step(); err != nil {
			return nil, err
		}
	}
	if c.HasVoice() && c.WebRTC.Engine == "off" {
		p.warn("webrtc.engine is off, so the room types that have voice do without it")
	}
	p.warnOfLikelyMistakes()
	return p, nil
}

func (p *plan) warn(text string) { p.warnings = append(p.warnings, text) }

// checkRooms finds where the config misses the game's Go code, which would otherwise show only when someone joins.
func (p *plan) checkRooms() error {
	c := p.config
	if len(c.Rooms)+len(p.game.Rooms) == 0 {
		p.warn("there are no room types, so nobody can join; add one under rooms")
	}
	var coded []string
	for _, rules := range p.game.Rooms {
		coded = append(coded, rules.TypeName())
	}
	for _, rules := range p.game.Rooms {
		name := rules.TypeName()
		usesRecords, err := live.Plumbing.CheckType(rules)
		if err != nil {
			return err
		}
		if !usesRecords || c.Rooms[name].Persistent {
			continue
		}
		if _, listed := c.Rooms[name]; !listed && c.File != "" {
			problem := fmt.Sprintf("has no entry %s, and that room type has a Record, so it needs one with persistent: true", name)
			return c.Locate(errors.New(strings.Join(append([]string{problem}, c.MisspeltRooms(coded)...), "; ")), "rooms")
		}
		problem := "must be true, since this room type has a Record"
		if c.File == "" {
			problem += "; no config file was read"
		}
		return c.Locate(errors.New(problem), "rooms", name, "persistent")
	}
	p.warnings = append(p.warnings, c.MisspeltRooms(coded)...)
	return nil
}

func (p *plan) choosePage() error {
	c := p.config
	switch _, plaza := c.Rooms[config.Plaza]; {
	case c.Static != "":
		if info, err := os.Stat(c.Static); err != nil || !info.IsDir() {
			return c.Locate(fmt.Errorf("%s is not a folder", c.Static), "static")
		}
		p.page = folder(c.Static)
	case p.game.Static != nil:
		p.page = unwrap(p.game.Static)
	case p.game.stock() && plaza:
		p.page, p.world.Types = demo.Page, []room.Rules{demo.Rules()}
	}
	return nil
}

func (p *plan) checkIdentity() error {
	c := p.config
	if _, err := auth.New(c.Auth, time.Now, zerolog.Nop()); err != nil {
		return c.Locate(err, "auth")
	}
	const choose = "so choose who may play: set auth.guests to true (or VICINITY_AUTH_GUESTS=true), " +
		"or require tokens with auth.secret, auth.public_key or auth.jwks_url"
	guests, logins := c.Auth.Guests, c.Auth.TakesTokens() || p.game.Authenticate != nil
	switch {
	case guests != nil && !*guests && !logins:
		return c.Locate(errors.New("is false, and with no secret, public_key or jwks_url nobody could play"), "auth", "guests")
	case guests != nil:
	case !logins && !c.Loopback():
		return c.Locate(fmt.Errorf("%s is open to other machines, %s", c.Listen, choose), "listen")
	case !logins && len(c.TrustedProxies) > 0:
		return c.Locate(errors.New("a proxy opens the server to other machines, "+choose), "trusted_proxies")
	case c.Auth.TakesTokens() && p.localGuests():
		p.warn("clients on this machine need no token, and a reverse proxy can look like one; set auth.guests to false or true")
	}
	return nil
}

// localGuests reports whether a config that has not chosen admits guests from this machine.
func (p *plan) localGuests() bool { return p.config.Loopback() && len(p.config.TrustedProxies) == 0 }
