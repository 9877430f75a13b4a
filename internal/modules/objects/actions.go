package objects

import (
	"cmp"
	"maps"
	"math"
	"slices"

	"github.com/vicinity-runtime/vicinity/internal/wire"
	"github.com/vicinity-runtime/vicinity/room"
)

// The defaults of per_player and max.
const (
	defaultPerPlayer = 8
	defaultMax       = 1000
)

// request is what a player asks about one kind of object, or one entity of that kind.
type request struct {
	wire.ObjectAction
	room   *room.Room
	player *room.Player
	rules  room.ObjectConfig
	// entity is nil in a request to spawn.
	entity *room.Entity
}

func newRequest(r *room.Room, p *room.Player, action wire.ObjectAction) (*request, error) {
	rules, listed := r.Config().Objects[action.Kind]
	switch {
	case p.Spectator():
		return nil, room.Errorf(room.CodeNotAllowed, "a spectator cannot use objects")
	case !listed:
		return nil, room.Errorf(room.CodeNotAllowed, "the objects of room type %s have no kind %.80q", r.Type(), action.Kind)
	}
	return &request{ObjectAction: action, room: r, player: p, rules: rules}, nil
}

// onObject makes the handler of an action that names an entity. One that the player does not see is treated as gone.
func onObject(handle func(*state, *request) error) func(*state, *room.Room, *room.Player, wire.ObjectAction) error {
	return func(s *state, r *room.Room, p *room.Player, action wire.ObjectAction) error {
		e := r.Entity(room.EntityID(action.Entity))
		if e == nil || !s.isKnownTo(p, e) {
			return room.Errorf(room.CodeEntityNotFound, "there is no entity %d in view", action.Entity)
		}
		action.Kind = e.Kind()
		q, err := newRequest(r, p, action)
		if err != nil {
			return err
		}
		q.entity = e
		return handle(s, q)
	}
}

// isKnownTo reports whether a player owns an entity, has spawned it, or sees it.
func (s *state) isKnownTo(p *room.Player, e *room.Entity) bool {
	return e.Owner() == p || s.Spawners[e.ID()] == p.ID() || slices.Contains(p.Nearby(), e)
}

// refuse returns an error that starts with a key of the kind's config. The format is the rest of that sentence.
func (q *request) refuse(key, format string, args ...any) error {
	return room.Errorf(room.CodeNotAllowed, "objects.%s.%s of room type %s "+format, append([]any{q.Kind, key, q.room.Type()}, args...)...)
}

func (q *request) checkWho(key string, who room.Who) error {
	if who.Allows(q.player) {
		return nil
	}
	return q.refuse(key, "allows %s", cmp.Or(who.String(), room.Nobody().String()))
}

// checkReach measures from where the player was when it asked.
func (q *request) checkReach(to room.Vec) error {
	from, reach := q.player.SentFrom(), q.rules.Reach
	if distance := to.Sub(from).Len(); reach > 0 && distance > reach {
		return room.Errorf(room.CodeOutOfReach, "objects.%s.reach of room type %s is %v, and the player is %.3g away", q.Kind, q.room.Type(), reach, distance)
	}
	if m := q.room.Map(); m != nil && reach > 0 && !m.InSight(from, to) {
		return q.refuse("reach", "does not go through walls")
	}
	return nil
}

func (q *request) checkOwner() error {
	if q.entity.Owner() != q.player {
		return room.Errorf(room.CodeNotAllowed, "only the owner of entity %d may do that: take it first", q.Entity)
	}
	return nil
}

func (q *request) perPlayer() int { return cmp.Or(q.rules.PerPlayer, defaultPerPlayer) }

// take gives the entity to the first player whose request the room handles.
func take(_ *state, q *request) error {
	e, p := q.entity, q.player
	if e.Owner() == p {
		return nil
	}
	if err := cmp.Or(q.checkWho("take", q.rules.Take), q.checkReach(e.Position())); err != nil {
		return err
	}
	owned := p.Owned()
	switch {
	case e.Owner() != nil:
		return room.Errorf(room.CodeTaken, "another player has entity %d", q.Entity)
	case len(owned) >= room.MaxOwned:
		return room.Errorf(room.CodeNotAllowed, "a player may own %d entities at once", room.MaxOwned)
	case countKind(owned, q.Kind) >= q.perPlayer():
		return q.refuse("per_player", "is %d, and the player has taken as many", q.perPlayer())
	}
	if err := pickUp(q); err != nil {
		return err
	}
	if q.rules.MaxSpeed > 0 {
		_ = e.SetMaxSpeed(q.rules.MaxSpeed)
	}
	return e.SetOwner(p)
}

func countKind(entities []*room.Entity, kind string) (count int) {
	for _, e := range entities {
		if e.Kind() == kind {
			count++
		}
	}
	return count
}

// pickUp takes an object off whatever it rides, and attaches it to the player if it is one to hold.
func pickUp(q *request) error {
	if q.rules.Hold == nil {
		q.entity.Detach()
		return nil
	}
	holder := q.player.Entity()
	if err := q.entity.CanAttach(holder); err != nil {
		return err
	}
	return q.entity.Attach(holder, *q.rules.Hold, room.Rotation{})
}

