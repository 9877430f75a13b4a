package dev

import (
	"path/filepath"
	"testing"
)

func TestOnlyWhatAServerIsMadeFromRestartsIt(t *testing.T) {
	root := t.TempDir()
	s := sources{
		settings: []string{"config.yaml", "town.tmj"},
		static:   filepath.Join(root, "public"),
		embedded: []embedding{{root, "public"}, {root, "quests"}, {filepath.Join(root, "items"), "*.json"}},
	}
	for name, restarts := range map[string]bool{
		"main.go": true, "items/items.go": true, "go.mod": true, "config.yaml": true,
		"public/town.tmj": true, "quests/act1/new.txt": true, "items/swords.json": true,

		"main_test.go": false, ".#main.go": false, "main.go~": false, "config.yaml~": false, "quests/.new.txt.swp": false,
		"public/main.js": false, "README.md": false, "swords.json": false, "items/notes.txt": false,
	} {
		if s.needRestart(filepath.Join(root, name)) != restarts {
			t.Errorf("whether %s restarts the server should be %v", name, restarts)
		}
	}
}
