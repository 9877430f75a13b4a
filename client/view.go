package client

import (
	"cmp"
	"iter"
	"maps"
	"slices"
	"time"

	"github.com/vicinity-runtime/vicinity/internal/wire"
	"github.com/vicinity-runtime/vicinity/room"
)

// view is the entities that a seat sees, and what it has to acknowledge of them.
type view struct {
	slots []*entity
	// byID has the entities that have entered in this attachment.
	byID map[room.EntityID]*entity
	// filling says that more of the first view is to come. Until it has, before holds the
	// entities of the last attachment that have not entered again.
	filling bool
	before  map[room.EntityID]*entity
	// firstTick is that of the first frame.
	firstTick uint64
	acks      wire.Acks
	// ackDue says that the server waits to hear of something that has arrived.
	ackDue bool
	// complete is the newest tick on which every entity not mentioned was at rest.
	complete uint64
	// clockOffset is the server's tick minus the client's time in ticks, as the quickest snapshots show it.
	clockOffset float64
	updates     []wire.Update
	crowd       crowd
}

type entity struct {
	Entity
	track
	offset offset
	// mark is its place in the crowd.
	mark wire.CrowdMark
}

func (v *view) slot(slot uint32) *entity {
	if int(slot) < len(v.slots) {
		return v.slots[slot]
	}
	return nil
}

// entities yields them in no particular order.
func (v *view) entities() iter.Seq[*entity] {
	return func(yield func(*entity) bool) {
		for _, e := range v.slots {
			if e != nil && !yield(e) {
				return
			}
		}
		maps.Values(v.before)(yield)
	}
}

func (s *seat) list(as func(*entity) Entity) []Entity {
	var entities []Entity
	for e := range s.entities() {
		entities = append(entities, as(e))
	}
	slices.SortFunc(entities, func(a, b Entity) int { return cmp.Compare(a.ID, b.ID) })
	return entities
}

func (s *seat) at(e *entity, pose *wire.Pose) Entity {
	out := e.Entity
	out.Position, out.Rotation = room.Vec(s.quantiser.Vec(pose.Position)), room.Rotation(s.quantiser.Unpack(pose.Rotation))
	return out
}

func (s *seat) newest(e *entity) Entity { return s.at(e, &e.last().pose) }

func (s *seat) stride() uint64 { return uint64(s.info.TickRate / s.info.SendRate) }

func (p *Player) applySnapshot(data []byte) {
	s := p.seat
	if s == nil || !s.live {
		return
	}
	var head wire.Snapshot
	var err error
	s.updates, err = wire.DecodeSnapshot(data, &head, s.updates[:0])
	if err != nil || head.Epoch != s.epoch || head.Tick <= s.acks.Snapshot {
		return
	}
	offsets, err := wire.DecodeOffsets(head.Offsets)
	if err != nil {
		return
	}
	s.observeClock(head.Tick, p.now())
	now := s.timing(p.now())
	for i := range offsets {
		// What the player owns changes parent only with a frame, which also says where it then is.
		if s.owned[room.EntityID(offsets[i].Entity)] == nil {
			s.applyOffset(&offsets[i], head.Tick, now)
		}
	}
	for i := range s.updates {
		e := s.slot(s.updates[i].Slot)
		if e == nil || head.Tick <= e.last().tick {
			continue
		}
		pose := e.last().pose
		s.updates[i].Record.Apply(&pose)
		e.add(head.Tick, pose, now)
	}
	if head.Complete {
		s.complete = head.Tick
	}
	if gap := head.Tick - s.acks.Snapshot; s.acks.Snapshot != 0 {
		s.acks.History = uint32((uint64(s.acks.History)<<1 | 1) << (gap - 1))
	}
	s.acks.Snapshot = head.Tick
	s.ackDue = s.ackDue || len(s.updates) > 0 || head.HasSelf
	s.ackCommands(head.Commands)
	s.appliedInput = max(s.appliedInput, head.Input)
	if head.HasSelf {
		p.reconcile(s, &head.Self, head.Tick)
	}
}

func (s *seat) timing(now time.Duration) timing {
	return timing{second: float64(s.info.TickRate), stride: float64(s.stride()), drawn: s.drawnTick(now), complete: s.complete}
}

// observeClock follows a quicker snapshot at once and slower ones gradually, since delay only ever adds.
func (s *seat) observeClock(tick uint64, now time.Duration) {
	offset := float64(tick) - now.Seconds()*float64(s.info.TickRate)
	if offset > s.clockOffset || s.acks.Snapshot == 0 {
		s.clockOffset = offset
	} else {
		s.clockOffset += (offset - s.clockOffset) * 0.05
	}
}

// drawnTick stays two snapshots and a tick behind, so that one lost snapshot leaves no gap.
func (s *seat) drawnTick(now time.Duration) float64 {
	return max(0, now.Seconds()*float64(s.info.TickRate)+s.clockOffset-float64(2*s.stride()+1))
}

// seen is the moment that is drawn. While no snapshot arrives, entities stand as the last one left them.
func (s *seat) seen(now time.Duration) uint64 {
	newest := float64(max(s.acks.Snapshot, s.firstTick))
	return uint64(min(s.drawnTick(now), newest) * wire.SeenScale)
}

func (s *seat) smoothed(e *entity, tick float64) Entity {
	at, known := s.drawn(e.ID, tick, 0)
	if !known {
		at = s.between(&e.track, tick)
	}
	out := e.Entity
	out.Position, out.Rotation = room.Vec(at.Position), room.Rotation(at.Rotation)
	return out
}

// between returns the pose of a track at a drawn tick.
func (s *seat) between(t *track, tick float64) wire.Placement {
	from, to, share := t.around(tick)
	q := s.quantiser
	position, rotation := room.Vec(q.Vec(from.Position)), q.Unpack(from.Rotation)
	if share != 0 {
		position = position.Add(room.Vec(q.Vec(to.Position)).Sub(position).Scale(share))
		rotation = q.Turn(rotation, q.Unpack(to.Rotation), share)
	}
	return wire.Placement{Position: wire.Vec(position), Rotation: rotation}
}
