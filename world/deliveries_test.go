package world

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/vicinity-runtime/vicinity/internal/store/document"
	"github.com/vicinity-runtime/vicinity/internal/wire"
	"github.com/vicinity-runtime/vicinity/room"
)

// vaults is a stepped world whose rooms pay each other gold. The one called "mint" is open from the start.
type vaults struct {
	*Stepper
	t     *testing.T
	kv    *document.Memory
	rules *room.Type[int]
}

func newVaults(t *testing.T) *vaults {
	v := &vaults{t: t, kv: &document.Memory{}, rules: &room.Type[int]{Name: "vault"}}
	room.OnDelivery(v.rules, "pay", func(gold *int, _ *room.Room, amount int, _ room.Delivery) error {
		*gold += amount
		return nil
	})
	room.OnEvent(v.rules, "poison", func(*int, *room.Room, any) { panic("on purpose") })
	options, config := DefaultOptions(), room.DefaultConfig()
	config.Persistent, config.Start = true, []string{"mint"}
	options.Types, options.Rooms, options.Store = []room.Rules{v.rules}, map[string]room.Config{"vault": config}, v.kv
	var err error
	v.Stepper, err = NewStepper(options, 1, func(error) {})
	must(t, err)
	t.Cleanup(v.Close)
	return v
}

func (v *vaults) steps(n int) {
	for range n {
		v.Step()
	}
}

func (v *vaults) pay(to room.Address, amount int) {
	must(v.t, v.World.Do(v.t.Context(), "mint", func(r *room.Room) error {
		r.Deliver(to, "pay", amount)
		return nil
	}))
}

func TestNewRoomThatHasTakenADeliveryOutlastsTheRefusalOfTheJoinThatOpenedIt(t *testing.T) {
	v := newVaults(t)
	v.steps(2)
	v.pay(room.Address{Type: "vault", Room: "new"}, 5)
	// The mint's checkpoint sends the parcel, and the new room takes it before any further tick.
	v.Step()
	v.runBackground()
	v.Drain()
	if taken := v.World.Stats().Cluster["deliveries_taken"]; taken != 1 {
		t.Fatalf("%d deliveries have been taken", taken)
	}

	// This is what the join does, if it is slower than the delivery and is then refused.
	opened := v.World.directory.Find("new")
	must(t, opened.Call(t.Context(), func(d *room.Driver) error {
		opened.DiscardIfUnused()
		d.Close(&room.Error{Code: wire.RoomClosed})
		return nil
	}))
	v.steps(5)

	v.pay(room.Address{Type: "vault", Room: "new"}, 2)
	v.steps(5)
	must(t, v.World.Do(t.Context(), "new", func(r *room.Room) error {
		if gold := *v.rules.State(r); gold != 7 {
			t.Errorf("the room has %d gold, and was paid 7", gold)
		}
		return nil
	}))
}

func TestCheckpointKeepsItsMailWhenAFatalPostIsDroppedFromIt(t *testing.T) {
	v := newVaults(t)
	storedMail := func() string {
		doc, err := document.ReadRoom(t.Context(), v.kv, "mint")
		must(t, err)
		body, err := doc.Body(t.Context())
		must(t, err)
		var saved struct{ Mail json.RawMessage }
		must(t, json.Unmarshal(body, &saved))
		return string(saved.Mail)
	}
	v.pay(room.Address{Type: "vault", Room: "other"}, 5)
	v.steps(5)
	// The room closes before its next tick, so its checkpoint has the post.
	must(t, v.World.Post(t.Context(), "mint", "poison", nil))
	must(t, v.World.RemoveRoom(t.Context(), "mint", "closed"))
	v.Drain()
	before := storedMail()
	v.steps(100)
	if after := storedMail(); after != before || before == "" || v.World.Stats().Refusals[wire.RoomFailed] != 1 {
		t.Fatalf("the mail was %s, and is %s after the refusals %v", before, after, v.World.Stats().Refusals)
	}
}

func TestDamagedParcelIsDeletedByItsIDOrByTheKeyThatIsListed(t *testing.T) {
	for _, by := range []string{"id", "key"} {
		t.Run(by, func(t *testing.T) {
			v, ctx := newVaults(t), t.Context()
			store := v.World.router.Store
			v.pay(room.Address{Room: "nowhere"}, 5)
			v.steps(5)
			var id string
			for parcel, err := range store.Parcels(ctx, "") {
				must(t, err)
				id = parcel.ID
			}
			key := document.KeyOf(document.ParcelPrefix, id)
			if store.DeleteParcel(ctx, key) == nil {
				t.Fatal("a sound parcel was deleted by its key")
			}
			value, revision, err := v.kv.Get(ctx, key)
			must(t, err)
			_, err = v.kv.Put(ctx, key, value[:len(value)/2], revision)
			must(t, err)
			var listed []error
			for _, err := range store.Parcels(ctx, "") {
				listed = append(listed, err)
			}
			if len(listed) != 1 || listed[0] == nil || !strings.Contains(listed[0].Error(), key) {
				t.Fatalf("the listing says %v", listed)
			}

			must(t, store.DeleteParcel(ctx, map[string]string{"id": id, "key": key}[by]))
			for parcel, err := range store.Parcels(ctx, "") {
				t.Errorf("there is still %+v, %v", parcel, err)
			}
		})
	}
}
