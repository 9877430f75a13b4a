package gateway

import (
	"cmp"
	"crypto/rand"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/vicinity-runtime/vicinity/internal/wire"
	"github.com/vicinity-runtime/vicinity/room"
)

// A login begins when a player connects on purpose, and lasts through that client's automatic reconnections.
// Of two logins of one player, the later stays. A secret says when its login began, so the order
// is known to every node, and after a restart.

// maxSecretSize is far above the size of any secret or feed id that a server gives out. A longer one is not passed to other nodes.
const maxSecretSize = 256

// newSecret returns the secret of a login that began at since. Of two secrets of one login, the later sorts last.
func newSecret(since int64, now time.Time) string {
	return fmt.Sprintf("%016x.%016x.%s", since, now.UnixNano(), rand.Text())
}

// loginTime returns when a secret's login began. The secrets of the first release do not say.
func loginTime(secret string) (since int64, known bool) {
	digits, _, found := strings.Cut(secret, ".")
	value, err := strconv.ParseUint(digits, 16, 63)
	return int64(value), found && err == nil
}

// isLaterThan reports whether the session's login takes precedence over a pass. The caller must hold the gateway's mu.
func (s *session) isLaterThan(pass wire.Pass) bool {
	return isLater(wire.Pass{Secret: s.secret, Since: s.since}, pass)
}

func isLater(a, b wire.Pass) bool {
	return cmp.Or(cmp.Compare(a.Since, b.Since), cmp.Compare(a.Secret, b.Secret)) > 0
}

const (
	// remoteLoginTime is longer than a join or a move that is under way may take to bring its seat.
	remoteLoginTime = 30 * time.Second
	maxRemoteLogins = 1 << 16
)

// noteRemoteLogin remembers a login at another node for a while, since a seat of the login that it replaces may be on its way
// here. It keeps the one that it heard of last, so that a node whose clock is behind shuts nobody out. The caller must hold mu.
func (g *Gateway) noteRemoteLogin(pass wire.Pass) {
	delete(g.remoteLogins, pass.Player)
	if len(g.remoteLogins) >= maxRemoteLogins {
		return
	}
	g.remoteLogins[pass.Player] = pass
	g.scheduler.After(remoteLoginTime, func() {
		g.mu.Lock()
		defer g.mu.Unlock()
		if g.remoteLogins[pass.Player] == pass {
			delete(g.remoteLogins, pass.Player)
		}
	})
}

// logIn gives a connection to its player's session. It runs on the connection's goroutine.
func (g *Gateway) logIn(c *Connection, identity room.Identity, h wire.Hello) error {
	nodes := c.freshNodes()
	reloaded := wire.Pass{Player: identity.ID, Secret: h.Reload}
	if h.Resume == nil && h.Reload != "" && !(lobby{g}).Holds(reloaded) {
		if url := g.locate(reloaded); url != "" {
			return c.redirect(url, 0)
		}
	}

	g.mu.Lock()
	s := g.findSession(identity.ID, h.Resume)
	since, reconnecting := loginTime(h.Previous)
	if h.Resume != nil {
		since, reconnecting = loginTime(h.Resume.Secret)
	}
	switch {
	case reconnecting && s != nil && s.since > since:
		g.mu.Unlock()
		return g.refuseAsReplaced()
	case h.Resume != nil && !s.holds(h.Resume.Secret):
		g.mu.Unlock()
		return g.answerUnknownResume(c, wire.Pass{Player: identity.ID, Secret: h.Resume.Secret})
	case s == nil:
		s = &session{gateway: g, id: identity.ID}
		g.sessions[s.id] = s
	case len(s.steps) >= maxSteps:
		g.mu.Unlock()
		return s.refuseAsOverloaded()
	}

	// A resume keeps the secret, since its welcome may be lost too. So does a reload, since the seat has it.
	reloading := h.Resume == nil && h.Reload != "" && s.holds(h.Reload)
	if h.Resume == nil && !reloading {
		s.renewSecret(since, reconnecting)
	}
	s.joinSeq.Add(1)
	c.session, c.identity = s, identity
	c.feed = c.newFeedClient(h, reloading)
	c.send(wire.TypeWelcome, 0, wire.Welcome{
		Version: wire.Version, Player: wire.Player{ID: identity.ID, Name: identity.Name}, Resume: s.secret,
		WebRTC: g.options.WebRTC, ICEServers: g.iceServers(identity.ID), MaxMessage: g.options.Room.MessageSize,
		Nodes: nodes, Features: c.features, Voice: c.hasVoice(),
	})
	login := wire.Pass{Secret: s.secret, Since: s.since}
	s.addStep(func() {
		s.activeSecret, s.activeSince = login.Secret, login.Since
		s.connect(c, h.Resume, reloading)
	})
	g.mu.Unlock()
	return nil
}

// renewSecret starts a new login or, for a client that is reconnecting, goes on with the one that began at since.
// The caller must hold the gateway's mu.
func (s *session) renewSecret(since int64, reconnecting bool) {
	g := s.gateway
	now := g.wallClock()
	if reconnecting {
		// The time is the client's word, so it may not lie in the future.
		s.since = max(s.since, min(since, now.UnixNano()))
	} else {
		s.since = max(s.since+1, now.UnixNano())
	}
	s.secret, s.away = newSecret(s.since, now), false
	delete(g.remoteLogins, s.id)
	// From its welcome on, the player must not count as offline.
	g.router.Exchange.Begin(wire.Pass{Player: s.id, Secret: s.secret, Since: s.since})
}

// findSession returns a player's session or nil. One that has been forgotten
// is made again if it owes this resume a farewell. The caller must hold mu.
func (g *Gateway) findSession(player string, resume *wire.Resume) *session {
	if last := g.farewells.find(player, resume); last != nil && g.sessions[player] == nil {
		g.sessions[player] = &session{gateway: g, id: player, secret: last.pass.Secret, since: last.pass.Since, seats: last.pass.Seat}
	}
	return g.sessions[player]
}

func replaced() *room.Error {
	return &room.Error{Code: wire.Replaced, Message: "the player has connected again from elsewhere"}
}

func (g *Gateway) refuseAsReplaced() error {
	g.refusals.Add(wire.Replaced)
	return replaced()
}

func (g *Gateway) iceServers(player string) []wire.ICEServer {
	if !g.options.WebRTC || g.options.ICEServers == nil {
		return nil
	}
	return g.options.ICEServers(player, g.wallClock())
}
