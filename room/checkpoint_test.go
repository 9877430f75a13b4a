package room_test

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"slices"
	"testing"
	"time"

	"github.com/vicinity-runtime/vicinity/client"
	"github.com/vicinity-runtime/vicinity/room"
	"github.com/vicinity-runtime/vicinity/room/roomtest"
	"github.com/vicinity-runtime/vicinity/world"
)

type bag struct{ Coins int }

// town is a persistent game, whose rooms log their hooks.
type town struct {
	*roomtest.Game
	t      *testing.T
	typ    *rules
	bag    *room.Record[bag]
	faults []error
}

func (g *town) code(version int) *rules {
	g.bag = &room.Record[bag]{Version: version}
	note := func(s *state, words ...any) { s.Log = append(s.Log, fmt.Sprint(words...)) }
	g.typ = &rules{
		Name: "town", Version: version, Record: g.bag,
		Create: func(s *state, _ *room.Room, _ room.Data) error {
			note(s, "create")
			return nil
		},
		Restore: func(s *state, _ *room.Room, moved bool) { note(s, "restore ", moved) },
		Join:    func(s *state, _ *room.Room, p *room.Player) { note(s, "join ", g.bag.Of(p).Coins) },
		Leave:   func(s *state, _ *room.Room, _ *room.Player, why string) { note(s, "leave ", why) },
	}
	room.OnEvent(g.typ, "note", func(s *state, _ *room.Room, text string) { note(s, text) })
	room.OnJob(g.typ, "gift", func(ctx context.Context, to string) (bool, error) {
		return true, world.EditRecord(ctx, world.FromContext(ctx), g.bag, to, func(b *bag) error {
			b.Coins += 10
			return nil
		})
	}, func(s *state, _ *room.Room, _ string, _ bool, err error) { note(s, "gift ", room.AsError(err)) })
	return g.typ
}

func newTown(t *testing.T) *town {
	g, config := &town{t: t}, room.DefaultConfig()
	config.Persistent, config.EmptyTimeout = true, time.Second
	config.Spawn = map[string]room.Box{"default": {}, "gate": {Min: room.Vec{X: 7}, Max: room.Vec{X: 7}}}
	g.Game = roomtest.New(t, roomtest.Options{
		Types: []room.Rules{g.code(1)}, Rooms: map[string]room.Config{"town": config, "plain": room.DefaultConfig()},
		OnFault: func(err error) { g.faults = append(g.faults, err) },
	})
	return g
}

func (g *town) enter(player, id string) *roomtest.Player {
	g.t.Helper()
	p := g.Connect(roomtest.PlayerOptions{ID: player})
	must(g.t, p.Join("town", client.JoinOptions{ID: id}))
	return p
}

func (g *town) await(p *roomtest.Player, id string) {
	g.t.Helper()
	g.Until("the player to be in "+id, func() bool { return p.Room().ID == id })
}

func (g *town) log(id string) (log []string) {
	g.t.Helper()
	g.Do(id, func(r *room.Room) { log = g.typ.State(r).Log })
	return log
}

func (g *town) pay(id, player string, coins int) {
	g.t.Helper()
	g.Do(id, func(r *room.Room) { g.bag.Of(r.Player(player)).Coins += coins })
}

func (g *town) save(id string) {
	g.Do(id, func(r *room.Room) { must(g.t, r.Save("", nil)) })
	g.Step(2)
}

func (g *town) count(name string) uint64 { return g.World().Stats().Cluster[name] }

func TestPersistentRoomAndItsPlayerComeBackAfterARestart(t *testing.T) {
	g := newTown(t)
	ada := g.enter("ada", "here")
	must(t, ada.Move(room.Vec{X: 3, Z: 4}, room.Rotation{Y: 1}))
	g.Step(2)
	g.pay("here", "ada", 5)
	g.Do("here", func(r *room.Room) {
		r.Spawn("chest", room.Vec{X: 1}).Props().Set("gold", 9)
		r.Spawn("spark", room.Vec{}).SetTransient(true)
		r.Props().Set("weather", "rain")
		r.After(time.Minute, "note", "timer")
	})
	g.Restart()
	g.await(ada, "here")
	self, seen := ada.Self(), ada.Entities()
	equal(t, "pose", []any{self.Position, self.Rotation}, []any{room.Vec{X: 3, Z: 4}, room.Rotation{Y: 1}})
	equal(t, "entities", []any{len(seen), seen[0].Kind, string(seen[0].Props["gold"])}, []any{1, "chest", "9"})
	equal(t, "props", string(ada.RoomProps()["weather"]), `"rain"`)
	g.Advance(time.Minute)
	equal(t, "hooks", g.log("here"), []string{"create", "join 0", "leave shutdown", "restore false", "join 5", "timer"})
}

