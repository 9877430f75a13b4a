package persist

import (
	"context"
	"errors"

	"github.com/vicinity-runtime/vicinity/internal/live"
	"github.com/vicinity-runtime/vicinity/internal/store/document"
	"github.com/vicinity-runtime/vicinity/internal/wire"
	"github.com/vicinity-runtime/vicinity/room"
)

// Finish stores the last state of a room that is Closing, and gives the room up. It keeps trying for as long as the
// store fails and the world lives. hadPlayers says whether the closing shut players out. An error says that state was lost.
func (r *Room) Finish(why live.Ending, hadPlayers bool) error {
	s, ctx := r.store, r.store.rt.Life
	for {
		err := r.locked(ctx, func() error { return r.finish(ctx, why, hadPlayers) })
		if errors.Is(err, errNotOwner) {
			// This may follow a write whose reply was lost. If that was a tombstone, reading it finishes the deletion.
			_, _ = s.readRoom(ctx, r.ID())
			return nil
		}
		if !isTransient(err) || !s.rt.Sleep(ctx, live.LongPause) {
			return err
		}
	}
}

// The caller must hold r.writing.
func (r *Room) finish(ctx context.Context, why live.Ending, hadPlayers bool) error {
	if !r.owned {
		return nil
	}
	s := r.store
	if err := s.closers.Acquire(ctx); err != nil {
		return err
	}
	defer s.closers.Release()
	if err := s.cluster.CheckLease(); err != nil {
		return err
	}
	head := r.closedHead(why, hadPlayers)
	// A nil body leaves the last checkpoint as it is.
	var body []byte
	var unsavable error
	if r.head.Persistent && why != live.NeverOpened {
		body, unsavable = r.lastCheckpoint(ctx, head)
		if isTransient(unsavable) {
			return unsavable
		}
	}
	if body == nil {
		// A write whose reply was lost may have left a later revision.
		if err := r.refresh(ctx); err != nil {
			return err
		}
	}

	var err error
	if body == nil && why == live.Panicked && isSaved(r.doc) {
		if body, err = r.withoutFatalPost(ctx); isTransient(err) {
			return err
		}
	}
	if body == nil && !isSaved(r.doc) {
		err = classify(r.doc.Delete(ctx))
		head, r.doc.Head = document.RoomHead{}, document.RoomHead{}
	} else {
		err = r.write(ctx, head, body)
	}
	if err != nil {
		return err
	}
	r.owned = false
	if body != nil {
		s.countCheckpoint(body)
	}
	if isTombstone(head) && s.purge(ctx, r.doc) != nil {
		return nil // The next read of the room, or the next search for rooms to reopen, finishes the deletion.
	}
	if !ShouldBeOpen(head) || isTombstone(head) {
		s.removeFromIndex(ctx, r.ID())
	}
	return unsavable
}

// lastCheckpoint releases the records of those who have left and settles the mail, so that a closed room keeps
// neither, and returns what remains. The caller must hold r.writing.
func (r *Room) lastCheckpoint(ctx context.Context, head document.RoomHead) ([]byte, error) {
	c, err := r.takeCheckpoint(ctx)
	if err != nil {
		return nil, r.checkpointFailed(err)
	}
	if (len(c.Departed) > 0 || r.hasMail()) && !isTombstone(head) {
		if err := r.save(ctx); err != nil {
			return nil, err
		}
		if c, err = r.takeCheckpoint(ctx); err != nil {
			return nil, err
		}
	}
	return r.encode(ctx, c)
}

// closedHead says what becomes of a persistent room. The caller must hold r.writing.
func (r *Room) closedHead(why live.Ending, hadPlayers bool) document.RoomHead {
	head := r.head
	head.Used = r.store.rt.Now().Unix()
	// A room that game code added opens again with the world, unless it was closed on purpose.
	head.Permanent = head.Permanent && why != live.Over
	// Players who are shut out will be back, and a room that names a node which is gone is reopened for them.
	if why != live.ShutDown || !hadPlayers {
		head.Node = ""
	}
	awaited := why == live.NeverOpened || why == live.ShutDown && ShouldBeOpen(head)
	if r.Discard.Load() || r.Spec.Config.Instance && !awaited {
		return tombstone(head)
	}
	return head
}

// DiscardIfUnused keeps a new room that has yet to tick from being saved when it closes, unless a delivery
// has reached it, whose goods would be deleted with it. It must be called on the group's goroutine.
func (r *Room) DiscardIfUnused() {
	// The head does not change while the room is open, and a room that had been saved has a later epoch.
	if r.head.Epoch == 1 && !r.schedule.begun && !r.schedule.received {
		r.Discard.Store(true)
	}
}

// Delete closes the room, and waits until its saved state has been deleted.
func (r *Room) Delete(ctx context.Context, reason string) error {
	err := r.Do(ctx, func(open *room.Room) error {
		open.Discard(reason)
		return nil
	})
	if live.HasCode(err, wire.RoomClosed) || live.HasCode(err, wire.RoomFailed) || live.HasCode(err, wire.Shutdown) {
		return live.Temporary("room %q is closing", r.ID())
	}
	if err != nil {
		return err
	}
	rt := r.store.rt
	ctx, cancel := rt.WithTimeout(ctx, rt.RetryTime)
	defer cancel()
	if rt.Wait(ctx, r.Gone()) != nil {
		return room.Errorf(wire.RoomUnavailable, "room %q has closed, and the store has yet to delete it", r.ID())
	}
	return r.locked(ctx, func() error {
		if r.doc != nil && r.doc.Head.Persistent && !isTombstone(r.doc.Head) {
			return live.Temporary("room %q was taken by another node", r.ID())
		}
		return nil
	})
}
