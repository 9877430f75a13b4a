package room

import (
	"math"

	"github.com/vicinity-runtime/vicinity/aoi"
	"github.com/vicinity-runtime/vicinity/internal/wire"
	"github.com/vicinity-runtime/vicinity/tilemap"
)

// EntityID names an entity within its room. It is never 0 and never reused.
type EntityID uint64

// PlayerKind is the kind of a player's entity.
const PlayerKind = "player"

// Entity is something with a pose and props: a player's avatar, an NPC, a
// projectile, an item. After it is removed it can still be read, and changing it does nothing.
type Entity struct {
	// What every tick touches comes first, to share cache lines.
	room         *Room
	index        aoi.Entity
	removed      bool
	touched      bool // it is in room.changed
	propsTouched bool
	teleports    uint8
	position     Vec
	rotation     Rotation
	maxSpeed     float64
	// changedAt is the last tick on which it was touched.
	changedAt uint64
	player    *Player
	id        EntityID
	// relations is nil for most.
	relations *relations

	kind string
	// playerInfo repeats its player's id and name, which saves two cache misses on each enter.
	playerInfo wire.Player
	velocity   Vec
	priority   float64
	past       past
	props      Props
	private    Props
	sensors    []*sensor
	// radius is nil for the config's map.body.
	radius *float64
	walking

	transient     bool
	appearance    uint8
	spotlight     bool
	landmark      bool // its kind has everywhere in the config
	visibility    Visibility
	visibilityFor map[*Player]Visibility
}

// Spawn adds an entity. If the kind is not 1 to 64 printable characters, the position is
// not finite, or the room has max_entities already, it logs why and returns one that is Removed.
func (r *Room) Spawn(kind string, at Vec) *Entity {
	switch {
	case !wire.ValidName(kind, wire.MaxKey):
		_ = r.fault("Spawn: kind %.80q must be 1 to %d printable characters", kind, wire.MaxKey)
	case !r.config.fits(at):
		_ = r.badPosition("Spawn", at)
	case r.spawned >= r.config.MaxEntities:
		_ = r.fault("Spawn: the room has its max_entities, %d", r.config.MaxEntities)
	default:
		r.spawned++
		r.lastEntity++
		return r.addEntity(r.lastEntity, kind, at)
	}
	return r.tombstone(0, kind)
}

func (r *Room) newEntity(id EntityID, kind string) *Entity {
	e := &Entity{room: r, id: id, kind: kind, maxSpeed: r.config.MaxSpeed, priority: 1}
	e.progress = tilemap.Arrived
	e.props = Props{room: r, entity: e}
	e.private = Props{room: r, entity: e}
	return e
}

func (r *Room) tombstone(id EntityID, kind string) *Entity {
	e := r.newEntity(id, kind)
	e.removed = true
	return e
}

// addEntity takes a position that fits. The id 0 makes a spectator's camera, which nobody sees.
func (r *Room) addEntity(id EntityID, kind string, at Vec) *Entity {
	e := r.newEntity(id, kind)
	e.position = at
	if id == 0 {
		e.index = sure(r.space.AddUnseen(aoi.Vec(at)))
	} else {
		e.index = sure(r.space.Add(aoi.Vec(at)))
		r.entities = append(r.entities, e)
	}
	r.byIndex = put(r.byIndex, int(e.index), e)
	r.table.Add(uint32(e.index))
	e.listIfDeck()
	e.showIfLandmark()
	e.touch()
	return e
}

// sure returns the value of a call that cannot fail, such as one into aoi with checked arguments, and panics if it does.
func sure[T any](v T, err error) T {
	must(err)
	return v
}

func must(err error) {
	if err != nil {
		panic(err)
	}
}

func put[T any](table []T, i int, v T) []T {
	for i >= len(table) {
		table = append(table, *new(T))
	}
	table[i] = v
	return table
}

func (r *Room) badPosition(method string, at Vec) error {
	return r.fault("%s: position %v must be finite and within %v of the origin", method, at, r.config.reach())
}

func (e *Entity) touch() {
	if !e.touched && !e.removed {
		e.touched = true
		e.room.changed = append(e.room.changed, e)
	}
}

// ID returns the entity's id, which clients see too.
func (e *Entity) ID() EntityID { return e.id }

// Kind returns what it was spawned as, or PlayerKind.
func (e *Entity) Kind() string { return e.kind }

// Player returns whose avatar it is, or nil.
func (e *Entity) Player() *Player { return e.player }

// Removed reports whether it is gone from the room.
func (e *Entity) Removed() bool { return e.removed }

// Position returns where it is, unrounded.
func (e *Entity) Position() Vec { return e.position }

// Rotation returns how it is turned, unrounded.
func (e *Entity) Rotation() Rotation { return e.rotation }

// Props returns the props that everyone who sees it has.
func (e *Entity) Props() *Props { return &e.props }

// PrivateProps returns the props that only its own player has.
func (e *Entity) PrivateProps() *Props { return &e.private }

// MoveTo moves it; watchers glide there. Bounds and speed are not checked. On
// a player who reports its own pose, this overrules the client.
func (e *Entity) MoveTo(to Vec) error {
	if !e.room.config.fits(to) {
		return e.room.badPosition("MoveTo", to)
	}
	if to != e.position {
		e.place(to)
		e.overrule()
	}
	return nil
}

// Push moves the entity by an offset, as a conveyor belt or a blast does.
//
// Unlike MoveTo, it does not overrule a client that reports its own pose: the player goes on walking, and the push does
// not count against its speed. Bounds, walls and the Move hook stop such a player as they stop its own moves, though
// that hook is not asked about a push that it makes itself. Any other entity is moved unchecked, as by MoveTo.
func (e *Entity) Push(by Vec) error {
	to := e.position.Add(by)
	if !e.room.config.fits(to) {
		return e.room.badPosition("Push", to)
	}
	if p := e.player; p != nil && p.reportsPose() && !e.removed {
		e.room.pushPlayer(p, to)
		return nil
	}
	return e.MoveTo(to)
}

