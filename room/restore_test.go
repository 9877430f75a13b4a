package room_test

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"math"
	"strings"
	"testing"
	"time"

	"github.com/rs/zerolog"

	"github.com/vicinity-runtime/vicinity/client"
	"github.com/vicinity-runtime/vicinity/internal/live"
	"github.com/vicinity-runtime/vicinity/internal/wire"
	"github.com/vicinity-runtime/vicinity/room"
	"github.com/vicinity-runtime/vicinity/room/roomtest"
	"github.com/vicinity-runtime/vicinity/world"
)

// newSavedTown returns a game whose one type, "town", is persistent and has the room "here". If onFault is nil, a fault
// fails the test.
func newSavedTown(t *testing.T, typ room.Rules, onFault func(error)) *roomtest.Game {
	config := room.DefaultConfig()
	config.Persistent, config.Start = true, []string{"here"}
	return roomtest.New(t, roomtest.Options{Types: []room.Rules{typ}, Rooms: map[string]room.Config{"town": config}, OnFault: onFault})
}

func checkpointOf(t *testing.T, d *room.Driver) ([]byte, error) {
	c, err := d.Checkpoint()
	if err != nil {
		return nil, err
	}
	data, err := c.Encode()
	must(t, err)
	return data, nil
}

// seatIn puts a player with no client into a room.
func seatIn(t *testing.T, d *room.Driver, a room.Applicant) *room.Player {
	p, err := d.Reserve(a)
	must(t, err)
	must(t, d.Load(p, wire.PlayerRecord{Player: a.Identity.ID}))
	must(t, d.Seat(p, nil))
	return p
}

type chest struct{ Items []fmt.Stringer }

func TestInterfaceValueIsNeverReportedDurable(t *testing.T) {
	for _, place := range []string{"state", "record"} {
		t.Run(place, func(t *testing.T) {
			chests, durable := &room.Record[chest]{}, 0
			typ := &room.Type[chest]{Name: "town", Record: chests}
			room.OnEvent(typ, "saved", func(*chest, *room.Room, any) { durable++ })
			g := newSavedTown(t, typ, nil)
			g.Join("ada", "town")
			g.Do("here", func(r *room.Room) { must(t, r.Save("saved", nil)) })
			g.Until("a save with no item", func() bool { return durable == 1 })

			g.Do("here", func(r *room.Room) {
				into := map[string]*chest{"state": typ.State(r), "record": chests.Of(r.Player("ada"))}[place]
				into.Items = append(into.Items, time.Second)
				must(t, r.Save("saved", nil))
			})
			g.Advance(3 * time.Second)
			equal(t, "saves reported durable", durable, 1)
			g.Crash()
			must(t, g.Connect(roomtest.PlayerOptions{ID: "ada"}).Join("town", client.JoinOptions{ID: "here"}))
		})
	}
}

func TestInterfaceValueIsRefusedByItsFieldsName(t *testing.T) {
	d, _ := driverOf(t, &room.Type[chest]{Create: func(c *chest, _ *room.Room, _ room.Data) error {
		c.Items = append(c.Items, time.Second)
		return nil
	}})
	_, err := checkpointOf(t, d)
	refused(t, err, "refused", "chest.Items")
	_, err = d.Save()
	refused(t, err, "refused", "chest.Items")

	chests := &room.Record[chest]{}
	g := newSavedTown(t, &rules{Name: "town", Record: chests}, nil)
	err = world.EditRecord(t.Context(), g.World(), chests, "ada", func(c *chest) error {
		c.Items = append(c.Items, time.Second)
		return nil
	})
	refused(t, err, "refused", "chest.Items")
}

