package cluster

import (
	"context"
	"fmt"
	"time"

	"github.com/vicinity-runtime/vicinity/internal/live"
	"github.com/vicinity-runtime/vicinity/internal/persist"
	"github.com/vicinity-runtime/vicinity/internal/wire"
	"github.com/vicinity-runtime/vicinity/room"
)

type (
	// callOutcome keeps the error of a game's handler apart from those after which a call may be tried again.
	callOutcome struct {
		Reply   wire.Payload `json:"reply,omitzero"`
		Failure *room.Error  `json:"failure,omitempty"`
	}
	replyRequest struct {
		Room    string      `json:"room"`
		Call    string      `json:"call"`
		Outcome callOutcome `json:"outcome"`
	}
)

// Call runs an OnCall handler at most once, wherever its room is, and decodes the reply.
func (c *Router) Call(ctx context.Context, to room.Address, name string, request, reply any) error {
	if to.Player != "" {
		return room.Errorf(wire.NotAllowed, "only a room can be called, and not a player")
	}
	payload, err := wire.PayloadOf(request)
	if err != nil {
		return fmt.Errorf("call %.80q: %w", name, err)
	}
	outcome := c.callRoom(ctx, wire.Call{To: wire.Address(to), Name: name, Payload: payload})
	if outcome.Failure != nil {
		return outcome.Failure
	}
	if err := outcome.Reply.Decode(reply); err != nil {
		return fmt.Errorf("the reply to %.80q: %w", name, err)
	}
	return nil
}

// callFrom is Call from a hook, so it does not wait. The outcome goes to the room by its id, since that may move meanwhile.
func (c *Router) callFrom(from, id string, call wire.Call, timeout time.Duration) {
	c.rt.Go(c.posts.sending.Track(func() {
		ctx, cancel := c.rt.WithTimeout(c.rt.Life, timeout)
		defer cancel()
		outcome := c.callRoom(ctx, call)
		if ctx.Err() == nil {
			// If the reply does not arrive, the room's own timeout ends the call.
			_ = callOwner(ctx, c, from, methodReply, replyRequest{from, id, outcome})
		}
	}))
}

func (c *Router) callRoom(ctx context.Context, call wire.Call) (outcome callOutcome) {
	c.rt.Counts.Add("calls")
	err := c.rt.Retry(ctx, func() (err error) {
		outcome, err = callOrOpen(ctx, c, call.To.Room, methodCall, call)
		if live.HasCode(err, wire.BadMessage) {
			return live.Temporary("room %q is on a node whose release does not know calls", call.To.Room)
		}
		return err
	})
	switch {
	case err != nil && ctx.Err() != nil:
		outcome.Failure = &room.Error{Code: wire.Timeout, Message: "the room that was called did not reply in time"}
	case err != nil:
		outcome.Failure = room.AsError(c.hideCause(err))
	}
	return outcome
}

func (c *Router) serveCall(ctx context.Context, call wire.Call) (outcome callOutcome, err error) {
	r, err := c.openAddress(ctx, call.To)
	if err != nil {
		return outcome, err
	}
	err = r.Call(ctx, func(d *room.Driver) error {
		if d.Closed() {
			return live.Temporary("room %q is closing", r.ID())
		}
		reply, failure := live.Plumbing.Called(d, call)
		outcome = callOutcome{reply, room.AsError(failure)}
		return nil
	})
	return outcome, err
}

func (c *Router) serveReply(ctx context.Context, q replyRequest) (none, error) {
	r, err := c.ownRoom(ctx, q.Room)
	if err != nil {
		return none{}, err
	}
	return none{}, r.Call(ctx, func(d *room.Driver) error {
		live.Plumbing.Replied(d, q.Call, q.Outcome.Reply, q.Outcome.Failure)
		return nil
	})
}

// openAddress returns a room that has started on this node. It reopens a saved one, and creates one if the address names a type.
func (c *Router) openAddress(ctx context.Context, to wire.Address) (*persist.Room, error) {
	r, err := c.reopen(ctx, to.Room)
	if live.HasCode(err, wire.RoomNotFound) && to.Type != "" && to.Room != "" {
		r, err = c.openHere(ctx, to.Type, to.Room, persist.Intent{})
	}
	if err != nil {
		return nil, err
	}
	if err := r.Started(ctx); err != nil {
		if r.State() >= live.Closing {
			// Until the store has forgotten a room that its Create hook has refused, it would seem to exist.
			_ = c.rt.Wait(ctx, r.Gone())
		}
		if ctx.Err() != nil {
			return nil, live.Temporary("room %q has yet to open", to.Room)
		}
		return nil, err
	}
	return r, nil
}
