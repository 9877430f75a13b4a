package clustersim

import (
	"context"
	"fmt"
	"testing"
	"time"

	"github.com/vicinity-runtime/vicinity/internal/store/document"
	"github.com/vicinity-runtime/vicinity/internal/wire"
	"github.com/vicinity-runtime/vicinity/room"
	"github.com/vicinity-runtime/vicinity/world"
)

func TestDeliveryWaitsUntilTheLastNodeOfTheFirstReleaseHasGone(t *testing.T) {
	r, a, b, _ := scene(t, 1)
	b.member.Features = nil
	r.tasks.Advance(2 * time.Second)
	_, err := a.world.AddRoom(context.Background(), world.NewRoom{Type: "camp", ID: "camp-1"})
	must(t, err)
	must(t, a.world.Do(context.Background(), "camp-1", func(in *room.Room) error {
		in.Deliver(room.Address{Room: "camp-1"}, "goods", goods{})
		return nil
	}))
	taken := func() uint64 { return a.world.Stats().Cluster["deliveries_taken"] }
	r.tasks.Advance(10 * time.Second)
	if len(r.parcels) != 1 || taken() != 0 {
		t.Fatalf("with the old node, %d parcels wait and %d deliveries have been taken", len(r.parcels), taken())
	}
	b.stop()
	r.tasks.Advance(15 * time.Second)
	if len(r.parcels) != 0 || taken() != 1 {
		t.Fatalf("without it, %d parcels wait and %d deliveries have been taken", len(r.parcels), taken())
	}
}

func TestEveryNodeLearnsOfARoomWithTooManyStuckParcelsAndOfTheirEnd(t *testing.T) {
	r, _, _, _ := scene(t, 1)
	ctx := context.Background()
	var parcels []*document.Parcel
	for i := range 4096 {
		head := document.ParcelHead{ID: fmt.Sprint(i), Route: wire.Route{From: wire.Address{Room: "camp-1"}}, Leg: int(document.Kept)}
		parcel := document.NewParcel(&r.store, head.ID)
		must(t, parcel.Write(ctx, head, []byte("[]")))
		parcels = append(parcels, parcel)
	}
	refusingNodes := func(roomID string) (count int) {
		for _, n := range r.nodes {
			if n.router().CheckBacklog(roomID, "ada") != nil {
				count++
			}
		}
		return count
	}
	r.tasks.Advance(45 * time.Second)
	if refusingNodes("camp-1") != 3 || refusingNodes("town-1") != 0 {
		t.Fatalf("%d nodes refuse the sender, and %d another room", refusingNodes("camp-1"), refusingNodes("town-1"))
	}
	must(t, parcels[0].Erase(ctx))
	r.tasks.Advance(30 * time.Second)
	if count := refusingNodes("camp-1"); count != 0 {
		t.Fatalf("below the limit, %d nodes still refuse the sender", count)
	}
}
