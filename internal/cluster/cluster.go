// Package cluster joins the nodes of a world through NATS. A node's lease is a key that it rewrites and that NATS
// expires, and a call is a request. Nothing here decides who owns a room: the store's compare-and-swap does.
package cluster

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"net/url"
	"strings"
	"sync"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/rs/zerolog"

	"github.com/vicinity-runtime/vicinity/internal/config"
	"github.com/vicinity-runtime/vicinity/internal/store"
	"github.com/vicinity-runtime/vicinity/internal/wire"
	"github.com/vicinity-runtime/vicinity/room"
	"github.com/vicinity-runtime/vicinity/world"
)

// Member is this node's place in a cluster.
type Member struct {
	id     string
	conn   *nats.Conn
	leases *store.Bucket
	lease  time.Duration
	log    zerolog.Logger
	report func(*world.Node)

	life    context.Context
	end     context.CancelFunc
	running sync.WaitGroup
	hurry   chan struct{}

	mu   sync.Mutex
	self world.Node
	// renewed is when the last renewal that succeeded was sent, which is no later than NATS dates it.
	renewed time.Time
	term    uint64
	// trusting is until when a missing lease may only mean that NATS was away for everyone.
	trusting   time.Time
	peers      map[string]*peer
	departures uint64
	// origins has the page origin of every node heard of, since a page outlives the node that served it.
	origins map[string]bool
}

// New prepares a node, whose URL is set, to join. It must be closed before the store is.
func New(ctx context.Context, s *store.Store, c config.Cluster, log zerolog.Logger) (*Member, error) {
	leases, err := s.OpenBucket(ctx, "nodes", c.Lease)
	if err != nil {
		return nil, fmt.Errorf("cannot open the list of nodes: %w", err)
	}
	if c.Lease != leases.MaxAge() {
		log.Warn().Stringer("lease", leases.MaxAge()).Msg("using the other nodes' cluster.lease; to change it, stop them all for that long")
	}
	m := &Member{
		id: rand.Text(), conn: s.Conn, leases: leases, lease: leases.MaxAge(), log: log, hurry: make(chan struct{}, 1),
		peers: map[string]*peer{}, origins: map[string]bool{},
	}
	if u, err := url.Parse(c.URL); err == nil && c.Name == "" {
		c.Name = u.Host
	}
	m.self = world.Node{ID: m.id, Name: c.Name, URL: c.URL}
	m.noteOrigin(c.URL)
	m.life, m.end = context.WithCancel(context.Background())
	return m, nil
}

const (
	callPrefix = "vicinity.call."
	// maxServing bounds the calls that a node works on at once. Beyond it, they are left to time out.
	maxServing = 16384
)

// Join is as package world describes it.
func (m *Member) Join(report func(*world.Node), serve func(method string, request []byte) []byte) error {
	m.report = report
	prefix, serving := callPrefix+m.id+".", make(chan struct{}, maxServing)
	sampled := m.log.Sample(&zerolog.BurstSampler{Burst: 5, Period: time.Minute})
	_, err := m.conn.Subscribe(prefix+"*", func(call *nats.Msg) {
		select {
		case serving <- struct{}{}:
		default:
			sampled.Error().Int("limit", maxServing).Msg("too many requests from other nodes")
			return
		}
		go func() {
			defer func() { <-serving }()
			if err := call.Respond(serve(strings.TrimPrefix(call.Subject, prefix), call.Data)); err != nil && m.life.Err() == nil {
				sampled.Warn().Err(err).Msg("cannot answer another node")
			}
		}()
	})
	if err == nil {
		_, err = m.conn.Subscribe(m.leases.Subject("*"), func(beat *nats.Msg) { m.hear(beat.Data) })
	}
	if err == nil {
		err = m.firstLease()
	}
	if err != nil {
		return fmt.Errorf("cannot join the cluster: %w", err)
	}
	m.running.Go(m.keepLease)
	m.running.Go(m.watchPeers)
	return nil
}

// Call is as package world describes it.
func (m *Member) Call(ctx context.Context, id, method string, request []byte) (reply []byte, delivered bool, err error) {
	answer, err := m.conn.RequestWithContext(ctx, callPrefix+id+"."+method, request)
	switch {
	case err == nil:
		return answer.Data, true, nil
	case errors.Is(err, nats.ErrMaxPayload):
		return nil, false, room.Errorf(wire.TooLarge, "the request is %d bytes, and NATS takes %d", len(request), m.conn.MaxPayload())
	case errors.Is(err, nats.ErrNoResponders):
		m.silence(id)
		return nil, false, err
	}
	return nil, !errors.Is(err, nats.ErrReconnectBufExceeded), err
}

// Close gives the lease up, so that nobody waits for it to run out.
func (m *Member) Close() {
	m.end()
	m.running.Wait()
	ctx, cancel := context.WithTimeout(context.Background(), time.Second)
	defer cancel()
	// If NATS is away, the lease runs out by itself.
	_, _ = m.leases.Set(ctx, m.id, encode(beat{Node: world.Node{ID: m.id}, Left: true}))
}
