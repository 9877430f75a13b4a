package gateway

import (
	"crypto/subtle"

	"github.com/vicinity-runtime/vicinity/internal/wire"
	"github.com/vicinity-runtime/vicinity/room"
)

// maxFarewells is how many are kept. The client of an older one is told only that its resume has failed.
const maxFarewells = 16384

// farewell is why game code ended a seat. A client that was away at the time must hear it on its
// return, or it would take the lost seat for a restart, and undo a kick by joining again.
type farewell struct {
	pass   wire.Pass
	reason *room.Error
}

// farewells is guarded by the gateway's mu.
type farewells struct {
	byPlayer map[string]*farewell
	order    []*farewell
}

func (f *farewells) add(pass wire.Pass, reason *room.Error) {
	if reason.Code != wire.Kicked && reason.Code != wire.RoomClosed && reason.Code != wire.RoomFailed {
		return
	}
	if f.byPlayer == nil {
		f.byPlayer = map[string]*farewell{}
	}
	if len(f.order) == maxFarewells {
		if oldest := f.order[0]; f.byPlayer[oldest.pass.Player] == oldest {
			delete(f.byPlayer, oldest.pass.Player)
		}
		f.order = f.order[1:]
	}
	f.byPlayer[pass.Player] = &farewell{pass, reason}
	f.order = append(f.order, f.byPlayer[pass.Player])
}

// find returns the farewell of the seat that a hello asks for, or nil.
func (f *farewells) find(player string, resume *wire.Resume) *farewell {
	last := f.byPlayer[player]
	if last == nil || resume == nil || last.pass.Seat != resume.Seat ||
		subtle.ConstantTimeCompare([]byte(last.pass.Secret), []byte(resume.Secret)) == 0 {
		return nil
	}
	return last
}

// explainLostSeat answers a resume that finds no seat.
func (s *session) explainLostSeat(c *Connection, resume *wire.Resume) {
	g := s.gateway
	g.mu.Lock()
	last := g.farewells.find(s.id, resume)
	g.mu.Unlock()
	if last == nil {
		c.sendError(0, g.refuse(wire.ResumeFailed, "the seat is gone"))
		return
	}
	c.send(wire.TypeLeft, 0, wire.Left{Problem: wire.Problem(*last.reason)})
}

// addFarewell keeps the reason for which the session's latest seat has ended. Only the running step may call it.
func (s *session) addFarewell(ended *seat) {
	s.gateway.mu.Lock()
	defer s.gateway.mu.Unlock()
	s.gateway.farewells.add(s.pass(), ended.ended.Load())
}
