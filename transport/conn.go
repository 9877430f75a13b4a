package transport

import (
	"errors"
	"fmt"
	"net"
	"sync"
	"sync/atomic"
	"time"

	"github.com/gorilla/websocket"
)

var errAborted = errors.New("the connection was aborted")

// Conn is one client's connection, at either end. Its methods are safe from any goroutine, a Handler's
// included, and only Answer, Offer and Accept take time.
type Conn struct {
	hub    *hub
	writer *writer
	ws     *websocket.Conn
	sock   *socket
	link   atomic.Pointer[link] // replaced under mu

	delivery sync.Mutex // held during Handler.Datagram
	handler  Handler    // guarded by delivery; nil before Start and from just before Closed
	closing  atomic.Bool

	heard       atomic.Int64  // when bytes last arrived on the WebSocket, by hub.now
	undelivered atomic.Uint64 // bytes read since the last delivery or heartbeat

	mu       sync.Mutex
	queue    *buffer       // frames not yet taken by a writer
	unsent   int           // bytes taken from the queue and not yet in the kernel
	datagram []byte        // the tunnel byte and the newest datagram, or empty
	queued   datagramQueue // those of QueueDatagram, which go after that one
	probe    bool          // a probe is due on the data channel
	dirty    bool          // on the writer's list
	flushing bool          // some goroutine is writing to the WebSocket, and no other may
	timer    *time.Timer

	// A connection is open until err is set. It is released once both directions have finished, or
	// closeGrace has passed, or the socket has failed.
	err                                    error
	started, readDone, writeDone, released bool
}

func newConn(h *hub, w *writer, ws *websocket.Conn, sock *socket) *Conn {
	c := &Conn{hub: h, writer: w, ws: ws, sock: sock}
	sock.owner = c
	c.heard.Store(int64(h.now()))
	ws.SetCloseHandler(func(int, string) error { return nil }) // the reader replies, after what is queued
	ws.SetPingHandler(func(data string) error {
		c.send(websocket.PongMessage, []byte(data))
		return nil
	})
	c.mu.Lock()
	defer c.mu.Unlock()
	c.timer = time.AfterFunc(h.heartbeat, c.beat)
	return c
}

// RemoteAddr is the other end of the TCP connection.
func (c *Conn) RemoteAddr() net.Addr { return c.sock.RemoteAddr() }

// SendText copies p, which must be UTF-8, and queues it. It never blocks: a connection whose backlog would
// pass its limit is closed instead.
func (c *Conn) SendText(p []byte) { c.send(websocket.TextMessage, p) }

// SendBinary is like SendText. p must not start with the byte 0, which marks a tunnelled datagram.
func (c *Conn) SendBinary(p []byte) { c.send(websocket.BinaryMessage, p) }

func (c *Conn) send(opcode byte, p []byte) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.err != nil {
		return
	}
	backlog := c.backlog()
	if limit := c.hub.maxBacklog; backlog > 0 && backlog+len(p) > limit {
		// The reason must not wait behind what the other end is failing to read.
		c.queue = nil
		c.hub.stats.closedBacklog.Add(1)
		c.closeLocked(&CloseError{codeBacklog, fmt.Sprintf("more than %d bytes were waiting to be sent", limit)})
		return
	}
	c.enqueue(opcode, p)
}

// Unsent returns the bytes of messages that have been queued, and that the kernel has yet to take.
func (c *Conn) Unsent() int {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.backlog()
}

// backlog returns the bytes of messages that are queued or being written. The caller must hold c.mu.
func (c *Conn) backlog() int {
	if c.queue == nil {
		return c.unsent
	}
	return c.unsent + len(c.queue.b)
}

// enqueue needs mu.
func (c *Conn) enqueue(opcode byte, p []byte) {
	c.appendToQueue(opcode, p)
	c.markDirty()
}

func (c *Conn) appendToQueue(opcode byte, p []byte) {
	if c.queue == nil {
		c.queue = c.hub.getBuffer()
	}
	c.queue.b = appendFrame(c.queue.b, opcode, p, c.hub.client)
}

