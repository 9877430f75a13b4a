package room

import (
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
	e.visibility = v
	e.listAsRuled()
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
	if e.visibilityFor[p] = v; v == Normal {
		delete(e.visibilityFor, p)
	}
	e.listAsRuled()
	e.applyVisibility(p)
}

func (e *Entity) listAsRuled() {
	r := e.room
	if i, found := slices.BinarySearchFunc(r.ruled, e, byAge); !found {
		r.ruled = slices.Insert(r.ruled, i, e)
	}
}

func (e *Entity) applyVisibility(p *Player) {
	if e.removed || e == p.body {
		return
	}
	v, own := e.visibilityFor[p]
	if !own {
		v = e.visibility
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
