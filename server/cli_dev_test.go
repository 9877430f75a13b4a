package server

import (
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/gorilla/websocket"

	"github.com/vicinity-runtime/vicinity/client"
	"github.com/vicinity-runtime/vicinity/internal/store"
	"github.com/vicinity-runtime/vicinity/internal/tools/dev"
)

// These games have no Go files, so dev runs the test binary and builds nothing. e2e/dev.test.js edits Go code.

type devStatus struct{ Problem, World, Page string }

// devSession is dev, running in a folder.
type devSession struct {
	*child
	keys io.Writer
}

func startDev(t *testing.T, files map[string]string, environ ...string) devSession {
	c := newChild(t, tree(t, files), environ, "dev")
	keys, err := c.StdinPipe()
	succeed(t, err)
	// The folder is removed only once the server has gone too.
	t.Cleanup(func() {
		eventuallyWithin(t, processPatience, "the server to end", func() bool { return !storeIsInUse(c.Dir) })
	})
	return devSession{c.start(), keys}
}

// storeIsInUse tries to empty dev's store, which fails while a server has it open.
func storeIsInUse(dir string) bool {
	return store.Empty(filepath.Join(dir, dev.Folder, "store")) != nil
}

// save replaces a file as editors do, by renaming another over it.
func (d devSession) save(name, content string) {
	path := filepath.Join(d.Dir, name)
	succeed(d.t, os.MkdirAll(filepath.Dir(path), 0o777))
	succeed(d.t, os.WriteFile(path+"~", []byte(content), 0o666))
	succeed(d.t, os.Rename(path+"~", path))
}

// status waits for one that fits, from whichever process has the port.
func (d devSession) status(what string, fits func(devStatus) bool) (s devStatus) {
	d.t.Helper()
	eventuallyWithin(d.t, processPatience, what, func() bool {
		conn, _, err := websocket.DefaultDialer.Dial("ws://"+d.address()+"/ws/dev", nil)
		if err != nil {
			return false
		}
		defer conn.Close()
		conn.SetReadDeadline(time.Now().Add(patience))
		return conn.ReadJSON(&s) == nil && fits(s)
	})
	return s
}

func (d devSession) problem(part string) {
	d.t.Helper()
	d.status("a problem with "+part, func(s devStatus) bool { return strings.Contains(s.Problem, part) })
	d.await(part, 1)
}

func (d devSession) running() devStatus {
	d.t.Helper()
	return d.status("a server with no problem", func(s devStatus) bool { return s.Problem == "" && s.Page != "" })
}

func (d devSession) get(path string) string {
	response, err := http.Get("http://" + d.address() + path)
	succeed(d.t, err)
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	succeed(d.t, err)
	return string(body)
}

func openField(width int) string {
	return fmt.Sprintf(`{"type":"map","orientation":"orthogonal","width":%d,"height":10,"tilewidth":10,"tileheight":10,"tilesets":[],"layers":[]}`, width)
}

// devConfig is one that a game might be deployed with.
const devConfig = `
listen: 0.0.0.0:0
static: .
store: {dir: data}
admin: {listen: "off"}
webrtc: {engine: "off"}
rooms:
  table: {map: maps/field.tmj, plane: xy, reconnect: 10m}
  vault: {persistent: true, start: [vault], reconnect: 10m}
`

func TestDevAppliesEditsAndKeepsTheLastServerThroughMistakes(t *testing.T) {
	d := startDev(t, map[string]string{"config.yaml": devConfig, "index.html": "<p>one", "maps/notes.txt": "", "data/precious": "gold"})
	wantPrefix(t, d.address(), "127.0.0.1:")
	d.problem("field.tmj")
	if page := d.get("/"); !strings.Contains(page, "/ws/dev.js") {
		t.Errorf("with no server, the page is %q", page)
	}

	d.save("maps/field.tmj", openField(10))
	first := d.running()
	d.await("dev listens on loopback", 1)
	ada, bob := joinCounter(t, d.address(), "table"), joinCounter(t, d.address(), "vault")
	ada.add(5)
	bob.add(7)
	if page := d.get("/"); !strings.HasPrefix(page, "<p>one\n<script") || !strings.Contains(page, first.Page) {
		t.Errorf("the page is %q", page)
	}

	d.save("config.yaml", devConfig+"  extra: {max_playerz: 1}\n")
	d.problem("did you mean max_players")
	ada.add(1)
	succeed(t, os.Remove(filepath.Join(d.Dir, "config.yaml")))
	d.problem("no such file")
	d.save("config.yaml", devConfig+"  extra: {max_players: 1}\n")
	if now := d.running(); now != first {
		t.Errorf("a change to the config would reload pages: %+v after %+v", now, first)
	}
	joinCounter(t, d.address(), "extra")

	d.save("maps/field.tmj", "{")
	d.problem("field.tmj")
	d.save("maps/field.tmj", openField(20))
	second := d.running()
	if table, vault, joins := ada.count(), bob.count(), strings.Count(d.output.String(), "joined"); table != 6 || vault != 7 || joins != 2 {
		t.Fatalf("the counts are %d and %d, after %d joins", table, vault, joins)
	}
	if bounds := joinCounter(t, d.address(), "table").Room().Bounds; bounds.Max.X != 200 {
		t.Errorf("the room has the bounds %v", bounds)
	}

	d.save("new/deep/style.css", "p {}")
	d.status("the page to change", func(s devStatus) bool { return s.Page != second.Page && s.World == first.World })

	fmt.Fprintln(d.keys, "r")
	d.await("Started afresh", 1)
	if now, table, vault := d.running(), ada.count(), bob.count(); now.World == first.World || table != 0 || vault != 0 {
		t.Errorf("afresh, the counts are %d and %d, in %+v", table, vault, now)
	}
	if kept, _ := os.ReadFile(filepath.Join(d.Dir, "data", "precious")); string(kept) != "gold" {
		t.Error("the config's own store was touched")
	}

	succeed(t, d.Process.Signal(os.Interrupt))
	succeed(t, d.Wait())
	if storeIsInUse(d.Dir) {
		t.Error("a server is left")
	}
}

