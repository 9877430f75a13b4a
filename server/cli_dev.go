package server

import (
	"cmp"
	"encoding/json"
	"errors"
	"strings"

	"github.com/vicinity-runtime/vicinity/internal/config"
	"github.com/vicinity-runtime/vicinity/internal/tools/dev"
)

type devCommand struct {
	serveFlags
	Fresh bool   `help:"Delete the saved world of dev first, so that every room is created anew."`
	Main  string `placeholder:"PACKAGE" help:"The game's Go package, such as ./cmd/game. Default: this folder, if it has Go code."`
}

func (c *devCommand) Run(in *invocation) error {
	if err := c.checkFlagsAndVariables(in); err != nil {
		return err
	}
	return dev.Run(in.ctx, dev.Options{
		Main: c.Main, Fresh: c.Fresh,
		Arguments: func(port uint16) []string {
			// A config file that has been seen once is required from then on. Otherwise the demo would replace the
			// game, and all its rooms, whenever the file is gone for a moment, as during a checkout.
			c.Config = c.sources(in).Path()
			settings, _ := json.Marshal(devSettings{c.serveFlags, port}) // It has only text and a number.
			return []string{"dev-server", string(settings)}
		},
		Address: func(port uint16) dev.Address { return c.address(in, port) },
		Environ: in.environ, Keys: in.stdin, Stdout: in.stdout, Stderr: in.stderr,
	})
}

// checkFlagsAndVariables returns the mistakes that end dev at once, since no edit of a file could mend them.
func (c *devCommand) checkFlagsAndVariables(in *invocation) error {
	if _, err := c.parseBadLink(); err != nil {
		return err
	}
	_, err := config.Load(c.sourcesWithFlags(in))
	mistake, ok := errors.AsType[*config.Error](err)
	if ok && (strings.HasPrefix(mistake.Place, "--") || strings.HasPrefix(mistake.Place, "VICINITY_")) {
		return err
	}
	return nil
}

// address says where a server would listen. While the config cannot be read, it goes by the flag or the variable alone.
func (c *devCommand) address(in *invocation, port uint16) dev.Address {
	if sources, _, err := c.devSources(in, port); err == nil {
		if loaded, err := config.Load(sources); err == nil {
			return dev.Address{Listen: loaded.Listen, Cert: loaded.TLS.Cert, Key: loaded.TLS.Key}
		}
	}
	listen := cmp.Or(c.listenOverride(in), config.DefaultListen)
	if port != 0 {
		listen = withPort(listen, port)
	}
	return dev.Address{Listen: listen}
}
