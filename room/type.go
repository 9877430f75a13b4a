package room

import (
	"encoding/json"

	"github.com/vicinity-runtime/vicinity/aoi"
	"github.com/vicinity-runtime/vicinity/internal/wire"
)

// Type is the rules of a room type. Each room of it has one S, the game's
// state, which must survive encoding/json for the room to be saved: keep ids in
// it, not *Entity or *Player. Every hook is optional, runs on the room's own
// goroutine, and takes the state first so that a method fits: Tick: (*Game).tick.
//
// A panic in a hook or handler closes its room with the code "room_failed".
// Set a Type up before the world starts, and do not change it afterwards.
type Type[S any] struct {
	// Name is what clients join, and the key under rooms in the config file. A module's state is saved under its Name.
	Name string

	// Create runs first. An error refuses the room, and no other hook runs.
	Create func(s *S, r *Room, options Data) error
	// JoinWith says whether a player may follow a friend into this room, once the config's join_with has allowed that.
	// It runs before Admit, so the player has no entity yet. A player whom it refuses gets the same error as if the
	// friend were offline.
	JoinWith func(s *S, r *Room, p, friend *Player) bool
	// Admit may refuse a player, who has no entity yet and may still fail to arrive.
	Admit func(s *S, r *Room, p *Player) error
	// Join and Leave come as a pair. The player's entity exists in both. The reason is one of the constants from
	// [ReasonLeft] on, such as "left", "moved" or "kicked".
	Join  func(s *S, r *Room, p *Player)
	Leave func(s *S, r *Room, p *Player, reason string)
	// Disconnect runs when a seat starts being held for a dropped connection. Reconnect or Leave follows.
	Disconnect func(s *S, r *Room, p *Player)
	Reconnect  func(s *S, r *Room, p *Player)
	// Move checks where players go, as for walls that no map has. It gets each position that a client reports or
	// teleports to, once that has passed the config's checks, and returns where the entity really ends up.
	Move func(s *S, r *Room, p *Player, to Vec) Vec
	// MoveOwned is Move for an entity that a player owns. Its riders go where it goes, without a call of Move.
	MoveOwned func(s *S, r *Room, e *Entity, to Vec) Vec
	// AdmitZone keeps a player out of a zone by returning an error, which the client gets. That holds however the
	// player would get there. The hook must change nothing. It is asked after Join, whenever the player moves into or
	// within a zone, and once a second while the player stands in one. During Join the player is in no zone yet.
	AdmitZone func(s *S, r *Room, p *Player, zone string) error
	// CheckCommand may refuse what a client sends or requests under a name, before a handler gets it or it is relayed.
	CheckCommand func(s *S, r *Room, p *Player, name string, data Data) error
	// Sense runs on the tick after an entity enters or leaves a sensor.
	Sense func(s *S, r *Room, event Sensed)
	// Hears decides who hears whom in a room with voice, as for teams, ghosts and radios. It gets the rule that zones
	// and visibility give, and returns the one to apply. Mutes and blocks hold whatever it returns. It runs for many
	// pairs of players on every tick, so it must be quick, and must change nothing.
	Hears func(s *S, r *Room, listener, speaker *Player, usual Hearing) Hearing
	// TransferFailed runs when Player.Transfer has left the player where it was.
	TransferFailed func(s *S, r *Room, p *Player, err error)
	// Tick runs once per tick, after commands, inputs, timers and sensor events.
	Tick func(s *S, r *Room)
	// Close runs last, after every Leave.
	Close func(s *S, r *Room)

	// Version numbers the form of S. Raise it when saved state no longer fits, and have Migrate turn the
	// JSON of version from into that of the next. State of a later version is refused, and left as it is.
	Version int
	Migrate func(from int, old json.RawMessage) (json.RawMessage, error)
	// Restore runs in place of Create when a room is made from saved state, to rebuild what is not saved. If moved is
	// set, the room comes running from another node or the last server, with its players and its transient entities.
	Restore func(s *S, r *Room, moved bool)
	// Record, if set, gives each player of a persistent room the game's own saved data. A module's Record sets a Section.
	Record AnyRecord

	// Modules are other Types whose rules also run in each room of this one, such as a chat or a party package. Each
	// has a state of its own, and the names of its handlers must begin with its Name and a dot.
	//
	// Their hooks run in the order of the list, and then this Type's; Leave and Close run in reverse. Where a hook can
	// refuse, as Admit can, the first refusal decides.
	Modules []Rules

	// Index, if set, replaces the index that the config's view.index names.
	Index func(aoi.Config) aoi.Index

	handlers handlers
}

// Rules is a *[Type] of any state, so that types with different states fit in one list.
type Rules interface {
	// TypeName returns the Type's Name.
	TypeName() string
	bind() *rules
}

