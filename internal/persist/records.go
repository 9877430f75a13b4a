package persist

import (
	"context"
	"encoding/json"
	"errors"
	"time"

	"github.com/vicinity-runtime/vicinity/internal/live"
	"github.com/vicinity-runtime/vicinity/internal/sched"
	"github.com/vicinity-runtime/vicinity/internal/store/document"
	"github.com/vicinity-runtime/vicinity/internal/wire"
	"github.com/vicinity-runtime/vicinity/room"
)

// Custody says which room holds a player's record. Generation tells one stay in that room from the next.
type Custody struct {
	Room, Player string
	Generation   uint64
}

func (s *Store) readRecord(ctx context.Context, player string) (*document.Player, wire.PlayerRecord, error) {
	record := wire.PlayerRecord{Player: player}
	doc, err := document.ReadPlayer(ctx, s.kv, player)
	if err != nil {
		return nil, record, classify(err)
	}
	body, err := doc.Body(ctx)
	if err == nil && len(body) > 0 && json.Unmarshal(body, &record) != nil {
		return nil, record, room.Errorf(wire.Unreadable, "the record of player %q is damaged", player)
	}
	return doc, record, classify(err)
}

// writeRecord replaces a record's document. A nil record keeps the one that is there.
func writeRecord(ctx context.Context, doc *document.Player, head document.PlayerHead, record *wire.PlayerRecord) error {
	if record == nil {
		return doc.Write(ctx, head, nil)
	}
	body, err := wire.Marshal(record)
	if err != nil {
		return err
	}
	doc.Format = max(doc.Format, record.Format())
	return doc.Write(ctx, head, body)
}

// readFreeRecord reads a record that no room holds, after asking its holder for it if need be.
// A player who is still in that room is made to leave if evict is set, and is otherwise the error.
func (s *Store) readFreeRecord(ctx context.Context, player string, evict bool) (*document.Player, wire.PlayerRecord, error) {
	if err := s.cluster.CheckLease(); err != nil {
		return nil, wire.PlayerRecord{}, err
	}
	doc, record, err := s.readRecord(ctx, player)
	if err == nil && doc.Head.Holder != "" {
		if err := s.cluster.Recall(ctx, Custody{doc.Head.Holder, player, doc.Head.Generation}, evict); err != nil {
			return nil, record, err
		}
		doc, record, err = s.readRecord(ctx, player)
	}
	switch {
	case err != nil:
		return nil, record, err
	case doc.Head.Holder != "":
		return nil, record, live.Temporary("room %q holds the record of player %q", doc.Head.Holder, player)
	}
	return doc, record, s.settleRecord(ctx, doc)
}

// ReadRecord returns the record of a player who is in no persistent room.
func (s *Store) ReadRecord(ctx context.Context, player string) (record wire.PlayerRecord, err error) {
	err = s.rt.Retry(ctx, func() (err error) {
		_, record, err = s.readFreeRecord(ctx, player, false)
		return err
	})
	return record, err
}

// EditRecord changes the record of a player who is in no persistent room. If another writer comes first, change is called again.
func (s *Store) EditRecord(ctx context.Context, player string, change func(*wire.PlayerRecord) error) error {
	return s.rt.Retry(ctx, func() error {
		doc, record, err := s.readFreeRecord(ctx, player, false)
		if err != nil {
			return err
		}
		if err := change(&record); err != nil {
			return err
		}
		err = writeRecord(ctx, doc, document.PlayerHead{ID: player, Generation: doc.Head.Generation, Used: doc.Head.Used}, &record)
		// Only a conflict may be tried again, since any other failure may hide a success.
		if live.IsTemporary(classify(err)) && !document.IsConflict(err) {
			return room.Errorf(wire.RoomUnavailable, "%v", err)
		}
		return classify(err)
	})
}

// Preview is a record as it was last released. It shows, before a player leaves one room, what would keep the record from loading in the next.
type Preview struct {
	Record wire.PlayerRecord
	doc    *document.Player
}

// PreviewRecord also fails while checkpoints do.
func (s *Store) PreviewRecord(ctx context.Context, player string) (Preview, error) {
	if s.rt.Elapsed() < time.Duration(s.holdJoinsUntil.Load()) {
		return Preview{}, live.Temporary("the store cannot be written")
	}
	doc, record, err := s.readRecord(ctx, player)
	return Preview{record, doc}, err
}

// IsNew reports whether the player has no record yet.
func (p Preview) IsNew() bool { return p.doc.Revision() == 0 }

// Custody returns the record's present stay, whose Room is empty if no room holds it.
func (p Preview) Custody() Custody {
	return Custody{p.doc.Head.Holder, p.Record.Player, p.doc.Head.Generation}
}

// CheckWritable writes the record's document back unchanged.
func (p Preview) CheckWritable(ctx context.Context) error {
	head := p.doc.Head
	head.ID = p.Record.Player
	return classify(p.doc.Write(ctx, head, nil))
}

