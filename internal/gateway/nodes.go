package gateway

import (
	"context"
	"crypto/subtle"
	"slices"
	"time"

	"github.com/vicinity-runtime/vicinity/internal/cluster"
	"github.com/vicinity-runtime/vicinity/internal/live"
	"github.com/vicinity-runtime/vicinity/internal/wire"
	"github.com/vicinity-runtime/vicinity/room"
)

// This file is a player's way from node to node. The session's secret goes ahead with the seat, so arriving is a resume.

// holds reports whether a secret is that of the latest login, and that is still on this node. s may be nil.
// The caller must hold the gateway's mu.
func (s *session) holds(secret string) bool {
	return s != nil && !s.away && subtle.ConstantTimeCompare([]byte(s.secret), []byte(secret)) == 1
}

// pass identifies the login and seat that the running step acts for. Only that step may call it.
func (s *session) pass() wire.Pass {
	return wire.Pass{Player: s.id, Secret: s.activeSecret, Seat: s.seats, Since: s.activeSince}
}

// redirect tells the client of another node, and returns the reason with which to close the connection.
func (c *Connection) redirect(url string, ref uint64) error {
	if url != "" {
		c.send(wire.TypeRedirect, ref, wire.Redirect{URL: url})
	}
	return room.Errorf(wire.Redirected, "the seat is on another node")
}

// freshNodes returns the other nodes if the client has yet to hear of them. It runs on the connection's goroutine.
func (c *Connection) freshNodes() []string {
	const interval = 5 * time.Second
	g := c.gateway
	if g.options.Now().Sub(c.nodesAt) < interval {
		return nil
	}
	told := c.nodes
	c.nodes, c.nodesAt = g.router.URLs(), g.options.Now()
	if slices.Equal(told, c.nodes) {
		return nil
	}
	return c.nodes
}

// locate waits to hear which other node holds a secret, and returns its URL or "".
func (g *Gateway) locate(pass wire.Pass) string {
	if len(pass.Secret) > maxSecretSize {
		return ""
	}
	return g.router.Locate(pass)
}

// answerUnknownResume answers a resume whose secret is not known here. It runs on the connection's goroutine.
func (g *Gateway) answerUnknownResume(c *Connection, pass wire.Pass) error {
	if url := g.locate(pass); url != "" {
		return c.redirect(url, 0)
	}
	if g.isReplacedElsewhere(pass) {
		return g.refuseAsReplaced()
	}
	return g.refuse(wire.ResumeFailed, "no seat is held for that secret")
}

// isReplacedElsewhere waits to hear whether another node has a later login than that of a secret.
// A client that was told only that its resume has failed would log in afresh, and might displace that one.
func (g *Gateway) isReplacedElsewhere(pass wire.Pass) bool {
	since, known := loginTime(pass.Secret)
	if !known || len(pass.Secret) > maxSecretSize {
		return false
	}
	pass.Since = min(since, g.wallClock().UnixNano())
	return g.router.LogIn(pass)
}

// redirect sends the client to the node that now has its seat.
func (s *session) redirect(url string, ref uint64) {
	s.gateway.mu.Lock()
	// A login that waits behind this step has a secret of its own.
	s.away = s.secret == s.activeSecret
	s.gateway.mu.Unlock()
	s.gateway.router.Exchange.Depart(s.pass(), url)
	if s.conn != nil {
		s.conn.close(s.conn.redirect(url, ref))
	}
	s.conn, s.seat, s.sentTo = nil, nil, url
}

// takeRemote has another node take a reserved seat, and then sends the client there.
func (s *session) takeRemote(reserved *cluster.Seat, ref uint64) (err error) {
	send := s.gateway.router.Exchange.Track(func() {
		var url string
		url, err = reserved.Send(s.pass())
		if err == nil {
			s.redirect(url, ref)
		}
	})
	send()
	return err
}

// evictElsewhere ends the player's earlier logins on other nodes or, if there is a later one, this connection.
func (s *session) evictElsewhere() {
	s.gateway.router.Exchange.Begin(s.pass())
	if s.gateway.router.LogIn(s.pass()) {
		s.conn.close(replaced())
		s.conn = nil
	}
}

// lobby is the gateway as other nodes see it. It is a cluster.Lobby.
type lobby struct{ *Gateway }

// arrive runs a step once the session is that of a pass, and has neither connection nor seat.
// If the player has logged in since the pass was made, it frees the seat that has arrived instead.
func (l lobby) arrive(pass wire.Pass, arrived *seat, step func(s *session)) (accepted bool) {
	l.mu.Lock()
	defer l.mu.Unlock()
	s := l.sessions[pass.Player]
	if s == nil {
		s = &session{gateway: l.Gateway, id: pass.Player}
	}
	arrived.session = s
	elsewhere, heard := l.remoteLogins[pass.Player]
	replacedElsewhere := heard && elsewhere.Secret != pass.Secret && isLater(elsewhere, pass)
	if s.isLaterThan(pass) || replacedElsewhere {
		l.scheduler.Go(func() { arrived.Leave(replaced()) })
		return false
	}
	l.sessions[s.id] = s
	reason := replaced()
	if s.secret == pass.Secret {
		reason = &room.Error{Code: wire.Redirected, Message: "the seat has come back to this node"}
	}
	s.secret, s.since, s.away = pass.Secret, pass.Since, false
	s.arriving = arrived
	s.addStep(func() {
		if !s.beginArrival(arrived) {
			return
		}
		s.activeSecret, s.activeSince, s.seats, s.sentTo = pass.Secret, pass.Since, pass.Seat, ""
		l.router.Exchange.Arrive(pass)
		s.evict(reason)
		step(s)
	})
	return true
}

