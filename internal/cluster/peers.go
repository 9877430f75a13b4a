package cluster

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/vicinity-runtime/vicinity/world"
)

type peer struct {
	world.Node
	// heard is zero once the node has been found not to be listening.
	heard time.Time
}

// hear notes a renewal, which reaches subscribers as well as the store.
func (m *Member) hear(data []byte) {
	var b beat
	if json.Unmarshal(data, &b) != nil || b.ID == m.id {
		return
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	known := m.peers[b.ID]
	switch {
	case b.Left && known != nil:
		known.heard, known.Draining = time.Time{}, true
	case !b.Left:
		if known == nil {
			m.log.Info().Str("node", b.Name).Str("url", b.URL).Msg("found a node")
		}
		m.peers[b.ID] = &peer{b.Node, time.Now()}
		m.noteOrigin(b.URL)
	}
}

func (m *Member) readPeers(ctx context.Context) error {
	ids, err := m.leases.Keys(ctx, "")
	for _, id := range ids {
		data, _, err := m.leases.Get(ctx, id)
		if err != nil {
			return err
		}
		m.hear(data)
	}
	return err
}

func (m *Member) silence(id string) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if p := m.peers[id]; p != nil {
		p.heard = time.Time{}
	}
}

// missedBeats is how many renewals in a row may go unheard before a node is asked nothing more.
const missedBeats = 4

func (m *Member) audible(p *peer) bool { return time.Since(p.heard) < missedBeats*m.interval() }

// Nodes is as package world describes it.
func (m *Member) Nodes() []world.Node {
	m.mu.Lock()
	defer m.mu.Unlock()
	nodes := []world.Node{m.self}
	for _, p := range m.peers {
		if m.audible(p) {
			nodes = append(nodes, p.Node)
		}
	}
	slices.SortFunc(nodes[1:], func(a, b world.Node) int { return strings.Compare(a.Name+a.ID, b.Name+b.ID) })
	return nodes
}

// Lookup is as package world describes it. Only the store can say that a node is dead.
func (m *Member) Lookup(ctx context.Context, id string) (n world.Node, alive bool, err error) {
	m.mu.Lock()
	p := m.peers[id]
	if alive = p != nil && m.audible(p); alive {
		n = p.Node
	}
	unsure := time.Now().Before(m.trusting) || age(m.renewed) > m.lease/2
	m.mu.Unlock()
	if alive {
		return n, true, nil
	}
	data, revision, err := m.leases.Get(ctx, id)
	var b beat
	switch {
	case err != nil:
		return n, false, fmt.Errorf("read a node's lease: %w", err)
	case revision == 0 && unsure:
		return n, false, errors.New("NATS has been away, and other nodes may yet renew their leases")
	case revision == 0:
		return n, false, nil
	}
	err = json.Unmarshal(data, &b)
	return b.Node, err == nil && !b.Left, err
}

// HasSuccessor is as package world describes it.
func (m *Member) HasSuccessor() bool {
	m.mu.Lock()
	defer m.mu.Unlock()
	for _, p := range m.peers {
		if !p.Draining {
			return true
		}
	}
	return false
}

// Departures is as package world describes it.
func (m *Member) Departures() uint64 {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.departures
}

func (m *Member) watchPeers() {
	ticker := time.NewTicker(m.interval() / 2)
	defer ticker.Stop()
	for {
		select {
		case <-m.life.Done():
			return
		case <-ticker.C:
		}
		for _, n := range m.silent() {
			if _, alive, err := m.Lookup(m.life, n.ID); !alive && err == nil {
				m.log.Info().Str("node", n.Name).Msg("a node has gone")
				m.mu.Lock()
				delete(m.peers, n.ID)
				m.departures++
				m.mu.Unlock()
			}
		}
	}
}

func (m *Member) silent() (nodes []world.Node) {
	m.mu.Lock()
	defer m.mu.Unlock()
	for _, p := range m.peers {
		if !m.audible(p) {
			nodes = append(nodes, p.Node)
		}
	}
	return nodes
}

// maxOrigins bounds what a node remembers of those that have come and gone.
const maxOrigins = 4096

// noteOrigin needs mu.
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
