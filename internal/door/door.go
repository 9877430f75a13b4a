// Package door is the HTTP side of a connection. It bounds connections, checks where they come from,
// upgrades them, and hands them to the gateway.
package door

import (
	"bytes"
	"context"
	"crypto/tls"
	"fmt"
	stdlog "log"
	"math/rand/v2"
	"net"
	"net/http"
	"net/netip"
	"sync"
	"time"

	"github.com/rs/zerolog"

	"github.com/vicinity-runtime/vicinity/internal/badlink"
	"github.com/vicinity-runtime/vicinity/internal/gateway"
	"github.com/vicinity-runtime/vicinity/internal/origin"
	"github.com/vicinity-runtime/vicinity/internal/tally"
	"github.com/vicinity-runtime/vicinity/internal/wire"
	"github.com/vicinity-runtime/vicinity/room"
	"github.com/vicinity-runtime/vicinity/transport"
)

// Limits on plain HTTP. A response gets time for a game's assets to cross a slow link.
const (
	maxHeader    = 32 << 10
	requestTime  = time.Minute
	responseTime = 10 * time.Minute
)

// Visitor is a client that has said hello.
type Visitor struct {
	Hello wire.Hello
	// Request opened the WebSocket. Its context is done when the handshake ends or runs out of time.
	Request *http.Request
	Address netip.Addr
	// Local says that nothing about the request points beyond this machine.
	Local bool
}

// Options is what a Door is made from. The caller sets every field.
type Options struct {
	Limits  Limits
	Origins *origin.Policy
	Proxies Proxies
	// Sibling reports whether a page came from another node of the world.
	Sibling   func(origin string) bool
	Transport *transport.Server
	Gateway   *gateway.Gateway
	// Identify runs on the connection's goroutine.
	Identify func(Visitor) (room.Identity, error)
	Log      zerolog.Logger
	// BadLink is nil outside development.
	BadLink *badlink.Profile
}

// Door is the handler of /ws. It must be served by the server that its HTTPServer returns.
type Door struct {
	Options
	lobby    *lobby
	census   census
	refusals tally.Counters
	// hints is for refusals that may be a mistake in the config, and that anyone can cause at will.
	hints     zerolog.Logger
	life      context.Context
	end       context.CancelFunc
	upgrading sync.RWMutex // read-held by each ServeHTTP
}

// New returns a Door.
func New(o Options) *Door {
	life, end := context.WithCancel(context.Background())
	return &Door{
		Options: o,
		life:    life,
		end:     end,
		lobby:   newLobby(o.Limits.Handshakes),
		census:  census{limits: o.Limits, sources: map[netip.Prefix]int{}},
		hints:   o.Log.Sample(&zerolog.BurstSampler{Burst: 5, Period: time.Minute}),
	}
}

// Close refuses every hello from now on, and tells the calls of Identify that are running to give up.
// It waits for upgrades under way, which http.Server.Shutdown does not, so that those clients get a reason too.
func (d *Door) Close() {
	d.upgrading.Lock()
	defer d.upgrading.Unlock()
	d.end()
}

// Refusals counts what the door turned away, by the config key of the cause.
func (d *Door) Refusals() map[string]uint64 { return d.refusals.Snapshot() }

// socketKey finds a request's TCP connection in its context. Wrapping the listener would hide the
// file descriptor that transport writes to.
type socketKey struct{}

// HTTPServer returns a server of routes whose connections are under the door's limits.
func (d *Door) HTTPServer(routes http.Handler) *http.Server {
	return &http.Server{
		Handler:           routes,
		MaxHeaderBytes:    maxHeader,
		ReadHeaderTimeout: d.Limits.HandshakeTime,
		IdleTimeout:       d.Limits.HandshakeTime,
		ReadTimeout:       requestTime,
		WriteTimeout:      responseTime,
		ErrorLog:          stdlog.New(errorWriter{d.Log}, "", 0),
		ConnContext: func(ctx context.Context, socket net.Conn) context.Context {
			return context.WithValue(ctx, socketKey{}, beneathTLS(socket))
		},
		ConnState: func(socket net.Conn, state http.ConnState) {
			if socket = beneathTLS(socket); state == http.StateHijacked || state == http.StateClosed {
				d.lobby.leave(socket)
			} else {
				d.wait(socket, parseAddress(socket.RemoteAddr().String()))
			}
		},
	}
}

// beneathTLS gives the lobby a socket that closes at once, where a TLS connection could wait to write an alert.
func beneathTLS(socket net.Conn) net.Conn {
	if secure, ok := socket.(*tls.Conn); ok {
		return secure.NetConn()
	}
	return socket
}

type errorWriter struct{ log zerolog.Logger }

func (w errorWriter) Write(p []byte) (int, error) {
	if bytes.Contains(p, []byte("TLS handshake error")) { // Any client can cause these.
		w.log.Debug().Bytes("error", p).Msg("a TLS handshake failed")
	} else {
		w.log.Error().Bytes("error", p).Msg("the HTTP server failed")
	}
	return len(p), nil
}

func (d *Door) wait(socket net.Conn, addr netip.Addr) {
	if d.lobby.enter(socket, sourceOf(addr)) {
		d.refusals.Add("handshakes")
	}
}

// Guard keeps pages that reach a loopback server by DNS rebinding away from next.
func (d *Door) Guard(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if _, proxied := d.Proxies.client(r); !d.Origins.Serves(r.Host, proxied) {
			d.refusals.Add("origins")
			http.Error(w, "This server listens on loopback and does not know this host name. "+
				"Add the page's origin to origins, or your proxy to trusted_proxies, in its config.", http.StatusForbidden)
			return
		}
		next.ServeHTTP(w, r)
	})
}

// ServeHTTP upgrades even a request that it will refuse, since a page can read a close frame and not an HTTP status.
func (d *Door) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	d.upgrading.RLock()
	defer d.upgrading.RUnlock()
	conn, err := d.Transport.Upgrade(w, r)
	if err != nil {
		return // Upgrade has replied.
	}
	addr, proxied := d.Proxies.client(r)
	v := d.newVisit(conn, r, addr)
	if page := r.Header.Get("Origin"); !d.Origins.Admits(page, r.Host, proxied) && !d.Sibling(page) {
		d.refusals.Add("origins")
		d.hints.Warn().Str("origin", fmt.Sprintf("%.100s", page)).Msg("refused a page; if it is yours, add it to origins in the config")
		conn.Close(wire.Unauthorized, "this page's origin is not among the server's origins")
	}
	// A closed connection delivers nothing but Closed.
	hooks := gateway.Hooks{Authenticate: v.authenticate, Greeted: v.endHandshake, Closed: v.closed, Held: v.held}
	if d.BadLink == nil {
		conn.Start(d.Gateway.Accept(conn, hooks))
		return
	}
	link := badlink.New(conn, *d.BadLink, rand.Uint64(), func() { d.refusals.Add("bad_link") })
	conn.Start(link.Handler(d.Gateway.Accept(link, hooks)))
}
