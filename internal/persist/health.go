package persist

import (
	"errors"
	"time"

	"github.com/vicinity-runtime/vicinity/internal/live"
)

// maxFailedWrites is how often in a row the store may fail one room's write before the node is unready.
// The count is by room, since a disk that is nearly full goes on taking the writes of small ones.
const maxFailedWrites = 3

// CheckSaving returns an error while the store keeps failing a room's writes, and for troubleTime after the last such failure.
// A store that can tell of trouble without a write is asked too, since idle rooms write nothing.
func (s *Store) CheckSaving() error {
	if s.rt.Elapsed() < time.Duration(s.unreadyUntil.Load()) {
		return errors.New("checkpoints keep failing; the log has the cause")
	}
	if kv, ok := s.kv.(interface{ CheckHealth() error }); ok {
		return kv.CheckHealth()
	}
	return nil
}

// noteWrite takes the result of a write to the room's document. The caller must hold r.writing.
func (r *Room) noteWrite(err error) {
	if !live.IsTemporary(err) {
		r.failedWrites = 0
		return
	}
	r.failedWrites++
	if r.failedWrites >= maxFailedWrites {
		r.store.unreadyUntil.Store(int64(r.store.rt.Elapsed() + troubleTime))
	}
}
