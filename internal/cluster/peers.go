package cluster

import (
	"context"
	"encoding/json"
	"errors"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/vicinity-runtime/vicinity/internal/live"
	"github.com/vicinity-runtime/vicinity/internal/sched"
)

// peer is another node. The member's mu guards it.
type peer struct {
	Node
	features []Feature
	// heardUntil is when it will have missed so many renewals that it counts as silent, and is sent no more calls.
	heardUntil time.Duration
	// heardAt is when its lease was last heard, and left says that it has given the lease up.
	heardAt time.Duration
	left    bool
	// sentLoad is the load that this node has sent there since the peer last announced its own.
	sentLoad int
}

// missedRenewals is how many in a row may go unheard.
const missedRenewals = 4

// hear notes a lease that has been written.
func (m *Member) hear(data []byte) {
	var l lease
	if json.Unmarshal(data, &l) != nil || l.ID == m.id {
		return
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	known := m.peers[l.ID]
	if l.Left {
		if known != nil {
			known.heardUntil, known.Draining, known.left = 0, true, true
		}
		return
	}
	if known == nil {
		m.log.Info().Str("node", l.Name).Str("url", l.URL).Msg("found a node")
	}
	now := m.Scheduler.Elapsed()
	m.peers[l.ID] = &peer{Node: l.Node, features: l.Features, heardAt: now, heardUntil: now + missedRenewals*m.renewalInterval()}
	m.forgetLost(l.Name)
	m.noteOrigin(l.URL)
}

func (m *Member) readPeers(ctx context.Context) error {
	ids, err := m.link.LeaseHolders(ctx)
	for _, id := range ids {
		data, err := m.link.ReadLease(ctx, id)
		if err != nil {
			return err
		}
		m.hear(data)
	}
	return err
}

func (m *Member) call(ctx context.Context, id, method string, request []byte) ([]byte, error) {
	if m.link == nil {
		return nil, ErrNotListening
	}
	reply, err := m.link.Call(ctx, id, method, request)
	m.mu.Lock()
	defer m.mu.Unlock()
	if p := m.peers[id]; p != nil && errors.Is(err, ErrNotListening) {
		p.heardUntil = 0
	}
	return reply, err
}

func (m *Member) isHeard(p *peer) bool { return m.Scheduler.Elapsed() < p.heardUntil }

// announced returns this node as the others last heard of it.
func (m *Member) announced() Node {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.self
}

// others returns the nodes that are being heard from, in order of name.
func (m *Member) others() []Node { return m.peersWhere(m.isHeard) }

func (m *Member) peersWhere(wanted func(*peer) bool) (nodes []Node) {
	m.mu.Lock()
	defer m.mu.Unlock()
	for _, p := range m.peers {
		if wanted(p) {
			nodes = append(nodes, p.Node)
		}
	}
	slices.SortFunc(nodes, func(a, b Node) int { return strings.Compare(a.Name+a.ID, b.Name+b.ID) })
	return nodes
}

// hasSuccessor reports whether another node may take rooms, now or once it is heard from again.
func (m *Member) hasSuccessor() bool {
	return len(m.peersWhere(func(p *peer) bool { return !p.Draining })) > 0
}

// leastLoaded picks the candidate with the fewest rooms and players, and counts a load against it until it next announces its own.
func (m *Member) leastLoaded(candidates []Node, load int) (best Node, found bool) {
	m.mu.Lock()
	defer m.mu.Unlock()
	least := 0
	for _, n := range candidates {
		has := n.Rooms + n.Players
		if p := m.peers[n.ID]; p != nil {
			has += p.sentLoad
		}
		if !n.Draining && (!found || has < least || has == least && n.ID < best.ID) {
			best, least, found = n, has, true
		}
	}
	if p := m.peers[best.ID]; p != nil {
		p.sentLoad += load
	}
	return best, found
}

// lookUp returns a node, and whether it has a lease. Only the link's list can say that a node is dead. Any error is temporary.
func (m *Member) lookUp(ctx context.Context, id string) (n Node, alive bool, err error) {
	if id == m.id {
		return m.announced(), true, nil
	}
	if m.link == nil || id == "" {
		return Node{}, false, nil
	}
	if heard := m.peersWhere(func(p *peer) bool { return p.ID == id && m.isHeard(p) }); len(heard) > 0 {
		return heard[0], true, nil
	}
	m.mu.Lock()
	unsure := m.Scheduler.Elapsed() < m.graceUntil || m.leaseAge() > m.leaseTime/2
	m.mu.Unlock()
	data, err := m.link.ReadLease(ctx, id)
	switch {
	case err != nil:
		return Node{}, false, live.Temporary("read a node's lease: %v", err)
	case data == nil && unsure:
		return Node{}, false, live.Temporary("NATS has been away, and other nodes may yet renew their leases")
	case data == nil:
		return Node{}, false, nil
	}
	var l lease
	if err := json.Unmarshal(data, &l); err != nil {
		return Node{}, false, live.Temporary("read a node's lease: %v", err)
	}
	return l.Node, !l.Left, nil
}

// departed counts the nodes whose lease has ended.
func (m *Member) departed() uint64 {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.departures
}

func (m *Member) watchPeers() {
	for sched.Sleep(m.life, m.Scheduler, m.renewalInterval()/2) {
		for _, n := range m.peersWhere(func(p *peer) bool { return !m.isHeard(p) }) {
			if _, alive, err := m.lookUp(m.life, n.ID); alive || err != nil {
				continue
			}
			m.log.Info().Str("node", n.Name).Msg("a node has gone")
			m.mu.Lock()
			m.noteLost(m.peers[n.ID])
			delete(m.peers, n.ID)
			m.departures++
			m.mu.Unlock()
		}
	}
}

// maxOrigins bounds what a node remembers of those that have come and gone.
const maxOrigins = 4096

// The caller must hold m.mu.
func (m *Member) noteOrigin(socket string) {
	u, err := url.Parse(strings.ToLower(socket))
	if err != nil || len(m.origins) >= maxOrigins {
		return
	}
	if u.Scheme == "wss" {
		m.origins["https://"+strings.TrimSuffix(u.Host, ":443")] = true
	} else {
		m.origins["http://"+strings.TrimSuffix(u.Host, ":80")] = true
	}
}

// ServedPage reports whether a page's origin is that of a node.
func (m *Member) ServedPage(origin string) bool {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.origins[origin]
}
