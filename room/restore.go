package room

import (
	"container/heap"
	"encoding/json"
	"errors"
	"fmt"
	"runtime"
	"slices"
	"strings"

	"github.com/vicinity-runtime/vicinity/internal/wire"
)

// Restore makes a room from what Driver.Save returned. It is only for the runtime.
//
// Only the Restore hook runs. Each of the room's players needs Driver.Occupy, and then Attach, Await or Detach. Where
// the saved room has a value of its own, that in spec is not used.
func Restore(spec Spec, data []byte) (*Driver, error) { return plumbing{}.Parse(data, true)(spec) }

// Parse is the slow part of Restore or, unless moved is set, of Reopen. It runs no game code, and
// may run on any goroutine. The function that it returns does the rest, once, and reports any error of either part.
func (plumbing) Parse(data []byte, moved bool) func(Spec) (*Driver, error) {
	s, err := parse(data, moved)
	return func(spec Spec) (*Driver, error) {
		if err != nil {
			return nil, fmt.Errorf("saved room %q: %w", spec.ID, err)
		}
		return restoreFrom(spec, s, moved)
	}
}

func parse(data []byte, moved bool) (*saved, error) {
	s := &saved{}
	err := json.Unmarshal(data, s)
	if s.Format > savedFormat {
		return nil, fmt.Errorf("it has the format %d, and this server reads up to %d", s.Format, savedFormat)
	}
	if err != nil {
		return nil, err
	}
	if !moved {
		s.keepLasting()
	}
	for i := range s.Entities {
		e := &s.Entities[i]
		if e.History == nil {
			continue
		}
		if e.Past, err = decodePast(e.History); err != nil {
			return nil, fmt.Errorf("entity %d: %w", e.ID, err)
		}
	}
	return s, nil
}

func restoreFrom(spec Spec, s *saved, moved bool) (*Driver, error) {
	r, err := newRoom(spec)
	if err != nil {
		return nil, err
	}
	if !moved {
		s.Permanent, s.EmptySince, s.Events, s.Awaiting = spec.Permanent, s.Tick, append(s.Events, s.Awaiting...), nil
		// The seats have ended, and no reply is on its way.
		s.Requests = nil
		for i := range s.Calls {
			s.Calls[i].Due = 0
		}
	}
	r.guard(func() {
		if err = errors.Join(r.checkPersistent(), r.restore(s)); err != nil {
			return
		}
		if moved {
			// Players have their views at once. No event is needed: a client's first frame states
			// everything, and the first tick compares each sensor with the members that it was saved with.
			r.space.Update()
		}
		r.restoreFollowing(s.Following)
		if err = r.resumeModules(s.Modules, moved); err != nil {
			return
		}
		if r.rules.restore != nil {
			r.rules.restore(r, moved)
		}
	})
	if r.closing != nil && (moved || r.failed) {
		err = r.closing
	}
	if err != nil {
		return nil, fmt.Errorf("saved room %q: %w", spec.ID, err)
	}
	if moved {
		r.settle()
		return &Driver{r}, nil
	}
	for _, p := range slices.Backward(r.players) {
		p.evict(problem(wire.Crashed, "the room's server stopped without warning"))
	}
	return &Driver{r}, nil
}

// adviceOn says what to do about a panic that a deploy often causes, and is otherwise empty.
func (r *Room) adviceOn(cause any) string {
	failure, ok := cause.(runtime.Error)
	if !r.fromSaved || !ok || !strings.Contains(failure.Error(), "nil") {
		return ""
	}
	return "; this room was made from saved state, so Create has not run, and a map or pointer that " +
		"has been added to the state since is nil: set it in the Restore hook"
}

// Occupy returns the restored player with an id, or nil, and says who holds the seat now.
func (d *Driver) Occupy(id string, o Occupant) *Player {
	p := d.r.Player(id)
	if p != nil {
		p.occupant = o
	}
	return p
}

