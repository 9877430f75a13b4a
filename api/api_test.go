// Package api_test holds the public surface to its record: the text files here, one promise to a line.
package api_test

import (
	"errors"
	"flag"
	"io/fs"
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"
)

var record = flag.Bool("record", false, "add what is new to the record; nothing is ever taken out")

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// output runs a command at the root of the repository.
func output(t *testing.T, name string, args ...string) string {
	t.Helper()
	cmd := exec.CommandContext(t.Context(), name, args...)
	var stderr strings.Builder
	cmd.Dir, cmd.Stderr = "..", &stderr
	out, err := cmd.Output()
	if err != nil {
		t.Fatalf("%s %v: %v\n%s%s", name, args, err, out, &stderr)
	}
	return string(out)
}

func lines(text string) []string {
	return strings.FieldsFunc(text, func(c rune) bool { return c == '\n' || c == '\r' })
}

func without(all, some []string) []string {
	return slices.DeleteFunc(slices.Clone(all), func(line string) bool { return slices.Contains(some, line) })
}

func hold(t *testing.T, file string, now []string) {
	t.Helper()
	data, err := os.ReadFile(file)
	if !*record || !errors.Is(err, fs.ErrNotExist) {
		must(t, err)
	}
	recorded := lines(string(data))
	if gone := without(recorded, now); len(gone) > 0 {
		t.Errorf("incompatible change: these lines of api/%s no longer hold:\n%s", file, strings.Join(gone, "\n"))
	}
	switch added := without(now, recorded); {
	case *record:
		all := slices.Compact(slices.Sorted(slices.Values(append(recorded, added...))))
		must(t, os.WriteFile(file, []byte(strings.Join(all, "\n")+"\n"), 0o600))
	case len(added) > 0:
		t.Errorf("these are new, and would have to be kept for good. Unexport them, or run `make api`:\n%s", strings.Join(added, "\n"))
	}
}
