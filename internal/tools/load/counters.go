package load

import (
	"errors"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/vicinity-runtime/vicinity/internal/wire"
	"github.com/vicinity-runtime/vicinity/room"
)

const (
	// maxAge is in milliseconds. Older poses count as that old.
	maxAge = 10000
	// maxProblems bounds the kinds of problem kept apart, since the server chooses the codes.
	maxProblems = 32
)

// counters is what all bots count. Every figure only grows.
type counters struct {
	joined, failed, dropped     atomic.Int64
	snapshots, updates, reports atomic.Uint64
	payloadDown, payloadUp      atomic.Uint64
	// Of the entities seen in surveys, some were timely, and of the near ones some were current.
	seen, timely, near, current atomic.Uint64

	// Of the members of crowds that were refreshed, some were so on time.
	crowdRefreshed, crowdTimely atomic.Uint64

	buffers  sync.Pool // of *[]wire.Update
	sections sync.Pool // of *[]wire.CrowdSection

	mu       sync.Mutex
	ages     histogram
	problems []Problem
}

// histogram counts by the millisecond.
type histogram [maxAge + 1]uint32

// Problem is one kind of thing that went wrong.
type Problem struct {
	// Stage is "join", "drop", "webrtc", "ping", "input" or "correction".
	Stage string `json:"stage"`
	Code  string `json:"code"`
	// Message is that of the first.
	Message string `json:"message"`
	Count   int    `json:"count"`
}

func (c *counters) scratch() *[]wire.Update {
	if updates, ok := c.buffers.Get().(*[]wire.Update); ok {
		return updates
	}
	return new([]wire.Update)
}

func (c *counters) note(stage string, err error) {
	p := Problem{Stage: stage, Code: "network", Message: err.Error()}
	if named, ok := errors.AsType[*room.Error](err); ok {
		p.Code, p.Message = named.Code, named.Message
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	same := func(q Problem) bool { return q.Stage == p.Stage && q.Code == p.Code }
	if len(c.problems) >= maxProblems && !slices.ContainsFunc(c.problems, same) {
		p.Code = "other"
	}
	i := slices.IndexFunc(c.problems, same)
	if i < 0 {
		i, c.problems = len(c.problems), append(c.problems, p)
	}
	c.problems[i].Count++
}

func (c *counters) noteAge(age time.Duration) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.ages[min(max(age.Milliseconds(), 0), maxAge)]++
}

// percentile is over what h has gained on an earlier copy. It is 0 if that is nothing.
func (h *histogram) percentile(earlier *histogram, percent uint64) int {
	var total, below uint64
	for ms := range h {
		total += uint64(h[ms] - earlier[ms])
	}
	for ms := range h {
		if below += uint64(h[ms] - earlier[ms]); below*100 >= total*percent {
			return ms
		}
	}
	return maxAge
}
