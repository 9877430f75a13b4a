package gateway

import (
	"time"

	"github.com/vicinity-runtime/vicinity/internal/live"
	"github.com/vicinity-runtime/vicinity/internal/wire"
	"github.com/vicinity-runtime/vicinity/room"
)

// strandedPause is the time between attempts at a transfer that has left its player in no room.
const strandedPause = time.Second

// retryIfStranded is given the failure of a move whose player has no seat any more. If the store or a node is away,
// a transfer is tried again until it is decided, or the player joins another room, leaves or loses the connection.
func (s *session) retryIfStranded(a room.Applicant, failure error) (retrying bool) {
	conn := s.conn
	if !a.Transferred || conn == nil || !live.HasCode(failure, wire.RoomUnavailable) {
		return false
	}
	s.stranded = &a
	retry := func() {
		if s.stranded != &a || s.conn != conn {
			return
		}
		if refusal := s.move(a, s.reserveAlone, 0); !s.retryIfStranded(a, refusal) {
			s.reportError(0, refusal)
		}
	}
	s.gateway.scheduler.After(strandedPause, func() { s.enqueue(retry) })
	return true
}