func TestOlderCodeKeepsARecordsNewField(t *testing.T) {
	type richer struct{ Coins, Gems int }
	older, newer := &room.Record[bag]{}, &room.Record[richer]{}
	g := newSavedTown(t, &rules{Name: "town", Record: older}, nil)
	must(t, world.EditRecord(t.Context(), g.World(), newer, "ada", func(r *richer) error {
		r.Gems = 7
		return nil
	}))
	must(t, world.EditRecord(t.Context(), g.World(), older, "ada", func(b *bag) error {
		b.Coins++
		return nil
	}))
	ada := g.Join("ada", "town")
	g.SaveAndRestore("here")
	g.Do("here", func(r *room.Room) { older.Of(r.Player("ada")).Coins++ })
	must(t, ada.Leave())
	got, err := world.ReadRecord(t.Context(), g.World(), newer, "ada")
	must(t, err)
	equal(t, "the record", *got, richer{Coins: 2, Gems: 7})

	// A new version is how a game drops a field.
	next := &room.Record[bag]{Version: 1, Migrate: func(_ int, old json.RawMessage) (json.RawMessage, error) { return old, nil }}
	g.Restart(&rules{Name: "town", Record: next})
	must(t, g.Join("ada", "town").Leave())
	got, err = world.ReadRecord(t.Context(), g.World(), &room.Record[richer]{Version: 1}, "ada")
	must(t, err)
	equal(t, "the migrated record", *got, richer{Coins: 2})
}

func TestPanicOverANewMapFieldSaysWhatToDo(t *testing.T) {
	type scored struct{ Scores map[string]int }
	next := &room.Type[scored]{Name: "town", Join: func(s *scored, _ *room.Room, p *room.Player) { s.Scores[p.ID()]++ }}
	var faults []error
	g := newSavedTown(t, &rules{Name: "town"}, func(err error) { faults = append(faults, err) })
	g.Restart(next)
	_ = g.Connect(roomtest.PlayerOptions{ID: "ada"}).Join("town", client.JoinOptions{ID: "here"})
	takeFault(t, &faults, "is nil: set it in the Restore hook")
}

func TestIdleRoomsTimeAndRandomnessGoOnAfterARestart(t *testing.T) {
	drawn := map[uint64]bool{}
	g := newSavedTown(t, &rules{Name: "town"}, nil)
	for restarts := range 3 {
		g.Advance(time.Minute)
		g.Do("here", func(r *room.Room) {
			drawn[r.Rand().Uint64()] = true
			equal(t, "whole minutes", int(r.Now()/time.Minute), restarts+1)
		})
		g.Restart()
	}
	equal(t, "different numbers", len(drawn), 3)
}

func TestViewsAreWholeOnTheFirstTickAfterAMove(t *testing.T) {
	var bomb room.EntityID
	var nearby []int
	typ := &rules{Restore: func(_ *state, r *room.Room, _ bool) { nearby = append(nearby, len(r.Player("ada").Nearby())) }}
	room.OnEvent(typ, "explode", func(_ *state, r *room.Room, _ any) {
		nearby = append(nearby, len(r.Player("ada").Nearby()))
		must(t, r.Entity(bomb).SendToWatchers("boom", "!"))
		r.Entity(bomb).Remove()
	})
	s := newScene(t, typ, nil)
	ada := s.joinAt("ada", room.Vec{})
	s.do(func(r *room.Room) { bomb = r.Spawn("bomb", room.Vec{X: 1}).ID() })
	s.Step(1)
	s.do(func(r *room.Room) { r.After(0, "explode", nil) })
	s.SaveAndRestore("here")
	s.Step(2)
	equal(t, "nearby in Restore and on the first tick", nearby, []int{1, 1})
	equal(t, "messages", texts(t, ada, "boom"), []string{"!"})
	equal(t, "entities left", len(ada.Entities()), 0)
}

func TestSensorHearsOfWhatEnteredJustBeforeAMove(t *testing.T) {
	typ := &rules{Sense: func(s *state, _ *room.Room, e room.Sensed) {
		s.Log = append(s.Log, fmt.Sprint(e.Entity.Kind(), " entered: ", e.Entered))
	}}
	s := newScene(t, typ, nil)
	s.do(func(r *room.Room) { must(t, r.Spawn("trap", room.Vec{}).SetSensor("plate", 2)) })
	s.Step(2)
	s.do(func(r *room.Room) { r.Spawn("rat", room.Vec{X: 1}) })
	s.SaveAndRestore("here")
	s.Step(3)
	s.do(func(r *room.Room) { equal(t, "sensed", typ.State(r).Log, []string{"rat entered: true"}) })
}

