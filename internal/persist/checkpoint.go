package persist

import (
	"context"
	"errors"
	"time"

	"github.com/vicinity-runtime/vicinity/internal/live"
	"github.com/vicinity-runtime/vicinity/internal/wire"
	"github.com/vicinity-runtime/vicinity/room"
)

// RetryPause is the time between attempts at work in the background that the store has failed.
const RetryPause = time.Second

// maxEncodeFailures is how often in a row a state may fail to encode. Its room then goes back to
// the last checkpoint, since until there is another, no record can leave it.
const maxEncodeFailures = 10

// storedCheckpoint is what is known of the checkpoint in the store.
type storedCheckpoint struct {
	// digest is zero if the checkpoint is not known, as after a failed write.
	digest [32]byte
	// forced is the value that Room.forcedSaves had when it was taken.
	forced uint64
}

// schedule decides when a running room is saved. It belongs to the group's goroutine.
type schedule struct {
	begun, saving, failed bool
	// received says that the room has been given a parcel, which may happen before its first tick.
	received bool
	// ticks counts from the start of the last save, and encodeFailures counts the saves in a row that could not encode the state.
	ticks, encodeFailures int
}

// SaveIfDue is for live.Hooks.Ticked. A room has one such save under way at most, which gathers what was asked meanwhile.
func (r *Room) SaveIfDue(d *room.Driver) {
	if !r.Spec.Config.Persistent {
		return
	}
	s, rt := &r.schedule, r.store.rt
	s.ticks++
	waited := time.Duration(s.ticks) * time.Second / time.Duration(r.Spec.TickRate)
	// Until its first checkpoint, a crash would lose what the room was created with.
	due := !s.begun || d.SaveWanted() || waited >= r.Spec.Config.SaveInterval
	if s.failed {
		due = waited >= RetryPause
	}
	if !due || s.saving {
		return
	}
	s.begun, s.saving, s.ticks = true, true, 0
	rt.Background(func() {
		err := r.locked(rt.Life, func() error { return r.save(rt.Life) })
		r.Tell(func(d *room.Driver) { s.ended(d, err) })
	})
}

func (s *schedule) ended(d *room.Driver, err error) {
	s.saving, s.failed = false, err != nil
	s.encodeFailures++
	if err == nil || isTransient(err) {
		s.encodeFailures = 0
	}
	if s.encodeFailures >= maxEncodeFailures {
		d.Close(&room.Error{Code: wire.RoomFailed, Message: "the room cannot be saved; the server's log has the cause"})
	}
}

// isTransient reports whether another attempt at a save may succeed.
func isTransient(err error) bool { return live.IsTemporary(err) || live.HasCode(err, wire.Overloaded) }

// forceSave saves even an unchanged room, which shows that the room is still this node's. Calls at the same time share a write.
func (r *Room) forceSave(ctx context.Context) error {
	rt := r.store.rt
	wanted := r.forcedSaves.Add(1)
	if pause := time.Duration(r.pauseUntil.Load()) - rt.Elapsed(); pause > 0 {
		rt.Sleep(ctx, pause)
	}
	return r.locked(ctx, func() error {
		if r.owned && r.stored.forced >= wanted {
			return nil
		}
		return r.save(ctx)
	})
}

// save makes the room as it is now durable, and then releases the records of those who have left. The caller must hold r.writing.
func (r *Room) save(ctx context.Context) error {
	if !r.owned {
		return errNotOwner
	}
	rt := r.store.rt
	forced, began := r.forcedSaves.Load(), rt.Elapsed()
	c, err := r.takeCheckpoint(ctx)
	if err == nil {
		err = r.writeIfChanged(ctx, c, forced > r.stored.forced || r.hasMail())
	}
	if err != nil {
		return r.checkpointFailed(err)
	}
	r.stored.forced = forced
	now := rt.Elapsed()
	r.pauseUntil.Store(int64(now + min(4*(now-began), time.Second)))
	r.Tell(func(d *room.Driver) { d.Saved(c) })
	// No record may leave until the mail is settled, or its next holder could take a parcel that this room has taken for it.
	if err := r.store.settleMail(ctx, &r.mail); err != nil {
		return err
	}
	// What cannot be released now stays in the room, for its next checkpoint.
	_ = r.store.releaseAll(ctx, r.ID(), c.Departed, func(record wire.PlayerRecord) {
		r.Tell(func(d *room.Driver) { d.Released(record.Player, record.Generation) })
	})
	return nil
}

// The caller must hold r.writing.
func (r *Room) takeCheckpoint(ctx context.Context) (c *room.Checkpoint, err error) {
	err = r.Call(ctx, func(d *room.Driver) (err error) {
		c, err = d.Checkpoint()
		if err == nil {
			r.emptyOutbox()
		}
		return err
	})
	return c, err
}

func (r *Room) checkpointFailed(err error) error {
	r.store.rt.Counts.Add("checkpoint_failures")
	r.store.rt.Faults.Error().Str("room", r.ID()).Str("error", room.AsError(err).Message).Msg("a checkpoint failed")
	return err
}

// The caller must hold r.writing.
func (r *Room) encode(ctx context.Context, c *room.Checkpoint) ([]byte, error) {
	state, err := c.Encode()
	if err != nil {
		return nil, err
	}
	return r.withMail(ctx, contents{Room: state})
}

// The caller must hold r.writing.
func (r *Room) writeIfChanged(ctx context.Context, c *room.Checkpoint, always bool) error {
	s := r.store
	digest, err := c.Digest()
	if err != nil {
		return err
	}
	if digest == r.stored.digest && !always && !c.Asked {
		return nil
	}
	body, err := r.encode(ctx, c)
	if err != nil {
		return err
	}
	if err := s.cluster.CheckLease(); err != nil {
		return err
	}
	r.stored.digest = [32]byte{}
	err = r.write(ctx, r.head, body)
	switch {
	case err == nil:
		r.stored.digest = digest
		s.countCheckpoint(body)
	case live.IsTemporary(err) && !errors.Is(err, errNotOwner):
		s.holdJoinsUntil.Store(int64(s.rt.Elapsed() + troubleTime))
	}
	return err
}

func (s *Store) countCheckpoint(body []byte) {
	s.holdJoinsUntil.Store(0)
	s.rt.Counts.Add("checkpoints")
	s.rt.Counts.AddN("checkpoint_bytes", len(body))
}
