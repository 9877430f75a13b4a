package roomgroup

import (
	"runtime"
	"strings"
)

// Running returns the room whose code has the group's goroutine now, if any. The
// turn is the same in two calls only if that code has not returned in between.
func (g *RoomGroup) Running() (room string, turn uint64, ok bool) {
	id, turn := g.running.Load(), g.turn.Load()
	if id == nil {
		return "", turn, false
	}
	return *id, turn, true
}

// Stack returns where the goroutine of Run is. It stops the whole process for a moment.
func (g *RoomGroup) Stack() string {
	header := g.goroutine.Load()
	if header == nil {
		return ""
	}
	// The runtime can only list every goroutine, and there is at least one per connection.
	const perGoroutine, most = 2 << 10, 256 << 20
	all := make([]byte, min(most, 1<<20+runtime.NumGoroutine()*perGoroutine))
	for stack := range strings.SplitSeq(string(all[:runtime.Stack(all, true)]), "\n\n") {
		if strings.HasPrefix(stack, *header) {
			return stack
		}
	}
	return ""
}

// goroutineHeader returns how the caller's stack trace begins, such as "goroutine 7 ".
func goroutineHeader() string {
	var buf [64]byte
	header, _, _ := strings.Cut(string(buf[:runtime.Stack(buf[:], false)]), "[")
	return header
}
