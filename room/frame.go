package room

import (
	"cmp"
	"maps"
	"math"
	"slices"

	"github.com/vicinity-runtime/vicinity/aoi"
	"github.com/vicinity-runtime/vicinity/internal/wire"
)

// This file builds a player's frames. Each takes what fits the player's window, and the rest is deferred.

const (
	// keptBuffer is the most of a player's frame buffer that is kept for the next tick.
	keptBuffer = 2 << 10
	// fewEnters is how many enters of one tick are not worth sorting by distance.
	fewEnters = 8
)

// listening reports whether the player is to be told of changes. A first frame states everything, so needs none.
func (p *Player) listening() bool { return p.link != nil && !p.fresh }

// tellProps tells a player that keys of its own props, or of the room's, have changed.
func (p *Player) tellProps(code wire.OpCode, keys []string, patch []byte) {
	switch {
	case !p.listening():
	case p.deferred != nil:
		p.deferred.noteProps(subject{code: code}, 0, keys, p.room.tick)
	default:
		p.ops = wire.AppendOp(p.ops, &wire.Op{Code: code, Props: patch})
	}
}

// tellPresence tells a player of the host, the roster or its zone. arrival says that the operation adds a player.
func (p *Player) tellPresence(op *wire.Op, arrival bool) {
	switch {
	case !p.listening():
	case p.deferred != nil:
		p.deferred.notePresence(op, arrival, p.room.tick)
	default:
		p.ops = wire.AppendOp(p.ops, op)
	}
}

// frameSize returns the size at which the player's next frame is full. Its last operation may go beyond.
func (p *Player) frameSize() int {
	// This also holds back a client that acknowledges frames without reading them.
	if p.link.Unsent() > p.window.least {
		return 0
	}
	return p.window.space(p.room.tick)
}

// sendFirstFrame states everything afresh. The view follows in later frames if it is large and the client allows.
func (r *Room) sendFirstFrame(p *Player) {
	size := p.frameSize()
	if size <= 0 {
		return // The connection has yet to write what the last attachment sent.
	}
	frame := r.appendSelf(wire.AppendFrame(r.sender.frame[:0], p.epoch, r.tick), p)
	frame = wire.AppendOp(frame, &wire.Op{Code: wire.OpRoomProps, Props: r.props.whole()})
	r.statePresence(p)
	frame = r.appendWalls(append(frame, p.ops...), p, size, 0)

	viewSize := size
	if !p.link.Features().Has(wire.FeaturePieces) {
		viewSize = math.MaxInt
	}
	frame = r.appendEnters(frame, p, r.space.View(p.view, nil), viewSize, 0)
	if p.deferred != nil {
		p.deferred.filling = true
		frame = wire.AppendOp(frame, &wire.Op{Code: wire.OpViewPartial})
	}
	r.finishFrame(frame, p, &r.sender, size)
}

func (r *Room) appendSelf(frame []byte, p *Player) []byte {
	e := p.body
	p.fresh = false
	p.startPace()
	keys := slices.AppendSeq(slices.Collect(maps.Keys(e.props.values)), maps.Keys(e.private.values))
	op := wire.Op{Code: wire.OpSelf, Entity: uint64(e.id), Kind: e.kind, Self: p.self(), Props: e.ownProps(keys)}
	op.Shifts = p.takeShifts(len(p.shifts))
	return p.appendRelationsOf(p.appendRiding(wire.AppendOp(frame, &op)), e)
}

// sendFrame sends this tick's changes. latest is the last of the player's view events, counting from 1.
func (r *Room) sendFrame(p *Player, s *sender, latest int) {
	if latest == 0 && !r.patched && len(p.ops) == 0 && p.unsent == "" && p.deferred == nil && !p.replay.unsent() && len(r.related.unannounced) == 0 {
		return
	}
	size := p.frameSize()
	frame := wire.AppendFrame(s.frame[:0], p.epoch, r.tick)
	if size > 0 {
		frame = p.appendCorrection(frame)
	}
	frame = append(frame, p.ops...)
	// Leaves come before props and enters after, so that props go only to those who already have the entity and keep it.
	s.entering = s.entering[:0]
	for i := latest; i > 0; i = r.earlier[i-1] {
		if ev := r.viewEvents[i-1]; ev.Enter {
			s.entering = append(s.entering, ev.Entity)
		} else {
			frame = r.appendLeave(frame, p, ev.Entity)
		}
	}
	if r.patched {
		frame = r.appendPatches(frame, p, size)
	}
	frame = r.appendEnters(frame, p, s.entering, size, r.tick)
	frame = p.appendChangedRelations(frame, size)
	r.finishFrame(frame, p, s, size)
}

