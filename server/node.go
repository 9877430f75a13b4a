package server

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"net/url"
	"path/filepath"
	"time"

	"github.com/vicinity-runtime/vicinity/internal/cluster"
	"github.com/vicinity-runtime/vicinity/internal/cluster/natslink"
	"github.com/vicinity-runtime/vicinity/internal/sched"
	"github.com/vicinity-runtime/vicinity/internal/store"
	"github.com/vicinity-runtime/vicinity/internal/store/document"
	"github.com/vicinity-runtime/vicinity/internal/tools/dev"
	"github.com/vicinity-runtime/vicinity/world"
)

// checkNode makes sure that the store is not public, and that other nodes can tell clients where this one is.
func (p *plan) checkNode() error {
	c := p.config
	if p.world.NeedsStore() {
		if err := p.checkStoreDir(); err != nil {
			return err
		}
	}
	if c.Store.NATSURL != "" && c.World.KeepSeats > 0 {
		return c.Locate(errors.New("is for one machine; with store.nats_url, a node that stops hands its rooms to the others"), "world", "keep_seats")
	}
	host, _, _ := net.SplitHostPort(c.Listen)
	if c.Store.NATSURL != "" && c.Cluster.URL == "" && (host == "" || net.ParseIP(host).IsUnspecified()) {
		return c.Locate(errors.New("must say where players reach this node, like wss://node1.example.com/ws, since listen does not"), "cluster", "url")
	}
	return nil
}

// checkStoreDir refuses a store that would be served as part of the page.
func (p *plan) checkStoreDir() error {
	c := p.config
	within, err := filepath.Rel(c.Static, c.Store.Dir)
	// The store of the command dev is in a hidden folder, which is never served.
	exposed := err == nil && filepath.IsLocal(within) && filepath.Base(filepath.Dir(within)) != dev.Folder
	if c.Static != "" && c.Store.NATSURL == "" && exposed {
		return c.Locate(errors.New("lies inside static, so anyone could download the saved world"), "store", "dir")
	}
	return nil
}

// openStore gives the world a store if it needs one, and a cluster if the store is shared.
func (s *Server) openStore(o *world.Options) (err error) {
	c, ctx := s.plan.config, context.Background()
	if c.Store.NATSURL == "" && !o.NeedsStore() {
		// Only a ban would be saved, so the store is not made until there is one.
		o.Store = document.BansOnly{KV: &store.Occasional{Config: c.Store, Log: s.log, Refusal: s.plan.checkStoreDir()}}
		return nil
	}
	if s.store, err = store.Open(ctx, c.Store, s.log); err != nil {
		return err
	}
	o.Store = s.store
	if err := document.CheckWhole(ctx, s.store); err != nil {
		return err
	}
	if c.Store.NATSURL == "" {
		return nil
	}
	node := c.Cluster
	node.URL = cmp.Or(node.URL, s.scheme("ws")+s.address.String()+"/ws")
	if u, err := url.Parse(node.URL); err == nil {
		node.Name = cmp.Or(node.Name, u.Host)
	}
	link, err := natslink.Open(ctx, s.store, node.Lease, s.log)
	if err != nil {
		return err
	}
	s.member = cluster.NewMember(sched.System(), link, node.Name, node.URL, s.log)
	o.Cluster = cluster.OwnMember[world.Node]{Member: s.member}
	return nil
}

// servedPage admits pages that came from another node.
func (s *Server) servedPage(origin string) bool {
	return s.member != nil && s.member.ServedPage(origin)
}

// drain leaves the listener open, since players whose rooms have yet to move may need to resume here.
func (s *Server) drain(ctx context.Context) {
	s.drained.Do(func() {
		ctx, cancel := context.WithTimeout(ctx, s.plan.config.Cluster.DrainTime)
		defer cancel()
		if err := s.world.Drain(ctx); err != nil {
			s.log.Warn().Err(err).Msg("closing the rooms that are left")
		}
	})
}

// stallTime is how long a shutdown may go without progress. With farewellTime, it fits in the 10 s that container runtimes allow.
const stallTime = 6 * time.Second

// stop is what a signal does. It takes as long as the store needs, provided that it keeps saving.
func (s *Server) stop() error {
	s.drain(context.Background())
	ctx, cancel := whileSaving(s.world, stallTime)
	defer cancel()
	err := s.Close(ctx)
	if err != nil && ctx.Err() != nil {
		return fmt.Errorf("the shutdown made no progress for %v: %w", stallTime, err)
	}
	return err
}

// whileSaving returns a context that ends once a closing world has saved nothing for the time of stall.
func whileSaving(w *world.VirtualWorld, stall time.Duration) (context.Context, context.CancelFunc) {
	ctx, cancel := context.WithCancel(context.Background())
	progress := func() uint64 {
		counts := w.Stats().Cluster
		return counts["rooms_closed"] + counts["rooms_frozen"] + counts["records_released"]
	}
	go func() {
		ticker := time.NewTicker(stall / 20)
		defer ticker.Stop()
		last, since := progress(), time.Now()
		for time.Since(since) < stall {
			select {
			case <-ctx.Done():
				return
			case <-ticker.C:
			}
			if now := progress(); now != last {
				last, since = now, time.Now()
			}
		}
		cancel()
	}()
	return ctx, cancel
}

func (s *Server) closeStore() {
	if s.member != nil {
		s.member.Close()
	}
	if s.store != nil {
		s.store.Close()
	}
}
