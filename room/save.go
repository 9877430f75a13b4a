package room

import (
	"cmp"
	"encoding"
	"encoding/json"
	"fmt"
	"maps"
	"reflect"
	"slices"

	"github.com/vicinity-runtime/vicinity/internal/wire"
)

// Save returns the whole room as data for Restore. It fails with the code "overloaded" while
// a job runs or a player is on the way in or out, and with another if the game's state would not survive JSON.
func (d *Driver) Save() (data []byte, err error) {
	encode, err := plumbing{}.Copy(d)
	if err != nil {
		return nil, err
	}
	return encode()
}

// Copy is the quick part of Save. The function that it returns does the rest, and may run on any goroutine.
func (plumbing) Copy(d *Driver) (encode func() ([]byte, error), err error) {
	r := d.r
	switch {
	case r.jobs > 0:
		return nil, problem(wire.Overloaded, "room %q has %d jobs running", r.id, r.jobs)
	case len(r.byID) > len(r.players) || slices.ContainsFunc(r.players, func(p *Player) bool { return p.transferring }):
		return nil, problem(wire.Overloaded, "room %q has a player on the way in or out", r.id)
	}
	r.deliverOutbox()
	r.settle()
	var s *saved
	r.hook(func() { s, err = r.snapshot(true) })
	r.settle()
	if r.closed {
		return nil, r.closing
	}
	if err != nil {
		return nil, err
	}
	return func() ([]byte, error) { return wire.Marshal(s) }, nil
}

func (r *Room) unsavable(cause error) error {
	if cause == nil {
		return nil
	}
	return fmt.Errorf("the state of room type %s cannot be saved: %w", r.typeName, cause)
}

func (r *Room) checkState() error {
	return r.unsavable(cmp.Or(checkSavable(reflect.TypeOf(r.state), map[reflect.Type]bool{}), r.checkModules()))
}

// snapshot shares nothing that the room will change, so it can be encoded on another goroutine.
// Only a room that is moving needs its entities' pasts.
func (r *Room) snapshot(moving bool) (s *saved, err error) {
	if err := r.checkState(); err != nil {
		return nil, err
	}
	s = &saved{
		Version: r.rules.version, Type: r.typeName, Tick: r.tick, Now: r.Now(), Rand: sure(r.seed.MarshalBinary()),
		Props: maps.Clone(r.props.values), Metadata: maps.Clone(r.metadata.values),
		Permanent: r.permanent, Private: r.private, Locked: r.locked, EmptySince: r.emptySince,
		LastEntity: r.lastEntity, LastTimer: r.timers.last, Returning: maps.Clone(r.expectedBack()),
		Events: slices.Clone(r.events), Awaiting: slices.Clone(r.awaiting), Departed: slices.Clone(r.departed),
		Following: maps.Clone(r.following), Calls: slices.Clone(r.calls), LastRequest: r.requests.last,
		Timers: slices.SortedFunc(slices.Values(r.timers.queue), func(a, b *timer) int { return cmp.Compare(a.ID, b.ID) }),
	}
	if moving {
		s.Requests = slices.Clone(r.requests.waiting)
	}
	for i, t := range s.Timers {
		s.Timers[i] = new(*t)
	}
	if s.State, err = wire.MarshalSaved(r.state); err != nil {
		return nil, r.unsavable(err)
	}
	if s.Modules, err = r.saveModules(); err != nil {
		return nil, r.unsavable(err)
	}
	s.Walls = r.saveWalls()
	s.Entities = make([]savedEntity, 0, len(r.entities))
	for e := range r.Entities() {
		entity := e.save()
		if moving {
			entity.History = e.past.encode()
		}
		s.Entities = append(s.Entities, entity)
	}
	for _, p := range r.players {
		seat := p.save()
		seat.ConfigSpeed = moving && p.body.maxSpeed == r.config.MaxSpeed
		if p.record != nil {
			record, err := p.currentRecord()
			if err != nil {
				return nil, err
			}
			seat.Record = &record
		}
		s.Players = append(s.Players, seat)
	}
	slices.SortFunc(r.sensed, sensorEvent.compare)
	for _, ev := range r.sensed {
		if !ev.sensor.removed {
			s.Sensed = append(s.Sensed, savedSensed{ev.sensor.owner.id, ev.sensor.name, ev.entity.reference(), ev.entered})
		}
	}
	s.Format = s.format()
	return s, nil
}

func (e *Entity) save() savedEntity {
	s := savedEntity{
		ID: e.id, Kind: e.kind, Position: e.position, Rotation: e.rotation, Velocity: e.velocity,
		Teleports: e.teleports, MaxSpeed: e.maxSpeed, Priority: e.priority,
		Props: maps.Clone(e.props.values), Private: maps.Clone(e.private.values), Transient: e.transient,
		Visibility: e.visibility, Walk: e.saveWalk(), Appearance: e.saveAppearance(), Relations: e.saveRelations(),
	}
	if len(e.visibilityFor) > 0 {
		s.VisibilityFor = map[string]Visibility{}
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
	return s
}

func (e *Entity) reference() reference {
	if !e.removed {
		return reference{ID: e.id}
	}
	ref := reference{ID: e.id, Kind: e.kind, Position: e.position}
	if e.player != nil {
		ref.Player = (*savedIdentity)(&e.player.arrival.Identity)
	}
	return ref
}

func (p *Player) save() savedPlayer {
	s := savedPlayer{
		Arrival: *p.arrival, Entity: p.body.id, Input: p.input, Corrections: p.corrected, Acked: p.acked, Seen: p.seen,
		Commands: p.commands, CommandQuota: p.commandQuota, ByteQuota: p.byteQuota,
		Expires: p.expires, Returned: p.returned, Unloaded: p.unloaded, Received: p.replay.dropped,
		Allowance: quota{Used: -p.allowance, Tick: p.earnedTick}, ClimbAllowance: p.climbAllowance,
		EarnedAt: p.earnedAt, KeptUntil: p.keptUntil, Shifts: slices.Clone(p.shifts),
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
