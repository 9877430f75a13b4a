package unexported

// SetModerators is set by package world. It is a func(*world.Options, room.Who) that gives the options the moderators of the whole world.
var SetModerators any
