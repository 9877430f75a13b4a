package transport

import (
	"cmp"
	"errors"
	"maps"
	"net/netip"
	"runtime"
	"slices"
	"sync"
	"time"

	"github.com/gorilla/websocket"

	"github.com/vicinity-runtime/vicinity/internal/rtc"
)

// maxPooled is the largest buffer worth keeping. Buffers go round all connections, so without a limit a
// few large messages would in time make every one large.
const maxPooled = 32 << 10

var (
	errShutdown      = errors.New("the transport is closed")
	errNegativeLimit = errors.New("a transport limit or time is negative")
)

// hub is what the connections of one Server or Dialer share.
type hub struct {
	client                 bool
	maxMessage, maxBacklog int
	heartbeat              time.Duration
	rewrite                func(netip.AddrPort) netip.AddrPort

	// With WebRTC on, sender is one of the other two.
	sender   rtc.Sender
	answerer rtc.Engine
	offerer  rtc.Dialer

	epoch   time.Time
	stats   counters
	buffers sync.Pool // of *buffer; an idle connection holds none
	writers []*writer
	stop    chan struct{}
	writing sync.WaitGroup // the writers, and goroutines that wait on a full socket

	mu       sync.Mutex
	conns    map[*Conn]struct{}
	added    int
	closed   bool
	live     sync.WaitGroup // one for each connection not yet released, and one for its reader
	shutdown sync.Once
}

type buffer struct{ b []byte }

func newHub(maxMessage, maxBacklog int, heartbeat time.Duration) *hub {
	return &hub{
		maxMessage: maxMessage,
		maxBacklog: cmp.Or(maxBacklog, defaultMaxBacklog),
		heartbeat:  cmp.Or(heartbeat, defaultHeartbeat),
		epoch:      time.Now().Add(-time.Hour),
		buffers:    sync.Pool{New: func() any { return &buffer{make([]byte, 0, 512)} }},
		stop:       make(chan struct{}),
		conns:      map[*Conn]struct{}{},
	}
}

func (h *hub) start() {
	for range runtime.GOMAXPROCS(0) {
		w := &writer{hub: h, wake: make(chan struct{}, 1)}
		h.writers = append(h.writers, w)
		h.writing.Go(w.run)
	}
}

// now is a monotonic clock on which 0 is long ago.
func (h *hub) now() time.Duration { return time.Since(h.epoch) }

func (h *hub) getBuffer() *buffer {
	buf, _ := h.buffers.Get().(*buffer)
	return buf
}

func (h *hub) putBuffer(buf *buffer) {
	if buf != nil && cap(buf.b) <= maxPooled {
		buf.b = buf.b[:0]
		h.buffers.Put(buf)
	}
}

func (h *hub) add(ws *websocket.Conn, sock *socket) (*Conn, error) {
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.closed {
		sock.drop()
		return nil, errShutdown
	}
	c := newConn(h, h.writers[h.added%len(h.writers)], ws, sock)
	h.added++
	h.conns[c] = struct{}{}
	h.live.Add(1)
	h.stats.conns.Add(1)
	return c, nil
}

func (h *hub) remove(c *Conn) {
	h.mu.Lock()
	defer h.mu.Unlock()
	delete(h.conns, c)
	h.stats.conns.Add(-1)
	h.live.Done()
}

func (h *hub) isClosed() bool {
	h.mu.Lock()
	defer h.mu.Unlock()
	return h.closed
}

func (h *hub) close(message string) (err error) {
	h.shutdown.Do(func() {
		h.mu.Lock()
		h.closed = true
		conns := slices.Collect(maps.Keys(h.conns))
		h.mu.Unlock()
		for _, c := range conns {
			c.Close(codeShutdown, message)
		}
		h.live.Wait()
		close(h.stop)
		h.writing.Wait()
		if h.sender != nil {
			err = h.sender.Close()
		}
	})
	return err
}
