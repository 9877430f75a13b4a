package gateway

import (
	"sync/atomic"

	"github.com/vicinity-runtime/vicinity/internal/cluster"
	"github.com/vicinity-runtime/vicinity/internal/wire"
	"github.com/vicinity-runtime/vicinity/room"
)

// seat is a cluster.Seat with its number within the session. It is the room's room.Occupant.
type seat struct {
	*cluster.Seat
	session *session
	number  uint64
	// adopted is the pass with which the seat came from another node together with its room, or nil.
	adopted *wire.Pass
	// dismissed says that it was freed before the session took it in. It is under the gateway's mu.
	dismissed bool
	// ended is why the room has let the seat go. The room sets it at once, while the step that acts on it may have to wait.
	ended atomic.Pointer[room.Error]
	// onward carries out the transfer that game code last asked for, and returns what session.move does.
	// It is set before the transfer's own step runs, for a Join hook that transfers its player and closes the room.
	onward atomic.Pointer[func(ref uint64) error]
	// held is set while the seat waits for a reloaded page to join. It belongs to the running step.
	held *heldSeat
}

func (t *seat) endedWith(code string) bool {
	reason := t.ended.Load()
	return reason != nil && reason.Code == code
}

// transferFromClosedRoom is given the outcome of taking the seat. If the join
// hook has transferred the player and closed the room behind it, it returns that transfer.
func (t *seat) transferFromClosedRoom(err error) func(ref uint64) error {
	onward := t.onward.Load()
	if onward == nil || err == nil || room.AsError(err).Code != wire.RoomClosed {
		return nil
	}
	return *onward
}

// connect makes c the session's connection, in place of any other.
func (s *session) connect(c *Connection, resume *wire.Resume, reloading bool) {
	old := s.conn
	s.conn, s.address = c, c.hooks.Address
	switch {
	case resume == nil && !reloading:
		s.sentTo = ""
		s.vacate(replaced())
		s.evictElsewhere()
	case s.seat == nil && s.sentTo != "":
		s.redirect(s.sentTo, 0)
	case s.seat == nil:
		// The session may have been forgotten for a while, and the player have logged in elsewhere.
		s.evictElsewhere()
		if resume != nil && s.conn == c {
			s.explainLostSeat(c, resume)
		}
	case reloading:
		s.unload()
	default:
		s.resume(c, resume)
	}
	if s.conn == c {
		s.gateway.router.Exchange.Attach(s.pass(), c.feed)
	}
	if old != nil {
		old.close(replaced())
	}
}

func (s *session) resume(c *Connection, resume *wire.Resume) {
	s.seat.held = nil
	a := c.attachment(s.seat.number, 0)
	if resume.Seat == s.seat.number {
		a.Resumed, a.Received = true, resume.Received
	}
	switch err := room.AsError(s.seat.Attach(a)); {
	case err == nil:
	case err.Code == wire.Redirected:
		s.redirect(err.Message, 0)
	default:
		failure := &room.Error{Code: wire.ResumeFailed, Message: err.Message}
		c.sendError(0, failure)
		s.vacate(failure)
	}
}

// vacate frees the seat, if there is one.
func (s *session) vacate(reason *room.Error) {
	s.stranded = nil
	if s.seat != nil {
		s.seat.Leave(reason)
		s.dismissArriving(s.activeSecret, s.seat.number, reason)
		s.seat = nil
	}
}

func (s *session) drop(c *Connection, how ending) {
	if s.conn != c {
		return
	}
	s.conn = nil
	if how == closedForGood || s.seat == nil {
		s.vacate(&room.Error{Code: wire.LeftOnPurpose, Message: "the connection was closed"})
		return
	}
	if c.hooks.Held != nil {
		s.release = c.hooks.Held()
	}
	if how == unloaded {
		s.unload()
	} else {
		s.seat.Detach()
	}
}

// leave frees the seat with a number or, if that is 0, any seat.
func (s *session) leave(c *Connection, ref, number uint64) {
	if s.conn != c {
		return
	}
	// If the seat has another number, a join or a transfer came first, and has freed that one.
	if number == 0 || s.seat == nil || s.seat.number == number {
		s.vacate(&room.Error{Code: wire.LeftOnPurpose, Message: "the player left"})
		c.link.Store(nil)
	}
	c.send(wire.TypeOK, ref, nil)
}

