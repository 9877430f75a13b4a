package admission

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/netip"
	"strings"
	"time"

	"github.com/vicinity-runtime/vicinity/internal/guard/origin"
	"github.com/vicinity-runtime/vicinity/internal/wire"
	"github.com/vicinity-runtime/vicinity/room"
	"github.com/vicinity-runtime/vicinity/transport"
)

// visit is the handler's record of one WebSocket. The gateway calls its methods on the connection's goroutine.
type visit struct {
	handler *Handler
	socket  net.Conn
	addr    netip.Addr
	request *http.Request // nil once the handshake is over, so that its headers are not kept for the connection's life
	cancel  context.CancelFunc
	counted bool
}

func (h *Handler) newVisit(conn *transport.Conn, r *http.Request, addr netip.Addr) *visit {
	// The request's own context ends when its handler returns, which is before the hello.
	ctx, cancel := context.WithTimeout(h.life, h.Limits.HandshakeTime)
	context.AfterFunc(ctx, func() {
		if errors.Is(ctx.Err(), context.DeadlineExceeded) {
			h.refusals.Add("handshake_time")
			conn.Close("timeout", h.lateness())
		}
	})
	v := &visit{handler: h, socket: r.Context().Value(socketKey{}).(net.Conn), addr: addr, request: r.WithContext(ctx), cancel: cancel}
	h.wait(v.socket, addr)
	return v
}

func (h *Handler) lateness() string {
	return fmt.Sprintf("the hello was not sent and accepted within %s (limits.handshake_time)", h.Limits.HandshakeTime)
}

// limitKey is what the limits per address count the visit under. It is empty for loopback, which is exempt.
func (v *visit) limitKey() string {
	if v.addr.IsLoopback() {
		return ""
	}
	return sourceOf(v.addr).String()
}

func (v *visit) authenticate(hello wire.Hello) (room.Identity, error) {
	h, r := v.handler, v.request
	// A resume is exempt, since it starts nothing new.
	if hello.Resume == nil && !h.logins.Take(v.limitKey(), time.Since(h.started)) {
		limit, err := tooMany("new_connections_per_address", "your address, for this minute,", h.logins.Limit)
		v.countRefusal(limit)
		return room.Identity{}, err
	}
	local := v.addr.IsLoopback() && !relayed(r) && origin.Local(r.Header.Get("Origin"), r.Host)
	who, err := h.Identify(Visitor{Hello: hello, Request: r, Address: v.addr, Local: local})
	switch {
	case h.life.Err() != nil:
		return room.Identity{}, &room.Error{Code: wire.Shutdown, Message: "the server is shutting down"}
	case r.Context().Err() != nil:
		return room.Identity{}, &room.Error{Code: "timeout", Message: h.lateness()}
	case err != nil:
		return room.Identity{}, err
	}
	if limit, err := h.census.checkHeld(v.addr); err != nil && hello.Resume == nil {
		v.countRefusal(limit)
		return room.Identity{}, err
	}
	if limit, err := h.census.add(v.addr); err != nil {
		v.countRefusal(limit)
		return room.Identity{}, err
	}
	v.counted = true
	return who, nil
}

// countRefusal also logs the usual reason why players behind a proxy meet a limit per address:
// the address is the proxy's own. Fly.io and Google's balancer put theirs last in X-Forwarded-For.
func (v *visit) countRefusal(limit string) {
	v.handler.refusals.Add(limit)
	if strings.HasSuffix(limit, "_per_address") && relayed(v.request) {
		v.handler.hints.Warn().Stringer("address", v.addr).Str("limit", "limits."+limit).
			Msg("an address is at its limit; if it is your proxy's or load balancer's own, add it to trusted_proxies")
	}
}

func (v *visit) endHandshake() {
	v.cancel()
	v.request = nil
	v.handler.lobby.leave(v.socket)
}

func (v *visit) closed() {
	v.endHandshake()
	if v.counted {
		v.handler.census.remove(v.addr)
	}
}

// held may be called on any goroutine.
func (v *visit) held() (release func()) {
	census, addr := &v.handler.census, v.addr
	census.hold(addr, 1)
	return func() { census.hold(addr, -1) }
}
