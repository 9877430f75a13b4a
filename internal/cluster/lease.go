package cluster

import (
	"context"
	"encoding/json"
	"time"

	"github.com/vicinity-runtime/vicinity/internal/config"
	"github.com/vicinity-runtime/vicinity/world"
)

// beat is the value of a lease.
type beat struct {
	world.Node
	Left bool `json:"left,omitempty"`
}

func encode(b beat) []byte {
	data, _ := json.Marshal(b) // It has only strings and numbers.
	return data
}

func (m *Member) interval() time.Duration { return min(time.Second, m.lease/5) }

// LeaseTime is as package world describes it.
func (m *Member) LeaseTime() time.Duration { return m.lease }

// age goes by both clocks, since the monotonic one stops while a machine is suspended.
func age(t time.Time) time.Duration { return max(time.Since(t), time.Since(t.Round(0))) }

// Lease is as package world describes it.
func (m *Member) Lease() (term uint64, held bool) {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.term, age(m.renewed) < m.lease
}

// Announce is as package world describes it.
func (m *Member) Announce() {
	select {
	case m.hurry <- struct{}{}:
	default:
	}
}

func (m *Member) firstLease() error {
	ctx, cancel := context.WithTimeout(m.life, max(m.lease, config.DefaultLease))
	defer cancel()
	for {
		err := m.renew()
		if err == nil {
			err = m.readPeers(ctx)
		}
		if err == nil || ctx.Err() != nil {
			return err
		}
		time.Sleep(m.interval())
	}
}

func (m *Member) keepLease() {
	ticker := time.NewTicker(m.interval())
	defer ticker.Stop()
	for failing := false; ; {
		select {
		case <-m.life.Done():
			return
		case <-ticker.C:
		case <-m.hurry:
		}
		err := m.renew()
		if err != nil && !failing && m.life.Err() == nil {
			m.log.Warn().Err(err).Msg("cannot renew the lease; trying again")
		}
		failing = err != nil
	}
}

func (m *Member) renew() error {
	self := m.Nodes()[0]
	m.report(&self)
	m.mu.Lock()
	m.self = self
	m.mu.Unlock()

	sent := time.Now()
	ctx, cancel := context.WithTimeout(m.life, 2*m.interval())
	defer cancel()
	if _, err := m.leases.Set(ctx, m.id, encode(beat{Node: self})); err != nil {
		return err
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	gap := age(m.renewed)
	if gap > m.lease/2 && m.term > 0 {
		m.trusting = time.Now().Add(m.lease / 3)
	}
	if m.renewed = sent; gap >= m.lease {
		m.term++
	}
	return nil
}
