package server

import (
	"context"
	"errors"
	"fmt"
	"time"
)

// closeTime and farewellTime fit in the 10 s that container runtimes allow before they kill.
const closeTime = 6 * time.Second

type serveCommand struct{ configFlags }

func (c *serveCommand) Run(in *invocation) error {
	p, err := c.plan(in)
	if err != nil {
		return err
	}
	s, err := start(p, in.stderr)
	if err != nil {
		return err
	}
	fmt.Fprintf(in.stdout, "Open %s/\n", s.URL())
	select {
	case <-in.ctx.Done():
		s.log.Info().Msg("shutting down; a second signal exits at once")
	case err = <-s.failed:
	}
	ctx, cancel := context.WithTimeout(context.Background(), closeTime)
	defer cancel()
	return errors.Join(err, s.Close(ctx))
}
