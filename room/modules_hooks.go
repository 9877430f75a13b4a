package room

import (
	"reflect"
	"slices"
)

// chainHooks makes each hook one function that calls that hook of all the parts, which are the modules and then the type.
// Restore is not among them, since a module that is new to a saved room runs Create instead.
func (all *rules) chainHooks(parts []*rules) {
	reversed := slices.Clone(parts)
	slices.Reverse(reversed)

	all.create = func(r *Room, options Data) (refusal error) {
		for _, part := range parts {
			if part.create != nil && refusal == nil {
				r.hook(func() { refusal = part.create(r, options) })
			}
		}
		return refusal
	}
	all.joinWith = func(p, friend *Player) bool {
		return !slices.ContainsFunc(parts, func(part *rules) bool { return part.joinWith != nil && !part.joinWith(p, friend) })
	}
	all.admit = func(p *Player) (refusal error) {
		for _, part := range parts {
			if part.admit != nil && refusal == nil {
				p.room.hook(func() { refusal = part.admit(p) })
			}
		}
		return refusal
	}

	// These come in pairs, so each part's runs even if an earlier one has panicked or closed the room.
	all.join = func(p *Player) {
		for _, part := range parts {
			if part.join != nil {
				p.room.guard(func() { part.join(p) })
			}
		}
	}
	all.leave = func(p *Player, reason string) {
		for _, part := range reversed {
			if part.leave != nil {
				p.room.guard(func() { part.leave(p, reason) })
			}
		}
	}
	all.close = func(r *Room) {
		for _, part := range reversed {
			if part.close != nil {
				r.guard(func() { part.close(r) })
			}
		}
	}

	// The other hooks start as those of the first part, and each further part's are put after them.
	first := parts[0]
	all.admitZone, all.checkCommand, all.hears = first.admitZone, first.checkCommand, first.hears
	all.move, all.moveOwned, all.sense, all.tick = first.move, first.moveOwned, first.sense, first.tick
	all.disconnect, all.reconnect, all.transferFailed = first.disconnect, first.reconnect, first.transferFailed
	for _, part := range parts[1:] {
		all.appendHooks(part)
	}
}

// appendHooks has some hooks of a part run after those that are there already.
func (all *rules) appendHooks(next *rules) {
	earlier := *all

	// The first to refuse decides.
	all.admitZone = chain(earlier.admitZone, next.admitZone, func(p *Player, zone string) error {
		if refusal := earlier.admitZone(p, zone); refusal != nil {
			return refusal
		}
		return next.admitZone(p, zone)
	})
	all.checkCommand = chain(earlier.checkCommand, next.checkCommand, func(p *Player, name string, data Data) error {
		if refusal := earlier.checkCommand(p, name, data); refusal != nil {
			return refusal
		}
		return next.checkCommand(p, name, data)
	})

	// Each is given what the one before has returned.
	all.move = chain(earlier.move, next.move, func(p *Player, to Vec) Vec {
		return next.move(p, earlier.move(p, to))
	})
	all.moveOwned = chain(earlier.moveOwned, next.moveOwned, func(e *Entity, to Vec) Vec {
		return next.moveOwned(e, earlier.moveOwned(e, to))
	})
	all.hears = chain(earlier.hears, next.hears, func(listener, speaker *Player, usual Hearing) Hearing {
		return next.hears(listener, speaker, earlier.hears(listener, speaker, usual))
	})

	// These just run in turn.
	all.tick = chain(earlier.tick, next.tick, func(r *Room) {
		earlier.tick(r)
		next.tick(r)
	})
	all.sense = chain(earlier.sense, next.sense, func(r *Room, event Sensed) {
		earlier.sense(r, event)
		next.sense(r, event)
	})
	all.disconnect = chain(earlier.disconnect, next.disconnect, func(p *Player) {
		earlier.disconnect(p)
		next.disconnect(p)
	})
	all.reconnect = chain(earlier.reconnect, next.reconnect, func(p *Player) {
		earlier.reconnect(p)
		next.reconnect(p)
	})
	all.transferFailed = chain(earlier.transferFailed, next.transferFailed, func(p *Player, err error) {
		earlier.transferFailed(p, err)
		next.transferFailed(p, err)
	})
}

// chain returns both, which calls the two hooks, if both are set. Otherwise it returns the one that is set, or nil.
// So a hook that no part has stays nil, and the room skips the work that would lead up to it.
func chain[Hook any](first, second, both Hook) Hook {
	switch {
	case reflect.ValueOf(first).IsNil():
		return second
	case reflect.ValueOf(second).IsNil():
		return first
	}
	return both
}
