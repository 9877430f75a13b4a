package tilemap

import (
	"fmt"
	"path"
	"strings"

	"github.com/vicinity-runtime/vicinity/tilemap/internal/tiled"
)

// layer is a layer of tiles or objects, with what it takes from the groups around it.
type layer struct {
	*tiled.Layer
	offset Point
	wall   bool
}

// flattenLayers lists a map's layers, and decides which are walls. names has those of the groups too.
func flattenLayers(source *tiled.Map, patterns []string) (layers []layer, names []string, err error) {
	matched := make([]bool, len(patterns))
	namedAsWall := func(name string) bool {
		name = strings.ToLower(name)
		found := len(patterns) == 0 && (strings.Contains(name, "collision") || strings.Contains(name, "collide"))
		for i, pattern := range patterns {
			if matchesName(strings.ToLower(pattern), name) {
				matched[i], found = true, true
			}
		}
		return found
	}
	var visit func(children []*tiled.Layer, parent layer)
	visit = func(children []*tiled.Layer, parent layer) {
		for _, child := range children {
			names = append(names, child.Name)
			wall := namedAsWall(child.Name) || parent.wall || isTrue(child.Properties, "collides")
			l := layer{child, parent.offset.add(Point{child.OffsetX, child.OffsetY}), wall}
			if len(child.Layers) == 0 {
				layers = append(layers, l)
			}
			visit(child.Layers, l)
		}
	}
	visit(source.Layers, layer{})
	for i, pattern := range patterns {
		if !matched[i] {
			return nil, nil, fmt.Errorf("no layer matches %q; the layers are %q", pattern, names)
		}
	}
	return layers, names, nil
}

// matchesName also takes the pattern literally, since a name such as "walls [old]" is not meant as one.
func matchesName(pattern, name string) bool {
	matches, _ := path.Match(pattern, name)
	return matches || pattern == name
}

// isTrue reports whether a property, in any letter case, is true. The text "true" counts, since a new property in
// Tiled is a string unless its type is changed.
func isTrue(properties tiled.Properties, name string) bool {
	for key, value := range properties {
		text, _ := value.(string)
		if strings.EqualFold(key, name) && (value == true || strings.EqualFold(text, "true")) {
			return true
		}
	}
	return false
}

// eachTile unpacks the layer, and visits each tile with the top left corner of its place.
func (l layer) eachTile(tile Point, visit func(gid tiled.GID, corner Point) error) error {
	for _, chunk := range l.Chunks {
		gids, err := chunk.Unpack()
		if err != nil {
			return err
		}
		for i, gid := range gids {
			if gid.Unflipped() == 0 {
				continue
			}
			column, row := chunk.X+i%chunk.Width, chunk.Y+i/chunk.Width
			corner := Point{mul(float64(column), tile.X), mul(float64(row), tile.Y)}
			if err := visit(gid, corner.add(l.offset)); err != nil {
				return err
			}
		}
	}
	return nil
}
