package dev

import (
	_ "embed" // for the script
	"fmt"
	"hash/fnv"
	"html"
	"io"
	"io/fs"
	"net/http"
	"path"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/gorilla/websocket"

	"github.com/vicinity-runtime/vicinity/internal/guard/origin"
)

//go:embed page/dev.js
var script []byte

// Both routes start as the game's WebSocket does, so that a bundler's proxy for "/ws" passes them on too.
const socketPath, scriptPath = "/ws/dev", "/ws/dev.js"

const (
	// maxPages is how many pages may be told of changes at once.
	maxPages = 256
	// sendTime is how long a page has to take the status.
	sendTime = 10 * time.Second
	// maxFiles is how many served files are checked for changes.
	maxFiles = 100_000
)

// Pages tells open pages of problems, and when to reload. It is safe for concurrent use.
type Pages struct {
	origins *origin.Policy
	// files is what is served, or nil. Those that are named in unserved are no part of the page.
	files    fs.FS
	unserved []string
	loads    pageLoads

	mu     sync.Mutex
	status status
	open   map[*websocket.Conn]chan struct{} // signals that the status has changed
}

// NewPages follows the files that are served, which may be nil. A change to the config file among them reloads no page.
func NewPages(origins *origin.Policy, files fs.FS, configName string) *Pages {
	p := &Pages{origins: origins, files: files, unserved: []string{configName, "go.mod", "go.sum"}, open: map[*websocket.Conn]chan struct{}{}}
	p.rescan()
	return p
}

func (p *Pages) update(change func(*status)) {
	p.mu.Lock()
	defer p.mu.Unlock()
	was := p.status
	change(&p.status)
	if p.status == was {
		return
	}
	if p.status.Page != was.Page && len(p.open) > 0 {
		p.loads.note()
	}
	for _, changed := range p.open {
		select {
		case changed <- struct{}{}:
		default:
		}
	}
}

func (p *Pages) current() status {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.status
}

func (p *Pages) show(news status) {
	p.update(func(s *status) { s.Problem, s.World = news.Problem, news.World })
}

// rescan gives the page a version that changes with any of its files, and is the same in the next server if none has.
func (p *Pages) rescan() {
	if p.files == nil {
		return
	}
	sum, seen := fnv.New64a(), 0
	// What cannot be read is not served either.
	_ = fs.WalkDir(p.files, ".", func(name string, entry fs.DirEntry, err error) error {
		seen++
		switch {
		case seen > maxFiles:
			return fs.SkipAll
		case err != nil, name == ".":
		case entry.IsDir() && isScratch(entry.Name()):
			return fs.SkipDir
		case entry.IsDir(), isScratch(entry.Name()), path.Ext(name) == ".go", slices.Contains(p.unserved, name):
		default:
			fmt.Fprintln(sum, name, p.versionOf(name))
		}
		return nil
	})
	p.update(func(s *status) { s.Page = fmt.Sprintf("%x", sum.Sum64()) })
}

// versionOf is a file's size and time or, for an embedded one, which has no time, its content.
func (p *Pages) versionOf(name string) string {
	if info, err := fs.Stat(p.files, name); err == nil && !info.ModTime().IsZero() {
		return fmt.Sprint(info.Size(), info.ModTime().UnixNano())
	}
	content, _ := fs.ReadFile(p.files, name)
	return string(content)
}

// Around adds two routes to a server's: the pages' script, and the WebSocket on which that hears the status.
func (p *Pages) Around(routes http.Handler) http.Handler {
	mux := http.NewServeMux()
	mux.Handle("/", routes)
	mux.HandleFunc("GET "+socketPath, p.serveSocket)
	mux.HandleFunc("GET "+scriptPath, func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", "text/javascript; charset=utf-8")
		w.Header().Set("Cache-Control", "no-store")
		w.Write(script)
	})
	return p.loads.watch(mux)
}

// serveSocket admits only pages that may play, since a problem quotes the game's code.
func (p *Pages) serveSocket(w http.ResponseWriter, r *http.Request) {
	upgrader := websocket.Upgrader{CheckOrigin: func(r *http.Request) bool { return p.origins.Admits(r.Header.Get("Origin"), r.Host, false) }}
	conn, err := upgrader.Upgrade(w, r, nil)
	if err != nil {
		return // Upgrade has replied.
	}
	defer conn.Close()
	changed := make(chan struct{}, 1)
	if !p.enter(conn, changed) {
		return
	}
	defer p.leave(conn)

	// A page sends nothing, so whatever comes is its end.
	ended := make(chan struct{})
	go func() {
		_, _, _ = conn.NextReader()
		close(ended)
	}()
	for {
		conn.SetWriteDeadline(time.Now().Add(sendTime))
		if conn.WriteJSON(p.current()) != nil {
			return
		}
		select {
		case <-changed:
		case <-ended:
			return
		}
	}
}

func (p *Pages) enter(conn *websocket.Conn, changed chan struct{}) (admitted bool) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if len(p.open) >= maxPages {
		return false
	}
	p.open[conn] = changed
	return true
}

func (p *Pages) leave(conn *websocket.Conn) {
	p.mu.Lock()
	defer p.mu.Unlock()
	delete(p.open, conn)
}

// disconnect has the pages look for the next server.
func (p *Pages) disconnect() {
	p.mu.Lock()
	defer p.mu.Unlock()
	for conn := range p.open {
		conn.Close()
	}
}

// scriptTag loads the script into a page, whose version is of letters and digits.
func scriptTag(version string) string {
	return fmt.Sprintf(`<script type="module" src="%s" data-vicinity-dev="%s"></script>`, scriptPath, version)
}

// Inject adds the script to the end of each HTML page that a handler of files serves, and keeps browsers from caching any file.
// A page that is not found gets the script too. A bundler empties its folder before it writes, and the tab must come back from that.
func (p *Pages) Inject(files http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		// A file's time is sent in whole seconds, and it may be saved twice within one.
		r.Header.Del("If-Modified-Since")
		r.Header.Del("If-None-Match")
		// The version is read before the file, so that a page is never older than it claims.
		tag := scriptTag(p.current().Page)
		response := &pageWriter{
			ResponseWriter: w,
			fetched:        r.Header.Get("Sec-Fetch-Dest") == "empty",
			wantsPage:      strings.HasPrefix(r.Header.Get("Accept"), "text/html"),
		}
		files.ServeHTTP(response, r)
		if response.isPage {
			w.Write([]byte("\n" + tag + "\n"))
		}
	})
}

type pageWriter struct {
	http.ResponseWriter
	// fetched says that a script has asked for the file, and so gets it as it is.
	fetched bool
	// wantsPage says that a browser will show the response, and missing that it is the text of a 404, made into a page.
	wantsPage, missing bool
	isPage             bool
}

func (w *pageWriter) Write(body []byte) (int, error) {
	if !w.missing {
		return w.ResponseWriter.Write(body)
	}
	_, err := io.WriteString(w.ResponseWriter, html.EscapeString(string(body)))
	return len(body), err
}

func (w *pageWriter) WriteHeader(code int) {
	w.missing = code == http.StatusNotFound && w.wantsPage
	if w.missing {
		w.Header().Set("Content-Type", "text/html; charset=utf-8")
	}
	w.isPage = w.missing || code == http.StatusOK && !w.fetched && strings.HasPrefix(w.Header().Get("Content-Type"), "text/html")
	if w.isPage {
		w.Header().Del("Content-Length")
	}
	w.Header().Set("Cache-Control", "no-store")
	w.ResponseWriter.WriteHeader(code)
}
