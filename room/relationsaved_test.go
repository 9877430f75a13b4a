package room_test

import (
	"os"
	"testing"

	"github.com/vicinity-runtime/vicinity/room"
)

func TestARoomHasFormatTwoOnlyWhileSomethingIsAttached(t *testing.T) {
	d, err := room.NewDriver(specOn(t, nil))
	must(t, err)
	formatAfter := func(change func(r *room.Room) error) int {
		must(t, d.Do(change))
		return savedFormat(t, d)
	}
	equal(t, "the format with a rider", formatAfter(func(r *room.Room) error {
		return r.Spawn("knight", room.Vec{}).Attach(r.Spawn("horse", room.Vec{}), room.Vec{Y: 2}, room.Rotation{})
	}), 2)
	equal(t, "the format once its horse is gone", formatAfter(func(r *room.Room) error { return r.Entity(2).Remove() }), 1)
}

// In the fixture, the player "ada" owns the horse, entity 1, and sits 2 above it. A lance, entity 2, is 1 ahead of her.
func TestSavedOwnersAndParentsStillOpen(t *testing.T) {
	data, err := os.ReadFile("testdata/relations-format-2.json")
	must(t, err)
	moved, err := room.Restore(specOn(t, nil), data)
	must(t, err)
	must(t, moved.Do(func(r *room.Room) error {
		equal(t, "the owner", r.Entity(1).Owner().ID(), "ada")
		must(t, r.Entity(1).MoveTo(room.Vec{X: 20}))
		closeTo(t, "the lance", r.Entity(2).Position(), room.Vec{X: 20, Y: 2, Z: 1}, 0.01)
		return nil
	}))

	// After a crash the player is gone, and all that she had stays where it was.
	reopened, err := room.Reopen(specOn(t, nil), data)
	must(t, err)
	reopened.Step()
	must(t, reopened.Do(func(r *room.Room) error {
		equal(t, "all is free", r.Entity(1).Owner() == nil && r.Entity(2).Parent() == nil, true)
		closeTo(t, "the lance", r.Entity(2).Position(), room.Vec{X: 10, Y: 2, Z: 1}, 0.01)
		return nil
	}))
}
