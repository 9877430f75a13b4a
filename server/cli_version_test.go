package server

import (
	"runtime/debug"
	"strings"
	"testing"
)

func TestVersionIsVicinitysOwnInAnyProgram(t *testing.T) {
	game := debug.Module{Path: "game", Version: "v9.0.0"}
	for want, info := range map[string]*debug.BuildInfo{
		"v1.2.3":  {Main: debug.Module{Path: modulePath, Version: "v1.2.3"}},
		"v1.0.0":  {Main: game, Deps: []*debug.Module{{Path: modulePath, Version: "v1.0.0"}}},
		"(devel)": {Main: game, Deps: []*debug.Module{{Path: modulePath, Version: "v0.0.0", Replace: &debug.Module{Path: "../v"}}}},
	} {
		if got := versionIn(info); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
	if exit, out, _ := command(t, Game{}, nil, "version"); exit != 0 || !strings.Contains(out, "(protocol 1, go") {
		t.Errorf("exit %d: %s", exit, out)
	}
}
