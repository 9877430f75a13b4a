package gateway

import (
	"sync"
	"sync/atomic"
	"time"

	"github.com/vicinity-runtime/vicinity/internal/voice"
	"github.com/vicinity-runtime/vicinity/internal/wire"
)

// buffered is a Conn that knows how much of what it was given is still to be written.
type buffered interface{ Unsent() int }

// newLink returns the link of the connection's attachment with that epoch.
func (c *Connection) newLink(epoch uint64) *link {
	now := c.gateway.options.Now
	l := &link{Conn: c.conn, features: c.features, voice: &c.voice, blocked: c.blocked, now: now, meter: meter{epoch: epoch, since: now()}}
	l.buffer, _ = c.conn.(buffered)
	return l
}

// link is a room.Link. Each has its own queues, so one player cannot fill another's.
type link struct {
	Conn
	mu                sync.Mutex
	reports, commands queue

	features wire.Features
	voice    *atomic.Pointer[voice.Conn]
	blocked  *wire.Blocklist
	buffer   buffered // nil if the Conn is not buffered
	meter    meter
	now      func() time.Time
}

// Features returns those that both ends know.
func (l *link) Features() wire.Features { return l.features }

// Blocklist returns the players whom the client has blocked.
func (l *link) Blocklist() *wire.Blocklist { return l.blocked }

// Now is the clock by which the client's speed is judged. Unlike room time, it runs on while the server stalls.
func (l *link) Now() time.Time { return l.now() }

// Unsent returns the bytes of reliable messages that the network has yet to take.
func (l *link) Unsent() int {
	if l.buffer == nil {
		return 0
	}
	return l.buffer.Unsent()
}

// LeastWindow returns the bytes of frames that may be unacknowledged before anything is known of the
// link. Zero leaves that to the room. A connection within the process may know better.
func (l *link) LeastWindow() int {
	if conn, ok := l.Conn.(interface{ LeastWindow() int }); ok {
		return conn.LeastWindow()
	}
	return 0
}

func (l *link) SendDatagram(p []byte) {
	l.meter.sent(p, l.now)
	l.Conn.SendDatagram(p)
}

// queue has two buffers: one fills while the room reads the other.
type queue struct{ filling, read wire.Batch }

// maxKeptBuffer is the most of a queue's buffer that is kept for reuse.
const maxKeptBuffer = 2 << 10

// swap returns what has arrived since the last call. It is valid until the next.
func (q *queue) swap() wire.Batch {
	if len(q.filling) == 0 && cap(q.read) <= maxKeptBuffer {
		return nil
	}
	q.filling, q.read = q.read[:0], q.filling
	if cap(q.filling) > maxKeptBuffer {
		q.filling = nil
	}
	return q.read
}

// put adds a message to one of the link's queues, unless that would then hold over limit bytes.
func (l *link) put(q *queue, p []byte, limit int) bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	if len(q.filling)+len(p) > limit {
		return false
	}
	q.filling = q.filling.Append(p)
	return true
}

func (l *link) Receive() (reports, commands wire.Batch) {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.reports.swap(), l.commands.swap()
}
