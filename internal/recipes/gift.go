package recipes

import "github.com/vicinity-runtime/vicinity/room"

// Purse is a section of each player's record.
type Purse struct{ Gold int }

// Gift is gold for the player whose id is To.
type Gift struct {
	To   string
	Gold int
}

var purses = &room.Record[Purse]{Section: "purse"}

// Gifts is a module that lets a player give gold to any other, online or not.
func Gifts() *room.Type[struct{}] {
	t := &room.Type[struct{}]{
		Name:   "gifts",
		Record: purses,
		Join:   func(_ *struct{}, _ *room.Room, p *room.Player) { showGold(p, purses.Of(p)) },
	}
	room.OnCommand(t, "gifts.give", func(_ *struct{}, _ *room.Room, p *room.Player, gift Gift) error {
		purse := purses.Of(p)
		if gift.To == "" || gift.Gold < 1 || gift.Gold > purse.Gold {
			return room.Errorf("bad_gift", "Name a player, and some of your own gold.")
		}
		purse.Gold -= gift.Gold
		p.Deliver(room.Address{Player: gift.To}, "gift", gift.Gold)
		showGold(p, purse)
		return nil
	})
	return t
}

func init() {
	room.OnRecordDelivery(purses, "gift", func(purse *Purse, gold int, d room.Delivery) error {
		addGold(purse, gold, d)
		return nil
	})
	room.OnRecordReturn(purses, "gift", addGold) // A gift comes back if no player has that id.
}

func addGold(purse *Purse, gold int, d room.Delivery) {
	purse.Gold += gold
	if d.Player != nil { // A player who is offline sees the gold at its next Join.
		showGold(d.Player, purse)
	}
}

func showGold(p *room.Player, purse *Purse) {
	if !p.Spectator() {
		p.Entity().PrivateProps().Set("gold", purse.Gold)
	}
}
