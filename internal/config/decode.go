package config

import (
	"fmt"
	"reflect"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/vicinity-runtime/vicinity/room"
)

// Aliases can make a small file stand for a huge or endless one.
const (
	maxValues     = 500_000
	maxMergeDepth = 16
)

// decoder fills a Config from YAML nodes. The library's own would not say where each setting was made, and
// accepts 1.5 for an integer.
type decoder struct {
	places  map[string]string
	placeOf func(*yaml.Node) string
	budget  int
	plane   string // of the room type being decoded
}

func newDecoder(places map[string]string, placeOf func(*yaml.Node) string) *decoder {
	return &decoder{places: places, placeOf: placeOf, budget: maxValues}
}

func (d *decoder) fail(n *yaml.Node, path []string, format string, args ...any) error {
	return &Error{Place: d.placeOf(n), Key: path, Problem: fmt.Sprintf(format, args...)}
}

func (d *decoder) mismatch(n *yaml.Node, path []string, want string) error {
	got := map[yaml.Kind]string{yaml.MappingNode: "a section", yaml.SequenceNode: "a list"}[n.Kind]
	switch {
	case got != "":
	case isNull(n):
		got = "empty"
	case len(path) == 0 || path[0] == "auth" && len(path) == 1:
		got = "plain text" // It may be a misplaced secret.
	default:
		got = quote(n.Value)
	}
	if len(path) == 0 {
		got = "the file is " + got
	} else {
		got = "is " + got
	}
	return d.fail(n, path, "%s, and must be %s", got, want)
}

func isNull(n *yaml.Node) bool { return n.Kind == yaml.ScalarNode && n.ShortTag() == "!!null" }

// resolve follows an alias, and counts the value against the budget.
func (d *decoder) resolve(n *yaml.Node, path []string) (*yaml.Node, error) {
	if d.budget--; d.budget < 0 {
		return nil, d.fail(n, path, "with its aliases written out, the file is over the limit of %d values", maxValues)
	}
	if n.Kind == yaml.AliasNode {
		n = n.Alias
	}
	if n.Style&yaml.TaggedStyle != 0 && !slices.Contains([]string{"!!str", "!!int", "!!float", "!!bool", "!!null", "!!map", "!!seq"}, n.Tag) {
		return nil, d.fail(n, path, "YAML tags are not supported; quote a value that starts with !")
	}
	return n, nil
}

// decode leaves v as it is for a key with no value, as when all of a section is commented out.
func (d *decoder) decode(n *yaml.Node, path []string, v reflect.Value) error {
	n, err := d.resolve(n, path)
	if err != nil || isNull(n) {
		return err
	}
	switch target := v.Addr().Interface().(type) {
	case *room.Vec:
		return d.point(n, path, target)
	case *[]room.Vec:
		return d.points(n, path, target)
	case *room.Box:
		return d.area(n, path, target)
	case *room.Who:
		return d.who(n, path, target)
	case *room.Config:
		return d.roomType(n, path, target)
	case *room.MapConfig:
		*target = defaultMap()
		if n.Kind == yaml.ScalarNode { // A file's name alone will do.
			return d.scalar(n, path, reflect.ValueOf(&target.File).Elem())
		}
	case *map[string]room.Box:
		if path[len(path)-1] == "spawn" {
			return d.spawn(n, path, target)
		}
	}
	switch v.Kind() {
	case reflect.Pointer:
		v.Set(reflect.New(v.Type().Elem()))
		return d.decode(n, path, v.Elem())
	case reflect.Struct:
		return d.section(n, path, v)
	case reflect.Map:
		return d.named(n, path, v)
	case reflect.Slice:
		return d.list(n, path, v)
	}
	return d.scalar(n, path, v)
}

type entry struct {
	name       string
	key, value *yaml.Node
}