// beginArrival reports whether a seat that has arrived is still wanted.
func (s *session) beginArrival(arrived *seat) bool {
	s.gateway.mu.Lock()
	defer s.gateway.mu.Unlock()
	if s.arriving == arrived {
		s.arriving = nil
	}
	if arrived.dismissed {
		return false
	}
	s.away = false
	return true
}

// cancelArrival keeps the session from taking a seat that has arrived with its room and still waits for its step.
// It returns that seat for the caller to free, or nil if there is none. The caller must hold the gateway's mu.
func (s *session) cancelArrival(secret string, number uint64) *seat {
	if s == nil || s.arriving == nil || s.arriving.adopted == nil {
		return nil
	}
	// The session's own secret may be that of a later login by now.
	if s.arriving.adopted.Secret != secret || s.arriving.number != number {
		return nil
	}
	s.arriving.dismissed = true
	return s.arriving
}

// dismissArriving frees the seat that cancelArrival finds, if any.
func (s *session) dismissArriving(secret string, number uint64, reason *room.Error) {
	s.gateway.mu.Lock()
	arriving := s.cancelArrival(secret, number)
	s.gateway.mu.Unlock()
	if arriving != nil {
		arriving.Leave(reason)
	}
}

// evict frees the seat and closes the connection.
func (s *session) evict(reason *room.Error) {
	s.vacate(replaced())
	if s.conn != nil {
		s.conn.close(reason)
		s.conn = nil
	}
}

// await waits for a step to say that it has done what another node asked.
func (l lobby) await(ctx context.Context, done <-chan struct{}) error {
	if l.scheduler.Wait(ctx, done) != nil {
		return live.Temporary("the node is too busy")
	}
	return nil
}

func (l lobby) Receive(ctx context.Context, pass wire.Pass, reserved *cluster.Seat) error {
	taken := &seat{Seat: reserved, number: pass.Seat}
	var failure error
	done := make(chan struct{})
	accepted := l.arrive(pass, taken, func(s *session) {
		err := taken.Take(taken, pass, nil)
		onward := taken.transferFromClosedRoom(err)
		if onward == nil {
			failure = err
		}
		close(done)
		if err == nil {
			s.seat = taken
		} else if onward != nil {
			// The client's resume waits for this step, and finds the next seat or hears that there is none.
			_ = onward(0)
		}
	})
	if !accepted {
		return replaced()
	}
	if err := l.await(ctx, done); err != nil {
		return err
	}
	return failure
}

func (l lobby) Adopt(pass wire.Pass, taken *cluster.Seat) room.Occupant {
	adopted := &seat{Seat: taken, number: pass.Seat, adopted: &pass}
	l.arrive(pass, adopted, func(s *session) { s.seat = adopted })
	return adopted
}

func (l lobby) Holds(pass wire.Pass) bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.sessions[pass.Player].holds(pass.Secret)
}

func (l lobby) Evict(ctx context.Context, pass wire.Pass) (cluster.Eviction, error) {
	l.mu.Lock()
	l.noteRemoteLogin(pass)
	s := l.sessions[pass.Player]
	switch {
	case s == nil || s.away || s.secret == pass.Secret:
		l.mu.Unlock()
		return cluster.NotHere, nil
	case s.isLaterThan(pass):
		l.mu.Unlock()
		return cluster.Later, nil
	}
	s.away = true
	outcome, done := cluster.NotHere, make(chan struct{})
	s.addStep(func() {
		if s.conn != nil || s.seat != nil {
			outcome = cluster.Evicted
		}
		s.evict(replaced())
		s.reportPresence()
		close(done)
	})
	l.mu.Unlock()
	if err := l.await(ctx, done); err != nil {
		return cluster.NotHere, err
	}
	return outcome, nil
}

func (l lobby) Dismiss(ctx context.Context, pass wire.Pass, reason *room.Error) error {
	l.mu.Lock()
	s := l.sessions[pass.Player]
	if arriving := s.cancelArrival(pass.Secret, pass.Seat); arriving != nil {
		// This cannot be a step: if the room has moved away and back, the running step is the one that needs the seat freed.
		l.mu.Unlock()
		arriving.Leave(reason)
		return nil
	}
	if !s.holds(pass.Secret) {
		l.mu.Unlock()
		return nil
	}
	done := make(chan struct{})
	s.addStep(func() {
		if s.seat != nil && s.seat.number == pass.Seat {
			s.vacate(reason)
		}
		close(done)
	})
	l.mu.Unlock()
	return l.await(ctx, done)
}
