// Package client is Vicinity's client for Go programs: bots, tools, tests and native games.
// It starts on the WebSocket, moves poses to a WebRTC data channel when one opens, and reconnects, and follows
// its room from node to node, by itself.
//
// Refusals are *room.Error values, whose codes docs/protocol.md lists. A client adds "not_in_room",
// "not_delivered", "disconnected" and "closed".
package client

import (
	"context"
	"crypto/rand"
	"crypto/tls"
	"fmt"
	"net"
	"sync"
	"sync/atomic"
	"time"

	"github.com/vicinity-runtime/vicinity/room"
	"github.com/vicinity-runtime/vicinity/transport"
)

// Options configures a client. The zero value is a nameless guest.
type Options struct {
	Name string
	// Token is called before each connection, so that a reconnect gets a fresh one.
	Token func(context.Context) (string, error)
	// Key is a guest's secret, 16 to 128 characters: keep it to keep the id. If empty, one is made up.
	Key string
	// Transport is "webrtc" (the default, which falls back by itself) or "websocket".
	Transport string
	// NoReconnect closes the client when its connection drops. Otherwise it tries for ReconnectFor.
	NoReconnect bool
	// ReconnectFor is how long the client tries to reconnect. The default is two minutes, and a negative value never gives up.
	ReconnectFor time.Duration
	// OnEvent is called for each event, in order, on a goroutine of its own, and may call any method but
	// Close. If it falls 65,536 events behind, the client is closed with the code "backlog".
	OnEvent func(Event)
	// Predict applies a value given to Input, as the room's OnInput handler will. It must not call the client.
	Predict func(m *Motion, input any, dt float64)
	// TLS is for wss URLs, and NetDial replaces the TCP dial.
	TLS     *tls.Config
	NetDial func(ctx context.Context, network, addr string) (net.Conn, error)
}

// Client is one player's connection to a world. Its methods, and those of its Player, are safe from any goroutine.
type Client struct {
	*Player
	driver  *Driver
	url     string
	options Options
	dialer  *transport.Dialer
	conn    atomic.Pointer[transport.Conn]

	life    context.Context
	end     context.CancelFunc
	running sync.WaitGroup
	// greeted is closed by the first welcome.
	greeted chan struct{}
	events  eventQueue
}

// Connect returns once the server has accepted the hello. ctx bounds that alone. The URL is like "ws://127.0.0.1:8080/ws".
func Connect(ctx context.Context, url string, o Options) (*Client, error) {
	dial := transport.DialOptions{TLS: o.TLS, NetDial: o.NetDial}
	switch o.Transport {
	case "", "webrtc":
	case "websocket":
		dial.Engine = "off"
	default:
		return nil, fmt.Errorf("transport %q is neither webrtc nor websocket", o.Transport)
	}
	if o.Key == "" {
		o.Key = rand.Text()
	}
	dialer, err := transport.NewDialer(dial)
	if err != nil {
		return nil, err
	}
	start := time.Now()
	driver := NewDriver(o, func() time.Duration { return time.Since(start) }, o.OnEvent != nil)
	c := &Client{Player: driver.Player, driver: driver, url: url, options: o, dialer: dialer, greeted: make(chan struct{})}
	c.life, c.end = context.WithCancel(context.Background())
	c.events.wake = make(chan struct{}, 1)
	c.running.Go(c.run)
	if o.OnEvent != nil {
		c.running.Go(func() { c.events.serve(o.OnEvent) })
	}
	select {
	case <-c.greeted:
		return c, nil
	case <-c.life.Done():
		_, err = c.State()
	case <-ctx.Done():
		err = ctx.Err()
	}
	c.Close()
	return nil, err
}

// Close frees the seat at once, and waits for the client's goroutines.
func (c *Client) Close() {
	c.driver.Stop(&room.Error{Code: codeClosed, Message: "the client was closed"})
	c.end()
	c.running.Wait()
}

// Done is closed when the client has ended for good. State says why.
func (c *Client) Done() <-chan struct{} { return c.life.Done() }

// Transport returns where poses go now: "webrtc" or "websocket".
func (c *Client) Transport() string {
	if conn := c.conn.Load(); conn != nil {
		return conn.Transport()
	}
	return "websocket"
}

// await turns a call of the Driver, which takes a callback, into one that blocks.
func await[T any](ctx context.Context, start func(done func(T, error))) (T, error) {
	type outcome struct {
		value T
		err   error
	}
	result := make(chan outcome, 1)
	start(func(value T, err error) { result <- outcome{value, err} })
	select {
	case o := <-result:
		return o.value, o.err
	case <-ctx.Done():
		return *new(T), ctx.Err()
	}
}

// awaitError is await for a call that has no result.
func awaitError(ctx context.Context, start func(done func(error))) error {
	_, err := await(ctx, func(done func(struct{}, error)) { start(func(err error) { done(struct{}{}, err) }) })
	return err
}

// Join takes a seat, and returns once the view is there. A player who is in a room
// already switches, or stays if the join is refused. If ctx ends first, the join may still happen.
func (c *Client) Join(ctx context.Context, roomType string, o JoinOptions) (Room, error) {
	return await(ctx, func(done func(Room, error)) { c.driver.Join(roomType, o, done) })
}

// Leave gives up the seat that the player has now, and keeps the connection. If a join
// or a transfer that is under way takes the player to another room first, it stays there.
func (c *Client) Leave(ctx context.Context) error {
	return awaitError(ctx, c.driver.Leave)
}

// List returns at most 200 public rooms of a type whose metadata matches the filter, oldest first.
func (c *Client) List(ctx context.Context, roomType string, filter map[string]any) ([]Listing, error) {
	return await(ctx, func(done func([]Listing, error)) { c.driver.List(roomType, filter, done) })
}

// Request runs the game's handler of a name, and decodes its reply into reply, which may be nil.
func (c *Client) Request(ctx context.Context, name string, data, reply any) error {
	m, err := await(ctx, func(done func(Message, error)) { c.driver.Request(name, data, done) })
	if err != nil {
		return err
	}
	return m.Decode(reply)
}
