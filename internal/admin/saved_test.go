package admin_test

import (
	"fmt"
	"net/http"
	"net/url"
	"sync"
	"testing"

	"github.com/vicinity-runtime/vicinity/room"
	"github.com/vicinity-runtime/vicinity/world"
)

func startSaved(t *testing.T) node {
	return startWithConfig(t, "rooms: {park: {persistent: true}}")
}

func TestOperatorDeletesARoomAndErasesAPlayer(t *testing.T) {
	n := startSaved(t)
	ada := n.join("ada", "east")
	erase := fmt.Sprintf(`{"player":%q}`, ada.ID())
	saved := func() string {
		rooms := get[struct{ Rooms []world.SavedRoom }](n, "/api/saved-rooms").Rooms
		return fmt.Sprint(len(rooms), " rooms, ", len(get[struct{ Records []any }](n, "/api/records").Records), " records")
	}
	if status, text := n.fetch("/api/delete-record", erase); status != http.StatusConflict || saved() != "1 rooms, 1 records" {
		t.Fatalf("erasing a player who is online: %d %s; there are %s", status, text, saved())
	}
	n.ok("/api/delete-room", `{"room":"east","reason":"a new season"}`)
	ada.hears("room_closed: a new season")
	n.ok("/api/delete-record", erase)
	if status, _ := n.fetch("/api/delete-room", `{"room":"east"}`); status != http.StatusNotFound || saved() != "0 rooms, 0 records" {
		t.Fatalf("deleting the room again: %d; there are %s", status, saved())
	}
	for _, path := range []string{"/api/delete-room", "/api/delete-record"} {
		if status, _ := n.fetch(path, "{}"); status != http.StatusBadRequest {
			t.Errorf("%s with no id: %d", path, status)
		}
	}
}

func TestSavedRoomsAreListedByType(t *testing.T) {
	n := startSaved(t)
	n.join("ada", "east")
	for roomType, want := range map[string]int{"park": 1, "farm": 0} {
		if rooms := get[struct{ Rooms []world.SavedRoom }](n, "/api/saved-rooms?type="+roomType).Rooms; len(rooms) != want {
			t.Errorf("the saved rooms of type %s are %v", roomType, rooms)
		}
	}
}

func TestRecordsAreListedPageByPage(t *testing.T) {
	const records = 510
	n := startSaved(t)
	var writers sync.WaitGroup
	for i := range records {
		writers.Go(func() {
			if err := world.EditRecord(t.Context(), n.World(), &room.Record[int]{}, fmt.Sprint("a&b ", i), func(*int) error { return nil }); err != nil {
				t.Error(err)
			}
		})
	}
	writers.Wait()
	type page struct {
		Records []world.SavedRecord
		Next    string
	}
	first := get[page](n, "/api/records")
	second := get[page](n, "/api/records?after="+url.QueryEscape(first.Next))
	seen := map[string]bool{}
	for _, r := range append(first.Records, second.Records...) {
		seen[r.Player] = true
	}
	if len(first.Records) != 500 || len(second.Records) != 10 || second.Next != "" || len(seen) != records {
		t.Fatalf("pages of %d and %d have %d players", len(first.Records), len(second.Records), len(seen))
	}
}
