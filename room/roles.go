package room

import (
	"maps"
	"slices"
	"strings"
)

// maxNamedRules is how many entries each of room_props, messages, claim_props and saved_props may have.
const maxNamedRules = 256

// validateRoles checks the keys that say who may do what. Built-in modules carry them out.
func (cfg Config) validateRoles(c *checker) {
	names := func(key string, names []string) {
		c.need(len(names) <= maxNamedRules, []string{key}, "has %d entries, and the limit is %d", len(names), maxNamedRules)
		for _, name := range names {
			c.name(name, key)
		}
	}
	rules := func(key string, byName map[string]Who) {
		sorted := slices.Sorted(maps.Keys(byName))
		names(key, sorted)
		for _, name := range sorted {
			c.need(!strings.Contains(name, "*"), []string{key, name}, "is a pattern, and must be one name")
			c.need(!byName[name].IsZero(), []string{key, name}, "must say who: anyone, signed_in, host, nobody, or claims like {role: vip}")
		}
	}
	c.need(cfg.Admit.word != HostOnly().word, []string{"admit"}, "cannot be host, since nobody is the host before joining")
	rules("room_props", cfg.RoomProps)
	rules("messages", cfg.Messages)
	names("claim_props", cfg.ClaimProps)
	names("saved_props", cfg.SavedProps)
	for _, key := range cfg.ClaimProps {
		c.need(!slices.Contains(cfg.ClientProps, key), []string{"claim_props"}, "%q is in client_props too, so any client could forge it", key)
		c.need(!slices.Contains(cfg.SavedProps, key), []string{"claim_props"}, "%q is in saved_props too, so it would outlast the claim", key)
	}
	c.need(cfg.Persistent || len(cfg.SavedProps) == 0, []string{"saved_props"}, "needs persistent: true")
}
