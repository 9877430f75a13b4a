package world_test

import (
	"errors"
	"slices"
	"testing"

	"github.com/vicinity-runtime/vicinity/room"
	"github.com/vicinity-runtime/vicinity/world"
)

func TestPostThatPanicsItsHandlerLeavesTheCheckpointAndTheOthersStay(t *testing.T) {
	inbox := &room.Type[[]string]{Name: "inbox"}
	room.OnEvent(inbox, "letter", func(letters *[]string, _ *room.Room, text string) {
		if text == "<poison>" {
			panic("on purpose")
		}
		*letters = append(*letters, text)
	})
	ctx, options, config := t.Context(), world.DefaultOptions(), room.DefaultConfig()
	config.Persistent, config.Start = true, []string{"box"}
	options.Types, options.Rooms = []room.Rules{inbox}, map[string]room.Config{"inbox": config}
	panics := 0
	s, err := world.NewStepper(options, 1, func(error) { panics++ })
	must(t, err)
	defer s.Close()
	w := s.World

	// The room closes before its next tick, so its checkpoint has all three.
	for _, text := range []string{"before", "<poison>", "after"} {
		must(t, w.Post(ctx, "box", "letter", text))
	}
	must(t, w.RemoveRoom(ctx, "box", "closed"))
	for range 100 {
		s.Step()
	}
	var letters []string
	err = w.Do(ctx, "box", func(r *room.Room) error {
		letters = *inbox.State(r)
		return nil
	})
	if err := errors.Join(err, w.Ready()); err != nil || panics != 1 || !slices.Equal(letters, []string{"before", "after"}) {
		t.Fatalf("after %d panics the room has %q: %v", panics, letters, err)
	}
}
