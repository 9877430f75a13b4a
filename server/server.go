package server

import (
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/netip"
	"os"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/rs/zerolog"

	"github.com/vicinity-runtime/vicinity/internal/cluster"
	"github.com/vicinity-runtime/vicinity/internal/config"
	"github.com/vicinity-runtime/vicinity/internal/gateway"
	"github.com/vicinity-runtime/vicinity/internal/guard/admission"
	"github.com/vicinity-runtime/vicinity/internal/guard/auth"
	"github.com/vicinity-runtime/vicinity/internal/guard/origin"
	"github.com/vicinity-runtime/vicinity/internal/store"
	"github.com/vicinity-runtime/vicinity/internal/voice"
	"github.com/vicinity-runtime/vicinity/transport"
	"github.com/vicinity-runtime/vicinity/world"
)

// Options configures Start, which reads no flag, no variable and no file that is not named here.
type Options struct {
	// Config is the path of a config file. Without one, every setting has its default.
	Config string
	// Listen beats the file's listen. Port 0 picks a free one.
	Listen string
	// Set beats the file for keys outside rooms, as in {"webrtc.engine": "off"}. A list is split at commas.
	Set map[string]string
	// Log gets the log, and is os.Stderr if nil.
	Log io.Writer
}

// Server is a running server.
type Server struct {
	plan      *plan
	address   netip.AddrPort
	log       zerolog.Logger
	hookLog   zerolog.Logger // sampled, since any client can make Authenticate fail
	logQueue  *logQueue
	authority *auth.Authority
	transport *transport.Server
	voice     *voice.Server   // nil unless a room type has voice
	store     *store.Store    // nil unless something needs it
	member    *cluster.Member // nil unless the store is shared
	world     *world.VirtualWorld
	gateway   *gateway.Gateway
	admission *admission.Handler
	http      *http.Server
	ops       adminSide

	warnedOfClaims atomic.Bool

	failed        chan error // gets what ended the HTTP server, if that was not Close
	closing       chan struct{}
	closed        chan struct{}
	closeErr      error // set before closed is
	once, drained sync.Once
	loops         sync.WaitGroup
}

// Start starts a server, which accepts players by the time that it returns and must be closed.
func Start(g Game, o Options) (*Server, error) {
	sources := config.Sources{File: o.Config}
	for _, key := range slices.Sorted(maps.Keys(o.Set)) {
		sources.Flags = append(sources.Flags, config.Override{Place: "Options.Set", Key: key, Value: o.Set[key]})
	}
	if o.Listen != "" {
		sources.Flags = append(sources.Flags, config.Override{Place: "Options.Listen", Key: "listen", Value: o.Listen})
	}
	p, err := newPlan(g, sources)
	if err != nil {
		return nil, err
	}
	if o.Log == nil {
		o.Log = os.Stderr
	}
	return start(p, o.Log)
}

func start(p *plan, logTo io.Writer) (*Server, error) {
	s := &Server{plan: p, failed: make(chan error, 1), closing: make(chan struct{}), closed: make(chan struct{})}
	s.log, s.logQueue = newLog(p.config.Log, logTo)
	s.hookLog = s.log.Sample(&zerolog.BurstSampler{Burst: 20, Period: time.Minute})
	listener, err := s.listen()
	if err != nil {
		s.logQueue.close()
		return nil, err
	}
	err = s.listenVoice()
	if err == nil {
		err = s.listenAdmin()
	}
	if err == nil {
		err = s.assemble()
	}
	if err != nil {
		s.ops.close()
		listener.Close()
		s.transport.Close()
		_ = s.closeVoice() // The first error is the one to report.
		s.closeStore()
		s.logQueue.close()
		return nil, err
	}
	s.announce()
	s.startAdmin()
	s.loops.Go(func() {
		if err := s.http.Serve(listener); !errors.Is(err, http.ErrServerClosed) {
			s.log.Error().Err(err).Msg("no longer accepting connections")
			s.failed <- err
		}
	})
	s.loops.Go(s.reportRefusals)
	s.loops.Go(s.watchFallbacks)
	return s, nil
}

