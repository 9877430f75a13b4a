package room

import (
	"bytes"
	"encoding/json"
	"maps"
	"slices"

	"github.com/vicinity-runtime/vicinity/internal/wire"
)

// Props is a set of named JSON values. Clients get it whole at first, and then each change, reliably.
type Props struct {
	room   *Room
	entity *Entity // nil for a room's own
	values map[string]json.RawMessage
	size   int
	// changed lists the keys set or deleted since the last tick.
	changed []string
	// While a tick is sent, patchKeys are those keys and patch is their encoding.
	patchKeys []string
	patch     []byte
	cached    []byte
}

// Set stores a value as JSON; nil deletes the key. It fails if the value cannot
// be encoded, or if the set would go over the props_size limit.
func (p *Props) Set(key string, value any) error {
	data, err := wire.Marshal(value)
	if err == nil {
		err = p.apply(map[string]json.RawMessage{key: data})
	}
	if err != nil {
		return p.room.fault("set prop %.80q: %w", key, err)
	}
	return nil
}

// Get decodes a value, and reports whether there was one that fits.
func (p *Props) Get(key string, into any) bool {
	data, ok := p.values[key]
	return ok && json.Unmarshal(data, into) == nil
}

// SetFromClient applies a patch that a client has sent: all of it, or none. A null value deletes its key.
//
// It refuses a patch with a key that is not in allowed, and one that would take the allowed props together over
// limits.client_props_size. Its error is meant for the client, and is not logged.
func (p *Props) SetFromClient(patch map[string]json.RawMessage, allowed []string) error {
	for _, key := range slices.Sorted(maps.Keys(patch)) {
		if !slices.Contains(allowed, key) {
			return p.room.refuse(wire.NotAllowed, "prop %.80q is not one that clients may set here", key)
		}
	}
	if err := p.room.checkClientProps(allowed, p.values, patch); err != nil {
		return err
	}
	return p.apply(patch)
}

func isNull(value json.RawMessage) bool { return value == nil || string(value) == "null" }

func propSize(key string, value json.RawMessage) int {
	if isNull(value) {
		return 0
	}
	return len(`"":,`) + len(key) + len(value)
}

// check returns the size that the set would have with a patch.
func (p *Props) check(patch map[string]json.RawMessage) (int, error) {
	size := p.size
	for key, value := range patch {
		if !wire.ValidName(key, wire.MaxKey) {
			return 0, problem(wire.BadCommand, "a key must be 1 to %d printable characters", wire.MaxKey)
		}
		if e := p.entity; e != nil && p.values[key] == nil && (e.props.values[key] != nil || e.private.values[key] != nil) {
			return 0, problem(wire.NotAllowed, "%q cannot be both a prop and a private prop", key)
		}
		size += propSize(key, value) - propSize(key, p.values[key])
	}
	if limit := p.room.limits.PropsSize; size > limit && size > p.size {
		return 0, problem(wire.TooLarge, "the props would be %d bytes, and limits.props_size is %d", size, limit)
	}
	return size, nil
}

// apply makes all of the changes or none.
func (p *Props) apply(patch map[string]json.RawMessage) error {
	size, err := p.check(patch)
	if err != nil {
		return err
	}
	p.size = size
	for key, value := range patch {
		if isNull(value) {
			value = nil
		}
		if bytes.Equal(value, p.values[key]) {
			continue
		}
		if p.values == nil {
			p.values = map[string]json.RawMessage{}
		}
		p.values[key] = value
		if value == nil {
			delete(p.values, key)
		}
		p.touch(key)
	}
	return nil
}

func (p *Props) touch(key string) {
	p.cached = nil
	if p == &p.room.metadata {
		p.room.stale = true
		return
	}
	if !slices.Contains(p.changed, key) {
		p.changed = append(p.changed, key)
	}
	if p.entity != nil {
		p.followCrowdProp(key)
		p.entity.propsTouched = true
		p.entity.touch()
	}
}

// whole returns the JSON object, or nil for an empty one.
func (p *Props) whole() []byte {
	if p.cached == nil && len(p.values) > 0 {
		p.cached = encodeProps(slices.Collect(maps.Keys(p.values)), p.values, nil)
	}
	return p.cached
}

// seal turns the changes so far into patch, and reports whether there were any.
func (p *Props) seal() bool {
	if len(p.changed) == 0 {
		return false
	}
	p.patchKeys, p.changed = p.changed, p.patchKeys[:0]
	p.patch = encodeProps(p.patchKeys, p.values, nil)
	return true
}

// ownProps encodes some keys as the entity's own player has them: props and private props as one set.
func (e *Entity) ownProps(keys []string) []byte {
	return encodeProps(keys, e.props.values, e.private.values)
}

// encodeProps writes null for a key that is in neither map, and nothing at all for no keys.
func encodeProps(keys []string, values, more map[string]json.RawMessage) []byte {
	if len(keys) == 0 {
		return nil
	}
	slices.Sort(keys)
	b := []byte{'{'}
	for _, key := range slices.Compact(keys) {
		// A valid name has no control characters, so these two are all that need escaping.
		b = append(b, '"')
		for _, c := range []byte(key) {
			if c == '"' || c == '\\' {
				b = append(b, '\\')
			}
			b = append(b, c)
		}
		b = append(b, '"', ':')
		switch {
		case values[key] != nil:
			b = append(b, values[key]...)
		case more[key] != nil:
			b = append(b, more[key]...)
		default:
			b = append(b, "null"...)
		}
		b = append(b, ',')
	}
	b[len(b)-1] = '}'
	return b
}
