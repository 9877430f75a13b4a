package room

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/vicinity-runtime/vicinity/internal/unexported"
)

// checkNeedsNoRules keeps a room type that has no Go rules from opening a room that a game's rules have saved. The room
// would otherwise save an empty state over the game's, and use up its timers with no handler to run.
func (r *Room) checkNeedsNoRules(s *saved) error {
	if _, plain := r.state.(*unexported.NoRules); !plain {
		return nil
	}
	found := s.workOfRules()
	if found == "" {
		return nil
	}
	return fmt.Errorf("it holds %s of a game's Go rules, and this server has none for room type %s; run the game's own binary "+
		"or, to drop the rules on purpose, delete the room or give the server an empty room.Type of that name", found, r.typeName)
}

// workOfRules names something in the room that only a game's Go code can have put there, or returns "".
// Players' records do not count: every room keeps the parts of a record that it does not know.
func (s *saved) workOfRules() string {
	switch {
	case s.Version > 0, !isEmptyState(s.State) && !s.isFirstReleaseDemo():
		return "the state"
	case len(s.Timers) > 0:
		return "timers"
	case len(s.Events)+len(s.Awaiting)+len(s.Calls)+len(s.Following) > 0:
		return "events"
	}
	for _, name := range slices.Sorted(maps.Keys(s.Modules)) {
		if !strings.HasPrefix(name, builtinMark) && !isEmptyState(s.Modules[name].State) {
			return "the module " + name
		}
	}
	return ""
}

func isEmptyState(state json.RawMessage) bool { return string(state) == "{}" }

// isFirstReleaseDemo recognises the state that the first release's stock server saved in its plaza. That room has no game's
// binary to go back to, and becomes a plain room as soon as the config names a page of its own.
func (s *saved) isFirstReleaseDemo() bool {
	var fields map[string]json.RawMessage
	if s.Type != "plaza" || json.Unmarshal(s.State, &fields) != nil {
		return false
	}
	return len(fields) == 2 && fields["Centre"] != nil && fields["Walkers"] != nil
}
