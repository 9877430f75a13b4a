package world

import (
	"context"

	"github.com/vicinity-runtime/vicinity/internal/wire"
)

// operator carries out an order of the admin listener. Orders and results are JSON.
type operator = func(ctx context.Context, order []byte) ([]byte, error)

// SetOperator is plumbing for the admin listener. serve carries out orders on this node, and send brings one to
// the node with an id or, if that is empty, to the node that has a room. serve must have done nothing if it finds no room.
func (w *VirtualWorld) SetOperator(serve operator) (send func(ctx context.Context, node, roomID string, order []byte) ([]byte, error)) {
	w.operator.Store(&serve)
	return w.sendOrder
}

func (w *VirtualWorld) sendOrder(ctx context.Context, node, roomID string, order []byte) ([]byte, error) {
	q := request{Order: order, once: true}
	a, err := insist(ctx, w, func() (answer, error) {
		if node != "" {
			return w.call(ctx, node, methodOrder, q)
		}
		n, open, _, err := w.owner(ctx, roomID)
		if err != nil {
			return answer{}, err
		}
		if !open {
			return answer{}, w.notFound(roomID)
		}
		a, err := w.call(ctx, n.ID, methodOrder, q)
		if is(err, wire.RoomNotFound) {
			err = retryf("room %q is opening, moving or closing", roomID)
		}
		return a, err
	})
	return a.Result, err
}

func (w *VirtualWorld) serveOrder(ctx context.Context, order []byte) (a answer, err error) {
	serve := w.operator.Load()
	if serve == nil {
		return a, retryf("the node is starting")
	}
	a.Result, err = (*serve)(ctx, order)
	return a, err
}
