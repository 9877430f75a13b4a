package room_test

import (
	"math"
	"testing"
	"time"

	"github.com/vicinity-runtime/vicinity/aoi"
	"github.com/vicinity-runtime/vicinity/client"
	"github.com/vicinity-runtime/vicinity/room"
	"github.com/vicinity-runtime/vicinity/room/roomtest"
)

func TestViewEntersAtRadiusAndLeavesAtLeaveRadius(t *testing.T) {
	s := newScene(t, nil, nil)
	ada, bob := s.join("ada"), s.joinAt("bob", room.Vec{X: 500})
	for _, step := range []struct {
		at   room.Vec
		seen bool
	}{{room.Vec{X: 101}, false}, {room.Vec{X: 80, Y: 61}, false}, {room.Vec{X: 80, Y: 60}, true}, {room.Vec{X: 110}, true}, {room.Vec{X: 111}, false}} {
		s.move(bob, step.at)
		equal(t, "ada sees bob", sees(ada, bob), step.seen)
		s.do(func(r *room.Room) { equal(t, "nearby", len(r.Player("ada").Nearby()) == 1, step.seen) })
	}
}

func TestEveryIndexRunsARoom(t *testing.T) {
	for _, index := range aoi.Indexes() {
		t.Run(index, func(t *testing.T) {
			var sensed []bool
			s := newScene(t, &rules{Sense: func(_ *state, _ *room.Room, e room.Sensed) { sensed = append(sensed, e.Entered) }},
				func(c *room.Config) { c.View.Index, c.Bounds = index, &room.Box{Max: room.Vec{X: 2000, Z: 2000}} })
			ada, bob := s.joinAt("ada", room.Vec{X: 50, Z: 50}), s.joinAt("bob", room.Vec{X: 1500, Z: 50})
			s.do(func(r *room.Room) { r.Player("ada").Entity().SetSensor("touch", 5) })
			equal(t, "seen from afar", sees(ada, bob), index == "everyone")
			s.move(bob, room.Vec{X: 60, Z: 50})
			s.move(bob, room.Vec{X: 61, Z: 50})
			seen, _ := ada.Sees(bob)
			equal(t, "bob's position", seen.Position, room.Vec{X: 61, Z: 50})
			equal(t, "sensed at 11", sensed, nil)
			s.move(bob, room.Vec{X: 54, Z: 50})
			must(t, bob.Leave())
			s.Step(2)
			equal(t, "sensed", sensed, []bool{true, false})
			equal(t, "seen after leaving", sees(ada, bob), false)
		})
	}
}

func TestEntityThatSpawnsAndCrossesACellEdgeInOneTickEntersOnce(t *testing.T) {
	for _, index := range aoi.Indexes() {
		s := newScene(t, nil, func(c *room.Config) {
			c.View.Index, c.View.CellSize, c.Bounds = index, 100, &room.Box{Max: room.Vec{X: 400, Z: 400}}
		})
		watchers := []*roomtest.Player{s.joinAt("ada", room.Vec{X: 90, Z: 90}), s.joinAt("bob", room.Vec{X: 110, Z: 110})}
		s.do(func(r *room.Room) { r.Spawn("ball", room.Vec{X: 99, Z: 99}).MoveTo(room.Vec{X: 101, Z: 101}) })
		s.Step(3)
		for _, p := range watchers {
			var at []room.Vec
			for _, e := range events(p, client.EventEnter) {
				if e.Entity.Kind == "ball" {
					at = append(at, e.Entity.Position)
				}
			}
			equal(t, index+": enters", at, []room.Vec{{X: 101, Z: 101}})
		}
	}
}

func TestEntityThatLeavesViewAndReturnsWithinARoundTripIsThereOnce(t *testing.T) {
	s := newScene(t, nil, nil)
	ada := s.join("ada")
	ada.SetNetwork(400*time.Millisecond, 0.3)
	var ball, other *room.Entity
	s.do(func(r *room.Room) { ball, other = r.Spawn("ball", room.Vec{}), r.Spawn("other", room.Vec{X: 900}) })
	for i := range 40 {
		s.do(func(*room.Room) {
			ball.MoveTo(room.Vec{X: float64(500 * (1 - i%2)), Z: float64(i)})
			other.MoveTo(room.Vec{X: float64(500 * (i % 2)), Y: float64(i)})
		})
		s.Step(1)
		for _, e := range ada.Entities() {
			if e.Position.X != 0 || e.Kind == "ball" && e.Position.Y != 0 || e.Kind == "other" && e.Position.Z != 0 {
				t.Fatalf("%s has a pose that is not its own: %v", e.Kind, e.Position)
			}
		}
	}
	s.Advance(time.Second)
	equal(t, "view", ada.Entities(), []client.Entity{{ID: ball.ID(), Kind: "ball", Position: room.Vec{Z: 39}}})
}

func TestLostRestingPositionIsRepaired(t *testing.T) {
	s := newScene(t, nil, nil)
	ada, bob := s.join("ada"), s.join("bob")
	// First the snapshot with the last move is lost, and then the report.
	for i, unlucky := range []*roomtest.Player{ada, bob} {
		rest := room.Vec{X: float64(i + 1)}
		unlucky.SetNetwork(0, 1)
		s.move(bob, rest)
		seen, _ := ada.Sees(bob)
		equal(t, "arrived despite the loss", seen.Position == rest, false)
		unlucky.SetNetwork(0, 0)
		s.Step(1)
		seen, _ = ada.Sees(bob)
		equal(t, "position", seen.Position, rest)
	}
}

