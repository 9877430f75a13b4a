package config

import (
	"reflect"
	"slices"

	"go.yaml.in/yaml/v3"

	"github.com/vicinity-runtime/vicinity/room"
)

// zone is an entry under zones. A room.Config keeps its area and its rules apart.
type zone struct {
	room.Box       `yaml:",inline"`
	room.ZoneRules `yaml:",inline"`
}

// zones decodes a room type's zones. One that has rules and no area is a zone of the map.
func (d *decoder) zones(n *yaml.Node, path []string, c *room.Config) error {
	entries, err := d.entries(n, path, 0)
	if err != nil {
		return err
	}
	c.Zones, c.ZoneRules = map[string]room.Box{}, nil
	for _, e := range entries {
		if err := d.zone(e, d.enter(e, path), c); err != nil {
			return err
		}
	}
	return nil
}

func (d *decoder) zone(e entry, path []string, c *room.Config) error {
	n, err := d.resolve(e.value, path)
	if err != nil {
		return err
	}
	if n.Kind != yaml.MappingNode {
		return d.mismatch(n, path, wantArea)
	}
	entries, err := d.entries(n, path, 0)
	if err != nil {
		return err
	}
	var z zone
	if err := d.fill(entries, path, reflect.ValueOf(&z).Elem()); err != nil {
		return err
	}
	corners := 0
	for _, field := range entries {
		if (field.name == "min" || field.name == "max") && !isNull(field.value) {
			corners++
		}
	}
	if corners == 1 || len(entries) == 0 {
		return d.fail(n, path, "needs both min and max")
	}
	if corners == 2 {
		c.Zones[e.name] = z.Box
	}
	if corners == 0 || !reflect.ValueOf(z.ZoneRules).IsZero() {
		if c.ZoneRules == nil {
			c.ZoneRules = map[string]room.ZoneRules{}
		}
		c.ZoneRules[e.name] = z.ZoneRules
	}
	return nil
}

// encodeRoomType writes each zone's rules beside its area.
func encodeRoomType(c room.Config) *yaml.Node {
	n := encodeSection(reflect.ValueOf(c))
	zones := map[string]*yaml.Node{}
	for name, box := range c.Zones {
		zones[name] = encodeSection(reflect.ValueOf(box))
	}
	for name, rules := range c.ZoneRules {
		encoded := encodeSection(reflect.ValueOf(rules))
		if area := zones[name]; area != nil {
			encoded.Content = append(area.Content, encoded.Content...)
		}
		zones[name] = encoded
	}
	for _, zone := range zones {
		zone.Style = yaml.FlowStyle
	}
	// Keys and values alternate. A value that happens to be the text "zones" has a tag, and a key has none.
	key := slices.IndexFunc(n.Content, func(key *yaml.Node) bool { return key.Value == "zones" && key.Tag == "" })
	n.Content[key+1] = encodeNamed(reflect.ValueOf(zones))
	return n
}
