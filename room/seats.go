package room

import (
	"cmp"
	"maps"
	"slices"

	"github.com/vicinity-runtime/vicinity/internal/wire"
)

// Applicant is someone who asks for a seat. It is only for the runtime.
type Applicant struct {
	Identity Identity `json:"identity"`
	wire.Join
	// Transferred says that game code sent the player, so that the request is trusted.
	Transferred bool         `json:"transferred,omitempty"`
	Carried     wire.Payload `json:"carried,omitzero"`
	// Position is where game code has sent the player, in place of a spawn.
	Position *Vec `json:"position,omitempty"`
	// RecordVersion is the least that the room's code must know, as far as can be told before the record is loaded.
	RecordVersion int `json:"recordVersion,omitempty"`
	// sectionVersions is the same for the sections of the record, by name. It leaves out those of version 0.
	sectionVersions map[string]int
}

// Occupant is whoever holds a seat, across its connections. It is only for the runtime. No method may block or call the
// Driver.
type Occupant interface {
	// Left is called once, after the leave hook.
	Left(reason *Error)
	// Transfer asks for a seat elsewhere. Driver.Leave or Driver.TransferFailed must follow.
	Transfer(Applicant)
}

// Reserve runs the admit hook and keeps a seat, until Seat or Leave.
func (d *Driver) Reserve(a Applicant) (*Player, error) {
	r := d.r
	defer r.settle()
	p := &Player{room: r, arrival: &a}
	r.markIfReturning(p)
	if err := r.admit(p); err != nil {
		return nil, AsError(err)
	}
	r.list(p)
	return p, nil
}

func (r *Room) list(p *Player) {
	r.byID[p.ID()], r.stale = p, true
	if p.Spectator() {
		r.spectators++
	}
}

func (r *Room) admit(p *Player) (err error) {
	cfg, a := &r.config, p.arrival
	_, knownSpawn := cfg.Spawn[a.Spawn]
	newerRecord := r.checkRecordVersions(a)
	switch {
	case r.closing != nil:
		return problem(wire.RoomClosed, "room %q has closed", r.id)
	case a.With != "" && !r.letsJoinWith(p):
		return r.refuse(wire.PlayerNotFound, "player %.80q cannot be joined", a.With)
	case !a.Transferred && !p.returned && !a.Identity.MayJoin(r.typeName, r.id):
		return r.refuse(wire.NotAllowed, "the player's token is not for this room")
	case r.byID[p.ID()] != nil:
		return r.refuse(wire.AlreadyJoined, "the player is already in room %q", r.id)
	case newerRecord != nil:
		return r.refuse(wire.Unreadable, "%v", newerRecord)
	case r.locked && !p.returned && a.With == "":
		return r.refuse(wire.RoomLocked, "room %q is locked", r.id)
	case a.Spectate && cfg.MaxSpectators == 0:
		return r.refuse(wire.NotAllowed, "room type %s has no spectators: its max_spectators is 0", r.typeName)
	case a.Spectate && r.spectators >= cfg.MaxSpectators:
		return r.refuse(wire.RoomFull, "room %q has its max_spectators, %d", r.id, cfg.MaxSpectators)
	case !a.Spectate && len(r.byID)-r.spectators >= cfg.MaxPlayers:
		return r.refuse(wire.RoomFull, "room %q has its max_players, %d", r.id, cfg.MaxPlayers)
	case a.Spawn != "" && !knownSpawn:
		return r.refuse(wire.NotAllowed, "room type %s has no spawn named %.80q", r.typeName, a.Spawn)
	case a.Spawn != "" && !a.Transferred && cfg.ClientSpawns != nil && !slices.Contains(cfg.ClientSpawns, a.Spawn):
		return r.refuse(wire.NotAllowed, "the client_spawns of room type %s do not list %q", r.typeName, a.Spawn)
	}
	if err = r.checkFriendSeats(p); err != nil {
		return err
	}
	if p.props, err = r.clientProps(a.Props, a.Transferred || a.Back); err != nil {
		return err
	}
	if err = r.checkClientProps(r.config.ClientProps, nil, p.props); err != nil {
		return err
	}
	if r.rules.admit != nil {
		r.hook(func() { err = r.rules.admit(p) })
	}
	if r.closing != nil {
		return r.closing
	}
	return err
}

