package world

import (
	"context"
	"fmt"
	"iter"
	"time"

	"github.com/vicinity-runtime/vicinity/internal/persist"
	"github.com/vicinity-runtime/vicinity/internal/wire"
	"github.com/vicinity-runtime/vicinity/room"
)

type worldKey struct{}

// FromContext returns the world of a job's context, or nil for any other context.
func FromContext(ctx context.Context) *VirtualWorld {
	w, _ := ctx.Value(worldKey{}).(*VirtualWorld)
	return w
}

var errNoRecords = room.Errorf(wire.NotAllowed, "there are no records, since no room type is persistent")

// ReadRecord returns the data of a player who is in no persistent room, and otherwise fails with the code
// "player_online". A player who has never played has the zero T. Call it from a job or a route, not from a hook.
func ReadRecord[T any](ctx context.Context, w *VirtualWorld, kind *room.Record[T], playerID string) (*T, error) {
	if !w.hasStore {
		return nil, errNoRecords
	}
	record, err := w.router.Store.ReadRecord(ctx, playerID)
	if err != nil {
		return nil, err
	}
	return decodeRecord(kind, &record)
}

// EditRecord changes the data of a player who is in no persistent room, and otherwise fails as ReadRecord does. The change is
// durable once it returns nil. If another writer comes first, change is called again with newer data.
// After the code "room_unavailable", the change may or may not have been made.
func EditRecord[T any](ctx context.Context, w *VirtualWorld, kind *room.Record[T], playerID string, change func(*T) error) error {
	if !w.hasStore {
		return errNoRecords
	}
	return w.router.Store.EditRecord(ctx, playerID, func(record *wire.PlayerRecord) error {
		data, err := decodeRecord(kind, record)
		if err != nil {
			return err
		}
		if err := change(data); err != nil {
			return err
		}
		section := record.Section(kind.Section)
		if section.Version != kind.Version {
			// What Migrate has dropped must not come back as an unknown field.
			section = wire.Section{Version: kind.Version}
		}
		if section.Data, err = wire.MarshalSavedOver(section.Data, data); err != nil {
			return fmt.Errorf("%s cannot be saved: %w", record.Describe(kind.Section), err)
		}
		record.SetSection(kind.Section, section)
		return nil
	})
}

func decodeRecord[T any](kind *room.Record[T], record *wire.PlayerRecord) (*T, error) {
	section := record.Section(kind.Section)
	data, err := kind.Decode(section.Version, section.Data)
	if err != nil {
		return nil, room.Errorf(wire.Unreadable, "%s: %v", record.Describe(kind.Section), err)
	}
	return data, nil
}

// DeleteRecord erases the record of a player who is in no persistent room, and otherwise fails with
// the code "player_online". The player's next join is a new player's. It is no error if there is no record, or if it is damaged.
func (w *VirtualWorld) DeleteRecord(ctx context.Context, playerID string) error {
	if !w.hasStore {
		return errNoRecords
	}
	return w.router.Store.DeleteRecord(ctx, playerID)
}

// DeleteRoom closes a room if it is open, on whichever node, and deletes its saved state. Its players keep their records, and are
// given the reason. The id can then be used afresh, and a room that the config lists under start opens again as a new one.
func (w *VirtualWorld) DeleteRoom(ctx context.Context, id, reason string) error {
	return w.router.Delete(ctx, id, reason)
}

// SavedRoom describes a persistent room, open or closed.
type SavedRoom struct {
	ID   string `json:"id"`
	Type string `json:"type"`
	// Open says that the room is running, or will be reopened.
	Open bool `json:"open"`
	// LastUsed is when a room that is not open closed. It is zero if that is not known.
	LastUsed time.Time `json:"lastUsed,omitzero"`
}

// SavedRooms yields every persistent room of the world, in a fixed order that has no meaning. It starts
// after the room with an id, unless that is empty. The loop may use the world, and delete what it is given.
// A damaged room is an error with the code "unreadable", after which the sequence goes on. Any other error ends it.
func (w *VirtualWorld) SavedRooms(ctx context.Context, after string) iter.Seq2[SavedRoom, error] {
	return func(yield func(SavedRoom, error) bool) {
		for doc, err := range w.router.Store.Rooms(ctx, after) {
			var saved SavedRoom
			if err == nil {
				head := doc.Head
				open := persist.ShouldBeOpen(head) || w.router.Store.StartTypes()[head.ID] != ""
				saved = SavedRoom{ID: head.ID, Type: head.Type, Open: open, LastUsed: unixTime(head.Used)}
			}
			if !yield(saved, w.rt.Final(err)) {
				return
			}
		}
	}
}

// SavedRecord describes a player's record. ReadRecord and EditRecord give its data.
type SavedRecord struct {
	Player string `json:"player"`
	// Room holds the record, since the player is in it or has just left. It is empty for most.
	Room string `json:"room,omitempty"`
	// LastUsed is when the player last entered or left a persistent room. It is zero if that is not known.
	LastUsed time.Time `json:"lastUsed,omitzero"`
}

// SavedRecords yields the record of every player, from after a player's id on. Its order and its errors are as for SavedRooms.
func (w *VirtualWorld) SavedRecords(ctx context.Context, after string) iter.Seq2[SavedRecord, error] {
	return func(yield func(SavedRecord, error) bool) {
		for doc, err := range w.router.Store.Records(ctx, after) {
			var saved SavedRecord
			if err == nil {
				saved = SavedRecord{Player: doc.Head.ID, Room: doc.Head.Holder, LastUsed: unixTime(doc.Head.Used)}
			}
			if !yield(saved, w.rt.Final(err)) {
				return
			}
		}
	}
}

func unixTime(seconds int64) time.Time {
	if seconds == 0 {
		return time.Time{}
	}
	return time.Unix(seconds, 0).UTC()
}
