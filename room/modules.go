package room

import (
	"errors"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"

	"github.com/vicinity-runtime/vicinity/internal/wire"
)

const (
	// maxModules is how many modules a game may give one room type, counting those of its modules.
	maxModules = 64
	// builtinMark starts the name of a module that the config turns on, and of no game's.
	builtinMark = "@"
)

// CheckType says what is wrong with a type's Modules, if anything is, and whether it or one of them has a Record.
// A world calls it when it starts.
func (plumbing) CheckType(roomType Rules) (usesRecords bool, err error) {
	all, _, err := combine(roomType, nil)
	if err != nil {
		return false, err
	}
	return len(all.records) > 0, nil
}

// combine makes one set of rules from a type and its modules. It also returns the modules, in the order of their hooks.
func combine(roomType Rules, builtin []Rules) (all *rules, modules []*rules, err error) {
	own := roomType.bind()
	all = new(*own)
	modules, err = listModules(own, builtin)
	parts := append(slices.Clone(modules), own)
	all.ticksWhenEmpty = slices.ContainsFunc(parts, func(part *rules) bool { return part.ticksWhenEmpty })
	if err == nil {
		err = all.gatherRecords(parts)
	}
	if err == nil && len(modules) > 0 {
		all.chainHooks(parts)
		err = all.gatherHandlers(parts)
	}
	if err != nil {
		return nil, nil, fmt.Errorf("room type %s: %w", roomType.TypeName(), err)
	}
	return all, modules, nil
}

// listModules puts each module after those that it lists itself. One that is listed twice counts once.
func listModules(own *rules, builtin []Rules) (modules []*rules, err error) {
	byName := map[string]Rules{}
	var add func(listed []Rules) error
	add = func(listed []Rules) error {
		for _, source := range listed {
			if source == nil || reflect.ValueOf(source).IsZero() || source == own.source {
				return errors.New("its Modules must not hold nil, or the type itself")
			}
			name := source.TypeName()
			switch {
			case byName[name] == source:
				continue
			case byName[name] != nil:
				return fmt.Errorf("two modules are named %q", name)
			case len(byName) == maxModules:
				return fmt.Errorf("it has more than %d modules", maxModules)
			}
			byName[name] = source
			module := source.bind()
			if err := checkNames(module); err != nil {
				return err
			}
			if err := add(module.modules); err != nil {
				return err
			}
			modules = append(modules, module)
		}
		return nil
	}
	if err := add(own.modules); err != nil {
		return nil, err
	}
	var first []*rules
	for _, source := range builtin {
		module := source.bind()
		// The commands of a built-in module are actions, so that they take no name from a game.
		module.actions, module.commands = module.commands, nil
		if _, marked := module.newState().(playersOnly); marked {
			module.ticksWhenEmpty = false
		}
		first = append(first, module)
	}
	return append(first, modules...), nil
}

// checkNames keeps a game's module from taking a name that its game, or another module, might want.
func checkNames(m *rules) error {
	name := m.source.TypeName()
	if !wire.ValidName(name, wire.MaxKey) || strings.Contains(name, ".") || strings.HasPrefix(name, builtinMark) {
		return fmt.Errorf("the module name %q must be 1 to %d printable characters, with no dot and no %s at the start", name, wire.MaxKey, builtinMark)
	}
	for _, handler := range m.names() {
		if !strings.HasPrefix(handler, name+".") {
			return fmt.Errorf("module %s has the handler %q, which must be named %q", name, handler, name+"."+handler)
		}
	}
	return nil
}

// gatherRecords lets several parts name one Record, but not two Records one section.
func (all *rules) gatherRecords(parts []*rules) error {
	bySection := map[string]AnyRecord{}
	for _, part := range parts {
		record := part.record
		if record == nil || bySection[record.section()] == record {
			continue
		}
		if bySection[record.section()] != nil {
			return fmt.Errorf("two Records have the Section %q, and one is that of %s; give each its own", record.section(), part.source.TypeName())
		}
		bySection[record.section()] = record
		all.records = append(all.records, record)
	}
	return nil
}

func (all *rules) gatherHandlers(parts []*rules) error {
	all.handlers, all.index = handlers{}, nil
	for _, part := range parts {
		if err := all.add(&part.handlers); err != nil {
			return fmt.Errorf("%s and one of the modules before it both have %w", part.source.TypeName(), err)
		}
		if part.index == nil {
			continue
		}
		if all.index != nil {
			return fmt.Errorf("%s and one of the modules before it both have an Index", part.source.TypeName())
		}
		all.index = part.index
	}
	return nil
}

// addAll copies one table of handlers into another. Its error names the first that is in both.
func addAll[H any](into *map[string]H, from map[string]H, what string) error {
	for _, name := range slices.Sorted(maps.Keys(from)) {
		if _, taken := (*into)[name]; taken {
			return fmt.Errorf("the %s %q", what, name)
		}
		register(into, what, name, from[name])
	}
	return nil
}
