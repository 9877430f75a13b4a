package voice

import (
	"errors"
	"sync"
	"sync/atomic"
	"time"

	"github.com/pion/rtp"

	"github.com/vicinity-runtime/vicinity/internal/rtc"
	"github.com/vicinity-runtime/vicinity/internal/wire"
)

// peer is what a Conn needs of a *pionrtc.AudioPeer.
type peer interface {
	Write(header *rtp.Header, payload []byte)
	Close()
}

// Conn is one player's voice connection: a speaker and a listener. It is an earshot.Voice.
type Conn struct {
	server      *Server
	player      string
	payloadType uint8
	send        func(message []byte)
	open        atomic.Bool

	// microphone belongs to the goroutine that decrypts the player's packets.
	microphone microphone
	// speakingUntil is a time on the server's clock.
	speakingUntil atomic.Int64

	// mu guards the rest. Nobody holds it together with another Conn's, or while writing a packet.
	mu    sync.Mutex
	peer  peer // set before the Conn is open
	ended bool
	// audience has those who may hear this player.
	audience []*source
	ears     ears
}

func (s *Server) newConn(player string, offer rtc.Audio, send func([]byte)) *Conn {
	return &Conn{
		server: s, player: player, payloadType: offer.PayloadType, send: send,
		microphone: newMicrophone(offer.LevelID, s.limits),
	}
}

// setPeer completes a Conn once its offer has been answered.
func (c *Conn) setPeer(p peer, answer rtc.Audio) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.peer, c.ears = p, newEars(answer.Streams())
}

// Open reports whether audio can pass.
func (c *Conn) Open() bool { return c.open.Load() }

// Close ends the connection without telling the client. It does not block, and the Conn sends no message after it.
func (c *Conn) Close() {
	c.end(nil)
	c.peer.Close()
}

// end marks the connection as ended, and tells the client the reason, if there is one.
func (c *Conn) end(reason *wire.Problem) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.ended {
		return
	}
	if reason != nil {
		c.sendControl(wire.TypeHangUp, reason)
	}
	c.ended = true
	c.open.Store(false)
	c.server.connections.Add(-1)
}

// sendControl sends a control message. The caller must hold mu.
func (c *Conn) sendControl(kind string, body any) {
	if !c.ended {
		c.send(wire.Control(kind, 0, body))
	}
}

// Speaking implements earshot.Voice.
func (c *Conn) Speaking() bool { return c.speaksAt(c.server.now()) }

func (c *Conn) speaksAt(now time.Duration) bool { return now < time.Duration(c.speakingUntil.Load()) }

// handler is a Conn as an rtc.Handler.
type handler struct{ *Conn }

func (h handler) Opened() {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.open.Store(!h.ended)
}

func (h handler) Received(packet []byte) { h.receive(packet) }

func (h handler) Closed(err error) {
	switch {
	case err == nil || errors.Is(err, rtc.ErrClosed):
		h.end(nil)
	case errors.Is(err, rtc.ErrHandshakeTimeout):
		h.end(&wire.Problem{Code: wire.VoiceUnreachable, Message: "no UDP got through to the server's voice port"})
	default:
		h.end(&wire.Problem{Code: wire.VoiceUnreachable, Message: "the voice connection failed: " + err.Error()})
	}
}
