package room

import "slices"

// replay holds a seat's messages and replies until its client has acknowledged them.
type replay struct {
	entries []replayEntry
	// dropped counts the entries acknowledged before these; sent is how many of these the attachment has had.
	dropped uint64
	sent    int
	size    int
	caused  map[string]int // size by the id of the player who is the cause
	// skipping says that the client has been told that it is missing messages, and has had none of their kind since.
	skipping bool
	// overflowed stops all further entries, so that the client never gets some with a gap before them.
	overflowed bool
}

type replayEntry struct {
	op []byte // shared with other recipients
	// tick is when it was queued and, once it has been sent, that of its frame.
	tick  uint64
	cause string
}

// costOf counts the entry itself too, so that tiny messages are bounded as well.
func costOf(op []byte) int { return len(op) + 40 }

func (q *replay) add(op []byte, cause string, tick uint64) {
	q.entries = append(q.entries, replayEntry{op: op, tick: tick, cause: cause})
	q.size += costOf(op)
	if cause != "" {
		if q.caused == nil {
			q.caused = map[string]int{}
		}
		q.caused[cause] += costOf(op)
	}
}

func (q *replay) unsent() bool { return q.sent < len(q.entries) }

// heldUp reports whether a message of an earlier tick has yet to be sent.
func (q *replay) heldUp(tick uint64) bool { return q.unsent() && q.entries[q.sent].tick < tick }

// appendUnsent adds messages that were queued before a tick to the frame of another, until that has reached a size.
func (q *replay) appendUnsent(frame []byte, size int, queuedBefore, tick uint64) []byte {
	for ; q.unsent() && len(frame) < size && q.entries[q.sent].tick < queuedBefore; q.sent++ {
		q.entries[q.sent].tick = tick
		frame = append(frame, q.entries[q.sent].op...)
	}
	return frame
}

func (q *replay) ack(frame uint64) {
	n := 0
	for n < q.sent && q.entries[n].tick <= frame {
		n++
	}
	if n > 0 {
		q.drop(n)
		q.sent -= n
	}
}

// rewind starts a new attachment whose client has had so many entries. It reports whether that can be true.
func (q *replay) rewind(received uint64) bool {
	if received < q.dropped || received-q.dropped > uint64(len(q.entries)) {
		return false
	}
	q.drop(int(received - q.dropped))
	q.sent = 0
	return true
}

func (q *replay) drop(n int) {
	for _, e := range q.entries[:n] {
		q.size -= costOf(e.op)
		if e.cause != "" {
			q.caused[e.cause] -= costOf(e.op)
			if q.caused[e.cause] == 0 {
				delete(q.caused, e.cause)
			}
		}
	}
	q.entries = slices.Delete(q.entries, 0, n)
	q.dropped += uint64(n)
}
