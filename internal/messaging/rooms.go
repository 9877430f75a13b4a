package messaging

import (
	"fmt"
	"maps"
	"slices"
	"sync"

	"github.com/vicinity-runtime/vicinity/internal/live"
	"github.com/vicinity-runtime/vicinity/internal/wire"
	"github.com/vicinity-runtime/vicinity/room"
)

// A hook runs in a tick, which must not wait while a message is copied to a large channel.
// So a hook starts its instruction itself only if that is quick, and otherwise leaves it in a queue.

const (
	// maxQuickSubscribers is the largest channel that a hook copies its message to.
	maxQuickSubscribers = 200
	// maxQueued is the bytes of instructions that may wait in the queue.
	maxQueued = 64 << 20
)

// roomQueue has the instructions of this node's rooms that have yet to start, oldest first.
// Each is taken out and started under one hold of x.mu, so that no later one overtakes it.
type roomQueue struct {
	// mu may be taken with x.mu held.
	mu      sync.Mutex
	waiting []roomInstruction
	bytes   int
}

type roomInstruction struct {
	from *live.Room
	wire.Instruction
}

func (q *roomQueue) length() int {
	q.mu.Lock()
	defer q.mu.Unlock()
	return len(q.waiting)
}

func (q *roomQueue) add(in roomInstruction) (fitted, first bool) {
	q.mu.Lock()
	defer q.mu.Unlock()
	size := sizeOf(in.Instruction)
	if q.bytes+size > maxQueued {
		return false, false
	}
	q.waiting = append(q.waiting, in)
	q.bytes += size
	return true, len(q.waiting) == 1
}

// take returns the oldest instruction, if there is one, and reports whether others are left.
func (q *roomQueue) take() (in roomInstruction, found, more bool) {
	q.mu.Lock()
	defer q.mu.Unlock()
	if len(q.waiting) == 0 {
		return in, false, false
	}
	in = q.waiting[0]
	clear(q.waiting[:1])
	q.waiting = q.waiting[1:]
	q.bytes -= sizeOf(in.Instruction)
	return in, true, len(q.waiting) > 0
}

// FromRoom starts or queues an instruction that a hook has given. The message may be nil.
func (x *Exchange) FromRoom(from *live.Room, in wire.Instruction, m *room.Message) error {
	if err := x.checkInstruction(&in, m); err != nil {
		return err
	}
	// The room does not move while this is on its way, so that what it sends from its next node comes after.
	from.Posting.Add(1)
	if x.lockIfQuick(in) {
		defer x.mu.Unlock()
		return x.startFromRoom(from, in)
	}
	fitted, first := x.queued.add(roomInstruction{from, in})
	if !fitted {
		from.Posting.Add(-1)
		return x.rt.Refuse(wire.Overloaded, "too many messages of this node's rooms are waiting to be sent")
	}
	if first {
		x.rt.Go(x.Track(func() {
			for more := true; more; {
				more = x.startQueued()
			}
		}))
	}
	return nil
}

// lockIfQuick takes x.mu if it is free, nothing is queued, and the instruction is not for a large channel.
func (x *Exchange) lockIfQuick(in wire.Instruction) (locked bool) {
	if !x.mu.TryLock() {
		return false
	}
	c := x.channels[in.Channel]
	large := in.Kind == wire.InstructPublish && c != nil && len(c.subscriptions) > maxQuickSubscribers
	if large || x.queued.length() > 0 {
		x.mu.Unlock()
		return false
	}
	return true
}

// startQueued starts one instruction only, so that logins and acknowledgements get x.mu while a long queue is worked off.
func (x *Exchange) startQueued() (more bool) {
	x.mu.Lock()
	defer x.mu.Unlock()
	in, found, more := x.queued.take()
	if !found {
		return false
	}
	if err := x.startFromRoom(in.from, in.Instruction); err != nil {
		reportFailure(in.from, in.Instruction, room.AsError(err))
	}
	return more
}

// lockAfterRooms takes x.mu once all that is queued now has started. So what a client
// or a route does in answer to a hook comes after the hook's instructions.
func (x *Exchange) lockAfterRooms() {
	for range x.queued.length() {
		if !x.startQueued() {
			break
		}
	}
	x.mu.Lock()
}

// startFromRoom takes the instruction off the room's Posting once it has an outcome. The caller must hold x.mu.
func (x *Exchange) startFromRoom(from *live.Room, in wire.Instruction) (err error) {
	switch in.Kind {
	case wire.InstructFollow:
		x.followFromRoom(from, in.Event, in.Others)
	case wire.InstructUnfollow:
		x.unfollowFromRoom(from, in.Others)
	default:
		err = x.start(in, func(err error) {
			if err != nil {
				reportFailure(from, in, room.AsError(err))
			}
			from.Posting.Add(-1)
		})
		if err == nil {
			return nil
		}
	}
	from.Posting.Add(-1)
	return err
}

// reportFailure tells a room what it has asked to hear, and what is a mistake. Everything else is only counted.
func reportFailure(to *live.Room, in wire.Instruction, failure *room.Error) {
	if in.Event != "" {
		postEvent(to, in.Event, room.Undelivered{To: in.Player, From: in.Message.From.ID, Name: in.Message.Name, Err: failure})
	} else if failure.Code == wire.TooLarge {
		// If the room's mailbox is full, that is counted instead.
		_ = to.TryPost(func(*room.Driver, error) {
			to.Spec.Env.Fault(fmt.Errorf("%s for player %.80q: %w", in.Kind, in.Player, failure))
		})
	}
}

// postEvent reports false if the room's mailbox is full. A room that has closed needs no event, and a full queue of events counts it.
func postEvent(to *live.Room, name string, event any) bool {
	payload, _ := wire.PayloadOf(event) // It has only strings and booleans.
	refusal := to.TryPost(func(_ *room.Driver, err error) {
		if err == nil {
			_ = to.Deliver(name, payload)
		}
	})
	return refusal == nil
}

// roomFollower is a room that has called FollowPresence. It lasts until the room has gone from this node.
type roomFollower struct {
	room      *live.Room
	interests map[string]*interest // by player
}

type interest struct {
	event string
	told  wire.Presence
}

func (r *roomFollower) tell(presence wire.Presence) {
	if i := r.interests[presence.Player]; i.told != presence && postEvent(r.room, i.event, presence) {
		i.told = presence
	}
}

// The caller must hold x.mu.
func (x *Exchange) followFromRoom(from *live.Room, event string, ids []string) {
	r := x.roomFollowers[from]
	if r == nil {
		r = &roomFollower{room: from, interests: map[string]*interest{}}
		x.roomFollowers[from] = r
		x.rt.Go(func() {
			_ = x.rt.Wait(x.rt.Life, from.Gone()) // Either ends the room's interest.
			x.mu.Lock()
			defer x.mu.Unlock()
			x.unfollowFromRoom(from, slices.Sorted(maps.Keys(r.interests)))
			delete(x.roomFollowers, from)
		})
	}
	for _, id := range ids {
		if r.interests[id] != nil {
			x.unfollow(id, r)
		}
		r.interests[id] = &interest{event: event}
		x.follow(id, r)
	}
}

// The caller must hold x.mu.
func (x *Exchange) unfollowFromRoom(from *live.Room, ids []string) {
	r := x.roomFollowers[from]
	for _, id := range ids {
		if r != nil && r.interests[id] != nil {
			delete(r.interests, id)
			x.unfollow(id, r)
		}
	}
}
