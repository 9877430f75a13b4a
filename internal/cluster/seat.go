package cluster

import (
	"context"

	"github.com/vicinity-runtime/vicinity/internal/live"
	"github.com/vicinity-runtime/vicinity/internal/persist"
	"github.com/vicinity-runtime/vicinity/internal/wire"
	"github.com/vicinity-runtime/vicinity/room"
)

// Seat is a place in a room, as the holder of the player's connection sees it. Its methods wait for the room.
type Seat struct {
	// Seat and room are set for a seat on this node, and node, ticket and roomID for one that is reserved on another.
	*live.Seat
	room   *persist.Room
	node   Node
	ticket string
	roomID string
	router *Router
	// companions are the seats that were reserved with this one, in the order of Join.Companions.
	companions []*Seat
}

// Remote reports whether the seat is reserved at another node, so that Send and Leave are all that can be done with it.
func (s *Seat) Remote() bool { return s.Seat == nil }

// RoomInfo describes the room of a seat on this node.
func (s *Seat) RoomInfo() *room.Info { return s.room.Info() }

// Take loads the player's record, runs the join hook, and attaches a connection. With none, the seat waits for one.
func (s *Seat) Take(o room.Occupant, pass wire.Pass, a *room.Attachment) error {
	load := func(*room.Driver, *room.Player) error { return nil }
	if s.room.Spec.Config.Persistent {
		var err error
		if load, err = s.room.Acquire(s.router.rt.Life, pass.Player); err != nil {
			s.Seat.Leave(room.AsError(err))
			return s.router.hideCause(err)
		}
	}
	return s.Seat.Take(o, pass, a, load)
}

// Send has a remote seat taken, and returns the URL at which the player can then resume.
func (s *Seat) Send(pass wire.Pass) (url string, err error) {
	c := s.router
	_, err = methodTake.call(c.rt.Life, c, s.node.ID, takeRequest{s.ticket, pass})
	if live.IsTemporary(err) {
		c.dismiss(pass, &room.Error{Code: wire.Expired, Message: "the player was not sent on"})
		return "", c.rt.Final(err)
	}
	if err == nil {
		c.rt.Counts.Add("redirects")
	}
	return s.node.URL, err
}

// Leave frees the seat, wherever its room has gone meanwhile. A remote reservation runs out by itself.
func (s *Seat) Leave(reason *room.Error) {
	if s.Remote() {
		return
	}
	if pass := s.Seat.Leave(reason); pass != nil {
		s.router.dismiss(*pass, reason)
	}
}

// Lobby is the gateway, as the router needs it: it holds this node's connections, and the seats whose
// clients have yet to come. It has nothing to do with a room that a game may call its lobby.
type Lobby interface {
	// Bind gives the lobby its router, before any other method is called.
	Bind(*Router)
	// Receive takes a reserved seat for a player whose client is about to come.
	Receive(ctx context.Context, pass wire.Pass, reserved *Seat) error
	// Adopt holds a seat of a room that has moved here. It runs on the room's goroutine, and must not block.
	Adopt(pass wire.Pass, taken *Seat) room.Occupant
	// Holds reports whether the player can resume here with the secret.
	Holds(pass wire.Pass) bool
	// Evict ends the player's login here, unless it is the later one.
	Evict(ctx context.Context, pass wire.Pass) (Eviction, error)
	// Dismiss frees the seat of a pass, if it is here.
	Dismiss(ctx context.Context, pass wire.Pass, reason *room.Error) error
	// Suspend closes every connection and leaves the seats as they are. It returns once no player is changing seats, or ctx has ended.
	Suspend(ctx context.Context)
}

// SetLobby lets other nodes send players here, and starts the rooms that have thawed. It ignores nil, which a program of the first release may pass.
func (c *Router) SetLobby(l Lobby) {
	if l != nil {
		l.Bind(c)
		c.lobby.Store(&l)
		c.resumeFrozen(l)
	}
}

func (c *Router) readyLobby() (Lobby, error) {
	if l := c.lobby.Load(); l != nil {
		return *l, nil
	}
	return nil, live.Temporary("the node is starting")
}

type (
	takeRequest struct {
		Ticket string    `json:"ticket"`
		Pass   wire.Pass `json:"pass"`
	}
	passRequest struct {
		Pass   wire.Pass   `json:"pass"`
		Reason *room.Error `json:"reason,omitempty"`
	}
	yesReply struct {
		Yes bool `json:"yes,omitempty"`
	}
)

func (c *Router) serveTake(ctx context.Context, q takeRequest) (none, error) {
	seat := c.redeem(q.Ticket)
	if seat == nil {
		return none{}, live.Temporary("the reserved seat was not taken in time")
	}
	// No ticket is issued before there is a lobby.
	return none{}, (*c.lobby.Load()).Receive(ctx, q.Pass, seat)
}

// dismiss frees the seat of a pass on whichever other node it is.
func (c *Router) dismiss(pass wire.Pass, reason *room.Error) {
	methodDismiss.callOthers(c.rt.Life, c, passRequest{pass, reason})
}

func (c *Router) serveDismiss(ctx context.Context, q passRequest) (none, error) {
	lobby, err := c.readyLobby()
	if err != nil || q.Reason == nil {
		return none{}, err
	}
	return none{}, lobby.Dismiss(ctx, q.Pass, q.Reason)
}

// URLs returns some of the nodes that a client could use instead of this one.
func (c *Router) URLs() (urls []string) {
	const most = 8
	others := c.member.others()
	for _, n := range others[:min(most, len(others))] {
		urls = append(urls, n.URL)
	}
	return urls
}
