package wire

// The actions of the keys room_props and moderators. Each starts with its key, so that the refusal of a room type without that key names it.
const (
	// ActionSetRoomProps has a patch for the room's props as its payload.
	ActionSetRoomProps = "room_props.set"
	// These have a Moderation.
	ActionKick   = "moderators.kick"
	ActionBan    = "moderators.ban"
	ActionUnban  = "moderators.unban"
	ActionMute   = "moderators.mute"
	ActionUnmute = "moderators.unmute"
)

// Moderation is what a moderator asks for.
type Moderation struct {
	Player string `json:"player"`
	// Seconds is 0 for the default time: a minute for a kick, and otherwise until it is undone.
	Seconds float64 `json:"seconds,omitempty"`
	Reason  string  `json:"reason,omitempty"`
	// ByAddress is nil for the default, which is true for a guest.
	ByAddress *bool `json:"byAddress,omitempty"`
}
