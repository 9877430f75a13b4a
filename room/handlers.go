package room

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"reflect"
	"slices"

	"github.com/vicinity-runtime/vicinity/internal/wire"
)

// handlers take the room, and find the state in it.
type handlers struct {
	commands map[string]func(*Player, wire.Payload) (reply any, err error)
	// actions are the commands of built-in modules. Clients ask for them apart, so they take no name from a game.
	actions map[string]func(*Player, wire.Payload) (reply any, err error)
	events  map[string]func(*Room, wire.Payload) error
	jobs    map[string]job
	input   func(*Player, wire.Payload) error
	updated []func(*Room, []*Entity)

	calls               map[string]func(*Room, wire.Payload) (reply any, err error)
	replies             map[string]func(r *Room, with, reply wire.Payload, failure error) error
	deliveries, returns map[string]deliveryHandler
}

// names lists the names of all the handlers, in order.
func (h *handlers) names() []string {
	names := slices.Collect(maps.Keys(h.commands))
	names = slices.AppendSeq(names, maps.Keys(h.events))
	names = slices.AppendSeq(names, maps.Keys(h.jobs))
	names = slices.AppendSeq(names, maps.Keys(h.calls))
	names = slices.AppendSeq(names, maps.Keys(h.replies))
	names = slices.AppendSeq(names, maps.Keys(h.deliveries))
	names = slices.AppendSeq(names, maps.Keys(h.returns))
	slices.Sort(names)
	return names
}

// add takes in the handlers of a module or its type. The error names one that h has already.
func (h *handlers) add(more *handlers) error {
	if more.input != nil {
		if h.input != nil {
			return errors.New("an OnInput handler")
		}
		h.input = more.input
	}
	h.updated = append(h.updated, more.updated...)
	return cmp.Or(
		addAll(&h.commands, more.commands, "command"),
		addAll(&h.actions, more.actions, "action"),
		addAll(&h.events, more.events, "event"),
		addAll(&h.jobs, more.jobs, "job"),
		addAll(&h.calls, more.calls, "call"),
		addAll(&h.replies, more.replies, "reply"),
		addAll(&h.deliveries, more.deliveries, "delivery"),
		addAll(&h.returns, more.returns, "return"),
	)
}

type job struct {
	work func(context.Context, wire.Payload) (any, error)
	done func(r *Room, input, output wire.Payload, failure error) error
}

// register panics on a bad or repeated name, as http.ServeMux does: that is a mistake in main.
func register[H any](table *map[string]H, what, name string, handler H) {
	if !wire.ValidName(name, wire.MaxKey) {
		panic(fmt.Sprintf("room: %s name %q must be 1 to %d printable characters", what, name, wire.MaxKey))
	}
	if _, taken := (*table)[name]; taken {
		panic(fmt.Sprintf("room: %s %q is registered twice", what, name))
	}
	if *table == nil {
		*table = map[string]H{}
	}
	(*table)[name] = handler
}

// decodeFromClient never leaves a handler a nil pointer, which any client could use to make it panic.
func decodeFromClient[T any](payload wire.Payload, into *T) error {
	if err := payload.Decode(into); err != nil {
		return withoutGoTypes(err)
	}
	if v := reflect.ValueOf(into).Elem(); v.Kind() == reflect.Pointer && v.IsNil() {
		return errors.New("it needs a value")
	}
	return nil
}

// withoutGoTypes rewords the error for a JSON value of the wrong type, since the names of Go's types mean nothing to a client.
func withoutGoTypes(err error) error {
	var mismatch *json.UnmarshalTypeError
	switch {
	case !errors.As(err, &mismatch):
		return err
	case mismatch.Field == "":
		return fmt.Errorf("the data cannot be a JSON %s", mismatch.Value)
	}
	return fmt.Errorf("the field %q cannot be a JSON %s", mismatch.Field, mismatch.Value)
}

// OnCommand handles what clients send, or request, under a name. The payload is
// decoded from JSON into a T or, if T is []byte, taken raw. An error goes back to the sender.
func OnCommand[S, T any](t *Type[S], name string, handle func(s *S, r *Room, p *Player, command T) error) {
	OnRequest(t, name, func(s *S, r *Room, p *Player, command T) (any, error) { return nil, handle(s, r, p, command) })
}

// OnRequest is OnCommand with a reply, which a client that made a request gets back.
func OnRequest[S, T, R any](t *Type[S], name string, handle func(s *S, r *Room, p *Player, request T) (R, error)) {
	register(&t.handlers.commands, "command", name, func(p *Player, payload wire.Payload) (any, error) {
		var request T
		if err := decodeFromClient(payload, &request); err != nil {
			return nil, p.room.refuse(wire.BadCommand, "%s: %.200s", name, err)
		}
		reply, err := handle(t.State(p.room), p.room, p, request)
		return reply, verdict(err)
	})
}

// OnInput makes movement server-authoritative: clients send inputs instead of
// poses, and apply moves the player's entity by one tick (Room.Dt) for each.
// Every input is applied once, in order, and no faster than time passes. Its
// content is the client's claim, so limit what it asks for.
func OnInput[S, T any](t *Type[S], apply func(s *S, r *Room, p *Player, input T)) {
	t.handlers.input = func(p *Player, payload wire.Payload) error {
		var input T
		if err := decodeFromClient(payload, &input); err != nil {
			return p.room.refuse(wire.BadCommand, "input: %.200s", err)
		}
		apply(t.State(p.room), p.room, p, input)
		return nil
	}
}

// OnEvent handles the timers (Room.After, Room.Every) and posts (Room.Post) of a name. No client can send one.
func OnEvent[S, T any](t *Type[S], name string, handle func(s *S, r *Room, event T)) {
	register(&t.handlers.events, "event", name, func(r *Room, payload wire.Payload) error {
		var event T
		if err := payload.Decode(&event); err != nil {
			return err
		}
		handle(t.State(r), r, event)
		return nil
	})
}

// OnJob registers slow work for Room.Start. work runs on a goroutine of its own
// and must not touch the room; its context ends some seconds after the world starts to close.
// done gets the input and the outcome on a later tick, unless the room has closed by then.
func OnJob[S, In, Out any](t *Type[S], name string,
	work func(ctx context.Context, in In) (Out, error),
	done func(s *S, r *Room, in In, out Out, err error),
) {
	register(&t.handlers.jobs, "job", name, job{
		work: func(ctx context.Context, payload wire.Payload) (any, error) {
			var in In
			if err := payload.Decode(&in); err != nil {
				return nil, err
			}
			out, err := work(ctx, in)
			return out, verdict(err)
		},
		done: func(r *Room, input, output wire.Payload, failure error) error {
			var in In
			var out Out
			if err := errors.Join(input.Decode(&in), output.Decode(&out)); err != nil {
				return err
			}
			done(t.State(r), r, in, out, failure)
			return nil
		},
	})
}

// OnUpdated adds a handler that runs after each tick has been sent, with the entities that were
// spawned, moved, changed or removed in it. The slice is valid only during the call.
func OnUpdated[S any](t *Type[S], handle func(s *S, r *Room, changed []*Entity)) {
	t.handlers.updated = append(t.handlers.updated, func(r *Room, changed []*Entity) { handle(t.State(r), r, changed) })
}
