package admin

import (
	"cmp"
	"context"
	"iter"

	"github.com/vicinity-runtime/vicinity/internal/wire"
	"github.com/vicinity-runtime/vicinity/room"
	"github.com/vicinity-runtime/vicinity/world"
)

// pageSize is how many items one answer of a listing has, at most. A saved room, a record or a parcel takes a read of the store.
const pageSize = 500

// page answers with the first items of a listing under a name, and with the errors of those that cannot be read under
// damaged. If there may be more, next is the id to pass as after.
func page[T any](name string, items iter.Seq2[T, error], idOf func(T) string) (any, error) {
	listed, damaged := []T{}, []string{}
	for item, err := range items {
		switch failure := room.AsError(err); {
		case failure == nil:
			listed = append(listed, item)
		case failure.Code != wire.Unreadable:
			return nil, err
		case len(damaged) < pageSize:
			damaged = append(damaged, failure.Message)
		}
		if len(listed) == pageSize {
			return map[string]any{name: listed, "damaged": damaged, "next": idOf(item)}, nil
		}
	}
	return map[string]any{name: listed, "damaged": damaged}, nil
}

func (a *Admin) listSavedRooms(ctx context.Context, o order) (any, error) {
	ofType := func(yield func(world.SavedRoom, error) bool) {
		for saved, err := range a.World.SavedRooms(ctx, o.After) {
			wanted := err != nil || o.Type == "" || saved.Type == o.Type
			if wanted && !yield(saved, err) {
				return
			}
		}
	}
	return page("rooms", ofType, func(r world.SavedRoom) string { return r.ID })
}

func (a *Admin) listRecords(ctx context.Context, o order) (any, error) {
	return page("records", a.World.SavedRecords(ctx, o.After), func(r world.SavedRecord) string { return r.Player })
}

func (a *Admin) deleteRoom(ctx context.Context, o order) (any, error) {
	if o.Room == "" {
		return nil, required("room")
	}
	return done{}, a.World.DeleteRoom(ctx, o.Room, cmp.Or(o.Reason, "an operator deleted the room"))
}

func (a *Admin) deleteRecord(ctx context.Context, o order) (any, error) {
	if o.Player == "" {
		return nil, required("player")
	}
	return done{}, a.World.DeleteRecord(ctx, o.Player)
}
