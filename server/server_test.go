package server

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/gorilla/websocket"
	"go.uber.org/goleak"

	"github.com/vicinity-runtime/vicinity/client"
	"github.com/vicinity-runtime/vicinity/room"
	"github.com/vicinity-runtime/vicinity/world"
)

// patience bounds waits for what must happen.
const patience = 10 * time.Second

func TestMain(m *testing.M) {
	if os.Getenv(childVariable) != "" {
		childMain()
	}
	goleak.VerifyTestMain(m)
}

type settings = map[string]string

type syncBuffer struct {
	mu     sync.Mutex
	buffer bytes.Buffer
}

func (b *syncBuffer) Write(p []byte) (int, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.buffer.Write(p)
}

func (b *syncBuffer) String() string {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.buffer.String()
}

type testServer struct {
	*Server
	t      *testing.T
	output *syncBuffer
}

func serve(t *testing.T, g Game, o Options) *testServer {
	t.Helper()
	output := &syncBuffer{}
	o.Listen, o.Log = "127.0.0.1:0", output
	s, err := Start(g, o)
	if err != nil {
		t.Fatal(err)
	}
	ts := &testServer{s, t, output}
	t.Cleanup(func() { ts.stop() })
	return ts
}

// stop returns the whole log.
func (s *testServer) stop() string {
	ctx, cancel := context.WithTimeout(context.Background(), patience)
	defer cancel()
	if err := s.Close(ctx); err != nil {
		s.t.Error(err)
	}
	return s.output.String()
}

// fetch takes headers in pairs, and follows no redirect.
func (s *testServer) fetch(method, path string, header ...string) (status int, body string, h http.Header) {
	s.t.Helper()
	request, err := http.NewRequest(method, s.URL()+path, nil)
	if err != nil {
		s.t.Fatal(err)
	}
	request.Header, request.Close = headerOf(header), true
	request.Host = request.Header.Get("Host")
	response, err := http.DefaultTransport.RoundTrip(request)
	if err != nil {
		s.t.Fatal(err)
	}
	defer response.Body.Close()
	data, _ := io.ReadAll(response.Body)
	return response.StatusCode, string(data), response.Header
}

func headerOf(pairs []string) http.Header {
	h := http.Header{}
	for pair := range slices.Chunk(pairs, 2) {
		h.Add(pair[0], pair[1])
	}
	return h
}

type message = map[string]any

type peer struct {
	*websocket.Conn
	t *testing.T
}

func dial(t *testing.T, url string, header ...string) peer {
	t.Helper()
	conn, _, err := websocket.DefaultDialer.Dial("ws"+strings.TrimPrefix(url, "http")+"/ws", headerOf(header))
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { conn.Close() })
	return peer{conn, t}
}

// next returns the next control message, or a close frame's reason.
func (p peer) next() (m message, reason string) {
	p.t.Helper()
	p.SetReadDeadline(time.Now().Add(patience))
	for {
		kind, data, err := p.ReadMessage()
		if frame, ok := errors.AsType[*websocket.CloseError](err); ok {
			p.Close()
			return nil, frame.Text
		} else if err != nil {
			p.t.Fatal(err)
		}
		if kind == websocket.TextMessage {
			if err := json.Unmarshal(data, &m); err != nil {
				p.t.Fatal(err)
			}
			return m, ""
		}
	}
}

func (p peer) ask(m message) (answer message, reason string) {
	p.t.Helper()
	if err := p.WriteJSON(m); err != nil {
		p.t.Fatal(err)
	}
	return p.next()
}

// hello returns "welcome ID NAME", or the reason for the close.
func (p peer) hello(fields message) string {
	p.t.Helper()
	m := message{"type": "hello", "version": 1}
	maps.Copy(m, fields)
	answer, reason := p.ask(m)
	if player, ok := answer["player"].(message); ok {
		return fmt.Sprint("welcome ", player["id"], " ", player["name"])
	}
	return reason
}

