package gateway

import (
	"github.com/vicinity-runtime/vicinity/internal/live"
	"github.com/vicinity-runtime/vicinity/internal/wire"
	"github.com/vicinity-runtime/vicinity/room"
)

// A page that reloads presents the secret of the page before it. Its seat goes on being held,
// and the first join that the seat's room would satisfy is answered with that seat.

// heldSeat describes a seat that waits for the join of a reloaded page.
type heldSeat struct {
	roomID    string
	spectator bool
}

// unload tells the seat's room that the page has gone. A room that does not wait for reloads frees the seat.
func (s *session) unload() {
	roomID, spectator := s.seat.Unload()
	s.seat.held = &heldSeat{roomID, spectator}
}

// joinAfterReload reports whether a join has been answered with the seat that is held.
func (s *session) joinAfterReload(j wire.Join, ref uint64) bool {
	t := s.seat
	left := &room.Error{Code: wire.LeftOnPurpose, Message: "the page was closed"}
	if !s.satisfies(t.held, j) {
		if j.ID == t.held.roomID && j.With == "" {
			// The room would refuse a second seat for the player.
			s.vacate(left)
		}
		return false
	}
	t.held = nil
	switch err := room.AsError(t.Attach(s.conn.attachment(t.number, ref))); {
	case err == nil:
	case err.Code == wire.Redirected:
		s.redirect(err.Message, ref)
	default:
		s.vacate(left)
		return false
	}
	return true
}

// satisfies reports whether a join asks for a room like that of the held seat, which may be full, locked or private.
func (s *session) satisfies(held *heldSeat, j wire.Join) bool {
	if j.Create == wire.CreateAlways || j.Spectate != held.spectator || j.With != "" {
		return false
	}
	if j.Back {
		return true
	}
	info, open := s.gateway.options.World.Room(held.roomID)
	if j.ID != "" {
		// A room that is not open here may have just moved, which attaching finds out.
		return j.ID == held.roomID && (!open || j.RoomType == info.Type)
	}
	return open && j.RoomType == info.Type && wire.Matches(info.ExactMetadata(), j.Filter)
}

// joinFriendAfterReload is given the refusal of a join. If that named a player who
// is in the room of the held seat, it reports whether that seat has answered it.
func (s *session) joinFriendAfterReload(j wire.Join, refusal error, ref uint64) bool {
	if j.With == "" || s.seat == nil || s.seat.held == nil || !live.HasCode(refusal, wire.AlreadyJoined) {
		return false
	}
	j.With, j.ID = "", s.seat.held.roomID
	return s.joinAfterReload(j, ref)
}
