package cluster

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/rs/zerolog"

	"github.com/vicinity-runtime/vicinity/internal/sched"
)

// Node is one server, as its lease describes it.
type Node nodeFields

// nodeFields are those of world.Node too.
type nodeFields = struct {
	ID       string `json:"id"`
	Name     string `json:"name"`
	URL      string `json:"url"`
	Rooms    int    `json:"rooms"`
	Players  int    `json:"players"`
	Draining bool   `json:"draining,omitempty"`
}

// lease is the value that a node rewrites to show that it is alive.
type lease struct {
	Node
	Features []Feature `json:"features,omitempty"`
	Left     bool      `json:"left,omitempty"`
}

// Link is the network between nodes, with a list of leases that expire unless they are rewritten.
type Link interface {
	// Listen has serve answer the calls to a node, each on a task of its own. hear gets every lease as it is written, and must not block.
	Listen(node string, serve func(method string, request []byte) []byte, hear func(lease []byte)) error
	// Call asks a node. After an error, the request may have arrived, unless that is ErrNotSent or ErrNotListening.
	Call(ctx context.Context, node, method string, request []byte) (reply []byte, err error)

	// LeaseTime is how long a lease lasts.
	LeaseTime() time.Duration
	WriteLease(ctx context.Context, node string, lease []byte) error
	// ReadLease returns nil for a node that has none.
	ReadLease(ctx context.Context, node string) ([]byte, error)
	// LeaseHolders lists the nodes that have one.
	LeaseHolders(ctx context.Context) ([]string, error)
}

// The errors of a call that has certainly not arrived.
var (
	ErrNotSent      = errors.New("the request could not be sent")
	ErrNotListening = errors.New("the node is not listening")
)

// Member is a node's place in its cluster: its lease, and what it has heard of the others. It is safe for concurrent use.
type Member struct {
	// Scheduler is that of the whole node.
	Scheduler sched.Scheduler
	// Features are those of this release. They may be changed until the node joins, so that it stands for an earlier one.
	Features []Feature

	id string
	// link is nil for a lone server. The lock on its store shows that no other node is alive, so it needs no lease.
	link      Link
	leaseTime time.Duration
	log       zerolog.Logger
	// endsWithWorld is for a member that nobody will Close.
	endsWithWorld bool

	life     context.Context
	end      context.CancelFunc
	running  sched.WaitGroup
	renewNow chan struct{}

	mu sync.Mutex
	// self is this node as it last announced itself.
	self Node
	// renewed and renewedWall are when the last renewal that succeeded was sent, which is no later than the link dates it.
	renewed     time.Duration
	renewedWall time.Time
	// term rises whenever a lease is gained.
	term uint64
	// Until graceUntil, a peer whose lease is missing does not count as dead, since the link may have been down for everyone.
	graceUntil time.Duration
	peers      map[string]*peer
	departures uint64
	// lost has the latest nodes whose lease ran out without their giving it up, oldest first.
	lost []peer
	// origins has the page origin of every node heard of, since a page outlives the node that served it.
	origins map[string]bool
}

// Alone returns the member of a cluster of one.
func Alone(s sched.Scheduler) *Member {
	id := rand.Text()
	return &Member{Scheduler: s, Features: declared, id: id, self: Node{ID: id, Name: "local"}}
}

// NewMember returns a node that is known by a name, and that clients reach at a URL. It must be closed after its world.
func NewMember(s sched.Scheduler, link Link, name, url string, log zerolog.Logger) *Member {
	m := Alone(s)
	m.self.Name, m.self.URL = name, url
	m.link, m.leaseTime, m.log = link, link.LeaseTime(), log
	m.renewNow, m.peers, m.origins = make(chan struct{}, 1), map[string]*peer{}, map[string]bool{}
	m.life, m.end = context.WithCancel(context.Background())
	m.noteOrigin(url)
	return m
}

// ID returns the id of the node, which is new at each start.
func (m *Member) ID() string { return m.id }

