package room

import (
	"crypto/rand"
	"fmt"

	"github.com/vicinity-runtime/vicinity/internal/wire"
)

// Address is where a call or a delivery goes: a room or, if Player is set, a player's record.
type Address struct {
	// Room is the id of a room.
	Room string
	// Type, if set, is the type as which the room is created if it does not exist. That suits one room per guild.
	Type string
	// Player is the id of a player. If it is set, Room and Type are ignored.
	Player string
}

// Delivery describes a delivery to the handler that is given its value.
type Delivery struct {
	// From and To are as the delivery was sent, also when it comes back.
	From, To Address
	// Refusal says why the delivery has come back. It is nil on the way out.
	Refusal *Error
	// Player is set only for the handlers of a [Record]. It is the record's player while that is in a persistent room,
	// and otherwise nil.
	Player *Player
}

// congestedFill is the OutboxFill from which commands that would add to it are refused.
const congestedFill = 0.125

// Deliver hands something of value, such as gold or an item, to a persistent room or to a player's record. The
// receiver's [OnDelivery] or [OnRecordDelivery] handler of that name gets it exactly once, whatever crashes. If the
// receiver refuses or does not exist, this room's [OnReturn] handler gets it instead, so there is no error to handle.
//
// Take what is sent out of the state in the same hook: the two are saved in one piece. This room must be persistent
// too. Deliveries may arrive in any order.
//
// A value that cannot be encoded counts as a panic, as does a delivery that overfills the outbox while the store is
// away. The room then goes back to its last checkpoint, so nothing is lost or doubled.
func (r *Room) Deliver(to Address, name string, value any) {
	r.dispatchDelivery(wire.Route{From: wire.Address{Room: r.id}, To: to.clipped()}, name, value)
}

// Deliver is [Room.Deliver] for something that is taken out of the player's record. If it comes back, the record's
// [OnRecordReturn] handler gets it, wherever the player is by then. It works from the Join hook to the end of the Leave
// hook.
func (p *Player) Deliver(to Address, name string, value any) {
	if p.status != seated || p.record == nil {
		_ = p.room.fault("delivery %.80q: the room does not hold the record of player %q", name, p.ID())
		return
	}
	if p.record.Incarnation == "" {
		p.record.Incarnation = rand.Text()
	}
	route := wire.Route{From: wire.Address{Player: p.ID()}, To: to.clipped(), Incarnation: p.record.Incarnation}
	p.room.dispatchDelivery(route, name, value)
}

// clipped bounds an address that a client may have chosen. No room or player has an id so long that it would be cut.
func (a Address) clipped() wire.Address {
	const longest = 4100
	if a.Player != "" {
		return wire.Address{Player: wire.Clip(a.Player, longest)}
	}
	return wire.Address{Room: wire.Clip(a.Room, longest), Type: wire.Clip(a.Type, longest)}
}

// dispatchDelivery puts a delivery into the room's outbox. One that is too large is marked to come back.
func (r *Room) dispatchDelivery(route wire.Route, name string, value any) {
	if r.world == nil || !r.config.Persistent {
		_ = r.fault("delivery %.80q: room type %s is not persistent", name, r.typeName)
		return
	}
	payload, err := wire.PayloadOf(value)
	if err != nil {
		panic(fmt.Sprintf("delivery %.80q cannot be encoded: %v", name, err))
	}
	if r.world.OutboxFill() >= 1 {
		panic(fmt.Sprintf("delivery %.80q: the room's outbox is full, since no checkpoint has emptied it", name))
	}
	delivery := wire.Delivery{Name: name, Payload: payload}
	if size := len(payload.Data); size > r.limits.MessageSize {
		delivery.Doomed = new(refusalOf(r.refuse(wire.TooLarge, "it is %d bytes, and limits.message_size is %d", size, r.limits.MessageSize)))
	}
	r.world.Deliver(route, delivery)
	r.deliveriesSent++
	r.saveWanted = true
}

// checkOutbox refuses a command whose handler is known to send deliveries, long before players could fill the outbox or the store.
func (r *Room) checkOutbox(p *Player, command string) error {
	if !r.delivering[command] {
		return nil
	}
	if r.world.OutboxFill() >= congestedFill {
		return r.refuse(wire.Overloaded, "room %q has too many deliveries waiting for a checkpoint", r.id)
	}
	if refusal := AsError(r.world.CheckBacklog(p.ID())); refusal != nil {
		return r.refuse(refusal.Code, "%s", refusal.Message)
	}
	return nil
}

