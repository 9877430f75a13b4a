package gateway_test

import (
	"testing"

	"github.com/vicinity-runtime/vicinity/client"
	"github.com/vicinity-runtime/vicinity/internal/store/document"
	"github.com/vicinity-runtime/vicinity/internal/testkit/sim"
	"github.com/vicinity-runtime/vicinity/room"
)

// restartPersistent starts the server again with a store, in which the room type "test" is saved.
func (s *server) restartPersistent(store document.KV) {
	cfg := s.options.Rooms["test"]
	cfg.Persistent = true
	s.options.Rooms["test"], s.options.Store = cfg, store
	s.restart()
}

func TestPlayerReturnsToARoomThatOnlyATransferCouldTakeItTo(t *testing.T) {
	s := newServer(t)
	s.restartPersistent(new(document.Memory))
	connect := func(id string) *sim.Client {
		c := s.NewClient(room.Identity{ID: id, Rooms: []string{"test/here"}}, client.Options{})
		c.Dial()
		s.run(1)
		return c
	}
	join := func(c *sim.Client, id string) (code string) {
		c.Join("test", client.JoinOptions{ID: id}, func(_ client.Room, err error) {
			code = "joined"
			if err != nil {
				code = room.AsError(err).Code
			}
		})
		s.run(5)
		return code
	}

	c := connect("ada")
	s.want(join(c, "here"), "joined")
	s.do("here", func(r *room.Room) error { return r.Host().Transfer(room.Destination{Type: "test", ID: "dungeon"}) })
	s.run(5)
	s.Close()
	s.Flush()
	s.restart()
	s.redial(c)
	s.run(5)
	s.want(status(c), `connected in "dungeon"`)

	bob := connect("bob")
	s.want(join(bob, "dungeon"), "not_allowed")
	s.want(join(bob, "new"), "not_allowed")
	s.want(join(c, "here"), "joined")
	s.want(join(c, "dungeon"), "not_allowed")
}