func TestCrashRollsARoomAndItsPlayersBackTogether(t *testing.T) {
	g := newTown(t)
	ada, bob := g.enter("ada", "here"), g.enter("bob", "here")
	g.pay("here", "ada", 5)
	g.save("here")
	g.pay("here", "ada", -5)
	g.pay("here", "bob", 5)
	must(t, bob.Leave())
	ada.Disconnect()
	g.Crash()
	for player, coins := range map[string]int{"ada": 5, "bob": 0} {
		got, err := world.ReadRecord(t.Context(), g.World(), g.bag, player)
		must(t, err)
		equal(t, player, got.Coins, coins)
	}
	equal(t, "hooks", g.log("here")[3:], []string{"restore false", "leave crashed", "leave crashed"})
}

func TestRecordEntersARoomOnlyOnceItsLastRoomIsDurable(t *testing.T) {
	g := newTown(t)
	ada, bob := g.enter("ada", "here"), g.enter("bob", "here")
	g.pay("here", "ada", -5)
	g.pay("here", "bob", 5)
	g.Do("here", func(r *room.Room) {
		r.Player("bob").Transfer(room.Destination{Type: "town", ID: "there", Spawn: "gate"})
	})
	g.await(bob, "there")
	equal(t, "spawn", bob.Self().Position.X, 7)
	g.Crash()
	g.await(ada, "here")
	g.await(bob, "there")
	equal(t, "coins", []bool{slices.Contains(g.log("here"), "join -5"), slices.Contains(g.log("there"), "join 5")}, []bool{true, true})
}

func TestOnlyARoomThatHasChangedIsWritten(t *testing.T) {
	g := newTown(t)
	g.enter("ada", "here")
	g.Advance(6 * time.Second)
	before := g.count("checkpoints")
	g.Do("here", func(r *room.Room) { r.Spawn("spark", room.Vec{}).SetTransient(true) })
	g.Advance(time.Minute)
	equal(t, "checkpoints of a still room", g.count("checkpoints"), before)
	g.pay("here", "ada", 1)
	g.Advance(time.Minute)
	equal(t, "checkpoints after one change", g.count("checkpoints"), before+1)
}

func TestSaveTellsWhenItIsDurableEvenAcrossACrash(t *testing.T) {
	g := newTown(t)
	ada := g.enter("ada", "here")
	g.Step(2)
	before := g.count("checkpoints")
	g.Do("here", func(r *room.Room) { must(t, r.Save("note", "durable")) })
	g.Until("the save", func() bool { return slices.Contains(g.log("here"), "durable") })
	equal(t, "checkpoints", g.count("checkpoints"), before+1)
	g.Crash()
	g.await(ada, "here")
	equal(t, "hooks", slices.Contains(g.log("here"), "durable"), true)
}

func TestRoomThatClosesIsSavedAndKeepsItsID(t *testing.T) {
	g := newTown(t)
	ada := g.enter("ada", "here")
	must(t, ada.Leave())
	g.Until("the room to close", func() bool { return g.World().RoomCount() == 0 })
	refused(t, ada.Join("plain", client.JoinOptions{ID: "here"}), "wrong_room_type", "here")
	refused(t, ada.Join("town", client.JoinOptions{ID: "here", Create: "always"}), "room_exists", "here")
	refused(t, ada.Join("town", client.JoinOptions{ID: "nowhere", Create: "never"}), "room_not_found", "nowhere")
	must(t, ada.Join("town", client.JoinOptions{ID: "here", Create: "never"}))
	equal(t, "hooks", g.log("here"), []string{"create", "join 0", "leave left", "restore false", "join 0"})
}

func TestAddedRoomOpensWithTheWorldUntilItIsRemoved(t *testing.T) {
	g := newTown(t)
	_, err := g.World().AddRoom(t.Context(), world.NewRoom{Type: "town", ID: "here"})
	must(t, err)
	g.Restart()
	g.Advance(time.Minute)
	equal(t, "rooms", g.World().RoomCount(), 1)
	must(t, g.World().RemoveRoom(t.Context(), "here", ""))
	g.Restart()
	equal(t, "rooms", g.World().RoomCount(), 0)
}

func TestJobEditsTheRecordOfAnOfflinePlayerOnly(t *testing.T) {
	g := newTown(t)
	g.enter("ada", "here")
	bob := g.enter("bob", "here")
	g.pay("here", "bob", 1)
	must(t, bob.Leave())
	g.Do("here", func(r *room.Room) { must(t, errors.Join(r.Start("gift", "ada"), r.Start("gift", "bob"))) })
	g.Step(2)
	must(t, bob.Join("town", client.JoinOptions{ID: "here"}))
	equal(t, "hooks", g.log("here")[4:], []string{`gift player_online: player "ada" is in room "here"`, "gift <nil>", "join 11"})
}

