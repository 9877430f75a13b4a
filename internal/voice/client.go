package voice

import (
	"context"
	"errors"
	"math/rand/v2"
	"slices"
	"strconv"
	"time"

	"github.com/pion/rtp"
	"github.com/rs/zerolog"

	"github.com/vicinity-runtime/vicinity/internal/rtc"
	"github.com/vicinity-runtime/vicinity/internal/rtc/pionrtc"
)

// Dialer makes the client's end of voice connections, for the doctor and for tests.
type Dialer struct{ dialer *pionrtc.Dialer }

// NewDialer returns a Dialer, which must be closed.
func NewDialer(handshakeTimeout time.Duration) (*Dialer, error) {
	d, err := pionrtc.NewDialer(rtc.DialOptions{HandshakeTimeout: handshakeTimeout, Log: zerolog.Nop(), Stats: new(rtc.Stats)})
	if err != nil {
		return nil, err
	}
	return &Dialer{d}, nil
}

// Close ends every connection, and waits for their goroutines.
func (d *Dialer) Close() error { return d.dialer.Close() }

// DialOptions describes one connection.
type DialOptions struct {
	Slots int
	// Exchange trades an offer for an answer.
	Exchange func(offer string) (rtc.Audio, error)
	// Heard, if set, is given each packet, valid only during the call.
	Heard func(slot int, packet *rtp.Packet)
}

// Client is the client's end of a voice connection.
type Client struct {
	peer   *pionrtc.AudioPeer
	header rtp.Header
}

// The numbers that Chromium uses.
const (
	opusPayloadType = 111
	levelID         = 1
)

// Dial returns once audio can pass.
func (d *Dialer) Dial(ctx context.Context, o DialOptions) (*Client, error) {
	c := &Client{header: rtp.Header{Version: 2, PayloadType: opusPayloadType, SSRC: rand.Uint32() | 1}}
	offer := rtc.Audio{PayloadType: opusPayloadType, LevelID: levelID, Tracks: []rtc.Track{{Mid: "0", SSRC: c.header.SSRC}}}
	for slot := range o.Slots {
		offer.Tracks = append(offer.Tracks, rtc.Track{Mid: strconv.Itoa(1 + slot)})
	}
	h := &clientHandler{heard: o.Heard, outcome: make(chan error, 2)}
	exchange := func(offer rtc.Audio) (rtc.Audio, error) {
		answer, err := o.Exchange(offer.SDP())
		h.slots = answer.Streams()
		return answer, err
	}
	var err error
	if c.peer, err = d.dialer.DialAudio(offer, exchange, h); err != nil {
		return nil, err
	}
	select {
	case err = <-h.outcome:
	case <-ctx.Done():
		err = ctx.Err()
	}
	if err != nil {
		c.Close()
		return nil, err
	}
	return c, nil
}

// Say sends the next 20 ms of sound, whose level is in decibels below full scale. It is for one goroutine at a time.
func (c *Client) Say(payload []byte, level uint8) {
	c.header.SequenceNumber++
	c.header.Timestamp += frameSamples
	_ = c.header.SetExtension(levelID, []byte{level}) // It fails only for another id or size.
	c.peer.Write(&c.header, payload)
}

// Close ends the connection. The server may miss that, so a client should also send wire.TypeHangUp.
func (c *Client) Close() { c.peer.Close() }

type clientHandler struct {
	heard   func(int, *rtp.Packet)
	slots   []uint32
	outcome chan error
	packet  rtp.Packet
}

func (h *clientHandler) Opened() { h.outcome <- nil }

func (h *clientHandler) Closed(err error) { h.outcome <- errors.Join(rtc.ErrClosed, err) }

func (h *clientHandler) Received(data []byte) {
	if h.heard != nil && h.packet.Unmarshal(data) == nil {
		h.heard(slices.Index(h.slots, h.packet.SSRC), &h.packet)
	}
}
