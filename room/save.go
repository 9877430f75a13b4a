package room

import (
	"cmp"
	"encoding"
	"encoding/json"
	"fmt"
	"reflect"
	"slices"

	"github.com/vicinity-runtime/vicinity/internal/wire"
)

// Save returns the whole room as data for Restore. It fails while a job runs or
// a player is on the way in or out, and if the game's state would not survive JSON.
func (d *Driver) Save() (data []byte, err error) {
	r := d.r
	switch {
	case r.jobs > 0:
		return nil, fmt.Errorf("room %q has %d jobs running", r.id, r.jobs)
	case len(r.byID) > len(r.players) || slices.ContainsFunc(r.players, func(p *Player) bool { return p.transferring }):
		return nil, fmt.Errorf("room %q has a player on the way in or out", r.id)
	}
	r.deliverOutbox()
	r.settle()
	r.hook(func() { data, err = r.save() })
	if r.settle(); r.closed {
		return nil, r.closing
	}
	return data, err
}

func (r *Room) save() ([]byte, error) {
	err := checkSavable(reflect.TypeOf(r.state), map[reflect.Type]bool{})
	s := saved{
		Type: r.typeName, Tick: r.tick, Now: r.Now(), Rand: sure(r.seed.MarshalBinary()),
		Props: r.props.values, Metadata: r.metadata.values,
		Permanent: r.permanent, Private: r.private, Locked: r.locked, EmptySince: r.emptySince,
		LastEntity: r.lastEntity, LastTimer: r.timers.last, Events: r.events,
		Timers: slices.SortedFunc(slices.Values(r.timers.queue), func(a, b *timer) int { return cmp.Compare(a.ID, b.ID) }),
	}
	if err == nil {
		s.State, err = json.Marshal(r.state)
	}
	if err != nil {
		return nil, fmt.Errorf("the state of room type %s cannot be saved: %w", r.typeName, err)
	}
	for e := range r.Entities() {
		s.Entities = append(s.Entities, e.save())
	}
	for _, p := range r.players {
		s.Players = append(s.Players, p.save())
	}
	slices.SortFunc(r.sensed, sensorEvent.compare)
	for _, ev := range r.sensed {
		if !ev.sensor.removed {
			s.Sensed = append(s.Sensed, savedSensed{ev.sensor.owner.id, ev.sensor.name, ev.entity.reference(), ev.entered})
		}
	}
	return wire.Marshal(s)
}

func (e *Entity) save() savedEntity {
	s := savedEntity{
		ID: e.id, Kind: e.kind, Position: e.position, Rotation: e.rotation, Velocity: e.velocity,
		Teleports: e.teleports, MaxSpeed: e.maxSpeed, Priority: e.priority,
		Props: e.props.values, Private: e.private.values,
		Visibility: e.visibility, VisibilityFor: map[string]Visibility{},
	}
	for p, v := range e.visibilityFor {
		s.VisibilityFor[p.ID()] = v
	}
	for _, sensor := range e.sensors {
		saved := savedSensor{Name: sensor.name, Radius: sensor.radius}
		for _, member := range sensor.members {
			saved.Members = append(saved.Members, member.reference())
		}
		s.Sensors = append(s.Sensors, saved)
	}
	for i := range e.past.samples {
		s.Past = append(s.Past, e.past.nth(i))
	}
	return s
}

func (e *Entity) reference() reference {
	if !e.removed {
		return reference{ID: e.id}
	}
	ref := reference{ID: e.id, Kind: e.kind, Position: e.position}
	if e.player != nil {
		ref.Player = &e.player.arrival.Identity
	}
	return ref
}

func (p *Player) save() savedPlayer {
	s := savedPlayer{
		Arrival: *p.arrival, Entity: p.body.id, Input: p.input, Corrections: p.corrections, Acked: p.acked, Seen: p.seen,
		Commands: p.commands, Allowance: p.allowance, CommandQuota: p.commandQuota, ByteQuota: p.byteQuota,
		Expires: p.expires, Received: p.replay.dropped,
	}
	if p.Spectator() {
		s.Camera = p.body.position
	}
	for _, entry := range p.replay.entries {
		s.Messages = append(s.Messages, entry.op)
	}
	return s
}

// checkSavable finds the fields that encoding/json would leave out without a word.
func checkSavable(t reflect.Type, seen map[reflect.Type]bool) error {
	self := reflect.PointerTo(t)
	if seen[t] || self.Implements(reflect.TypeFor[json.Marshaler]()) || self.Implements(reflect.TypeFor[encoding.TextMarshaler]()) {
		return nil
	}
	seen[t] = true
	switch t {
	case reflect.TypeFor[Entity](), reflect.TypeFor[Player](), reflect.TypeFor[Room]():
		return fmt.Errorf("it holds a %v; keep its id instead", t)
	}
	switch t.Kind() {
	case reflect.Pointer, reflect.Slice, reflect.Array, reflect.Map:
		return checkSavable(t.Elem(), seen)
	case reflect.Struct:
		for field := range t.Fields() {
			if field.Tag.Get("json") == "-" {
				continue
			}
			if !field.IsExported() && (!field.Anonymous || field.Type.Kind() != reflect.Struct) {
				return fmt.Errorf("field %s of %v is unexported; export it, or tag it `json:\"-\"` to leave it out", field.Name, t)
			}
			if err := checkSavable(field.Type, seen); err != nil {
				return err
			}
		}
	default:
	}
	return nil
}
