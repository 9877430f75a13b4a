package main

import "github.com/vicinity-runtime/vicinity/room"

// hero is a player's record. It follows the player from room to room, and is saved in one piece with the room.
type hero struct {
	Bag       bag
	Wounds    int
	Party     string
	NextSwing uint64 `json:"-"` // a tick of this room, so it is not saved
}

var heroes = &room.Record[hero]{}

// publishHero copies a hero to its props, after any change. Only its own player learns what is in the bag.
func publishHero(p *room.Player) {
	h := heroes.Of(p)
	p.Entity().Props().Set("health", fullHealth-h.Wounds)
	p.Entity().Props().Set("party", h.Party)
	p.Entity().PrivateProps().Set("bag", h.Bag)
}

// bag counts items by name. Gold is an item too.
type bag map[string]int

// allItems lists the items of the game, each with the most that a trade may ask for.
var allItems = bag{"gold": 9999, "potion": 99, "gel": 99, "bone": 99, "sword": 99, "crown": 99}

// has reports whether the goods are all in the bag. It refuses a negative amount, which would let a cheat gain goods.
func (b bag) has(goods bag) bool {
	for item, count := range goods {
		if count < 1 || b[item] < count {
			return false
		}
	}
	return true
}

// exchange takes some goods out of a hero's bag, and puts others in.
func (h *hero) exchange(out, in bag) {
	if h.Bag == nil {
		h.Bag = bag{}
	}
	for item := range allItems {
		h.Bag[item] += in[item] - out[item]
	}
}
