package sim_test

import (
	"cmp"
	"math"
	"time"

	"github.com/vicinity-runtime/vicinity/room"
	"github.com/vicinity-runtime/vicinity/world"
)

// This file is the server's side of the simulated game, and the truth that clients are held to.

const (
	side        = 60
	enterRadius = 20
	leaveRadius = 24
	precision   = 0.01

	// In a lane, players walk to and fro along x. They lean on a wall and on the bounds, and belts push them, all along z.
	laneSpeed = 8
	laneLimit = 10
	laneWall  = 40
	// laneRewind is the most that a config may ask for.
	laneRewind = 5 * time.Second
)

// truth is a room's state.
type truth struct {
	room *room.Room
	// trails are the positions that each entity has had at the end of a tick.
	trails map[room.EntityID][]room.Vec
	sent   map[string]int // numbered messages, by player
	// inViewSince is the tick from which each player has had each entity in view without a break.
	inViewSince map[string]map[room.EntityID]uint64
	// teleported are the players whose poses the server has overruled.
	teleported map[string]bool
}

func rounded(v room.Vec) room.Vec {
	round := func(f float64) float64 { return float64(int32(math.RoundToEven(f/precision))) * precision }
	return room.Vec{X: round(v.X), Y: round(v.Y), Z: round(v.Z)}
}

func inside(v room.Vec) room.Vec {
	return room.Vec{X: min(max(v.X, 0), side), Y: v.Y, Z: min(max(v.Z, 0), side)}
}

type input struct {
	N    uint64
	Step room.Vec
}

// count is a numbered command, with how far its sender had got: the number of its last move or input, and its position.
type count struct {
	N     int
	Moves uint64
	At    room.Vec
	// SentAt is the simulation's time.
	SentAt time.Duration
}

// sentCommand names one count of one player.
type sentCommand struct {
	player string
	n      int
}

// near is what an entity says to its watchers, with the tick and its prop "tick" at the time.
type near struct {
	ID         room.EntityID
	Tick, Prop uint64
}

var roomTypes = []string{"walk", "drive", "lane"}

func (w *run) options() world.Options {
	o := world.DefaultOptions()
	o.Config.Groups = 2
	o.Rooms = map[string]room.Config{}
	for _, name := range roomTypes {
		cfg := room.DefaultConfig()
		cfg.MaxPlayers, cfg.ClientProps, cfg.Roster = 4, []string{"mood"}, true
		cfg.EmptyTimeout, cfg.Reconnect = time.Duration(w.rand.IntN(3))*200*time.Millisecond, 1500*time.Millisecond
		cfg.Spawn = map[string]room.Box{"default": {Max: room.Vec{X: side, Z: side}}}
		cfg.View.Radius, cfg.View.LeaveRadius = enterRadius, leaveRadius
		cfg.SendRate = []int{20, 20, 10}[w.rand.IntN(3)]
		if w.rand.IntN(4) == 0 {
			cfg.View.FarRadius = 10
		}
		if w.capped {
			cfg.View.MaxVisible, cfg.View.CrowdRate = 2, crowdRate
		}
		if w.crowded {
			cfg.Bandwidth = 200 * cfg.SendRate
		}
		cfg.Zones = map[string]room.Box{"west": {Max: room.Vec{X: side / 2, Z: side}}}
		if name == "lane" {
			cfg.MaxSpeed, cfg.Rewind, cfg.Bounds = laneLimit, laneRewind, &room.Box{Max: room.Vec{X: side, Z: side}}
			cfg.Spawn = map[string]room.Box{"wall": {Min: room.Vec{Z: laneWall}, Max: room.Vec{X: side, Z: laneWall}}, "edge": {Max: room.Vec{X: side}}}
		}
		o.Rooms[name] = cfg
		o.Types = append(o.Types, w.rules(name))
	}
	return o
}

func (w *run) rules(name string) *room.Type[truth] {
	t := &room.Type[truth]{
		Name: name,
		Create: func(s *truth, r *room.Room, _ room.Data) error {
			w.check(w.rooms[r.ID()] == nil, "two rooms are called %s", r.ID())
			*s = truth{room: r, trails: map[room.EntityID][]room.Vec{}, sent: map[string]int{}, teleported: map[string]bool{}}
			w.rooms[r.ID()], w.instances[len(w.instances)+1] = s, s
			r.Props().Set("instance", len(w.instances))
			for range map[bool]int{false: 5, true: 60}[w.crowded] {
				label(r.Spawn("npc", w.somewhere()))
			}
			return nil
		},
		Admit: func(*truth, *room.Room, *room.Player) error {
			if w.chance(0.1) {
				return room.Errorf("unlucky", "not this time")
			}
			return nil
		},
		Join: func(s *truth, r *room.Room, p *room.Player) {
			w.check(w.seated[p.ID()] == nil, "%s joins %s without having left its room", p.ID(), r.ID())
			w.seated[p.ID()], s.sent[p.ID()], s.teleported[p.ID()] = s, 0, false
			delete(s.inViewSince, p.ID())
			label(p.Entity())
		},
		Leave: func(s *truth, r *room.Room, p *room.Player, _ string) {
			w.check(w.seated[p.ID()] == s, "%s leaves %s without having joined it", p.ID(), r.ID())
			delete(w.seated, p.ID())
		},
		Close: func(s *truth, r *room.Room) {
			for id, in := range w.seated {
				w.check(in != s, "%s closes before %s has left", r.ID(), id)
			}
			delete(w.rooms, r.ID())
		},
		Tick: w.tick,
	}
	room.OnCommand(t, "count", func(s *truth, _ *room.Room, p *room.Player, c count) error {
		w.checkOrder(s, p, c)
		applied, n := w.applied[p.ID()], c.N
		w.check(len(applied) == 0 || n > applied[len(applied)-1], "%s's command %d comes after %v", p.ID(), n, applied)
		w.applied[p.ID()] = append(applied, n)
		return nil
	})
	room.OnUpdated(t, func(s *truth, _ *room.Room, changed []*room.Entity) {
		for _, e := range changed {
			s.trails[e.ID()] = append(s.trails[e.ID()], rounded(e.Position()))
		}
		s.noteViews()
	})
	if name == "lane" {
		t.Move = func(_ *truth, _ *room.Room, _ *room.Player, to room.Vec) room.Vec {
			to.Z = min(to.Z, laneWall)
			return to
		}
	}
	if name == "drive" {
		room.OnInput(t, func(_ *truth, _ *room.Room, p *room.Player, in input) {
			w.check(in.N == p.LastInput(), "%s's input %d is applied as number %d", p.ID(), in.N, p.LastInput())
			p.Entity().MoveTo(inside(p.Entity().Position().Add(in.Step)))
		})
	}
	return t
}

