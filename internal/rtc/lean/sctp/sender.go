package sctp

import "encoding/binary"

// maxUnsettled is how many TSNs may be neither acknowledged nor skipped. After an outage, a peer ignores
// DATA that is too far past its last TSN, and might then never report the gap.
const maxUnsettled = 256

// sender abandons each message as it sends it. It says so only when the peer reports a gap, because
// peers answer a needless FORWARD-TSN with a SACK in a packet of its own.
type sender struct {
	next    uint32
	settled uint32 // the newest TSN that was acknowledged with all before it, or skipped
	gap     bool
}

func newSender(firstTSN uint32) sender {
	return sender{next: firstTSN, settled: firstTSN - 1}
}

func (s *sender) sack(value []byte) error {
	if len(value) < sackFixedSize {
		return ErrMalformed
	}
	cumulative, gaps := binary.BigEndian.Uint32(value), int(binary.BigEndian.Uint16(value[8:]))
	if len(value) < sackFixedSize+4*gaps || after(cumulative, s.next-1) {
		return ErrMalformed
	}
	// A gap is news only if the peer has had a TSN from after the last skip. Otherwise that skip is
	// still on its way.
	if gaps > 0 {
		newest := cumulative + uint32(binary.BigEndian.Uint16(value[sackFixedSize+4*gaps-2:]))
		s.gap = s.gap || after(newest, s.settled)
	}
	if after(cumulative, s.settled) {
		s.settled = cumulative
	}
	return nil
}

// appendForward appends a FORWARD-TSN if the peer needs one.
func (s *sender) appendForward(b []byte) []byte {
	if !s.gap && s.next-s.settled <= maxUnsettled {
		return b
	}
	return s.appendSkip(b)
}

// appendSkip tells the peer to wait for nothing sent so far. Unordered messages need no stream list.
func (s *sender) appendSkip(b []byte) []byte {
	s.gap, s.settled = false, s.next-1
	return appendChunk(b, chunkForwardTSN, nil, s.settled)
}

func (s *sender) appendData(b, message []byte) []byte {
	s.next++
	return appendItem(b, chunkData<<8|flagWhole|flagUnordered, message, s.next-1, 0, ppidBinary)
}
