package dev

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
)

func isGoCode(path string) bool {
	name := filepath.Base(path)
	// The go command ignores the same names. They include the lock files of editors.
	return strings.HasSuffix(name, ".go") && !strings.HasSuffix(name, "_test.go") && !strings.ContainsAny(name[:1], "._")
}

// goPackage returns the game's Go package, or "" if it has none. Go code may be added to a game while it runs.
func (s *supervisor) goPackage() string {
	files, _ := filepath.Glob("*.go") // The pattern is sound.
	if slices.ContainsFunc(files, isGoCode) {
		return cmp.Or(s.Main, ".")
	}
	return s.Main
}

// build returns the program that runs the game.
func (s *supervisor) build(ctx context.Context) (program string, err error) {
	pkg := s.goPackage()
	if pkg == "" {
		return os.Executable()
	}
	folder, err := filepath.Abs(Folder)
	if err != nil {
		return "", err
	}
	// A build that is cut short leaves its files behind.
	scratch := filepath.Join(folder, "tmp")
	if err := os.MkdirAll(scratch, 0o777); err != nil {
		return "", err
	}
	defer os.RemoveAll(scratch)

	// Windows needs the .exe. Without debugging tables, which a stack trace does not need, linking is quicker.
	program = filepath.Join(folder, "game.exe")
	cmd := s.goCommand(ctx, "build", "-buildvcs=false", "-ldflags=-w", "-o", program, "--", pkg)
	cmd.Env = append(cmd.Env, "GOTMPDIR="+scratch)
	if output, err := cmd.CombinedOutput(); err != nil {
		return "", errors.New(cmp.Or(strings.TrimSpace(string(output)), err.Error()))
	}
	return program, nil
}

func (s *supervisor) goCommand(ctx context.Context, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, "go", args...)
	cmd.Env = slices.Clone(s.Environ)
	startInOwnGroup(cmd)
	cmd.Cancel = func() error { return killGroup(cmd.Process) }
	return cmd
}

// watchPackages finds the game's own packages, which may lie outside its folder, and the files that they embed.
func (s *supervisor) watchPackages(ctx context.Context) {
	pkg := s.goPackage()
	if pkg == "" {
		return
	}
	output, err := s.goCommand(ctx, "list", "-e", "-deps", "-buildvcs=false", "-json=Dir,EmbedPatterns,Module", "--", pkg).Output()
	if err != nil {
		return // The build has said what is wrong.
	}
	s.sources.embedded = nil
	for packages := json.NewDecoder(bytes.NewReader(output)); packages.More(); {
		var p struct {
			Dir           string
			EmbedPatterns []string
			Module        struct {
				Main bool
				Dir  string
			}
		}
		if packages.Decode(&p) != nil {
			return
		}
		if !p.Module.Main {
			continue
		}
		s.watcher.add(p.Dir)
		s.watcher.add(p.Module.Dir)
		for _, pattern := range p.EmbedPatterns {
			s.sources.embedded = append(s.sources.embedded, embedding{realPath(p.Dir), strings.TrimPrefix(pattern, "all:")})
		}
	}
}
