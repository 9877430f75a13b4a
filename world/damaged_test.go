package world_test

import (
	"testing"

	"github.com/vicinity-runtime/vicinity/internal/store/document"
	"github.com/vicinity-runtime/vicinity/room"
	"github.com/vicinity-runtime/vicinity/world"
)

func TestDamagedRecordCanBeDeleted(t *testing.T) {
	ctx, kv, config := t.Context(), &document.Memory{}, room.DefaultConfig()
	config.Persistent = true
	_, err := kv.Put(ctx, document.KeyOf(document.PlayerPrefix, "ada"), []byte("noise"), 0)
	must(t, err)
	options := world.DefaultOptions()
	options.Rooms, options.Store = map[string]room.Config{"town": config}, kv
	s, err := world.NewStepper(options, 1, nil)
	must(t, err)
	defer s.Close()
	if _, err := world.ReadRecord(ctx, s.World, purses, "ada"); code(err) != "unreadable" {
		t.Fatalf("reading the damaged record: %v", err)
	}
	must(t, s.World.DeleteRecord(ctx, "ada"))
	_, err = world.ReadRecord(ctx, s.World, purses, "ada")
	must(t, err)
}
