package sctp

import (
	"encoding/binary"
	"time"
)

const (
	// ackDelay is how long a SACK waits for a message to ride with. With the period of Poll it stays
	// under the shortest retransmission timeout of any peer (Chromium's, 400 ms).
	ackDelay = 100 * time.Millisecond
	// A SACK goes at once for this much, so that a burst does not fill the peer's first congestion window.
	urgentBytes  = 3000
	urgentChunks = 16
)

// receiver acknowledges the newest TSN as if everything before it had arrived. Nothing lost is wanted
// again, so a peer that never hears of a gap has nothing to retransmit, to abandon or to slow down for.
type receiver struct {
	newest uint32
	seen   uint64 // bit i: TSN newest-i has arrived

	owedChunks, owedBytes int // since the last SACK
	owedSince             time.Duration
}

func newReceiver(firstTSN uint32) receiver {
	return receiver{newest: firstTSN - 1, seen: ^uint64(0)}
}

func (in *receiver) data(flags uint8, value []byte, now time.Duration, r *Result) error {
	if len(value) <= dataHeaderSize {
		return ErrMalformed
	}
	tsn := binary.BigEndian.Uint32(value)
	in.advance(tsn, len(value), now)
	bit := uint64(1) << (in.newest - tsn) // 0 if it is too old to tell from a duplicate
	if bit&^in.seen == 0 {
		return nil
	}
	in.seen |= bit

	switch {
	case flags&flagWhole == flagFirst:
		r.Fragmented++
	case flags&flagWhole != flagWhole:
	case binary.BigEndian.Uint16(value[4:]) != 0 || binary.BigEndian.Uint32(value[8:]) != ppidBinary:
		r.Foreign++
	default:
		r.Messages = append(r.Messages, value[dataHeaderSize:])
	}
	return nil
}

// forward handles FORWARD-TSN, which a peer sends when its last messages were lost.
func (in *receiver) forward(value []byte, now time.Duration) error {
	if len(value) < 4 {
		return ErrMalformed
	}
	in.advance(binary.BigEndian.Uint32(value), 0, now)
	return nil
}

// advance owes a SACK even for an old TSN, which may mean that the last SACK was lost.
func (in *receiver) advance(tsn uint32, size int, now time.Duration) {
	if after(tsn, in.newest) {
		in.seen <<= tsn - in.newest
		in.newest = tsn
	}
	if in.owedChunks == 0 {
		in.owedSince = now
	}
	in.owedChunks++
	in.owedBytes += size
}

func (in *receiver) urgent() bool {
	return in.owedBytes >= urgentBytes || in.owedChunks >= urgentChunks
}

func (in *receiver) overdue(now time.Duration) bool {
	return in.owedChunks > 0 && now-in.owedSince >= ackDelay
}

// appendSack appends a SACK if one is owed.
func (in *receiver) appendSack(b []byte) []byte {
	if in.owedChunks == 0 {
		return b
	}
	in.owedChunks, in.owedBytes = 0, 0
	return appendChunk(b, chunkSack, nil, in.newest, receiveWindow, 0)
}
