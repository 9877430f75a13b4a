package clustersim

import (
	"bufio"
	"bytes"
	"encoding/json"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

var (
	mutants  = flag.Bool("mutants", false, "check that the cluster simulation catches bugs put in on purpose")
	coverage = flag.Bool("coverage", false, "check how much of the ownership, record and move code the cluster simulation reaches")
)

const module = "github.com/vicinity-runtime/vicinity/"

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// simulateApart runs as many seeds as CI does, in a build with other flags.
func simulateApart(t *testing.T, flags ...string) ([]byte, error) {
	args := slices.Concat([]string{"test", "-vet=off", "-count=1"}, flags, []string{"-run", "Invariants", ".", "-seeds", "200"})
	return exec.CommandContext(t.Context(), "go", args...).CombinedOutput()
}

// TestSimulationCatchesBugs compiles the simulation with one line broken at a time, through an overlay that leaves the tree alone.
func TestSimulationCatchesBugs(t *testing.T) {
	if !*mutants {
		t.Skip("compiles the module once per bug; make soak runs it")
	}
	for _, m := range []struct{ name, file, right, wrong string }{
		{
			"fencing: a former owner takes the new owner's write for its own", "ownership.go",
			"case latest.Head.Node == r.head.Node && latest.Head.Epoch == r.head.Epoch:", "case latest.Revision() != 0:",
		},
		{
			"lost reply: an edit that may have been made is made again", "records.go",
			`return room.Errorf(wire.RoomUnavailable, "%v", err)`, "return classify(err)",
		},
		{
			"lost reply: a write with no answer counts as done", "ownership.go",
			"r.noteWrite(err)\n\treturn err", "r.noteWrite(err)\n\treturn nil",
		},
		{
			"repeats: a feed takes a message that it has seen", "../messaging/outbox.go",
			"if f.Seen.covers(number) {", "if false {",
		},
		{
			"handover: a feed misses what its channels said while it was on its way", "../messaging/channels.go",
			"awaited.hear(c.name, p)", "_ = awaited",
		},
		{
			"release: a record leaves its room without a checkpoint", "records.go",
			"if err := r.forceSave(ctx); err != nil || departed {", "if err := error(nil); departed && false {",
		},
		{
			"release: a record is written back after it has gone to another room", "records.go",
			"case doc.Head.Holder != c.Room || doc.Head.Generation != c.Generation:", "case doc.Head.Holder == \"\":",
		},
		{
			"repeats: a room takes a parcel that it has a receipt for", "receive.go",
			"they cannot be claimed.\n\t\tif len(r.mail.Receipts) > 0 {", "they cannot be claimed.\n\t\tif false {",
		},
		{
			"repeats: a record's receipts are dropped unsettled", "receive.go",
			"doc.Head.Receipts, err = s.settleAll(ctx, doc.Head.Receipts)", "doc.Head.Receipts = nil",
		},
		{
			"deletion: a room is erased with its mail", "deletion.go",
			"if err := s.settleMail(ctx, &mail); err != nil {", "if _ = mail; false {",
		},
	} {
		t.Run(m.name, func(t *testing.T) {
			original, err := filepath.Abs(filepath.Join("..", "..", "persist", m.file))
			must(t, err)
			source, err := os.ReadFile(original)
			must(t, err)
			if bytes.Count(source, []byte(m.right)) != 1 {
				t.Fatalf("%s does not have %q exactly once", m.file, m.right)
			}
			dir := t.TempDir()
			broken, overlay := filepath.Join(dir, "broken.go"), filepath.Join(dir, "overlay.json")
			must(t, os.WriteFile(broken, bytes.Replace(source, []byte(m.right), []byte(m.wrong), 1), 0o600))
			replace, err := json.Marshal(map[string]any{"Replace": map[string]string{original: broken}})
			must(t, err)
			must(t, os.WriteFile(overlay, replace, 0o600))
			out, err := simulateApart(t, "-overlay", overlay)
			if err == nil || !bytes.Contains(out, []byte("replay with:")) {
				t.Fatalf("the bug was not caught:\n%s", out)
			}
			t.Logf("caught:\n%.600s", out)
		})
	}
}

func TestSimulationReachesTheCode(t *testing.T) {
	if !*coverage {
		t.Skip("runs the simulation again with counters; make soak runs it")
	}
	profile := filepath.Join(t.TempDir(), "profile")
	if out, err := simulateApart(t, "-coverprofile", profile, "-coverpkg", module+"internal/persist,"+module+"internal/cluster"); err != nil {
		t.Fatalf("%v:\n%s", err, out)
	}
	data, err := os.ReadFile(profile)
	must(t, err)
	for part, files := range map[string][]string{
		"ownership": {"persist/ownership.go", "persist/checkpoint.go", "persist/closing.go"},
		"records":   {"persist/records.go"},
		"moves":     {"persist/move.go", "cluster/move.go"},
	} {
		reached, all := 0, 0
		for lines := bufio.NewScanner(bytes.NewReader(data)); lines.Scan(); {
			// A line is FILE:RANGE STATEMENTS RUNS.
			file, rest, _ := strings.Cut(strings.TrimPrefix(lines.Text(), module+"internal/"), ":")
			if !slices.Contains(files, file) {
				continue
			}
			var span string
			var statements, runs int
			_, err := fmt.Sscan(rest, &span, &statements, &runs)
			must(t, err)
			all += statements
			reached += statements * min(runs, 1)
		}
		t.Logf("%s: %d of %d statements", part, reached, all)
		if all == 0 || 10*reached < 9*all {
			t.Errorf("the simulation reaches under 90%% of the %s code", part)
		}
	}
}
