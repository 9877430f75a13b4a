package main

import (
	"errors"

	"github.com/vicinity-runtime/vicinity/room"
)

// offer never changes, and an answer names its ID. So nobody can swap the goods just before the other accepts.
type offer struct {
	ID     uint64 `json:"id"`
	From   string `json:"from"`
	To     string `json:"to"`
	Give   bag    `json:"give"`
	Want   bag    `json:"want"`
	Accept bool   `json:"accept"` // only in an answer
}

// The latest offer to each hero is a private prop, so it goes when that hero leaves.
func tradeRules() *room.Type[none] {
	rules := &room.Type[none]{Name: "trade"}
	room.OnCommand(rules, "trade.offer", makeOffer)
	room.OnCommand(rules, "trade.answer", answerOffer)
	return rules
}

func makeOffer(_ *none, r *room.Room, p *room.Player, o offer) error {
	other := r.Player(o.To)
	if other == nil || other == p {
		return errors.New("that hero is not here")
	}
	if !heroes.Of(p).Bag.has(o.Give) || !allItems.has(o.Want) {
		return errors.New("you offer more than you have, or ask for too much")
	}
	o.ID, o.From = r.Tick(), p.ID()
	return other.Entity().PrivateProps().Set("offer", o)
}

// answerOffer changes two bags in one tick of one room. After a crash, the trade has happened for both or for neither.
func answerOffer(_ *none, r *room.Room, p *room.Player, a offer) error {
	var o offer
	if !p.Entity().PrivateProps().Get("offer", &o) || o.ID != a.ID {
		return errors.New("that offer no longer stands")
	}
	p.Entity().PrivateProps().Set("offer", nil)
	other := r.Player(o.From)
	if other == nil {
		return errors.New("that hero has left")
	}
	if !a.Accept {
		return other.Send("news", p.Name()+" declined your offer.")
	}
	if !heroes.Of(other).Bag.has(o.Give) || !heroes.Of(p).Bag.has(o.Want) {
		other.Send("news", "Your trade with "+p.Name()+" failed, since one of you lacks the goods.")
		return errors.New("one of you lacks the goods")
	}
	heroes.Of(other).exchange(o.Give, o.Want)
	heroes.Of(p).exchange(o.Want, o.Give)
	publishHero(other)
	publishHero(p)
	return other.Send("news", p.Name()+" accepted your offer.")
}
