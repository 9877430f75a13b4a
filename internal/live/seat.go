package live

import (
	"github.com/vicinity-runtime/vicinity/internal/wire"
	"github.com/vicinity-runtime/vicinity/room"
)

// Seat is a reserved or taken place in a room of this node. Its methods wait for the room's goroutine, which owns its fields.
//
// When the room goes on at another node, the occupant is told Left, and Attach fails, with
// the code "redirected" and that node's URL as the message.
type Seat struct {
	room *Room
	// player is nil if the restore hook kicked the player after a move.
	player   *room.Player
	occupant room.Occupant
	pass     wire.Pass
}

// NewSeat returns the seat of a player whom the room's driver has reserved.
func (r *Room) NewSeat(p *room.Player) *Seat { return &Seat{room: r, player: p} }

// Do runs f on the room's goroutine, and returns its error.
func (s *Seat) Do(f func(*room.Driver, *room.Player) error) (err error) {
	ran := s.room.await(s.room.rt.Life, s.room.Post, func() {
		if s.player == nil {
			err = room.Errorf(wire.Kicked, "the seat did not survive its room's move")
			return
		}
		err = f(s.room.driver, s.player)
	})
	if !ran {
		return ShuttingDown()
	}
	return err
}

// tell is Do for what has no result, and is of no use once the seat or the world has gone.
func (s *Seat) tell(f func(*room.Driver, *room.Player)) {
	_ = s.Do(func(d *room.Driver, p *room.Player) error {
		f(d, p)
		return nil
	})
}

// Take runs prepare and the join hook, and attaches a connection. With none, the seat waits for one.
func (s *Seat) Take(o room.Occupant, pass wire.Pass, a *room.Attachment, prepare func(*room.Driver, *room.Player) error) error {
	return s.Do(func(d *room.Driver, p *room.Player) error {
		if err := prepare(d, p); err != nil {
			d.Leave(p, room.AsError(err))
			return err
		}
		s.occupant, s.pass = o, pass
		if err := d.Seat(p, seatOccupant{s}); err != nil {
			return err
		}
		s.room.seats[pass.Player] = s
		if a == nil {
			d.Await(p)
			return nil
		}
		return d.Attach(p, *a)
	})
}

// rebind finds the seat's player in a restored driver, and reports whether it is still there.
func (s *Seat) rebind() bool {
	s.player = s.room.driver.Occupy(s.pass.Player, seatOccupant{s})
	if s.player == nil {
		s.left(&room.Error{Code: wire.Kicked})
		return false
	}
	s.room.seats[s.pass.Player] = s
	return true
}

func (s *Seat) left(reason *room.Error) {
	delete(s.room.seats, s.pass.Player)
	s.occupant.Left(reason)
}

// seatOccupant is the seat's room.Occupant, which keeps the room's list of seats up to date.
type seatOccupant struct{ seat *Seat }

func (l seatOccupant) Left(reason *room.Error)   { l.seat.left(reason) }
func (l seatOccupant) Transfer(a room.Applicant) { l.seat.occupant.Transfer(a) }

// Attach gives the seat a new connection.
func (s *Seat) Attach(a room.Attachment) error {
	return s.Do(func(d *room.Driver, p *room.Player) error {
		if s.room.redirect != nil {
			return s.room.redirect
		}
		return d.Attach(p, a)
	})
}

// Detach holds the seat after its connection has dropped.
func (s *Seat) Detach() { s.tell((*room.Driver).Detach) }

// Unload holds the seat of a page that has closed, if its room waits for reloads, and says which seat it is.
func (s *Seat) Unload() (roomID string, spectator bool) {
	s.tell(func(d *room.Driver, p *room.Player) {
		spectator = p.Spectator()
		Plumbing.Unload(d, p)
	})
	return s.room.ID(), spectator
}

// TransferFailed tells the room that the player stays.
func (s *Seat) TransferFailed(reason error) {
	s.tell(func(d *room.Driver, p *room.Player) { d.TransferFailed(p, reason) })
}

// Leave frees the seat. If its room has gone to another node, the result is the pass by which it is known there.
func (s *Seat) Leave(reason *room.Error) (elsewhere *wire.Pass) {
	s.tell(func(d *room.Driver, p *room.Player) {
		if s.room.redirect != nil && s.occupant != nil {
			elsewhere = &s.pass
		}
		d.Leave(p, reason)
	})
	return elsewhere
}