// TypeName returns t.Name.
func (t *Type[S]) TypeName() string { return t.Name }

// State returns the state that a room has for this type or module, or nil if it has none.
func (t *Type[S]) State(r *Room) *S {
	state := r.state
	for _, m := range r.modules {
		if m.source == Rules(t) {
			state = m.state
		}
	}
	s, _ := state.(*S)
	return s
}

// Data is a value from outside the room: JSON, raw bytes or nothing.
type Data struct{ payload wire.Payload }

// Decode fills in a value as json.Unmarshal does, or a *[]byte from raw bytes. Nothing leaves it unchanged.
func (d Data) Decode(into any) error { return d.payload.Decode(into) }

// rules is a Type without its type parameter. A hook that the game left out is nil.
type rules struct {
	handlers
	newState                    func() any
	create                      func(*Room, Data) error
	admit                       func(*Player) error
	joinWith                    func(p, friend *Player) bool
	join, disconnect, reconnect func(*Player)
	leave                       func(*Player, string)
	move                        func(*Player, Vec) Vec
	moveOwned                   func(*Entity, Vec) Vec
	admitZone                   func(*Player, string) error
	checkCommand                func(p *Player, name string, data Data) error
	sense                       func(*Room, Sensed)
	hears                       func(listener, speaker *Player, usual Hearing) Hearing
	transferFailed              func(*Player, error)
	tick, close                 func(*Room)
	index                       func(aoi.Config) aoi.Index
	version                     int
	migrate                     migration
	restore                     func(*Room, bool)
	// record is the Type's own. Once it is combined with its modules, records has that and theirs.
	record  AnyRecord
	records []AnyRecord

	source  Rules
	modules []Rules
	// relays says that the type itself has no commands, so that clients' messages are relayed unless the config says otherwise.
	relays bool
	// ticksWhenEmpty says that tick has work in a room with no players, which therefore never rests.
	ticksWhenEmpty bool
}

func (t *Type[S]) bind() *rules {
	forPlayer := func(hook func(*S, *Room, *Player)) func(*Player) {
		return when(hook != nil, func(p *Player) { hook(t.State(p.room), p.room, p) })
	}
	forRoom := func(hook func(*S, *Room)) func(*Room) {
		return when(hook != nil, func(r *Room) { hook(t.State(r), r) })
	}
	return &rules{
		handlers:   t.handlers,
		newState:   func() any { return new(S) },
		create:     when(t.Create != nil, func(r *Room, d Data) error { return verdict(t.Create(t.State(r), r, d)) }),
		admit:      when(t.Admit != nil, func(p *Player) error { return verdict(t.Admit(t.State(p.room), p.room, p)) }),
		joinWith:   when(t.JoinWith != nil, func(p, friend *Player) bool { return t.JoinWith(t.State(p.room), p.room, p, friend) }),
		join:       forPlayer(t.Join),
		disconnect: forPlayer(t.Disconnect),
		reconnect:  forPlayer(t.Reconnect),
		leave:      when(t.Leave != nil, func(p *Player, why string) { t.Leave(t.State(p.room), p.room, p, why) }),
		move:       when(t.Move != nil, func(p *Player, to Vec) Vec { return t.Move(t.State(p.room), p.room, p, to) }),
		moveOwned:  when(t.MoveOwned != nil, func(e *Entity, to Vec) Vec { return t.MoveOwned(t.State(e.room), e.room, e, to) }),
		sense:      when(t.Sense != nil, func(r *Room, e Sensed) { t.Sense(t.State(r), r, e) }),
		hears: when(t.Hears != nil, func(listener, speaker *Player, usual Hearing) Hearing {
			return t.Hears(t.State(listener.room), listener.room, listener, speaker, usual)
		}),
		transferFailed: when(t.TransferFailed != nil, func(p *Player, err error) {
			t.TransferFailed(t.State(p.room), p.room, p, err)
		}),
		admitZone: when(t.AdmitZone != nil, func(p *Player, zone string) error {
			return verdict(t.AdmitZone(t.State(p.room), p.room, p, zone))
		}),
		checkCommand: when(t.CheckCommand != nil, func(p *Player, name string, data Data) error {
			return verdict(t.CheckCommand(t.State(p.room), p.room, p, name, data))
		}),
		tick:  forRoom(t.Tick),
		close: forRoom(t.Close),
		index: t.Index,

		source: t, modules: t.Modules, relays: len(t.handlers.commands) == 0, ticksWhenEmpty: t.Tick != nil,

		version: t.Version, migrate: t.Migrate, record: t.Record,
		restore: when(t.Restore != nil, func(r *Room, moved bool) { t.Restore(t.State(r), r, moved) }),
	}
}

// when returns the hook if set is true, and otherwise nil.
func when[F any](set bool, hook F) (bound F) {
	if set {
		return hook
	}
	return bound
}
