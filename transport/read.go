package transport

import (
	"errors"
	"fmt"
	"io"
	"math"
	"slices"

	"github.com/gorilla/websocket"
)

// Start begins reading, in a goroutine of its own so that an HTTP handler can return. Call it once.
func (c *Conn) Start(h Handler) {
	c.mu.Lock()
	again, released, err := c.started, c.released, c.err
	c.started = true
	if !again && !released {
		c.hub.live.Add(1)
	}
	c.mu.Unlock()
	switch {
	case again:
		panic("transport: Start called twice")
	case released:
		go h.Closed(err)
	default:
		c.setHandler(h)
		go c.read(h)
	}
}

func (c *Conn) setHandler(h Handler) {
	c.delivery.Lock()
	defer c.delivery.Unlock()
	c.handler = h
}

func (c *Conn) read(h Handler) {
	defer c.hub.live.Done()
	var err error
	for err == nil {
		err = c.readMessage(h)
	}
	err = c.readFailed(err)
	c.setHandler(nil)
	h.Closed(err)
}

// readFailed ends the connection after its last read, and returns the first reason that it had to end.
func (c *Conn) readFailed(err error) error {
	var frame *websocket.CloseError
	// gorilla reports a cut connection as status 1006, which no frame may carry.
	orderly := errors.As(err, &frame) && frame.Code != websocket.CloseAbnormalClosure

	c.mu.Lock()
	if orderly && c.end(parseClose(frame.Code, frame.Text)) {
		// A browser reports the status and text of the frame that it receives, so repeat them.
		c.enqueue(websocket.CloseMessage, websocket.FormatCloseMessage(frame.Code, frame.Text))
	}
	refused := c.sock.refusal != nil && c.end(err)
	if refused {
		c.queue = &buffer{c.sock.refusal}
		c.markDirty()
	}
	c.end(err)
	err = c.err
	c.mu.Unlock()

	if orderly || refused {
		c.finishReading()
	} else {
		c.release(err)
	}
	return err
}

// noteRead also stops a flood of what the handler never sees, and so cannot limit: pings, empty frames and
// invalid datagrams.
func (c *Conn) noteRead(n int) {
	c.heard.Store(int64(c.hub.now()))
	c.hub.stats.socketBytesIn.Add(uint64(n))
	limit := 2*uint64(min(c.hub.maxMessage, math.MaxInt32)) + undeliveredSlack
	if c.undelivered.Add(uint64(n)) > limit && !c.closing.Load() {
		c.closeFor(&c.hub.stats.closedFlood, codeFlood, fmt.Sprintf("more than %d bytes came with no message in them", limit))
	}
}

func (c *Conn) readMessage(h Handler) error {
	kind, r, err := c.ws.NextReader()
	// A closing connection reads on, unheard: closing a socket with unread data resets it, and the other
	// end would lose the reason.
	if err != nil || c.closing.Load() {
		return err
	}
	buf := c.hub.getBuffer()
	defer c.hub.putBuffer(buf)
	limit := c.hub.maxMessage
	for err == nil && len(buf.b) <= limit {
		buf.b = slices.Grow(buf.b, 1)
		var n int
		n, err = r.Read(buf.b[len(buf.b):cap(buf.b)])
		buf.b = buf.b[:len(buf.b)+n]
	}

	switch p := buf.b; {
	case len(p) > limit:
		c.closeFor(&c.hub.stats.closedTooLarge, codeTooLarge, fmt.Sprintf("a message was over the limit of %d bytes", limit))
	case !errors.Is(err, io.EOF):
		return err
	case kind == websocket.TextMessage:
		c.undelivered.Store(0)
		h.Text(p)
	case len(p) == 0 || p[0] != tunnelByte:
		c.undelivered.Store(0)
		h.Binary(p)
	default:
		c.receiveTunnelled(p[1:])
	}
	return nil
}

func (c *Conn) deliverDatagram(p []byte) {
	c.delivery.Lock()
	defer c.delivery.Unlock()
	if c.handler != nil && !c.closing.Load() {
		c.hub.stats.datagramsIn.Add(1)
		c.handler.Datagram(p)
	}
}
