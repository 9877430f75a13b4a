package server

import (
	"bytes"
	"crypto/sha256"
	"fmt"
	"io"
	"io/fs"
	"net/http"
	"net/url"
	"os"
	"path"
	"path/filepath"
	"strings"
	"sync"
)

const indexPage = "index.html"

// folder is a directory that no symbolic link leads out of. It is opened afresh for each file, since a
// bundler may replace it while the server runs.
type folder string

func (f folder) Open(name string) (fs.File, error) {
	file, err := os.OpenInRoot(string(f), name)
	if err != nil {
		return nil, err
	}
	return file, nil
}

// unwrap steps into a lone folder that holds the page.
func unwrap(outer fs.FS) fs.FS {
	if entries, _ := fs.ReadDir(outer, "."); len(entries) == 1 {
		if inner, err := fs.Sub(outer, entries[0].Name()); err == nil {
			if _, err := fs.Stat(inner, indexPage); err == nil {
				return inner
			}
		}
	}
	return outer
}

// files serves regular files, and no listing, dotfile or config file.
type files struct {
	fs     fs.FS
	config string   // the path of the config file, if any
	etags  sync.Map // by name, for embedded files, which never change and have no time
}

func (f *files) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	if r.Method != http.MethodGet && r.Method != http.MethodHead {
		w.Header().Set("Allow", "GET, HEAD")
		http.Error(w, "method not allowed", http.StatusMethodNotAllowed)
		return
	}
	name := strings.TrimPrefix(r.URL.Path, "/")
	if strings.HasSuffix(r.URL.Path, "/") {
		name += indexPage
	}
	file, info, err := f.open(name)
	if err != nil {
		http.NotFound(w, r)
		return
	}
	defer file.Close()
	if info.IsDir() {
		// A relative redirect holds under a proxy's path prefix too.
		w.Header().Set("Location", (&url.URL{Path: "./" + path.Base(name) + "/", RawQuery: r.URL.RawQuery}).String())
		w.WriteHeader(http.StatusFound)
		return
	}
	content, ok := file.(io.ReadSeeker)
	if !ok {
		data, err := io.ReadAll(file)
		if err != nil {
			http.Error(w, "the file cannot be read", http.StatusInternalServerError)
			return
		}
		content = bytes.NewReader(data)
	}
	if info.ModTime().IsZero() {
		w.Header().Set("ETag", f.etag(name))
	}
	// Browsers ask each time, so a page is never paired with a stale script.
	w.Header().Set("Cache-Control", "no-cache")
	w.Header().Set("X-Content-Type-Options", "nosniff")
	http.ServeContent(w, r, name, info.ModTime(), content)
}

// open returns a file that may be served, or a folder that has an index page.
func (f *files) open(name string) (fs.File, fs.FileInfo, error) {
	// On Windows, \ and : would reach a name that these checks never saw.
	if !fs.ValidPath(name) || strings.Contains("/"+name, "/.") || strings.ContainsAny(name, `\:`) {
		return nil, nil, fs.ErrNotExist
	}
	file, err := f.fs.Open(name)
	if err != nil {
		return nil, nil, err
	}
	info, err := file.Stat()
	switch {
	case err != nil:
	case info.IsDir():
		_, err = fs.Stat(f.fs, path.Join(name, indexPage))
	case !info.Mode().IsRegular() || f.isConfig(name, info):
		err = fs.ErrNotExist
	}
	if err != nil {
		file.Close()
		return nil, nil, err
	}
	return file, info, nil
}

// isConfig knows the config file under any name, and the copies that editors leave beside it.
func (f *files) isConfig(name string, info fs.FileInfo) bool {
	same := func(info fs.FileInfo, path string) bool {
		other, err := os.Stat(path)
		return err == nil && os.SameFile(info, other)
	}
	if f.config == "" {
		return false
	}
	if strings.Contains(strings.ToLower(path.Base(name)), strings.ToLower(filepath.Base(f.config))) {
		if dir, err := fs.Stat(f.fs, path.Dir(name)); err == nil && same(dir, filepath.Dir(f.config)) {
			return true
		}
	}
	return same(info, f.config)
}

// etag returns "" for a file that cannot be read, which serving it then reports.
func (f *files) etag(name string) string {
	if tag, ok := f.etags.Load(name); ok {
		return tag.(string)
	}
	data, err := fs.ReadFile(f.fs, name)
	if err != nil {
		return ""
	}
	sum := sha256.Sum256(data)
	tag := fmt.Sprintf(`"%x"`, sum[:12])
	f.etags.Store(name, tag)
	return tag
}
