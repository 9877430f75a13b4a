package client

import (
	"encoding/json"
	"errors"

	"github.com/vicinity-runtime/vicinity/internal/wire"
	"github.com/vicinity-runtime/vicinity/room"
)

// The codes of errors that a client makes up itself. The server's are in docs/protocol.md.
const (
	codeNotInRoom    = "not_in_room"
	codeNotDelivered = "not_delivered"
	codeDisconnected = "disconnected"
	codeClosed       = "closed"
	codeTimeout      = "timeout"
)

// Props is a set of JSON values. A client never changes one that it has handed out.
type Props map[string]json.RawMessage

// Get decodes a value, and reports whether there was one that fits.
func (p Props) Get(key string, into any) bool {
	data, ok := p[key]
	return ok && json.Unmarshal(data, into) == nil
}

// Entity is a copy of what the client knows of an entity.
type Entity struct {
	ID   room.EntityID
	Kind string
	// Player and Name are empty unless it is a player's avatar.
	Player, Name string
	Position     room.Vec
	Rotation     room.Rotation
	Props        Props
	// Owner is the id of the player who has taken the entity, or "".
	Owner string
	// Parent is the entity that this one rides or is held by, or 0.
	Parent room.EntityID
}

// Member is a player on the roster, in a zone, or behind a message.
type Member struct {
	ID, Name string
	// Zone is set only on the roster.
	Zone string
}

// Room describes the room that a player is in.
type Room struct {
	ID, Type           string
	TickRate, SendRate int
	Precision          float64
	ViewRadius         float64
	// MaxSpeed is 0, and Bounds nil, where the room does not check them.
	MaxSpeed float64
	Bounds   *room.Box
	// Plane is "xz" or "xy".
	Plane string
	// Inputs says that the server moves the player: use Input, not Move.
	Inputs bool
	// Body is the player's radius, for collisions with the walls of the room's map.
	Body float64
}

// Listing is a room that can be joined.
type Listing struct {
	ID, Type            string
	Players, MaxPlayers int
	Locked              bool
	// Metadata has its numbers as float64s, which round an integer beyond 2^53.
	Metadata map[string]any

	// exact is nil unless Metadata has such an integer.
	exact wire.Object
}

// ExactMetadata returns Metadata with each integer beyond 2^53 as a json.Number.
func (l Listing) ExactMetadata() map[string]any {
	if l.exact != nil {
		return l.exact
	}
	return l.Metadata
}

// decodeListings reads the server's answer to a list.
func decodeListings(data []byte) ([]Listing, error) {
	var answer struct{ Rooms []Listing }
	var unrounded struct {
		Rooms []struct{ Metadata wire.Object }
	}
	if err := errors.Join(json.Unmarshal(data, &answer), json.Unmarshal(data, &unrounded)); err != nil {
		return nil, err
	}
	for i, listed := range unrounded.Rooms {
		if !wire.Matches(answer.Rooms[i].Metadata, listed.Metadata) {
			answer.Rooms[i].exact = listed.Metadata
		}
	}
	return answer.Rooms, nil
}

// JoinOptions narrows a join. The zero value takes any room that has a seat, or creates one.
type JoinOptions struct {
	ID string
	// With is a player's id. It asks for the room that this player is in, if the room type's join_with allows that.
	With string
	// Back asks for the persistent room that the player last left, whatever its type.
	// If there is none, or it cannot be joined, the other options choose the room.
	Back bool
	// Filter keeps to rooms whose metadata has each of its keys and values.
	Filter map[string]any
	// Create is "auto" (the default), "never" or "always".
	Create string
	// Options go to the create hook, and Private unlists the room, if the join creates one.
	Options any
	Private bool
	// Props are set on the player's entity, and Data goes to the admit and join hooks.
	Props map[string]any
	Data  any
	// Spawn names a spawn area.
	Spawn    string
	Spectate bool
}

// Target is who a relayed message is for. The zero value is ToNearby.
type Target struct {
	kind wire.Target
	// name is a player's id or a zone's name.
	name string
}

// ToNearby is those who see the sender.
func ToNearby() Target { return Target{kind: wire.ToNearby} }

// ToRoom is everyone else in the room.
func ToRoom() Target { return Target{kind: wire.ToRoom} }

// ToZone is the others in the sender's zone.
func ToZone() Target { return Target{kind: wire.ToZone} }

// ToZoneNamed is the others in the named zone. Unlike with ToZone, a sender who has just walked out cannot reach
// the wrong players: the server refuses the message unless the sender is in that zone.
func ToZoneNamed(zone string) Target { return Target{kind: wire.ToZone, name: zone} }

// ToPlayer is one player in the room.
func ToPlayer(id string) Target { return Target{kind: wire.ToPlayer, name: id} }

// Message is from game code or, if From is set, relayed from another player.
type Message struct {
	Name string
	From Member
	// Channel is the channel that the message was published to, or "".
	Channel string
	data    wire.Payload
}

// Decode fills in a value as json.Unmarshal does, or a *[]byte from raw bytes.
func (m Message) Decode(into any) error { return m.data.Decode(into) }

// EventKind says what has happened, and which fields of an Event are set.
type EventKind string

// The kinds of event. Later releases may add more.
const (
	// EventJoined: the player is in a room, by its own join, the server's transfer or a rejoin. Room.
	EventJoined EventKind = "joined"
	// EventLeft: the player is in no room, and its view is empty. Room, Err.
	EventLeft EventKind = "left"
	// EventEnter, EventLeave and EventProps are about the view; EventProps also about the player's own entity. Entity.
	EventEnter EventKind = "enter"
	EventLeave EventKind = "leave"
	EventProps EventKind = "props"
	// EventCorrect: the server has moved the player. Entity, Reason.
	EventCorrect EventKind = "correct"
	// EventRelation: the server has said who owns an entity and what its parent is. Entity, and also Reason
	// if the server has corrected this player's MoveEntity.
	EventRelation EventKind = "relation"
	// EventMessage: Message.
	EventMessage EventKind = "message"
	// EventPresence: Player.Online has changed, since a player has come online, gone offline or changed room. Presence.
	EventPresence EventKind = "presence"
	// EventRoom: the room's props, host, roster, walls or the player's zone has changed.
	EventRoom EventKind = "room"
	// EventError: a command was refused or not delivered, or a resume failed. Err.
	EventError EventKind = "error"
	// EventState: State, and Err unless it is Connected.
	EventState EventKind = "state"
)

// State is that of a client's connection.
type State string

// The states.
const (
	Connecting   State = "connecting"
	Connected    State = "connected"
	Reconnecting State = "reconnecting"
	Closed       State = "closed"
)

// Event is something that the server has told the client.
type Event struct {
	Kind    EventKind
	Room    Room
	Entity  Entity
	Reason  string
	Message Message
	State   State
	Err     *room.Error

	Presence room.Presence
}

// Motion is the part of a player's entity that inputs change.
type Motion struct {
	Position room.Vec
	Rotation room.Rotation
	Velocity room.Vec
}
