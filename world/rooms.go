package world

import (
	"context"
	"fmt"

	"github.com/vicinity-runtime/vicinity/internal/live"
	"github.com/vicinity-runtime/vicinity/internal/persist"
	"github.com/vicinity-runtime/vicinity/internal/wire"
	"github.com/vicinity-runtime/vicinity/room"
)

// NewRoom describes a room for AddRoom.
type NewRoom struct {
	Type string
	// ID is made up if it is empty.
	ID string
	// Options go to the create hook.
	Options  any
	Metadata map[string]any
	Private  bool
}

// AddRoom opens a room and returns its id. It stays open, empty or not, until it is removed or closes itself.
// A persistent room comes from its checkpoint if it has one, and opens again after a restart. In a cluster it opens on this node.
func (w *VirtualWorld) AddRoom(ctx context.Context, n NewRoom) (id string, err error) {
	spec := room.Spec{ID: n.ID, Private: n.Private}
	if spec.Options, err = wire.PayloadOf(n.Options); err != nil {
		return "", fmt.Errorf("options: %w", err)
	}
	if spec.Metadata, err = asObject("metadata", n.Metadata); err != nil {
		return "", err
	}
	if startType := w.router.Store.StartTypes()[n.ID]; startType != "" && startType != n.Type {
		return "", w.rt.Refuse(wire.RoomExists, "room %q is listed under start, by room type %s", n.ID, startType)
	}
	err = w.rt.Retry(ctx, func() error {
		r, err := w.directory.add(n.Type, spec)
		if err != nil {
			return err
		}
		build, _, err := r.Claim(ctx, persist.Intent{Added: true})
		if err != nil {
			return err
		}
		// The room opens even if the caller stops waiting.
		r.Open(build)
		id = r.ID()
		return r.Started(ctx)
	})
	return id, err
}

// asObject gives values the types that they have in room.Info.ExactMetadata.
func asObject(what string, m map[string]any) (object wire.Object, err error) {
	if err := wire.Recode(m, &object); err != nil {
		return nil, fmt.Errorf("%s: %w", what, err)
	}
	return object, nil
}

// RemoveRoom closes a room, on whichever node it is. Its players are given the reason. A persistent
// one keeps its checkpoint, and one that the config lists under start opens again.
func (w *VirtualWorld) RemoveRoom(ctx context.Context, id, reason string) error {
	return w.router.Remove(ctx, id, reason)
}

// Do runs f between two ticks of a room, on the room's goroutine, and returns its error. f may do
// what a hook may; room.Type.State gives it the game's state. If Do returns ctx's error, f has not run and will not.
// A function cannot travel, so in a cluster Do finds only this node's rooms; Post reaches any.
func (w *VirtualWorld) Do(ctx context.Context, id string, f func(r *room.Room) error) error {
	e := w.directory.Find(id)
	if e == nil || e.State() >= live.Closing {
		return w.rt.NotFound(id)
	}
	err := e.Do(ctx, f)
	if live.IsTemporary(err) {
		return w.rt.NotFound(id)
	}
	return err
}

// Post has the OnEvent handler of a name run on a room's next tick, as room.Room.Post does.
func (w *VirtualWorld) Post(ctx context.Context, id, name string, data any) error {
	payload, err := wire.PayloadOf(data)
	if err != nil {
		return err
	}
	return w.router.Post(ctx, id, name, payload)
}

// Call asks a room's OnCall handler from a route or a job, as room.Room.Call does from a hook, and waits for the reply.
func Call[R any](ctx context.Context, w *VirtualWorld, to room.Address, name string, request any) (reply R, err error) {
	err = w.router.Call(ctx, to, name, request, &reply)
	return reply, err
}

// Room looks a room of this node up by its id.
func (w *VirtualWorld) Room(id string) (room.Info, bool) {
	if e := w.directory.Find(id); e != nil && e.IsOpen() {
		return *e.Info(), true
	}
	return room.Info{}, false
}

// RoomCount returns how many rooms this node has.
func (w *VirtualWorld) RoomCount() int {
	w.directory.mu.Lock()
	defer w.directory.mu.Unlock()
	return w.directory.count
}

// Rooms lists this node's rooms of a type, private ones too, oldest first. A filter keeps those whose metadata has each of its keys and values.
func (w *VirtualWorld) Rooms(roomType string, filter map[string]any) ([]room.Info, error) {
	filter, err := asObject("filter", filter)
	if err != nil {
		return nil, err
	}
	if roomType == "" {
		return nil, w.rt.Refuse(wire.UnknownRoomType, "the room type is empty")
	}
	return w.router.OwnRooms(roomType, filter)
}

// Placed is a room, and the name of its node.
type Placed struct {
	room.Info
	Node string
}

// AllRooms lists the open rooms of a type in the whole world: this node's first, and then those of each
// other node that answers within a second. An empty room type stands for all. The filter is as for Rooms.
func (w *VirtualWorld) AllRooms(ctx context.Context, roomType string, filter map[string]any) (all []Placed, err error) {
	if filter, err = asObject("filter", filter); err != nil {
		return nil, err
	}
	rooms, err := w.router.AllRooms(ctx, roomType, filter)
	for _, r := range rooms {
		all = append(all, Placed(r))
	}
	return all, err
}

// Node is one server of a world.
type Node struct {
	// ID is new each time that the server starts, and Name is not.
	ID   string `json:"id"`
	Name string `json:"name"`
	// URL is where clients connect.
	URL      string `json:"url"`
	Rooms    int    `json:"rooms"`
	Players  int    `json:"players"`
	Draining bool   `json:"draining,omitempty"`
}

// Nodes returns this node, and then any others with their load of up to a second ago.
func (w *VirtualWorld) Nodes() (nodes []Node) {
	for _, n := range w.router.Nodes() {
		nodes = append(nodes, Node(n))
	}
	return nodes
}

// MoveRoom hands a running room, wherever it is, to the node with a name or id or, if that is empty, to the least
// loaded other. Its players follow, and no hook runs but Restore. It waits for the room's jobs. If it fails, the room goes on where it was.
func (w *VirtualWorld) MoveRoom(ctx context.Context, id, node string) error {
	return w.router.Move(ctx, id, node)
}

// Drain makes the node unready for good, and moves its rooms to other nodes. It waits for those that cannot be
// moved to finish, and returns ctx's error if some are left. With no other node it returns at once.
func (w *VirtualWorld) Drain(ctx context.Context) error { return w.router.Drain(ctx) }
