package modules_test

import (
	"os"
	"slices"
	"testing"

	"github.com/vicinity-runtime/vicinity/internal/modules"
	"github.com/vicinity-runtime/vicinity/room"
)

func yardSpec(t *testing.T) room.Spec {
	config := room.DefaultConfig()
	config.Persistent = true
	config.Objects = map[string]room.ObjectConfig{
		"ball":   {At: []room.Vec{{X: 1}}, Take: room.Anyone()},
		"flower": {Spawn: room.Anyone()},
		"lift":   {Path: []room.Vec{{}, {Y: 10}}, Speed: 1},
	}
	builtIn, err := modules.For("yard", map[string]room.Config{"yard": config}, room.Who{})
	if err != nil {
		t.Fatal(err)
	}
	return room.Spec{
		ID: "yard", Rules: &room.Type[struct{}]{Name: "yard"}, Modules: builtIn,
		Config: config, Limits: room.DefaultLimits(), TickRate: 20, Env: stillWorld{t},
	}
}

// In the fixture, the ball has been moved to x = 2, a player has spawned a flower at x = 3, and the lift has run for a second.
func TestStoredObjectsStillOpen(t *testing.T) {
	data, err := os.ReadFile("testdata/objects-format-2.json")
	if err != nil {
		t.Fatal(err)
	}
	driver, err := room.Reopen(yardSpec(t), data)
	if err != nil {
		t.Fatal(err)
	}
	var places []room.Vec
	err = driver.Do(func(r *room.Room) error {
		for e := range r.Entities() {
			places = append(places, e.Position())
		}
		return nil
	})
	if want := []room.Vec{{X: 2}, {X: 3}, {Y: 1}}; err != nil || !slices.Equal(places, want) {
		t.Fatalf("the entities are at %v, not %v: %v", places, want, err)
	}
}