func TestRepeatingTimerWithNoHandlerIsDroppedWithOneWarning(t *testing.T) {
	var timers []room.TimerID
	before := &rules{Create: func(_ *state, r *room.Room, _ room.Data) error {
		timers = []room.TimerID{r.Every(time.Second, "old", nil), r.Every(2*time.Second, "old", nil), r.Every(time.Second, "kept", nil)}
		return nil
	}}
	after := &rules{}
	count := func(s *state, _ *room.Room, _ any) { s.Count++ }
	room.OnEvent(before, "old", count)
	room.OnEvent(before, "kept", count)
	room.OnEvent(after, "kept", count)
	d, spec := driverOf(t, before)
	data, err := checkpointOf(t, d)
	must(t, err)

	var log bytes.Buffer
	spec.Rules, spec.Log, spec.Permanent = after, zerolog.New(&log), true
	d, err = room.Reopen(spec, data)
	must(t, err)
	for range 100 {
		d.Step()
	}
	equal(t, "warnings", strings.Count(log.String(), `"timer":"old"`), 1)
	must(t, d.Do(func(r *room.Room) error {
		equal(t, "firings of the other", after.State(r).Count, 5)
		equal(t, "still there", []bool{r.CancelTimer(timers[0]), r.CancelTimer(timers[1]), r.CancelTimer(timers[2])}, []bool{false, false, true})
		return nil
	}))
}

func TestJoinDataGoesAlongInAMoveAndIntoNoCheckpoint(t *testing.T) {
	d, spec := driverOf(t, &rules{})
	seatIn(t, d, room.Applicant{Identity: room.Identity{ID: "ada"}, Join: wire.Join{Data: []byte(`"sesame"`)}})
	checkpoint, err := checkpointOf(t, d)
	must(t, err)
	equal(t, "in the checkpoint", bytes.Contains(checkpoint, []byte("sesame")), false)

	data, err := d.Save()
	must(t, err)
	d, err = room.Restore(spec, data)
	must(t, err)
	var password string
	must(t, d.Occupy("ada", nil).JoinData().Decode(&password))
	equal(t, "after a move", password, "sesame")
}

// hanging is an environment whose jobs never end.
type hanging struct {
	strict
	jobs, faults *int
}

func (h hanging) Start(func(context.Context) func()) { *h.jobs++ }
func (h hanging) Fault(error)                        { *h.faults++ }

func TestJobsThatLeaveStartsHaveABound(t *testing.T) {
	typ := &rules{Leave: func(_ *state, r *room.Room, _ *room.Player, _ string) { _ = r.Start("save", nil) }}
	room.OnJob(typ, "save", func(context.Context, any) (any, error) { return nil, nil }, func(*state, *room.Room, any, any, error) {})
	env := hanging{jobs: new(int), faults: new(int)}
	config := room.DefaultConfig()
	config.MaxPlayers, config.MaxSpectators = 10, 0
	d, err := room.NewDriver(room.Spec{Rules: typ, Config: config, Limits: room.DefaultLimits(), TickRate: 20, Env: env})
	must(t, err)
	ada := room.Applicant{Identity: room.Identity{ID: "ada"}}
	for range 5000 {
		d.Leave(seatIn(t, d, ada), &room.Error{Code: "left"})
	}
	equal(t, "jobs and faults", []int{*env.jobs, *env.faults}, []int{256 + 8*10, 5000 - 256 - 8*10})
	seatIn(t, d, ada)
	d.Close(&room.Error{Code: "shutdown"})
	equal(t, "jobs once the room has closed", *env.jobs, 256+8*10+1)
}

