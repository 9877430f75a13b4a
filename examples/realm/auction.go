package main

import (
	"errors"
	"time"

	"github.com/vicinity-runtime/vicinity/room"
)

const maxLots, auctionTime = 100, 10 * time.Minute

var marketRoom = room.Address{Room: "market"}

// parcel is what the market sends to a hero, who may be anywhere, or offline.
type parcel struct {
	Goods bag
	Note  string
}

// order is what a hero sends to the market. Goods have left the bag: an item to sell, or the gold of a bid.
type order struct {
	Action string // "sell", "bid" or "close"
	Lot    uint64
	Price  int
	Goods  bag
}

func init() {
	room.OnRecordDelivery(heroes, "parcel", func(h *hero, got parcel, d room.Delivery) error {
		h.receive(got, d.Player)
		return nil
	})
	room.OnRecordReturn(heroes, "order", func(h *hero, o order, d room.Delivery) {
		h.receive(parcel{o.Goods, "The auction house says no: " + d.Refusal.Message + "."}, d.Player)
	})
}

func (h *hero) receive(got parcel, online *room.Player) {
	h.exchange(nil, got.Goods)
	if online != nil {
		publishHero(online)
		online.Send("news", got.Note)
	}
}

// auctionRules lets the heroes of a room use the market. Goods travel only in deliveries, which arrive exactly once.
func auctionRules() *room.Type[none] {
	rules := &room.Type[none]{Name: "auction"}
	room.OnCommand(rules, "auction.browse", func(_ *none, r *room.Room, _ *room.Player, _ none) error {
		return r.Call(room.Call{To: marketRoom, Name: "browse", Answers: r.Defer()})
	})
	room.OnCommand(rules, "auction.order", func(_ *none, _ *room.Room, p *room.Player, o order) error {
		if !heroes.Of(p).Bag.has(o.Goods) {
			return errors.New("you do not have enough for that")
		}
		heroes.Of(p).exchange(o.Goods, nil)
		publishHero(p)
		p.Deliver(marketRoom, "order", o)
		return nil
	})
	return rules
}

// market is the state of a room that no player joins. It holds the goods on sale, and the top bid for each.
type market struct {
	Lots   map[uint64]*lot
	LastID uint64
}

type lot struct {
	Goods  bag    `json:"goods"`
	Price  int    `json:"price"` // the top bid or, before the first bid, the starting price
	Seller string `json:"seller"`
	Bidder string `json:"bidder"`
}

func marketRules() *room.Type[market] {
	rules := &room.Type[market]{Name: "market"}
	rules.Create = func(m *market, r *room.Room, _ room.Data) error {
		m.Lots = map[uint64]*lot{}
		r.SetLocked(true)
		return nil
	}
	room.OnCall(rules, "browse", func(m *market, _ *room.Room, _ none) (map[uint64]*lot, error) { return m.Lots, nil })
	room.OnDelivery(rules, "order", (*market).handleOrder)
	room.OnEvent(rules, "close", (*market).close)
	return rules
}

// handleOrder carries out an order. An error sends it back to the hero, goods and all.
func (m *market) handleOrder(r *room.Room, o order, d room.Delivery) error {
	hero, l, gold := d.From.Player, m.Lots[o.Lot], o.Goods["gold"]
	switch {
	case o.Action == "sell" && (len(o.Goods) == 0 || len(m.Lots) >= maxLots):
		return errors.New("it has no room for that")
	case o.Action == "sell":
		m.LastID++
		m.Lots[m.LastID] = &lot{Goods: o.Goods, Price: max(o.Price, 1), Seller: hero}
		r.After(auctionTime, "close", m.LastID)
		mail(r, hero, nil, "Your auction has begun.")
	case l == nil:
		return errors.New("that auction is over")
	case o.Action == "close" && l.Seller == hero:
		m.close(r, o.Lot)
	case gold < l.Price || (gold == l.Price && l.Bidder != ""):
		return errors.New("that bid is too low")
	default:
		if l.Bidder != "" {
			mail(r, l.Bidder, bag{"gold": l.Price}, "You were outbid, and have your gold back.")
		}
		l.Bidder, l.Price = hero, gold
		mail(r, hero, nil, "You have the top bid.")
	}
	return nil
}

func (m *market) close(r *room.Room, id uint64) {
	l := m.Lots[id]
	delete(m.Lots, id)
	if l != nil && l.Bidder == "" {
		mail(r, l.Seller, l.Goods, "Nobody bid, so you have your goods back.")
	} else if l != nil {
		mail(r, l.Seller, bag{"gold": l.Price}, "Sold! The gold is in your bag.")
		mail(r, l.Bidder, l.Goods, "You won an auction. The goods are in your bag.")
	}
}

func mail(r *room.Room, player string, goods bag, note string) {
	r.Deliver(room.Address{Player: player}, "parcel", parcel{goods, note})
}
