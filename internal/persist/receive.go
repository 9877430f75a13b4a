package persist

import (
	"context"

	"github.com/vicinity-runtime/vicinity/internal/live"
	"github.com/vicinity-runtime/vicinity/internal/store/document"
	"github.com/vicinity-runtime/vicinity/internal/wire"
	"github.com/vicinity-runtime/vicinity/room"
)

// Receive gives parcels to the room's handlers, and returns once their effects are durable.
func (r *Room) Receive(ctx context.Context, legs []ParcelLeg) error {
	return r.receive(ctx, legs, func(d *room.Driver, p *openParcel) (wire.Outcome, error) {
		switch {
		case p.Returning && p.Incarnation != r.mail.Incarnation:
			return wire.Outcome{Refused: p.refuseAll(room.Errorf(wire.RoomNotFound, "the room %q that sent it has been deleted", r.ID()))}, nil
		case !p.Returning && p.To.Type != "" && p.To.Type != r.Spec.Rules.TypeName():
			return wire.Outcome{Refused: p.refuseAll(room.Errorf(wire.WrongRoomType, "room %q is not of type %s", r.ID(), p.To.Type))}, nil
		}
		return live.Plumbing.Receive(d, p.Parcel)
	})
}

// ReceiveFor is Receive for the record of a player who is in the room. The custody must have been
// read before the call, so that whatever had the record earlier has settled before the parcels are claimed.
func (r *Room) ReceiveFor(ctx context.Context, c Custody, legs []ParcelLeg, records live.RecordHandlers) error {
	return r.receive(ctx, legs, func(d *room.Driver, p *openParcel) (wire.Outcome, error) {
		return records.ReceiveFor(d, c.Player, c.Generation, p.Parcel)
	})
}

func (r *Room) receive(ctx context.Context, legs []ParcelLeg, take func(*room.Driver, *openParcel) (wire.Outcome, error)) error {
	if err := r.Started(ctx); err != nil {
		return err
	}
	return r.locked(ctx, func() error {
		if !r.owned {
			return errNotOwner
		}
		// The room's state may have these very parcels already. Once that is settled, they cannot be claimed.
		if len(r.mail.Receipts) > 0 {
			if err := r.save(ctx); err != nil {
				return err
			}
		}
		parcels, err := r.store.readParcels(ctx, legs, true)
		if err != nil || len(parcels) == 0 {
			return err
		}

		var culprit *openParcel
		var outcome wire.Outcome
		interruption := r.Call(ctx, func(d *room.Driver) (err error) {
			r.schedule.received = true
			for _, parcel := range parcels {
				if outcome, err = take(d, parcel); err != nil {
					return err
				}
				if outcome.Panicked {
					culprit = parcel
					return nil
				}
				r.mail.Receipts = append(r.mail.Receipts, parcel.receipt(outcome.Refused))
			}
			return nil
		})
		if culprit != nil {
			return markFatal(ctx, culprit, outcome.Culprit)
		}
		if len(r.mail.Receipts) > 0 {
			if err := r.save(ctx); err != nil {
				return err
			}
		}
		return interruption
	})
}

// markFatal marks a delivery that has made its handler panic. The room goes back to its last checkpoint, and then refuses it.
func markFatal(ctx context.Context, p *openParcel, culprit int) error {
	p.Deliveries[culprit].Doomed = &wire.Refusal{Code: wire.RoomFailed, Message: "the room's code failed; the server's log has the cause"}
	if err := writeDeliveries(ctx, p.doc, p.doc.Head, p.Deliveries); err != nil {
		return classify(err)
	}
	return live.Temporary("a delivery has made its room fail")
}

// DeliverToRecord gives parcels to the record of a player who is in no persistent room. If the
// player is in one, it does nothing and returns the custody, whose Room is otherwise empty.
func (s *Store) DeliverToRecord(ctx context.Context, player string, legs []ParcelLeg, records live.RecordHandlers, fault func(error)) (Custody, error) {
	doc, record, err := s.readFreeRecord(ctx, player, false)
	if live.HasCode(err, wire.PlayerOnline) {
		return s.custodyOf(ctx, player)
	}
	if err != nil {
		return Custody{}, err
	}
	head := doc.Head
	head.ID = player
	if head.Generation == 0 && !doc.HasBody() {
		reason := room.Errorf(wire.PlayerNotFound, "player %.80q has no record", player)
		return Custody{}, s.bounce(ctx, legs, reason, func() error { return classify(rewrite(ctx, doc, head)) })
	}

	parcels, err := s.readParcels(ctx, legs, true)
	if err != nil || len(parcels) == 0 {
		return Custody{}, err
	}
	for _, parcel := range parcels {
		refused, err := records.Receive(parcel.Parcel, &record, fault)
		if err != nil {
			return Custody{}, err
		}
		head.Receipts = append(head.Receipts, parcel.receipt(refused))
	}
	// The first release would drop the receipts.
	doc.Format = max(doc.Format, 2)
	if err := writeRecord(ctx, doc, head, &record); err != nil {
		return Custody{}, classify(err)
	}
	if err := s.settleRecord(ctx, doc); err != nil {
		return Custody{}, err
	}
	_ = doc.Write(ctx, doc.Head, nil) // If the receipts stay, the next reader finds them settled.
	return Custody{}, nil
}

func (s *Store) custodyOf(ctx context.Context, player string) (Custody, error) {
	doc, err := document.ReadPlayer(ctx, s.kv, player)
	if err != nil {
		return Custody{}, classify(err)
	}
	if doc.Head.Holder == "" {
		return Custody{}, live.Temporary("player %q has just left a room", player)
	}
	return Custody{doc.Head.Holder, player, doc.Head.Generation}, nil
}

// settleRecord settles the receipts in a record's head, and takes them out of it for the next write.
func (s *Store) settleRecord(ctx context.Context, doc *document.Player) (err error) {
	doc.Head.Receipts, err = s.settleAll(ctx, doc.Head.Receipts)
	return err
}
