package main

import (
	"errors"
	"time"

	"github.com/vicinity-runtime/vicinity/room"
)

const fullHealth, swingReach, ticksPerSwing = 100, 28, 8

type combat struct{ Monsters map[room.EntityID]*monster }

func combatRules() *room.Type[combat] {
	rules := &room.Type[combat]{Name: "combat", Create: (*combat).create, Sense: (*combat).pickUp}
	room.OnCommand(rules, "combat.attack", (*combat).attack)
	room.OnCommand(rules, "combat.drink", (*combat).drink)
	room.OnEvent(rules, "combat.hunt", (*combat).hunt)
	room.OnEvent(rules, "combat.spawn", (*combat).spawn)
	return rules
}

// attack hits every monster within reach. One that falls leaves loot, and is replaced later.
func (c *combat) attack(r *room.Room, p *room.Player, _ none) error {
	h := heroes.Of(p)
	if r.Tick() < h.NextSwing {
		return nil
	}
	h.NextSwing = r.Tick() + ticksPerSwing
	p.Entity().SendToWatchers("swing", p.Entity().ID())
	for _, e := range r.Within(p.SentFrom(), swingReach) {
		m := c.Monsters[e.ID()]
		if m == nil || !r.Map().InSight(p.SentFrom(), e.Position()) {
			continue
		}
		m.Health -= bestiary[m.Kind].blow * (1 + min(h.Bag["sword"], 1))
		e.Props().Set("health", m.Health)
		if m.Health <= 0 {
			loot := r.Spawn("loot", e.Position())
			loot.Props().Set("goods", bestiary[m.Kind].loot)
			loot.SetSensor("touch", 10)
			m.Loot = loot.ID()
			r.After(45*time.Second, "combat.spawn", m)
			delete(c.Monsters, e.ID())
			e.Remove()
		}
	}
	return nil
}

func (*combat) pickUp(_ *room.Room, touch room.Sensed) {
	p, loot := touch.Entity.Player(), touch.Owner
	var goods bag
	if p != nil && touch.Entered && !loot.Removed() && loot.Props().Get("goods", &goods) {
		loot.Remove()
		heroes.Of(p).exchange(nil, goods)
		publishHero(p)
		p.Send("found", goods)
	}
}

func (*combat) drink(_ *room.Room, p *room.Player, _ none) error {
	h := heroes.Of(p)
	if h.Wounds == 0 || h.Bag["potion"] == 0 {
		return errors.New("you need both a potion and a wound")
	}
	h.exchange(bag{"potion": 1}, nil)
	h.Wounds = 0
	publishHero(p)
	return nil
}
