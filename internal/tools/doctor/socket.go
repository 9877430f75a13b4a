package doctor

import (
	"cmp"
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"time"

	"github.com/vicinity-runtime/vicinity/internal/wire"
	"github.com/vicinity-runtime/vicinity/transport"
)

// conversation asks one thing at a time. It is a transport.Handler.
type conversation struct {
	conn *transport.Conn
	// texts drops what overflows it: the server says at most a few things unasked.
	texts  chan []byte
	ended  chan struct{}
	reason error // set before ended is closed
	ref    uint64
}

func (c *conversation) Text(p []byte) {
	select {
	case c.texts <- append([]byte(nil), p...):
	default:
	}
}

func (*conversation) Binary([]byte)   {}
func (*conversation) Datagram([]byte) {}

func (c *conversation) Closed(err error) {
	c.reason = err
	close(c.ended)
}

// ask decodes the answer into reply. A refusal, by message or by close frame, is a *transport.CloseError.
func (c *conversation) ask(ctx context.Context, kind string, body, reply any) error {
	ref := c.ref // The hello has none.
	c.ref++
	c.conn.SendText(wire.Control(kind, ref, body))
	for {
		var text []byte
		select {
		case text = <-c.texts:
		case <-c.ended:
			if len(c.texts) == 0 {
				return c.reason
			}
			continue
		case <-ctx.Done():
			return fmt.Errorf("the %s got no answer in time", kind)
		}
		var head struct {
			wire.Head
			wire.Problem
		}
		switch err := json.Unmarshal(text, &head); {
		case err != nil:
			return fmt.Errorf("the answer is not a control message: %w", err)
		case head.Ref != ref:
		case head.Type == wire.TypeError:
			return &transport.CloseError{Code: head.Code, Message: head.Message}
		default:
			return json.Unmarshal(text, reply)
		}
	}
}

func (v *visit) origin() string { return cmp.Or(v.Origin, v.URL.Scheme+"://"+v.URL.Host) }

func (v *visit) upgrade(ctx context.Context) finding {
	address := "ws" + strings.TrimPrefix(v.URL.JoinPath("ws").String(), "http")
	conn, err := v.dialer.Dial(ctx, address, http.Header{"Origin": {v.origin()}})
	switch {
	case err != nil && v.astray:
		return fail(err, "Nothing takes WebSockets at "+address+". Mend the step before.")
	case err != nil:
		return fail(err, "A proxy must pass the upgrade on. In nginx: proxy_http_version 1.1; "+
			`proxy_set_header Upgrade $http_upgrade; proxy_set_header Connection "upgrade";`)
	}
	v.talk = &conversation{conn: conn, texts: make(chan []byte, 16), ended: make(chan struct{})}
	conn.Start(v.talk)
	return pass("opened %s", address)
}

func (v *visit) greet(ctx context.Context) finding {
	hello := wire.Hello{Version: wire.Version, Token: v.Token, Key: rand.Text(), Features: wire.FeatureVoice}
	if err := v.talk.ask(ctx, wire.TypeHello, hello, &v.welcome); err != nil {
		return fail(err, v.helloAdvice(err))
	}
	start := time.Now()
	if err := v.talk.ask(ctx, wire.TypePing, nil, &wire.Head{}); err != nil {
		return fail(err, "The connection ended after the welcome. See the server's log, and the proxy's.")
	}
	return pass("welcomed as %s; the round trip is %d ms", v.welcome.Player.ID, time.Since(start).Milliseconds())
}

func (v *visit) helloAdvice(err error) string {
	refusal, ok := errors.AsType[*transport.CloseError](err)
	switch {
	case !ok:
		return "See the server's log, and the proxy's."
	case refusal.Code == wire.Unauthorized && strings.Contains(refusal.Message, "origin"):
		advice := "Add " + v.origin() + " to origins."
		if v.Origin == "" {
			advice += " Or, behind a proxy, have it pass Host and X-Forwarded-For on, and list it in trusted_proxies."
		}
		return advice
	case refusal.Code == wire.Unauthorized && v.Token == "":
		return "Pass --token (vicinity token --player ID makes one), or set auth.guests to true."
	case refusal.Code == wire.Unauthorized && v.Authority != nil:
		return "See the steps keys and token above. If they passed, the server's config differs from this one, or a login hook has refused."
	case refusal.Code == wire.Unauthorized:
		return "The token must be fresh, and match the server's auth.secret, auth.public_key or auth.jwks_url. " +
			"With --config, the doctor compares them."
	case refusal.Code == "unavailable" && v.Token != "":
		return "The server's log says why. If it cannot fetch auth.jwks_url, run the doctor with --config on its machine."
	case refusal.Code == wire.BadVersion:
		return "Use the doctor of the server's own version."
	case refusal.Code == "too_many_connections":
		return "Raise that limit. Behind a proxy that is not in trusted_proxies, all players count as one address."
	}
	return "See the server's log."
}

func (v *visit) join(ctx context.Context) finding {
	var j wire.Join
	j.RoomType, j.ID, _ = strings.Cut(v.Room, "/")
	var answer struct{ Room, URL string }
	err := v.talk.ask(ctx, wire.TypeJoin, j, &answer)
	refusal, refused := errors.AsType[*transport.CloseError](err)
	switch {
	case refused && refusal.Code == wire.UnknownRoomType:
		return fail(err, "Check the spelling, or add the type under rooms.")
	case err != nil:
		return fail(err, "See the type's settings under rooms, the token's rooms and the game's Admit hook.")
	case answer.URL != "":
		return warn("the seat is on the node at "+answer.URL, "That is its cluster.url. Players go there, so run the doctor on it too.")
	}
	return pass("seated in %s", answer.Room)
}
