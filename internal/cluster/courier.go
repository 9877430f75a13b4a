package cluster

import (
	"context"
	"slices"
	"sync"
	"time"

	"github.com/vicinity-runtime/vicinity/internal/live"
	"github.com/vicinity-runtime/vicinity/internal/persist"
	"github.com/vicinity-runtime/vicinity/internal/wire"
	"github.com/vicinity-runtime/vicinity/room"
)

var featureDeliveries = DeclareFeature("deliveries")

const (
	// The most parcels that a node queues for one address, and for all. Others stay in the store until a sweep.
	maxParcelsPerAddress, maxQueuedParcels = 4096, 65536
	// maxCourierWorkers is how many addresses a node brings parcels to at once.
	maxCourierWorkers = 64
	// longestRetryPause is between attempts at an address that keeps failing.
	longestRetryPause = 5 * time.Second
	// sweepInterval is how often the leading node looks for parcels that no node is bringing.
	sweepInterval = 30 * time.Second
)

// courier brings parcels to their addresses. The store has them all, so nothing is lost with what it holds.
type courier struct {
	records live.RecordHandlers

	mu     sync.Mutex
	queues map[wire.Address]*parcelQueue
	// ready has the queues that wait for a worker. Any other is being served, or pauses after a failure.
	ready           []*parcelQueue
	queued, workers int
	// postponed says that a queue has been full since the last sweep began.
	postponed bool
	// sweeping says that a sweep is under way, and sweepAgain that another is to follow it.
	sweeping, sweepAgain bool
}

// parcelQueue is the parcels for one address. The courier's mu guards it.
type parcelQueue struct {
	to       wire.Address
	legs     []persist.ParcelLeg
	failures int
}

// Dispatch implements persist.Cluster.
func (c *Router) Dispatch(to wire.Address, leg persist.ParcelLeg) {
	courier := &c.courier
	courier.mu.Lock()
	defer courier.mu.Unlock()
	q := courier.queues[to]
	switch {
	case q != nil && slices.Contains(q.legs, leg):
		// A batch must not name a parcel twice, or its receiver would claim it twice.
		return
	case courier.queued >= maxQueuedParcels, q != nil && len(q.legs) >= maxParcelsPerAddress:
		c.rt.Counts.Add("parcels_postponed")
		courier.postponed = true
		return
	case q == nil:
		q = &parcelQueue{to: to}
		courier.queues[to] = q
		c.makeReady(q)
	}
	q.legs = append(q.legs, leg)
	courier.queued++
}

// The caller must hold c.courier.mu.
func (c *Router) makeReady(q *parcelQueue) {
	courier := &c.courier
	courier.ready = append(courier.ready, q)
	if courier.workers < maxCourierWorkers && c.rt.Life.Err() == nil {
		courier.workers++
		c.rt.Go(c.running.Track(c.serveQueues))
	}
}

func (c *Router) serveQueues() {
	for {
		q, batch := c.nextBatch()
		if q == nil {
			return
		}
		err := c.bring(c.rt.Life, q.to, batch)
		if c.endBatch(q, len(batch), err) {
			c.sweepParcels()
		}
	}
}

// nextBatch ends the worker if there is nothing for it to do.
func (c *Router) nextBatch() (*parcelQueue, []persist.ParcelLeg) {
	courier := &c.courier
	courier.mu.Lock()
	defer courier.mu.Unlock()
	if len(courier.ready) == 0 || c.rt.Life.Err() != nil {
		courier.workers--
		return nil, nil
	}
	q := courier.ready[0]
	courier.ready = courier.ready[1:]
	return q, slices.Clone(q.legs[:min(len(q.legs), persist.MaxBatch)])
}

// endBatch reports whether there is now room for parcels that were postponed.
func (c *Router) endBatch(q *parcelQueue, size int, failure error) (sweep bool) {
	courier := &c.courier
	courier.mu.Lock()
	defer courier.mu.Unlock()
	if failure != nil {
		c.retryLater(q, failure)
		return false
	}
	q.legs, q.failures = q.legs[size:], 0
	courier.queued -= size
	if len(q.legs) > 0 {
		courier.ready = append(courier.ready, q)
		return false
	}
	delete(courier.queues, q.to)
	return courier.postponed && courier.queued == 0
}