// join returns "joined", or the code of the error.
func (p peer) join(roomType string) string {
	p.t.Helper()
	answer, reason := p.ask(message{"type": "join", "ref": 1, "roomType": roomType})
	return fmt.Sprint(cmp.Or[any](answer["code"], answer["type"], reason))
}

// farewell reads on to the close frame.
func (p peer) farewell() string {
	p.t.Helper()
	for {
		if m, reason := p.next(); m == nil {
			return reason
		}
	}
}

func succeed(tb testing.TB, err error) {
	tb.Helper()
	if err != nil {
		tb.Fatal(err)
	}
}

func wantPrefix(t *testing.T, got, want string) {
	t.Helper()
	if !strings.HasPrefix(got, want) {
		t.Errorf("got %q, want %q…", got, want)
	}
}

// eventually polls for what the server does in its own time and announces to nobody.
func eventually(t *testing.T, what string, ok func() bool) {
	t.Helper()
	eventuallyWithin(t, patience, what, ok)
}

func eventuallyWithin(t *testing.T, limit time.Duration, what string, ok func() bool) {
	t.Helper()
	for deadline := time.Now().Add(limit); !ok(); time.Sleep(5 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatal("never happened: " + what)
		}
	}
}

// tree writes files into a new folder.
func tree(t *testing.T, files map[string]string) string {
	t.Helper()
	dir := t.TempDir()
	for name, text := range files {
		path := filepath.Join(dir, name)
		if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, []byte(text), 0o600)); err != nil {
			t.Fatal(err)
		}
	}
	return dir
}

func arena(t room.Type[struct{}]) Game {
	t.Name = "arena"
	return Game{Rooms: []room.Rules{&t}}
}

func TestStockServerServesTheDemoAndItsPlaza(t *testing.T) {
	s := serve(t, Game{}, Options{})
	for path, want := range map[string]string{"/": "text/html", "/sdk/vicinity.js": "text/javascript", "/healthz": "text/plain", "/readyz": "text/plain"} {
		if status, _, h := s.fetch("GET", path); status != http.StatusOK || !strings.HasPrefix(h.Get("Content-Type"), want) {
			t.Errorf("%s: %d, %v", path, status, h)
		}
	}
	if _, _, h := s.fetch("GET", "/sdk/vicinity.js"); h.Get("Access-Control-Allow-Origin") != "*" {
		t.Error("a page on another server cannot import the SDK")
	}
	p := dial(t, s.URL())
	wantPrefix(t, p.hello(nil), "welcome ~")
	wantPrefix(t, p.join("plaza"), "joined")
	p.Close()
}

func TestPlayerReachesEitherEngineOnThePortOfListen(t *testing.T) {
	for _, engine := range []string{"pion", "lean"} {
		s := serve(t, Game{}, Options{Set: settings{"webrtc.engine": engine}})
		if udp := s.transport.UDPAddr(); "http://"+udp.String() != s.URL() {
			t.Errorf("UDP is on %v, and TCP on %s", udp, s.URL())
		}
		c, err := client.Connect(t.Context(), "ws://"+s.address.String()+"/ws", client.Options{})
		if err != nil {
			t.Fatal(err)
		}
		t.Cleanup(c.Close)
		if _, err := c.Join(t.Context(), "plaza", client.JoinOptions{}); err != nil {
			t.Fatal(err)
		}
		eventually(t, engine+" carries datagrams", func() bool { return c.Transport() == "webrtc" })
	}
}

