package gateway_test

import (
	"context"
	"errors"
	"testing"

	"github.com/vicinity-runtime/vicinity/client"
	"github.com/vicinity-runtime/vicinity/internal/store/document"
	"github.com/vicinity-runtime/vicinity/internal/testkit/sim"
	"github.com/vicinity-runtime/vicinity/room"
)

type fillingStore struct {
	document.Memory
	full bool
}

func (s *fillingStore) Put(ctx context.Context, key string, value []byte, revision uint64) (uint64, error) {
	if s.full {
		return 0, errors.New("no space left")
	}
	return s.Memory.Put(ctx, key, value, revision)
}

// strand has the store fail from the moment at which a transfer frees the player's seat, until long after the transfer has failed.
func strand(t *testing.T) (*server, *sim.Client, *fillingStore) {
	store := &fillingStore{}
	s := newServer(t, func(typ *room.Type[struct{}], _ *room.Config) {
		typ.Leave = func(_ *struct{}, _ *room.Room, _ *room.Player, why string) { store.full = why == "moved" }
	})
	s.restartPersistent(store)
	c := s.seated()
	s.run(5)
	s.do("here", func(r *room.Room) error { return r.Host().Transfer(room.Destination{Type: "test", ID: "there"}) })
	s.run(400)
	s.want(status(c), `connected in ""`)
	return s, c, store
}

func TestTransferGoesOnOnceTheStoreIsBack(t *testing.T) {
	s, c, store := strand(t)
	store.full = false
	s.run(200)
	s.want(status(c), `connected in "there"`)
}

func TestStrandedPlayerWhoJoinsAnotherRoomStaysThere(t *testing.T) {
	s, c, store := strand(t)
	c.Join("driven", client.JoinOptions{ID: "lobby"}, func(client.Room, error) {})
	s.run(200)
	store.full = false
	s.run(200)
	s.want(status(c), `connected in "lobby"`)
}
