package client

import (
	"cmp"
	"maps"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/vicinity-runtime/vicinity/internal/wire"
	"github.com/vicinity-runtime/vicinity/room"
	"github.com/vicinity-runtime/vicinity/tilemap"
)

// Player is a player as its client knows it: what it sees, and what it can do
// without waiting. A Client has one, and so has a fake player of roomtest. It is safe from any goroutine.
type Player struct {
	mu      sync.Mutex
	now     func() time.Duration
	predict func(m *Motion, input any, dt float64)
	// events is nil if nobody collects them.
	events *[]Event

	connection
	// seat is nil while the player is in no room.
	seat *seat
	// walls are those of the seat's room, or nil.
	walls atomic.Pointer[tilemap.Grid]
}

// seat is everything that belongs to one stay in one room.
type seat struct {
	info      Room
	number    uint64
	quantiser wire.Quantiser
	crowdStep float64
	// request is how to get back here if the seat is lost, with the props that clientProps lists.
	request     wire.Join
	clientProps []string

	// epoch is 0 while there is no attachment, and live is set by the attachment's first frame.
	epoch uint64
	live  bool
	// announced says that EventJoined has been given; arrived waits for that.
	announced bool
	arrived   func(Room, error)
	// received counts the messages and replies applied.
	received uint64

	view
	own
	outbox
	relations

	props   Props
	host    string
	zone    string
	roster  map[string]Member
	members map[string]Member
	// gridPieces is what has come so far of an encoded grid.
	gridPieces []byte
}

func (p *Player) emit(e Event) {
	if p.events != nil {
		*p.events = append(*p.events, e)
	}
}

// read returns the zero value while the player is in no room.
func read[T any](p *Player, f func(*seat) T) (v T) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.seat != nil && p.seat.announced {
		return f(p.seat)
	}
	return v
}

func (p *Player) act(f func(*seat) error) error {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.seat == nil || !p.seat.announced {
		return room.Errorf(codeNotInRoom, "the player is in no room")
	}
	return f(p.seat)
}

// ID returns the player's id.
func (p *Player) ID() string {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.welcome.Player.ID
}

// Room returns the room that the player is in. Its ID is empty if there is none.
func (p *Player) Room() Room { return read(p, func(s *seat) Room { return s.info }) }

// Self returns the player's own entity: where it last moved to, or where its inputs are predicted to bring it.
// If the player rides an entity, it is placed on that entity as Smoothed draws it.
func (p *Player) Self() Entity { return read(p, p.self) }

func (p *Player) self(s *seat) Entity {
	at := s.drawnSelf(s.drawnTick(p.now()), 0)
	return Entity{
		ID: s.entity, Kind: s.kind, Player: p.welcome.Player.ID, Name: p.welcome.Player.Name,
		Position: room.Vec(at.Position), Rotation: room.Rotation(at.Rotation), Props: s.ownProps, Parent: s.ownOffset.parent,
	}
}

// Entities returns the others in view, oldest first, at the newest poses from the server.
func (p *Player) Entities() []Entity {
	return read(p, func(s *seat) []Entity { return s.list(s.newest) })
}

// Smoothed is like Entities, with poses interpolated a few ticks in the past, for drawing.
// Commands and inputs tell the server that moment, so a shot can be aimed at them.
// An entity that is updated seldom, but at a steady rate, is drawn one update later so that it glides.
func (p *Player) Smoothed() []Entity {
	return read(p, func(s *seat) []Entity {
		tick := s.drawnTick(p.now())
		return s.list(func(e *entity) Entity { return s.smoothed(e, tick) })
	})
}

// RoomProps returns the props of the room.
func (p *Player) RoomProps() Props { return read(p, func(s *seat) Props { return s.props }) }

// Host returns the id of the room's longest-present player.
func (p *Player) Host() string { return read(p, func(s *seat) string { return s.host }) }

// Roster returns who is in the room, by id, if the room type has a roster.
func (p *Player) Roster() []Member { return read(p, func(s *seat) []Member { return byID(s.roster) }) }

// Zone returns the name of the zone that the player is in, or "".
func (p *Player) Zone() string { return read(p, func(s *seat) string { return s.zone }) }

// ZoneMembers returns who is in the player's zone, by id, the player included.
func (p *Player) ZoneMembers() []Member {
	return read(p, func(s *seat) []Member { return byID(s.members) })
}

func byID(members map[string]Member) []Member {
	return slices.SortedFunc(maps.Values(members), func(a, b Member) int { return cmp.Compare(a.ID, b.ID) })
}
