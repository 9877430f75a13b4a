package persist

import (
	"cmp"
	"context"
	"encoding/json"
	"iter"
	"regexp"
	"slices"
	"time"

	"github.com/vicinity-runtime/vicinity/internal/live"
	"github.com/vicinity-runtime/vicinity/internal/store/document"
	"github.com/vicinity-runtime/vicinity/internal/wire"
	"github.com/vicinity-runtime/vicinity/room"
)

// stuckAfter is the age from which a parcel that nobody has taken counts as stuck.
const stuckAfter = time.Minute

// SweepParcels sets going whatever parcels a crash or a full queue has left lying. It also counts
// the stuck ones, waiting or kept, by their sender. After an error, another sweep may do more.
func (s *Store) SweepParcels(ctx context.Context) (stuck map[wire.Address]int, failure error) {
	stuck = map[wire.Address]int{}
	stuckBefore := s.rt.Now().Add(-stuckAfter).UnixMicro()

	// Keys are random, so each page is put in the order of sending.
	const pageSize = 1024
	var page []document.ParcelHead
	dispatchPage := func() {
		slices.SortStableFunc(page, func(a, b document.ParcelHead) int { return cmp.Compare(a.Sent, b.Sent) })
		for _, head := range page {
			s.dispatch(head)
		}
		page = page[:0]
	}
	defer dispatchPage()

	for doc, err := range documents[document.ParcelHead](ctx, s, document.ParcelPrefix, "") {
		switch {
		case err != nil:
		case !doc.HasBody():
			err = classify(doc.Delete(ctx))
		case doc.Head.Stage() == document.Unsent:
			err = s.resolveUnsent(ctx, doc)
		default:
			page = append(page, doc.Head)
			if doc.Head.Sent < stuckBefore {
				stuck[doc.Head.From]++
			}
		}
		if live.IsTemporary(err) {
			failure = cmp.Or(failure, err)
		}
		if len(page) == pageSize {
			dispatchPage()
		}
	}
	return stuck, failure
}

// resolveUnsent sends a parcel that its room's checkpoint lists, and deletes one that no checkpoint can list any more.
func (s *Store) resolveUnsent(ctx context.Context, parcel *document.Parcel) error {
	sender, err := s.readRoom(ctx, parcel.Head.Room)
	if err != nil {
		return err
	}
	listed, err := mailIn(ctx, sender)
	switch {
	case err != nil:
		return err
	case slices.Contains(listed.Parcels, parcel.Head.ID):
		return classify(s.send(ctx, parcel.Head.ID))
	case sender.Head.Node == parcel.Head.Node && sender.Head.Epoch == parcel.Head.Epoch:
		return nil // Its checkpoint may be under way.
	}
	head := sender.Head
	head.ID = parcel.Head.Room
	if err := rewrite(ctx, sender, head); err != nil {
		return classify(err)
	}
	// If the parcel has been sent since it was read, this fails.
	return classify(finishParcel(ctx, parcel))
}

// ListedParcel is a parcel as the operator sees it.
type ListedParcel struct {
	ID string `json:"id"`
	// State is "outbound", "returning" or "kept".
	State      string           `json:"state"`
	From       wire.Address     `json:"from"`
	To         wire.Address     `json:"to"`
	Sent       time.Time        `json:"sent"`
	Deliveries []ListedDelivery `json:"deliveries"`
}

// ListedDelivery is one delivery of a ListedParcel.
type ListedDelivery struct {
	Name string `json:"name"`
	// Value is JSON as it was sent, or raw bytes in base64.
	Value    any            `json:"value"`
	Refusals []wire.Refusal `json:"refusals,omitempty"`
}

var stateNames = map[document.Stage]string{document.Outbound: "outbound", document.Returning: "returning", document.Kept: "kept"}

// Parcels yields those that have been sent and not yet taken, from after an id on, with errors as for Records.
func (s *Store) Parcels(ctx context.Context, after string) iter.Seq2[ListedParcel, error] {
	return func(yield func(ListedParcel, error) bool) {
		for doc, err := range documents[document.ParcelHead](ctx, s, document.ParcelPrefix, keyAfter(document.ParcelPrefix, after)) {
			var listed ListedParcel
			if err == nil {
				if doc.Head.Stage() == document.Unsent {
					continue
				}
				listed, err = listParcel(ctx, doc)
			}
			if !yield(listed, s.rt.Final(err)) {
				return
			}
		}
	}
}

func listParcel(ctx context.Context, doc *document.Parcel) (ListedParcel, error) {
	head := doc.Head
	listed := ListedParcel{ID: head.ID, State: stateNames[head.Stage()], From: head.From, To: head.To, Sent: time.UnixMicro(head.Sent).UTC()}
	deliveries, err := readDeliveries(ctx, doc)
	for _, delivery := range deliveries {
		var value any = json.RawMessage(delivery.Payload.Data)
		if delivery.Payload.Raw {
			value = delivery.Payload.Data
		}
		listed.Deliveries = append(listed.Deliveries, ListedDelivery{delivery.Name, value, delivery.Refusals})
	}
	return listed, classify(err)
}

// ResendParcel sets a kept parcel on its way to its receiver again.
func (s *Store) ResendParcel(ctx context.Context, id string) error {
	return s.changeKept(ctx, id, func(doc *document.Parcel) error {
		deliveries, err := readDeliveries(ctx, doc)
		if err != nil {
			return err
		}
		for i := range deliveries {
			deliveries[i].Refusals = nil
		}
		head := doc.Head
		head.Leg++
		if err := writeDeliveries(ctx, doc, head, deliveries); err != nil {
			return err
		}
		s.dispatch(head)
		return nil
	})
}

// parcelKey matches the key of a parcel, which no id does.
var parcelKey = regexp.MustCompile(`^` + regexp.QuoteMeta(document.ParcelPrefix) + `[0-9a-f]{32}$`)

// DeleteParcel erases a kept or damaged parcel, with whatever it carries.
// A damaged one may be named by its key, since its id may be lost.
func (s *Store) DeleteParcel(ctx context.Context, id string) error {
	key := id
	if !parcelKey.MatchString(id) {
		key = document.KeyOf(document.ParcelPrefix, id)
	}
	erased, err := document.EraseDamaged(ctx, s.kv, key)
	if erased || err != nil {
		return s.rt.Final(classify(err))
	}
	return s.changeKept(ctx, id, func(doc *document.Parcel) error { return finishParcel(ctx, doc) })
}

func (s *Store) changeKept(ctx context.Context, id string, change func(*document.Parcel) error) error {
	doc, err := document.ReadParcel(ctx, s.kv, id)
	if err != nil {
		return s.rt.Final(classify(err))
	}
	if doc.Head.Stage() != document.Kept {
		return room.Errorf(wire.NotAllowed, "no parcel with the id %.80q is being kept", id)
	}
	return s.rt.Final(classify(change(doc)))
}
