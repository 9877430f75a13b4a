package voice

import (
	"math"
	"time"

	"github.com/pion/rtp"
)

const (
	// samplesPerMillisecond is the RTP clock of Opus (RFC 7587 section 4.1).
	samplesPerMillisecond = 48
	// frameSamples is the usual 20 ms.
	frameSamples = 20 * samplesPerMillisecond
	// maxLoss is the longest run of missing packets that a listener is shown as loss. A longer one is a pause.
	maxLoss = 10
	// reorderWindow is how many sequence numbers a packet may be late by.
	reorderWindow = 64
)

// stream makes one RTP stream of the packets of one speaker after another.
//
// Within a talkspurt, which is unbroken speech, it keeps the gaps and the order of what arrives, so that the listener can conceal losses.
// Between two, the sequence goes on by one and the timestamp by the time that has passed, as after a silence (RFC 3551 section 4.1).
// Whatever a speaker sends, no sequence number is used twice: that would reuse a nonce of the listener's encryption.
type stream struct {
	ssrc uint32
	// sequence, timestamp and sentAt are those of the newest packet sent.
	sequence  uint16
	timestamp uint32
	sentAt    time.Duration
	// Bit n of used is set if the number sequence − n may not be sent again.
	used uint64

	// During a talkspurt, the offsets are added to the speaker's numbers.
	inTalkspurt     bool
	sequenceOffset  uint16
	timestampOffset uint32
}

func (s *stream) changeSpeaker() { s.inTalkspurt = false }

// restamp gives a packet its place in the stream, or reports that it has none.
func (s *stream) restamp(in, out *rtp.Header, now time.Duration) bool {
	ahead := int(int16(in.SequenceNumber + s.sequenceOffset - s.sequence))
	begins := !s.inTalkspurt || ahead > maxLoss+1 || now-s.sentAt > hangover
	if begins {
		pause := max(uint32((now-s.sentAt).Milliseconds())*samplesPerMillisecond, frameSamples)
		s.sequenceOffset = s.sequence + 1 - in.SequenceNumber
		s.timestampOffset = s.timestamp + pause - pause%frameSamples - in.Timestamp
		s.inTalkspurt, s.used, ahead = true, math.MaxUint64, 1
	}
	out.Version, out.SSRC, out.Marker = 2, s.ssrc, begins || in.Marker
	out.SequenceNumber, out.Timestamp = in.SequenceNumber+s.sequenceOffset, in.Timestamp+s.timestampOffset

	if ahead > 0 {
		s.sequence, s.timestamp, s.sentAt = out.SequenceNumber, out.Timestamp, now
		s.used = s.used<<ahead | 1
		return true
	}
	late := -ahead
	if late >= reorderWindow || s.used&(1<<late) != 0 {
		return false
	}
	s.used |= 1 << late
	return true
}
