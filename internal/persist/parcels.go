package persist

import (
	"context"
	"encoding/json"

	"github.com/vicinity-runtime/vicinity/internal/live"
	"github.com/vicinity-runtime/vicinity/internal/sched"
	"github.com/vicinity-runtime/vicinity/internal/store/document"
	"github.com/vicinity-runtime/vicinity/internal/wire"
	"github.com/vicinity-runtime/vicinity/room"
)

// Deliveries travel in parcels, each a document of its own. Every step is a compare-and-swap that may be repeated:
//
//  1. pack: the sender creates the parcel, unsent, under a new random id.
//  2. The sender's checkpoint lists that id. With this write, the goods have left its state.
//  3. send: the parcel is marked as outbound, and the sender forgets it.
//  4. claim: the receiver writes the parcel back unchanged, which proves that it is still outbound.
//  5. The receiver's checkpoint or record has the effects, and a receipt.
//  6. settle: the parcel is erased, or turned round with what was refused, and the receiver forgets the receipt.
//
// A receiver settles its receipts before it claims anything, before a record leaves it, and before it is deleted.
// That is the whole check for repeats, and a receipt lives only from step 5 to step 6.

// ParcelLeg names a parcel on one leg of its way: out to its receiver, or back to its sender.
type ParcelLeg struct {
	ID  string `json:"id"`
	Leg int    `json:"leg"`
}

// MaxBatch is how many parcels a receiver takes at once, and so how many receipts it can have.
const MaxBatch = 16

// maxParcelWriters is how many parcels one room writes at once.
const maxParcelWriters = 32

// tryAll calls f for the items, several at a time, until it fails for one. It returns those for which f has not succeeded.
func tryAll[T any](ctx context.Context, s *Store, items []T, f func(int, T) error) (left []T, failure error) {
	if len(items) == 0 {
		return nil, nil
	}
	stopped, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	done := make([]bool, len(items))
	sched.Each(s.rt, items, maxParcelWriters, func(i int, item T) {
		if stopped.Err() != nil {
			return
		}
		err := f(i, item)
		done[i] = err == nil
		if err != nil {
			stop(err)
		}
	})
	for i, item := range items {
		if !done[i] {
			left = append(left, item)
		}
	}
	return left, classify(context.Cause(stopped))
}

// changeParcel calls change with a parcel that is not finished, and again if another writer comes first.
func (s *Store) changeParcel(ctx context.Context, id string, change func(*document.Parcel) error) (err error) {
	const attempts = 3
	for range attempts {
		var doc *document.Parcel
		doc, err = document.ReadParcel(ctx, s.kv, id)
		switch {
		case err != nil:
		case doc.Revision() == 0:
			// The read may be from before the parcel was created.
			err = rewrite(ctx, doc, document.ParcelHead{})
		case doc.HasBody():
			err = change(doc)
		}
		if !document.IsConflict(err) {
			break
		}
	}
	return s.ignoreDamage(err)
}

// ignoreDamage lets rooms and records go on without a parcel that nobody can read, and so nobody can take twice.
func (s *Store) ignoreDamage(err error) error {
	if document.IsRefusal(err) {
		s.rt.Faults.Error().Err(err).Msg("a parcel of deliveries is refused, and left as it is")
		return nil
	}
	return err
}

func readDeliveries(ctx context.Context, doc *document.Parcel) (deliveries []wire.Delivery, err error) {
	body, err := doc.Body(ctx)
	if err != nil {
		return nil, err
	}
	if err := json.Unmarshal(body, &deliveries); err != nil {
		return nil, &document.Refusal{Name: "parcel " + doc.Head.ID, Problem: "is damaged: " + err.Error()}
	}
	return deliveries, nil
}

func writeDeliveries(ctx context.Context, doc *document.Parcel, head document.ParcelHead, deliveries []wire.Delivery) error {
	body, err := wire.Marshal(deliveries)
	if err != nil {
		return err
	}
	return doc.Write(ctx, head, body)
}

// dispatch tells the cluster of a parcel that is on its way.
func (s *Store) dispatch(head document.ParcelHead) {
	switch head.Stage() {
	case document.Outbound:
		s.cluster.Dispatch(head.To, ParcelLeg{head.ID, head.Leg})
	case document.Returning:
		s.cluster.Dispatch(head.From, ParcelLeg{head.ID, head.Leg})
	case document.Unsent, document.Kept:
	}
}

// send sets a parcel on its way. A durable checkpoint must have listed it.
func (s *Store) send(ctx context.Context, id string) error {
	return s.changeParcel(ctx, id, func(doc *document.Parcel) error {
		head := doc.Head
		if head.Stage() == document.Unsent {
			head.Leg++
			if err := doc.Write(ctx, head, nil); err != nil {
				return err
			}
		}
		s.dispatch(head)
		return nil
	})
}

// openParcel is a parcel as it was read.
type openParcel struct {
	wire.Parcel
	doc *document.Parcel
}

func (p *openParcel) receipt(refused map[int]wire.Refusal) document.Receipt {
	return document.Receipt{Parcel: p.doc.Head.ID, Leg: p.doc.Head.Leg, Refused: refused}
}

