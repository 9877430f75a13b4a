// Realm is a small MMO: a town, the woods beside it, a crypt for each party, and an auction house.
package main

import (
	"github.com/vicinity-runtime/vicinity/room"
	"github.com/vicinity-runtime/vicinity/server"
)

// none is the state of rules that keep none, and the data of a command that has none.
type none = struct{}

func main() {
	server.Main(server.Game{Rooms: realmRules()})
}

func realmRules() []room.Rules {
	crypt := place("crypt")
	crypt.Admit = admitParty
	return []room.Rules{place("town"), place("woods"), crypt, marketRules()}
}

// place returns the rules of a room where heroes walk. Its walls, doors and monsters come from its map.
func place(name string) *room.Type[none] {
	return &room.Type[none]{
		Name:    name,
		Record:  heroes,
		Modules: []room.Rules{combatRules(), tradeRules(), partyRules(), auctionRules()},
		Join: func(_ *none, _ *room.Room, p *room.Player) {
			if name == "town" {
				heroes.Of(p).Wounds = 0
			}
			publishHero(p)
		},
		TransferFailed: func(_ *none, _ *room.Room, p *room.Player, err error) {
			p.Send("news", "The way is shut: "+room.AsError(err).Message)
		},
	}
}
