package room

import (
	"math"
	"slices"

	"github.com/vicinity-runtime/vicinity/aoi"
)

// Visibility says from where players see an entity. Sensors sense it regardless.
type Visibility uint8

const (
	// Normal is within the view radius. As a rule for one player, it removes the rule.
	Normal Visibility = iota
	// Everywhere is from any distance, as for a boss or a party member.
	Everywhere
	// Hidden is never: nothing about the entity is sent.
	Hidden
)

// Visibility returns what SetVisibility set.
func (e *Entity) Visibility() Visibility { return e.visibility }

// SetVisibility sets the rule for all players, now and later, who have none of their own.
func (e *Entity) SetVisibility(v Visibility) {
	if e.removed || v == e.visibility {
		return
	}
	was := e.visibility
	e.visibility = v
	must(e.room.space.SetHidden(e.index, v == Hidden))
	if was == Everywhere || v == Everywhere || e.spotlight || e.landmark || e.relations != nil {
		e.applyVisibilityToAll()
	}
}

// SetSpotlight treats the entity as a performer on a stage. Every player sees it from any distance, unless it is
// hidden, and its poses are sent ahead of all others. Its Visibility and priority stay as they are.
//
// The spotlight is not saved, so set it from the Tick or Restore hook.
func (e *Entity) SetSpotlight(on bool) {
	if e.removed || on == e.spotlight {
		return
	}
	e.spotlight = on
	e.applyPriority()
	e.applyVisibilityToAll()
}

func (e *Entity) applyPriority() {
	priority := e.priority
	if e.spotlight {
		priority = math.Inf(1)
	}
	e.room.table.SetPriority(uint32(e.index), priority)
}

func (e *Entity) seenEverywhere() bool {
	return e.visibility == Everywhere || e.visibility == Normal && (e.spotlight || e.landmark)
}

// showIfLandmark has a new or restored entity seen from everywhere, if the config says so of its kind.
// That is not saved, so a change to the config also holds for entities that exist.
func (e *Entity) showIfLandmark() {
	if e.room.config.Objects[e.kind].Everywhere {
		e.landmark = true
		e.applyVisibilityToAll()
	}
}

func (e *Entity) applyVisibilityToAll() {
	e.listIfRuled()
	for _, p := range e.room.players {
		e.applyVisibility(p)
	}
}

// SetVisibilityFor sets the rule for one player, until that player leaves.
func (e *Entity) SetVisibilityFor(p *Player, v Visibility) {
	if e.removed || p.room != e.room || p.status != seated {
		return
	}
	if e.visibilityFor == nil {
		e.visibilityFor = map[*Player]Visibility{}
	}
	e.visibilityFor[p] = v
	if v == Normal {
		delete(e.visibilityFor, p)
	}
	e.listIfRuled()
	e.applyVisibility(p)
}

// listIfRuled keeps the room's list of the entities that need attention when a player comes or goes.
func (e *Entity) listIfRuled() {
	r := e.room
	ruled := e.seenEverywhere() || len(e.visibilityFor) > 0
	switch i, listed := slices.BinarySearchFunc(r.ruled, e, byAge); {
	case ruled && !listed:
		r.ruled = slices.Insert(r.ruled, i, e)
	case !ruled && listed:
		r.ruled = slices.Delete(r.ruled, i, i+1)
	}
}

func (e *Entity) applyVisibility(p *Player) {
	if e.removed || e == p.body {
		return
	}
	v, own := e.visibilityFor[p]
	// An entity that is hidden from all is so in aoi, and needs no override.
	if !own && e.seenEverywhere() {
		v = Everywhere
	}
	if p.ownsOrRides(e) && !e.hiddenFrom(p) {
		v = Everywhere
	}
	switch space := e.room.space; v {
	case Everywhere:
		must(space.Override(p.view, e.index, aoi.Always()))
	case Hidden:
		must(space.Override(p.view, e.index, aoi.Never()))
	default:
		must(space.ClearOverride(p.view, e.index))
	}
}
