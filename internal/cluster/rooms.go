package cluster

import (
	"context"
	"encoding/json"

	"github.com/vicinity-runtime/vicinity/internal/live"
	"github.com/vicinity-runtime/vicinity/internal/persist"
	"github.com/vicinity-runtime/vicinity/internal/wire"
	"github.com/vicinity-runtime/vicinity/room"
)

type (
	roomRequest struct {
		Room   string     `json:"room"`
		Reason room.Error `json:"reason,omitzero"`
		// IfAwaited keeps a room from being opened if it has been closed for good since the caller looked.
		IfAwaited bool `json:"ifAwaited,omitempty"`
	}
	releaseRequest struct {
		Room string `json:"room"`
		// Pass has only the player's id.
		Pass       wire.Pass `json:"pass"`
		Generation uint64    `json:"generation"`
		Evict      bool      `json:"evict,omitempty"`
	}
)

// callOwner has a request served by the node on which a room is open.
func callOwner[Q any](ctx context.Context, c *Router, id string, m method[Q, none], request Q) error {
	return c.rt.Retry(ctx, func() error {
		at, err := c.locate(ctx, id)
		switch {
		case err != nil:
			return err
		case at.open:
			_, err = m.call(ctx, c, at.node.ID, request)
			return err
		case at.head.Persistent && at.head.Node != "", c.Store.StartTypes()[id] != "":
			return live.Temporary("room %q has yet to be reopened", id)
		}
		return c.rt.NotFound(id)
	})
}

// ownRoom returns the room for which callOwner has come to this node.
func (c *Router) ownRoom(ctx context.Context, id string) (*persist.Room, error) {
	if r := c.open(id); r != nil {
		return r, nil
	}
	closing := c.rooms.Find(id) != nil
	at, err := c.locate(ctx, id)
	switch {
	case err != nil:
		return nil, err
	case closing || at.head.Node != c.NodeID():
		return nil, live.Temporary("room %q is opening, moving or closing", id)
	case at.head.Persistent:
		// This node has claimed the room, and the reply was lost.
		return c.reopen(ctx, id)
	}
	return nil, c.rt.NotFound(id)
}

// callOrOpen makes one attempt at a request to a room. If the room is not open, the
// request goes to the least loaded node, and the method's handler opens it there.
func callOrOpen[Q, A any](ctx context.Context, c *Router, id string, m method[Q, A], request Q) (reply A, err error) {
	at, err := c.locate(ctx, id)
	if err == nil && !at.open {
		at.node, err = c.placeRoom(c.self, 1)
	}
	if err != nil {
		return reply, err
	}
	reply, err = m.call(ctx, c, at.node.ID, request)
	if at.node.ID != c.NodeID() && live.HasCode(err, wire.Shutdown) {
		return reply, live.Temporary("room %q is on a node that is shutting down", id)
	}
	return reply, err
}

// reopen returns a room that is open here, or opens one that is persistent or listed under start.
func (c *Router) reopen(ctx context.Context, id string) (*persist.Room, error) {
	if r := c.open(id); r != nil {
		return r, nil
	}
	head, err := c.Store.Head(ctx, id)
	if err != nil {
		return nil, err
	}
	intent, roomType := persist.Intent{}, c.Store.StartTypes()[id]
	if roomType == "" {
		intent.NoCreate = &room.Error{Code: wire.RoomNotFound, Message: "the saved room has just been deleted"}
	}
	if head.Persistent {
		roomType = head.Type
	}
	if roomType == "" {
		return nil, c.rt.NotFound(id)
	}
	if _, known := c.types[roomType]; !known {
		return nil, room.Errorf(wire.Unreadable, "saved room %q is of type %s, which this server does not have", id, roomType)
	}
	return c.openHere(ctx, roomType, id, intent)
}

// openHere lists a room on this node and claims it. It does not wait for the room to start.
func (c *Router) openHere(ctx context.Context, roomType, id string, intent persist.Intent) (*persist.Room, error) {
	r, err := c.rooms.Add(roomType, id)
	if err != nil {
		return nil, err
	}
	build, _, err := r.Claim(ctx, intent)
	if err != nil {
		return nil, err
	}
	r.Open(build)
	return r, nil
}

func (c *Router) serveOpen(ctx context.Context, q roomRequest) (none, error) {
	if q.IfAwaited && c.open(q.Room) == nil && c.Store.StartTypes()[q.Room] == "" {
		if head, err := c.Store.Head(ctx, q.Room); !persist.ShouldBeOpen(head) {
			return none{}, err
		}
	}
	r, err := c.reopen(ctx, q.Room)
	if err != nil {
		return none{}, err
	}
	return none{}, r.Started(ctx)
}

