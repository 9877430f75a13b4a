package room

import (
	"time"

	"github.com/vicinity-runtime/vicinity/internal/wire"
)

const (
	// speedMargin allows for a client's clock and rounding.
	speedMargin = 1.05
	// speedBurst is the seconds of travel that a client who is heard from on time may have in hand.
	speedBurst = 0.5
	// maxSilence is the longest outage whose travel a client may catch up on.
	maxSilence = 10 * time.Second
)

// movement is the part of a seat that judges what its client reports.
type movement struct {
	input       uint64
	corrections uint64
	// correction is the reason of one that has yet to be sent.
	correction string
	// acked is the newest snapshot that the client has acknowledged, which dates its reports.
	acked uint64
	// allowance is distance for a client that reports poses, and a number of inputs otherwise.
	allowance quota
}

// quota is a token bucket on room time.
type quota struct {
	Used float64 `json:"used"`
	Tick uint64  `json:"tick"`
}

// refill gives back what has been earned since the last call, and forgets any credit beyond the burst.
func (q *quota) refill(tick uint64, perTick, burst float64) {
	q.Used = max(q.Used-float64(tick-q.Tick)*perTick, -burst)
	q.Tick = tick
}

func (q *quota) take(amount float64) bool {
	if q.Used+amount > 0 {
		return false
	}
	q.Used += amount
	return true
}

func (p *Player) startMoving() {
	full := quota{Used: -maxLength, Tick: p.room.tick}
	p.acked, p.allowance, p.commandQuota, p.byteQuota = p.room.tick, full, full, full
}

func (p *Player) reportsPose() bool { return p.room.rules.input == nil || p.body.id == 0 }

func (p *Player) correct(reason string) {
	// However often the player is moved within a tick, its client hears of it once.
	if p.correction == "" {
		p.corrections++
	}
	p.correction = reason
}

func (r *Room) applyReport(p *Player, rep *wire.Report) {
	if p.reportsPose() {
		// Poses that come bunched after a stall carry old acks, so the time since the previous
		// report's ack bounds the travel that can honestly be in flight. A client that is heard
		// from on time cannot save up for a jump, and none can beat the limit on average.
		late := float64(min(r.tick-p.acked, r.ticks(maxSilence))) * r.Dt()
		speed := p.body.maxSpeed * speedMargin
		p.allowance.refill(r.tick, speed*r.Dt(), speed*(speedBurst+late))
	} else {
		p.allowance.refill(r.tick, 1, float64(r.tickRate))
	}
	if acks := rep.Acks; acks.Snapshot <= r.tick && acks.Frame <= r.tick {
		p.acked = max(p.acked, acks.Snapshot)
		p.watcher.AckSnapshot(acks.Snapshot, acks.History)
		p.watcher.AckFrame(acks.Frame)
		p.replay.ack(acks.Frame)
	}
	p.owed = p.owed || rep.Body != wire.BodyNone
	switch {
	case rep.Body == wire.BodyPose && p.reportsPose():
		if rep.Number > p.input && rep.Corrections == p.corrections && p.correction == "" {
			p.input = rep.Number
			r.applyPose(p, Vec(rep.Position), Rotation(rep.Rotation))
		}
	case rep.Body == wire.BodyInputs && !p.reportsPose():
		r.applyInputs(p, rep.Number, rep.Inputs)
	}
}

func (r *Room) applyPose(p *Player, to Vec, rotation Rotation) {
	e := p.body
	if !to.finite() || !rotation.finite() {
		r.overrulePose(p, wire.CorrectInvalid)
		return
	}
	if rotation != e.rotation {
		e.rotation = rotation
		e.touch()
	}
	to, reason := r.confine(to)
	switch {
	case !r.config.fits(to):
		to, reason = e.position, wire.CorrectPrecision
	case e.id == 0: // A camera may go anywhere.
	case e.maxSpeed > 0 && !p.allowance.take(r.ground.distance(e.position, to)):
		if to = e.position; reason == "" {
			reason = wire.CorrectSpeed
		}
	case to != e.position && r.rules.move != nil:
		allowed, ok := r.askMoveHook(p, to)
		if !ok {
			return
		}
		if allowed != to {
			to, reason = allowed, wire.CorrectBlocked
		}
	}
	if to != e.position {
		e.place(to)
	}
	if reason != "" {
		r.overrulePose(p, reason)
	}
}

func (r *Room) overrulePose(p *Player, reason string) {
	r.env.Refused("pose_" + reason)
	p.correct(reason)
}

// confine returns the nearest position within bounds, and a reason if that is another.
func (r *Room) confine(to Vec) (Vec, string) {
	if r.config.Bounds != nil {
		if inside := r.ground.clamp(*r.config.Bounds, to); inside != to {
			return inside, wire.CorrectBounds
		}
	}
	return to, ""
}

// askMoveHook is not ok if the hook has itself moved the player, which then stands.
func (r *Room) askMoveHook(p *Player, to Vec) (allowed Vec, ok bool) {
	corrections, from := p.corrections, p.body.position
	allowed = from
	r.hook(func() { allowed = r.rules.move(p, to) })
	if !r.config.fits(allowed) {
		_ = r.badPosition("the Move hook", allowed)
		allowed = from
	}
	return allowed, p.corrections == corrections && p.body.position == from
}

// applyInputs leaves any that it has no time for yet unacknowledged, so the client sends them again.
func (r *Room) applyInputs(p *Player, first uint64, inputs []wire.Input) {
	for i, in := range inputs {
		if first+uint64(i) != p.input+1 {
			continue
		}
		if !p.acting() || !p.allowance.take(1) {
			return
		}
		p.input++
		p.seen = in.Seen
		err := r.checkPayload(in.Payload)
		if err == nil {
			r.hook(func() { err = r.rules.input(p, in.Payload) })
		}
		if err != nil {
			p.reply(0, wire.Payload{}, err)
		}
	}
}

// clientTeleport carries out a client's own request to jump.
func (r *Room) clientTeleport(p *Player, payload wire.Payload) error {
	if !r.config.ClientTeleport && !p.Spectator() {
		return r.refuse(wire.NotAllowed, "room type %s does not set client_teleport", r.typeName)
	}
	var request wire.Teleport
	if len(payload.Data) == 0 || payload.Decode(&request) != nil {
		return r.refuse(wire.BadCommand, "a teleport needs a position or the name of a spawn")
	}
	to := Vec(request.Vec)
	if request.Spawn != "" {
		if _, known := r.config.Spawn[request.Spawn]; !known {
			return r.refuse(wire.NotAllowed, "room type %s has no spawn named %.80q", r.typeName, request.Spawn)
		}
		to = r.spawnPoint(request.Spawn)
	}
	if _, reason := r.confine(to); reason != "" || !r.config.fits(to) {
		return r.refuse(wire.NotAllowed, "position %v is outside bounds", to)
	}
	if r.rules.move != nil && !p.Spectator() {
		var ok bool
		if to, ok = r.askMoveHook(p, to); !ok {
			return nil
		}
	}
	return p.body.Teleport(to)
}
