package room

import "github.com/vicinity-runtime/vicinity/internal/wire"

// The reasons that a Leave hook is given.
const (
	// ReasonLeft is a player who left on purpose, or closed the page.
	ReasonLeft = wire.LeftOnPurpose
	// ReasonMoved is a player who went to another room.
	ReasonMoved = wire.Moved
	// ReasonKicked follows Player.Kick.
	ReasonKicked = wire.Kicked
	// ReasonBanned is a player who has been banned from the world, or from the room's type.
	ReasonBanned = wire.Banned
	// ReasonExpired is a player whose connection dropped, and who did not come back in time.
	ReasonExpired = wire.Expired
	// ReasonReplaced is a player who has logged in again from elsewhere.
	ReasonReplaced = wire.Replaced
	// ReasonBacklog is a player who fell too far behind with its messages.
	ReasonBacklog = wire.Backlog
	// ReasonResumeFailed is a player who came back, and could not take up the seat.
	ReasonResumeFailed = wire.ResumeFailed
	// ReasonRoomClosed follows Room.Close, and ReasonRoomFailed a panic.
	ReasonRoomClosed = wire.RoomClosed
	ReasonRoomFailed = wire.RoomFailed
	// ReasonShutdown is a server that is stopping.
	ReasonShutdown = wire.Shutdown
	// ReasonCrashed is a player who was in a persistent room when its server died. The hook runs when the room reopens.
	ReasonCrashed = wire.Crashed
)

// The values of Error.Code that game code meets: from package world, in TransferFailed, and from a join
// or a request in a test. docs/protocol.md says what each means, and lists those that only clients see.
const (
	CodeAlreadyJoined   = wire.AlreadyJoined
	CodeBadCommand      = wire.BadCommand
	CodeBadRoomID       = wire.BadRoomID
	CodeBanned          = wire.Banned
	CodeEntityNotFound  = wire.EntityNotFound
	CodeMuted           = wire.Muted
	CodeNotAllowed      = wire.NotAllowed
	CodeOutOfReach      = wire.OutOfReach
	CodeOverloaded      = wire.Overloaded
	CodePlayerNotFound  = wire.PlayerNotFound
	CodePlayerOnline    = wire.PlayerOnline
	CodeRateLimited     = wire.RateLimited
	CodeRecipientBusy   = wire.RecipientBusy
	CodeRefused         = wire.Refused
	CodeRoomClosed      = wire.RoomClosed
	CodeRoomExists      = wire.RoomExists
	CodeRoomFailed      = wire.RoomFailed
	CodeRoomFull        = wire.RoomFull
	CodeRoomLocked      = wire.RoomLocked
	CodeRoomNotFound    = wire.RoomNotFound
	CodeRoomUnavailable = wire.RoomUnavailable
	CodeShutdown        = wire.Shutdown
	CodeTaken           = wire.Taken
	CodeTimeout         = wire.Timeout
	CodeTooLarge        = wire.TooLarge
	CodeTooManyRooms    = wire.TooManyRooms
	CodeUnauthorized    = wire.Unauthorized
	CodeUnknownCommand  = wire.UnknownCommand
	CodeUnknownRoomType = wire.UnknownRoomType
	CodeUnreadable      = wire.Unreadable
	CodeWrongRoomType   = wire.WrongRoomType
)
