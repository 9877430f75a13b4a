// Package doors is the built-in module that takes players through the doors of a map.
package doors

import (
	"math"

	"github.com/vicinity-runtime/vicinity/room"
	"github.com/vicinity-runtime/vicinity/tilemap"
)

// refusedMessage tells a player that the room behind a door has not let it in.
const refusedMessage = "@doors.refused"

type refusal struct {
	Door    string `json:"door"`
	Code    string `json:"code"`
	Message string `json:"message"`
}

// state is not saved: a restored room takes its players to have just arrived where they stand.
type state struct {
	visitors map[string]*visitor `json:"-"`
}

// TicksOnlyForPlayers lets an empty room rest.
func (*state) TicksOnlyForPlayers() {}

// visitor is what the doors know of a player.
type visitor struct {
	// at and teleports are those of its entity on the last tick.
	at        room.Vec
	teleports uint8
	// leavingBy is the door whose transfer is under way, or nil.
	leavingBy *door
	// doorstep is where the player last stood before it walked into that door.
	doorstep room.Vec
}

// Modules returns the module for a room type, or none if its map has no door. rooms and the error are as in Check.
func Modules(roomType string, rooms map[string]room.Config) ([]room.Rules, error) {
	doors, err := read(roomType, rooms)
	if len(doors) == 0 {
		return nil, err
	}
	watch := func(s *state, r *room.Room) { s.watch(r, doors) }
	return []room.Rules{&room.Type[state]{
		Name:           "@doors",
		Tick:           watch,
		Restore:        func(s *state, r *room.Room, _ bool) { watch(s, r) },
		Leave:          (*state).leave,
		TransferFailed: (*state).transferFailed,
	}}, nil
}

// watch sends on each player who has walked into a door. One who arrives in a door has to step out of it first.
func (s *state) watch(r *room.Room, doors []door) {
	if s.visitors == nil {
		s.visitors = map[string]*visitor{}
	}
	layout := r.Map().Grid().Layout()
	cell := min(layout.CellWidth, layout.CellHeight)
	for p := range r.Players() {
		if p.Spectator() {
			continue
		}
		at, teleports := p.Entity().Position(), p.Entity().Teleports()
		v := s.visitors[p.ID()]
		if v == nil {
			s.visitors[p.ID()] = &visitor{at: at, teleports: teleports}
			continue
		}
		from, jumped := v.at, teleports != v.teleports
		v.at, v.teleports = at, teleports
		if from == at || v.leavingBy != nil {
			continue
		}
		for i := range doors {
			if d := &doors[i]; d.entered(r.Map().Grid(), r.Map().Point(from), r.Map().Point(at), cell, jumped) {
				v.doorstep = from
				v.goThrough(d, r, p)
				break
			}
		}
	}
}

// A move of up to longestStride cells is tested at so many points for each cell. A longer one is taken for a jump.
const (
	longestStride = 8
	testsPerCell  = 4
)

// entered reports whether a move has gone into the door from outside, even if it has come out on the other side.
// A player who has jumped there by a teleport has passed nothing on the way.
func (d *door) entered(walls *tilemap.Grid, from, to tilemap.Point, cell float64, jumped bool) bool {
	apart := max(from.X, to.X) < d.Min.X || min(from.X, to.X) > d.Max.X || max(from.Y, to.Y) < d.Min.Y || min(from.Y, to.Y) > d.Max.Y
	if apart || d.Contains(from) {
		return false
	}
	if d.Contains(to) {
		return true
	}
	cells := math.Hypot(to.X-from.X, to.Y-from.Y) / cell
	if jumped || cells > longestStride || !walls.Clear(from, to, 0) {
		return false
	}
	tests := math.Ceil(cells * testsPerCell)
	for i := 1.0; i < tests; i++ {
		if d.Contains(tilemap.Point{X: from.X + (to.X-from.X)*i/tests, Y: from.Y + (to.Y-from.Y)*i/tests}) {
			return true
		}
	}
	return false
}

func (v *visitor) goThrough(d *door, r *room.Room, p *room.Player) {
	if d.to.Type == r.Type() && (d.to.ID == "" || d.to.ID == r.ID()) {
		_ = p.Entity().Teleport(r.SpawnPoint(d.to.Spawn))
		v.at, v.teleports = p.Entity().Position(), p.Entity().Teleports()
		return
	}
	if p.Transfer(d.to) == nil {
		v.leavingBy = d
	}
}

// leave puts a player who has gone through a door back in front of it, since that place is saved in its record.
// One who came back inside the door would have to step out before it worked.
func (s *state) leave(_ *room.Room, p *room.Player, reason string) {
	v := s.visitors[p.ID()]
	delete(s.visitors, p.ID())
	if v != nil && v.leavingBy != nil && reason == room.ReasonMoved {
		_ = p.Entity().MoveTo(v.doorstep)
	}
}

func (s *state) transferFailed(r *room.Room, p *room.Player, err error) {
	r.Log().Warn().Str("player", p.ID()).Err(err).Msg("transfer failed")
	v := s.visitors[p.ID()]
	if v == nil || v.leavingBy == nil {
		return
	}
	cause := room.AsError(err)
	_ = p.Send(refusedMessage, refusal{Door: v.leavingBy.Name, Code: cause.Code, Message: cause.Message})
	v.leavingBy = nil
}
