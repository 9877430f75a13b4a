package recipes

import "github.com/vicinity-runtime/vicinity/room"

// Inventory is what the game saves for each player.
type Inventory struct{ Berries int }

var inventories = &room.Record[Inventory]{}

// Places returns the rules of both maps, for server.Game.Rooms.
func Places() []room.Rules { return []room.Rules{place("town"), place("forest")} }

func place(name string) *room.Type[struct{}] {
	t := &room.Type[struct{}]{
		Name:   name,
		Record: inventories,
		Join:   func(_ *struct{}, _ *room.Room, p *room.Player) { showInventory(p) },
	}
	room.OnCommand(t, "pick", func(_ *struct{}, r *room.Room, p *room.Player, _ struct{}) error {
		// On a slow link the player may have walked on by now, so test where it was when it asked.
		if !r.InZone("bushes", p.SentFrom()) {
			return room.Errorf("no_berries", "Nothing grows here.")
		}
		inventories.Of(p).Berries++
		showInventory(p)
		return nil
	})
	return t
}

// showInventory copies the record, which stays on the server, into a prop that only this player is sent.
func showInventory(p *room.Player) { p.Entity().PrivateProps().Set("inventory", inventories.Of(p)) }
