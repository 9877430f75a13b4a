package modules_test

import (
	"testing"
	"time"

	"github.com/vicinity-runtime/vicinity/internal/config"
	"github.com/vicinity-runtime/vicinity/internal/live"
	"github.com/vicinity-runtime/vicinity/internal/mapfiles"
	"github.com/vicinity-runtime/vicinity/internal/modules"
	"github.com/vicinity-runtime/vicinity/room"
)

// rests reports whether an empty room skips its steps. It sets a timer behind the room's back, which only a step can ring.
func rests(t *testing.T, rules *room.Type[struct{}], rooms map[string]room.Config) bool {
	builtIn, err := modules.For(rules.Name, rooms, room.Who{})
	if err != nil || len(builtIn) == 0 {
		t.Fatalf("the room type has %d built-in modules: %v", len(builtIn), err)
	}
	var created *room.Room
	rules.Create = func(_ *struct{}, r *room.Room, _ room.Data) error {
		created = r
		return nil
	}
	rang := false
	room.OnEvent(rules, "ring", func(*struct{}, *room.Room, any) { rang = true })
	driver, err := room.NewDriver(room.Spec{
		Rules: rules, Modules: builtIn, Config: rooms[rules.Name], Limits: room.DefaultLimits(), TickRate: 20, Env: stillWorld{t}, Permanent: true,
	})
	if err != nil {
		t.Fatal(err)
	}
	for tick := range 10 {
		if tick == 5 {
			created.After(time.Millisecond, "ring", nil)
		}
		live.Plumbing.StepUnlessResting(driver)
	}
	return !rang
}

func TestDoorsAndStagesLetAnEmptyRoomRest(t *testing.T) {
	options, err := config.World("doors/testdata/config.yaml")
	if err != nil {
		t.Fatal(err)
	}
	rooms, _, err := mapfiles.Load(options.Rooms, options.Maps, 20)
	if err != nil {
		t.Fatal(err)
	}
	hall := room.DefaultConfig()
	hall.Zones = map[string]room.Box{"stage": {Max: room.Vec{X: 10, Z: 10}}}
	hall.ZoneRules = map[string]room.ZoneRules{"stage": {Stage: true}}
	rooms["hall"] = hall

	for _, name := range []string{"street", "hall"} {
		if !rests(t, &room.Type[struct{}]{Name: name}, rooms) {
			t.Errorf("the %s stays awake", name)
		}
		if rests(t, &room.Type[struct{}]{Name: name, Tick: func(*struct{}, *room.Room) {}}, rooms) {
			t.Errorf("the %s rests, though the game has a Tick hook", name)
		}
	}
}
