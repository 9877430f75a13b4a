package room_test

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/vicinity-runtime/vicinity/client"
	"github.com/vicinity-runtime/vicinity/room"
	"github.com/vicinity-runtime/vicinity/room/roomtest"
	"github.com/vicinity-runtime/vicinity/world"
)

type wallet struct {
	Gold int
	Log  []string
}

// payment is refused, or breaks its handler, if Twist says so.
type payment struct {
	To    room.Address
	Gold  int
	Twist string
}

// bankGame has banks, which hold gold, and lounges, which are persistent and have no Record.
type bankGame struct {
	*roomtest.Game
	t       *testing.T
	wallets *room.Record[wallet]
	bank    *room.Type[wallet]
	faults  []error
}

func (w *wallet) take(pay payment, _ room.Delivery) error {
	switch pay.Twist {
	case "refuse":
		return room.Errorf("no_thanks", "not today")
	case "panic":
		w.Gold += pay.Gold
		panic("on purpose")
	}
	w.Gold += pay.Gold
	return nil
}

func (w *wallet) takeBack(pay payment, d room.Delivery) {
	w.Gold += pay.Gold
	w.Log = append(w.Log, d.Refusal.Code)
}

func newBankGame(t *testing.T) *bankGame {
	g := &bankGame{t: t, wallets: &room.Record[wallet]{}}
	g.bank = &room.Type[wallet]{Name: "bank", Record: g.wallets, Create: func(_ *wallet, r *room.Room, _ room.Data) error {
		if r.ID() == "forbidden" {
			return room.Errorf("bad_bank", "no such bank may exist")
		}
		return nil
	}}
	room.OnDelivery(g.bank, "pay", func(w *wallet, r *room.Room, pay payment, d room.Delivery) error {
		if pay.Twist == "forward and refuse" {
			r.Deliver(room.Address{Room: "south"}, "pay", payment{Gold: pay.Gold})
			return errors.New("no")
		}
		return w.take(pay, d)
	})
	room.OnReturn(g.bank, "pay", func(w *wallet, _ *room.Room, pay payment, d room.Delivery) { w.takeBack(pay, d) })
	room.OnRecordDelivery(g.wallets, "pay", func(w *wallet, pay payment, d room.Delivery) error {
		w.Log = append(w.Log, fmt.Sprint("from ", d.From.Room+d.From.Player, ", online: ", d.Player != nil))
		return w.take(pay, d)
	})
	room.OnRecordReturn(g.wallets, "pay", (*wallet).takeBack)
	room.OnCommand(g.bank, "pay", func(_ *wallet, _ *room.Room, p *room.Player, pay payment) error {
		g.wallets.Of(p).Gold -= pay.Gold
		p.Deliver(pay.To, "pay", pay)
		return nil
	})
	room.OnCommand(g.bank, "wave", func(*wallet, *room.Room, *room.Player, any) error { return nil })

	saved := room.DefaultConfig()
	saved.Persistent, saved.EmptyTimeout = true, time.Second
	banks, plain := saved, room.DefaultConfig()
	banks.Start, plain.Start = []string{"north", "south"}, []string{"park"}
	g.Game = roomtest.New(t, roomtest.Options{
		Types: []room.Rules{g.bank}, Rooms: map[string]room.Config{"bank": banks, "lounge": saved, "plain": plain},
		OnFault: func(err error) { g.faults = append(g.faults, err) },
	})
	t.Cleanup(func() { equal(t, "unexpected faults", g.faults, nil) })
	return g
}

func (g *bankGame) enter(player, roomType, id string) *roomtest.Player {
	g.t.Helper()
	p := g.Connect(roomtest.PlayerOptions{ID: player})
	must(g.t, p.Join(roomType, client.JoinOptions{ID: id}))
	return p
}

// pay sends gold from the north bank's own.
func (g *bankGame) pay(pay payment) {
	g.Do("north", func(r *room.Room) {
		g.bank.State(r).Gold -= pay.Gold
		r.Deliver(pay.To, "pay", pay)
	})
}

func (g *bankGame) vault(id string) (w wallet) {
	g.t.Helper()
	g.Do(id, func(r *room.Room) { w = *g.bank.State(r) })
	return w
}

func (g *bankGame) record(player string) wallet {
	g.t.Helper()
	w, err := world.ReadRecord(context.Background(), g.World(), g.wallets, player)
	must(g.t, err)
	return *w
}

func TestDeliveryTakesEffectOnceOrNotAtAllWheneverTheServerCrashes(t *testing.T) {
	arrived := map[int]bool{}
	for steps := range 4 {
		g := newBankGame(t)
		must(t, g.enter("ada", "bank", "north").Leave())
		g.pay(payment{To: room.Address{Room: "south"}, Gold: 5})
		g.pay(payment{To: room.Address{Player: "ada"}, Gold: 2})
		g.Step(steps)
		g.Crash()
		g.Advance(time.Second)
		got := []int{g.vault("north").Gold, g.vault("south").Gold, g.record("ada").Gold}
		arrived[got[1]] = true
		if got[1] == 0 {
			equal(t, "gold", got, []int{0, 0, 0})
		} else {
			equal(t, "gold", got, []int{-7, 5, 2})
		}
	}
	equal(t, "outcomes", arrived, map[int]bool{0: true, 5: true})
}

