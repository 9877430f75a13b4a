package room

import (
	"bytes"
	"encoding/json"
	"fmt"
	"maps"
	"runtime/debug"
	"slices"

	"github.com/vicinity-runtime/vicinity/internal/wire"
)

// recordHandler takes a delivery for one section of a record. data is that section, decoded.
type recordHandler struct {
	kind AnyRecord
	take func(data any, payload wire.Payload, d Delivery) error
}

// recordHandlers is the delivery handlers of all a game's Records.
type recordHandlers struct{ deliveries, returns map[string]recordHandler }

func (rec *Record[T]) deliveryHandlers() *recordHandlers { return &rec.handlers }

// OnRecordDelivery handles the deliveries of a name to a player's record, whether or not the player is online. An error
// undoes the handler's changes to the data, and sends the delivery back. A delivery to a player who has never been in a
// persistent room goes back too.
//
// The handler must change nothing but the data. For a player who is offline it may run on any goroutine, and more than
// once, though only one result is kept. Some Type must name the Record, and no two Records of a game may handle one
// name.
func OnRecordDelivery[R, T any](rec *Record[R], name string, handle func(data *R, value T, d Delivery) error) {
	register(&rec.handlers.deliveries, "delivery", name, newRecordHandler(rec, name, handle))
}

// OnRecordReturn handles the deliveries of a name that [Player.Deliver] has sent and that have come back. It runs as
// the handler of [OnRecordDelivery] does. Without such a handler, they are kept for the operator.
func OnRecordReturn[R, T any](rec *Record[R], name string, handle func(data *R, value T, d Delivery)) {
	register(&rec.handlers.returns, "return", name, newRecordHandler(rec, name, func(data *R, value T, d Delivery) error {
		handle(data, value, d)
		return nil
	}))
}

func newRecordHandler[R, T any](rec *Record[R], name string, handle func(*R, T, Delivery) error) recordHandler {
	return recordHandler{rec, func(section any, payload wire.Payload, d Delivery) error {
		data, ok := section.(*R)
		if !ok {
			return problem(wire.Unreadable, "%s: the player's room keeps section %q as a %T", name, rec.Section, section)
		}
		var value T
		if err := payload.Decode(&value); err != nil {
			return problem(wire.BadCommand, "%s: %v", name, err)
		}
		before := sure(wire.Marshal(data))
		refusal := verdict(handle(data, value, d))
		if refusal != nil && !bytes.Equal(before, sure(wire.Marshal(data))) {
			var restored R
			must(json.Unmarshal(before, &restored))
			*data = restored
		}
		return refusal
	}}
}

// GatherRecordHandlers finds the handlers of the Records that some types and their modules name. The result is a *recordHandlers.
func (plumbing) GatherRecordHandlers(types []Rules) (any, error) {
	gathered := &recordHandlers{}
	seen := map[AnyRecord]bool{}
	for _, roomType := range types {
		all, _, err := combine(roomType, nil)
		if err != nil {
			return nil, err
		}
		for _, kind := range all.records {
			if seen[kind] {
				continue
			}
			seen[kind] = true
			own := kind.deliveryHandlers()
			if err := addAll(&gathered.deliveries, own.deliveries, "delivery"); err != nil {
				return nil, fmt.Errorf("two Records handle %w", err)
			}
			if err := addAll(&gathered.returns, own.returns, "return"); err != nil {
				return nil, fmt.Errorf("two Records handle %w", err)
			}
		}
	}
	return gathered, nil
}

func (h *recordHandlers) table(parcel wire.Parcel) map[string]recordHandler {
	if parcel.Returning {
		return h.returns
	}
	return h.deliveries
}

// checkReadable fails if this code cannot read a section that the parcel is for. The parcel must then wait, as for the end of a deploy.
func (h *recordHandlers) checkReadable(parcel wire.Parcel, record *wire.PlayerRecord, loaded map[string]any) error {
	kinds := map[string]AnyRecord{}
	for _, delivery := range parcel.Deliveries {
		if kind := h.table(parcel)[delivery.Name].kind; kind != nil && loaded[kind.section()] == nil {
			kinds[kind.section()] = kind
		}
	}
	for _, name := range slices.Sorted(maps.Keys(kinds)) {
		stored := record.Section(name)
		if _, err := kinds[name].open(stored.Version, stored.Data); err != nil {
			return problem(wire.Unreadable, "%s: %v", record.Describe(name), err)
		}
	}
	return nil
}

// take runs one delivery's handler. loaded has the sections that the player's room has decoded, if there is one.
func (h *recordHandlers) take(parcel wire.Parcel, delivery wire.Delivery, about Delivery, record *wire.PlayerRecord, loaded map[string]any) error {
	handler, known := h.table(parcel)[delivery.Name]
	switch {
	case parcel.Returning && parcel.Incarnation != record.Incarnation:
		return problem(wire.PlayerNotFound, "the record of player %q that sent it has been deleted", record.Player)
	case !known:
		return problem(wire.UnknownCommand, "no Record has a handler for %.80q", delivery.Name)
	}
	name, version := handler.kind.section(), handler.kind.version()
	if data := loaded[name]; data != nil {
		return handler.take(data, delivery.Payload, about)
	}

	stored := record.Section(name)
	data := sure(handler.kind.open(stored.Version, stored.Data))
	if err := handler.take(data, delivery.Payload, about); err != nil {
		return err
	}
	if stored.Version != version {
		// What Migrate has dropped must not come back as an unknown field.
		stored.Data = nil
	}
	record.SetSection(name, wire.Section{Version: version, Data: sure(wire.MarshalSavedOver(stored.Data, data))})
	return nil
}

// Receive gives a parcel to a record that no room holds, and returns the deliveries that were not taken. fault is told of a panic.
func (h *recordHandlers) Receive(parcel wire.Parcel, record *wire.PlayerRecord, fault func(error)) (refused map[int]wire.Refusal, err error) {
	catch := func(f func() error) (err error) {
		defer func() {
			if cause := recover(); cause != nil {
				fault(fmt.Errorf("a delivery to player %q: panic: %v\n%s", record.Player, cause, debug.Stack()))
				err = problem(wire.RoomFailed, "the game's code failed; the server's log has the cause")
			}
		}()
		return f()
	}
	if err := catch(func() error { return h.checkReadable(parcel, record, nil) }); err != nil {
		return nil, err
	}
	return unpack(parcel, func(_ int, delivery wire.Delivery, about Delivery) error {
		return catch(func() error { return h.take(parcel, delivery, about, record, nil) })
	}), nil
}

// ReceiveFor is Receive for a generation of the record of a player who is in the room.
func (h *recordHandlers) ReceiveFor(d *Driver, player string, generation uint64, parcel wire.Parcel) (outcome wire.Outcome, err error) {
	r := d.r
	p := r.Player(player)
	if p == nil || p.record == nil || p.record.Generation != generation {
		return outcome, problem(wire.PlayerNotFound, "player %q has left room %q", player, r.id)
	}
	r.hook(func() { err = h.checkReadable(parcel, p.record, p.data) })
	if err != nil {
		return outcome, err
	}
	return r.receiveParcel(parcel, func(delivery wire.Delivery, about Delivery) error {
		about.Player = p
		sent := r.deliveriesSent
		refusal := h.take(parcel, delivery, about, p.record, p.data)
		if r.deliveriesSent != sent {
			panic(fmt.Sprintf("the Record's handler of %.80q has sent a delivery, which only a room's hooks may", delivery.Name))
		}
		return refusal
	})
}