func release(_ *state, q *request) error {
	if err := q.checkOwner(); err != nil {
		return err
	}
	putDown(q.room, q.player, q.entity)
	return q.entity.SetOwner(nil)
}

// leave puts down what the player holds. The player gets off too, since a persistent room saves where it then stands.
func leave(_ *state, r *room.Room, p *room.Player, _ string) {
	for _, e := range p.Owned() {
		putDown(r, p, e)
	}
	p.GetOff()
}

// checkProps tests the keys ahead of Props.SetFromClient, so that the refusal names the config, and a refused spawn makes no entity.
func (q *request) checkProps() error {
	for _, key := range slices.Sorted(maps.Keys(q.Props)) {
		if !slices.Contains(q.rules.Props, key) {
			return q.refuse("props", "does not list %.80q", key)
		}
	}
	return nil
}

func setProps(_ *state, q *request) error {
	if err := cmp.Or(q.checkOwner(), q.checkProps()); err != nil {
		return err
	}
	return q.entity.Props().SetFromClient(q.Props, q.rules.Props)
}

// spawn answers with the new entity's id.
func (s *state) spawn(r *room.Room, p *room.Player, action wire.ObjectAction) (room.EntityID, error) {
	q, err := newRequest(r, p, action)
	if err != nil {
		return 0, err
	}
	at := p.SentFrom()
	if action.Position != nil {
		at = room.Vec(*action.Position)
	}
	if err := cmp.Or(q.checkWho("spawn", q.rules.Spawn), checkPlace(r, at), q.checkReach(at), q.checkProps()); err != nil {
		return 0, err
	}
	if turn := action.Rotation; math.Abs(turn.X)+math.Abs(turn.Y)+math.Abs(turn.Z)+math.Abs(turn.W) > math.MaxFloat32 {
		return 0, room.Errorf(room.CodeBadCommand, "the rotation must fit 32-bit floats, as those of poses do")
	}
	if err := s.checkCounts(q); err != nil {
		return 0, err
	}
	e := newObject(r, q.Kind, at)
	if err := e.Props().SetFromClient(q.Props, q.rules.Props); err != nil {
		_ = e.Remove()
		return 0, err
	}
	_ = e.SetRotation(room.Rotation(action.Rotation))
	if s.Spawners == nil {
		s.Spawners = map[room.EntityID]string{}
	}
	s.Spawners[e.ID()] = p.ID()
	return e.ID(), nil
}

// checkCounts refuses to spawn one more of a kind. It also forgets the spawners of entities that game code has removed.
func (s *state) checkCounts(q *request) error {
	r := q.room
	maps.DeleteFunc(s.Spawners, func(id room.EntityID, _ string) bool { return r.Entity(id) == nil })
	all, ofKind, byPlayer := 0, 0, 0
	for e := range r.Entities() {
		if e.Player() == nil {
			all++
		}
		if e.Kind() != q.Kind {
			continue
		}
		ofKind++
		if s.Spawners[e.ID()] == q.player.ID() {
			byPlayer++
		}
	}
	switch most := cmp.Or(q.rules.Max, defaultMax); {
	case byPlayer >= q.perPlayer():
		return q.refuse("per_player", "is %d, and the player has spawned as many", q.perPlayer())
	case ofKind >= most:
		return q.refuse("max", "is %d, and the room has as many", most)
	case all >= r.Config().MaxEntities:
		return room.Errorf(room.CodeNotAllowed, "the room has its max_entities, %d", all)
	}
	return nil
}

func remove(s *state, q *request) error {
	e := q.entity
	if s.Spawners[e.ID()] != q.player.ID() {
		if err := cmp.Or(q.checkWho("remove", q.rules.Remove), q.checkReach(e.Position())); err != nil {
			return err
		}
	}
	delete(s.Spawners, e.ID())
	return e.Remove()
}

func isRideable(rules room.ObjectConfig) bool { return rules.Deck != nil || len(rules.Seats) > 0 }

func ride(_ *state, q *request) error {
	if !isRideable(q.rules) {
		return q.refuse("deck", "is not set, and nor is seats")
	}
	if !q.rules.Ride.IsZero() {
		if err := q.checkWho("ride", q.rules.Ride); err != nil {
			return err
		}
	}
	if err := checkMayGetOff(q.room, q.player); err != nil {
		return err
	}
	return q.player.Board(q.entity)
}

// checkMayGetOff refuses a player whose parent has no deck or seats. Only game code can have attached it to that, and only game code detaches it.
func checkMayGetOff(r *room.Room, p *room.Player) error {
	if p.Spectator() || p.Entity().Parent() == nil {
		return nil
	}
	kind := p.Entity().Parent().Kind()
	if !isRideable(r.Config().Objects[kind]) {
		return room.Errorf(room.CodeNotAllowed, "the game has attached the player, and objects.%s has no deck or seats to get off", kind)
	}
	return nil
}

func getOff(_ *state, r *room.Room, p *room.Player, _ wire.ObjectAction) error {
	if err := checkMayGetOff(r, p); err != nil {
		return err
	}
	p.GetOff()
	return nil
}
