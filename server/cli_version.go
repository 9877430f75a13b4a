package server

import (
	"cmp"
	"fmt"
	"runtime"
	"runtime/debug"

	"github.com/vicinity-runtime/vicinity/internal/wire"
)

const modulePath = "github.com/vicinity-runtime/vicinity"

type versionCommand struct{}

func (versionCommand) Run(in *invocation) error {
	info, ok := debug.ReadBuildInfo()
	if !ok {
		info = &debug.BuildInfo{}
	}
	_, err := fmt.Fprintf(in.stdout, "vicinity %s (protocol %d, %s, %s/%s)\n",
		versionIn(info), wire.Version, runtime.Version(), runtime.GOOS, runtime.GOARCH)
	return err
}

// versionIn finds Vicinity's version, which the go command takes from a tag or a commit, in its own binary or a game's.
func versionIn(info *debug.BuildInfo) string {
	const unknown = "(devel)"
	for _, m := range append(info.Deps, &info.Main) {
		if m.Path == modulePath {
			return cmp.Or(cmp.Or(m.Replace, m).Version, unknown)
		}
	}
	return unknown
}
