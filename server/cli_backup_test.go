package server

import (
	"bytes"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/rs/zerolog"

	"github.com/vicinity-runtime/vicinity/internal/config"
	"github.com/vicinity-runtime/vicinity/internal/store"
)

func TestDamageIsNamedAndReplacesNoBackup(t *testing.T) {
	fixture, err := filepath.Abs("../internal/store/testdata/world-1.backup")
	if err != nil {
		t.Fatal(err)
	}
	t.Chdir(t.TempDir())
	expect := func(dir string, wantExit int, want string, args ...string) {
		t.Helper()
		exit, stdout, stderr := command(t, Game{}, []string{"VICINITY_STORE_DIR=" + dir}, args...)
		if exit != wantExit || !strings.Contains(stdout+stderr, want) {
			t.Fatalf("%v exits with %d and prints %s%s\nwant %d and %q", args, exit, stdout, stderr, wantExit, want)
		}
	}
	read := func(path string) []byte {
		data, err := os.ReadFile(path)
		if err != nil {
			t.Fatal(err)
		}
		return data
	}
	write := func(path string, data []byte) {
		if err := os.WriteFile(path, data, 0o600); err != nil {
			t.Fatal(err)
		}
	}

	expect("data", 1, "there is no saved world", "verify")
	expect("data", 0, "Restored", "restore", fixture)
	expect("data", 0, "Rooms: 1. Records: 2.", "verify")
	expect("data", 0, "Wrote", "backup", "good")
	expect("data", 0, "No damage in good", "verify", "good")
	if !bytes.Equal(read("good"), read(fixture)) {
		t.Fatal("the backup differs from what was restored")
	}

	const bob = `the record of player "bob" is damaged`
	write("data/world.db", bytes.Replace(read("data/world.db"), []byte(`"player":"bob"`), []byte(`"player":"rob"`), 1))
	expect("data", 1, bob, "verify")
	expect("data", 1, bob, "backup", "good")
	if !bytes.Equal(read("good"), read(fixture)) {
		t.Fatal("the good backup was replaced")
	}
	expect("data", 1, bob, "verify", "good.damaged")
	expect("salvaged", 0, bob, "restore", "good.damaged")
	expect("salvaged", 1, bob, "verify")

	// Lost writes leave no damaged key behind.
	expect("short", 0, "Restored", "restore", fixture)
	write("short/last-write", []byte("ffff\n"))
	expect("short", 1, "has lost its last", "backup", "short.backup")
	expect("short", 1, "had lost data", "verify", "short.backup.damaged")
	expect("rest", 0, "had lost data", "restore", "short.backup.damaged")

	write("cut", read("good")[:len(read("good"))-100])
	expect("data", 1, "cut short", "verify", "cut")
	expect("other", 1, "nothing was restored", "restore", "cut")
}

func TestWorldThatHasSavedNothingReplacesNoBackupAndCanBeRestoredInto(t *testing.T) {
	good, err := os.ReadFile("../internal/store/testdata/world-1.backup")
	succeed(t, err)
	t.Chdir(t.TempDir())
	succeed(t, os.WriteFile("good", good, 0o600))
	succeed(t, os.WriteFile("config.yaml", []byte("rooms: {town: {persistent: true}}"), 0o600))
	s, err := Start(Game{}, Options{Config: "config.yaml", Listen: "127.0.0.1:0", Log: io.Discard})
	succeed(t, err)
	succeed(t, s.stop())

	if exit, stdout, stderr := command(t, Game{}, nil, "backup", "good"); exit != 1 || !strings.Contains(stderr, "the store is empty") {
		t.Fatalf("backup exits with %d and prints %s%s", exit, stdout, stderr)
	}
	for _, args := range [][]string{{"restore", "good"}, {"backup", "again"}} {
		if exit, _, stderr := command(t, Game{}, nil, args...); exit != 0 {
			t.Fatalf("%v exits with %d and prints %s", args, exit, stderr)
		}
	}
	// The empty world's index of open rooms must be gone, or it would pass for that of the restored one.
	again, err := os.ReadFile("again")
	succeed(t, err)
	if !bytes.Equal(again, good) {
		t.Fatal("the store differs from what was restored")
	}
}

func TestRestoreSaysToStopTheServerThatHasTheFolder(t *testing.T) {
	dir := t.TempDir()
	inUse, err := store.Open(t.Context(), config.Store{Dir: dir}, zerolog.Nop())
	succeed(t, err)
	defer inUse.Close()
	exit, _, errs := command(t, Game{}, []string{"VICINITY_STORE_DIR=" + dir}, "restore", "../internal/store/testdata/world-1.backup")
	if exit != 1 || !strings.Contains(errs, "stop the server") {
		t.Errorf("exit %d, %q", exit, errs)
	}
}
