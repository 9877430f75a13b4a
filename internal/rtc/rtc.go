// Package rtc declares what a WebRTC engine does for package transport, and holds what the engines share:
// session descriptions, candidate addresses, socket buffers, the bound on amplification, and counters.
//
// A peer is one negotiated data channel (stream 0, unordered, unreliable), set up by one offer and one
// answer with no trickle. The answering side is ICE-lite on one UDP port.
package rtc

import (
	"errors"
	"net"
	"net/netip"
	"runtime"
	"time"

	"github.com/rs/zerolog"
)

const (
	// Label is the label of the negotiated channel.
	Label = "vicinity"
	// MaxDatagram is the largest message sent or delivered. It fits one UDP packet on any IPv6 path.
	MaxDatagram = 1100
)

// DefaultEngine names a server's engine if none is chosen. The lean one is tested only on Linux.
func DefaultEngine() string {
	if runtime.GOOS == "linux" {
		return "lean"
	}
	return "pion"
}

// Errors that engines return or pass to Handler.Closed, possibly wrapped.
var (
	ErrClosed           = errors.New("webrtc is closed")
	ErrBusy             = errors.New("too many unfinished webrtc handshakes")
	ErrHandshakeTimeout = errors.New("webrtc handshake timed out")
	ErrPeerClosed       = errors.New("the peer closed the data channel")
	ErrSilent           = errors.New("the peer has answered nothing for 30s")
)

// Options configures an Engine. The caller sets every field.
type Options struct {
	// Conn is bound by the caller, perhaps dual-stack, with its buffers sized. The engine closes it.
	Conn *net.UDPConn
	// Candidates are what answers advertise, best first. They need not be local addresses.
	Candidates []netip.AddrPort
	// MaxPending bounds the peers that are answered but not yet open; past it Answer returns ErrBusy.
	MaxPending int
	// HandshakeTimeout bounds the time from Answer to Opened.
	HandshakeTimeout time.Duration
	Log              zerolog.Logger
	Stats            *Stats
}

// DialOptions configures a Dialer. The caller sets every field.
type DialOptions struct {
	// HandshakeTimeout bounds the time from Offer to Opened.
	HandshakeTimeout time.Duration
	Log              zerolog.Logger
	Stats            *Stats
}

// Handler receives one peer's events, one call at a time, on the engine's goroutines and never from
// inside a method of Peer or a call of Answer, Offer, Accept or Send. No method may block; any may call
// Send or Peer.Close, so the engine holds no lock that those need.
type Handler interface {
	// Opened is called at most once, before any Received.
	Opened()
	// Received is given a message of 1 to MaxDatagram bytes, valid only during the call.
	Received(p []byte)
	// Closed is called exactly once and last for each peer that Answer or Offer returned, opened or not.
	// err is nil after Peer.Close.
	Closed(err error)
}

// Peer is one data channel.
type Peer interface {
	// Close never blocks and may be called more than once.
	Close()
}

// Outgoing is one message for one peer of the same engine.
type Outgoing struct {
	Peer Peer
	Data []byte
}

// Sender is the part that both roles share.
type Sender interface {
	// Send never waits for a peer: what cannot go is dropped and counted. It may wait for room in the
	// server's socket. It is safe from several goroutines, and neither keeps nor changes the batch.
	Send(batch []Outgoing)
	// Close closes every peer and waits for the engine's goroutines.
	Close() error
}

// Engine is the server role.
type Engine interface {
	Sender
	// Answer checks the offer with ParseOffer and starts a peer.
	Answer(offer string, h Handler) (answer string, p Peer, err error)
	// CountOverflows brings Stats.DropOverflow up to date.
	CountOverflows()
}

// Dialer is the client role, for any number of peers. A server tells peers apart by their address, so
// each needs a UDP port of its own.
type Dialer interface {
	Sender
	Offer(h Handler) (offer string, p Peer, err error)
	// Accept starts the handshake and does not wait for it.
	Accept(p Peer, answer string) error
}
