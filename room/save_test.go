package room_test

import (
	"bytes"
	"fmt"
	"testing"
	"time"

	"github.com/vicinity-runtime/vicinity/client"
	"github.com/vicinity-runtime/vicinity/room"
)

// chase uses everything that a room saves: randomness, timers, sensors and their margins, visibility and props.
func chase() *rules {
	typ := &rules{
		Create: func(_ *state, r *room.Room, _ room.Data) error {
			r.Every(300*time.Millisecond, "spawn", "guard")
			return nil
		},
		Tick: func(_ *state, r *room.Room) {
			for e := range r.Entities() {
				if e.Player() == nil {
					e.MoveTo(e.Position().Add(room.Vec{X: r.Rand().NormFloat64(), Z: r.Rand().NormFloat64()}))
					e.Props().Set("sensing", len(e.InSensor("alert")))
				}
			}
		},
		Sense: func(s *state, _ *room.Room, e room.Sensed) {
			s.Log = append(s.Log, fmt.Sprint(e.Owner.ID(), e.Entity.ID(), e.Entity.Kind(), e.Entity.Player() != nil, e.Entered))
		},
	}
	room.OnEvent(typ, "spawn", func(_ *state, r *room.Room, kind string) {
		e := r.Spawn(kind, room.Vec{})
		e.SetSensor("alert", 6)
		e.SetVisibility(room.Visibility(r.Rand().IntN(3)))
		for p := range r.Players() {
			e.SetVisibilityFor(p, room.Visibility(r.Rand().IntN(3)))
		}
		r.After(3*time.Second, "remove", e.ID())
	})
	room.OnEvent(typ, "remove", func(_ *state, r *room.Room, id room.EntityID) {
		r.Broadcast("gone", fmt.Sprint(id))
		r.Entity(id).Remove()
	})
	return typ
}

func TestRestoredRoomContinuesIdentically(t *testing.T) {
	play := func(restoreEvery int) (trace []any) {
		typ := chase()
		s := newScene(t, typ, func(c *room.Config) { c.MaxSpeed = 10 })
		ada, bob := s.join("ada"), s.join("bob")
		for i := 1; i <= 200; i++ {
			s.move(ada, ada.Self().Position.Add(room.Vec{X: float64(i%9-4) / 5}))
			if i == 90 {
				must(t, bob.Leave())
			}
			trace = append(trace, ada.Self(), ada.Entities(), texts(t, ada, "gone"))
			s.do(func(r *room.Room) { trace = append(trace, fmt.Sprint(r.Now(), *typ.State(r))) })
			if i%restoreEvery == 0 {
				s.SaveAndRestore("here")
			}
		}
		equal(t, "times joined", len(events(ada, client.EventJoined)), 1)
		return trace
	}
	want := play(1000)
	for _, every := range []int{1, 7} {
		for i, got := range play(every) {
			equal(t, fmt.Sprint("restored every ", every, ": tick ", i/4), got, want[i])
		}
	}
}

func driverOf(t *testing.T, typ room.Rules) (*room.Driver, room.Spec) {
	spec := room.Spec{Rules: typ, Config: room.DefaultConfig(), Limits: room.DefaultLimits(), TickRate: 20, Env: strict{}}
	d, err := room.NewDriver(spec)
	must(t, err)
	return d, spec
}

func TestStateThatWouldBeLostIsRefusedByName(t *testing.T) {
	type inner struct{ score int }
	for names, typ := range map[string]room.Rules{
		"field score": &room.Type[struct{ Teams map[string][]inner }]{Create: func(s *struct{ Teams map[string][]inner }, _ *room.Room, _ room.Data) error {
			s.Teams = map[string][]inner{"red": {{score: 1}}}
			return nil
		}},
		"keep its id": &room.Type[struct{ Boss *room.Entity }]{},
		"chan":        &room.Type[struct{ Done chan int }]{},
	} {
		d, _ := driverOf(t, typ)
		_, err := d.Save()
		refused(t, err, "refused", names)
	}
}

func TestRoomTimeSurvivesAnotherTickRate(t *testing.T) {
	d, spec := driverOf(t, &rules{})
	for range 30 {
		d.Step()
	}
	data, err := d.Save()
	must(t, err)
	spec.TickRate = 60
	d, err = room.Restore(spec, data)
	must(t, err)
	must(t, d.Do(func(r *room.Room) error {
		equal(t, "now", r.Now(), 1500*time.Millisecond)
		return nil
	}))
	_, err = room.Restore(spec, bytes.Replace(data, []byte(`"Count":0`), []byte(`"Count":"x"`), 1))
	refused(t, err, "refused", "Count")
}
