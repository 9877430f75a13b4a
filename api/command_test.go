package api_test

import (
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"go.yaml.in/yaml/v3"
)

func TestCommandsFlagsAndConfigKeysKeepTheirRecord(t *testing.T) {
	vicinity := filepath.Join(t.TempDir(), "vicinity.exe")
	output(t, "go", "build", "-o", vicinity, "./cmd/vicinity")

	var now []string
	_, commands, _ := strings.Cut(output(t, vicinity, "--help"), "Commands:")
	for _, command := range regexp.MustCompile(`(?m)^  ([a-z]+)`).FindAllStringSubmatch(commands, -1) {
		for _, flag := range regexp.MustCompile(`(?m)^ {2,6}(?:-\w, )?(--[a-z-]+)`).FindAllStringSubmatch(output(t, vicinity, command[1], "--help"), -1) {
			now = append(now, "vicinity "+command[1]+" "+flag[1])
		}
	}

	var settings any
	must(t, yaml.Unmarshal([]byte(output(t, vicinity, "check")), &settings))
	var walk func(key string, v any)
	walk = func(key string, v any) {
		now = append(now, key)
		section, _ := v.(map[string]any)
		for name, inner := range section {
			walk(key+"."+name, inner)
		}
	}
	walk("config", settings)
	hold(t, "command.txt", now)
}