// appendLeave writes a leave at once, even for a client that is behind: a leave is small, and there is at most one for each enter that was sent.
func (r *Room) appendLeave(frame []byte, p *Player, index aoi.Entity) []byte {
	e := r.byIndex[index]
	if d := p.deferred; d != nil {
		d.forget(subject{code: wire.OpRelation, entity: e})
		if d.forget(subject{code: wire.OpEnter, entity: e}) {
			return frame
		}
		d.forget(subject{code: wire.OpProps, entity: e})
	}
	return wire.AppendOp(frame, &wire.Op{Code: wire.OpLeave, Slot: p.watcher.Leave(uint32(index), r.tick), Crowd: p.leaveMark(e)})
}

func (r *Room) appendPatches(frame []byte, p *Player, size int) []byte {
	for slot, index := range p.watcher.View() {
		e := r.byIndex[index]
		switch {
		case e.props.patch == nil:
		case p.deferred == nil && len(frame) < size:
			frame = wire.AppendOp(frame, &wire.Op{Code: wire.OpProps, Slot: slot, Props: e.props.patch})
		default:
			p.fallBehind().noteProps(subject{code: wire.OpProps, entity: e}, slot, e.props.patchKeys, r.tick)
		}
	}
	return frame
}

// appendEnters writes the nearest first, and defers those that do not fit as changes of the tick since.
func (r *Room) appendEnters(frame []byte, p *Player, entering []aoi.Entity, size int, since uint64) []byte {
	if len(entering) > fewEnters {
		distance := func(index aoi.Entity) float64 {
			way := r.byIndex[index].position.Sub(p.body.position)
			return way.Dot(way)
		}
		slices.SortFunc(entering, func(a, b aoi.Entity) int { return cmp.Compare(distance(a), distance(b)) })
	}
	for _, index := range entering {
		if p.deferred == nil && len(frame) < size {
			frame = r.appendEnter(frame, p, index)
		} else {
			p.fallBehind().note(subject{code: wire.OpEnter, entity: r.byIndex[index]}, since)
		}
	}
	return frame
}

func (r *Room) appendEnter(frame []byte, p *Player, index aoi.Entity) []byte {
	e := r.byIndex[index]
	op := wire.Op{
		Code: wire.OpEnter, Slot: p.watcher.Enter(uint32(index), r.tick), Entity: uint64(e.id), Kind: e.kind,
		Pose: *r.table.Pose(uint32(index)), Props: e.props.whole(), Player: e.playerInfo.ID, Name: e.playerInfo.Name,
		Crowd: p.enterMark(e),
	}
	return p.appendRelationsOf(wire.AppendOp(frame, &op), e)
}

// finishFrame fills the frame with what was deferred and with messages, and sends it.
func (r *Room) finishFrame(frame []byte, p *Player, s *sender, size int) {
	if p.deferred != nil {
		frame = r.appendDeferred(frame, p, size)
	} else {
		frame = p.replay.appendUnsent(frame, size, math.MaxUint64, r.tick)
	}
	if len(frame) >= size {
		p.fallBehind()
	}
	r.transmit(frame, p, s)
}

// transmit sends a frame unless it has no operations.
func (r *Room) transmit(frame []byte, p *Player, s *sender) {
	s.frame, p.ops = frame, p.ops[:0]
	if cap(p.ops) > keptBuffer {
		p.ops = nil
	}
	var head [wire.MaxFrameHead]byte
	if len(frame) > len(wire.AppendFrame(head[:0], p.epoch, r.tick)) {
		p.window.sent(r.tick, len(frame))
		p.link.SendBinary(frame)
	}
}

// sendFarewell gives a leaving player all the messages that wait for it, after its own props and the room's.
func (r *Room) sendFarewell(p *Player) {
	for i := range r.outbox {
		if m := &r.outbox[i]; m.reaches(p) {
			p.deliver(m)
		}
	}
	frame := append(wire.AppendFrame(r.sender.frame[:0], p.epoch, r.tick), p.ops...)
	// A client has joined once it has its first view, so one that has messages, or is sent on, gets an end to that.
	completeJoin := p.replay.unsent() || p.transferring
	if p.fresh && completeJoin {
		frame = r.appendSelf(frame, p)
	}
	if d := p.deferred; d != nil {
		for c := d.take(ownQueue); c != nil; c = d.take(ownQueue) {
			frame = r.appendChange(frame, p, c)
		}
		if d.filling && completeJoin {
			frame = wire.AppendOp(frame, &wire.Op{Code: wire.OpViewFilled})
		}
	}
	r.transmit(p.replay.appendUnsent(frame, math.MaxInt, math.MaxUint64, r.tick), p, &r.sender)
}
