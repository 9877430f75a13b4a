package main

import (
	"errors"
	"slices"
	"testing"
	"time"

	"github.com/vicinity-runtime/vicinity/client"
	"github.com/vicinity-runtime/vicinity/room"
	"github.com/vicinity-runtime/vicinity/room/roomtest"
)

// match is a game whose players predict as the page does.
type match struct {
	*roomtest.Game
	t     *testing.T
	rules *room.Type[arena]
}

func newMatch(t *testing.T, seed uint64) *match {
	rules := arenaRules()
	options := roomtest.Options{Types: []room.Rules{lobbyRules(), rules}, ConfigFile: "config.yaml", Seed: seed}
	return &match{roomtest.New(t, options), t, rules}
}

func (m *match) enter(id string) *roomtest.Player {
	m.t.Helper()
	p := m.Connect(roomtest.PlayerOptions{ID: id, Predict: func(motion *client.Motion, in any, dt float64) {
		motion.Position = arenaLevel.step(motion.Position, in.(input), dt)
	}})
	if err := p.Join("arena", client.JoinOptions{ID: "pit"}); err != nil {
		m.t.Fatal(err)
	}
	return p
}

func (m *match) place(p *roomtest.Player, x, y float64) {
	m.Do("pit", func(r *room.Room) { r.Player(p.ID()).Entity().Teleport(room.Vec{X: x, Y: y}) })
	m.Step(10)
}

func (m *match) dismissGuards() {
	m.Do("pit", func(r *room.Room) {
		for _, g := range m.rules.State(r).Guards {
			r.Entity(g.ID).Remove()
		}
		m.rules.State(r).Guards = nil
	})
}

func (m *match) press(p *roomtest.Player, in input) {
	m.t.Helper()
	if err := p.Input(in); err != nil {
		m.t.Fatal(err)
	}
}

func (m *match) hold(p *roomtest.Player, in input, ticks int) {
	m.t.Helper()
	for range ticks {
		m.press(p, in)
		m.Step(1)
	}
}

func (m *match) walkInto(p *roomtest.Player, roomType string, move room.Vec) {
	m.t.Helper()
	m.Until("the "+roomType, func() bool {
		_ = p.Input(input{Move: move}) // It is refused between rooms.
		return p.Room().Type == roomType
	})
}

func hp(e client.Entity) (hp int) {
	e.Props.Get("hp", &hp)
	return hp
}

func scores(p *roomtest.Player) (scores []standing) {
	p.RoomProps().Get("scores", &scores)
	return scores
}

func count(p *roomtest.Player, kind string) int {
	return len(slices.DeleteFunc(p.Entities(), func(e client.Entity) bool { return e.Kind != kind }))
}

func lastNotice(t *testing.T, p *roomtest.Player) (text string) {
	t.Helper()
	if notices := p.Messages("notice"); len(notices) == 0 || notices[len(notices)-1].Decode(&text) != nil {
		t.Fatalf("notices: %v", notices)
	}
	return text
}

func TestPortalsLeadToTheArenaAndBackWithTheScore(t *testing.T) {
	m := newMatch(t, 1)
	ada := m.Join("ada", "lobby")
	m.walkInto(ada, "arena", room.Vec{X: 1})
	m.Step(1)
	m.hold(ada, input{Aim: arenaLevel.spots("G")[2], Fire: true}, guardHP*reloadInputs)
	m.walkInto(ada, "lobby", room.Vec{X: -1})
	m.Step(1)
	if text := lastNotice(t, ada); text != "You left with a score of 1" {
		t.Error(text)
	}
}

func TestWallsStopPlayersAndShots(t *testing.T) {
	m := newMatch(t, 1)
	ada, bob := m.enter("ada"), m.enter("bob")
	m.dismissGuards()
	m.place(ada, 7.5, 1.5)
	m.place(bob, 11.5, 1.5)
	m.hold(ada, input{Move: room.Vec{X: 1}, Aim: bob.Self().Position, Fire: true}, 20)
	if seen, _ := bob.Sees(ada); seen.Position.X < 8.5 || seen.Position.X > 9-bodyRadius+0.01 {
		t.Errorf("ada is at %v, and the wall at 9", seen.Position)
	}
	if shots := len(bob.Messages("shot")); shots != 20/reloadInputs || hp(bob.Self()) != playerHP {
		t.Errorf("after %d shots, bob has %d hit points", shots, hp(bob.Self()))
	}
}

func TestNoInputBeatsTheSpeedOrLeavesTheGround(t *testing.T) {
	m := newMatch(t, 1)
	ada := m.enter("ada")
	for _, huge := range []float64{50, 1e308, -1e308} {
		from, v := ada.Self().Position, room.Vec{X: huge, Y: huge, Z: huge}
		m.hold(ada, input{Move: v, Aim: v, Fire: true}, 1)
		if to := ada.Self().Position; to.Sub(from).Len() > playerSpeed/20.0+0.001 || to.Z != 0 {
			t.Errorf("an input of %v went from %v to %v", huge, from, to)
		}
	}
}

func TestMalformedInputAndUnknownCommandAreRefusedAndDisturbNobody(t *testing.T) {
	m := newMatch(t, 1)
	ada, bob := m.enter("ada"), m.Join("bob", "arena")
	if err := errors.Join(bob.Input("left"), bob.Input([]byte{1})); err != nil {
		t.Fatal(err)
	}
	if err := bob.Request("respawn", nil, nil); err == nil || room.AsError(err).Code != "unknown_command" {
		t.Errorf("a request named like a timer: %v", err)
	}
	m.hold(ada, input{Move: room.Vec{X: 1}}, 5)
	if errs := bob.Errors(); len(errs) != 2 || errs[0].Code != "bad_command" || len(ada.Errors()) != 0 {
		t.Errorf("bob got %v, and ada %v", errs, ada.Errors())
	}
	if seen, _ := bob.Sees(ada); seen.Position.X != 6 {
		t.Errorf("ada is at %v", seen.Position)
	}
}

