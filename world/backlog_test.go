package world_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/vicinity-runtime/vicinity/room"
)

// The game has no return handler, so every letter to a player who does not exist is kept.
func TestPlayerWithTooManyStuckParcelsMayDeliverNoMore(t *testing.T) {
	sent := 0
	g := newRealm(t, "post", func(_ *realm, c *room.Config, rules *room.Type[place]) {
		c.Persistent = true
		room.OnCommand(rules, "mail", func(_ *place, _ *room.Room, p *room.Player, letters int) error {
			for range letters {
				sent++
				p.Deliver(room.Address{Player: fmt.Sprint("nobody-", sent)}, "letter", nil)
			}
			return nil
		})
	})
	ada, bob := g.enter("ada", "post", "office"), g.enter("bob", "post", "office")
	g.want(code(ada.Request("mail", 4096, nil)), "ok")
	g.Advance(95 * time.Second)

	g.want(code(ada.Request("mail", 1, nil)), room.CodeOverloaded)
	g.want(code(ada.Request("report", nil, nil)), "ok")
	g.want(code(bob.Request("mail", 1, nil)), "ok")
	g.want(g.World().Stats().Refusals[room.CodeOverloaded], "1")
}