// Acquire makes the room the holder of a player's record. It returns a function that gives the record
// to the player's reserved seat. Until that has run on the group's goroutine, the room does not give the record back.
func (r *Room) Acquire(ctx context.Context, player string) (load func(*room.Driver, *room.Player) error, err error) {
	s := r.store
	var record wire.PlayerRecord
	failure := s.rt.Retry(ctx, func() (err error) {
		// After a lost reply this room is the holder already, and must be free to give the record back.
		r.arriving.Delete(player)
		var doc *document.Player
		doc, record, err = s.readFreeRecord(ctx, player, true)
		if err != nil {
			return err
		}
		record.Generation = s.nextGeneration(doc.Head.Generation)
		r.arriving.Store(player, record.Generation)
		head := document.PlayerHead{ID: player, Holder: r.ID(), Generation: record.Generation, Used: s.rt.Now().Unix()}
		return classify(doc.Write(ctx, head, nil))
	})
	if failure != nil {
		r.arriving.Delete(player)
		return nil, failure
	}
	s.rt.Counts.Add("records_loaded")
	return func(d *room.Driver, p *room.Player) error {
		r.arriving.Delete(player)
		return d.Load(p, record)
	}, nil
}

// nextGeneration starts a new record from the clock. Were it to start from 1, a room that still had
// a copy of a record that has been deleted might take the new one for it, and write the old one back.
func (s *Store) nextGeneration(last uint64) uint64 {
	if last == 0 {
		return uint64(max(1, s.rt.Now().UnixMicro()))
	}
	return last + 1
}

// Holds reports whether the store still names the room as the holder.
func (s *Store) Holds(ctx context.Context, c Custody) (bool, error) {
	doc, err := document.ReadPlayer(ctx, s.kv, c.Player)
	if err != nil {
		return false, classify(err)
	}
	return doc.Head.Holder == c.Room && doc.Head.Generation == c.Generation, nil
}

// Release gives back a record that names this room as its holder, and only as a durable checkpoint has it.
func (r *Room) Release(ctx context.Context, c Custody, evict bool) error {
	departed := false
	err := r.Call(ctx, func(d *room.Driver) (err error) {
		if generation, _ := r.arriving.Load(c.Player); generation == c.Generation || d.Closed() {
			return live.Temporary("room %q is busy with the record of player %q", r.ID(), c.Player)
		}
		departed, err = d.Yield(c.Player, c.Generation, evict)
		return err
	})
	if err != nil {
		return err
	}
	// Saving releases every departed record.
	if err := r.forceSave(ctx); err != nil || departed {
		return err
	}
	// The player never got into a checkpoint, so the record is still as the room took it.
	return classify(r.store.release(ctx, c, nil))
}

// ReleaseUnsaved frees a record whose holder has no checkpoint, because it closed or died before its first.
func (s *Store) ReleaseUnsaved(ctx context.Context, c Custody) error {
	if err := s.proveUnsaved(ctx, c.Room); err != nil {
		return err
	}
	return classify(s.release(ctx, c, nil))
}

// proveUnsaved fails unless there is no persistent room with an id. A read may be stale, so only a write proves that.
func (s *Store) proveUnsaved(ctx context.Context, id string) error {
	doc, err := s.readRoom(ctx, id)
	if err != nil {
		return err
	}
	if doc.Head.Persistent {
		return live.Temporary("room %q has just opened", id)
	}
	head := doc.Head
	head.ID = id
	return classify(rewrite(ctx, doc, head))
}

// release ends a custody, unless it has ended. A nil record keeps the stored one as it is.
func (s *Store) release(ctx context.Context, c Custody, record *wire.PlayerRecord) error {
	doc, err := document.ReadPlayer(ctx, s.kv, c.Player)
	switch {
	case err != nil:
		return err
	case doc.Head.Generation < c.Generation:
		// Either the record has since been deleted, or the read was stale.
		head := doc.Head
		head.ID = c.Player
		return rewrite(ctx, doc, head)
	case doc.Head.Holder != c.Room || doc.Head.Generation != c.Generation:
		return nil
	}
	if err := writeRecord(ctx, doc, document.PlayerHead{ID: c.Player, Generation: c.Generation, Used: s.rt.Now().Unix()}, record); err != nil {
		return err
	}
	s.rt.Counts.Add("records_released")
	return nil
}

// rewrite proves that a read was not stale, by writing back what it found. It leaves no document where there was none.
func rewrite[H any](ctx context.Context, doc *document.Document[H], head H) error {
	absent := doc.Revision() == 0
	if err := doc.Write(ctx, head, nil); err != nil || !absent {
		return err
	}
	return doc.Delete(ctx)
}

// maxReleasers is how many records one room writes at once.
const maxReleasers = 16

// releaseAll writes back the records of a durable checkpoint, and tells of each that is done. It stops early if the store is away.
func (s *Store) releaseAll(ctx context.Context, holder string, records []wire.PlayerRecord, released func(wire.PlayerRecord)) error {
	if len(records) == 0 {
		return nil
	}
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	failures := make([]error, len(records))
	sched.Each(s.rt, records, maxReleasers, func(i int, record wire.PlayerRecord) {
		failures[i] = errors.Join(ctx.Err(), s.cluster.CheckLease())
		if failures[i] != nil {
			return
		}
		err := s.release(ctx, Custody{holder, record.Player, record.Generation}, &record)
		if err == nil {
			released(record)
			return
		}
		failures[i] = err
		s.rt.Faults.Error().Str("room", holder).Err(err).Msg("a player's record stays in its room's checkpoint for now")
		if live.IsTemporary(classify(err)) && !document.IsConflict(err) {
			cancel()
		}
	})
	return classify(errors.Join(failures...))
}