func TestOldStateIsMigratedAndNewerStateIsRefusedAndKept(t *testing.T) {
	g := newTown(t)
	ada := g.enter("ada", "here")
	g.pay("here", "ada", 4)
	must(t, ada.Leave())
	third := func() *rules {
		code := g.code(3)
		code.Migrate = func(from int, old json.RawMessage) (json.RawMessage, error) {
			return bytes.Replace(old, []byte(`"]`), fmt.Appendf(nil, `","from %d"]`, from), 1), nil
		}
		g.bag.Migrate = func(_ int, old json.RawMessage) (json.RawMessage, error) {
			return bytes.Replace(old, []byte("}"), []byte("0}"), 1), nil
		}
		return code
	}
	g.Restart(g.code(2))
	refused(t, ada.Join("town", client.JoinOptions{ID: "here"}), "unreadable", "version 2 has no Migrate")
	g.Restart(third())
	must(t, ada.Join("town", client.JoinOptions{ID: "here"}))
	equal(t, "hooks", g.log("here")[3:], []string{"from 1", "from 2", "restore false", "join 400"})
	must(t, ada.Leave())

	g.Restart(g.code(1))
	refused(t, ada.Join("town", client.JoinOptions{ID: "here"}), "unreadable", `saved room "here": it was saved by version 3`)
	refused(t, ada.Join("town", client.JoinOptions{ID: "new"}), "unreadable", `player "ada": it was saved by version 3`)
	g.Restart(third())
	must(t, ada.Join("town", client.JoinOptions{ID: "here"}))
	equal(t, "hooks", g.log("here")[7:], []string{"leave left", "restore false", "join 400"})
}

func TestRoomThatClosesWhenItsStalePlayersLeaveStillReleasesThem(t *testing.T) {
	g := newTown(t)
	ada := g.enter("ada", "here")
	g.pay("here", "ada", 5)
	g.save("here")
	ada.Disconnect()
	g.typ.Leave = func(_ *state, r *room.Room, _ *room.Player, _ string) { r.Close("the game is over") }
	g.Crash()
	got, err := world.ReadRecord(t.Context(), g.World(), g.bag, "ada")
	must(t, err)
	equal(t, "coins and rooms", []int{got.Coins, g.World().RoomCount()}, []int{5, 0})
}

func TestAddedRoomOutlastsAPanicAndAStateThatCannotBeEncoded(t *testing.T) {
	type gauge struct{ Level float64 }
	typ, config := &room.Type[gauge]{Name: "gauge"}, room.DefaultConfig()
	config.Persistent, config.OnDemand = true, false
	g := roomtest.New(t, roomtest.Options{Types: []room.Rules{typ}, Rooms: map[string]room.Config{"gauge": config}, OnFault: func(error) {}})
	_, err := g.World().AddRoom(t.Context(), world.NewRoom{Type: "gauge", ID: "here"})
	must(t, err)
	ada := g.Join("ada", "gauge")
	g.Step(2)
	for _, spoil := range []func(*gauge){func(*gauge) { panic("oops") }, func(s *gauge) { s.Level = math.NaN() }} {
		_ = g.World().Do(t.Context(), "here", func(r *room.Room) error {
			spoil(typ.State(r))
			return nil
		})
		g.Until("the room to fail", func() bool { return ada.Room().ID == "" })
		must(t, ada.Join("gauge", client.JoinOptions{ID: "here"}))
		g.Do("here", func(r *room.Room) { equal(t, "level", typ.State(r).Level, 0) })
	}
}

func TestPlayersComeBackToARoomThatOnlyATransferOpens(t *testing.T) {
	config := room.DefaultConfig()
	config.Persistent, config.OnDemand, config.Start = true, false, []string{"street"}
	g := roomtest.New(t, roomtest.Options{Rooms: map[string]room.Config{"town": config}})
	ada := g.Join("ada", "town")
	g.Do("street", func(r *room.Room) { r.Player("ada").Transfer(room.Destination{Type: "town", ID: "house"}) })
	home := func() bool { return ada.Room().ID == "house" }
	g.Until("the transfer", home)
	g.Restart()
	equal(t, "in the house during the restart", home(), false)
	g.Until("the way back", home)
}

func TestPanicKeepsTheLastCheckpoint(t *testing.T) {
	g := newTown(t)
	ada := g.enter("ada", "here")
	g.pay("here", "ada", 5)
	g.save("here")
	_ = g.World().Do(t.Context(), "here", func(r *room.Room) error {
		g.bag.Of(r.Player("ada")).Coins = 0
		panic("halfway through a trade")
	})
	g.Step(1)
	must(t, ada.Join("town", client.JoinOptions{ID: "there"}))
	equal(t, "hooks", g.log("there"), []string{"create", "join 5"})
	equal(t, "faults", len(g.faults), 1)
}

func TestStateThatCannotBeSavedIsFoundWhenItsRoomOpens(t *testing.T) {
	type hidden struct{ secret int }
	persistent := room.DefaultConfig()
	persistent.Persistent = true
	g := roomtest.New(t, roomtest.Options{
		Types: []room.Rules{
			&room.Type[hidden]{Name: "state", Tick: func(h *hidden, _ *room.Room) { h.secret++ }},
			&rules{Name: "record", Record: &room.Record[hidden]{}},
			&rules{Name: "fleeting", Record: &room.Record[bag]{}},
		},
		Rooms: map[string]room.Config{"state": persistent, "record": persistent}, OnFault: func(error) {},
	})
	ada := g.Connect(roomtest.PlayerOptions{ID: "ada"})
	for name, cause := range map[string]string{"state": "field secret", "record": "field secret", "fleeting": "must set persistent"} {
		refused(t, ada.Join(name, client.JoinOptions{}), "refused", cause)
	}
}