func (p *openParcel) refuseAll(reason error) map[int]wire.Refusal {
	refused, e := map[int]wire.Refusal{}, room.AsError(reason)
	for i := range p.Deliveries {
		refused[i] = wire.NewRefusal(e.Code, e.Message)
	}
	return refused
}

// readParcels returns those that are still on the given legs. With claim, a write proves that of each.
func (s *Store) readParcels(ctx context.Context, legs []ParcelLeg, claim bool) (parcels []*openParcel, err error) {
	found := make([]*openParcel, len(legs))
	_, err = tryAll(ctx, s, legs, func(i int, leg ParcelLeg) error {
		doc, err := document.ReadParcel(ctx, s.kv, leg.ID)
		switch {
		case err != nil || !doc.HasBody() || doc.Head.Leg > leg.Leg:
			return s.ignoreDamage(err)
		case doc.Head.Leg < leg.Leg:
			return errStaleParcel
		}
		deliveries, err := readDeliveries(ctx, doc)
		if err == nil && claim {
			err = doc.Write(ctx, doc.Head, nil)
		}
		if err == nil {
			returning := doc.Head.Stage() == document.Returning
			found[i] = &openParcel{wire.Parcel{Route: doc.Head.Route, Returning: returning, Deliveries: deliveries}, doc}
		}
		return s.ignoreDamage(err)
	})
	for _, parcel := range found {
		if parcel != nil {
			parcels = append(parcels, parcel)
		}
	}
	return parcels, err
}

var errStaleParcel = live.Temporary("the store has given an old copy of a parcel")

// settle ends the leg that a durable receipt is for, unless it has ended.
func (s *Store) settle(ctx context.Context, receipt document.Receipt) error {
	return s.changeParcel(ctx, receipt.Parcel, func(doc *document.Parcel) error {
		switch {
		case doc.Head.Leg < receipt.Leg:
			return errStaleParcel
		case doc.Head.Leg > receipt.Leg:
			s.dispatch(doc.Head)
			return nil
		}
		return s.endLeg(ctx, doc, receipt.Refused)
	})
}

func (s *Store) settleAll(ctx context.Context, receipts []document.Receipt) (left []document.Receipt, err error) {
	return tryAll(ctx, s, receipts, func(_ int, receipt document.Receipt) error { return s.settle(ctx, receipt) })
}

// endLeg erases a parcel, or sends it on its next leg with only the deliveries that were refused.
func (s *Store) endLeg(ctx context.Context, doc *document.Parcel, refused map[int]wire.Refusal) error {
	deliveries, err := readDeliveries(ctx, doc)
	if err != nil {
		return err
	}
	var left []wire.Delivery
	for i, delivery := range deliveries {
		if refusal, found := refused[i]; found {
			delivery.Refusals, delivery.Doomed = append(delivery.Refusals, refusal), nil
			left = append(left, delivery)
		}
	}
	head := doc.Head
	head.Leg++
	if len(left) == 0 {
		err = finishParcel(ctx, doc)
	} else {
		err = writeDeliveries(ctx, doc, head, left)
	}
	if err != nil {
		return err
	}

	s.rt.Counts.AddN("deliveries_taken", len(deliveries)-len(left))
	switch {
	case len(left) == 0:
	case head.Stage() == document.Kept:
		s.rt.Counts.AddN("deliveries_kept", len(left))
		s.rt.Faults.Error().Str("parcel", head.ID).Str("delivery", left[0].Name).Interface("refusals", left[0].Refusals).
			Msg("neither its receiver nor its sender takes a delivery, so it is kept; the admin API lists it")
	default:
		s.rt.Counts.AddN("deliveries_returned", len(left))
		s.dispatch(head)
	}
	return nil
}

// finishParcel writes before it deletes, since a deletion does not tell whether another writer came first.
func finishParcel(ctx context.Context, doc *document.Parcel) error {
	if err := doc.Write(ctx, document.ParcelHead{}, []byte{}); err != nil {
		return err
	}
	_ = doc.Delete(ctx) // If this fails, a sweep does it.
	return nil
}

// Bounce refuses the parcels for a room that does not exist, or is not persistent, so that they go on their next leg.
func (s *Store) Bounce(ctx context.Context, roomID string, legs []ParcelLeg, reason error) error {
	return s.bounce(ctx, legs, reason, func() error { return s.proveUnsaved(ctx, roomID) })
}

// bounce reads the parcels before it proves that their receiver is absent. A receiver that has taken one and has since
// been deleted has settled it, and one that comes later must claim it. Either makes the write that turns it round fail.
func (s *Store) bounce(ctx context.Context, legs []ParcelLeg, reason error, proveAbsent func() error) error {
	parcels, err := s.readParcels(ctx, legs, false)
	if err != nil || len(parcels) == 0 {
		return err
	}
	if err := proveAbsent(); err != nil {
		return err
	}
	_, err = tryAll(ctx, s, parcels, func(_ int, p *openParcel) error { return s.endLeg(ctx, p.doc, p.refuseAll(reason)) })
	return err
}
