// Package admission is the HTTP side of a connection. It bounds connections, checks where they come from,
// upgrades them, and hands them to the gateway.
package admission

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

	"github.com/vicinity-runtime/vicinity/internal/bounds"
	"github.com/vicinity-runtime/vicinity/internal/gateway"
	"github.com/vicinity-runtime/vicinity/internal/guard/origin"
	"github.com/vicinity-runtime/vicinity/internal/metrics"
	"github.com/vicinity-runtime/vicinity/internal/tools/badlink"
	"github.com/vicinity-runtime/vicinity/internal/wire"
	"github.com/vicinity-runtime/vicinity/room"
	"github.com/vicinity-runtime/vicinity/transport"
)

// Limits on plain HTTP. A response gets time for a game's assets to cross a slow link.
const (
	maxHeader    = 32 << 10
	requestTime  = time.Minute
	responseTime = 10 * time.Minute
	// proxyIdleTime outlasts the time for which a load balancer keeps an idle connection: 60 s at AWS, and 600 s at Google.
	// If the server closed first, a request that was on its way would be answered with 502.
	proxyIdleTime = 620 * time.Second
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

// Options is what a Handler is made from. The caller sets every field.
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

// Handler is the handler of /ws. It must be served by the server that its HTTPServer returns.
type Handler struct {
	Options
	lobby  *lobby
	census census
	// logins counts new connections by address, on a clock that runs from started.
	logins   bounds.Quota
	started  time.Time
	refusals metrics.Counters
	// hints is for refusals that may be a mistake in the config, and that anyone can cause at will.
	hints     zerolog.Logger
	life      context.Context
	end       context.CancelFunc
	upgrading sync.RWMutex // read-held by each ServeHTTP
}

// New returns a Handler.
func New(o Options) *Handler {
	life, end := context.WithCancel(context.Background())
	return &Handler{
		Options: o,
		life:    life,
		end:     end,
		lobby:   newLobby(o.Limits.Handshakes),
		census:  census{limits: o.Limits, sources: map[netip.Prefix]int{}},
		logins:  bounds.Quota{Limit: o.Limits.NewConnectionsPerAddress, Period: time.Minute},
		started: time.Now(),
		hints:   o.Log.Sample(&zerolog.BurstSampler{Burst: 5, Period: time.Minute}),
	}
}

// Close refuses every hello from now on, and tells the calls of Identify that are running to give up.
// It waits for upgrades under way, which http.Server.Shutdown does not, so that those clients get a reason too.
func (h *Handler) Close() {
	h.upgrading.Lock()
	defer h.upgrading.Unlock()
	h.end()
}

// Refusals counts what the handler turned away, by the config key of the cause.
func (h *Handler) Refusals() map[string]uint64 { return h.refusals.Snapshot() }

// socketKey finds a request's TCP connection in its context. Wrapping the listener would hide the
// file descriptor that transport writes to.
type socketKey struct{}

// HTTPServer returns a server of routes whose connections are under the handler's limits.
func (h *Handler) HTTPServer(routes http.Handler) *http.Server {
	idleTime := h.Limits.HandshakeTime
	if len(h.Proxies) > 0 {
		idleTime = proxyIdleTime
	}
	return &http.Server{
		Handler:           routes,
		MaxHeaderBytes:    maxHeader,
		ReadHeaderTimeout: h.Limits.HandshakeTime,
		IdleTimeout:       idleTime,
		ReadTimeout:       requestTime,
		WriteTimeout:      responseTime,
		ErrorLog:          stdlog.New(errorWriter{h.Log}, "", 0),
		ConnContext: func(ctx context.Context, socket net.Conn) context.Context {
			return context.WithValue(ctx, socketKey{}, beneathTLS(socket))
		},
		ConnState: func(socket net.Conn, state http.ConnState) {
			if socket = beneathTLS(socket); state == http.StateHijacked || state == http.StateClosed {
				h.lobby.leave(socket)
			} else {
				h.wait(socket, parseAddress(socket.RemoteAddr().String()))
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

func (h *Handler) wait(socket net.Conn, addr netip.Addr) {
	if h.lobby.enter(socket, sourceOf(addr)) {
		h.refusals.Add("handshakes")
	}
}

// Guard keeps pages that reach a loopback server by DNS rebinding away from next.
func (h *Handler) Guard(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if _, proxied := h.Proxies.client(r); !h.Origins.Serves(r.Host, proxied) {
			h.refusals.Add("origins")
			http.Error(w, "This server listens on loopback and does not know this host name. "+
				"Add the page's origin to origins, or your proxy to trusted_proxies, in its config.", http.StatusForbidden)
			return
		}
		next.ServeHTTP(w, r)
	})
}

// ShareWithPages lets the pages that may connect also read what next serves. The server's own page needs that
// in a sandboxed frame, where it has no origin and so loads its modules as a stranger would.
func (h *Handler) ShareWithPages(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Add("Vary", "Origin")
		if page := r.Header.Get("Origin"); page != "" && h.admitsPage(r) {
			w.Header().Set("Access-Control-Allow-Origin", page)
		}
		next.ServeHTTP(w, r)
	})
}

// admitsPage reports whether a request comes from a page that may use the server, and logs the setting if not.
func (h *Handler) admitsPage(r *http.Request) bool {
	page := r.Header.Get("Origin")
	if _, proxied := h.Proxies.client(r); h.Origins.Admits(page, r.Host, proxied) || h.Sibling(page) {
		return true
	}
	h.hints.Warn().Str("origin", fmt.Sprintf("%.100s", page)).Msg("refused a page; if it is yours, add it to origins in the config")
	return false
}

// ServeHTTP upgrades even a request that it will refuse, since a page can read a close frame and not an HTTP status.
func (h *Handler) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	h.upgrading.RLock()
	defer h.upgrading.RUnlock()
	conn, err := h.Transport.Upgrade(w, r)
	if err != nil {
		return // Upgrade has replied.
	}
	addr, _ := h.Proxies.client(r)
	v := h.newVisit(conn, r, addr)
	if !h.admitsPage(r) {
		h.refusals.Add("origins")
		conn.Close(wire.Unauthorized, "this page's origin is not among the server's origins")
	}
	// A closed connection delivers nothing but Closed.
	hooks := gateway.Hooks{Address: v.limitKey(), Authenticate: v.authenticate, Greeted: v.endHandshake, Closed: v.closed, Held: v.held}
	if h.BadLink == nil {
		conn.Start(h.Gateway.Accept(conn, hooks))
		return
	}
	link := badlink.New(conn, *h.BadLink, rand.Uint64(), func() { h.refusals.Add("bad_link") })
	conn.Start(link.Handler(h.Gateway.Accept(link, hooks)))
}
