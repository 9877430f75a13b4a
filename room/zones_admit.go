package room

import (
	"maps"
	"math"
	"slices"

	"github.com/vicinity-runtime/vicinity/internal/wire"
)

// This file keeps each player out of the zones that the AdmitZone hook refuses it.

// InZone reports whether a position is in the zone of a name. Unlike [Player.Zone], it also counts a zone that has a
// smaller one at that place.
func (r *Room) InZone(name string, at Vec) bool {
	box, known := r.config.Zones[name]
	return known && r.inZone(zone{name, box}, at)
}

// zoneAccess is the part of a seat that the AdmitZone hook needs. It is not saved.
type zoneAccess struct {
	// joined is set once the Join hook has run. Until then the AdmitZone hook is not asked.
	joined bool
	// admittedAt is where the player was at the end of the last tick, if wasAdmitted is set.
	admittedAt  Vec
	wasAdmitted bool
	// carried says that a parent has moved the player since then. admittedTeleports is its entity's count of teleports then.
	carried           bool
	admittedTeleports uint8
	// quietUntil is the tick before which the player is not told again of a zone that it walks against.
	quietUntil uint64
}

func (r *Room) guardsZones(p *Player) bool { return r.rules.admitZone != nil && !p.Spectator() }

func (r *Room) askZoneHook(p *Player, name string) (refusal error) {
	r.hookFor(p, func() { refusal = r.rules.admitZone(p, name) })
	return refusal
}

// zoneRefusalAt returns why a player may not be at a position, or nil.
func (r *Room) zoneRefusalAt(p *Player, at Vec) error {
	if !r.guardsZones(p) {
		return nil
	}
	for _, z := range r.zones {
		if !r.inZone(z, at) {
			continue
		}
		if refusal := r.askZoneHook(p, z.name); refusal != nil {
			return refusal
		}
	}
	return nil
}

// mayBeMember reports whether a player may count as being in the zone where it stands.
func (r *Room) mayBeMember(p *Player) bool {
	if !r.guardsZones(p) || p.wasAdmitted && p.body.position == p.admittedAt {
		return true
	}
	return p.joined && r.zoneRefusalAt(p, p.body.position) == nil
}

// zoneRefusalOnTheWay returns the share of a straight move that lies before the first zone that refuses the player, and that refusal.
func (r *Room) zoneRefusalOnTheWay(p *Player, from, to Vec) (share float64, refusal error) {
	share = 1
	for _, z := range r.zones {
		entry, enters := r.entryInto(z, from, to)
		if !enters || entry > share {
			continue
		}
		if err := r.askZoneHook(p, z.name); err != nil {
			share, refusal = entry, err
		}
	}
	return share, refusal
}

// A move through the box around a zone of the map is tested at so many points for each cell, and at most at maxZoneTests.
const (
	zoneTestsPerCell = 4
	maxZoneTests     = 256
)

// entryInto returns the share of a straight move that lies before a zone, if the move touches the zone at all.
func (r *Room) entryInto(z zone, from, to Vec) (share float64, enters bool) {
	first, last, crosses := r.ground.crossing(z.box, from, to)
	if !crosses || r.tileMap == nil || r.tileMap.loaded.zones[z.name] == nil {
		return first, crosses
	}
	way := to.Sub(from)
	cells := r.ground.distance(from, to) * (last - first) / r.tileMap.cellSize()
	tests := min(math.Ceil(cells*zoneTestsPerCell)+1, maxZoneTests)
	step := (last - first) / tests
	for i := 1.0; i <= tests; i++ {
		if r.inZone(z, from.Add(way.Scale(first+step*i))) {
			return first + step*(i-1), true
		}
	}
	return 0, false
}

// crossing returns the shares of a straight move at which it goes into a box and out of it.
func (g ground) crossing(box Box, from, to Vec) (first, last float64, crosses bool) {
	axes := func(v Vec) [3]float64 {
		a, b, height := g.split(v)
		return [3]float64{a, b, height}
	}
	low, high, start, way := axes(box.Min), axes(box.Max), axes(from), axes(to.Sub(from))
	if low[2] == high[2] {
		low[2], high[2] = math.Inf(-1), math.Inf(1) // It has no floor or ceiling.
	}
	first, last = 0, 1
	for i := range way {
		if way[i] == 0 {
			if start[i] < low[i] || start[i] > high[i] {
				return 0, 0, false
			}
			continue
		}
		atLow, atHigh := (low[i]-start[i])/way[i], (high[i]-start[i])/way[i]
		first, last = max(first, min(atLow, atHigh)), min(last, max(atLow, atHigh))
	}
	return first, last, first <= last
}