// assemble makes everything that lies between the sockets and the rooms.
func (s *Server) assemble() error {
	c := s.plan.config
	origins, err := origin.New(c.Origins, c.Loopback())
	if err != nil {
		return err
	}
	proxies, err := admission.ParseProxies(c.TrustedProxies)
	if err != nil {
		return err
	}
	if s.authority, err = auth.New(c.Auth, time.Now, s.log); err != nil {
		return c.Locate(err, "auth")
	}
	options := s.plan.world
	options.Log = s.log
	if err := s.openStore(&options); err != nil {
		return err
	}
	if s.world, err = world.New(options); err != nil {
		return err
	}
	s.gateway = gateway.New(gateway.Options{
		World:  s.world,
		Limits: c.Limits.Gateway,
		Room:   c.Limits.World.Limits,
		WebRTC: s.transport.UDPAddr().IsValid(),
		Voice:  s.voice,
		Dev:    s.plan.dev != nil,
		Log:    s.log,

		ICEServers: c.TURN.Servers,
	})
	s.admission = admission.New(admission.Options{
		Limits:    c.Limits.Admission,
		Origins:   origins,
		Proxies:   proxies,
		Sibling:   s.servedPage,
		Transport: s.transport,
		Gateway:   s.gateway,
		Identify:  s.identify,
		BadLink:   s.plan.badLink,
		Log:       s.log,
	})
	s.http = s.admission.HTTPServer(underPrefix(c.PathPrefix, s.routes()))
	return nil
}

func (s *Server) announce() {
	c, udp := s.plan.config, s.transport.UDPAddr()
	event := s.log.Info().Stringer("tcp", s.address).Str("webrtc", c.WebRTC.Engine)
	if udp.IsValid() {
		event.Stringer("udp", udp)
	}
	if s.voice != nil {
		event.Stringer("voice", s.voice.Address())
	}
	if c.File != "" {
		event.Str("config", c.File)
	}
	event.Msg("listening")
	for _, warning := range s.plan.warnings {
		s.log.Warn().Msg(warning)
	}
	if udp.Addr().IsLoopback() && len(c.TrustedProxies) > 0 {
		s.log.Warn().Msg("UDP does not pass through a web proxy, so other machines will fall back to WebSocket; set webrtc.listen")
	}
}

// URL is where this machine reaches the server, such as "http://127.0.0.1:8080". Players connect to its path /ws.
func (s *Server) URL() string { return s.scheme("http") + reachable(s.address) }

// reachable turns an address that stands for every interface into one that this machine can dial.
func reachable(address netip.AddrPort) string {
	addr := address.Addr().Unmap()
	if addr.IsUnspecified() {
		addr = netip.AddrFrom4([4]byte{127, 0, 0, 1})
	}
	return netip.AddrPortFrom(addr, address.Port()).String()
}

// World returns the server's world, which Close closes.
func (s *Server) World() *world.VirtualWorld { return s.world }

// Close first hands the rooms of a cluster's node to the others, for up to cluster.drain_time.
// Then it stops accepting connections, lets every leave and close hook run, and tells each player that the server
// is shutting down. It stops waiting for game code when ctx is done. It may be called more than once.
// With world.keep_seats in the config, it leaves the rooms and their seats to the next server instead, and runs no hook.
func (s *Server) Close(ctx context.Context) error {
	s.once.Do(func() { go s.shutDown(ctx) })
	select {
	case <-s.closed:
		return s.closeErr
	case <-ctx.Done():
	}
	select {
	case <-s.closed:
		return s.closeErr
	case <-time.After(farewellTime):
		return fmt.Errorf("the server did not finish closing: %w", ctx.Err())
	}
}

const (
	// requestGrace is how long running HTTP requests may keep the world open.
	requestGrace = time.Second
	// farewellTime lets the close frames out even when game code has used up the caller's time.
	farewellTime = 3 * time.Second
)

func (s *Server) shutDown(ctx context.Context) {
	s.drain(ctx)
	close(s.closing)
	grace, cancel := context.WithTimeout(ctx, requestGrace)
	defer cancel()
	if s.http.Shutdown(grace) != nil {
		s.http.Close()
	}
	err := s.world.Close(ctx)
	s.ops.close()
	s.gateway.Close()
	s.admission.Close()
	s.closeErr = errors.Join(err, s.closeVoice(), s.transport.Close())
	s.closeStore()
	s.authority.Close()
	s.loops.Wait()
	s.logQueue.close()
	close(s.closed)
}