func (s *session) join(c *Connection, ref uint64, j wire.Join, seq uint64) {
	if s.conn != c || c.ended.Load() || seq != s.joinSeq.Load() {
		c.sendError(ref, s.gateway.refuse(wire.Superseded, "a later join or login came before this one's turn"))
		return
	}
	if s.seat != nil && s.seat.held != nil && s.joinAfterReload(j, ref) {
		return
	}
	refusal := s.move(room.Applicant{Identity: c.identity, Join: j}, s.reserveAlone, ref)
	if !s.joinFriendAfterReload(j, refusal, ref) {
		s.reportError(ref, refusal)
	}
}

// reportError sends the client an error, unless that is nil or the player has no connection.
func (s *session) reportError(ref uint64, err error) {
	if err != nil && s.conn != nil {
		s.conn.sendError(ref, err)
	}
}

// reserver keeps a seat for a join: reserveAlone, or member.awaitSeat for one of a party.
type reserver func(*cluster.Join) (*cluster.Seat, error)

func (s *session) reserveAlone(j *cluster.Join) (*cluster.Seat, error) {
	return s.gateway.router.Reserve(*j)
}

// move is every join and transfer, from start to end. It reserves, leaves and takes, so that a player is never in two
// rooms. It returns a refusal that has left the player where it was, and itself tells the client of any later failure.
func (s *session) move(a room.Applicant, reserve reserver, ref uint64) error {
	// In Router.Reserve, a node is picked, a room is found or opened there, and its Admit hook runs.
	join := cluster.Join{Applicant: a, Seated: s.seat != nil, Address: s.address}
	reserved, err := reserve(&join)
	if err != nil {
		return err
	}

	// The old room's Leave hook runs. A player who was kicked there in the meantime is not transferred.
	old := s.seat
	s.vacate(&room.Error{Code: wire.Moved, Message: "the player went to another room"})
	if a.Transferred && old != nil && old.endedWith(wire.Kicked) {
		s.addFarewell(old)
		reserved.Leave(old.ended.Load())
		return nil
	}

	// The player's record is fetched, and the new room's Join hook runs. If the room is on another node, the client is sent there.
	s.seats++
	if reserved.Remote() {
		err = s.takeRemote(reserved, ref)
	} else {
		err = s.take(reserved, ref)
	}
	s.reportError(ref, err)

	// A transfer whose store has failed since the player left the old room is tried again.
	s.retryIfStranded(join.Applicant, err)
	return nil
}

// take makes a reserved seat on this node the session's.
func (s *session) take(reserved *cluster.Seat, ref uint64) error {
	taken := &seat{Seat: reserved, session: s, number: s.seats}
	var attachment *room.Attachment
	if s.conn != nil {
		attachment = new(s.conn.attachment(taken.number, ref))
	}
	err := taken.Take(taken, s.pass(), attachment)
	if onward := taken.transferFromClosedRoom(err); onward != nil && s.conn != nil && !s.conn.ended.Load() {
		return onward(ref)
	}
	if err != nil {
		return err
	}
	s.seat = taken
	if s.conn == nil {
		taken.Detach()
	}
	return nil
}

// Left is called by the room, whoever began the leave.
func (t *seat) Left(reason *room.Error) {
	s := t.session
	t.ended.Store(reason)
	step := func() {
		if s.seat != t {
			return
		}
		if reason.Code == wire.Redirected {
			s.redirect(reason.Message, 0)
			return
		}
		s.addFarewell(t)
		s.seat = nil
		if s.conn != nil {
			s.conn.link.Store(nil)
			if reason.Code == wire.Backlog {
				s.conn.close(reason)
			}
		}
	}
	if reason.Code == wire.Redirected {
		step = s.gateway.router.Exchange.Track(step)
	}
	s.enqueue(step)
}

// Transfer is called by the room when game code moves the player.
func (t *seat) Transfer(a room.Applicant) {
	s := t.session
	t.onward.Store(new(func(ref uint64) error { return s.move(a, s.reserveAlone, ref) }))
	s.enqueue(func() {
		if s.seat != t {
			return
		}
		refusal := s.move(a, s.reserveAlone, 0)
		if refusal == nil {
			return
		}
		t.TransferFailed(refusal)
		t.reportIfStranded(refusal)
	})
}

// reportIfStranded passes on the refusal of a transfer if the room has closed behind the player, who was told that it had been moved.
func (t *seat) reportIfStranded(refusal error) {
	if t.endedWith(wire.Moved) {
		t.session.reportError(0, refusal)
	}
}
