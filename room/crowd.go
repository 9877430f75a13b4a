package room

import (
	"math"
	"strconv"

	"github.com/vicinity-runtime/vicinity/internal/wire"
	"github.com/vicinity-runtime/vicinity/sync"
)

// This file gives a player the crowd: those within its view radius who are not among its nearest max_visible.

const (
	// crowdSteps is about how many steps of a crowd position make the view radius.
	crowdSteps = 600
	// defaultCrowdBandwidth stands in for the config's bandwidth where that is 0. It carries a crowd of about 50,000 each second.
	defaultCrowdBandwidth = 200_000
	// maxCrowdBurst is the most that is sent with one snapshot. It fits the connection's queue.
	maxCrowdBurst = 24_000
	minCrowdRate  = 0.1
)

// Appearance returns the byte that stands for the entity's looks in a crowd. It starts as 0.
func (e *Entity) Appearance() uint8 { return e.appearance }

// SetAppearance sets the byte that stands for the entity's looks, such as a team or an index into a palette. A player
// who sees the entity only as part of a crowd gets that byte and no props. If the view's config has a crowd_prop, each
// change of that prop sets the byte too.
func (e *Entity) SetAppearance(appearance uint8) {
	if !e.removed {
		e.appearance = appearance
	}
}

// followCrowdProp updates an entity's appearance if the prop that has changed is the view's crowd_prop, and is not private.
func (p *Props) followCrowdProp(key string) {
	if e := p.entity; p == &e.props && key == e.room.config.View.CrowdProp {
		e.appearance = e.appearanceByProp()
	}
}

// appearanceByProp is 0 unless the crowd_prop is a whole number from 0 to 255.
func (e *Entity) appearanceByProp() uint8 {
	value := e.props.values[e.room.config.View.CrowdProp]
	if value == nil {
		return 0
	}
	n, err := strconv.ParseUint(string(value), 10, 8)
	if err != nil {
		return 0
	}
	return uint8(n)
}

// saveAppearance returns nil for an appearance that follows from the props.
func (e *Entity) saveAppearance() *uint8 {
	if e.appearance == e.appearanceByProp() {
		return nil
	}
	return new(e.appearance)
}

func (e *Entity) restoreAppearance(saved *uint8) {
	e.appearance = e.appearanceByProp()
	if saved != nil {
		e.appearance = *saved
	}
}

// inCrowds reports whether the entity may be in a crowd. Those bytes are shared, so it must be hidden from nobody.
func (e *Entity) inCrowds() bool {
	if e.removed || e.id == 0 || e.visibility == Hidden {
		return false
	}
	if len(e.visibilityFor) == 0 {
		return true // The usual case, without the cost of starting on a map.
	}
	for _, v := range e.visibilityFor {
		if v == Hidden {
			return false
		}
	}
	return true
}

func (cfg Config) validateCrowd(c *checker, tickRate int) {
	v, rate := cfg.View, []string{"view", "crowd_rate"}
	c.need(v.CrowdRate == 0 || v.CrowdRate >= minCrowdRate && v.CrowdRate <= float64(cfg.sendRate(tickRate)), rate,
		"is %v, and must be 0 or from %v to the send rate, %d", v.CrowdRate, minCrowdRate, cfg.sendRate(tickRate))
	c.need(v.CrowdRate == 0 || v.MaxVisible > 0, rate, "needs max_visible: without it, everyone in sight is an entity")
	if v.CrowdProp != "" {
		c.name(v.CrowdProp, "view", "crowd_prop")
	}
}

func (cfg Config) crowdOptions(tickRate int) sync.CrowdOptions {
	if cfg.View.CrowdRate == 0 {
		return sync.CrowdOptions{}
	}
	sendRate, radius := cfg.sendRate(tickRate), cfg.View.Radius/cfg.Precision
	bandwidth := cfg.Bandwidth
	if bandwidth == 0 {
		bandwidth = max(defaultCrowdBandwidth, 2*wire.MaxDatagram*sendRate)
	}
	o := sync.CrowdOptions{
		Period: int(float64(sendRate)/cfg.View.CrowdRate + rounding),
		Radius: radius,
		Step:   int(min(max(math.Round(radius/crowdSteps), 1), math.MaxInt32/crowdSteps)),
		Budget: min(bandwidth/sendRate, maxCrowdBurst),
	}
	if cfg.View.Flat {
		xy := groundOf(cfg.Plane).xy
		o.Ignored = [3]bool{false, !xy, xy}
	}
	return o
}

// attachCrowd gives a new attachment the crowd if the room has one and the client knows of crowds, and tells the client.
func (r *Room) attachCrowd(p *Player, j *wire.Joined) {
	if r.config.View.CrowdRate == 0 || !p.link.Features().Has(wire.FeatureCrowd) {
		return
	}
	p.takesCrowd = true
	p.watcher.WatchCrowd()
	o := r.config.crowdOptions(r.tickRate)
	j.CrowdRate, j.CrowdStep = float64(j.SendRate)/float64(o.Period), float64(o.Step)*r.config.Precision
}

func (r *Room) encodeCrowd() {
	if r.config.View.CrowdRate == 0 || !r.table.Due(r.tick) {
		return
	}
	r.table.EncodeCrowd(r.tick, func(index uint32) (appearance uint8, shown bool) {
		e := r.byIndex[index]
		if e == nil {
			return 0, false
		}
		return e.appearance, e.inCrowds()
	})
}

// enterMark names the slot of an entity that enters a view, so that the client does not show it twice.
func (p *Player) enterMark(e *Entity) wire.CrowdMark {
	if !p.takesCrowd {
		return wire.CrowdMark{}
	}
	return p.room.table.CrowdMark(uint32(e.index), e.appearance)
}

// leaveMark is set if an entity that leaves a view goes on in the player's crowd.
func (p *Player) leaveMark(e *Entity) wire.CrowdMark {
	if !p.takesCrowd || !e.inCrowds() || !p.room.table.InCrowdRadius(uint32(p.body.index), uint32(e.index)) {
		return wire.CrowdMark{}
	}
	return p.watcher.LeaveMark(uint32(e.index), e.appearance)
}

// CrowdOf returns the entities that a player is sent as a crowd, for the dashboard. It looks at every entity of the room.
func (plumbing) CrowdOf(p *Player) (crowd []*Entity) {
	if !p.takesCrowd || p.status != seated {
		return nil
	}
	for e := range p.room.Entities() {
		if e.inCrowds() && !p.sees(e) && p.room.table.InCrowdRadius(uint32(p.body.index), uint32(e.index)) {
			crowd = append(crowd, e)
		}
	}
	return crowd
}
