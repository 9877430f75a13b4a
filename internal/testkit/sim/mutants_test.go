package sim_test

import (
	"bytes"
	"encoding/json"
	"flag"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
)

var mutants = flag.Bool("mutants", false, "check that the world simulation catches bugs put in on purpose")

// TestSimulationCatchesBugs compiles the simulation with one line broken at a time, through an overlay that leaves the tree alone.
func TestSimulationCatchesBugs(t *testing.T) {
	if !*mutants {
		t.Skip("compiles the module once per bug; make soak runs it")
	}
	for _, m := range []struct{ name, file, right, wrong string }{
		{"repair: sent counts as arrived", "sync/acks.go", "l.complete |= 1", "l.complete, w.base = l.complete|1, tick"},
		{"repair: an ack counts before its enter has arrived", "sync/watcher.go", "g.ripe = g.young &^ g.unconfirmed", "g.ripe = g.young"},
		{"handles: a slot is reused before its leave is acknowledged", "sync/watcher.go", "rows[i] = 0", "rows[i] = 0; w.groups[index].taken &^= 1 << i"},
		{"resume: messages on their way are not sent again", "room/replay.go", "q.drop(int(received - q.dropped))", "q.drop(q.sent)"},
		{"resume: commands on their way are not sent again", "client/control.go", "p.resend(s)", "s.ackCommands(s.lastCommand)"},
		{"order: a command goes without its move", "client/commands.go", "p.sendMoves(s, s.moment())", ""},
		{"order: a command does not wait for its inputs", "client/moves.go", "inputs = append(inputs, in)", "_ = in"},
		{"walking: a wall overrules the client", "room/movement.go", "p.addShift(reason, shift{By: by, Held: by})", "_ = by; p.overrule(reason)"},
		{"walking: speed goes by room time", "room/pace.go", "now = p.link.Now()", "_ = now"},
		{"crowd: a block is sent whole to those who see a part", "sync/crowd.go", "if mask == b.shown {", "if mask != 0 {"},
		{"crowd: who is hidden from one player is in it", "room/crowd.go", "if v == Hidden {", "if v == Everywhere {"},
		{"crowd: who is hidden from all is in it", "room/crowd.go", " || e.visibility == Hidden {", " {"},
		{"crowd: the last blocks never have their turn", "sync/crowd.go", "turn < c.turns;", "turn < max(1, c.turns-1);"},
		{"crowd: an entity in view stays in it", "client/crowd.go", "inView[e.mark.Slot] = true", "_ = e"},
		{"slow readers: a message overtakes changes", "room/deferred.go", "size, oldest, r.tick", "size, math.MaxUint64, r.tick"},
		{"slow readers: a later change of a prop is forgotten", "room/deferred.go", "if !slices.Contains(c.keys, key) {", "if slices.Equal(c.keys, nil) {"},
		{"relations: one who leaves keeps what it owns", "room/relations.go", "_ = owned.SetOwner(nil)", "_ = owned"},
		{"relations: a live move forgets offsets", "room/relations.go", "e.setOffset(s.Offset)", ""},
		{"relations: a child is not stated again when its parent enters", "room/relations.go", "frame = p.appendRelation(frame, child)", "_ = child"},
	} {
		t.Run(m.name, func(t *testing.T) {
			must := func(err error) {
				if err != nil {
					t.Fatal(err)
				}
			}
			original, err := filepath.Abs(filepath.Join("..", "..", "..", m.file))
			must(err)
			source, err := os.ReadFile(original)
			must(err)
			if bytes.Count(source, []byte(m.right)) != 1 {
				t.Fatalf("%s does not have %q exactly once", m.file, m.right)
			}
			dir := t.TempDir()
			broken, overlay := filepath.Join(dir, "broken.go"), filepath.Join(dir, "overlay.json")
			must(os.WriteFile(broken, bytes.Replace(source, []byte(m.right), []byte(m.wrong), 1), 0o600))
			replace, err := json.Marshal(map[string]any{"Replace": map[string]string{original: broken}})
			must(err)
			must(os.WriteFile(overlay, replace, 0o600))
			// Some of the bugs show in only one run of several hundred.
			arguments := []string{"test", "-vet=off", "-overlay", overlay, "-run", "World|Relations", "-failfast", ".", "-seeds", "3000"}
			out, err := exec.CommandContext(t.Context(), "go", arguments...).CombinedOutput()
			if err == nil || !bytes.Contains(out, []byte("replay with:")) {
				t.Fatalf("the bug was not caught:\n%s", out)
			}
			t.Logf("caught:\n%.400s", out)
		})
	}
}
