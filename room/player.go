package room

import (
	"encoding/json"
	"errors"
	"fmt"

	"github.com/vicinity-runtime/vicinity/aoi"
	"github.com/vicinity-runtime/vicinity/internal/wire"
	"github.com/vicinity-runtime/vicinity/sync"
)

type status uint8

const (
	reserved status = iota
	seated
	gone
)

// Player is someone who has a seat in a room, to play or to watch. The seat outlives a dropped connection for the
// config's reconnect time. After the player has left, the value can still be read, and acting on it does nothing.
type Player struct {
	// What every tick touches comes first, to share cache lines.
	room *Room
	// body is the entity, or a spectator's camera.
	body         *Entity
	view         aoi.Sensor
	status       status
	transferring bool
	// fresh says that the attachment's first frame has yet to be sent.
	fresh bool
	// owed says that the client waits for a snapshot to acknowledge what it sent.
	owed bool
	// commanding says that the handler of one of its commands is running.
	commanding bool
	leaving    *Error
	// expires is the tick on which a held seat is freed, or 0 if it is not being held.
	expires uint64

	// The attachment. All are unset while there is no connection.
	link    fullLink
	epoch   uint64
	watcher *sync.Watcher
	// takesCrowd says that the room has a crowd, and that the client knows of crowds.
	takesCrowd bool
	// ops are for the next frame.
	ops    []byte
	window window
	// deferred is set while the client is behind. Changes are then noted there, and not in ops.
	deferred  *deferred
	wallsSent wallsSent
	// waiting are moves and commands that cannot be applied yet, as while a transfer is under way.
	waiting  wire.Batch
	lastMove lastMove

	movement
	rider
	commands     uint64
	replay       replay
	commandQuota quota
	byteQuota    quota
	seen         uint64

	// voice is set while the player has a voice connection, in a room that has voice.
	voice *voice

	// party is all who are being transferred together, if this player is one of them.
	party []*Player

	// blocked is that of the latest connection, and lasts while the seat is held.
	blocked *wire.Blocklist

	zoneAccess
	zone     string
	occupant Occupant
	arrival  *Applicant
	props    map[string]json.RawMessage // from the client, until there is an entity for them

	// returned says that the player was here when the room's server stopped, and has joined again.
	returned bool
	// unloaded says that the seat is held for a page that has closed.
	unloaded bool
	// due is the tick by which a client on its way from another node must attach, or 0.
	due uint64
	// record is set in a persistent room.
	record *wire.PlayerRecord
	// data has the decoded sections of the record, by name.
	data map[string]any
}

// ID returns the player's id, which is the same in every room.
func (p *Player) ID() string { return p.arrival.Identity.ID }

// Name returns the player's name.
func (p *Player) Name() string { return p.arrival.Identity.Name }

// JoinData returns the data that the client sent with its join. It is the client's claim.
func (p *Player) JoinData() Data { return Data{wire.Payload{Data: p.arrival.Data}} }

// Carried returns the Data of the [Destination] to which the player was transferred. No client can set it.
//
// For a player who is [Player.Returning], it is set only during Admit, so that Join does not hand out the same goods
// twice.
func (p *Player) Carried() Data {
	if p.returned && p.status != reserved {
		return Data{}
	}
	return Data{p.arrival.Carried}
}

// SpawnName returns the name of the spawn area that the player's join or Transfer asked for, or "".
func (p *Player) SpawnName() string { return p.arrival.Spawn }

// Spectator reports whether the player has a camera instead of an entity.
func (p *Player) Spectator() bool { return p.arrival.Spectate }

// Entity returns the player's avatar: nil for a spectator, and during Admit.
func (p *Player) Entity() *Entity {
	if p.Spectator() {
		return nil
	}
	return p.body
}

// Connected is false while the seat is being held, and after the player has left.
func (p *Player) Connected() bool { return p.status == seated && p.expires == 0 }

// LastInput returns the number of the last pose or input applied.
func (p *Player) LastInput() uint64 { return p.input }

// Zone returns the name of the zone that the player is in, or "". It is brought up to date at the end of each tick, so
// it does not yet show a move or a Teleport of this tick. In a command's handler, use [Room.InZone] with [Player.SentFrom].
func (p *Player) Zone() string { return p.zone }