func TestDeliveryReachesARecordWhereverItIs(t *testing.T) {
	g := newBankGame(t)
	players := map[string]*roomtest.Player{"banker": g.enter("banker", "bank", "south"), "idler": g.enter("idler", "lounge", "sofa")}
	must(t, g.enter("sleeper", "bank", "south").Leave())
	for _, id := range []string{"banker", "idler", "sleeper"} {
		g.pay(payment{To: room.Address{Player: id}, Gold: 3})
		g.pay(payment{To: room.Address{Player: id}, Gold: 100, Twist: "refuse"})
	}
	g.Step(5)
	equal(t, "the sender", g.vault("north"), wallet{-9, []string{"no_thanks", "no_thanks", "no_thanks"}})
	for _, id := range []string{"banker", "idler", "sleeper"} {
		p, online := players[id]
		if online {
			must(t, p.Leave())
		}
		// The refused delivery has logged too, and that was undone.
		equal(t, id, g.record(id), wallet{3, []string{fmt.Sprint("from north, online: ", online)}})
	}
}

func TestDeliveryThatCannotBeHandledComesBack(t *testing.T) {
	for _, c := range []struct {
		code, fault string
		pay         payment
	}{
		{"no_thanks", "", payment{To: room.Address{Room: "south"}, Twist: "refuse"}},
		{room.CodeRoomNotFound, "", payment{To: room.Address{Room: "nowhere"}}},
		{room.CodeRoomNotFound, "", payment{To: room.Address{Type: "bank"}}},
		{room.CodeRoomNotFound, "", payment{To: room.Address{Room: "new", Type: "plain"}}},
		{room.CodePlayerNotFound, "", payment{To: room.Address{Player: "nobody"}}},
		{room.CodeNotAllowed, "", payment{To: room.Address{Room: "park"}}},
		{room.CodeUnknownCommand, "", payment{To: room.Address{Room: "sofa", Type: "lounge"}}},
		{room.CodeUnknownRoomType, "", payment{To: room.Address{Room: "new", Type: "vault"}}},
		{room.CodeWrongRoomType, "", payment{To: room.Address{Room: "south", Type: "lounge"}}},
		{room.CodeBadRoomID, "", payment{To: room.Address{Room: strings.Repeat("x", 9000), Type: "bank"}}},
		{"bad_bank", "", payment{To: room.Address{Room: "forbidden", Type: "bank"}}},
		{room.CodeTooLarge, "", payment{To: room.Address{Room: "south"}, Twist: strings.Repeat("x", 70_000)}},
		{room.CodeRoomFailed, "on purpose", payment{To: room.Address{Room: "south"}, Twist: "panic"}},
		{room.CodeRoomFailed, "on purpose", payment{To: room.Address{Player: "sleeper"}, Twist: "panic"}},
	} {
		t.Run(c.code, func(t *testing.T) {
			g := newBankGame(t)
			must(t, g.enter("sleeper", "bank", "south").Leave())
			c.pay.Gold = 5
			g.pay(c.pay)
			g.Advance(2 * time.Second)
			equal(t, "the sender", g.vault("north"), wallet{0, []string{c.code}})
			equal(t, "the others", g.vault("south").Gold+g.record("sleeper").Gold, 0)
			if c.fault != "" {
				takeFault(t, &g.faults, c.fault)
			}
		})
	}
}

func TestDeliveryThatPanicsDoesNotTakeItsNeighboursWithIt(t *testing.T) {
	g := newBankGame(t)
	g.Step(2)
	for i, twist := range []string{"", "panic", ""} {
		g.pay(payment{To: room.Address{Room: "south"}, Gold: 1 << i, Twist: twist})
	}
	g.Advance(2 * time.Second)
	takeFault(t, &g.faults, "on purpose")
	equal(t, "gold", []int{g.vault("north").Gold, g.vault("south").Gold}, []int{-5, 5})
}

func TestHandlerCannotBothPassADeliveryOnAndRefuseIt(t *testing.T) {
	g := newBankGame(t)
	g.pay(payment{To: room.Address{Room: "east", Type: "bank"}, Gold: 5, Twist: "forward and refuse"})
	g.Step(5)
	takeFault(t, &g.faults, "counts as taken")
	equal(t, "gold", []int{g.vault("north").Gold, g.vault("south").Gold}, []int{-5, 5})
}

func TestWhatAPlayerSendsComesBackToTheRecordAfterThePlayerHasLeft(t *testing.T) {
	g := newBankGame(t)
	ada := g.enter("ada", "bank", "north")
	must(t, ada.Send("pay", payment{To: room.Address{Player: "nobody"}, Gold: 5}, client.ToRoom()))
	must(t, ada.Leave())
	g.Step(5)
	equal(t, "the record", g.record("ada"), wallet{0, []string{room.CodePlayerNotFound}})
}

