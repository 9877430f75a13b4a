package api_test

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"go.yaml.in/yaml/v3"
)

// optionalSections turns on the sections whose keys check prints only when they are set. It takes the path of a map.
const optionalSections = `
channels: {NAME: {}}
rooms:
  plaza:
    plane: xy
    map: %q
    voice: {radius: 15}
    objects: {KIND: {take: anyone}}
    zones: {NAME: {min: [0, 0], max: [9, 9], stage: true}}
`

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

	var walk func(key string, v any)
	walk = func(key string, v any) {
		now = append(now, key)
		section, _ := v.(map[string]any)
		for name, inner := range section {
			walk(key+"."+name, inner)
		}
	}
	full := filepath.Join(t.TempDir(), "config.yaml")
	town, err := filepath.Abs("../internal/tools/scaffold/vite/courtyard.tmj")
	must(t, err)
	must(t, os.WriteFile(full, fmt.Appendf(nil, optionalSections, town), 0o600))
	for _, printed := range []string{output(t, vicinity, "check"), output(t, vicinity, "check", "--config", full)} {
		var settings any
		must(t, yaml.Unmarshal([]byte(printed), &settings))
		walk("config", settings)
	}
	hold(t, "command.txt", now)
}
