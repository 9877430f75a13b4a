package world

import "github.com/vicinity-runtime/vicinity/room"

// Seat is a reserved or taken place in a room, as the holder of its connection sees it. It is
// plumbing. Each method acts on the room's goroutine, and then calls done there, which must not block.
// If the world has stopped, done is called at once.
type Seat struct {
	entry    *entry
	player   *room.Player
	occupant room.Occupant
}

func (s *Seat) do(f func(d *room.Driver) error, done func(error)) {
	if !s.entry.group.Post(s.entry.spec.ID, func() { done(f(s.entry.driver)) }) {
		done(shuttingDown())
	}
}

// Take runs the join hook, and attaches a connection or, if there is none, holds the seat.
func (s *Seat) Take(o room.Occupant, a *room.Attachment, done func(error)) {
	s.do(func(d *room.Driver) error {
		s.occupant = occupant{o, s}
		if err := d.Seat(s.player, s.occupant); err != nil {
			return err
		}
		s.entry.seats[s.player.ID()] = s
		if a == nil {
			d.Detach(s.player)
			return nil
		}
		return d.Attach(s.player, *a)
	}, done)
}

// occupant keeps the entry's seats up to date.
type occupant struct {
	room.Occupant
	seat *Seat
}

func (o occupant) Left(reason *room.Error) {
	delete(o.seat.entry.seats, o.seat.player.ID())
	o.Occupant.Left(reason)
}

// Attach gives the seat a new connection.
func (s *Seat) Attach(a room.Attachment, done func(error)) {
	s.do(func(d *room.Driver) error { return d.Attach(s.player, a) }, done)
}

func (s *Seat) tell(f func(d *room.Driver), done func()) {
	s.do(func(d *room.Driver) error {
		f(d)
		return nil
	}, func(error) { done() })
}

// Detach holds the seat after its connection has dropped.
func (s *Seat) Detach(done func()) { s.tell(func(d *room.Driver) { d.Detach(s.player) }, done) }

// Leave frees the seat.
func (s *Seat) Leave(reason *room.Error, done func()) {
	s.tell(func(d *room.Driver) { d.Leave(s.player, reason) }, done)
}

// TransferFailed tells the room that the player stays.
func (s *Seat) TransferFailed(reason error, done func()) {
	s.tell(func(d *room.Driver) { d.TransferFailed(s.player, reason) }, done)
}
