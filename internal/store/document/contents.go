package document

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
)

// Contents is all that could be read of a store or a backup, and what is wrong with it.
type Contents struct {
	// Snapshot has a value for each damaged key too, so that no store which is filled from it takes that key for a new one.
	Snapshot Snapshot

	damaged  map[string]error
	problems []error
	// inherited is the problems of the store of which this is a backup.
	inherited []error
}

// NewContents returns Contents with no key.
func NewContents() *Contents { return &Contents{Snapshot: Snapshot{}, damaged: map[string]error{}} }

// lostValue stands for a value of which nothing is left. Like any damage, it fails the checksum of its document.
const lostValue = "lost to damage\n"

// AddDamaged notes a key that the store cannot read back, with what is left of its value.
func (c *Contents) AddDamaged(key string, remains []byte, cause error) {
	if len(remains) == 0 {
		remains = []byte(lostValue)
	}
	c.Snapshot[key] = remains
	c.damaged[key] = cause
}

// AddProblem notes damage that cannot be pinned to a key.
func (c *Contents) AddProblem(problem error) { c.problems = append(c.problems, problem) }

// Faithful reports whether the Snapshot is just what was once written. A document may have been damaged before that.
func (c *Contents) Faithful() bool { return len(c.damaged) == 0 && len(c.problems) == 0 }

// Problems checks every room and record with its chunks, and returns all that is wrong, by name where that is known.
func (c *Contents) Problems() []error {
	problems := slices.Concat(c.inherited, c.problems)
	if _, found := c.Snapshot[restoringKey]; found {
		problems = append(problems, errUnfinished)
	}
	kv := &Memory{values: map[string]storedValue{}}
	for key, value := range c.Snapshot {
		kv.values[key] = storedValue{value, 1}
	}
	for _, key := range slices.Sorted(maps.Keys(c.Snapshot)) {
		if cause := c.damaged[key]; cause != nil {
			problems = append(problems, readError(c.nameOf(key), cause))
		} else if err := checkDocument(kv, key); err != nil {
			if refusal, ok := errors.AsType[*Refusal](err); ok {
				refusal.Name = c.nameOf(key)
			}
			problems = append(problems, err)
		}
	}
	return problems
}

func checkDocument(kv *Memory, key string) error {
	if key != BansKey && key != RestartKey && !strings.HasPrefix(key, RoomPrefix) && !strings.HasPrefix(key, PlayerPrefix) && !strings.HasPrefix(key, ParcelPrefix) {
		return nil
	}
	doc, err := Read[struct{}](context.Background(), kv, key, key)
	if err != nil {
		return err
	}
	_, err = doc.Body(context.Background())
	return err
}

// nameOf names a key by the id in its document, however damaged the rest is. The key is the hash of that id, and so proves it.
func (c *Contents) nameOf(key string) string {
	if rest, isChunk := strings.CutPrefix(key, chunkPrefix); isChunk {
		if parts := strings.Split(rest, "."); len(parts) > 2 {
			return "a chunk of " + c.nameOf(strings.Join(parts[:len(parts)-2], "."))
		}
	}
	_, fromID, _ := bytes.Cut(c.Snapshot[key], []byte(`"id":`))
	var id string
	if json.NewDecoder(bytes.NewReader(fromID)).Decode(&id) == nil {
		switch key {
		case KeyOf(RoomPrefix, id):
			return nameOfRoom(id)
		case KeyOf(PlayerPrefix, id):
			return nameOfPlayer(id)
		}
	}
	return nameOfKey(key)
}

// Summary counts the rooms and records.
func (c *Contents) Summary() string {
	rooms, records := 0, 0
	for key := range c.Snapshot {
		switch {
		case strings.HasPrefix(key, RoomPrefix):
			rooms++
		case strings.HasPrefix(key, PlayerPrefix):
			records++
		}
	}
	return fmt.Sprintf("Rooms: %d. Records: %d.", rooms, records)
}

// Describe puts problems on a line each, up to a limit.
func Describe(problems []error, limit int) string {
	var lines []string
	for _, problem := range problems[:min(len(problems), limit)] {
		lines = append(lines, "  "+problem.Error())
	}
	if len(problems) > limit {
		lines = append(lines, fmt.Sprintf("  and %d more, which the command verify lists", len(problems)-limit))
	}
	return strings.Join(lines, "\n")
}
