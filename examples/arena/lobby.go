package main

import (
	"fmt"

	"github.com/vicinity-runtime/vicinity/room"
)

type lobby struct{}

// souvenir is what a player carries out of the arena.
type souvenir struct{ Points int }

func lobbyRules() *room.Type[lobby] {
	rules := &room.Type[lobby]{
		Name:           "lobby",
		Create:         func(_ *lobby, r *room.Room, _ room.Data) error { return lobbyLevel.open(r) },
		Join:           (*lobby).join,
		Sense:          (*lobby).sense,
		TransferFailed: portalFailed[lobby],
	}
	room.OnInput(rules, func(_ *lobby, r *room.Room, p *room.Player, in input) { lobbyLevel.walk(r, p.Entity(), in) })
	return rules
}

func (*lobby) join(r *room.Room, p *room.Player) {
	p.Entity().Teleport(lobbyLevel.spots("A")[0].Add(room.Vec{X: 4*r.Rand().Float64() - 2}))
	var carried souvenir
	if p.Carried().Decode(&carried) == nil && carried.Points > 0 {
		p.Send("notice", fmt.Sprintf("You left with a score of %d", carried.Points))
	}
}

func (*lobby) sense(_ *room.Room, event room.Sensed) {
	if p := arrival(event); p != nil {
		p.Transfer(room.Destination{Type: "arena"})
	}
}
