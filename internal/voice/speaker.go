package voice

import (
	"time"

	"github.com/pion/rtp"
	"golang.org/x/time/rate"
)

const (
	// silenceLevel is in decibels below full scale, as in RFC 6464. Speech is at about 20 to 40, and a quiet room, after the
	// browser's noise suppression, beyond 60.
	silenceLevel = 55
	// maxSilentPayload is the size of what Opus sends in place of silence.
	maxSilentPayload = 2
	// hangover is how long packets are still forwarded after speech. It keeps the soft ends of words, and the pauses between them.
	hangover = 500 * time.Millisecond
	// burstSeconds is how much of a rate may come at once, as after a stall.
	burstSeconds = 2
)

// microphone is the speaking half of a Conn. It holds packets to their limits, and tells speech from silence.
type microphone struct {
	levelID        uint8
	packets, bytes *rate.Limiter
	// The rest is memory that is reused for each packet.
	packet   rtp.Packet
	header   rtp.Header
	audience []*source
}

func newMicrophone(levelID uint8, l Limits) microphone {
	perSecond := func(n int) *rate.Limiter { return rate.NewLimiter(rate.Limit(n), burstSeconds*n) }
	return microphone{levelID: levelID, packets: perSecond(l.PacketRate), bytes: perSecond(l.Bitrate / 8)}
}

// hasSpeech goes by what the client says of the packet's level, since the server does not decode it.
func (m *microphone) hasSpeech() bool {
	if len(m.packet.Payload) <= maxSilentPayload {
		return false
	}
	var level rtp.AudioLevelExtension
	if extension := m.packet.GetExtension(m.levelID); extension == nil || level.Unmarshal(extension) != nil {
		return true
	}
	return level.Level < silenceLevel
}

// receive forwards a packet from the player, unless it is silence or over a limit.
func (c *Conn) receive(data []byte) {
	s, m := c.server, &c.microphone
	now := s.now()
	at := time.Time{}.Add(now)
	s.received.Add(1)
	switch {
	case !m.packets.AllowN(at, 1):
		s.overPackets.Add(1)
	case m.packet.Unmarshal(data) != nil || m.packet.PayloadType != c.payloadType || len(m.packet.Payload) == 0:
		s.notOpus.Add(1)
	case !m.bytes.AllowN(at, len(m.packet.Payload)):
		s.overBitrate.Add(1)
	case m.hasSpeech():
		c.speakingUntil.Store(int64(now + hangover))
		c.forward(now)
	case c.speaksAt(now):
		c.forward(now)
	default:
		s.silent.Add(1)
	}
}

// forward sends the microphone's current packet to each listener that has a slot for it. Nothing of its header goes along but its timing.
func (c *Conn) forward(now time.Duration) {
	m := &c.microphone
	c.mu.Lock()
	m.audience = append(m.audience[:0], c.audience...)
	c.mu.Unlock()

	var sent uint64
	for _, src := range m.audience {
		if src.listener.admit(src, &m.packet.Header, &m.header, now) {
			src.listener.peer.Write(&m.header, m.packet.Payload)
			sent++
		}
	}
	clear(m.audience)
	c.server.forwarded.Add(sent)
}
