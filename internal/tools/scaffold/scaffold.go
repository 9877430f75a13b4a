// Package scaffold writes a new game: the files of a template, and those that point it at a checkout of Vicinity.
package scaffold

import (
	"bytes"
	"embed"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strings"
)

const module = "github.com/vicinity-runtime/vicinity"

// The folder game is a package of this module, so it is compiled, linted and tested like any other.
//
//go:embed game plain vite/src vite/*.* vite/.gitignore
var files embed.FS

// Template is a kind of game to start from.
type Template struct {
	// Steps are the commands that run it, in its folder.
	Steps []string

	folder string
	// link returns the files that name a checkout. It is nil for a game that needs none.
	link func(checkout string) (map[string][]byte, error)
}

// Templates has every template, by the name that --template takes.
var Templates = map[string]Template{
	"go":    {folder: "game", link: linkModule, Steps: []string{"go run . dev"}},
	"plain": {folder: "plain", Steps: []string{"vicinity dev"}},
	"vite": {
		folder: "vite", link: linkSDK,
		Steps: []string{"npm install && npm run build", "vicinity dev", "npm run dev   # in a second terminal"},
	},
}

// NeedsCheckout reports whether the game builds against Vicinity's Go module or SDK, which are not published.
func (t Template) NeedsCheckout() bool { return t.link != nil }

var moduleLine = regexp.MustCompile(`(?m)^module ` + regexp.QuoteMeta(module) + `\r?$`)

// Write creates a game in dir, which must be empty or not exist. Both paths may be relative.
// It overwrites nothing, and writes nothing unless both are fit for use.
func (t Template) Write(dir, checkout string) error {
	entries, err := os.ReadDir(dir)
	switch {
	case dir == "":
		return errors.New("the folder's name is empty")
	case len(entries) > 0:
		return fmt.Errorf("%q is not empty", dir)
	case err != nil && !errors.Is(err, fs.ErrNotExist):
		return err
	}
	var linked map[string][]byte
	if t.NeedsCheckout() {
		if linked, err = t.link(checkout); err != nil {
			return fmt.Errorf("%q is not a usable checkout of Vicinity: %w", checkout, err)
		}
	}
	game, _ := fs.Sub(files, t.folder) // Sub fails only on an invalid path.
	if err := os.CopyFS(dir, game); err != nil {
		return err
	}
	for name, content := range linked {
		if err := os.WriteFile(filepath.Join(dir, name), content, 0o666); err != nil {
			return err
		}
	}
	return nil
}

// readCheckout returns its absolute path, with slashes, and its go.mod.
func readCheckout(checkout string) (path string, mod []byte, err error) {
	if path, err = filepath.Abs(checkout); err != nil {
		return "", nil, err
	}
	if mod, err = os.ReadFile(filepath.Join(path, "go.mod")); err != nil {
		return "", nil, err
	}
	if !moduleLine.Match(mod) {
		return "", nil, fmt.Errorf("its go.mod is not that of %s", module)
	}
	return filepath.ToSlash(path), mod, nil
}

// linkModule starts from the checkout's own go.mod, so that the game builds without `go mod tidy`. The module is
// always named game, since a folder's name need not be a valid import path.
func linkModule(checkout string) (map[string][]byte, error) {
	checkout, mod, err := readCheckout(checkout)
	if err != nil {
		return nil, err
	}
	if strings.Contains(checkout, `\`) {
		return nil, errors.New("go.mod cannot name a path that has a backslash")
	}
	head := fmt.Sprintf("module game\n\nrequire %[1]s v0.0.0\n\nreplace %[1]s => %[2]q", module, checkout)
	sum, err := os.ReadFile(filepath.Join(checkout, "go.sum"))
	return map[string][]byte{"go.mod": moduleLine.ReplaceAllLiteral(mod, []byte(head)), "go.sum": sum}, err
}

func linkSDK(checkout string) (map[string][]byte, error) {
	checkout, _, err := readCheckout(checkout)
	if err != nil {
		return nil, err
	}
	sdk, _ := json.Marshal("file:" + checkout + "/client/js") // It is a string.
	manifest, err := files.ReadFile("vite/package.json")
	return map[string][]byte{"package.json": bytes.Replace(manifest, []byte(`"file:../../../../client/js"`), sdk, 1)}, err
}
