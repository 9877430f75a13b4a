package admin_test

import (
	"context"
	"encoding/json"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	nats "github.com/nats-io/nats-server/v2/server"
	"go.uber.org/goleak"

	"github.com/vicinity-runtime/vicinity/client"
	"github.com/vicinity-runtime/vicinity/room"
	"github.com/vicinity-runtime/vicinity/server"
)

// patience bounds waits for what must happen.
const patience = 20 * time.Second

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func eventually(t *testing.T, what string, holds func() bool) {
	t.Helper()
	for limit := time.After(patience); !holds(); {
		select {
		case <-limit:
			t.Fatalf("never true: %s", what)
		case <-time.After(10 * time.Millisecond):
		}
	}
}

func startNATS(t *testing.T) *nats.Server {
	bus, err := nats.NewServer(&nats.Options{Host: "127.0.0.1", Port: nats.RANDOM_PORT, JetStream: true, StoreDir: t.TempDir(), NoSigs: true})
	must(t, err)
	bus.Start()
	t.Cleanup(bus.WaitForShutdown)
	t.Cleanup(bus.Shutdown)
	if !bus.ReadyForConnections(patience) {
		t.Fatal("NATS did not start")
	}
	return bus
}

type node struct {
	*server.Server
	t *testing.T
}

// start serves the room type park. The first tick of the room "slow" overruns.
func start(t *testing.T, set map[string]string) node { return startFrom(t, "", set) }

// startWithConfig is start with a config file of this text.
func startWithConfig(t *testing.T, text string) node {
	t.Helper()
	file := filepath.Join(t.TempDir(), "config.yaml")
	must(t, os.WriteFile(file, []byte("admin: {listen: '127.0.0.1:0'}\n"+text), 0o600))
	return startFrom(t, file, nil)
}

func startFrom(t *testing.T, config string, set map[string]string) node {
	t.Helper()
	park := &room.Type[struct{}]{Name: "park", Tick: func(_ *struct{}, r *room.Room) {
		if r.ID() == "slow" && r.Tick() == 1 {
			time.Sleep(120 * time.Millisecond)
		}
	}}
	s, err := server.Start(server.Game{Rooms: []room.Rules{park}}, server.Options{Config: config, Listen: "127.0.0.1:0", Set: set, Log: io.Discard})
	must(t, err)
	t.Cleanup(func() {
		ctx, cancel := context.WithTimeout(context.Background(), patience)
		defer cancel()
		must(t, s.Close(ctx))
	})
	return node{s, t}
}

// fetch posts JSON if there is a body. Headers come in pairs.
func (n node) fetch(path, body string, headers ...string) (int, string) {
	n.t.Helper()
	r, err := http.NewRequest(http.MethodGet, n.AdminURL()+path, strings.NewReader(body))
	must(n.t, err)
	if body != "" {
		r.Method, r.Header["Content-Type"] = http.MethodPost, []string{"application/json"}
	}
	for pair := range slices.Chunk(headers, 2) {
		r.Header.Set(pair[0], pair[1])
	}
	r.Host, r.Close = r.Header.Get("Host"), true
	response, err := new(http.Transport).RoundTrip(r)
	must(n.t, err)
	defer response.Body.Close()
	text, err := io.ReadAll(response.Body)
	must(n.t, err)
	return response.StatusCode, string(text)
}

func (n node) ok(path, body string) string {
	n.t.Helper()
	status, text := n.fetch(path, body)
	if status != http.StatusOK {
		n.t.Fatalf("%s %s: %d %s", path, body, status, text)
	}
	return text
}

func get[T any](n node, path string) (v T) {
	n.t.Helper()
	must(n.t, json.Unmarshal([]byte(n.ok(path, "")), &v))
	return v
}

type player struct {
	*client.Client
	t     *testing.T
	heard chan string
}

func (n node) join(name, roomID string) player {
	n.t.Helper()
	p := player{t: n.t, heard: make(chan string, 16)}
	var err error
	p.Client, err = client.Connect(n.t.Context(), "ws"+strings.TrimPrefix(n.URL(), "http")+"/ws", client.Options{
		Name: name, Transport: "websocket",
		OnEvent: func(e client.Event) {
			var body struct{ Text string }
			if e.Kind == client.EventMessage && e.Message.Decode(&body) == nil {
				p.heard <- e.Message.Name + ": " + body.Text
			} else if e.Kind == client.EventLeft && e.Err != nil {
				p.heard <- e.Err.Code + ": " + e.Err.Message
			}
		},
	})
	must(n.t, err)
	n.t.Cleanup(p.Close)
	_, err = p.Join(n.t.Context(), "park", client.JoinOptions{ID: roomID})
	must(n.t, err)
	return p
}

func (p player) hears(want string) {
	p.t.Helper()
	select {
	case got := <-p.heard:
		if got != want {
			p.t.Errorf("heard %q, want %q", got, want)
		}
	case <-time.After(patience):
		p.t.Fatalf("never heard %q", want)
	}
}
