package gateway

import (
	"slices"

	"github.com/vicinity-runtime/vicinity/internal/wire"
	"github.com/vicinity-runtime/vicinity/room"
)

// This file makes the lobby a bans.Logins. Joins are checked in cluster.Router.Reserve, and relayed messages in the room.

func (l lobby) AddressOf(player string) string {
	l.mu.Lock()
	defer l.mu.Unlock()
	if s := l.sessions[player]; s != nil {
		return s.loginAddress
	}
	return ""
}

func (l lobby) EnforceBans() {
	l.mu.Lock()
	defer l.mu.Unlock()
	var banned []string
	for id, s := range l.sessions {
		if l.router.Bans.IsBannedAnywhere(id, s.loginAddress) {
			banned = append(banned, id)
		}
	}
	slices.Sort(banned)
	for _, id := range banned {
		l.sessions[id].checkBansLater()
	}
}

// logInUnlessBanned is logIn with the bans checked. It runs on the connection's goroutine.
func (g *Gateway) logInUnlessBanned(c *Connection, identity room.Identity, h wire.Hello) error {
	err := g.router.Bans.CheckBan(identity.ID, c.hooks.Address, "")
	if err != nil {
		c.closeAsBanned(room.AsError(err))
	} else {
		err = g.logIn(c, identity, h)
	}

	// A ban may have arrived while the login, or its seat from another node, was on the way.
	g.mu.Lock()
	defer g.mu.Unlock()
	s := g.sessions[identity.ID]
	if s == nil {
		return err
	}
	if err == nil || h.Resume != nil && s.holds(h.Resume.Secret) {
		s.loginAddress = c.hooks.Address
	}
	if g.router.Bans.IsBannedAnywhere(s.id, s.loginAddress) {
		s.checkBansLater()
	}
	return err
}

// checkBansLater adds a step, unless one is waiting already. The caller must hold the gateway's mu.
func (s *session) checkBansLater() {
	if !s.banCheckWaiting {
		s.banCheckWaiting = true
		s.addStep(s.enforceBans)
	}
}

// enforceBans ends a login that is banned from the world, or a seat that is banned from its room type.
func (s *session) enforceBans() {
	g := s.gateway
	g.mu.Lock()
	s.banCheckWaiting = false
	address := s.loginAddress
	g.mu.Unlock()
	if ban := room.AsError(g.router.Bans.CheckBan(s.id, address, "")); ban != nil {
		s.vacate(ban)
		if s.conn != nil {
			s.conn.closeAsBanned(ban)
			s.conn = nil
		}
		return
	}
	if s.seat == nil {
		return
	}
	if ban := room.AsError(g.router.Bans.CheckSeat(s.id, address, s.seat.RoomInfo().Type)); ban != nil {
		// Seat.Left does the rest, as it does after a kick.
		s.seat.Leave(ban)
	}
}

// closeAsBanned sends the reason ahead, since a close frame has room for only its start.
func (c *Connection) closeAsBanned(ban *room.Error) {
	c.gateway.refusals.Add(wire.Banned)
	if c.features.Has(wire.FeatureClosing) {
		c.send(wire.TypeClosing, 0, wire.Problem(*ban))
	}
	c.close(ban)
}
