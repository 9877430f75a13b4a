package server

import (
	"io"
	"strings"
	"testing"
	"time"

	"github.com/vicinity-runtime/vicinity/internal/tools/demo"
	"github.com/vicinity-runtime/vicinity/room"
)

// startAndStop runs a server on the config in the working directory, just long enough to open and save its start rooms.
func startAndStop(t *testing.T, rules ...room.Rules) error {
	t.Helper()
	s, err := Start(Game{Rooms: rules}, Options{Config: "config.yaml", Log: io.Discard})
	if err == nil {
		succeed(t, s.Close(t.Context()))
	}
	return err
}

func savedPlaza(t *testing.T, more string) {
	t.Chdir(tree(t, map[string]string{"public/index.html": "", "config.yaml": more + `
listen: 127.0.0.1:0
static: public
admin: {listen: "off"}
webrtc: {engine: "off"}
rooms: {plaza: {persistent: true, start: [plaza]}}`}))
}

func TestServerWithoutTheGamesRulesLeavesItsSavedRoomsAlone(t *testing.T) {
	type mine struct {
		Dug int `json:",omitempty"`
	}
	dig := func(s *mine, _ *room.Room, _ room.Data) error { s.Dug = 3; return nil }
	intact := false
	stillDug := func(s *mine, _ *room.Room, _ bool) { intact = s.Dug == 3 }
	timed := &room.Type[mine]{
		Name:    "plaza",
		Create:  func(_ *mine, r *room.Room, _ room.Data) error { r.After(time.Hour, "grow", nil); return nil },
		Restore: func(_ *mine, r *room.Room, _ bool) { intact = r.CancelTimer(1) },
	}
	room.OnEvent(timed, "grow", func(*mine, *room.Room, any) {})

	for holds, rules := range map[string]room.Rules{
		"the state":      &room.Type[mine]{Name: "plaza", Create: dig, Restore: stillDug},
		"timers":         timed,
		"the module ore": &room.Type[mine]{Name: "plaza", Modules: []room.Rules{&room.Type[mine]{Name: "ore", Create: dig, Restore: stillDug}}},
	} {
		for _, seats := range []string{"", "world: {keep_seats: 1m}"} {
			savedPlaza(t, seats)
			succeed(t, startAndStop(t, rules))
			err := startAndStop(t)
			if err == nil || !strings.Contains(err.Error(), "it holds "+holds) || !strings.Contains(err.Error(), "run the game's own binary") {
				t.Fatalf("with %s saved, the stock server's start gives %v", holds, err)
			}
			intact = false
			succeed(t, startAndStop(t, rules))
			if !intact {
				t.Errorf("the game has lost %s", holds)
			}
			succeed(t, startAndStop(t, &room.Type[struct{}]{Name: "plaza"}))
		}
	}
}

func TestRoomsThatNoGameHasSavedOpenWithoutRules(t *testing.T) {
	firstReleaseDemo := &room.Type[struct {
		Centre  room.Vec
		Walkers []struct{ ID room.EntityID }
	}]{Name: "plaza"}
	for _, before := range [][]room.Rules{nil, {demo.Rules()}, {firstReleaseDemo}} {
		savedPlaza(t, "")
		succeed(t, startAndStop(t, before...))
		succeed(t, startAndStop(t))
	}
}

func TestStateThatNoLongerFitsSaysWhatToDo(t *testing.T) {
	savedPlaza(t, "")
	succeed(t, startAndStop(t, &room.Type[struct{ Dug int }]{Name: "plaza"}))
	err := startAndStop(t, &room.Type[struct{ Dug string }]{Name: "plaza"})
	if err == nil || !strings.Contains(err.Error(), "Dug") || !strings.Contains(err.Error(), "raise Version and write a Migrate") {
		t.Fatalf("got %v", err)
	}
	if advised := adviseAfresh(err).Error(); !strings.Contains(advised, "type r and Enter") {
		t.Errorf("dev says %s", advised)
	}
}

func TestDevFindsAnUnexportedFieldBeforeItStopsTheLastServer(t *testing.T) {
	savedPlaza(t, "")
	game := Game{Rooms: []room.Rules{&room.Type[struct{ boss int }]{Name: "plaza"}}}
	_, _, err := devSettings{}.plan(&invocation{ctx: t.Context(), game: game})
	if err == nil || strings.Count(err.Error(), "field boss") != 1 {
		t.Fatalf("got %v", err)
	}
}

func TestMisspeltRoomTypeWithARecordIsNamed(t *testing.T) {
	savedPlaza(t, "")
	game := Game{Rooms: []room.Rules{&room.Type[struct{}]{Name: "plazas", Record: &room.Record[int]{}}}}
	exit, _, errs := command(t, game, nil, "check")
	if exit != exitMistake || !strings.Contains(errs, "rooms: has no entry plazas") || !strings.Contains(errs, "did you mean rooms.plazas?") {
		t.Errorf("exit %d, %q", exit, errs)
	}
}