func TestDevShowsACrashAndLeavesNoServerWhenItIsKilled(t *testing.T) {
	d := startDev(t, map[string]string{"config.yaml": devConfig, "maps/field.tmj": openField(10)})
	first := d.running()
	succeed(t, joinCounter(t, d.address(), "table").Send("crash", nil, client.ToRoom()))
	d.problem("panic: on purpose")
	d.save("config.yaml", devConfig+"\n")
	if d.running().World == first.World {
		t.Error("pages whose rooms are gone would not reload")
	}

	_, refusal, _ := websocket.DefaultDialer.Dial("ws://"+d.address()+"/ws/dev", http.Header{"Origin": {"https://example.com"}})
	if refusal == nil || refusal.StatusCode != http.StatusForbidden {
		t.Errorf("another site's page got %v", refusal)
	}

	succeed(t, d.Process.Signal(syscall.SIGKILL))
	awaitFreePort(t, d.address())
}

func TestDevReplacesAServerThatIsStuckInItsStartAndLeavesNoneBehind(t *testing.T) {
	d := startDev(t, map[string]string{"config.yaml": devConfig, "maps/field.tmj": openField(10)}, stallVariable+"=thaw")
	d.running()
	d.save("config.yaml", devConfig+"\n")
	d.await("stalled", 1)
	d.save("config.yaml", devConfig)
	d.await("stalled", 2)
	if strings.Contains(d.output.String(), "has not answered") {
		t.Error("the edit had to wait until dev gave up")
	}
	succeed(t, d.Process.Signal(syscall.SIGKILL))
	awaitFreePort(t, d.address())
}

func TestDevEndsAProgramThatNeverCallsMain(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("only Linux signals a process whose parent has been killed")
	}
	d := startDev(t, map[string]string{}, stallVariable+"=main")
	address := d.await(`stalled at (\S+)\n`, 1)[1]
	succeed(t, d.Process.Signal(syscall.SIGKILL))
	awaitFreePort(t, address)
}

func TestDevKeepsEveryPortOnLoopback(t *testing.T) {
	t.Chdir(tree(t, map[string]string{"config.yaml": `
listen: 0.0.0.0:8080
admin: {listen: "0.0.0.0:9090", token: a-token-that-is-long-enough-for-this}
webrtc: {listen: "0.0.0.0:8081", public: [192.0.2.1], voice_listen: "0.0.0.0:8082", voice_public: [192.0.2.1]}
`}))
	p, _, err := devSettings{}.plan(&invocation{})
	succeed(t, err)
	c := p.config
	got := fmt.Sprintln(c.Listen, c.WebRTC.Listen, c.WebRTC.VoiceListen, c.Admin.Listen, c.WebRTC.Public, c.WebRTC.VoicePublic)
	if want := "127.0.0.1:8080 127.0.0.1:8081 127.0.0.1:8082 127.0.0.1:9090 [] []\n"; got != want {
		t.Errorf("the addresses are %s", got)
	}
}

func awaitFreePort(t *testing.T, address string) {
	t.Helper()
	eventuallyWithin(t, processPatience, "the port to be free", func() bool {
		conn, err := net.Dial("tcp", address)
		if err == nil {
			conn.Close()
		}
		return err != nil
	})
}

func TestDevRefusesAtOnceWhatNoEditCanMend(t *testing.T) {
	t.Chdir(t.TempDir())
	for _, flags := range []string{"--tick-rate 500", "--bad-link slow", "--listen nowhere"} {
		if exit, _, errs := command(t, Game{}, nil, strings.Fields("dev "+flags)...); exit != exitMistake || !strings.HasPrefix(errs, strings.Fields(flags)[0]) {
			t.Errorf("%s: exit %d, %q", flags, exit, errs)
		}
	}
}

func TestServeAddsNothingOfDev(t *testing.T) {
	s := serve(t, Game{Static: os.DirFS(tree(t, map[string]string{"index.html": "<p>one"}))}, Options{})
	if _, page, _ := s.fetch("GET", "/"); page != "<p>one" {
		t.Errorf("the page is %q", page)
	}
	if status, _, _ := s.fetch("GET", "/ws/dev.js"); status != http.StatusNotFound {
		t.Errorf("the script gives %d", status)
	}
	welcome, _ := dial(t, s.URL()).ask(message{"type": "hello", "version": 1, "features": []string{"moves", "dev"}})
	if features := fmt.Sprint(welcome["features"]); features != "[moves]" {
		t.Errorf("the welcome has the features %s", features)
	}
}
