package config

import (
	"reflect"

	"go.yaml.in/yaml/v3"

	"github.com/vicinity-runtime/vicinity/room"
)

// who decodes a word, or the claims that a token must have.
func (d *decoder) who(n *yaml.Node, path []string, who *room.Who) error {
	const want = "anyone, signed_in, host, nobody, or claims like {role: vip}"
	if n.Kind != yaml.MappingNode {
		for _, rule := range []room.Who{room.Anyone(), room.SignedIn(), room.HostOnly(), room.Nobody()} {
			if n.Kind == yaml.ScalarNode && n.Value == rule.String() {
				*who = rule
				return nil
			}
		}
		return d.mismatch(n, path, want)
	}
	entries, err := d.entries(n, path, 0)
	if err != nil {
		return err
	}
	if len(entries) == 0 {
		return d.fail(n, path, "has no claims, and must be %s", want)
	}
	claims := map[string]string{}
	for _, e := range entries {
		value, err := d.resolve(e.value, path)
		if err != nil {
			return err
		}
		if value.Kind != yaml.ScalarNode || isNull(value) {
			return d.mismatch(value, child(path, e.name), "the one value that the claim must have or contain")
		}
		claims[e.name] = value.Value
	}
	*who = room.HasClaims(claims)
	return nil
}

// encodeWho writes null for a rule that is unset.
func encodeWho(who room.Who) *yaml.Node {
	if who.IsZero() {
		return literal("null")
	}
	if who.Claims() == nil {
		return literal(who.String())
	}
	n := encodeNamed(reflect.ValueOf(who.Claims()))
	n.Style = yaml.FlowStyle
	return n
}
