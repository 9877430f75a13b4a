package api_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

// TestSDKKeepsItsRecord records each line of the public declarations after the lines that enclose it.
func TestSDKKeepsItsRecord(t *testing.T) {
	const tsc = "node_modules/typescript/bin/tsc"
	if _, err := os.Stat("../" + tsc); err != nil && os.Getenv("CI") == "" {
		t.Skip("TypeScript is not installed: run make setup")
	}
	dir := t.TempDir()
	output(t, "node", tsc, "-p", "client/js/tsconfig.json", "--outDir", dir, "--removeComments")
	var now []string
	for _, name := range []string{"vicinity", "client", "room", "entity", "crowd", "errors", "status", "types", "voice", "walls"} {
		data, err := os.ReadFile(filepath.Join(dir, name+".d.ts"))
		must(t, err)
		var around []string
		for _, line := range lines(string(data)) {
			text := strings.TrimLeft(line, " ")
			around = append(around[:min(len(around), (len(line)-len(text))/4)], text)
			// A page makes errors and status bars. Only the SDK makes a client, a room or an entity.
			madeByPages := name == "errors" || name == "status"
			internal := len(around) > 1 && (around[1] == "#private;" || !madeByPages && strings.HasPrefix(around[1], "constructor("))
			if !internal && !strings.HasPrefix(text, "import ") && strings.Trim(text, "};") != "" {
				now = append(now, name+": "+strings.Join(around, " "))
			}
		}
	}
	hold(t, "sdk.txt", now)
}
