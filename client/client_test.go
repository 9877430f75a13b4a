package client_test

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"go.uber.org/goleak"

	"github.com/vicinity-runtime/vicinity/client"
	"github.com/vicinity-runtime/vicinity/room"
	"github.com/vicinity-runtime/vicinity/server"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func until(t *testing.T, what string, holds func() bool) {
	t.Helper()
	for limit := time.Now().Add(time.Minute); !holds(); time.Sleep(5 * time.Millisecond) {
		if time.Now().After(limit) {
			t.Fatalf("waited a minute for %s", what)
		}
	}
}

// serve runs a game whose one request counts how often it has been made, and which bans the token "banned".
func serve(t *testing.T, listen, engine string) (*server.Server, string) {
	counter := &room.Type[int]{Name: "counter"}
	room.OnRequest(counter, "next", func(n *int, _ *room.Room, _ *room.Player, _ any) (int, error) {
		*n++
		return *n, nil
	})
	s, err := server.Start(server.Game{
		Rooms: []room.Rules{counter},
		Authenticate: func(_ context.Context, login server.Login) (room.Identity, error) {
			if login.Token == "banned" {
				return room.Identity{}, room.Errorf("banned", "for good")
			}
			return room.Identity{ID: login.Name}, nil
		},
	}, server.Options{Listen: listen, Set: map[string]string{"webrtc.engine": engine}, Log: io.Discard})
	must(t, err)
	t.Cleanup(func() { must(t, s.Close(context.Background())) })
	return s, "ws" + strings.TrimPrefix(s.URL(), "http") + "/ws"
}

func join(t *testing.T, url string, o client.Options) *client.Client {
	t.Helper()
	c, err := client.Connect(t.Context(), url, o)
	must(t, err)
	t.Cleanup(c.Close)
	_, err = c.Join(t.Context(), "counter", client.JoinOptions{})
	must(t, err)
	return c
}

func TestClientsOnEitherTransportSeeEachOtherMove(t *testing.T) {
	for _, engine := range []string{"pion", "lean"} {
		t.Run(engine, func(t *testing.T) {
			_, url := serve(t, "127.0.0.1:0", engine)
			ada, bob := join(t, url, client.Options{Name: "ada"}), join(t, url, client.Options{Name: "bob", Transport: "websocket"})
			until(t, "WebRTC", func() bool { return ada.Transport() == "webrtc" })
			must(t, ada.Move(room.Vec{X: 1}, room.Rotation{}))
			must(t, bob.Move(room.Vec{X: 2}, room.Rotation{}))
			until(t, "both moves to be drawn", func() bool {
				a, b := ada.Smoothed(), bob.Smoothed()
				return len(a) == 1 && a[0].Position.X == 2 && b[0].Position.X == 1 && ada.RTT() > 0
			})
			rooms, err := bob.List(t.Context(), "counter", nil)
			if must(t, err); bob.Transport() != "websocket" || len(rooms) != 1 || rooms[0].Players != 2 {
				t.Fatalf("bob is on %s, and lists %v", bob.Transport(), rooms)
			}
			bob.Close()
			until(t, "bob's seat to be freed", func() bool { return len(ada.Entities()) == 0 })
			must(t, ada.Leave(t.Context()))
			if e := room.AsError(ada.Move(room.Vec{}, room.Rotation{})); e == nil || e.Code != "not_in_room" {
				t.Fatalf("a move after leaving: %v", e)
			}
		})
	}
}

func TestClientResumesWithAFreshTokenAndEachRequestRunsOnce(t *testing.T) {
	_, url := serve(t, "127.0.0.1:0", "pion")
	sockets := make(chan net.Conn, 8)
	var tokens, reconnects atomic.Int32
	c := join(t, url, client.Options{
		Name:  "ada",
		Token: func(context.Context) (string, error) { return fmt.Sprint(tokens.Add(1)), nil },
		NetDial: func(ctx context.Context, network, address string) (net.Conn, error) {
			conn, err := new(net.Dialer).DialContext(ctx, network, address)
			sockets <- conn
			return conn, err
		},
		OnEvent: func(e client.Event) {
			if e.State == client.Reconnecting {
				reconnects.Add(1)
			}
		},
	})
	for round := 1; round <= 3; round++ {
		must(t, c.Send("next", nil, client.Target{}))
		must(t, (<-sockets).Close())
		var n int
		if must(t, c.Request(t.Context(), "next", nil, &n)); n != 2*round {
			t.Fatalf("request %d was counted as %d", 2*round, n)
		}
	}
	if c.Close(); tokens.Load() != 4 || reconnects.Load() != 3 {
		t.Fatalf("%d tokens and %d reconnects", tokens.Load(), reconnects.Load())
	}
}

func TestClientJoinsItsRoomAgainAfterAServerRestart(t *testing.T) {
	first, url := serve(t, "127.0.0.1:0", "pion")
	c, once := join(t, url, client.Options{Name: "ada"}), join(t, url, client.Options{Name: "bob", NoReconnect: true})
	id := c.Room().ID
	must(t, first.Close(t.Context()))
	<-once.Done()
	if _, why := once.State(); why.Code != "shutdown" {
		t.Fatalf("closed with %v", why)
	}
	until(t, "the client to notice", func() bool { return c.Room().ID == "" })
	serve(t, strings.TrimPrefix(first.URL(), "http://"), "pion")
	until(t, "the client to be back", func() bool { return c.Room().ID == id && c.Transport() == "webrtc" })
}

func TestRefusalEndsTheClientWithItsCause(t *testing.T) {
	_, url := serve(t, "127.0.0.1:0", "off")
	for want, o := range map[string]client.Options{
		"banned: for good":   {Token: func(context.Context) (string, error) { return "banned", nil }},
		"token: no login":    {Token: func(context.Context) (string, error) { return "", errors.New("no login") }},
		`transport "pigeon"`: {Transport: "pigeon"},
	} {
		if _, err := client.Connect(t.Context(), url, o); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
	first := join(t, url, client.Options{Name: "ada"})
	join(t, url, client.Options{Name: "ada"})
	<-first.Done()
	if _, why := first.State(); why.Code != "replaced" {
		t.Fatalf("closed with %v", why)
	}
}
