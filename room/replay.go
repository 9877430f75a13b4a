package room

import "slices"

// replay holds a seat's messages and replies until its client has acknowledged them.
type replay struct {
	entries []replayEntry
	// dropped counts the entries acknowledged before these; sent is how many of these the attachment has had.
	dropped uint64
	sent    int
	size    int
	relayed map[*Player]int // size by sender
	// overflowed stops all further entries, so that the client never gets some with a gap before them.
	overflowed bool
}

type replayEntry struct {
	op     []byte // shared with other recipients
	tick   uint64 // of the frame that carried it
	sender *Player
}

// costOf counts the entry itself too, so that tiny messages are bounded as well.
func costOf(op []byte) int { return len(op) + 40 }

func (q *replay) add(op []byte, sender *Player) {
	q.entries = append(q.entries, replayEntry{op: op, sender: sender})
	if q.size += costOf(op); sender != nil {
		if q.relayed == nil {
			q.relayed = map[*Player]int{}
		}
		q.relayed[sender] += costOf(op)
	}
}

func (q *replay) unsent() bool { return q.sent < len(q.entries) }

// appendUnsent adds what the attachment has not had to the frame of a tick.
func (q *replay) appendUnsent(frame []byte, tick uint64) []byte {
	for ; q.unsent(); q.sent++ {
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
		if q.size -= costOf(e.op); e.sender != nil {
			if q.relayed[e.sender] -= costOf(e.op); q.relayed[e.sender] == 0 {
				delete(q.relayed, e.sender)
			}
		}
	}
	q.entries = slices.Delete(q.entries, 0, n)
	q.dropped += uint64(n)
}
