package room

import (
	"cmp"

	"github.com/vicinity-runtime/vicinity/internal/wire"
)

// This file applies the poses and inputs that a client reports.

// movement is the part of a seat that judges what its client reports.
type movement struct {
	// input is the number of the last pose or input applied.
	input uint64
	// acked is the newest snapshot that the client has acknowledged, which dates its reports.
	acked uint64
	// searchedUntil is the tick up to which the player has used its share of searches for a way around walls.
	searchedUntil uint64
	corrections
	pace
}

func (p *Player) startMoving() {
	full := quota{Used: -maxLength, Tick: p.room.tick}
	p.acked, p.commandQuota, p.byteQuota = p.room.tick, full, full
	p.pace = pace{allowance: maxLength, climbAllowance: maxLength, earnedTick: p.room.tick}
}

func (p *Player) reportsPose() bool { return p.room.rules.input == nil || p.body.id == 0 }

// applyReportedPose skips a pose that is old, or that was made before the server overruled its client.
// It also skips one that names another parent than the server expects: only a command changes that.
func (r *Room) applyReportedPose(p *Player, rep *wire.Report) {
	if rep.Number <= p.input {
		return
	}
	unheard, stands := p.shiftSince(rep.Corrections)
	if !stands || EntityID(rep.Parent) != p.poseParent {
		return
	}
	p.input = rep.Number
	e, rotation := p.body, Rotation(rep.Rotation)
	if !Vec(rep.Position).finite() || !rotation.finite() {
		r.env.Refused("pose_" + wire.CorrectInvalid)
		p.overrule(wire.CorrectInvalid)
		return
	}
	if e.Parent() != nil {
		r.applyRiderPose(p, rep)
		return
	}
	e.turn(rotation)
	r.applyPosition(p, Vec(rep.Position).Add(unheard.By), unheard.Held)
}

// rounding is far below any precision, and above the error in a sum of shifts.
const rounding = 1e-9

// applyPosition moves a player towards where its client will believe it to be, once that has heard of
// all shifts, and tells it the difference. Of those shifts, held is the part that held it back.
func (r *Room) applyPosition(p *Player, believed, held Vec) {
	step := believed.Sub(p.body.position)
	if step.Dot(step) < rounding*rounding {
		return // The client only confirms a shift.
	}
	wanted, reason := believed, ""
	// A pose that by itself is back on this side of the wall is no step from inside it: the
	// page has put the player there, as after a second click. It is taken as it was meant.
	if squared := held.Dot(held); squared > rounding*rounding && step.Dot(held) >= squared {
		wanted, reason = believed.Sub(held), wire.CorrectBlocked
	}
	to, limit := r.limitMove(p, wanted)
	allowed, stands := r.moveThroughHook(p, to)
	if !stands {
		return
	}
	reason = cmp.Or(limit, reason)
	if allowed != to {
		reason = wire.CorrectBlocked
	}
	if reason == "" {
		return
	}
	r.env.Refused("pose_" + reason)
	if r.config.fits(believed) {
		by := allowed.Sub(believed)
		p.addShift(reason, shift{By: by, Held: by})
	} else {
		// A shift from so far out would be rounded beyond use.
		p.overrule(reason)
	}
}

func (r *Room) pushPlayer(p *Player, to Vec) {
	from := p.body.position
	if _, outside := r.confine(from); outside == "" {
		to, _ = r.confine(to)
	}
	allowed, stands := r.moveThroughHook(p, p.body.stopAtWalls(to))
	if stands && allowed != from {
		p.addShift(wire.CorrectPush, shift{By: allowed.Sub(from)})
	}
}

// moveThroughHook moves a player as far as the Move hook allows, and returns how far that is. A push by
// the hook comes on top. The move does not stand if the hook has overruled the client.
func (r *Room) moveThroughHook(p *Player, to Vec) (allowed Vec, stands bool) {
	e := p.body
	from, overruling := e.position, p.overruling()
	if to == from {
		return to, true
	}
	allowed = to
	if r.rules.move != nil && e.id != 0 && !r.inMoveHook {
		allowed = r.askMoveHook(p, to)
		if p.overruling() && (!overruling || e.position != from) {
			return allowed, false
		}
		if allowed == e.position {
			allowed = from // The hook leaves the player where it is, pushed or not.
		}
	}
	if at := allowed.Add(e.position.Sub(from)); at != e.position && r.config.fits(at) {
		e.place(at)
	}
	return allowed, true
}

// limitMove returns how far the config lets a player go towards a position, and a reason if that is not all the way.
func (r *Room) limitMove(p *Player, wanted Vec) (to Vec, reason string) {
	e := p.body
	to, reason = r.confine(wanted)
	if !r.config.fits(to) {
		return e.position, wire.CorrectPrecision
	}
	if e.id == 0 {
		return to, reason // A camera may go anywhere.
	}
	allowed := p.spendOn(e.position, to)
	if allowed != to && reason == "" {
		reason = wire.CorrectSpeed
	}
	free := p.limitByWalls(e, r.limitByZones(p, allowed), &p.allowance)
	if free != allowed && r.zoneRefusalAt(p, free) != nil {
		free = e.position // It has slid along a wall into a zone that is closed to it.
	}
	if free != allowed {
		return free, wire.CorrectBlocked
	}
	return allowed, reason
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

func (r *Room) askMoveHook(p *Player, to Vec) (allowed Vec) {
	from := p.body.position
	allowed = from
	r.inMoveHook = true
	r.hookFor(p, func() { allowed = r.rules.move(p, to) })
	r.inMoveHook = false
	if !r.config.fits(allowed) {
		_ = r.badPosition("the Move hook", allowed)
		return from
	}
	return allowed
}

// applyInput skips an input that is not the next. It reports false if the next has to wait, since
// its time has yet to come. Such an input stays unacknowledged, so the client sends it again.
func (r *Room) applyInput(p *Player, number uint64, in wire.Input) bool {
	if number != p.input+1 {
		return true
	}
	if !p.acting() || !p.spendInput() {
		return false
	}
	p.input++
	p.seen = in.Seen
	err := r.checkPayload(in.Payload)
	if err == nil {
		r.hookFor(p, func() { err = r.rules.input(p, in.Payload) })
	}
	if err != nil {
		p.reply(0, wire.Payload{}, err)
	}
	return true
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
		to = r.SpawnPoint(request.Spawn)
	}
	if _, reason := r.confine(to); reason != "" || !r.config.fits(to) {
		return r.refuse(wire.NotAllowed, "position %v is outside bounds", to)
	}
	if m := r.tileMap; m != nil && !p.Spectator() && !m.grid.Fits(m.Point(to), p.body.Body()) {
		return r.refuse(wire.NotAllowed, "position %v is in a wall", to)
	}
	if refusal := r.zoneRefusalAt(p, to); refusal != nil {
		r.env.Refused(wire.NotAllowed)
		return refusal
	}
	if r.rules.move != nil && !p.Spectator() {
		from, teleports := p.body.position, p.body.teleports
		to = r.askMoveHook(p, to)
		if p.body.position != from || p.body.teleports != teleports {
			return nil // The hook has itself moved the player, and that stands.
		}
	}
	return p.body.Teleport(to)
}