// entries returns a mapping's own entries, and then those that its merge keys (<<) add.
func (d *decoder) entries(n *yaml.Node, path []string, depth int) ([]entry, error) {
	if n.Kind != yaml.MappingNode {
		return nil, d.mismatch(n, path, "lines of `key: value`")
	}
	if depth > maxMergeDepth {
		return nil, d.fail(n, path, "merges (<<) go more than %d deep", maxMergeDepth)
	}
	var all []entry
	var merged []*yaml.Node
	seen := map[string]*yaml.Node{}
	for pair := range slices.Chunk(n.Content, 2) {
		key, err := d.resolve(pair[0], path)
		switch {
		case err != nil:
			return nil, err
		case key.Kind != yaml.ScalarNode:
			return nil, d.fail(key, path, "a key must be plain text; is this a template that was not filled in?")
		case typography(key) != "":
			return nil, d.fail(key, path, "a key %s", typography(key))
		case seen[key.Value] != nil:
			return nil, d.fail(key, child(path, key.Value), "is already set on line %d", seen[key.Value].Line)
		case key.Tag != "!!merge":
			all = append(all, entry{key.Value, key, pair[1]})
		case pair[1].Kind == yaml.SequenceNode:
			merged = pair[1].Content
		default:
			merged = pair[1:]
		}
		seen[key.Value] = key
	}
	for _, from := range merged {
		from, err := d.resolve(from, path)
		if err != nil {
			return nil, err
		}
		inherited, err := d.entries(from, path, depth+1)
		if err != nil {
			return nil, err
		}
		for _, e := range inherited {
			if seen[e.name] == nil {
				all, seen[e.name] = append(all, e), e.key
			}
		}
	}
	return all, nil
}

func child(path []string, name string) []string { return append(slices.Clip(path), name) }

// enter notes where in the file an entry of a section is set, and returns the entry's own path.
func (d *decoder) enter(e entry, section []string) []string {
	path := child(section, e.name)
	d.places[pathKey(path)] = d.placeOf(e.key)
	return path
}

func (d *decoder) section(n *yaml.Node, path []string, v reflect.Value) error {
	entries, err := d.entries(n, path, 0)
	if err != nil {
		return err
	}
	return d.fill(entries, path, v)
}

func (d *decoder) fill(entries []entry, path []string, v reflect.Value) error {
	for _, e := range entries {
		if len(path) == 0 && strings.HasPrefix(e.name, "x-") {
			continue // As in Docker Compose, such a key only holds an anchor for use elsewhere.
		}
		f, known := findField(v.Type(), e.name)
		if !known {
			// What follows an unspaced colon is a value, and may be a secret.
			shown, _, _ := strings.Cut(e.name, ":")
			return d.fail(e.key, child(path, shown), "%s", unknownKey(e.name, v.Type()))
		}
		if err := d.decode(e.value, d.enter(e, path), v.FieldByIndex(f.index)); err != nil {
			return err
		}
	}
	return nil
}

// named decodes things that the user names, such as room types, channels and kinds of object.
func (d *decoder) named(n *yaml.Node, path []string, v reflect.Value) error {
	entries, err := d.entries(n, path, 0)
	if err != nil {
		return err
	}
	v.Set(reflect.MakeMap(v.Type()))
	for _, e := range entries {
		item := reflect.New(v.Type().Elem())
		if c, ok := item.Interface().(*room.Config); ok {
			*c = room.DefaultConfig()
		}
		if err := d.decode(e.value, d.enter(e, path), item.Elem()); err != nil {
			return err
		}
		v.SetMapIndex(reflect.ValueOf(e.name), item.Elem())
	}
	return nil
}

func (d *decoder) list(n *yaml.Node, path []string, v reflect.Value) error {
	if n.Kind != yaml.SequenceNode {
		return d.mismatch(n, path, "a list, like [a, b]")
	}
	v.Set(reflect.MakeSlice(v.Type(), len(n.Content), len(n.Content)))
	for i, item := range n.Content {
		item, err := d.resolve(item, path)
		if err != nil {
			return err
		}
		if err := d.scalar(item, path, v.Index(i)); err != nil {
			return err
		}
	}
	return nil
}
