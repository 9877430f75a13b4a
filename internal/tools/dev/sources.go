package dev

import (
	"path"
	"path/filepath"
	"slices"
	"strings"
)

// sources is the files other than Go code that a server is made from. All paths are as realPath gives them.
type sources struct {
	// settings has the names of the config file and of the files that it leads to. A name is enough: a map may be read through
	// any fs.FS, whose folder is not known, and a needless restart does no harm.
	settings []string
	// static is the folder that is served from disk, if there is one.
	static   string
	embedded []embedding
}

// embedding is a pattern of a go:embed line, with its package's folder.
type embedding struct{ dir, pattern string }

// needRestart reports whether a change to a file needs a restart.
func (s *sources) needRestart(file string) bool {
	name := filepath.Base(file)
	switch {
	case file == anyFile, isGoCode(file), slices.Contains(s.settings, name):
		return true
	case slices.Contains([]string{"go.mod", "go.sum", "go.work"}, name):
		return true
	case isScratch(name):
		return false
	}
	// The config's static folder is served in place of an embedded copy.
	if _, served := within(s.static, file); served {
		return false
	}
	return slices.ContainsFunc(s.embedded, func(e embedding) bool { return e.covers(file) })
}

// covers reports whether the pattern matches a file, or a folder above it.
func (e embedding) covers(file string) bool {
	name, inside := within(e.dir, file)
	for ; inside && name != "."; name = path.Dir(name) {
		if matched, _ := path.Match(e.pattern, name); matched {
			return true
		}
	}
	return false
}

func within(dir, file string) (name string, inside bool) {
	name, err := filepath.Rel(dir, file)
	return filepath.ToSlash(name), dir != "" && err == nil && filepath.IsLocal(name)
}

// isScratch reports whether a file or folder is hidden, is a package manager's, or is one that an editor makes while it saves.
func isScratch(name string) bool {
	return strings.HasPrefix(name, ".") || strings.HasPrefix(name, "#") || strings.HasSuffix(name, "~") || name == "node_modules"
}

// watchSettings follows the files that a server has read, or has tried to.
func (s *supervisor) watchSettings(checked report) {
	if checked.Problem == "" {
		s.sources.settings, s.sources.static = nil, ""
	}
	for _, file := range checked.Settings {
		for _, file := range []string{file, realPath(file)} {
			s.watcher.add(filepath.Dir(file))
			if name := filepath.Base(file); !slices.Contains(s.sources.settings, name) {
				s.sources.settings = append(s.sources.settings, name)
			}
		}
	}
	if checked.Static != "" {
		s.sources.static = realPath(checked.Static)
		s.watcher.addTree(checked.Static)
	}
}
