package cluster

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/vicinity-runtime/vicinity/internal/wire"
	"github.com/vicinity-runtime/vicinity/room"
)

// No parcel may be dropped, so what limits those in the store is that their sender is kept from adding more.
// The node that sweeps finds the senders that are at the limit, and tells the others.

const (
	// maxStuckParcels is how many stuck parcels one room or record may have sent before commands that deliver are refused.
	maxStuckParcels = 4096
	// backlogTime is how long a node goes by one sweep's finding. It outlasts a missed announcement.
	backlogTime = 3 * sweepInterval
)

// backlog is the senders that a sweep has found at the limit. It is not changed once it has been made.
type backlog struct {
	senders map[wire.Address]bool
	// until is a reading of Elapsed.
	until time.Duration
}

type backlogRequest struct {
	Senders []wire.Address `json:"senders"`
}

var methodBacklog = method[backlogRequest, none]{name: "backlog"}

func init() { methodBacklog.handle((*Router).serveBacklog) }

// announceBacklog takes a sweep's count of stuck parcels by sender.
func (c *Router) announceBacklog(stuck map[wire.Address]int) {
	var q backlogRequest
	for sender, parcels := range stuck {
		if parcels >= maxStuckParcels {
			q.Senders = append(q.Senders, sender)
		}
	}
	slices.SortFunc(q.Senders, func(a, b wire.Address) int {
		return cmp.Or(cmp.Compare(a.Room, b.Room), cmp.Compare(a.Type, b.Type), cmp.Compare(a.Player, b.Player))
	})
	if len(q.Senders) == 0 && c.backlog.Load() == nil {
		return
	}
	c.setBacklog(q.Senders)
	methodBacklog.callOthers(c.rt.Life, c, q)
}

func (c *Router) serveBacklog(_ context.Context, q backlogRequest) (none, error) {
	c.setBacklog(q.Senders)
	return none{}, nil
}

func (c *Router) setBacklog(senders []wire.Address) {
	if len(senders) == 0 {
		c.backlog.Store(nil)
		return
	}
	b := &backlog{senders: map[wire.Address]bool{}, until: c.rt.Elapsed() + backlogTime}
	for _, sender := range senders {
		b.senders[sender] = true
	}
	c.backlog.Store(b)
}

// CheckBacklog returns the refusal of a player's command that delivers, if the player or its room has too many stuck parcels. It does not wait.
func (c *Router) CheckBacklog(roomID, player string) error {
	b := c.backlog.Load()
	switch {
	case b == nil || c.rt.Elapsed() > b.until:
		return nil
	case b.senders[wire.Address{Player: player}]:
		return room.Errorf(wire.Overloaded, "the player has the limit of %d parcels of deliveries that nobody has taken", maxStuckParcels)
	case b.senders[wire.Address{Room: roomID}]:
		return room.Errorf(wire.Overloaded, "room %q has the limit of %d parcels of deliveries that nobody has taken", roomID, maxStuckParcels)
	}
	return nil
}
