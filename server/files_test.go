package server

import (
	"errors"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/fstest"
)

func TestStaticFolderServesPagesAndNothingPrivate(t *testing.T) {
	const config = "static: . # private"
	dir := filepath.Join(tree(t, map[string]string{
		"outside.txt":             "private",
		"game/config.yaml":        config,
		"game/config.yaml~":       config,
		"game/.env":               "private",
		"game/.git/index.html":    "private",
		"game/index.html":         "home",
		"game/a level/index.html": "level",
		"game/maps/config.yaml":   "map",
	}), "game")
	at := func(name string) string { return filepath.Join(dir, name) }
	if err := errors.Join(
		os.Symlink("../outside.txt", at("escape.txt")), os.Symlink("..", at("up")),
		os.Symlink("config.yaml", at("alias.txt")), os.Symlink("index.html", at("link.html")),
	); err != nil {
		t.Fatal(err)
	}
	s := serve(t, Game{Static: fstest.MapFS{}}, Options{Config: at("config.yaml")})

	for path, want := range map[string]string{"/": "home", "/link.html": "home", "/a%20level/": "level", "/maps/config.yaml": "map"} {
		if _, body, _ := s.fetch("GET", path); body != want {
			t.Errorf("%s: %q", path, body)
		}
	}
	if _, _, h := s.fetch("GET", "/a%20level?x=1"); h.Get("Location") != "./a%20level/?x=1" {
		t.Errorf("redirected to %q", h.Get("Location"))
	}
	for _, path := range []string{
		"/config.yaml", "/config.yaml~", "/alias.txt", "/.env", "/%2eenv", "/.git/", "/maps", "/maps/",
		"/escape.txt", "/up/outside.txt", "/..%2foutside.txt", "/index.html/", "/%00", "/sdk/",
	} {
		if status, body, _ := s.fetch("GET", path); status != http.StatusNotFound {
			t.Errorf("%s: %d %q", path, status, body)
		}
	}
	if status, _, _ := s.fetch("POST", "/"); status != http.StatusMethodNotAllowed {
		t.Errorf("POST: %d", status)
	}

	if err := errors.Join(os.RemoveAll(dir), os.Mkdir(dir, 0o700), os.WriteFile(at("index.html"), []byte("rebuilt"), 0o600)); err != nil {
		t.Fatal(err)
	}
	if _, body, _ := s.fetch("GET", "/"); body != "rebuilt" {
		t.Errorf("after the folder was replaced: %q", body)
	}
}

func TestEmbeddedFolderIsServedAtTheRootAndRevalidated(t *testing.T) {
	s := serve(t, Game{Static: fstest.MapFS{"public/index.html": {Data: []byte("home")}}}, Options{})
	_, body, h := s.fetch("GET", "/")
	if status, _, _ := s.fetch("GET", "/", "If-None-Match", h.Get("ETag")); body != "home" || status != http.StatusNotModified {
		t.Errorf("got %q, then %d", body, status)
	}
}

func FuzzStaticPath(f *testing.F) {
	private := &fstest.MapFile{Data: []byte("private")}
	page := &files{fs: fstest.MapFS{".env": private, "a/.b/index.html": private, "a/index.html": {}}}
	for _, path := range []string{"/a", "/a/../.env", "//a/.b/"} {
		f.Add(path)
	}
	f.Fuzz(func(t *testing.T, path string) {
		r, w := httptest.NewRequest(http.MethodGet, "/", nil), httptest.NewRecorder()
		r.URL.Path = path
		page.ServeHTTP(w, r)
		if to := w.Header().Get("Location"); strings.Contains(w.Body.String(), "private") || to != "" && to != "./a/" {
			t.Fatalf("%d %q %q", w.Code, to, w.Body)
		}
	})
}
