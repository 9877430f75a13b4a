package server

import (
	"context"
	"errors"
	"fmt"

	"github.com/vicinity-runtime/vicinity/internal/config"
	"github.com/vicinity-runtime/vicinity/internal/tools/badlink"
)

// serveFlags are the flags that serve and dev share.
type serveFlags struct {
	configFlags
	BadLink string `placeholder:"latency=100ms,jitter=20ms,loss=5%" help:"For development: make every player's link this much worse."`
}

// parseBadLink returns nil if the flag is not set.
func (f serveFlags) parseBadLink() (*badlink.Profile, error) {
	if f.BadLink == "" {
		return nil, nil
	}
	profile, err := badlink.Parse(f.BadLink)
	if err != nil {
		return nil, &config.Error{Place: "--bad-link", Problem: err.Error()}
	}
	return &profile, nil
}

func (f serveFlags) plan(g Game, sources config.Sources) (*plan, error) {
	p, err := newPlan(g, sources)
	if err != nil {
		return nil, err
	}
	p.badLink, err = f.parseBadLink()
	if err != nil {
		return nil, err
	}
	if p.badLink != nil {
		p.warn("--bad-link gives every player " + f.BadLink + "; it is for development")
	}
	return p, nil
}

type serveCommand struct{ serveFlags }

func (c *serveCommand) Run(in *invocation) error {
	p, err := c.plan(in.game, c.sourcesWithFlags(in))
	if err != nil {
		return err
	}
	s, err := start(p, in.stderr)
	if err != nil {
		return err
	}
	fmt.Fprintf(in.stdout, "Open %s/\n", s.URL())
	return s.runUntil(in.ctx)
}

// runUntil stops the server when ctx ends, or its listener fails.
func (s *Server) runUntil(ctx context.Context) (err error) {
	select {
	case <-ctx.Done():
		if s.plan.dev == nil {
			s.log.Info().Msg("shutting down; a second signal exits at once")
		}
	case err = <-s.failed:
	}
	return errors.Join(err, s.stop())
}
