package admin_test

import (
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/rs/zerolog"

	"github.com/vicinity-runtime/vicinity/internal/config"
	"github.com/vicinity-runtime/vicinity/internal/persist"
	"github.com/vicinity-runtime/vicinity/internal/store"
	"github.com/vicinity-runtime/vicinity/internal/store/document"
	"github.com/vicinity-runtime/vicinity/room"
)

func TestOperatorListsResendsAndDeletesAKeptDelivery(t *testing.T) {
	n := startSaved(t)
	n.join("ada", "east")
	must(t, n.World().Do(t.Context(), "east", func(r *room.Room) error {
		r.Deliver(room.Address{Room: "west"}, "pay", map[string]int{"gold": 5})
		return nil
	}))
	list := func() []persist.ListedParcel {
		return get[struct{ Parcels []persist.ListedParcel }](n, "/api/deliveries").Parcels
	}
	awaitKept := func(want string) (request string) {
		eventually(t, "a parcel is kept with "+want, func() bool {
			for _, p := range list() {
				if d := p.Deliveries[0]; p.State == "kept" {
					request = fmt.Sprintf(`{"parcel":%q}`, p.ID)
					return fmt.Sprintln(p.From.Room, p.To.Room, d.Name, d.Value, d.Refusals[0].Code, d.Refusals[1].Code) == want+"\n"
				}
			}
			return false
		})
		return request
	}
	request := awaitKept("east west pay map[gold:5] room_not_found unknown_command")
	n.join("bob", "west")
	n.ok("/api/resend-parcel", request)
	awaitKept("east west pay map[gold:5] unknown_command unknown_command")
	n.ok("/api/delete-parcel", request)
	if left := list(); len(left) > 0 {
		t.Fatalf("there is still %+v", left)
	}
	for _, path := range []string{"/api/resend-parcel", "/api/delete-parcel"} {
		for body, want := range map[string]int{"{}": http.StatusBadRequest, request: http.StatusConflict} {
			if status, text := n.fetch(path, body); status != want {
				t.Errorf("%s %s: %d %s", path, body, status, text)
			}
		}
	}
}

// The dashboard takes the key out of the text under damaged.
func TestOperatorDeletesADamagedDeliveryByTheKeyThatTheListNames(t *testing.T) {
	dir, key := t.TempDir(), document.KeyOf(document.ParcelPrefix, "lost")
	saved, err := store.Open(t.Context(), config.Store{Dir: filepath.Join(dir, "data")}, zerolog.Nop())
	must(t, err)
	_, err = saved.Put(t.Context(), key, []byte("not a document"), 0)
	saved.Close()
	must(t, err)
	file := filepath.Join(dir, "config.yaml")
	must(t, os.WriteFile(file, []byte("rooms: {park: {persistent: true}}"), 0o600))
	n := startFrom(t, file, nil)

	damaged := func() []string { return get[struct{ Damaged []string }](n, "/api/deliveries").Damaged }
	if listed := damaged(); len(listed) != 1 || !strings.Contains(listed[0], " "+key+" ") {
		t.Fatalf("the damaged parcels are %q", listed)
	}
	n.ok("/api/delete-parcel", fmt.Sprintf(`{"parcel":%q}`, key))
	if listed := damaged(); len(listed) > 0 {
		t.Errorf("there is still %q", listed)
	}
}
