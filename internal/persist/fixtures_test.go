package persist_test

import (
	"encoding/json"
	"fmt"
	"os"
	"regexp"
	"slices"
	"testing"
	"time"

	"github.com/vicinity-runtime/vicinity/internal/store/document"
	"github.com/vicinity-runtime/vicinity/internal/testkit/sim"
	"github.com/vicinity-runtime/vicinity/internal/wire"
	"github.com/vicinity-runtime/vicinity/room"
	"github.com/vicinity-runtime/vicinity/world"
)

func readBackup(t *testing.T, path string) document.Snapshot {
	file, err := os.Open(path)
	must(t, err)
	defer file.Close()
	snapshot, err := document.DecodeSnapshot(file)
	must(t, err)
	return snapshot
}

// storeFrom returns a store with every key of a backup.
func storeFrom(t *testing.T, path string) *document.Memory {
	kv := &document.Memory{}
	must(t, readBackup(t, path).CopyTo(t.Context(), kv))
	return kv
}

func decodeBody[H any](t *testing.T, doc *document.Document[H], into any) {
	body, err := doc.Body(t.Context())
	must(t, err)
	must(t, json.Unmarshal(body, into))
}

// wantSameJSON ignores the order of keys.
func wantSameJSON(t *testing.T, what string, got, want []byte) {
	t.Helper()
	sorted := func(data []byte) string {
		var value any
		must(t, json.Unmarshal(data, &value))
		data, err := json.Marshal(value)
		must(t, err)
		return string(data)
	}
	if sorted(got) != sorted(want) {
		t.Errorf("%s came back as\n%s\nand was stored as\n%s", what, sorted(got), sorted(want))
	}
}

// The fixture is a restart that has frozen the room "ferry", with the player ada in it. The room and her feed have the
// fields that no other fixture has, such as an appearance, deferred requests, a followed player and a player who is expected back.
func TestFrozenRoomAndFeedComeBackWithEveryField(t *testing.T) {
	kv := storeFrom(t, "testdata/frozen-2.backup")
	var frozen struct {
		Room   json.RawMessage
		Passes []wire.Pass
	}
	roomDoc, err := document.ReadRoom(t.Context(), kv, "ferry")
	must(t, err)
	decodeBody(t, roomDoc, &frozen)
	var restart struct{ Messaging json.RawMessage }
	restartDoc, err := document.ReadRestart(t.Context(), kv)
	must(t, err)
	decodeBody(t, restartDoc, &restart)

	ferry := &room.Type[account]{Name: "ferry", Record: accounts}
	room.OnEvent(ferry, "note", func(a *account, _ *room.Room, text string) { a.Log = append(a.Log, text) })
	room.OnEvent(ferry, "presence", func(a *account, _ *room.Room, p room.Presence) { a.Log = append(a.Log, "follows "+p.Player) })
	o, config := world.DefaultOptions(), room.DefaultConfig()
	config.Persistent, config.Reconnect = true, 10*time.Second
	o.Types, o.Rooms, o.Store = []room.Rules{ferry}, map[string]room.Config{"ferry": config}, kv
	o.Channels = map[string]room.ChannelConfig{"world": {History: 5}}
	s, err := sim.New(o, 1, func(err error) { t.Error(err) })
	must(t, err)
	defer s.Close()

	state, err := s.Reload("ferry")
	must(t, err)
	// A restored room is told afresh where each player that it follows is, and that event is waiting by now.
	presence := regexp.MustCompile(`,\{"name":"presence","payload":\{[^}]*\},"post":true\}`)
	wantSameJSON(t, "the room", presence.ReplaceAll(state, nil), frozen.Room)
	feeds, err := s.Gateway.Router().Exchange.Freeze(t.Context(), frozen.Passes)
	must(t, err)
	wantSameJSON(t, "the feeds", feeds, restart.Messaging)

	s.Step()
	must(t, s.World.Do(t.Context(), "ferry", func(r *room.Room) error {
		// The room has been restored twice, and told of cy each time.
		got := fmt.Sprint(ferry.State(r).Log, r.Entity(2).Appearance(), r.Player("ada").Returning())
		if want := "[posted follows cy follows cy] 7 true"; got != want {
			t.Errorf("got %s, want %s", got, want)
		}
		return nil
	}))
}

// The fixture has a parcel of 2 and 4 from north to a room that it is to create, of which the 4 has made that room's handler
// panic, and a parcel of 1 on its way back to ada's record. The room "ruin" is half deleted, and
// its checkpoint has bob's record. The room "attic" is closed, and has a date to expire by.
func TestStoredReturnsDeletionsAndDatesOpen(t *testing.T) {
	s, err := world.NewStepper(bankOptions(storeFrom(t, "testdata/returns-2.backup")), 1, func(err error) { t.Error(err) })
	must(t, err)
	defer s.Close()
	for range 10 {
		s.Step()
	}

	var got []string
	for _, id := range []string{"north", "branch"} {
		must(t, s.World.Do(t.Context(), id, func(r *room.Room) error {
			got = append(got, fmt.Sprint(id, " has ", bank.State(r).Gold))
			return nil
		}))
	}
	for _, player := range []string{"ada", "bob"} {
		data, err := world.ReadRecord(t.Context(), s.World, accounts, player)
		must(t, err)
		got = append(got, fmt.Sprint(player, " has ", data.Gold))
	}
	for saved, err := range s.World.SavedRooms(t.Context(), "") {
		must(t, err)
		if !saved.Open {
			got = append(got, fmt.Sprint(saved.ID, " closed at ", saved.LastUsed.Format(time.DateTime)))
		}
	}
	want := []string{"north has -2", "branch has 2", "ada has 0", "bob has 8", "attic closed at 2024-12-31 23:50:00"}
	if !slices.Equal(got, want) {
		t.Fatalf("got %q, want %q", got, want)
	}
}
