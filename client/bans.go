package client

import (
	"time"

	"github.com/vicinity-runtime/vicinity/internal/wire"
	"github.com/vicinity-runtime/vicinity/room"
)

// BanOf returns why and until when a player is banned or muted, given an error with the code "banned" or "muted".
// If the ban has no end, until is the zero time. For any other error, ok is false.
func BanOf(err error) (reason string, until time.Time, ok bool) {
	e := room.AsError(err)
	if e == nil || e.Code != wire.Banned && e.Code != wire.Muted {
		return "", time.Time{}, false
	}
	until, reason, ok = wire.ParseBanMessage(e.Message)
	return reason, until, ok
}