// Seat gives a reserved seat its entity and runs the join hook. Attach or Detach
// must follow. If the hook turns the player out, the error says why, and o is not told.
func (d *Driver) Seat(p *Player, o Occupant) error {
	r := d.r
	if r.closing != nil {
		return r.closing
	}
	delete(r.returning, p.ID())
	var id EntityID
	if !p.Spectator() {
		r.lastEntity++
		id = r.lastEntity
	}
	at, rotation := p.startingPose()
	r.seat(p, r.addEntity(id, PlayerKind, at))
	p.body.rotation = rotation
	must(p.body.props.apply(p.props))
	p.props, p.arrival.Props, p.arrival.Options, p.arrival.Filter = nil, nil, nil, nil
	p.startMoving()
	r.updateZone(p)
	r.announce(p)
	p.occupant = o
	if r.rules.join != nil {
		r.guardFor(p, func() { r.rules.join(p) })
	}
	r.admitToZones(p)
	// These say how the seat was found, and are not saved with it.
	p.arrival.With, p.arrival.Back = "", false
	if refusal := cmp.Or(p.leaving, r.closing); refusal != nil {
		p.occupant = nil
		r.settle()
		return refusal
	}
	r.settle()
	return nil
}

func (r *Room) seat(p *Player, body *Entity) {
	p.status, p.body = seated, body
	body.player, body.playerInfo = p, wire.Player{ID: p.ID(), Name: p.Name()}
	p.view = sure(r.space.AddSensor(body.index, r.config.View.sight()))
	r.sensors = put(r.sensors, int(p.view), sensorUse{})
	r.players = append(r.players, p)
	for _, e := range r.ruled {
		e.applyVisibility(p)
	}
	r.updateHost()
}

// SpawnPoint returns a random place in the spawn area of a name, clear of walls. If the config has no such area, as for
// "", it returns a place where a player who names no spawn could appear.
func (r *Room) SpawnPoint(name string) Vec {
	cfg := &r.config
	for _, name := range []string{name, "default"} {
		if _, ok := cfg.Spawn[name]; ok {
			return r.spawnIn(name)
		}
	}
	names := cfg.ClientSpawns
	if len(names) == 0 {
		names = slices.Sorted(maps.Keys(cfg.Spawn))
	}
	if len(names) > 0 {
		return r.spawnIn(names[r.rand.IntN(len(names))])
	}
	if cfg.Bounds == nil {
		return Vec{}
	}
	middle := cfg.Bounds.Min.Add(cfg.Bounds.Max).Scale(0.5)
	if r.ground.xy {
		middle.Z = cfg.Bounds.Min.Z
	} else {
		middle.Y = cfg.Bounds.Min.Y
	}
	middle, _ = r.standingPlace(middle)
	return middle
}

// Leave frees a reserved or taken seat, after applying what its client has sent.
func (d *Driver) Leave(p *Player, reason *Error) {
	r := d.r
	switch p.status {
	case reserved:
		r.unlist(p)
	case seated:
		r.receive(p)
		p.evict(reason)
		if r.closed {
			// The room was abandoned, and only its client can still be told.
			r.sayLeft(p, reason)
		}
	case gone:
	}
	r.settle()
}

// TransferFailed lets a player who was to be transferred go on here, with the rest of its party if it has one.
func (d *Driver) TransferFailed(p *Player, reason error) {
	r, staying := d.r, p.party
	if staying == nil {
		staying = []*Player{p}
	}
	// All are free before any hook runs, so that the first may send them somewhere else.
	for _, p := range staying {
		p.transferring, p.party = false, nil
	}
	for _, p := range staying {
		switch {
		case p.status != seated:
		case r.rules.transferFailed != nil:
			r.hook(func() { r.rules.transferFailed(p, reason) })
		default:
			r.log.Warn().Str("player", p.ID()).Err(reason).Msg("transfer failed")
		}
	}
	r.settle()
}

func (r *Room) unlist(p *Player) {
	p.status, r.stale = gone, true
	delete(r.byID, p.ID())
	if p.Spectator() {
		r.spectators--
	}
}

func (r *Room) leave(p *Player, reason *Error) {
	if p.status != seated {
		return
	}
	if p.transferring && reason.Code == wire.RoomClosed {
		// A room may send its players on and close at once.
		reason = problem(wire.Moved, "the player went to another room")
	}
	p.leaving = reason
	if r.rules.leave != nil {
		r.departing = p
		r.guardFor(p, func() { r.rules.leave(p, reason.Code) })
		r.departing = nil
	}
	if p.record != nil {
		r.guard(p.depart)
	}
	r.expectBack(p, reason)
	r.sayLeft(p, reason)
	r.players = slices.DeleteFunc(r.players, func(other *Player) bool { return other == p })
	r.unlist(p)
	p.replay = replay{}
	r.requests.forget(p.ID())
	for _, e := range r.ruled {
		delete(e.visibilityFor, p)
	}
	r.guard(p.body.remove)
	r.enterZone(p, "")
	r.announce(p)
	r.updateHost()
	if p.occupant != nil {
		p.occupant.Left(reason)
	}
}