// corners returns the two points at which a move would turn if it went along one axis of the ground at a time.
func (g ground) corners(from, to Vec) [2]Vec {
	start, end := g.point(from), g.point(to)
	start.X, end.X = end.X, start.X
	return [2]Vec{g.at(start, to), g.at(end, to)}
}

// isWayOpen reports whether a straight move touches no zone that refuses the player.
func (r *Room) isWayOpen(p *Player, from, to Vec) bool {
	_, refusal := r.zoneRefusalOnTheWay(p, from, to)
	return refusal == nil
}

// hasWayAround reports whether a move is open with one turn. A report has only the newest pose, so after a loss
// its line can cut a corner that the player went around.
func (r *Room) hasWayAround(p *Player, from, to Vec) bool {
	for _, corner := range r.ground.corners(from, to) {
		if r.isWayOpen(p, from, corner) && r.isWayOpen(p, corner, to) {
			return true
		}
	}
	return false
}

// limitByZones returns where a reported move ends. A player slides along the edge of a zone that refuses it, and is told why.
func (r *Room) limitByZones(p *Player, to Vec) Vec {
	if !r.guardsZones(p) {
		return to
	}
	from := p.body.position
	share, refusal := r.zoneRefusalOnTheWay(p, from, to)
	if refusal == nil || r.hasWayAround(p, from, to) {
		return to
	}
	r.tellZoneRefusal(p, refusal)
	// One step of precision short of the edge, the player is outside on every screen too.
	way := to.Sub(from)
	edge := from.Add(way.Limit(max(way.Len()*share-r.config.Precision, 0)))
	end := edge
	for _, corner := range r.ground.corners(edge, to) {
		if corner.Sub(to).Len() < end.Sub(to).Len() && r.isWayOpen(p, edge, corner) {
			end = corner
		}
	}
	return end
}

// tellZoneRefusal sends the player's client a refusal, at most once a second.
func (r *Room) tellZoneRefusal(p *Player, refusal error) {
	if r.tick < p.quietUntil {
		return
	}
	p.quietUntil = r.tick + uint64(r.tickRate)
	r.env.Refused(wire.NotAllowed)
	p.reply(0, wire.Payload{}, refusal)
}

// enforceZones runs when all has moved. It looks at the players who have changed, and at each of the others once a second.
func (r *Room) enforceZones() {
	if r.rules.admitZone == nil {
		return
	}
	for _, p := range r.players {
		if p.body.touched || (r.tick+uint64(p.body.id))%uint64(r.tickRate) == 0 {
			r.keepOutOfZones(p)
		}
	}
}

// admitToZones asks the AdmitZone hook for the first time, about a player whose Join hook has just run.
func (r *Room) admitToZones(p *Player) {
	p.joined = true
	if !r.guardsZones(p) {
		return
	}
	r.keepOutOfZones(p)
	if r.updateZone(p) {
		r.announceZone(p)
	}
}

// keepOutOfZones takes a player out of a zone that refuses it, however it got there: back to where it
// last was, or else to a spawn. With no such place, the player leaves the room.
func (r *Room) keepOutOfZones(p *Player) {
	e := p.body
	if refusal := r.zoneViolation(p); refusal != nil {
		r.tellZoneRefusal(p, refusal)
		e.Detach()
		if p.wasAdmitted && r.zoneRefusalAt(p, p.admittedAt) == nil {
			_ = e.MoveTo(p.admittedAt)
		} else if spawn, found := r.admittedSpawn(p); found {
			_ = e.Teleport(spawn)
		} else {
			p.evict(AsError(refusal))
			return
		}
	}
	p.admittedAt, p.admittedTeleports, p.wasAdmitted, p.carried = e.position, e.teleports, true, false
}

// zoneViolation returns the refusal of a zone that the player is in, or has been carried across since the last tick.
func (r *Room) zoneViolation(p *Player) error {
	e := p.body
	refusal := r.zoneRefusalAt(p, e.position)
	if refusal != nil || !p.carried || !p.wasAdmitted || e.teleports != p.admittedTeleports {
		return refusal
	}
	_, refusal = r.zoneRefusalOnTheWay(p, p.admittedAt, e.position)
	if refusal != nil && r.hasWayAround(p, p.admittedAt, e.position) {
		return nil
	}
	return refusal
}

// admittedSpawn tries the usual spawn, and then the others that a client may name.
func (r *Room) admittedSpawn(p *Player) (at Vec, found bool) {
	names := r.config.ClientSpawns
	if names == nil {
		names = slices.Sorted(maps.Keys(r.config.Spawn))
	}
	for _, name := range slices.Concat([]string{""}, names) {
		for range spawnTries {
			at = r.SpawnPoint(name)
			if r.zoneRefusalAt(p, at) == nil {
				return at, true
			}
		}
	}
	return at, false
}
