package room

import (
	"maps"
	"slices"
	"time"

	"github.com/vicinity-runtime/vicinity/aoi"
	"github.com/vicinity-runtime/vicinity/internal/wire"
)

const (
	// maxUnacknowledged bounds the enters and leaves kept for a client that has stopped answering.
	maxUnacknowledged = 30 * time.Second
	// keptBuffer is the most of a player's frame buffer that is kept for the next tick.
	keptBuffer = 2 << 10
)

// tell adds an operation to the player's next frame. A first frame states everything, so needs none.
func (p *Player) tell(op *wire.Op) {
	if p.live() {
		p.ops = wire.AppendOp(p.ops, op)
	}
}

func (p *Player) live() bool { return p.link != nil && !p.fresh }

func (r *Room) tellAll(op wire.Op) {
	for _, p := range r.players {
		p.tell(&op)
	}
}

// commit encodes this tick's changes, each once.
func (r *Room) commit() (changed []*Entity, propsChanged bool) {
	changed, r.changed = r.changed, r.spare
	for _, e := range changed {
		if e.touched, e.changedAt = false, r.tick; e.removed || e.propsTouched {
			r.untidy = append(r.untidy, e)
		}
		if e.removed {
			continue
		}
		r.table.Set(uint32(e.index), &wire.Pose{
			Position:  r.quantiser.Position(wire.Vec(e.position)),
			Rotation:  r.quantiser.Pack(wire.Rotation(e.rotation)),
			Teleports: e.teleports,
		}, r.tick)
		if r.rewindLen > 0 {
			e.past.add(sample{r.tick, e.position, e.teleports}, r.rewindLen)
		}
		if e.propsTouched {
			propsChanged = e.commitProps() || propsChanged
		}
		if len(r.zones) > 0 && e.player != nil && r.updateZone(e.player) {
			r.announce(e.player)
		}
	}
	if r.props.seal() {
		r.tellAll(wire.Op{Code: wire.OpRoomProps, Props: r.props.patch})
	}
	return changed, propsChanged
}

// commitProps tells the entity's own player, and reports whether there is a patch for watchers.
func (e *Entity) commitProps() bool {
	if e.player != nil {
		e.player.tell(&wire.Op{Code: wire.OpSelfProps, Props: e.ownProps(slices.Concat(e.props.changed, e.private.changed))})
	}
	e.private.changed = e.private.changed[:0]
	return e.props.seal()
}

// updateViews sends leaves, then props, then enters, so that props go only to those who already have the entity and keep it.
func (r *Room) updateViews(propsChanged bool) {
	events := r.space.Update()
	for _, ev := range events {
		if s, p := r.sensors[ev.Sensor].sensor, r.sensors[ev.Sensor].watcher; s != nil {
			s.note(r.byIndex[ev.Entity], ev.Enter)
		} else if !ev.Enter && p.live() {
			p.tell(&wire.Op{Code: wire.OpLeave, Slot: p.watcher.Leave(uint32(ev.Entity), r.tick)})
		}
	}
	if r.restored {
		r.restored = false
		r.dropUnsensed()
	}
	if propsChanged {
		r.tellProps()
	}
	for _, ev := range events {
		if p := r.sensors[ev.Sensor].watcher; ev.Enter && p != nil && p.live() {
			r.tellEnter(p, ev.Entity)
		}
	}
}

func (r *Room) tellProps() {
	for _, p := range r.players {
		if !p.live() {
			continue
		}
		for slot, index := range p.watcher.View() {
			if patch := r.byIndex[index].props.patch; patch != nil {
				p.tell(&wire.Op{Code: wire.OpProps, Slot: slot, Props: patch})
			}
		}
	}
}

func (r *Room) tellEnter(p *Player, index aoi.Entity) {
	e := r.byIndex[index]
	op := wire.Op{
		Code: wire.OpEnter, Slot: p.watcher.Enter(uint32(index), r.tick), Entity: uint64(e.id), Kind: e.kind,
		Pose: *r.table.Pose(uint32(index)), Props: e.props.whole(),
	}
	if e.player != nil {
		op.Player, op.Name = e.player.ID(), e.player.Name()
	}
	p.tell(&op)
}

func (p *Player) self() wire.Self {
	e := p.body
	return wire.Self{
		Input: p.input, Corrections: p.corrections,
		Position: wire.Vec(e.position), Rotation: wire.Rotation(e.rotation), Velocity: wire.Vec(e.velocity),
	}
}

func (p *Player) tellSelf() {
	e := p.body
	p.fresh = false
	keys := slices.AppendSeq(slices.Collect(maps.Keys(e.props.values)), maps.Keys(e.private.values))
	p.tell(&wire.Op{Code: wire.OpSelf, Entity: uint64(e.id), Kind: e.kind, Self: p.self(), Props: e.ownProps(keys)})
}

func (r *Room) tellEverything(p *Player) {
	p.tellSelf()
	p.tell(&wire.Op{Code: wire.OpRoomProps, Props: r.props.whole()})
	r.tellPresence(p)
	for _, index := range r.space.View(p.view, nil) {
		r.tellEnter(p, index)
	}
}

// send gives a player its frame and its snapshot.
func (r *Room) send(p *Player) {
	if p.fresh {
		r.tellEverything(p)
	} else if p.correction != "" {
		p.tell(&wire.Op{Code: wire.OpCorrect, Reason: p.correction, Self: p.self()})
	}
	if p.correction = ""; p.link == nil {
		return
	}
	r.sendFrame(p)
	if !r.table.Due(r.tick) {
		return
	}
	head := wire.Snapshot{Epoch: p.epoch, Tick: r.tick, Input: p.input, Commands: p.commands}
	if !p.reportsPose() {
		head.HasSelf, head.Self = true, p.self()
		p.owed = p.owed || p.body.changedAt > p.acked
	}
	if datagram := p.watcher.Snapshot(&head, uint32(p.body.index), p.owed); datagram != nil {
		p.link.SendDatagram(datagram)
	}
	p.owed = false
	if p.watcher.Waiting(r.tick) > r.ticks(maxUnacknowledged) {
		r.env.Refused(wire.Backlog)
		p.link.Close(wire.Backlog, "no frame was acknowledged for "+maxUnacknowledged.String())
		p.unlink()
	}
}

func (r *Room) sendFrame(p *Player) {
	if len(p.ops) == 0 && !p.replay.unsent() {
		return
	}
	r.frame = append(wire.AppendFrame(r.frame[:0], p.epoch, r.tick), p.ops...)
	r.frame = p.replay.appendUnsent(r.frame, r.tick)
	p.link.SendBinary(r.frame)
	if p.ops = p.ops[:0]; cap(p.ops) > keptBuffer {
		p.ops = nil
	}
}

// sendFarewell gives a leaving player the messages that wait for it.
func (r *Room) sendFarewell(p *Player) {
	for i := range r.outbox {
		if m := &r.outbox[i]; m.reaches(p) {
			p.deliver(m)
		}
	}
	if p.fresh && p.replay.unsent() {
		p.tellSelf()
	}
	r.sendFrame(p)
}

// tidy drops what was needed only until this tick was sent.
func (r *Room) tidy() {
	removed := false
	for _, e := range r.untidy {
		if e.propsTouched, e.props.patch = false, nil; e.removed {
			r.byIndex[e.index], removed = nil, true
		}
	}
	clear(r.untidy)
	if r.untidy = r.untidy[:0]; removed {
		r.entities = slices.DeleteFunc(r.entities, (*Entity).Removed)
		r.ruled = slices.DeleteFunc(r.ruled, (*Entity).Removed)
	}
}
