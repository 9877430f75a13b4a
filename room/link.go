package room

import (
	"math"
	"time"

	"github.com/vicinity-runtime/vicinity/internal/voice/earshot"
	"github.com/vicinity-runtime/vicinity/internal/wire"
)

// Link is a connection, as one attachment sees it. It is only for the runtime. No method may block, and sends copy
// their bytes.
type Link interface {
	// Receive returns what has arrived since the last call, valid until the next.
	Receive() (reports, commands wire.Batch)
	SendText(p []byte)
	SendBinary(p []byte)
	SendDatagram(p []byte)
	// Close ends the connection. Driver.Detach must follow.
	Close(code, message string)
}

// fullLink is all that the gateway's links offer beyond Link, which is released and so cannot gain methods.
type fullLink interface {
	Link
	// Features returns the features that the client knows.
	Features() wire.Features
	// Now returns the real time.
	Now() time.Time
	// Unsent returns the bytes of frames and control messages that the network has yet to take.
	Unsent() int
	// LeastWindow returns the bytes of frames that may always be unacknowledged, or 0 for the default.
	LeastWindow() int
	// QueueDatagram is like SendDatagram, but replaces nothing. It carries the crowd.
	QueueDatagram(p []byte)
	// Voice returns the client's voice connection, or nil unless one is open.
	Voice() earshot.Voice
	// Blocklist returns the players whom the client has blocked. Nil blocks nobody.
	Blocklist() *wire.Blocklist
}

// plainLink makes a fullLink of any other Link. It knows no feature, keeps room time, and takes any amount at once.
type plainLink struct {
	Link
	room *Room
}

func (plainLink) Features() wire.Features    { return 0 }
func (l plainLink) Now() time.Time           { return time.Unix(0, 0).Add(l.room.Now()) }
func (plainLink) Unsent() int                { return 0 }
func (plainLink) LeastWindow() int           { return math.MaxInt32 }
func (plainLink) QueueDatagram([]byte)       {}
func (plainLink) Voice() earshot.Voice       { return nil }
func (plainLink) Blocklist() *wire.Blocklist { return nil }
