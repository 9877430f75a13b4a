package config

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/vicinity-runtime/vicinity/room"
)

// Error is a mistake in the config.
type Error struct {
	// Place is a file and line, a variable or a flag. It is empty for a default.
	Place   string
	Key     []string
	Problem string
}

func (e *Error) Error() string {
	key := slices.Clone(e.Key)
	for i, name := range key {
		if name == "" || len(name) > maxShown || strings.ContainsFunc(name, func(r rune) bool { return !unicode.IsPrint(r) }) {
			key[i] = quote(name)
		}
	}
	parts := []string{e.Place, strings.Join(key, "."), e.Problem}
	return strings.Join(slices.DeleteFunc(parts, func(part string) bool { return part == "" }), ": ")
}

// maxShown bounds the characters of the user's text that an error repeats.
const maxShown = 64

func quote(text string) string {
	if runes := []rune(text); len(runes) > maxShown {
		text = string(runes[:maxShown]) + "…"
	}
	return strconv.Quote(text)
}

func pathKey(path []string) string { return strings.Join(path, "\x00") }

// Locate turns an error about the setting at key, or a *room.ConfigError keyed from there, into an *Error
// that says where the setting was made. One left at its default is blamed on the section around it.
func (c *Config) Locate(err error, key ...string) error {
	e, ok := errors.AsType[*room.ConfigError](under(err, key...))
	if !ok {
		return nil
	}
	located := &Error{Place: c.File, Key: e.Key, Problem: e.Problem}
	for n := len(e.Key); n > 0; n-- {
		if place, ok := c.places[pathKey(e.Key[:n])]; ok {
			located.Place = place
			break
		}
	}
	if _, named := c.places[pathKey(e.Key)]; !named && len(e.Key) == 4 && e.Key[2] == "spawn" {
		located.Key = e.Key[:3]
	}
	return located
}

// MisspeltRooms warns of each plain room type that looks meant for one of the Go types that have no settings.
func (c *Config) MisspeltRooms(coded []string) (warnings []string) {
	unset := slices.DeleteFunc(slices.Clone(coded), func(name string) bool {
		_, set := c.Rooms[name]
		return set
	})
	for _, name := range slices.Sorted(maps.Keys(c.Rooms)) {
		if meant := nearest(name, unset); meant != "" && !slices.Contains(coded, name) {
			warnings = append(warnings, fmt.Sprintf("rooms.%s has no Go code, and %s has no settings; did you mean rooms.%[2]s?", name, meant))
		}
	}
	return warnings
}

// nearest returns the name that a mistyped one most likely meant, or "".
func nearest(typed string, names []string) string {
	squash := strings.NewReplacer("_", "", "-", "", " ", "")
	typed = squash.Replace(strings.ToLower(typed))
	best, least := "", min(1+len(typed)/5, 2)+1
	for _, name := range names {
		if d := distance(typed, squash.Replace(strings.ToLower(name))); d < least {
			best, least = name, d
		}
	}
	return best
}

// distance counts the insertions, deletions, changes and swaps of neighbours that turn a into b.
func distance(a, b string) int {
	before, above, row := make([]int, len(b)+1), make([]int, len(b)+1), make([]int, len(b)+1)
	for j := range row {
		row[j] = j
	}
	for i := range len(a) {
		before, above, row = above, row, before
		row[0] = i + 1
		for j := range len(b) {
			row[j+1] = min(above[j+1], row[j], above[j]) + 1
			if a[i] == b[j] {
				row[j+1] = above[j]
			} else if i > 0 && j > 0 && a[i] == b[j-1] && a[i-1] == b[j] {
				row[j+1] = min(row[j+1], before[j-1]+1)
			}
		}
	}
	return row[len(b)]
}