// noteDelivering remembers, for checkOutbox, that the handler of a command has sent a delivery.
func (r *Room) noteDelivering(command string) {
	if r.delivering == nil {
		r.delivering = map[string]bool{}
	}
	r.delivering[command] = true
}

func refusalOf(err error) wire.Refusal {
	e := AsError(err)
	return wire.NewRefusal(e.Code, e.Message)
}

// deliveryHandler takes a delivery, or a delivery that has come back, for a room.
type deliveryHandler = func(*Room, wire.Payload, Delivery) error

// OnDelivery handles the deliveries of a name to a persistent room. A closed room opens for them.
//
// An error sends the delivery back, so return it before changing anything. A delivery that makes the handler panic goes
// back too.
func OnDelivery[S, T any](t *Type[S], name string, handle func(s *S, r *Room, value T, d Delivery) error) {
	register(&t.handlers.deliveries, "delivery", name, func(r *Room, payload wire.Payload, d Delivery) error {
		var value T
		if err := payload.Decode(&value); err != nil {
			return problem(wire.BadCommand, "%s: %v", name, err)
		}
		sent := r.deliveriesSent
		err := verdict(handle(t.State(r), r, value, d))
		if err != nil && r.deliveriesSent != sent {
			// Were it to go back as well, what it has passed on would exist twice.
			_ = r.fault("delivery %q counts as taken, since its handler sent another before it refused: %w", name, err)
			return nil
		}
		return err
	})
}

// OnReturn handles the deliveries of a name that this room has sent and that have come back. Put the value back into
// the state there. Without such a handler, they are kept for the operator.
func OnReturn[S, T any](t *Type[S], name string, handle func(s *S, r *Room, value T, d Delivery)) {
	register(&t.handlers.returns, "return", name, func(r *Room, payload wire.Payload, d Delivery) error {
		var value T
		if err := payload.Decode(&value); err != nil {
			return problem(wire.BadCommand, "%s: %v", name, err)
		}
		handle(t.State(r), r, value, d)
		return nil
	})
}

// Receive gives a parcel to the room's handlers. If the room has closed, it does nothing and says why.
func (plumbing) Receive(d *Driver, parcel wire.Parcel) (wire.Outcome, error) {
	r := d.r
	table, kind := r.rules.deliveries, "OnDelivery"
	if parcel.Returning {
		table, kind = r.rules.returns, "OnReturn"
	}
	return r.receiveParcel(parcel, func(delivery wire.Delivery, about Delivery) error {
		handle := table[delivery.Name]
		if handle == nil {
			return problem(wire.UnknownCommand, "room type %s has no %s handler %.80q", r.typeName, kind, delivery.Name)
		}
		return handle(r, delivery.Payload, about)
	})
}

// receiveParcel runs take for each delivery, as a hook. If that panics, the outcome names the delivery that caused it.
func (r *Room) receiveParcel(parcel wire.Parcel, take func(wire.Delivery, Delivery) error) (outcome wire.Outcome, err error) {
	if r.closing != nil {
		return outcome, r.closing
	}
	defer r.settle()
	r.emptySince = r.tick
	r.guard(func() {
		outcome.Refused = unpack(parcel, func(i int, delivery wire.Delivery, about Delivery) error {
			if r.closing != nil {
				return r.closing
			}
			outcome.Culprit = i
			return take(delivery, about)
		})
	})
	outcome.Panicked = r.failed
	return outcome, nil
}

// unpack gives take each delivery of a parcel, except those that are already marked to go back. It returns the refusals, by index.
func unpack(parcel wire.Parcel, take func(int, wire.Delivery, Delivery) error) map[int]wire.Refusal {
	refused := map[int]wire.Refusal{}
	for i, delivery := range parcel.Deliveries {
		about := Delivery{From: Address(parcel.From), To: Address(parcel.To)}
		if len(delivery.Refusals) > 0 {
			about.Refusal = new(Error(delivery.Refusals[0]))
		}
		if delivery.Doomed != nil {
			refused[i] = *delivery.Doomed
		} else if err := take(i, delivery, about); err != nil {
			refused[i] = refusalOf(err)
		}
	}
	return refused
}
