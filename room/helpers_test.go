package room_test

import (
	"encoding/json"
	"reflect"
	"runtime/debug"
	"slices"
	"strings"
	"testing"

	"github.com/vicinity-runtime/vicinity/client"
	"github.com/vicinity-runtime/vicinity/room"
	"github.com/vicinity-runtime/vicinity/room/roomtest"
)

func underRace() bool {
	info, _ := debug.ReadBuildInfo()
	return slices.Contains(info.Settings, debug.BuildSetting{Key: "-race", Value: "true"})
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func equal[T any](t *testing.T, what string, got, want T) {
	t.Helper()
	if !reflect.DeepEqual(got, want) {
		t.Fatalf("%s: got %+v, want %+v", what, got, want)
	}
}

// closeTo checks a position. One with a NaN is close to nothing.
func closeTo(t *testing.T, what string, got, want room.Vec, within float64) {
	t.Helper()
	if !(got.Sub(want).Len() <= within) {
		t.Fatalf("%s: got %v, want within %v of %v", what, got, within, want)
	}
}

func codeOrOK(err error) string {
	if err == nil {
		return "ok"
	}
	return room.AsError(err).Code
}

// refused checks the code of an error, and that its message names something.
func refused(t *testing.T, err error, code, names string) {
	t.Helper()
	if e := room.AsError(err); e == nil || e.Code != code || !strings.Contains(e.Message, names) {
		t.Fatalf("got error %v, want code %s naming %q", err, code, names)
	}
}

// state is the game state of every test's room type.
type state struct {
	Log   []string
	Count int
}

type rules = room.Type[state]

// scene is a game with one room, "here", of the type "test".
type scene struct {
	*roomtest.Game
	t      *testing.T
	faults []error
}

func newScene(t *testing.T, typ *rules, configure func(*room.Config)) *scene {
	t.Helper()
	if typ == nil {
		typ = &rules{}
	}
	typ.Name = "test"
	cfg := room.DefaultConfig()
	cfg.Start = []string{"here"}
	if configure != nil {
		configure(&cfg)
	}
	s := &scene{t: t}
	s.Game = roomtest.New(t, roomtest.Options{
		Types: []room.Rules{typ}, Rooms: map[string]room.Config{"test": cfg},
		OnFault: func(err error) { s.faults = append(s.faults, err) },
	})
	t.Cleanup(func() { equal(t, "unexpected faults", s.faults, nil) })
	return s
}

func persistent(c *room.Config) { c.Persistent = true }

func (s *scene) do(f func(r *room.Room)) { s.Do("here", f) }

func (s *scene) join(id string) *roomtest.Player {
	s.t.Helper()
	p := s.Connect(roomtest.PlayerOptions{ID: id})
	must(s.t, p.Join("test", client.JoinOptions{ID: "here"}))
	return p
}

// joinAt puts the player in place by the server's hand.
func (s *scene) joinAt(id string, at room.Vec) *roomtest.Player {
	p := s.join(id)
	s.do(func(r *room.Room) { r.Player(id).Entity().Teleport(at) })
	s.Step(1)
	return p
}

func (s *scene) move(p *roomtest.Player, to room.Vec) {
	s.t.Helper()
	must(s.t, p.Move(to, room.Rotation{}))
	s.Step(1)
}

func (s *scene) fault(names string) {
	s.t.Helper()
	takeFault(s.t, &s.faults, names)
}

// takeFault takes the one fault that there must have been.
func takeFault(t *testing.T, faults *[]error, names string) {
	t.Helper()
	if len(*faults) != 1 || !strings.Contains((*faults)[0].Error(), names) {
		t.Fatalf("faults are %v, want one naming %q", *faults, names)
	}
	*faults = nil
}

// savedFormat saves a room, and returns the number of the format that it needed.
func savedFormat(t *testing.T, d *room.Driver) int {
	t.Helper()
	data, err := d.Save()
	must(t, err)
	var head struct{ Format int }
	must(t, json.Unmarshal(data, &head))
	return head.Format
}

func events(p *roomtest.Player, kind client.EventKind) []client.Event {
	return slices.DeleteFunc(slices.Clone(p.Events()), func(e client.Event) bool { return e.Kind != kind })
}

func lastEvent(t *testing.T, p *roomtest.Player, kind client.EventKind) client.Event {
	t.Helper()
	all := events(p, kind)
	if len(all) == 0 {
		t.Fatalf("%s has had no %s event", p.ID(), kind)
	}
	return all[len(all)-1]
}

func lastError(t *testing.T, p *roomtest.Player) error {
	t.Helper()
	return lastEvent(t, p, client.EventError).Err
}

func sees(p, other *roomtest.Player) bool {
	_, ok := p.Sees(other)
	return ok
}

func texts(t *testing.T, p *roomtest.Player, name string) (all []string) {
	t.Helper()
	for _, m := range p.Messages(name) {
		var text string
		must(t, m.Decode(&text))
		all = append(all, text)
	}
	return all
}

func prop(props client.Props, key string) string { return string(props[key]) }
