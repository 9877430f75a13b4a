package persist

import (
	"context"
	"crypto/rand"
	"slices"
	"sync"

	"github.com/vicinity-runtime/vicinity/internal/store/document"
	"github.com/vicinity-runtime/vicinity/internal/wire"
)

// mail is what a room's document holds about deliveries, beside the room's state.
type mail struct {
	// Incarnation is random, and set when the room first sends a delivery.
	Incarnation string `json:"incarnation,omitempty"`
	// Parcels has the ids of those that the state has sent, and that may have yet to be set on their way.
	Parcels  []string           `json:"parcels,omitempty"`
	Receipts []document.Receipt `json:"receipts,omitempty"`
}

// format is the oldest stored format that can hold it.
func (m *mail) format() int {
	if m.Incarnation != "" || len(m.Parcels) > 0 || len(m.Receipts) > 0 {
		return 2
	}
	return 1
}

func mailIn(ctx context.Context, doc *document.Room) (mail, error) {
	var saved struct{ Mail mail }
	if !doc.HasBody() {
		return saved.Mail, nil
	}
	err := readBody(ctx, doc, &saved)
	return saved.Mail, err
}

// outgoing is deliveries on one route.
type outgoing struct {
	route      wire.Route
	deliveries []wire.Delivery
}

// The most that a room may have sent since its last checkpoint, and the most that one parcel holds.
const (
	maxOutbox, maxOutboxBytes = 65536, 128 << 20
	maxPerParcel              = 64
)

// outbox has what a room's hooks have sent since its state was last copied. It is safe for concurrent use.
type outbox struct {
	mu    sync.Mutex
	fresh []outgoing
	// filling has, for each route, the index in fresh at which there may be room for more.
	filling map[wire.Route]int
	// count and bytes include the deliveries in Room.unpacked.
	count, bytes int
}

// AddToOutbox makes a delivery part of the room's next checkpoint. It must be called on the group's goroutine.
func (r *Room) AddToOutbox(route wire.Route, delivery wire.Delivery) {
	o := &r.outbox
	o.mu.Lock()
	defer o.mu.Unlock()
	i, found := o.filling[route]
	if !found || len(o.fresh[i].deliveries) == maxPerParcel {
		if o.filling == nil {
			o.filling = map[wire.Route]int{}
		}
		i = len(o.fresh)
		o.filling[route] = i
		o.fresh = append(o.fresh, outgoing{route: route})
	}
	o.fresh[i].deliveries = append(o.fresh[i].deliveries, delivery)
	o.count++
	o.bytes += len(delivery.Payload.Data)
}

// OutboxFill returns the share of the outbox's limit that is in use.
func (r *Room) OutboxFill() float64 {
	o := &r.outbox
	o.mu.Lock()
	defer o.mu.Unlock()
	return max(float64(o.count)/maxOutbox, float64(o.bytes)/maxOutboxBytes)
}

func (o *outbox) discount(packed []wire.Delivery) {
	o.mu.Lock()
	defer o.mu.Unlock()
	for _, delivery := range packed {
		o.count--
		o.bytes -= len(delivery.Payload.Data)
	}
}

// emptyOutbox must run with no hook between it and a copy of the room's state. The caller must hold r.writing.
func (r *Room) emptyOutbox() {
	o := &r.outbox
	o.mu.Lock()
	defer o.mu.Unlock()
	r.unpacked = append(r.unpacked, o.fresh...)
	o.fresh, o.filling = nil, nil
}

// hasMail reports whether there is anything for a checkpoint to settle. The caller must hold r.writing.
func (r *Room) hasMail() bool {
	return len(r.unpacked) > 0 || len(r.mail.Parcels) > 0 || len(r.mail.Receipts) > 0
}

// withMail packs what the state has sent, and returns the body of the room's document. The caller must hold r.writing.
func (r *Room) withMail(ctx context.Context, c contents) ([]byte, error) {
	if len(r.unpacked) > 0 {
		if err := r.pack(ctx); err != nil {
			return nil, err
		}
	}
	c.Mail = r.mail
	return wire.Marshal(c)
}

// pack draws new ids for each attempt, since a write that seems to have failed may yet arrive. The caller must hold r.writing.
func (r *Room) pack(ctx context.Context) (err error) {
	s := r.store
	if err := s.cluster.CheckLease(); err != nil {
		return err
	}
	if r.mail.Incarnation == "" {
		r.mail.Incarnation = rand.Text()
	}
	ids, now := make([]string, len(r.unpacked)), s.rt.Now().UnixMicro()
	r.unpacked, err = tryAll(ctx, s, r.unpacked, func(i int, out outgoing) error {
		head := document.ParcelHead{ID: rand.Text(), Route: out.route, Sent: now + int64(i), Room: r.ID(), Node: r.head.Node, Epoch: r.head.Epoch}
		if head.From.Player == "" {
			head.Incarnation = r.mail.Incarnation
		}
		if err := writeDeliveries(ctx, document.NewParcel(s.kv, head.ID), head, out.deliveries); err != nil {
			return err
		}
		ids[i] = head.ID
		r.outbox.discount(out.deliveries)
		s.rt.Counts.AddN("deliveries_sent", len(out.deliveries))
		return nil
	})
	r.mail.Parcels = append(r.mail.Parcels, slices.DeleteFunc(ids, func(id string) bool { return id == "" })...)
	return err
}

// settleMail sends the parcels that the mail lists, settles its receipts, and leaves in it what remains to be done.
// A durable checkpoint must have all of that mail.
func (s *Store) settleMail(ctx context.Context, m *mail) (err error) {
	m.Parcels, err = tryAll(ctx, s, m.Parcels, func(_ int, id string) error { return s.send(ctx, id) })
	if err != nil {
		return err
	}
	m.Receipts, err = s.settleAll(ctx, m.Receipts)
	return err
}
