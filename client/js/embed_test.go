package js

import (
	"io/fs"
	"regexp"
	"testing"
)

func TestFilesHoldsEveryImportedModuleAndNothingElse(t *testing.T) {
	imports := regexp.MustCompile(`from "\./([^"]+)"`)
	reached := map[string]bool{}
	var visit func(name string)
	visit = func(name string) {
		if reached[name] {
			return
		}
		reached[name] = true
		source, err := fs.ReadFile(Files, name)
		if err != nil {
			t.Error(err)
		}
		for _, match := range imports.FindAllSubmatch(source, -1) {
			visit(string(match[1]))
		}
	}
	visit("vicinity.js")
	visit("status.js")
	visit("voice-open.js")

	entries, err := fs.ReadDir(Files, ".")
	if err != nil {
		t.Fatal(err)
	}
	for _, entry := range entries {
		if !reached[entry.Name()] {
			t.Errorf("%s is served, but nothing imports it", entry.Name())
		}
	}
}
