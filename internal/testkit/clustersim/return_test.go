package clustersim

import (
	"context"
	"fmt"
	"testing"
	"time"

	"github.com/vicinity-runtime/vicinity/client"
)

// The run itself checks that ada is never in two rooms.
func TestJoinEndsInOneRoomThoughTheOldOneMovesAwayAndBack(t *testing.T) {
	// The join goes on at each moment of the move back, and after it.
	for delay := time.Duration(0); delay < 40*time.Millisecond; delay += 2 * time.Millisecond {
		t.Run(fmt.Sprint(delay), func(t *testing.T) {
			r, ada := callScene(t)
			a, b, c := r.nodes[0], r.nodes[1], r.nodes[2]
			b.process.Paused = true
			ada.driver.Join("match", client.JoinOptions{ID: "far"}, func(client.Room, error) {})
			r.follow(200*time.Millisecond, ada)
			must(t, a.world.MoveRoom(context.Background(), "near", c.name))
			r.net.After(delay, func() { b.process.Paused = false })
			must(t, c.world.MoveRoom(context.Background(), "near", a.name))
			r.follow(3*time.Second, ada)
			if in, seen := r.inRoom[ada.id], ada.driver.Room().ID; in != "far" || seen != "far" {
				t.Fatalf("ada is in %q, and its client in %q", in, seen)
			}
		})
	}
}

// The seat that has come back is of the first login, and the session has the secret of the second.
func TestJoinFreesASeatThatHasComeBackThoughALaterLoginIsWaiting(t *testing.T) {
	r, ada := callScene(t)
	a, b, c := r.nodes[0], r.nodes[1], r.nodes[2]
	b.process.Paused = true
	ada.driver.Join("match", client.JoinOptions{ID: "far"}, func(client.Room, error) {})
	r.follow(200*time.Millisecond, ada)
	must(t, a.world.MoveRoom(context.Background(), "near", c.name))
	must(t, c.world.MoveRoom(context.Background(), "near", a.name))
	ada.logIn()
	ada.home = urlOf(a.name)
	r.follow(700*time.Millisecond, ada)
	b.process.Paused = false
	r.follow(3*time.Second, ada)
	if state, _ := ada.driver.State(); state != client.Connected || r.inRoom[ada.id] != "" {
		t.Fatalf("the new login is %v, and ada is in %q", state, r.inRoom[ada.id])
	}
}
