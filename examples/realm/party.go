package main

import (
	"errors"
	"strconv"

	"github.com/vicinity-runtime/vicinity/room"
)

// A party is the heroes whose records have the same Party, so it lasts through doors and restarts.
func partyRules() *room.Type[none] {
	rules := &room.Type[none]{Name: "party"}
	room.OnCommand(rules, "party.invite", invite)
	room.OnCommand(rules, "party.join", joinParty)
	room.OnCommand(rules, "party.descend", descend)
	room.OnCommand(rules, "party.leave", func(_ *none, _ *room.Room, p *room.Player, _ none) error {
		heroes.Of(p).Party = ""
		publishHero(p)
		return nil
	})
	return rules
}

func invite(_ *none, r *room.Room, p *room.Player, id string) error {
	other := r.Player(id)
	if other == nil || other == p {
		return errors.New("that hero is not here")
	}
	return other.Entity().PrivateProps().Set("inviter", p.ID())
}

func joinParty(_ *none, r *room.Room, p *room.Player, id string) error {
	var invitedBy string
	p.Entity().PrivateProps().Get("inviter", &invitedBy)
	host := r.Player(id)
	if host == nil || id != invitedBy {
		return errors.New("that invitation no longer stands")
	}
	if heroes.Of(host).Party == "" {
		heroes.Of(host).Party = strconv.FormatUint(r.Rand().Uint64(), 36)
	}
	heroes.Of(p).Party = heroes.Of(host).Party
	publishHero(host)
	publishHero(p)
	return p.Entity().PrivateProps().Set("inviter", nil)
}

// descend takes the members who are in town to the party's own crypt: all of them, or none.
func descend(_ *none, r *room.Room, p *room.Player, _ none) error {
	party := heroes.Of(p).Party
	if party == "" || r.Type() != "town" {
		return errors.New("only a party may enter the crypt, and only from town")
	}
	var members []*room.Player
	for other := range r.Players() {
		if heroes.Of(other).Party == party && other.Connected() {
			members = append(members, other)
		}
	}
	return r.TransferParty(members, room.Destination{Type: "crypt", ID: "@crypt-" + party, Private: true, Data: party})
}

// admitParty keeps out a client that joins a crypt by itself, since only a transfer by descend carries data.
func admitParty(_ *none, _ *room.Room, p *room.Player) error {
	var party string
	if err := p.Carried().Decode(&party); err != nil || party == "" {
		return errors.New("this crypt belongs to a party")
	}
	return nil
}