// RetryTime is how long a request must be tried again so as to outlast a dead node. That counts as alive until its lease ends,
// a call to it may begin just before then and take callTime to fail, and there must be time left for another attempt.
func (m *Member) RetryTime() time.Duration {
	const lastAttempt = 3 * time.Second
	return m.leaseTime + callTime + lastAttempt
}

func (m *Member) renewalInterval() time.Duration { return min(time.Second, m.leaseTime/5) }

// joinTime is how long a starting node tries for its first lease, unless a lease is longer.
const joinTime = 15 * time.Second

// join takes a lease and keeps it. describe returns the node with its present load.
func (m *Member) join(describe func() Node, serve func(method string, request []byte) []byte) error {
	ctx, cancel := m.Scheduler.WithTimeout(m.life, max(m.leaseTime, joinTime))
	defer cancel()
	if err := m.link.Listen(m.id, serve, m.hear); err != nil {
		return fmt.Errorf("cannot join the cluster: %w", err)
	}
	for {
		err := m.renew(describe())
		if err == nil {
			err = m.readPeers(ctx)
		}
		if err == nil {
			break
		}
		if !sched.Sleep(ctx, m.Scheduler, m.renewalInterval()) {
			return fmt.Errorf("cannot join the cluster: %w", err)
		}
	}
	m.Scheduler.Go(m.running.Track(func() { m.keepLease(describe) }))
	m.Scheduler.Go(m.running.Track(m.watchPeers))
	return nil
}

func (m *Member) keepLease(describe func() Node) {
	next, failing := m.Scheduler.Elapsed(), false
	for {
		timer, cancel := m.Scheduler.WithTimeout(m.life, next+m.renewalInterval()-m.Scheduler.Elapsed())
		_ = m.Scheduler.Wait(timer, m.renewNow) // Either is a reason to renew.
		cancel()
		if m.life.Err() != nil {
			return
		}
		next = m.Scheduler.Elapsed()
		err := m.renew(describe())
		if err != nil && !failing && m.life.Err() == nil {
			m.log.Warn().Err(err).Msg("cannot renew the lease; trying again")
		}
		failing = err != nil
	}
}

// announce renews the lease now, so that the others hear of a change.
func (m *Member) announce() {
	select {
	case m.renewNow <- struct{}{}:
	default:
	}
}

func (m *Member) writeLease(ctx context.Context, l lease) error {
	ctx, cancel := m.Scheduler.WithTimeout(ctx, 2*m.renewalInterval())
	defer cancel()
	data, _ := json.Marshal(l) // It has only strings and numbers.
	return m.link.WriteLease(ctx, m.id, data)
}

func (m *Member) renew(self Node) error {
	m.mu.Lock()
	m.self = self
	m.mu.Unlock()
	sent, sentWall := m.Scheduler.Elapsed(), m.Scheduler.Now()
	if err := m.writeLease(m.life, lease{Node: self, Features: m.Features}); err != nil {
		return err
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	gap := m.leaseAge()
	if gap > m.leaseTime/2 && m.term > 0 {
		m.graceUntil = m.Scheduler.Elapsed() + m.leaseTime/3
	}
	if gap >= m.leaseTime {
		m.term++
	}
	m.renewed, m.renewedWall = sent, sentWall
	return nil
}

// leaseAge goes by both clocks, since the steady one stops while a machine is suspended. The caller must hold m.mu.
func (m *Member) leaseAge() time.Duration {
	return max(m.Scheduler.Elapsed()-m.renewed, m.Scheduler.Now().Sub(m.renewedWall))
}

// leaseTerm returns a number that rises whenever a lease is regained, and whether the node has one now.
func (m *Member) leaseTerm() (term uint64, held bool) {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.term, m.link == nil || m.leaseAge() < m.leaseTime
}

// Close gives the lease up, so that nobody waits for it to run out.
func (m *Member) Close() {
	m.end()
	m.running.Wait(context.Background(), m.Scheduler)
	// If the link is down, the lease runs out by itself.
	_ = m.writeLease(context.Background(), lease{Node: Node{ID: m.id}, Left: true})
}