func (r *Room) restore(s *saved) error {
	if s.Type != r.typeName {
		return fmt.Errorf("it is of room type %s, not %s", s.Type, r.typeName)
	}
	if err := r.checkNeedsNoRules(s); err != nil {
		return err
	}
	r.tick, r.emptySince, r.lastEntity, r.timers.last = s.Tick, s.EmptySince, s.LastEntity, s.LastTimer
	r.timeShift = s.Now - r.Now()
	r.permanent, r.private, r.locked = s.Permanent, s.Private, s.Locked
	r.events, r.restored, r.fromSaved = s.Events, true, true
	r.awaiting, r.saveWanted, r.departed = s.Awaiting, len(s.Awaiting) > 0, s.Departed
	r.returning = s.Returning
	r.restoreWalls(s.Walls)
	r.calls, r.requests.last = s.Calls, s.LastRequest
	for _, request := range s.Requests {
		r.requests.add(request)
	}
	r.props.load(s.Props)
	r.metadata.load(s.Metadata)
	stateErr := decodeVersioned(s.State, s.Version, r.rules.version, r.rules.migrate, r.state)
	if err := errors.Join(r.seed.UnmarshalBinary(s.Rand), stateErr, r.loadModules(s.Modules)); err != nil {
		return err
	}
	for _, t := range s.Timers {
		heap.Push(&r.timers, t)
	}
	for i := range s.Entities {
		if err := r.restoreEntity(&s.Entities[i]); err != nil {
			return err
		}
	}
	r.spawned = len(r.entities)
	for i := range s.Players {
		if err := r.restorePlayer(&s.Players[i]); err != nil {
			return err
		}
	}
	for i := range s.Entities {
		if err := r.restoreReferences(&s.Entities[i]); err != nil {
			return err
		}
	}
	for _, ev := range s.Sensed {
		if r.rules.sense != nil {
			r.sensed = append(r.sensed, sensorEvent{r.Entity(ev.Owner).sensor(ev.Sensor), r.resolve(ev.Entity), ev.Entered})
		}
	}
	return nil
}

// load takes props that were within the limits when they were saved.
func (p *Props) load(values map[string]json.RawMessage) {
	p.values = values
	for key, value := range values {
		p.size += propSize(key, value)
	}
}

func (r *Room) restoreEntity(s *savedEntity) error {
	if !r.config.fits(s.Position) {
		return fmt.Errorf("entity %d at %v is too far out for precision %v", s.ID, s.Position, r.config.Precision)
	}
	e := r.addEntity(s.ID, s.Kind, s.Position)
	e.rotation, e.velocity, e.teleports, e.maxSpeed = s.Rotation, s.Velocity, s.Teleports, s.MaxSpeed
	e.transient = s.Transient
	e.restoreWalk(s.Walk)
	e.props.load(s.Props)
	e.private.load(s.Private)
	e.restoreAppearance(s.Appearance)
	e.past.samples = s.Past[max(0, len(s.Past)-r.rewindLen):]
	return e.SetPriority(s.Priority)
}

func (r *Room) restorePlayer(s *savedPlayer) error {
	p := &Player{
		room: r, arrival: &s.Arrival, returned: s.Returned, unloaded: s.Unloaded, seen: s.Seen, commands: s.Commands, expires: s.Expires,
		commandQuota: s.CommandQuota, byteQuota: s.ByteQuota,
		movement: movement{
			input: s.Input, acked: s.Acked,
			corrections: corrections{corrected: s.Corrections, shifts: s.Shifts},
			pace: pace{
				allowance: -s.Allowance.Used, climbAllowance: s.ClimbAllowance,
				earnedAt: s.EarnedAt, earnedTick: s.Allowance.Tick, keptUntil: s.KeptUntil,
			},
		},
		replay: replay{dropped: s.Received},
	}
	for _, op := range s.Messages {
		p.replay.add(op, "", r.tick)
	}
	r.list(p)
	if p.Spectator() {
		r.seat(p, r.addEntity(0, PlayerKind, s.Camera))
	} else {
		r.spawned--
		r.seat(p, r.Entity(s.Entity))
	}
	if s.ConfigSpeed {
		p.body.maxSpeed = r.config.MaxSpeed
	}
	// The AdmitZone hook is asked again on the first tick, when the room is whole.
	p.zoneAccess = zoneAccess{joined: true, admittedAt: p.body.position, wasAdmitted: true}
	r.updateZone(p)
	if s.Record == nil {
		return nil
	}
	return p.load(s.Record)
}

// restoreReferences restores what refers to other entities and to players, and so needs all of them to be there.
func (r *Room) restoreReferences(s *savedEntity) error {
	e := r.Entity(s.ID)
	e.SetVisibility(s.Visibility)
	for _, p := range r.players {
		if v, ok := s.VisibilityFor[p.ID()]; ok {
			e.SetVisibilityFor(p, v)
		}
	}
	for _, saved := range s.Sensors {
		if err := e.SetSensor(saved.Name, saved.Radius); err != nil {
			return err
		}
		sensor := e.sensor(saved.Name)
		for _, member := range saved.Members {
			sensor.members = append(sensor.members, r.resolve(member))
		}
		sensor.pin(slices.Clone(sensor.members))
	}
	return e.restoreRelations(s.Relations)
}

func (r *Room) resolve(ref reference) *Entity {
	if e := r.Entity(ref.ID); e != nil {
		return e
	}
	e := r.tombstone(ref.ID, ref.Kind)
	e.position = ref.Position
	if ref.Player != nil {
		e.player = &Player{room: r, status: gone, body: e, arrival: &Applicant{Identity: Identity(*ref.Player)}}
	}
	return e
}
