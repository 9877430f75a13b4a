package live

import (
	"github.com/vicinity-runtime/vicinity/internal/unexported"
	"github.com/vicinity-runtime/vicinity/internal/wire"
	"github.com/vicinity-runtime/vicinity/room"
)

// Plumbing is what package room offers to the server and not to games. Add to it, and not to room.Driver. Each method is described there.
var Plumbing = unexported.Room.(interface {
	CheckType(room.Rules) (usesRecords bool, err error)
	CheckSavable(room.Rules) error
	WithoutCreating(room.Destination) room.Destination
	NewClientMessage(from room.Identity, request wire.FeedRequest) room.ClientMessage
	UnroundedMetadata(*room.Info) *wire.Object

	Parse(data []byte, moved bool) func(room.Spec) (*room.Driver, error)
	Copy(*room.Driver) (encode func() ([]byte, error), err error)
	Unload(*room.Driver, *room.Player)
	FatalPost(*room.Driver) []byte
	StepUnlessResting(*room.Driver)
	Wake(*room.Driver)
	CrowdOf(*room.Player) []*room.Entity

	Called(*room.Driver, wire.Call) (wire.Payload, error)
	Replied(d *room.Driver, id string, reply wire.Payload, failure *room.Error)
	Receive(*room.Driver, wire.Parcel) (wire.Outcome, error)
	GatherRecordHandlers([]room.Rules) (any, error)
})
