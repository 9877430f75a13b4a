package room

import (
	"maps"
	"slices"

	"github.com/vicinity-runtime/vicinity/internal/wire"
)

// This file reaches players wherever they are. Each method returns at once, and fails only for a mistake of the
// caller or a full queue. What one room asks for one player takes effect in order.

// maxFollowed is how many players one room may follow. Their first events fit among those that may wait for one tick.
const maxFollowed = 2000

// Message is what [Room.SendTo] sends to a player in any room, and [Room.Publish] to a channel.
type Message struct {
	Name string
	// Data is raw if it is a []byte, and JSON otherwise.
	Data any
	// From, if set, is shown to the recipients as the sender.
	From *Player
	// IfUndelivered, if set, names the OnEvent handler that gets an Undelivered when Room.SendTo has failed.
	IfUndelivered string
}

// Undelivered describes a message that Room.SendTo could not deliver.
type Undelivered struct {
	// To and From are the ids of players. From is empty if the message had none.
	To, From string
	Name     string
	// Err has the code "player_not_found" if the player is offline. docs/world.md lists the others.
	Err *Error
}

// Presence is where a player is. A player who is online may be in no room.
type Presence struct {
	Player   string `json:"player"`
	Online   bool   `json:"online"`
	Room     string `json:"room,omitempty"`
	RoomType string `json:"roomType,omitempty"`
}

// ChannelConfig is one entry of the channels section of the config file.
type ChannelConfig struct {
	// Subscribe is whose client may subscribe and unsubscribe. Game code may subscribe anyone.
	Subscribe Who `yaml:"subscribe"`
	// Publish is whose client may publish, if the player is subscribed or could subscribe.
	Publish Who `yaml:"publish"`
	// History is how many of the latest messages a new subscriber is sent.
	History int `yaml:"history"`
}

// ClientMessage is what a client wants to whisper or publish, as the game's CheckMessage hook gets it.
type ClientMessage struct {
	From Identity
	// To is the id of the recipient of a whisper. Otherwise Channel is set.
	To, Channel string
	Name        string
	Data        Data
}

// NewClientMessage describes a client's whisper or publication for the CheckMessage hook.
func (plumbing) NewClientMessage(from Identity, request wire.FeedRequest) ClientMessage {
	return ClientMessage{From: from, To: request.To, Channel: request.Channel, Name: request.Name, Data: Data{request.Payload()}}
}

// SendTo sends a message to a player, in whichever room and on whichever node it is. Clients get it in client.onMessage.
func (r *Room) SendTo(playerID string, m Message) error {
	return r.instruct(wire.Instruction{Kind: wire.InstructSend, Player: playerID, Event: m.IfUndelivered}, &m)
}

// Publish sends a message to every subscriber of a channel.
func (r *Room) Publish(channel string, m Message) error {
	return r.instruct(wire.Instruction{Kind: wire.InstructPublish, Channel: channel}, &m)
}

// Subscribe adds a player to a channel until the player's login ends, whatever rooms it goes to. It does nothing if the
// player is offline or has subscribed already.
func (r *Room) Subscribe(playerID, channel string) error {
	return r.instruct(wire.Instruction{Kind: wire.InstructSubscribe, Player: playerID, Channel: channel}, nil)
}

// Unsubscribe takes a player out of a channel.
func (r *Room) Unsubscribe(playerID, channel string) error {
	return r.instruct(wire.Instruction{Kind: wire.InstructUnsubscribe, Player: playerID, Channel: channel}, nil)
}

// ShowPresence tells a player's client where some others are, now and after each change, until its login ends.
func (r *Room) ShowPresence(playerID string, others ...string) error {
	return r.instruct(wire.Instruction{Kind: wire.InstructShow, Player: playerID, Others: others}, nil)
}

// HidePresence undoes ShowPresence. The client is told that those players are offline.
func (r *Room) HidePresence(playerID string, others ...string) error {
	return r.instruct(wire.Instruction{Kind: wire.InstructHide, Player: playerID, Others: others}, nil)
}

// FollowPresence tells the room where some players are, as for a guild's list of members. The [OnEvent] handler named event
// gets a [Presence] for each of them: shortly after the call, and then whenever that changes.
//
// A room may follow 2,000 players, and whom it follows is saved with it. After a live move or a reopening, it is told
// afresh where each one is.
func (r *Room) FollowPresence(event string, playerIDs ...string) error {
	added := map[string]bool{}
	for _, id := range playerIDs {
		if _, followed := r.following[id]; !followed {
			added[id] = true
		}
	}
	if len(r.following)+len(added) > maxFollowed {
		return r.fault("FollowPresence: %w", r.refuse(wire.TooLarge, "a room may follow %d players", maxFollowed))
	}
	if err := r.instruct(wire.Instruction{Kind: wire.InstructFollow, Event: event, Others: playerIDs}, nil); err != nil {
		return err
	}
	if r.following == nil {
		r.following = map[string]string{}
	}
	for _, id := range playerIDs {
		r.following[id] = event
	}
	return nil
}

// UnfollowPresence undoes FollowPresence. An event that is already on its way still comes.
func (r *Room) UnfollowPresence(playerIDs ...string) error {
	if err := r.instruct(wire.Instruction{Kind: wire.InstructUnfollow, Others: playerIDs}, nil); err != nil {
		return err
	}
	for _, id := range playerIDs {
		delete(r.following, id)
	}
	return nil
}

// restoreFollowing takes up what a saved room followed. FollowPresence logs and drops a player whose event no longer has a handler.
func (r *Room) restoreFollowing(saved map[string]string) {
	for _, id := range slices.Sorted(maps.Keys(saved)) {
		_ = r.FollowPresence(saved[id], id)
	}
}

// instruct hands a request about players or channels to the world. m is nil unless it sends a message.
func (r *Room) instruct(in wire.Instruction, m *Message) error {
	if r.world == nil {
		return r.fault("%s: the room is in no world", in.Kind)
	}
	needsHandler := in.Event != "" || in.Kind == wire.InstructFollow
	if needsHandler && r.rules.events[in.Event] == nil {
		return r.fault("%s: there is no OnEvent handler %.80q", in.Kind, in.Event)
	}
	if err := r.world.Instruct(in, m); err != nil {
		return r.fault("%s: %w", in.Kind, err)
	}
	return nil
}