// SendDatagram copies p and sends it by the path that works now. It never blocks and never queues: p
// replaces a datagram not yet written. One that is empty, starts with the byte 0 or is over MaxDatagram
// is dropped and counted.
func (c *Conn) SendDatagram(p []byte) {
	if !validDatagram(p) {
		c.hub.stats.datagramsInvalid.Add(1)
		return
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.err != nil {
		return
	}
	if len(c.datagram) > 0 {
		c.hub.stats.datagramsReplaced.Add(1)
	}
	c.datagram = append(append(c.datagram[:0], tunnelByte), p...)
	c.markDirty()
}

// QueueDatagram is like SendDatagram, but replaces nothing. It is for datagrams that matter less: they
// go after that of SendDatagram, and p is dropped and counted if 32 KiB of them are waiting.
func (c *Conn) QueueDatagram(p []byte) {
	if !validDatagram(p) {
		c.hub.stats.datagramsInvalid.Add(1)
		return
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	switch {
	case c.err != nil:
	case len(c.queued)+len(p) > maxQueuedDatagrams:
		c.hub.stats.datagramsQueueFull.Add(1)
	default:
		c.queued.add(p)
		c.markDirty()
	}
}

func validDatagram(p []byte) bool {
	return len(p) > 0 && len(p) <= MaxDatagram && p[0] != tunnelByte
}

// markDirty needs mu.
func (c *Conn) markDirty() {
	if !c.dirty {
		c.dirty = true
		c.writer.add(c)
	}
}

// Close sends what is queued and then the reason, for at most two seconds, and ends the connection.
// Nothing more is delivered but Closed. It never blocks, and only the first reason counts.
func (c *Conn) Close(code, message string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.closeLocked(&CloseError{code, message})
}

// closeFor is Close for a broken limit, which is counted if it is the first reason.
func (c *Conn) closeFor(counter *atomic.Uint64, code, message string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.err == nil {
		counter.Add(1)
	}
	c.closeLocked(&CloseError{code, message})
}

func (c *Conn) closeLocked(reason *CloseError) {
	if c.end(reason) {
		c.enqueue(websocket.CloseMessage, websocket.FormatCloseMessage(closeStatus, reason.text()))
	}
}

// end records why the connection is ending, and reports whether it was open. It needs mu.
func (c *Conn) end(err error) bool {
	if c.err != nil {
		return false
	}
	c.err = err
	c.closing.Store(true)
	c.datagram, c.queued, c.probe = nil, nil, false
	c.replaceLink(nil)
	c.timer.Stop()
	c.timer = time.AfterFunc(closeGrace, c.Abort)
	return true
}

// Abort drops the TCP connection with no close frame.
func (c *Conn) Abort() { c.release(errAborted) }

// release closes the socket, which ends the reader and any blocked write.
func (c *Conn) release(err error) {
	c.mu.Lock()
	c.end(err)
	already := c.released
	c.released, c.queue = true, nil
	c.timer.Stop()
	c.mu.Unlock()
	if !already {
		c.sock.drop()
		c.hub.remove(c)
	}
}

// beat pings, or closes a connection that has been silent too long. Browsers answer pings even from a
// hidden tab.
func (c *Conn) beat() {
	c.undelivered.Store(0)
	limit := missedBeats * c.hub.heartbeat
	left := limit - (c.hub.now() - time.Duration(c.heard.Load()))
	if left <= 0 {
		c.closeFor(&c.hub.stats.closedTimeout, codeTimeout, fmt.Sprintf("nothing was heard for %s", limit))
		// The other end is most likely gone, so its reply is not worth waiting for.
		c.finishReading()
		return
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.err == nil {
		c.enqueue(websocket.PingMessage, nil)
		c.timer.Reset(min(left, c.hub.heartbeat))
	}
}

// finishReading releases an ending connection now if its close frame is written, or else lets the
// writing of it do so.
func (c *Conn) finishReading() {
	c.mu.Lock()
	c.readDone = true
	done := c.writeDone
	c.mu.Unlock()
	if done {
		c.Abort()
	}
}
