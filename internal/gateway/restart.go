package gateway

import (
	"context"
	"time"

	"github.com/vicinity-runtime/vicinity/internal/live"
	"github.com/vicinity-runtime/vicinity/internal/sched"
)

// closeAnswerTime is how long a client has to answer the close at a restart. One that is silent must not prolong everyone's pause.
const closeAnswerTime = 200 * time.Millisecond

// Suspend closes every connection as Close does, but tells no room. Its client has heard of no leave, and so will resume.
func (l lobby) Suspend(ctx context.Context) {
	l.mu.Lock()
	l.suspended = true
	l.mu.Unlock()
	l.Close()
	l.scheduler.After(closeAnswerTime, l.abortConnections)
	for l.hasSteps() {
		if !sched.Sleep(ctx, l.scheduler, live.ShortPause) {
			return
		}
	}
}

// abortConnections drops those that are still closing.
func (g *Gateway) abortConnections() {
	g.mu.Lock()
	closing := g.connectionsInOrder()
	g.mu.Unlock()
	for _, c := range closing {
		if conn, ok := c.conn.(interface{ Abort() }); ok {
			conn.Abort()
		}
	}
}

// hasSteps reports whether any player is changing seats.
func (g *Gateway) hasSteps() bool {
	g.mu.Lock()
	defer g.mu.Unlock()
	for _, s := range g.sessions {
		if len(s.steps) > 0 {
			return true
		}
	}
	return false
}