func TestKillScoresAndTheVictimReturns(t *testing.T) {
	m := newMatch(t, 1)
	ada, bob := m.enter("ada"), m.enter("bob")
	m.dismissGuards()
	m.place(bob, 8.5, 8.5)
	m.hold(bob, input{Aim: ada.Self().Position, Fire: true}, playerHP*reloadInputs)
	if _, seen := bob.Sees(ada); seen || hp(ada.Self()) != 0 {
		t.Fatalf("ada has %d hit points, and seen is %v", hp(ada.Self()), seen)
	}
	if want := []standing{{"bob", "bob", playerPoints}, {"ada", "ada", 0}}; !slices.Equal(scores(ada), want) {
		t.Errorf("scores: %v", scores(ada))
	}
	m.hold(ada, input{Aim: bob.Self().Position, Fire: true}, 1)
	m.Advance(respawnTime)
	if seen, _ := bob.Sees(ada); hp(seen) != playerHP || seen.Position.X < 28 || hp(bob.Self()) != playerHP {
		t.Errorf("ada came back at %v with %d hit points, and bob has %d", seen.Position, hp(seen), hp(bob.Self()))
	}
	m.Advance(roundTime)
	if text := lastNotice(t, ada); text != "bob wins the round with 3" || scores(ada)[0].Points != 0 {
		t.Errorf("after the round: %q, %v", text, scores(ada))
	}
}

func TestGuardWakesChasesRoundAWallAndGoesHome(t *testing.T) {
	m := newMatch(t, 1)
	ada := m.enter("ada")
	awake := func() (n int) {
		for _, e := range ada.Entities() {
			if e.Props["awake"] != nil {
				n++
			}
		}
		return n
	}
	if m.Advance(time.Second); awake() != 0 {
		t.Fatal("a guard woke with nobody near")
	}
	m.place(ada, 8.5, 1.5)
	if awake() != 1 {
		t.Fatalf("%d guards woke", awake())
	}
	m.Until("the guard to win", func() bool { return hp(ada.Self()) == 0 })
	m.Until("the guard to rest", func() bool { return awake() == 0 })
	for _, e := range ada.Entities() {
		if e.Kind == "guard" && !slices.Contains(arenaLevel.spots("G"), e.Position) {
			t.Errorf("a guard rests at %v", e.Position)
		}
	}
}

func TestMedkitHealsAndIsRestocked(t *testing.T) {
	m := newMatch(t, 1)
	ada := m.enter("ada")
	m.Do("pit", func(r *room.Room) { r.Player("ada").Entity().Props().Set("hp", 1) })
	m.place(ada, 27.5, 8.5)
	if hp(ada.Self()) != playerHP || count(ada, "medkit") != 2 {
		t.Fatalf("%d hit points, %d medkits", hp(ada.Self()), count(ada, "medkit"))
	}
	if m.Advance(restockTime); count(ada, "medkit") != 3 {
		t.Errorf("%d medkits", count(ada, "medkit"))
	}
}

func TestPlayerWhoIsShotOnAMedkitIsHealed(t *testing.T) {
	m := newMatch(t, 1)
	ada, bob := m.enter("ada"), m.enter("bob")
	m.dismissGuards()
	m.place(ada, 27.5, 8.5)
	m.place(bob, 23.5, 8.5)
	if count(ada, "medkit") != 3 {
		t.Fatal("a player with no wound took the medkit")
	}
	m.hold(bob, input{Aim: ada.Self().Position, Fire: true}, 1)
	m.Step(2)
	if hits := len(ada.Messages("hit")); hits != 1 || hp(ada.Self()) != playerHP || count(ada, "medkit") != 2 {
		t.Errorf("after %d hits: %d hit points, %d medkits", hits, hp(ada.Self()), count(ada, "medkit"))
	}
}

func TestEightPlayersStartEachRoundAliveAndApart(t *testing.T) {
	m := newMatch(t, 1)
	var players []*roomtest.Player
	for _, id := range []string{"a", "b", "c", "d", "e", "f", "g", "h"} {
		players = append(players, m.enter(id))
	}
	m.dismissGuards()
	check := func(when string) {
		t.Helper()
		m.Step(2)
		taken := map[room.Vec]bool{}
		for _, p := range players {
			self := p.Self()
			if taken[self.Position] || hp(self) != playerHP {
				t.Errorf("%s, %s has %d hit points at %v, and others are at %v", when, p.ID(), hp(self), self.Position, taken)
			}
			taken[self.Position] = true
		}
	}
	check("on joining")

	m.Do("pit", func(r *room.Room) {
		a := m.rules.State(r)
		for range playerHP {
			a.hurt(r, r.Player("a").Entity(), r.Player("b").Entity())
		}
		a.hurt(r, r.Player("c").Entity(), r.Player("b").Entity())
		a.endRound(r, struct{}{})
	})
	check("in the next round")

	m.place(players[0], 7.5, 1.5)
	m.Advance(respawnTime)
	if players[0].Self().Position.X != 7.5 {
		t.Errorf("a death in the last round moved a player to %v", players[0].Self().Position)
	}
}