// Recall implements persist.Cluster.
func (c *Router) Recall(ctx context.Context, held persist.Custody, evict bool) error {
	_, err := callOrOpen(ctx, c, held.Room, methodRelease, releaseRequest{held.Room, wire.Pass{Player: held.Player}, held.Generation, evict})
	return err
}

func (c *Router) serveRelease(ctx context.Context, q releaseRequest) (none, error) {
	custody := persist.Custody{Room: q.Room, Player: q.Pass.Player, Generation: q.Generation}
	if c.open(q.Room) == nil {
		// A room is not reopened for a record that it has released while closing.
		if held, err := c.Store.Holds(ctx, custody); !held {
			return none{}, err
		}
	}
	r, err := c.reopen(ctx, q.Room)
	switch {
	case live.HasCode(err, wire.RoomNotFound), err == nil && !r.Spec.Config.Persistent:
		// The holder closed, or died, before its first checkpoint.
		err = c.Store.ReleaseUnsaved(ctx, custody)
	case err == nil:
		err = r.Release(ctx, custody, q.Evict)
	}
	return none{}, err
}

func closeRequest(id, reason string) roomRequest {
	return roomRequest{Room: id, Reason: room.Error{Code: wire.RoomClosed, Message: reason}}
}

// Remove closes a room, wherever it is.
func (c *Router) Remove(ctx context.Context, id, reason string) error {
	return callOwner(ctx, c, id, methodRemove, closeRequest(id, reason))
}

func (c *Router) serveRemove(ctx context.Context, q roomRequest) (none, error) {
	r, err := c.ownRoom(ctx, q.Room)
	if err != nil {
		return none{}, err
	}
	return none{}, r.Do(ctx, func(open *room.Room) error {
		open.Close(q.Reason.Message)
		return nil
	})
}

// Delete closes a room if it is open, and deletes its saved state, damaged or not.
func (c *Router) Delete(ctx context.Context, id, reason string) error {
	attempted := false
	return c.rt.Retry(ctx, func() error {
		at, err := c.locate(ctx, id)
		if err == nil && !at.open && at.head.Persistent {
			attempted = true
			err = c.Store.DeleteClosedRoom(ctx, at.head)
		}
		switch {
		case live.HasCode(err, wire.Unreadable):
			attempted = true
			return c.Store.DeleteDamagedRoom(ctx, id, err)
		case err != nil:
			return err
		case at.open:
			_, err = methodDelete.call(ctx, c, at.node.ID, closeRequest(id, reason))
			if live.HasCode(err, wire.BadMessage) {
				return room.Errorf(wire.NotAllowed, "room %q is on node %s, whose release cannot delete it; close or move it first", id, at.node.Name)
			}
			return err
		case attempted:
			return nil
		}
		return c.rt.NotFound(id)
	})
}

func (c *Router) serveDelete(ctx context.Context, q roomRequest) (none, error) {
	r, err := c.ownRoom(ctx, q.Room)
	if err != nil {
		return none{}, err
	}
	return none{}, r.Delete(ctx, q.Reason.Message)
}

// Operator carries out an order of the admin listener. Orders and results are JSON.
type Operator = func(ctx context.Context, order []byte) ([]byte, error)

type (
	orderRequest struct {
		Order json.RawMessage `json:"order"`
	}
	orderReply struct {
		Result json.RawMessage `json:"result,omitempty"`
	}
)

// SetOperator says who carries out orders on this node. It must have done nothing if it finds no room.
func (c *Router) SetOperator(serve Operator) { c.operator.Store(&serve) }

// Order brings an order to the node with an id or, if that is empty, to the node that has a room.
func (c *Router) Order(ctx context.Context, node, roomID string, order []byte) ([]byte, error) {
	var reply orderReply
	err := c.rt.Retry(ctx, func() (err error) {
		if node != "" {
			reply, err = methodOrder.call(ctx, c, node, orderRequest{order})
			return err
		}
		at, err := c.locate(ctx, roomID)
		if err != nil {
			return err
		}
		if !at.open {
			return c.rt.NotFound(roomID)
		}
		reply, err = methodOrder.call(ctx, c, at.node.ID, orderRequest{order})
		if live.HasCode(err, wire.RoomNotFound) {
			return live.Temporary("room %q is opening, moving or closing", roomID)
		}
		return err
	})
	return reply.Result, err
}

func (c *Router) serveOrder(ctx context.Context, q orderRequest) (orderReply, error) {
	serve := c.operator.Load()
	if serve == nil {
		return orderReply{}, live.Temporary("the node is starting")
	}
	result, err := (*serve)(ctx, q.Order)
	return orderReply{result}, err
}
