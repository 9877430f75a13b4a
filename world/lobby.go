package world

import (
	"context"
	"crypto/rand"
	"time"

	"github.com/vicinity-runtime/vicinity/internal/wire"
	"github.com/vicinity-runtime/vicinity/room"
)

// reception is whoever holds this node's connections, as other nodes need it. No method may block.
type reception interface {
	// Receive takes a reserved seat for a player whose client is about to come.
	Receive(pass wire.Pass, reserved *Seat, done func(error))
	// Adopt holds a seat of a room that has moved here.
	Adopt(pass wire.Pass, taken *Seat) room.Occupant
	// Holds reports whether the player can resume here with the secret.
	Holds(pass wire.Pass) bool
	// Evict ends the player's login here, unless it is the later one.
	Evict(pass wire.Pass, done func(later bool))
	// Dismiss frees the seat of a pass, if it is here.
	Dismiss(pass wire.Pass, reason *room.Error, done func())
}

// otherNodes is what a reception needs of them.
type otherNodes struct{ w *VirtualWorld }

// SetLobby lets other nodes send players here. It is plumbing, and returns nil if the world is no cluster.
func (w *VirtualWorld) SetLobby(l reception) *otherNodes {
	if w.cluster == nil {
		return nil
	}
	w.lobby.Store(&l)
	return &otherNodes{w}
}

// Locate waits to hear at which URL a player can resume, if at any.
func (n *otherNodes) Locate(pass wire.Pass) string {
	for _, a := range n.w.askAll(n.w.life, methodHolds, request{Pass: pass}) {
		if a.Yes {
			n.w.counts.Add("redirects")
			return a.from.URL
		}
	}
	return ""
}

// LogIn ends a player's earlier logins on other nodes. done is told if there is a later one.
func (n *otherNodes) LogIn(pass wire.Pass, done func(superseded bool)) {
	n.w.startTask(func() {
		superseded := false
		for _, a := range n.w.askAll(n.w.life, methodEvict, request{Pass: pass}) {
			superseded = superseded || a.Yes
		}
		done(superseded)
	})
}

// URLs returns some of the nodes that a client could use instead of this one.
func (n *otherNodes) URLs() (urls []string) {
	const most = 8
	for _, peer := range n.w.peers() {
		if len(urls) < most {
			urls = append(urls, peer.URL)
		}
	}
	return urls
}

type remoteSeat struct {
	world  *VirtualWorld
	node   Node
	ticket string
}

// Remote reports whether the seat is reserved at another node, so that Send is all that can be done with it.
func (s *Seat) Remote() bool { return s.remote != nil }

// Send has a remote seat taken. done gets the URL at which the player can then resume.
func (s *Seat) Send(pass wire.Pass, done func(url string, err error)) {
	r, w := s.remote, s.remote.world
	w.startTask(func() {
		_, err := w.call(w.life, r.node.ID, methodTake, request{Ticket: r.ticket, Pass: pass})
		if err == nil {
			w.counts.Add("redirects")
		} else if is(err, codeRetry) {
			err = w.refuse(wire.RoomUnavailable, "%s", room.AsError(err).Message)
			w.askAll(w.life, methodDismiss, request{Pass: pass, Reason: &room.Error{Code: wire.Expired, Message: "the player was not sent on"}})
		}
		done(r.node.URL, err)
	})
}

// ticket is a seat that is reserved for another node's player.
type ticket struct {
	seat   *Seat
	expiry *time.Timer
}

func (w *VirtualWorld) issue(seat *Seat) string {
	id := rand.Text()
	w.mu.Lock()
	defer w.mu.Unlock()
	w.tickets[id] = &ticket{seat, time.AfterFunc(2*callTime, func() {
		if w.redeem(id) != nil {
			seat.Leave(&room.Error{Code: wire.Expired}, func() {})
		}
	})}
	return id
}

func (w *VirtualWorld) redeem(id string) *Seat {
	w.mu.Lock()
	defer w.mu.Unlock()
	t := w.tickets[id]
	if t == nil {
		return nil
	}
	delete(w.tickets, id)
	t.expiry.Stop()
	return t.seat
}

func (w *VirtualWorld) serveSeat(ctx context.Context, lobby reception, method string, q *request) (a answer, err error) {
	result := make(chan answer, 1)
	switch {
	case method == methodMatch && q.Applicant != nil:
		return answer{Match: w.bestMatch(q.Applicant)}, nil
	case method == methodReserve && q.Applicant != nil:
		seat, err := w.reserveHere(ctx, *q.Applicant)
		if err == nil {
			a.Ticket = w.issue(seat)
		}
		return a, err
	case method == methodHolds:
		return answer{Yes: lobby.Holds(q.Pass)}, nil
	case method == methodTake:
		seat := w.redeem(q.Ticket)
		if seat == nil {
			return a, retryf("the reserved seat was not taken in time")
		}
		lobby.Receive(q.Pass, seat, func(err error) { result <- answer{Error: room.AsError(err)} })
	case method == methodEvict:
		lobby.Evict(q.Pass, func(later bool) { result <- answer{Yes: later} })
	case method == methodDismiss && q.Reason != nil:
		lobby.Dismiss(q.Pass, q.Reason, func() { result <- answer{} })
	default:
		return a, unknownMethod(method)
	}
	select {
	case a = <-result:
		if a.Error != nil {
			err = a.Error
		}
		return a, err
	case <-ctx.Done():
		return a, retryf("the node is too busy")
	}
}