// The caller must hold c.courier.mu.
func (c *Router) retryLater(q *parcelQueue, cause error) {
	c.rt.Counts.Add("delivery_retries")
	pause := min(live.ShortPause<<min(q.failures, 16), longestRetryPause)
	q.failures++
	if pause == longestRetryPause && !c.Draining() {
		c.rt.Faults.Warn().Interface("to", q.to).Int("parcels", len(q.legs)).Err(cause).Msg("deliveries are waiting for their receiver")
	}
	c.rt.After(pause, func() {
		c.courier.mu.Lock()
		defer c.courier.mu.Unlock()
		c.makeReady(q)
	})
}

type receiveRequest struct {
	To      wire.Address        `json:"to"`
	Parcels []persist.ParcelLeg `json:"parcels"`
	// Held is set for a player's record.
	Held persist.Custody `json:"held,omitzero"`
}

// bring makes one attempt to hand a batch to its receiver. If it succeeds, each parcel has been taken or turned back.
func (c *Router) bring(ctx context.Context, to wire.Address, batch []persist.ParcelLeg) error {
	if !c.AllHave(featureDeliveries) {
		return live.Temporary("a node's release does not know deliveries")
	}
	if c.rt.Paused.Load() {
		return live.Temporary("the server is restarting")
	}
	if to.Player == "" {
		_, err := callOrOpen(ctx, c, to.Room, methodReceive, receiveRequest{To: to, Parcels: batch})
		return err
	}
	held, err := c.Store.DeliverToRecord(ctx, to.Player, batch, c.courier.records, c.reportFault)
	if err != nil || held.Room == "" {
		return err
	}
	_, err = callOrOpen(ctx, c, held.Room, methodReceive, receiveRequest{To: to, Parcels: batch, Held: held})
	return err
}

func (c *Router) reportFault(err error) {
	c.rt.Refusals.Add("fault")
	c.rt.Faults.Error().Err(err).Msg("fault in game code")
	c.rt.OnFault(err)
}

func (c *Router) serveReceive(ctx context.Context, q receiveRequest) (none, error) {
	if q.To.Player != "" {
		r := c.open(q.Held.Room)
		if r == nil {
			return none{}, live.Temporary("room %q has moved or closed", q.Held.Room)
		}
		return none{}, r.ReceiveFor(ctx, q.Held, q.Parcels, c.courier.records)
	}

	address := q.To
	if config, known := c.types[address.Type]; known && !config.Persistent {
		address.Type = "" // A room that could not take the parcels is not created for them.
	}
	r, err := c.openAddress(ctx, address)
	switch {
	case err == nil && r.Spec.Config.Persistent:
		return none{}, r.Receive(ctx, q.Parcels)
	case err == nil:
		err = room.Errorf(wire.NotAllowed, "room %q is not persistent", r.ID())
	case mayOpenLater(err):
		return none{}, err
	}
	return none{}, c.Store.Bounce(ctx, address.Room, q.Parcels, err)
}

// mayOpenLater reports whether a failure to open a room is one that time or the operator can mend.
func mayOpenLater(err error) bool {
	return live.IsTemporary(err) || slices.Contains([]string{wire.Shutdown, wire.TooManyRooms, wire.Overloaded, wire.Unreadable}, room.AsError(err).Code)
}

// watchParcels sweeps when the node starts, and from then on while it leads.
func (c *Router) watchParcels() {
	if !c.hasPersistentTypes() {
		return
	}
	c.sweepParcels()
	c.scheduleSweep()
}

func (c *Router) hasPersistentTypes() bool {
	for _, config := range c.types {
		if config.Persistent {
			return true
		}
	}
	return false
}

func (c *Router) scheduleSweep() {
	c.rt.After(sweepInterval, func() {
		if c.rt.Life.Err() != nil {
			return
		}
		if c.leads() {
			c.sweepParcels()
		}
		c.scheduleSweep()
	})
}

// sweepParcels has a sweep begin, now or after the one that is under way. It does not wait.
func (c *Router) sweepParcels() {
	courier := &c.courier
	courier.mu.Lock()
	defer courier.mu.Unlock()
	switch {
	case courier.sweeping:
		courier.sweepAgain = true
	case c.rt.Life.Err() == nil:
		courier.sweeping, courier.postponed = true, false
		c.rt.Go(c.running.Track(c.runSweep))
	}
}

func (c *Router) runSweep() {
	var stuck map[wire.Address]int
	err := c.CheckLease()
	if err == nil {
		stuck, err = c.Store.SweepParcels(c.rt.Life)
	}
	if err == nil {
		c.announceBacklog(stuck)
	}
	courier := &c.courier
	courier.mu.Lock()
	defer courier.mu.Unlock()
	if err != nil || courier.sweepAgain {
		c.rt.After(persist.RetryPause, c.sweepParcels)
	}
	courier.sweeping, courier.sweepAgain = false, false
}
