package config

import (
	"reflect"
	"slices"

	"go.yaml.in/yaml/v3"

	"github.com/vicinity-runtime/vicinity/internal/unexported"
	"github.com/vicinity-runtime/vicinity/room"
)

// unnamedSpawn is the name that package room looks for when a player asks for none.
const unnamedSpawn = "default"

// defaultMap spells out what a zero would stand for, so that check prints the values that are in force.
func defaultMap() room.MapConfig {
	return room.MapConfig{Scale: 1, SearchBudget: unexported.DefaultSearchBudget}
}

func (d *decoder) roomType(n *yaml.Node, path []string, c *room.Config) error {
	entries, err := d.entries(n, path, 0)
	if err != nil {
		return err
	}
	// A point of two numbers needs the plane, wherever that is written.
	v := reflect.ValueOf(c).Elem()
	if i := slices.IndexFunc(entries, func(e entry) bool { return e.name == "plane" }); i >= 0 {
		if err := d.fill(entries[i:i+1], path, v); err != nil {
			return err
		}
	}
	d.plane = c.Plane
	for _, e := range entries {
		if err := d.roomKey(e, path, c); err != nil {
			return err
		}
	}
	return nil
}

// roomKey decodes one key of a room type. Only zones needs care, since it fills two fields.
func (d *decoder) roomKey(e entry, path []string, c *room.Config) error {
	if e.name != "zones" {
		return d.fill([]entry{e}, path, reflect.ValueOf(c).Elem())
	}
	path = d.enter(e, path)
	n, err := d.resolve(e.value, path)
	if err != nil || isNull(n) {
		return err
	}
	return d.zones(n, path, c)
}

func (d *decoder) point(n *yaml.Node, path []string, p *room.Vec) error {
	const want = "a point: [x, y, z], or two numbers along the ground"
	if n.Kind != yaml.SequenceNode {
		return d.mismatch(n, path, want)
	}
	if len(n.Content) != 2 && len(n.Content) != 3 {
		return d.fail(n, path, "has a length of %d, and must be %s", len(n.Content), want)
	}
	var v []float64
	if err := d.list(n, path, reflect.ValueOf(&v).Elem()); err != nil {
		return err
	}
	switch {
	case len(v) == 3:
		*p = room.Vec{X: v[0], Y: v[1], Z: v[2]}
	case d.plane == "xy":
		*p = room.Vec{X: v[0], Y: v[1]}
	default:
		*p = room.Vec{X: v[0], Z: v[1]}
	}
	return nil
}

// points decodes a list of points, or one point alone.
func (d *decoder) points(n *yaml.Node, path []string, points *[]room.Vec) error {
	if n.Kind != yaml.SequenceNode {
		return d.mismatch(n, path, "a list of points, like [[0, 0, 2], [5, 0, 2]]")
	}
	*points = nil
	for i, item := range n.Content {
		item, err := d.resolve(item, path)
		if err != nil {
			return err
		}
		if i == 0 && item.Kind == yaml.ScalarNode {
			// A list that starts with a number is itself the point.
			*points = make([]room.Vec, 1)
			return d.point(n, path, &(*points)[0])
		}
		var point room.Vec
		if err := d.point(item, path, &point); err != nil {
			return err
		}
		*points = append(*points, point)
	}
	return nil
}

const wantArea = "an area, like {min: [0, 0], max: [10, 10]}"

func (d *decoder) area(n *yaml.Node, path []string, b *room.Box) error {
	if n.Kind != yaml.MappingNode {
		return d.mismatch(n, path, wantArea)
	}
	entries, err := d.entries(n, path, 0)
	if err != nil {
		return err
	}
	if err := d.fill(entries, path, reflect.ValueOf(b).Elem()); err != nil {
		return err
	}
	if len(entries) < 2 || slices.ContainsFunc(entries, func(e entry) bool { return isNull(e.value) }) {
		return d.fail(n, path, "needs both min and max")
	}
	return nil
}

// spawn decodes a point, an area, or several of either by name.
func (d *decoder) spawn(n *yaml.Node, path []string, areas *map[string]room.Box) error {
	*areas = map[string]room.Box{}
	add := func(name string, n *yaml.Node, path []string) error {
		var b room.Box
		n, err := d.resolve(n, path)
		switch {
		case err != nil:
		case n.Kind == yaml.MappingNode:
			err = d.area(n, path, &b)
		default:
			err = d.point(n, path, &b.Min)
			b.Max = b.Min
		}
		(*areas)[name] = b
		return err
	}
	if n.Kind != yaml.MappingNode {
		return add(unnamedSpawn, n, path)
	}
	entries, err := d.entries(n, path, 0)
	if err != nil {
		return err
	}
	if slices.ContainsFunc(entries, func(e entry) bool { return e.name == "min" || e.name == "max" }) {
		return add(unnamedSpawn, n, path)
	}
	for _, e := range entries {
		if err := add(e.name, e.value, d.enter(e, path)); err != nil {
			return err
		}
	}
	return nil
}