// swarm returns a room of moving entities, each with a prop and a full past.
func swarm(tb testing.TB, entities int) (*room.Driver, room.Spec) {
	typ := &rules{
		Create: func(_ *state, r *room.Room, _ room.Data) error {
			for i := range entities {
				must(tb, r.Spawn("bee", room.Vec{X: 1000 * r.Rand().Float64(), Z: 1000 * r.Rand().Float64()}).Props().Set("number", i))
			}
			return nil
		},
		Tick: func(_ *state, r *room.Room) {
			for e := range r.Entities() {
				sin, cos := math.Sincos(float64(e.ID()))
				e.MoveTo(e.Position().Add(room.Vec{X: sin / 5, Z: cos / 5}))
			}
		},
	}
	// Only a room with commands keeps a past.
	room.OnCommand(typ, "swat", func(*state, *room.Room, *room.Player, any) error { return nil })
	spec := room.Spec{Rules: typ, Config: room.DefaultConfig(), Limits: room.DefaultLimits(), TickRate: 20, Env: strict{}, Permanent: true}
	d, err := room.NewDriver(spec)
	must(tb, err)
	for range 30 {
		d.Step()
	}
	return d, spec
}

func TestPastGoesAlongInAMoveAndIsReadInTheFirstReleasesForm(t *testing.T) {
	d, spec := swarm(t, 10)
	encode, err := live.Plumbing.Copy(d)
	must(t, err)
	want, err := d.Save()
	must(t, err)
	d.Step()
	data, err := encode()
	must(t, err)
	equal(t, "the copy, encoded a tick later", string(data), string(want))
	if perEntity := len(data) / 10; perEntity < 400 || perEntity > 800 {
		t.Errorf("an entity takes %d bytes", perEntity)
	}
	saveAgain := func(data []byte) []byte {
		moved, err := room.Restore(spec, data)
		must(t, err)
		again, err := moved.Save()
		must(t, err)
		return again
	}
	equal(t, "after a move", string(saveAgain(data)), string(want))

	front, _, _ := bytes.Cut(data, []byte(`"history"`))
	old := append(front, `"past":[{"tick":29,"position":{"x":2,"y":0,"z":0},"teleports":1}]}]}`...)
	// That is 29, 1, a mask with only X, and 2.0.
	equal(t, "the old form is kept", bytes.Contains(saveAgain(old), []byte(`"history":"HQEBAAAAAAAAAEA="`)), true)
}

// BenchmarkLargeRoom times each way to save and restore 10,000 moving entities. It reports how long the
// room's group is held up, which must be well under a tick of 50 ms, and that time's share of the whole.
func BenchmarkLargeRoom(b *testing.B) {
	d, spec := swarm(b, 10_000)
	var data []byte
	measure := func(name string, onGroupFirst bool, first, second func()) {
		b.Run(name, func(b *testing.B) {
			var onGroup, offGroup time.Duration
			for b.Loop() {
				start := time.Now()
				first()
				middle := time.Now()
				second()
				onGroup += middle.Sub(start)
				offGroup += time.Since(middle)
			}
			if !onGroupFirst {
				onGroup, offGroup = offGroup, onGroup
			}
			b.ReportMetric(onGroup.Seconds()*1000/float64(b.N), "group-ms")
			b.ReportMetric(onGroup.Seconds()/(onGroup+offGroup).Seconds(), "group-share")
			b.ReportMetric(float64(len(data))/1e6, "MB")
		})
	}
	var encode func() ([]byte, error)
	finishSaving := func() {
		var err error
		data, err = encode()
		must(b, err)
	}
	var build func(room.Spec) (*room.Driver, error)
	finishRestoring := func() {
		_, err := build(spec)
		must(b, err)
	}
	takeCheckpoint := func() {
		c, err := d.Checkpoint()
		must(b, err)
		encode = c.Encode
	}
	takeCopy := func() {
		var err error
		encode, err = live.Plumbing.Copy(d)
		must(b, err)
	}

	takeCheckpoint()
	finishSaving()
	measure("checkpoint", true, takeCheckpoint, finishSaving)
	measure("reopen", false, func() { build = live.Plumbing.Parse(data, false) }, finishRestoring)
	takeCopy()
	finishSaving()
	measure("move out", true, takeCopy, finishSaving)
	measure("move in", false, func() { build = live.Plumbing.Parse(data, true) }, finishRestoring)
}