// MoveToward moves it for one tick at its MaxSpeed, faces it that way, and reports whether it has arrived.
func (e *Entity) MoveToward(target Vec) bool {
	way := target.Sub(e.position)
	e.Face(way)
	if step := e.maxSpeed * e.room.Dt(); step > 0 && way.Len() > step {
		_ = e.MoveTo(e.position.Add(way.Limit(step)))
		return false
	}
	return e.MoveTo(target) == nil
}

// Teleport moves the entity so that every client snaps there instead of gliding. It comes off any parent, and its
// children go with it.
func (e *Entity) Teleport(to Vec) error {
	if !e.room.config.fits(to) {
		return e.room.badPosition("Teleport", to)
	}
	e.Detach()
	e.place(to)
	e.teleports++
	if e.player != nil {
		e.player.overrule(wire.CorrectTeleport)
	}
	if e.relations != nil && !e.removed {
		e.afterTeleport()
	}
	return nil
}

// Teleports counts how often the entity has been teleported, also along with a parent, and wraps around after 255.
// Rules that look at the way between two positions, as a finish line does, compare it to tell a jump from a walk.
func (e *Entity) Teleports() uint8 { return e.teleports }

func (e *Entity) place(at Vec) {
	if e.removed {
		return
	}
	e.setPosition(at)
	if e.relations != nil {
		e.afterMove()
	}
}

func (e *Entity) setPosition(at Vec) {
	e.position = at
	must(e.room.space.Move(e.index, aoi.Vec(at)))
	e.touch()
}

func (e *Entity) turn(to Rotation) {
	if to == e.rotation {
		return
	}
	e.rotation = to
	e.touch()
	if e.relations != nil {
		e.afterMove()
	}
}

// overrule tells a client that reports the entity's pose that game code has changed it.
func (e *Entity) overrule() {
	if e.Owner() != nil {
		e.newGrant(wire.CorrectServer)
	}
	if p := e.player; p != nil && p.reportsPose() && !p.overruling() {
		p.overrule(wire.CorrectServer)
	}
}

// SetRotation turns it. On a player who reports its own pose, this overrules the client.
func (e *Entity) SetRotation(to Rotation) error {
	if !to.finite() {
		return e.room.fault("SetRotation: %v is not finite", to)
	}
	if to != e.rotation && !e.removed {
		e.turn(to)
		e.overrule()
	}
	return nil
}

// Face turns it about the up axis to look along a direction: by atan2(x, z) on
// the plane xz, and atan2(y, x) on xy. A direction with no length changes nothing.
func (e *Entity) Face(direction Vec) {
	r := e.room
	a, b, _ := r.ground.split(direction)
	if a == 0 && b == 0 {
		return
	}
	var to Rotation
	up, angle := &to.Y, math.Atan2(a, b)
	if r.ground.xy {
		up, angle = &to.Z, math.Atan2(b, a)
	}
	*up = angle
	if r.quantiser.Quaternion {
		*up, to.W = math.Sincos(angle / 2)
	}
	_ = e.SetRotation(to)
}

// Velocity returns what SetVelocity stored.
func (e *Entity) Velocity() Vec { return e.velocity }

// SetVelocity stores a velocity for game code to move it by; the room does not.
// Under OnInput its player gets it with the pose, to predict jumps and momentum from.
func (e *Entity) SetVelocity(v Vec) error {
	if !v.finite() {
		return e.room.fault("SetVelocity: %v is not finite", v)
	}
	if v != e.velocity && !e.removed {
		e.velocity = v
		e.touch()
	}
	return nil
}

// MaxSpeed returns its speed limit, which starts as the config's max_speed. 0 is no limit.
func (e *Entity) MaxSpeed() float64 { return e.maxSpeed }

// SetMaxSpeed sets how fast the entity's client may move it, and how fast MoveToward, WalkTo and Follow do. 0 is no
// limit.
//
// The client is not told, so set a prop too. After the limit is lowered, the client has a second in which to use up the
// distance that the higher limit had allowed it.
func (e *Entity) SetMaxSpeed(perSecond float64) error {
	if !(perSecond >= 0 && perSecond <= maxLength) {
		return e.room.fault("SetMaxSpeed: %v must be from 0 to %v", perSecond, maxLength)
	}
	if e.player != nil && !e.removed {
		e.player.beforeSpeedLimit(perSecond)
	}
	e.maxSpeed = perSecond
	return nil
}

// SetPriority makes it count as that many times nearer when a snapshot cannot
// hold everything, and against the view's far_radius. It starts as 1.
func (e *Entity) SetPriority(priority float64) error {
	if !(priority >= 0.001 && priority <= 1e6) {
		return e.room.fault("SetPriority: %v must be from 0.001 to 1000000", priority)
	}
	if !e.removed {
		e.priority = priority
		e.applyPriority()
	}
	return nil
}

// Remove takes it out of the room. A player's entity leaves only with its player: see Player.Kick.
func (e *Entity) Remove() error {
	if e.removed {
		return nil
	}
	if e.player != nil {
		return e.room.fault("Remove: entity %d is a player's; kick the player, or hide the entity", e.id)
	}
	e.room.spawned--
	e.remove()
	return nil
}

func (e *Entity) remove() {
	r := e.room
	r.fixAudience(e)
	e.endRelations()
	e.touch()
	e.removed = true
	for _, s := range e.sensors {
		r.forgetSensor(s)
	}
	e.sensors = nil
	must(r.space.Remove(e.index))
}