// Blocks reports whether the player's client has blocked another player. Relayed messages and voice are filtered
// already, so this is for a game that passes on players' words itself.
func (p *Player) Blocks(playerID string) bool { return p.blocked.Has(playerID) }

// Nearby returns the entities in the player's view at the end of the last tick, oldest first.
func (p *Player) Nearby() []*Entity {
	if p.status != seated {
		return nil
	}
	return p.room.sorted(p.room.space.View(p.view, nil))
}

func (p *Player) sees(e *Entity) bool { return p.body == e || p.room.space.Sees(p.view, e.index) }

// Kick makes the player leave once the running hook has returned. The client is given the reason.
func (p *Player) Kick(reason string) { p.evict(&Error{Code: wire.Kicked, Message: reason}) }

func (p *Player) evict(reason *Error) {
	if p.status == seated && p.leaving == nil {
		p.leaving = reason
		p.room.leaving = append(p.room.leaving, p)
	}
}

// Destination is where Player.Transfer sends a player.
type Destination struct {
	// Type is the room type. With an ID, the player goes to that room, which is created if need be. Without one, it
	// goes to any room of the type that has a seat and whose metadata matches Filter, or else to a new one. No client
	// can create a room whose ID starts with "@".
	Type, ID string
	Filter   map[string]any
	// New asks for a new room, even if others have free seats. With an ID, the transfer fails if that room exists.
	New bool
	// Options and Private apply if a room has to be created.
	Options any
	Private bool
	// Spawn names a spawn area there.
	Spawn string
	// Position, if set, is where to arrive instead. It is brought within that room's bounds, and out of its walls.
	Position *Vec
	// Data becomes Player.Carried there.
	Data any

	existing bool
}

// WithoutCreating returns a destination that fails with "room_not_found" where it would have created a room.
func (plumbing) WithoutCreating(to Destination) Destination {
	to.existing = true
	return to
}

// Transfer moves the player to another room over the same connection. A seat is reserved there, the player leaves here
// with the reason "moved", and joins there. Its client props go along if the other room allows them. If the other room
// refuses, the player stays and the TransferFailed hook runs.
//
// Meanwhile the player's commands and inputs wait, further calls do nothing, and a Kick cancels the transfer. This room
// may Close at once; a player who is then refused is in no room, and is told why.
func (p *Player) Transfer(to Destination) error {
	r := p.room
	if p.status == reserved || p == r.departing {
		return r.fault("Transfer: player %q cannot be transferred from Admit or Leave", p.ID())
	}
	if !p.canBeTransferred() {
		return nil
	}
	a, err := p.applicantFor(to)
	if err != nil {
		return r.fault("Transfer: %w", err)
	}
	p.transferring = true
	p.occupant.Transfer(a)
	return nil
}

func (p *Player) canBeTransferred() bool {
	return p.status == seated && !p.transferring && p.leaving == nil && p.occupant != nil
}

// applicantFor returns the player as it would ask for a seat at a destination.
func (p *Player) applicantFor(to Destination) (Applicant, error) {
	r := p.room
	join := wire.Join{RoomType: to.Type, ID: to.ID, Private: to.Private, Spawn: to.Spawn, Spectate: p.Spectator()}
	if to.New {
		join.Create = wire.CreateAlways
	} else if to.existing {
		join.Create = wire.CreateNever
	}
	props := map[string]json.RawMessage{}
	for _, key := range r.config.ClientProps {
		if value := p.body.props.values[key]; value != nil {
			props[key] = value
		}
	}
	carried, err := wire.PayloadOf(to.Data)
	// Going through JSON gives a filter's numbers the type that they have in metadata.
	err = errors.Join(err, wire.Recode(to.Filter, &join.Filter), wire.Recode(to.Options, &join.Options), wire.Recode(props, &join.Props))
	if err != nil {
		return Applicant{}, err
	}
	if size := len(carried.Data); size > r.limits.MessageSize {
		return Applicant{}, fmt.Errorf("the data is %d bytes, and limits.message_size is %d", size, r.limits.MessageSize)
	}
	if to.Position != nil && !to.Position.finite() {
		return Applicant{}, fmt.Errorf("the position %v is not finite", *to.Position)
	}
	a := Applicant{Identity: p.arrival.Identity, Join: join, Transferred: true, Carried: carried}
	if to.Position != nil {
		a.Position = new(*to.Position)
	}
	r.noteRecordVersions(&a)
	return a, nil
}