func TestGameGetsItsOwnRoomsAndRoutesAndNoPlaza(t *testing.T) {
	g := arena(room.Type[struct{}]{})
	var given *world.VirtualWorld
	g.Routes = func(mux *http.ServeMux, w *world.VirtualWorld) {
		given = w
		mux.HandleFunc("POST /score/{player}", func(w http.ResponseWriter, r *http.Request) { fmt.Fprint(w, r.PathValue("player")) })
		mux.Handle("/healthz", http.NotFoundHandler())
	}
	s := serve(t, g, Options{Set: settings{"webrtc.engine": "off"}})
	if _, body, _ := s.fetch("POST", "/score/ada"); body != "ada" || given != s.World() {
		t.Errorf("the route answered %q", body)
	}
	for path, want := range map[string]int{"/": http.StatusNotFound, "/healthz": http.StatusOK} {
		if status, _, _ := s.fetch("GET", path); status != want {
			t.Errorf("%s: %d", path, status)
		}
	}
	p := dial(t, s.URL())
	if welcome, _ := p.ask(message{"type": "hello", "version": 1}); welcome["webrtc"] != false {
		t.Errorf("got %v", welcome)
	}
	wantPrefix(t, p.join("plaza"), "unknown_room_type")
	wantPrefix(t, p.join("arena"), "joined")
	p.Close()
}

func TestCloseRunsTheHooksAndTellsEveryConnectionWhy(t *testing.T) {
	var hooks []string
	s := serve(t, arena(room.Type[struct{}]{
		Leave: func(_ *struct{}, _ *room.Room, _ *room.Player, why string) { hooks = append(hooks, why) },
		Close: func(*struct{}, *room.Room) { hooks = append(hooks, "close") },
	}), Options{})
	seated, unseated, silent := dial(t, s.URL()), dial(t, s.URL()), dial(t, s.URL())
	seated.hello(nil)
	seated.join("arena")
	unseated.hello(nil)
	go s.stop()
	for _, p := range []peer{seated, unseated, silent} {
		wantPrefix(t, p.farewell(), "shutdown:")
	}
	if s.stop(); !slices.Equal(hooks, []string{"shutdown", "close"}) {
		t.Errorf("hooks: %v", hooks)
	}
}

func TestStuckRoomFailsReadinessButNotHealth(t *testing.T) {
	release := make(chan struct{})
	s := serve(t, arena(room.Type[struct{}]{Tick: func(*struct{}, *room.Room) { <-release }}), Options{Set: settings{"limits.hook_time": "20ms"}})
	defer close(release)
	p := dial(t, s.URL())
	defer p.Close()
	p.hello(nil)
	if err := p.WriteJSON(message{"type": "join", "ref": 1, "roomType": "arena"}); err != nil {
		t.Fatal(err)
	}
	eventually(t, "/readyz fails", func() bool {
		status, _, _ := s.fetch("GET", "/readyz")
		return status == http.StatusServiceUnavailable
	})
	if status, _, _ := s.fetch("GET", "/healthz"); status != http.StatusOK {
		t.Errorf("/healthz: %d", status)
	}
}

func TestPortInUseIsOneLineThatNamesTheSetting(t *testing.T) {
	taken := serve(t, Game{}, Options{}).address.String()
	for want, set := range map[string]settings{
		"tcp " + taken + ": address already in use; choose another address with --listen HOST:PORT": {"listen": taken},
		"udp " + taken + ": address already in use; choose another address with webrtc.listen":      {"listen": "127.0.0.1:0", "webrtc.listen": taken},
	} {
		if _, err := Start(Game{}, Options{Set: set}); fmt.Sprint(err) != "cannot listen on "+want {
			t.Errorf("got %v", err)
		}
	}
}

func TestWorldThatCannotStartFreesThePorts(t *testing.T) {
	first := serve(t, Game{}, Options{})
	first.stop()
	twice := Game{Rooms: slices.Repeat(arena(room.Type[struct{}]{}).Rooms, 2)}
	if _, err := Start(twice, Options{Listen: first.address.String()}); err == nil || !strings.Contains(err.Error(), "arena") {
		t.Fatalf("got %v", err)
	}
	tcp, err := net.Listen("tcp", first.address.String())
	if err != nil {
		t.Fatal(err)
	}
	tcp.Close()
	udp, err := net.ListenPacket("udp", first.address.String())
	if err != nil {
		t.Fatal(err)
	}
	udp.Close()
}