func (s *truth) noteViews() {
	before := s.inViewSince
	s.inViewSince = map[string]map[room.EntityID]uint64{}
	for p := range s.room.Players() {
		view := map[room.EntityID]uint64{}
		for _, e := range p.Nearby() {
			view[e.ID()] = cmp.Or(before[p.ID()][e.ID()], s.room.Tick())
		}
		s.inViewSince[p.ID()] = view
	}
}

// checkOrder holds a command to coming after the move or input before it. A pose has its number in its rotation.
func (w *run) checkOrder(s *truth, p *room.Player, c count) {
	if c.Moves == 0 || s.teleported[p.ID()] {
		return
	}
	applied := uint64(p.Entity().Rotation().Y)
	if s.room.Type() == "drive" {
		applied = p.LastInput()
	}
	w.check(applied >= c.Moves, "%s's command %d has overtaken move %d: the server is at %d", p.ID(), c.N, c.Moves, applied)
	w.ordersChecked++
	from, slack := p.SentFrom(), 0.0
	// A client that hears of a shift reports its last move again, as a new pose. That overtakes a command too.
	overtaken := applied > c.Moves || p.LastInput() > w.poseBefore[sentCommand{p.ID(), c.N}]
	switch {
	case s.room.Type() == "drive":
		return
	case s.room.Type() == "lane" && overtaken:
		if w.sim.Now()-c.SentAt >= laneRewind {
			return // The server no longer knows where the player was.
		}
		// The claim is held to the way that the server saw. That cuts a turn short if poses were lost
		// there, and lies apart from the claim by the shifts that the client had yet to hear of.
		if c.At.X < 15 || c.At.X > side-15 {
			return
		}
		w.check(from.Z > -1 && from.Z < laneWall+1, "%s's command %d is judged from %v, outside the lane", p.ID(), c.N, from)
		slack = 1 + math.Abs(from.Z-c.At.Z)
	}
	w.check(math.Abs(from.X-c.At.X) <= slack+1e-6, "%s's command %d was sent from %v, and its handler reads %v", p.ID(), c.N, c.At, from)
}

func (w *run) tick(s *truth, r *room.Room) {
	if w.calm {
		return
	}
	for e := range r.Entities() {
		switch resting := (r.Tick()/8+uint64(e.ID()))%3 == 0; {
		case r.Type() == "lane" && e.Player() != nil && w.chance(0.3):
			e.Push(room.Vec{Z: min(max(w.rand.NormFloat64()/5, -e.Position().Z), laneWall-e.Position().Z)})
		case w.chance(0.01) && (r.Type() != "lane" || e.Player() == nil):
			e.Teleport(w.somewhere())
			if p := e.Player(); p != nil {
				s.teleported[p.ID()] = true
			}
		case w.chance(0.01):
			e.SetVisibility(room.Visibility(w.rand.IntN(3)))
		case w.chance(0.02):
			e.Props().Set("tick", r.Tick())
		case e.Player() != nil:
		case w.chance(0.02):
			said := near{ID: e.ID(), Tick: r.Tick()}
			if w.chance(0.5) {
				e.Props().Set("tick", r.Tick())
			}
			e.Props().Get("tick", &said.Prop)
			e.SendToWatchers("near", said)
		case w.chance(0.02):
			e.Remove()
			label(r.Spawn("npc", w.somewhere()))
		case !resting:
			e.MoveTo(inside(e.Position().Add(w.step())))
		}
	}
	for p := range r.Players() {
		switch {
		case w.chance(0.3):
			s.sent[p.ID()]++
			p.Send("count", s.sent[p.ID()])
		case w.chance(0.006):
			roomType, id := w.someRoom()
			p.Transfer(room.Destination{Type: roomType, ID: id})
		case w.chance(0.002):
			p.Kick("at random")
		}
	}
	if w.chance(0.1) {
		r.Props().Set("tick", r.Tick())
	}
	if w.chance(0.002) {
		r.Close("at random")
	}
}

// mayBeSeen is the view by brute force. Between the two radii it depends on the past, so either answer is right.
func mayBeSeen(p *room.Player, e *room.Entity, radius float64) bool {
	if e == nil || e == p.Entity() || e.Visibility() == room.Hidden {
		return false
	}
	return e.Visibility() == room.Everywhere || e.Position().Sub(p.Entity().Position()).Len() <= radius
}
