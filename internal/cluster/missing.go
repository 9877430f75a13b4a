package cluster

import (
	"cmp"
	"slices"
	"time"
)

// A lost node is remembered for lostTime, unless there are more than maxLost or a node of its name comes back.
const (
	lostTime = 10 * time.Minute
	maxLost  = 64
)

// MissingNode is a node that is no longer heard from, and did not say that it was leaving. Its load is the last that it announced.
type MissingNode struct {
	Node
	Silence time.Duration
	// Lost says that its lease has ended. Until then it may still have rooms and players.
	Lost bool
}

// MissingNodes returns those that Nodes leaves out and an operator should know of, in order of name.
func (c *Router) MissingNodes() (missing []MissingNode) {
	m := c.member
	m.mu.Lock()
	defer m.mu.Unlock()
	now := m.Scheduler.Elapsed()
	for _, p := range m.peers {
		if !m.isHeard(p) && !p.left {
			missing = append(missing, MissingNode{Node: p.Node, Silence: now - p.heardAt})
		}
	}
	for _, p := range m.lost {
		if silence := now - p.heardAt; silence < lostTime {
			missing = append(missing, MissingNode{Node: p.Node, Silence: silence, Lost: true})
		}
	}
	slices.SortFunc(missing, func(a, b MissingNode) int { return cmp.Compare(a.Name+a.ID, b.Name+b.ID) })
	return missing
}

// Isolated reports whether this node has missed so many renewals that the others take it for silent. Its lease may not have ended yet.
func (c *Router) Isolated() bool {
	m := c.member
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.link != nil && m.leaseAge() >= missedRenewals*m.renewalInterval()
}

// noteLost is told of a peer whose lease has ended. The caller must hold m.mu.
func (m *Member) noteLost(p *peer) {
	if p.left || p.Name == m.self.Name {
		return
	}
	m.lost = append(m.lost[max(0, len(m.lost)+1-maxLost):], *p)
}

// forgetLost is told the name of each node that is heard. The caller must hold m.mu.
func (m *Member) forgetLost(name string) {
	m.lost = slices.DeleteFunc(m.lost, func(p peer) bool { return p.Name == name })
}
