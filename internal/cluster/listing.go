package cluster

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/vicinity-runtime/vicinity/internal/live"
	"github.com/vicinity-runtime/vicinity/internal/sched"
	"github.com/vicinity-runtime/vicinity/internal/wire"
	"github.com/vicinity-runtime/vicinity/room"
)

// Placed is a room, and the name of its node.
type Placed struct {
	room.Info
	Node string
}

type (
	listRequest struct {
		Type   string      `json:"type,omitempty"`
		Filter wire.Object `json:"filter,omitempty"`
		After  string      `json:"after,omitempty"`
	}
	listReply struct {
		Rooms []listedRoom `json:"rooms,omitempty"`
		More  bool         `json:"yes,omitempty"`
	}
	// listedRoom is a room as it goes between nodes. Unrounded is its metadata again, if a float64 would round a number of that.
	listedRoom struct {
		room.Info
		Unrounded wire.Object `json:",omitempty"`
	}
)

// infos returns the rooms of a page, each with its exact metadata.
func (page listReply) infos() (rooms []room.Info) {
	for _, listed := range page.Rooms {
		*live.Plumbing.UnroundedMetadata(&listed.Info) = listed.Unrounded
		rooms = append(rooms, listed.Info)
	}
	return rooms
}

// AllRooms lists this node's rooms, and then those of each other node that answers within a second.
func (c *Router) AllRooms(ctx context.Context, roomType string, filter wire.Object) ([]Placed, error) {
	own, err := c.OwnRooms(roomType, filter)
	if err != nil {
		return nil, err
	}
	all := append(placeAll(own, c.member.announced()), c.otherRooms(ctx, listRequest{Type: roomType, Filter: filter})...)
	// A room that is moving is on two nodes for a moment.
	seen := map[string]bool{}
	return slices.DeleteFunc(all, func(r Placed) bool {
		twice := seen[r.ID]
		seen[r.ID] = true
		return twice
	}), ctx.Err()
}

func placeAll(rooms []room.Info, n Node) (placed []Placed) {
	for _, info := range rooms {
		placed = append(placed, Placed{info, n.Name})
	}
	return placed
}

func (c *Router) otherRooms(ctx context.Context, q listRequest) (all []Placed) {
	for _, a := range methodList.callOthers(ctx, c, q) {
		page := a.reply
		all = append(all, placeAll(page.infos(), a.from)...)
		for page.More {
			q.After = page.Rooms[len(page.Rooms)-1].ID
			page, _ = methodList.call(ctx, c, a.from.ID, q) // A node that stops answering has no more.
			all = append(all, placeAll(page.infos(), a.from)...)
		}
	}
	return all
}

// serveList lists rooms by id, as many as fit in one reply.
func (c *Router) serveList(_ context.Context, q listRequest) (page listReply, err error) {
	rooms, err := c.OwnRooms(q.Type, q.Filter)
	slices.SortFunc(rooms, func(a, b room.Info) int { return cmp.Compare(a.ID, b.ID) })
	size := 0
	for _, info := range rooms {
		if size > maxBatch {
			page.More = true
			break
		}
		if info.ID > q.After {
			listed := listedRoom{Info: info, Unrounded: *live.Plumbing.UnroundedMetadata(&info)}
			data, _ := wire.Marshal(listed) // Metadata has come from JSON.
			page.Rooms = append(page.Rooms, listed)
			size += len(data)
		}
	}
	return page, err
}

// listingAge is how long all of a node's clients share one listing of the other nodes' rooms of a type.
const listingAge = 500 * time.Millisecond

// listing is the other nodes' rooms of one type. fetching guards it.
type listing struct {
	fetching   sched.Semaphore
	rooms      []Placed
	freshUntil time.Duration
}

// PublicRooms is AllRooms for a client. It returns at most wire.MaxListed rooms, none of them private or barred to the player.
func (c *Router) PublicRooms(roomType string, filter wire.Object, player room.Identity) ([]room.Info, error) {
	var listed []room.Info
	seen := map[string]bool{}
	// add reports whether there is space for more.
	add := func(info *room.Info) bool {
		if !info.Private && !seen[info.ID] && player.MayJoin(info.Type, info.ID) && wire.Matches(info.ExactMetadata(), filter) {
			seen[info.ID] = true
			listed = append(listed, *info)
		}
		return len(listed) < wire.MaxListed
	}
	if err := c.rooms.Visit(roomType, add); err != nil {
		return nil, err
	}
	others := c.sharedListing(roomType)
	for i := 0; i < len(others) && len(listed) < wire.MaxListed; i++ {
		add(&others[i].Info)
	}
	return listed, nil
}

func (c *Router) sharedListing(roomType string) []Placed {
	l := c.listings[roomType]
	if l == nil || l.fetching.Acquire(c.rt.Life) != nil {
		return nil
	}
	defer l.fetching.Release()
	if c.rt.Elapsed() >= l.freshUntil {
		l.rooms = c.otherRooms(c.rt.Life, listRequest{Type: roomType})
		l.freshUntil = c.rt.Elapsed() + listingAge
	}
	return l.rooms
}

// OwnRooms lists this node's rooms of a type, or of all types if that is empty, whose metadata matches a filter.
func (c *Router) OwnRooms(roomType string, filter wire.Object) (rooms []room.Info, err error) {
	err = c.rooms.Visit(roomType, func(info *room.Info) bool {
		if wire.Matches(info.ExactMetadata(), filter) {
			rooms = append(rooms, *info)
		}
		return true
	})
	return rooms, err
}
