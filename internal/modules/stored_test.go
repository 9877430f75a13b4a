package modules_test

import (
	"context"
	"encoding/json"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/vicinity-runtime/vicinity/internal/modules"
	"github.com/vicinity-runtime/vicinity/internal/wire"
	"github.com/vicinity-runtime/vicinity/room"
)

func partyConfig() room.Config {
	config := room.DefaultConfig()
	config.Persistent, config.Moderators = true, room.HostOnly()
	config.ClientProps, config.SavedProps = []string{"color"}, []string{"color"}
	return config
}

// stillWorld is a room.Environment whose clock stands before the end of the fixture's kick.
type stillWorld struct{ *testing.T }

func (stillWorld) Post(string, string, wire.Payload) error { return nil }
func (stillWorld) Start(func(context.Context) func())      {}
func (stillWorld) Publish(room.Info)                       {}
func (stillWorld) Closed()                                 {}
func (stillWorld) Refused(string)                          {}
func (w stillWorld) Fault(err error)                       { w.Error(err) }
func (stillWorld) Now() time.Time                          { return time.Unix(0, 0) }

// In the fixture, the host "hal" has saved a colour, and has kicked "vic".
func TestAStoredKickAndStoredPropsStillOpen(t *testing.T) {
	must := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	data, err := os.ReadFile("testdata/roles-format-2.json")
	must(err)
	builtIn, err := modules.For("party", map[string]room.Config{"party": partyConfig()}, room.Who{})
	must(err)
	driver, err := room.Restore(room.Spec{
		ID: "party", Rules: &room.Type[struct{}]{Name: "party"}, Modules: builtIn,
		Config: partyConfig(), Limits: room.DefaultLimits(), TickRate: 20, Env: stillWorld{t},
	}, data)
	must(err)

	if _, err := driver.Reserve(room.Applicant{Identity: room.Identity{ID: "vic"}}); err == nil || !strings.Contains(err.Error(), "kicked by the host") {
		t.Errorf("the kicked player got %v", err)
	}

	var stored struct {
		Players []struct{ Record wire.PlayerRecord }
	}
	must(json.Unmarshal(data, &stored))
	twin, err := driver.Reserve(room.Applicant{Identity: room.Identity{ID: "twin"}})
	must(err)
	must(driver.Load(twin, stored.Players[0].Record))
	must(driver.Seat(twin, nil))
	if color := ""; !twin.Entity().Props().Get("color", &color) || color != "teal" {
		t.Errorf("a player with the stored record has the colour %q", color)
	}
}
