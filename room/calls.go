package room

import (
	"cmp"
	"crypto/rand"
	"errors"
	"slices"
	"time"

	"github.com/vicinity-runtime/vicinity/internal/wire"
)

// Call is a question to another room, for [Room.Call]. It is asked at most once, and may fail even though the other
// room has acted on it. So never let one carry gold or items: that is what [Room.Deliver] is for.
type Call struct {
	// To is the room. A saved one that is closed opens for the call, and closes again after its empty_timeout.
	To Address
	// Name is that room's OnCall handler, and Request is what it is given.
	Name    string
	Request any
	// Timeout is 5 s if it is zero, and at most a minute.
	Timeout time.Duration

	// Answers, if set, is a client's request from [Room.Defer]. It is answered with the reply, or with the error.
	Answers RequestID
	// Then, if set, names the [OnReply] handler of this room that gets the reply or the error. With is any value that
	// the handler needs, such as the id of the player who asked.
	Then string
	With any
}

const (
	defaultCallTime, maxCallTime = 5 * time.Second, time.Minute
	maxCalls                     = 1024
)

// pendingCall is a call that has had no reply.
type pendingCall struct {
	// ID is random, so that a room which has gone back to a checkpoint takes no reply for that of a later call.
	ID      string        `json:"id"`
	Due     time.Duration `json:"due"`
	Answers RequestID     `json:"answers,omitempty"`
	Then    string        `json:"then,omitempty"`
	With    wire.Payload  `json:"with,omitzero"`
}

// OnCall handles the calls of a name, from other rooms (Room.Call) and from routes (world.Call). No client can make one.
func OnCall[S, T, R any](t *Type[S], name string, handle func(s *S, r *Room, request T) (R, error)) {
	register(&t.handlers.calls, "call", name, func(r *Room, payload wire.Payload) (any, error) {
		var request T
		if err := payload.Decode(&request); err != nil {
			return nil, r.refuse(wire.BadCommand, "%s: %.200s", name, err)
		}
		reply, err := handle(t.State(r), r, request)
		return reply, verdict(err)
	})
}

// OnReply handles the outcome of each Call whose Then is the name. It is given the call's With, and the reply or an error.
func OnReply[S, W, R any](t *Type[S], name string, handle func(s *S, r *Room, with W, reply R, err error)) {
	register(&t.handlers.replies, "reply", name, func(r *Room, with, payload wire.Payload, failure error) error {
		var kept W
		if err := with.Decode(&kept); err != nil {
			return err
		}
		var reply R
		if err := payload.Decode(&reply); err != nil {
			failure = r.fault("reply %q: %w", name, err)
		}
		handle(t.State(r), r, kept, reply, failure)
		return nil
	})
}

// Call asks another room a question, on whichever node that is, and does not wait. The reply goes to the call's Answers
// and Then. A room may have 1,024 calls waiting.
//
// Unless Call returns an error, the outcome comes exactly once, even if this room moves to another node meanwhile. If
// this room is reopened from a checkpoint instead, the outcome is an error.
func (r *Room) Call(c Call) error {
	switch {
	case r.world == nil:
		return r.fault("call %.80q: the room is in no world", c.Name)
	case c.To.Player != "":
		return r.fault("call %.80q: only a room can be called, and not a player", c.Name)
	case c.Timeout < 0 || c.Timeout > maxCallTime:
		return r.fault("call %.80q: the timeout is %v, and must be from 0 to %v", c.Name, c.Timeout, maxCallTime)
	case c.Then != "" && r.rules.replies[c.Then] == nil:
		return r.fault("call %.80q: %.80q has no OnReply handler", c.Name, c.Then)
	case len(r.calls) >= maxCalls:
		return r.refuse(wire.Overloaded, "room %q has the limit of %d calls waiting", r.id, maxCalls)
	}
	request, requestErr := r.encode("call "+c.Name, c.Request)
	with, withErr := r.encode("call "+c.Name, c.With)
	if err := errors.Join(requestErr, withErr); err != nil {
		return err
	}
	timeout := cmp.Or(c.Timeout, defaultCallTime)
	pending := pendingCall{ID: rand.Text(), Due: r.Now() + timeout, Answers: c.Answers, Then: c.Then, With: with}
	r.calls = append(r.calls, pending)
	r.world.Call(pending.ID, wire.Call{To: c.To.clipped(), Name: c.Name, Payload: request}, timeout)
	return nil
}

// Called runs an OnCall handler.
func (plumbing) Called(d *Driver, call wire.Call) (reply wire.Payload, err error) {
	r := d.r
	handle := r.rules.calls[call.Name]
	switch {
	case call.To.Type != "" && call.To.Type != r.typeName:
		return reply, r.refuse(wire.WrongRoomType, "room %q is not of type %.80s", r.id, call.To.Type)
	case handle == nil:
		return reply, r.refuse(wire.UnknownCommand, "room type %s has no OnCall handler %.80q", r.typeName, call.Name)
	}
	r.emptySince = r.tick
	err = d.Do(func(*Room) error {
		value, err := handle(r, call.Payload)
		if err == nil {
			reply, err = r.encode("the reply to "+call.Name, value)
		}
		return err
	})
	return reply, err
}

// Replied ends the call with an id, unless it has ended.
func (plumbing) Replied(d *Driver, id string, reply wire.Payload, failure *Error) {
	r := d.r
	i := slices.IndexFunc(r.calls, func(c pendingCall) bool { return c.ID == id })
	if i >= 0 && r.closing == nil {
		r.endCall(i, reply, verdict(failure))
		r.settle()
	}
}

// endCall gives the outcome of a pending call to the client and the handler that wait for it.
func (r *Room) endCall(i int, reply wire.Payload, failure error) {
	call := r.calls[i]
	r.calls = slices.Delete(r.calls, i, i+1)
	r.answer(call.Answers, reply, failure)
	if call.Then == "" {
		return
	}
	var err error
	if handle := r.rules.replies[call.Then]; handle != nil {
		r.hook(func() { err = handle(r, call.With, reply, failure) })
	} else {
		err = problem(wire.UnknownCommand, "the call was made by code that had a handler for it, and this has none")
	}
	if err != nil {
		_ = r.fault("reply %q: %w", call.Then, err)
	}
}

// expireCalls ends the calls that have timed out. It also keeps an empty room open while it waits for a reply.
func (r *Room) expireCalls() {
	now := r.Now()
	for i := 0; i < len(r.calls) && r.closing == nil; {
		r.emptySince = r.tick
		if r.calls[i].Due > now {
			i++
			continue
		}
		r.endCall(i, wire.Payload{}, r.refuse(wire.Timeout, "the room that was called did not reply in time"))
	}
}