func TestRoomIsCreatedByItsFirstDeliveryClosesWhenIdleAndOpensForTheNext(t *testing.T) {
	g := newBankGame(t)
	for round := 1; round <= 2; round++ {
		g.pay(payment{To: room.Address{Room: "@guild", Type: "bank"}, Gold: 5})
		g.Step(3)
		equal(t, "gold", g.vault("@guild").Gold, 5*round)
		g.Advance(2 * time.Second)
		_, open := g.World().Room("@guild")
		equal(t, "open", open, false)
	}
}

func TestDiscardedRoomStillSendsAndItsSuccessorGetsNothingBack(t *testing.T) {
	g := newBankGame(t)
	g.Step(2)
	g.Do("north", func(r *room.Room) {
		r.Deliver(room.Address{Room: "south"}, "pay", payment{Gold: 5})
		r.Deliver(room.Address{Room: "nowhere"}, "pay", payment{Gold: 7})
		r.Discard("over")
	})
	g.Advance(2 * time.Second)
	equal(t, "gold", []int{g.vault("north").Gold, g.vault("south").Gold}, []int{0, 5})
	equal(t, "kept", g.World().Stats().Cluster["deliveries_kept"], 1)
}

func TestDeliverySurvivesARestoreAndARestartBeforeItsCheckpoint(t *testing.T) {
	g := newBankGame(t)
	g.pay(payment{To: room.Address{Room: "south"}, Gold: 5})
	g.SaveAndRestore("north")
	g.pay(payment{To: room.Address{Room: "south"}, Gold: 2})
	g.Restart()
	g.Step(3)
	equal(t, "gold", []int{g.vault("north").Gold, g.vault("south").Gold}, []int{-7, 7})
}

func TestCommandsThatDeliverAreRefusedBeforeTheOutboxIsFull(t *testing.T) {
	g := newBankGame(t)
	ada, south := g.enter("ada", "bank", "north"), room.Address{Room: "south"}
	must(t, ada.Request("pay", payment{To: south, Gold: 1}, nil))
	g.Step(3)
	g.Do("north", func(r *room.Room) {
		for range 8192 {
			r.Deliver(south, "pay", payment{Gold: 1})
		}
	})
	must(t, ada.Send("wave", nil, client.ToRoom()))
	refused(t, ada.Request("pay", payment{To: south, Gold: 1}, nil), room.CodeOverloaded, "deliveries")
	equal(t, "other refusals", ada.Errors(), nil)
	g.Step(3)
	must(t, ada.Request("pay", payment{To: south, Gold: 1}, nil))
	g.Step(3)
	equal(t, "gold", g.vault("south").Gold, 8194)
}

func TestRoomThatOverfillsItsOutboxGoesBackToItsCheckpoint(t *testing.T) {
	g := newBankGame(t)
	g.Step(2)
	err := g.World().Do(t.Context(), "north", func(r *room.Room) error {
		for {
			g.bank.State(r).Gold--
			r.Deliver(room.Address{Room: "south"}, "pay", nil)
		}
	})
	refused(t, err, room.CodeRoomFailed, "")
	takeFault(t, &g.faults, "outbox is full")
	g.Advance(2 * time.Second)
	equal(t, "gold", g.vault("north").Gold, 0)
	equal(t, "sent", g.World().Stats().Cluster["deliveries_sent"], 0)
}

func TestOnlyAPersistentRoomDelivers(t *testing.T) {
	g := newBankGame(t)
	g.Do("park", func(r *room.Room) { r.Deliver(room.Address{Room: "south"}, "pay", payment{Gold: 5}) })
	takeFault(t, &g.faults, "not persistent")
}

func TestModulesSendAndTakeDeliveries(t *testing.T) {
	letters := &room.Record[[]string]{Section: "mail"}
	mail := &room.Type[struct{}]{Name: "mail", Record: letters}
	room.OnCommand(mail, "mail.send", func(_ *struct{}, _ *room.Room, p *room.Player, text string) error {
		p.Deliver(room.Address{Room: "here"}, "mail.sort", text)
		return nil
	})
	room.OnDelivery(mail, "mail.sort", func(_ *struct{}, r *room.Room, text string, d room.Delivery) error {
		r.Deliver(d.From, "mail.letter", text)
		return nil
	})
	room.OnRecordDelivery(letters, "mail.letter", func(box *[]string, text string, _ room.Delivery) error {
		*box = append(*box, text)
		return nil
	})
	s := newScene(t, &rules{Modules: []room.Rules{mail}}, persistent)
	must(t, s.join("ada").Request("mail.send", "hello", nil))
	s.Step(3)
	s.do(func(r *room.Room) { equal(t, "letters", *letters.Of(r.Player("ada")), []string{"hello"}) })
}

func TestTwoRecordsCannotHandleOneName(t *testing.T) {
	var types []room.Rules
	for _, name := range []string{"a", "b"} {
		record := &room.Record[int]{Section: name}
		room.OnRecordDelivery(record, "pay", func(*int, int, room.Delivery) error { return nil })
		types = append(types, &rules{Name: name, Record: record})
	}
	options := world.DefaultOptions()
	options.Types = types
	_, err := world.New(options)
	refused(t, err, room.CodeRefused, `two Records handle the delivery "pay"`)
}
