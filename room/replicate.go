package room

import (
	"slices"
	"time"

	"github.com/vicinity-runtime/vicinity/internal/wire"
)

// maxUnacknowledged is how long a client may leave a frame unanswered.
const maxUnacknowledged = 30 * time.Second

// commit encodes this tick's changes, each once.
func (r *Room) commit() (changed []*Entity) {
	changed, r.changed, r.patched = r.changed, r.spare, false
	for _, e := range changed {
		e.touched, e.changedAt = false, r.tick
		if e.removed || e.propsTouched {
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
			e.past.add(e.sample(), r.rewindLen)
		}
		if e.propsTouched {
			r.patched = e.commitProps() || r.patched
		}
		if len(r.zones) > 0 && e.player != nil && r.updateZone(e.player) {
			r.announceZone(e.player)
		}
	}
	if r.props.seal() {
		for _, p := range r.players {
			p.tellProps(wire.OpRoomProps, r.props.patchKeys, r.props.patch)
		}
	}
	return changed
}

// commitProps tells the entity's own player, and reports whether there is a patch for watchers.
func (e *Entity) commitProps() bool {
	if e.player != nil {
		keys := slices.Concat(e.props.changed, e.private.changed)
		e.player.tellProps(wire.OpSelfProps, keys, e.ownProps(keys))
	}
	e.private.changed = e.private.changed[:0]
	return e.props.seal()
}

// updateViews hands each sensor its events. A player's are only chained up here and wait for its
// turn to be sent, since fetching every player's view from memory twice is much of a large room's tick.
func (r *Room) updateViews() {
	r.viewEvents = r.space.Update()
	r.earlier = slices.Grow(r.earlier[:0], len(r.viewEvents))[:len(r.viewEvents)]
	for i, ev := range r.viewEvents {
		if use := &r.sensors[ev.Sensor]; use.sensor != nil {
			use.sensor.note(r.byIndex[ev.Entity], ev.Enter)
		} else {
			r.earlier[i], use.latest = use.latest, i+1
		}
	}
	if r.restored {
		r.restored = false
		r.reconcileSensors()
	}
}

func (p *Player) self() wire.Self {
	e := p.body
	return wire.Self{
		Input: p.input, Corrections: p.corrected,
		Position: wire.Vec(e.position), Rotation: wire.Rotation(e.rotation), Velocity: wire.Vec(e.velocity),
	}
}

// send gives a player its frame, its snapshot and its crowd. It may run beside itself for other players.
func (r *Room) send(p *Player, s *sender) {
	use := &r.sensors[p.view]
	latest := use.latest
	use.latest = 0
	if p.link == nil {
		return
	}
	if p.fresh {
		s.later = append(s.later, p)
		return
	}
	if s.scratch != nil {
		p.watcher.Use(s.scratch)
	}
	r.sendFrame(p, s, latest)
	r.sendDatagrams(p)
	if p.window.waiting(r.tick) > r.ticks(maxUnacknowledged) {
		s.later = append(s.later, p)
	}
}

func (r *Room) sendDatagrams(p *Player) {
	if !r.table.Due(r.tick) {
		return
	}
	r.sendSnapshot(p)
	if p.takesCrowd {
		p.watcher.SendCrowd(p.epoch, r.tick, uint32(p.body.index), p.link.QueueDatagram)
	}
}

func (r *Room) dropUnresponsive(p *Player) {
	r.env.Refused(wire.Backlog)
	p.link.Close(wire.Backlog, "no frame was acknowledged for "+maxUnacknowledged.String())
	p.unlink()
}

func (r *Room) sendSnapshot(p *Player) {
	head := wire.Snapshot{Epoch: p.epoch, Tick: r.tick, Input: p.input, Commands: p.commands, Offsets: p.unsettledOffsets()}
	if !p.reportsPose() {
		head.HasSelf, head.Self = true, p.self()
		p.owed = p.owed || p.body.changedAt > p.acked
	}
	if datagram := p.watcher.Snapshot(&head, uint32(p.body.index), p.owed || len(head.Offsets) > 0); datagram != nil {
		p.link.SendDatagram(datagram)
	}
	p.owed = false
}

// tidy drops what was needed only until this tick was sent.
func (r *Room) tidy() {
	removed := false
	for _, e := range r.untidy {
		e.propsTouched, e.props.patch = false, nil
		if e.removed {
			r.byIndex[e.index], removed = nil, true
		}
	}
	clear(r.untidy)
	r.untidy = r.untidy[:0]
	if removed {
		r.entities = slices.DeleteFunc(r.entities, (*Entity).Removed)
		r.ruled = slices.DeleteFunc(r.ruled, (*Entity).Removed)
	}
}
