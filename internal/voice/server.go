// Package voice forwards Opus between players, and neither decodes nor mixes it.
//
// A player's Conn has one track from its microphone, and a fixed number of slots to its ears. On each tick its room says whom
// it may hear (package earshot). A packet is forwarded on the goroutine that decrypted it, to each listener that has or can
// give its speaker a slot. No lock is held while a packet is written, so a tick never waits for the socket.
package voice

import (
	"cmp"
	"errors"
	"fmt"
	"net"
	"net/netip"
	"sync/atomic"
	"time"

	"github.com/rs/zerolog"

	"github.com/vicinity-runtime/vicinity/internal/bounds"
	"github.com/vicinity-runtime/vicinity/internal/rtc"
	"github.com/vicinity-runtime/vicinity/internal/rtc/pionrtc"
	"github.com/vicinity-runtime/vicinity/internal/wire"
	"github.com/vicinity-runtime/vicinity/room"
)

// Limits are keys under limits in the config file.
type Limits struct {
	// Connections counts those in their handshake too.
	Connections int `yaml:"voice_connections"`
	// Bitrate is the bits of Opus that one speaker may send in a second, and PacketRate the packets.
	Bitrate    int `yaml:"voice_bitrate"`
	PacketRate int `yaml:"voice_packet_rate"`
}

// DefaultLimits returns limits at twice what a browser sends.
func DefaultLimits() Limits { return Limits{Connections: 2000, Bitrate: 64_000, PacketRate: 100} }

// Validate returns a *room.ConfigError for the first impossible limit.
func (l Limits) Validate() error {
	return cmp.Or(
		bounds.Within(l.Connections, 1, 1_000_000, "voice_connections"),
		bounds.Within(l.Bitrate, 16_000, 1_000_000, "voice_bitrate"),
		bounds.Within(l.PacketRate, 60, 10_000, "voice_packet_rate"),
	)
}

// Options configures a Server. The caller sets every field but Public.
type Options struct {
	// Conn is the UDP socket, which the Server closes.
	Conn *net.UDPConn
	// Public is advertised instead of the local addresses. Port 0 stands for the bound port.
	Public           []netip.AddrPort
	Limits           Limits
	HandshakeTimeout time.Duration
	Log              zerolog.Logger
}

// udpBuffer holds a packet for each of a stage's thousands of listeners. The system may grant less.
const udpBuffer = 4 << 20

// Server serves every voice connection of a node, on one UDP port.
type Server struct {
	engine  *pionrtc.Engine
	address netip.AddrPort
	limits  Limits
	// now is the time since the server started.
	now func() time.Duration

	connections                       atomic.Int64
	received, silent, forwarded       atomic.Uint64
	overConnections                   atomic.Uint64
	overBitrate, overPackets, notOpus atomic.Uint64
	network                           rtc.Stats
}

// NewServer starts serving on o.Conn.
func NewServer(o Options) (*Server, error) {
	started := time.Now()
	s := &Server{address: rtc.LocalAddr(o.Conn), limits: o.Limits, now: func() time.Duration { return time.Since(started) }}
	log := o.Log.With().Str("port", "voice").Logger()
	if err := rtc.SizeBuffers(o.Conn, udpBuffer); err != nil {
		log.Debug().Err(err).Msg("the UDP buffers are small") // The game's port has warned of the same.
	}
	candidates, err := rtc.Candidates(s.address, o.Public)
	if err == nil {
		s.engine, err = pionrtc.NewEngine(rtc.Options{
			Conn: o.Conn, Candidates: candidates, HandshakeTimeout: o.HandshakeTimeout, Log: log, Stats: &s.network,
		})
	}
	if err != nil {
		return nil, errors.Join(fmt.Errorf("voice: %w", err), o.Conn.Close())
	}
	return s, nil
}

// Address is that of the UDP port.
func (s *Server) Address() netip.AddrPort { return s.address }

// Close ends every connection, and waits for their goroutines.
func (s *Server) Close() error { return s.engine.Close() }

// Answer starts a player's connection. send takes its control messages, and must not block. An error is a *room.Error.
func (s *Server) Answer(player, offer string, send func(message []byte)) (answer string, c *Conn, err error) {
	remote, err := rtc.ParseAudioOffer(offer)
	if err != nil {
		return "", nil, room.Errorf(wire.BadOffer, "%.200s", err)
	}
	if s.connections.Add(1) > int64(s.limits.Connections) {
		s.connections.Add(-1)
		s.overConnections.Add(1)
		return "", nil, room.Errorf(wire.VoiceFull, "the server has limits.voice_connections, %d", s.limits.Connections)
	}
	c = s.newConn(player, remote, send)
	local, peer, err := s.engine.AnswerAudio(remote, handler{c})
	if err != nil {
		s.connections.Add(-1)
		return "", nil, room.Errorf(wire.Shutdown, "%v", err)
	}
	c.setPeer(peer, local)
	// A variable bit rate swings about its average, so that must be well under the limit.
	local.Bitrate = s.limits.Bitrate / 2
	return local.SDP(), c, nil
}

// Stats are a Server's counters.
type Stats struct {
	Connections int
	// Received counts the packets from speakers, Silent those of them that held no speech, and Forwarded those to listeners.
	Received, Silent, Forwarded uint64
	// BytesIn and BytesOut are UDP payload.
	BytesIn, BytesOut uint64
	// Refusals and Drops are by cause.
	Refusals, Drops map[string]uint64
}

// Stats returns the counters as they are now.
func (s *Server) Stats() Stats {
	s.engine.CountOverflows()
	n := &s.network
	return Stats{
		Connections: int(s.connections.Load()),
		Received:    s.received.Load(), Silent: s.silent.Load(), Forwarded: s.forwarded.Load(),
		BytesIn: n.BytesIn.Load(), BytesOut: n.BytesOut.Load(),
		Refusals: map[string]uint64{
			"voice_connections": s.overConnections.Load(),
			"voice_bitrate":     s.overBitrate.Load(),
			"voice_packet_rate": s.overPackets.Load(),
			"webrtc_failed":     n.HandshakeFailures.Load(),
		},
		Drops: map[string]uint64{
			"congested": n.DropCongested.Load(),
			"invalid":   n.DropInvalid.Load() + s.notOpus.Load(),
			"not_open":  n.DropNotOpen.Load(),
			"overflow":  n.DropOverflow.Load(),
			"overrun":   n.DropOverrun.Load(),
			"unknown":   n.DropUnknown.Load(),
			"unproven":  n.DropUnproven.Load(),
		},
	}
}
