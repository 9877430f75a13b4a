package gateway

import (
	"sync/atomic"

	"github.com/vicinity-runtime/vicinity/internal/wire"
	"github.com/vicinity-runtime/vicinity/room"
)

// maxSteps is where a session refuses its client's requests. It gets there only if a group is stuck.
const maxSteps = 32

// session is one player in the world: at most one connection and at most one seat. Whatever
// changes those is a step, and steps run one at a time, on a goroutine that the session has while it has
// steps. A step may wait for several rooms and nodes, yet sees no join, drop, kick or second login until it has ended.
type session struct {
	gateway *Gateway
	id      string

	// joinSeq counts joins and logins. A join that is still waiting when another of either comes is
	// not carried out, so a burst of them cannot keep the player passing through rooms.
	joinSeq atomic.Uint64

	// Under the gateway's mu. The running step is the first.
	steps []func()
	// secret and since are those of the latest login.
	secret string
	since  int64
	// away says that the seat of this secret has gone to another node.
	away bool
	// arriving is a seat that has come from another node, until the step that takes it in begins.
	arriving *seat
	// loginAddress is that of the latest hello, for bans. banCheckWaiting says that a step will look for one.
	loginAddress    string
	banCheckWaiting bool

	// These belong to the running step.
	conn *Connection
	seat *seat
	// seats counts those that the player has had, and so numbers the latest.
	seats uint64
	// activeSecret and activeSince are those of the login that the running step acts for. A later login may be waiting behind it.
	activeSecret string
	activeSince  int64
	// address is that of the latest connection.
	address string
	// sentTo is where the player went, until it has a seat here or logs in again.
	sentTo string
	// stranded is a transfer that has freed the old seat, and is waiting to be tried again.
	stranded *room.Applicant
	// release ends the count of a held seat against the address that it was last connected from.
	release func()
}

func (s *session) refuseAsOverloaded() error {
	return s.gateway.refuse(wire.Overloaded, "the player has %d requests waiting", maxSteps)
}

// request adds a step that a client has asked for, unless too many are waiting.
func (s *session) request(step func()) error {
	s.gateway.mu.Lock()
	defer s.gateway.mu.Unlock()
	if len(s.steps) >= maxSteps {
		return s.refuseAsOverloaded()
	}
	s.addStep(step)
	return nil
}

func (s *session) enqueue(step func()) {
	s.gateway.mu.Lock()
	defer s.gateway.mu.Unlock()
	s.addStep(step)
}

// addStep starts the session's goroutine if it has none. The caller must hold the gateway's mu.
func (s *session) addStep(step func()) {
	s.steps = append(s.steps, step)
	if len(s.steps) == 1 {
		s.gateway.scheduler.Go(func() { s.run(step) })
	}
}

func (s *session) run(step func()) {
	for step != nil {
		step()
		s.reportPresence()
		if s.conn != nil && s.seat == nil {
			s.conn.link.Store(nil) // A join that has failed leaves one behind.
		}
		if s.release != nil && (s.conn != nil || s.seat == nil) {
			s.release()
			s.release = nil
		}
		step = s.nextStep()
	}
}

// nextStep ends the running step. A session with nothing left is forgotten.
func (s *session) nextStep() func() {
	g := s.gateway
	g.mu.Lock()
	defer g.mu.Unlock()
	s.steps = s.steps[1:]
	if len(s.steps) > 0 {
		return s.steps[0]
	}
	s.steps = nil
	if s.conn == nil && s.seat == nil && g.sessions[s.id] == s {
		delete(g.sessions, s.id)
	}
	return nil
}
