package main

import (
	"time"

	"github.com/vicinity-runtime/vicinity/room"
)

// species says how fast a monster walks, how much health its bite takes, and how much a hero's blow takes from it.
type species struct {
	speed      float64
	bite, blow int
	loot       bag
}

var bestiary = map[string]species{
	"slime":    {speed: 35, bite: 2, blow: 34, loot: bag{"gold": 5, "gel": 1}},
	"bat":      {speed: 65, bite: 4, blow: 25, loot: bag{"gold": 8, "potion": 1}},
	"skeleton": {speed: 45, bite: 7, blow: 12, loot: bag{"gold": 15, "bone": 1}},
	"king":     {speed: 50, bite: 8, blow: 3, loot: bag{"gold": 100, "sword": 1, "crown": 1}},
}

// In pixels: how far a monster strays from its home, and how near it must be to bite.
const territory, biteReach = 96, 18

type monster struct {
	Kind   string
	Home   room.Vec
	Health int
	Loot   room.EntityID // what it dropped when it last fell
}

func (c *combat) create(r *room.Room, _ room.Data) error {
	c.Monsters = map[room.EntityID]*monster{}
	for _, object := range r.Map().Objects("monster") {
		c.spawn(r, monster{Kind: object.Name, Home: r.Map().Position(object.Center())})
	}
	r.Every(700*time.Millisecond, "combat.hunt", nil)
	return nil
}

func (c *combat) spawn(r *room.Room, m monster) {
	if old := r.Entity(m.Loot); old != nil {
		old.Remove()
	}
	m.Health = fullHealth
	e := r.Spawn(m.Kind, m.Home)
	e.SetMaxSpeed(bestiary[m.Kind].speed)
	e.Props().Set("health", m.Health)
	c.Monsters[e.ID()] = &m
}

// hunt sends each monster after a hero in its territory, or else home. The room finds the way around the walls.
func (c *combat) hunt(r *room.Room, _ none) {
	for e := range r.Entities() {
		m := c.Monsters[e.ID()]
		if m == nil {
			continue
		}
		e.WalkTo(m.Home)
		for _, prey := range r.Within(m.Home, territory) {
			if prey.Player() != nil && prey.Player().Connected() && e.Follow(prey, biteReach-4) {
				bite(r, e, prey.Player())
				break
			}
		}
	}
}

func bite(r *room.Room, e *room.Entity, p *room.Player) {
	from, to := e.Position(), p.Entity().Position()
	if to.Sub(from).Len() > biteReach || !r.Map().InSight(from, to) {
		return
	}
	h := heroes.Of(p)
	h.Wounds = min(h.Wounds+bestiary[e.Kind()].bite, fullHealth)
	publishHero(p)
	if h.Wounds == fullHealth {
		p.Send("news", "You have fallen, and are carried to town.")
		p.Transfer(room.Destination{Type: "town", ID: "town", Spawn: "default"})
	}
}
