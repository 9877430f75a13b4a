package world

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/vicinity-runtime/vicinity/internal/wire"
	"github.com/vicinity-runtime/vicinity/room"
)

// Placed is a room, and the name of its node.
type Placed struct {
	room.Info
	Node string
}

// AllRooms is Rooms for the whole world: this node's first, and then those of each other node that
// answers within a second. An empty room type stands for all.
func (w *VirtualWorld) AllRooms(ctx context.Context, roomType string, filter map[string]any) ([]Placed, error) {
	filter, err := asJSON(filter)
	if err != nil {
		return nil, fmt.Errorf("filter: %w", err)
	}
	var all []Placed
	// A room that is moving is on two nodes for a moment.
	seen := map[string]bool{}
	add := func(rooms []room.Info, node string) {
		for _, info := range rooms {
			if !seen[info.ID] {
				seen[info.ID], all = true, append(all, Placed{info, node})
			}
		}
	}
	own, err := w.ownRooms(roomType, filter)
	if err != nil {
		return nil, err
	}
	add(own, w.name())
	q := request{Type: roomType, Filter: filter}
	for _, a := range w.askAll(ctx, methodList, q) {
		from := a.from
		for add(a.Rooms, from.Name); a.Yes; add(a.Rooms, from.Name) {
			q.After = a.Rooms[len(a.Rooms)-1].ID
			if a, err = w.call(ctx, from.ID, methodList, q); err != nil {
				break
			}
		}
	}
	return all, ctx.Err()
}

func (w *VirtualWorld) name() string {
	if w.cluster == nil {
		return "local"
	}
	return w.cluster.Nodes()[0].Name
}

func (w *VirtualWorld) ownRooms(roomType string, filter map[string]any) (all []room.Info, err error) {
	names := []string{roomType}
	if roomType == "" {
		names = w.typeNames()
	}
	for _, name := range names {
		rooms, err := w.Rooms(name, filter)
		if err != nil {
			return nil, err
		}
		all = append(all, rooms...)
	}
	return all, nil
}

// page lists rooms by id, as many as fit in one answer. Yes says that there are more.
func (w *VirtualWorld) page(q *request) (a answer, err error) {
	rooms, err := w.ownRooms(q.Type, q.Filter)
	slices.SortFunc(rooms, func(a, b room.Info) int { return cmp.Compare(a.ID, b.ID) })
	size := 0
	for _, info := range rooms {
		if a.Yes = size > maxCall; a.Yes {
			break
		}
		if info.ID > q.After {
			data, _ := wire.Marshal(info) // Metadata has come from JSON.
			a.Rooms, size = append(a.Rooms, info), size+len(data)
		}
	}
	return a, err
}
