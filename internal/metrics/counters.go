// Package metrics has what the server counts with: counters by code, for refusals and drops, and histograms of durations.
package metrics

import (
	"maps"
	"sync"
)

// Counters is safe for concurrent use, and its zero value is ready. Codes must
// come from a fixed set, never from a client or from game code.
type Counters struct {
	mu     sync.Mutex
	counts map[string]uint64
}

// Add counts one.
func (c *Counters) Add(code string) { c.AddN(code, 1) }

// AddN counts several.
func (c *Counters) AddN(code string, n int) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.counts == nil {
		c.counts = map[string]uint64{}
	}
	c.counts[code] += uint64(n)
}

// Snapshot returns a copy of the counts.
func (c *Counters) Snapshot() map[string]uint64 {
	c.mu.Lock()
	defer c.mu.Unlock()
	counts := make(map[string]uint64, len(c.counts))
	maps.Copy(counts, c.counts)
	return counts
}