func TestRotationArrivesInBothForms(t *testing.T) {
	for form, want := range map[string]room.Rotation{"euler": {Y: math.Pi / 2}, "quaternion": {Y: math.Sqrt2 / 2, W: math.Sqrt2 / 2}} {
		s := newScene(t, nil, func(c *room.Config) { c.Rotation = form })
		ada := s.join("ada")
		s.do(func(r *room.Room) { r.Spawn("guard", room.Vec{}).Face(room.Vec{X: 1}) })
		s.Step(1)
		got := ada.Entities()[0].Rotation
		if off := math.Abs(got.X) + math.Abs(got.Y-want.Y) + math.Abs(got.Z) + math.Abs(got.W-want.W); off > 0.002 {
			t.Errorf("%s: got %v, want %v", form, got, want)
		}
	}
}

func TestPropsComeWholeOnEnterAndThenAsChanges(t *testing.T) {
	s := newScene(t, nil, func(c *room.Config) { c.ClientProps = []string{"color", "hat"} })
	ada, far := s.Connect(roomtest.PlayerOptions{ID: "ada"}), s.joinAt("far", room.Vec{X: 500})
	refused(t, ada.Join("test", client.JoinOptions{Props: map[string]any{"gold": 9}}), "not_allowed", "client_props")
	must(t, ada.Join("test", client.JoinOptions{Props: map[string]any{"color": "teal", "hat": `"<b>"`}}))
	s.do(func(r *room.Room) {
		r.Player("ada").Entity().PrivateProps().Set("gold", 5)
		r.Props().Set(`a"b`, 1)
	})
	bob := s.join("bob")
	seen, _ := bob.Sees(ada)
	equal(t, "on enter", seen.Props, client.Props{"color": []byte(`"teal"`), "hat": []byte(`"\"<b>\""`)})
	equal(t, "own private prop", prop(ada.Self().Props, "gold"), "5")
	equal(t, "room props", prop(bob.RoomProps(), `a"b`)+prop(far.RoomProps(), `a"b`), "11")

	must(t, ada.SetProps(map[string]any{"color": "red", "hat": nil}))
	must(t, ada.SetProps(map[string]any{"color": "blue", "gold": 99}))
	s.Step(1)
	seen, _ = bob.Sees(ada)
	equal(t, "after the change", seen.Props, client.Props{"color": []byte(`"red"`)})
	refused(t, lastError(t, ada), "not_allowed", `"gold"`)
	equal(t, "props events out of view", len(events(far, client.EventProps)), 0)

	must(t, ada.SetProps(map[string]any{"color": string(make([]byte, 200))}))
	s.Step(1)
	refused(t, lastError(t, ada), "too_large", "client_props_size")
}

func TestHiddenIsNeverSentAndEverywhereAlwaysIs(t *testing.T) {
	s := newScene(t, nil, nil)
	ada := s.join("ada")
	var spy, boss *room.Entity
	s.do(func(r *room.Room) {
		spy, boss = r.Spawn("spy", room.Vec{}), r.Spawn("boss", room.Vec{X: 5000})
		spy.SetVisibility(room.Hidden)
		boss.SetVisibility(room.Everywhere)
		spy.SendToWatchers("psst", nil)
	})
	late := s.join("late")
	kinds := func(p *roomtest.Player) (all []string) {
		for _, e := range p.Entities() {
			all = append(all, e.Kind)
		}
		return all
	}
	equal(t, "ada", kinds(ada), []string{"boss", "player"})
	equal(t, "late", kinds(late), []string{"player", "boss"})
	equal(t, "messages from the hidden", len(ada.Messages("psst")), 0)
	s.do(func(r *room.Room) {
		spy.SetVisibilityFor(r.Player("ada"), room.Everywhere)
		boss.SetVisibilityFor(r.Player("ada"), room.Hidden)
	})
	s.Step(1)
	equal(t, "ada with her own rules", kinds(ada), []string{"spy", "player"})
	equal(t, "late without", kinds(late), []string{"player", "boss"})
}

func TestTeleportSnapsWhereAMoveGlides(t *testing.T) {
	for _, jump := range []bool{false, true} {
		s := newScene(t, nil, func(c *room.Config) { c.SendRate = 5 })
		ada := s.join("ada")
		var ball *room.Entity
		s.do(func(r *room.Room) { ball = r.Spawn("ball", room.Vec{}) })
		s.Advance(3 * time.Second)
		s.do(func(*room.Room) {
			must(t, map[bool]func(room.Vec) error{false: ball.MoveTo, true: ball.Teleport}[jump](room.Vec{X: 40}))
		})
		between := 0
		for range 20 {
			s.Step(1)
			if x := ada.Smoothed()[0].Position.X; x > 0 && x < 40 {
				between++
			}
		}
		// A glide takes one send interval, however long the rest before it was.
		equal(t, "ticks drawn in between", between, map[bool]int{false: 3, true: 0}[jump])
		equal(t, "end", ada.Smoothed()[0].Position.X, 40)
	}
}

func TestUpdatedHandlersGetWhatChanged(t *testing.T) {
	typ := &rules{}
	var first, second []room.EntityID
	for _, log := range []*[]room.EntityID{&first, &second} {
		room.OnUpdated(typ, func(_ *state, _ *room.Room, changed []*room.Entity) {
			for _, e := range changed {
				*log = append(*log, e.ID())
			}
		})
	}
	s := newScene(t, typ, nil)
	s.join("ada")
	bob := s.join("bob")
	s.Step(5)
	s.move(bob, room.Vec{X: 1})
	s.Step(5)
	equal(t, "changed", first, []room.EntityID{1, 2, 2})
	equal(t, "second handler", second, first)
}
