package wire

import "encoding/json"

// This file has the messages of a login's feed, which is what a client is sent, and asks for, outside any room.

// The types of control message that FeatureFeed adds.
const (
	// TypeFeed starts the feed on a connection.
	TypeFeed = "feed"
	// TypeMessage, TypePresence and TypeDone are the items of a feed, which the client counts.
	TypeMessage  = "message"
	TypePresence = "presence"
	TypeDone     = "done"
	TypeAck      = "ack"
	// These four are the requests, which the client numbers.
	TypeWhisper     = "whisper"
	TypePublish     = "publish"
	TypeSubscribe   = "subscribe"
	TypeUnsubscribe = "unsubscribe"
)

const (
	// MaxFeedRequests is how many requests a client may have unanswered.
	MaxFeedRequests = 256
	// MaxChannel is the longest name of a channel, in characters.
	MaxChannel = 128
)

// FeedState says how far a feed has got. It is in a hello, and is the body of TypeFeed and TypeAck.
type FeedState struct {
	ID string `json:"id,omitempty"`
	// Received counts the items that the client has.
	Received uint64 `json:"received"`
	// Requests is the number of the last request that the server has started or, in a hello, that the client has sent.
	Requests uint64 `json:"requests,omitempty"`
}

// Content is a Payload in a control message.
type Content struct {
	Data json.RawMessage `json:"data,omitempty"`
	// Bytes is a pointer, since no bytes differ from no value.
	Bytes *[]byte `json:"bytes,omitempty"`
}

// ContentOf is the inverse of Content.Payload.
func ContentOf(p Payload) Content {
	if p.Raw {
		return Content{Bytes: new(append([]byte{}, p.Data...))}
	}
	return Content{Data: p.Data}
}

// Payload returns the bytes if there are any, and otherwise the JSON.
func (c Content) Payload() Payload {
	if c.Bytes != nil {
		return Payload{Raw: true, Data: *c.Bytes}
	}
	return Payload{Data: c.Data}
}

// FeedRequest is the body of each of a client's requests.
type FeedRequest struct {
	Number  uint64 `json:"number"`
	To      string `json:"to,omitempty"`
	Channel string `json:"channel,omitempty"`
	Name    string `json:"name,omitempty"`
	Content
	// NoHistory is for a client that subscribes again, and has seen the channel's history.
	NoHistory bool `json:"noHistory,omitempty"`
}

// FeedMessage is a message to one player or, if Channel is set, to all of its subscribers.
type FeedMessage struct {
	Name string `json:"name"`
	// From is the zero value for a message from game code.
	From    Player `json:"from,omitzero"`
	Channel string `json:"channel,omitempty"`
	// Source and Sequence are set on a channel's messages in a cluster. Source stands for the node that has
	// published the message, and Sequence rises with each one. By them a client knows a message that a new feed repeats.
	Source   string `json:"source,omitempty"`
	Sequence uint64 `json:"sequence,omitempty"`
	Content
}

// Done answers a request. With the number 0, it says that something has gone wrong that no request has caused.
type Done struct {
	Number  uint64 `json:"number"`
	Code    string `json:"code,omitempty"`
	Message string `json:"message,omitempty"`
}

// Presence is where a player is.
type Presence struct {
	Player   string `json:"player"`
	Online   bool   `json:"online"`
	Room     string `json:"room,omitempty"`
	RoomType string `json:"roomType,omitempty"`
}

// InstructionKind says what an Instruction asks for. The values pass between nodes.
type InstructionKind string

// The kinds of instruction, with the fields that each uses.
const (
	InstructSend        InstructionKind = "send"        // Player, Message, and optionally Event
	InstructPublish     InstructionKind = "publish"     // Channel, Message
	InstructSubscribe   InstructionKind = "subscribe"   // Player, Channel
	InstructUnsubscribe InstructionKind = "unsubscribe" // Player, Channel
	InstructShow        InstructionKind = "show"        // Player, Others
	InstructHide        InstructionKind = "hide"        // Player, Others
	InstructFollow      InstructionKind = "follow"      // Event, Others
	InstructUnfollow    InstructionKind = "unfollow"    // Others
)

// Instruction is what game code asks of players' feeds. No client sees it.
type Instruction struct {
	Kind    InstructionKind `json:"kind"`
	Channel string          `json:"channel,omitempty"`
	Others  []string        `json:"others,omitempty"`
	Message FeedMessage     `json:"message,omitzero"`
	// Client and Request are set for a whisper. They identify the sender's client, and the number of its request.
	Client  string `json:"client,omitempty"`
	Request uint64 `json:"request,omitempty"`

	// Player is whose feed it concerns, and Event the handler in the room that gave it. Neither leaves the node.
	Player string `json:"-"`
	Event  string `json:"-"`
}
