package persist_test

import (
	"errors"
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/rs/zerolog"

	"github.com/vicinity-runtime/vicinity/internal/config"
	"github.com/vicinity-runtime/vicinity/internal/store"
	"github.com/vicinity-runtime/vicinity/internal/store/document"
	"github.com/vicinity-runtime/vicinity/room"
	"github.com/vicinity-runtime/vicinity/world"
)

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

type account struct {
	Gold int
	Log  []string
}

var (
	accounts = &room.Record[account]{}
	bank     = newBank()
	banks    = []string{"north", "south", "east", "west"}
)

// newBank returns a room type that takes even sums, as the accounts of players do.
func newBank() *room.Type[account] {
	t := &room.Type[account]{Name: "bank", Record: accounts}
	take := func(a *account, gold int, _ room.Delivery) error {
		if gold%2 != 0 {
			return errors.New("odd")
		}
		a.Gold += gold
		return nil
	}
	room.OnRecordDelivery(accounts, "pay", take)
	room.OnRecordReturn(accounts, "pay", func(a *account, gold int, _ room.Delivery) { a.Gold += gold })
	room.OnDelivery(t, "pay", func(a *account, _ *room.Room, gold int, d room.Delivery) error { return take(a, gold, d) })
	room.OnReturn(t, "pay", func(a *account, _ *room.Room, gold int, _ room.Delivery) { a.Gold += gold })
	room.OnReply(t, "reply", func(a *account, _ *room.Room, with string, _ any, err error) {
		a.Log = append(a.Log, with+" "+room.AsError(err).Code)
	})
	return t
}

func bankOptions(kv document.KV) world.Options {
	o, c := world.DefaultOptions(), room.DefaultConfig()
	c.Persistent, c.Start = true, banks
	o.Types, o.Rooms, o.Store = []room.Rules{bank}, map[string]room.Config{"bank": c}, kv
	return o
}

// The fixture is a world that crashed with a parcel at each step of its way. North has sent 2 and 1 to south, and 4 to
// the player ada; each has the receipt, and has yet to settle it. East lists a parcel of 8 for south that is still unsent. West has
// packed 16 for south with no checkpoint after it, and has a call waiting. A parcel of 32 is kept, since its sender was deleted.
func TestStoredWorldOfFormat2OpensAndEachDeliveryTakesEffectOnce(t *testing.T) {
	kv := &document.Memory{}
	must(t, readBackup(t, "testdata/deliveries-2.backup").Restore(t.Context(), kv))
	s, err := world.NewStepper(bankOptions(kv), 1, func(err error) { t.Error(err) })
	must(t, err)
	defer s.Close()
	for range 40 {
		s.Step()
	}

	var got []string
	for _, id := range banks {
		must(t, s.World.Do(t.Context(), id, func(r *room.Room) error {
			got = append(got, fmt.Sprint(id, *bank.State(r)))
			return nil
		}))
	}
	ada, err := world.ReadRecord(t.Context(), s.World, accounts, "ada")
	must(t, err)
	got = append(got, fmt.Sprint("ada", *ada))
	for doc, err := range document.List[document.ParcelHead](t.Context(), kv, document.ParcelPrefix, "") {
		must(t, err)
		got = append(got, fmt.Sprint("kept: ", doc.Head.Stage() == document.Kept))
	}
	want := []string{"north{-6 []}", "south{10 []}", "east{-8 []}", "west{0 [waiting timeout]}", "ada{4 []}", "kept: true"}
	if !slices.Equal(got, want) {
		t.Fatalf("got %q, want %q", got, want)
	}
}

// BenchmarkDeliveries runs a lone server on SQLite with every write synced, and counts from Deliver until the receipt is settled.
func BenchmarkDeliveries(b *testing.B) {
	const round = 1000
	for _, c := range []struct {
		name string
		to   func(i int) room.Address
	}{
		{"to one room", func(int) room.Address { return room.Address{Room: "south"} }},
		{"to 100 rooms", func(i int) room.Address { return room.Address{Type: "bank", Room: fmt.Sprint("branch-", i%100)} }},
		{"to 1000 offline players", func(i int) room.Address { return room.Address{Player: fmt.Sprint(i)} }},
	} {
		b.Run(c.name, func(b *testing.B) {
			ctx := b.Context()
			kv, err := store.Open(ctx, config.Store{Dir: b.TempDir()}, zerolog.Nop())
			must(b, err)
			defer kv.Close()
			w, err := world.New(bankOptions(kv))
			must(b, err)
			defer func() { must(b, w.Close(ctx)) }()
			for i := range round {
				if player := c.to(i).Player; player != "" {
					must(b, world.EditRecord(ctx, w, accounts, player, func(*account) error { return nil }))
				}
			}
			var sent uint64
			for b.Loop() {
				must(b, w.Do(ctx, "north", func(r *room.Room) error {
					for i := range round {
						r.Deliver(c.to(i), "pay", 2)
					}
					return nil
				}))
				sent += round
				for w.Stats().Cluster["deliveries_taken"] < sent {
					time.Sleep(time.Millisecond)
				}
			}
			b.ReportMetric(float64(sent)/b.Elapsed().Seconds(), "deliveries/s")
		})
	}
}
