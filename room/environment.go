package room

import (
	"context"
	"time"

	"github.com/vicinity-runtime/vicinity/internal/wire"
)

// Environment is what a room needs from the world around it. It is only for the runtime. No method may block.
type Environment interface {
	// Post brings an event to another room's Driver.Deliver.
	Post(roomID, name string, payload wire.Payload) error
	// Start runs work on another goroutine, and then the function that it returns on the room's.
	Start(work func(context.Context) func())
	// Publish is told of each change to the room's Info.
	Publish(Info)
	// Closed is called once, after the close hook.
	Closed()
	// Refused counts a refusal by its code.
	Refused(code string)
	// Fault reports a panic or other mistake of game code.
	Fault(error)
}

// worldEnvironment is all that package world offers a room beyond Environment, which is released and so cannot gain
// methods. No method may block. A room with any other Environment is in no world, and what needs one fails there.
type worldEnvironment interface {
	Ban(Ban) error
	LiftBan(Ban) error
	// CheckMute returns the refusal that a muted player gets, or nil.
	CheckMute(player, roomType string) error

	// Call asks another room, and brings the outcome to plumbing.Replied under an id, wherever this room is by then.
	Call(id string, call wire.Call, timeout time.Duration)
	// Instruct reaches players outside the room.
	Instruct(wire.Instruction, *Message) error

	// Deliver stores a delivery with the room's next checkpoint.
	Deliver(wire.Route, wire.Delivery)
	// OutboxFill is the share of its limit that waits for a checkpoint, from 0 to 1.
	OutboxFill() float64
	// CheckBacklog returns a refusal if too much of what the room or the player has sent is stuck in the store.
	CheckBacklog(player string) error
	// Discard asks for the room's saved state to be deleted when it has closed.
	Discard()
}

// clock is an Environment that has a time of its own, as a stepped world does. With any other, the time is the system's.
type clock interface{ Now() time.Time }
