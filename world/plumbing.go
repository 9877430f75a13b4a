package world

import (
	"context"

	"github.com/vicinity-runtime/vicinity/internal/cluster"
	"github.com/vicinity-runtime/vicinity/internal/sched"
	"github.com/vicinity-runtime/vicinity/internal/wire"
	"github.com/vicinity-runtime/vicinity/room"
)

// What is exported only for the runtime takes its internal types under these names.
type (
	membership = cluster.Membership[Node]
	reception  = cluster.Lobby
	otherNodes = cluster.Router
	operator   = cluster.Operator
)

// SetLobby is only for the runtime. It binds the gateway to the world's rooms, and lets other nodes send players to it.
func (w *VirtualWorld) SetLobby(l reception) *otherNodes {
	w.router.SetLobby(l)
	return w.router
}

// SetOperator is only for the admin listener. serve carries out orders on this node, and send brings
// one to the node with an id or, if that is empty, to the node that has a room. serve must have done nothing if it finds no room.
func (w *VirtualWorld) SetOperator(serve operator) (send func(ctx context.Context, node, roomID string, order []byte) ([]byte, error)) {
	w.router.SetOperator(serve)
	return w.router.Order
}

// Reserve is only for the runtime. It finds or creates a room for an applicant and keeps a seat in it.
// done is called once, on another goroutine.
func (w *VirtualWorld) Reserve(a room.Applicant, done func(*Seat, error)) {
	w.rt.Go(func() {
		seat, err := w.router.Reserve(cluster.Join{Applicant: a})
		if err != nil {
			done(nil, err)
			return
		}
		done(&Seat{seat, sched.NewQueue(w.rt)}, nil)
	})
}

// Seat is only for the runtime. It is a reserved or taken place in a room. Its methods
// return at once, take effect in order, and then call done on another goroutine.
type Seat struct {
	seat  *cluster.Seat
	steps *sched.Queue
}

// Remote reports whether the seat is reserved at another node, so that Send is all that can be done with it.
func (s *Seat) Remote() bool { return s.seat.Remote() }

// Take loads the player's record, runs the join hook, and attaches a connection. With none, it waits for one.
func (s *Seat) Take(o room.Occupant, pass wire.Pass, a *room.Attachment, done func(error)) {
	s.steps.Add(func() { done(s.seat.Take(o, pass, a)) })
}

// Send has a remote seat taken. done gets the URL at which the player can then resume.
func (s *Seat) Send(pass wire.Pass, done func(url string, err error)) {
	s.steps.Add(func() { done(s.seat.Send(pass)) })
}

// Attach gives the seat a new connection.
func (s *Seat) Attach(a room.Attachment, done func(error)) {
	s.steps.Add(func() { done(s.seat.Attach(a)) })
}

// Detach holds the seat after its connection has dropped.
func (s *Seat) Detach(done func()) { s.steps.Add(s.seat.Detach, done) }

// Leave frees the seat, wherever its room has gone meanwhile.
func (s *Seat) Leave(reason *room.Error, done func()) {
	s.steps.Add(func() { s.seat.Leave(reason) }, done)
}

// TransferFailed tells the room that the player stays.
func (s *Seat) TransferFailed(reason error, done func()) {
	s.steps.Add(func() { s.seat.TransferFailed(reason) }, done)
}
