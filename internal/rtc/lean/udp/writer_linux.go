//go:build !portable

package udp

import (
	"math/rand/v2"
	"time"

	"golang.org/x/sys/unix"
)

// retryPause is the time between tries on a full socket. A gigabit link empties the smallest usual buffer
// in about twice that.
const retryPause = time.Millisecond

// Writer sends each run of packets for one socket with one sendmmsg. The zero value is ready, for one
// goroutine at a time.
type Writer struct {
	batch  *batch
	socket *Socket
	queued int
	tally  Tally
}

// Queue sends a packet by the next Flush, and keeps it until then.
func (w *Writer) Queue(s *Socket, to Path, packet []byte) {
	if s.connected.Load() {
		if n := s.transfer(unix.SYS_SENDTO, packet); n > 0 {
			w.tally.Packets++
			w.tally.Bytes += uint64(n)
		} else {
			w.tally.Dropped++
		}
		return
	}
	if w.batch == nil {
		w.batch = new(batch)
	}
	if s != w.socket || w.queued == BatchSize {
		w.Drain(0)
		w.socket = s
	}
	w.batch.prepare(w.queued, packet)
	w.batch.address(w.queued, to)
	w.queued++
}

// Flush sends what is queued without waiting for room, and counts the packets since the last Flush.
func (w *Writer) Flush() Tally {
	w.Drain(0)
	t := w.tally
	w.tally, w.socket = Tally{}, nil
	return t
}

// Drain sends what is queued. If the socket is full it waits, for at most maxWait, and then drops a random
// choice of the packets, so that no place in the order is worse than another.
func (w *Writer) Drain(maxWait time.Duration) {
	next := w.sendFrom(0)
	if next < w.queued {
		rest := w.batch.headers[next:w.queued]
		rand.Shuffle(len(rest), func(i, j int) { rest[i], rest[j] = rest[j], rest[i] })
		for next < w.queued && maxWait > 0 && !w.socket.stuck.Load() {
			time.Sleep(retryPause)
			maxWait -= retryPause
			next = w.sendFrom(next)
			if maxWait <= 0 && next == 0 {
				w.socket.stuck.Store(true)
			}
		}
		w.tally.Dropped += uint64(w.queued - next)
	}
	w.queued = 0
}

// sendFrom sends the queued packets from an index on, and returns the index of the first that found no room.
func (w *Writer) sendFrom(next int) int {
	for next < w.queued {
		n, errno := w.batch.call(unix.SYS_SENDMMSG, w.socket, next, w.queued)
		if errno == unix.EAGAIN {
			break
		}
		if n == 0 {
			// One unreachable address must not cost the others their packets.
			w.tally.Dropped++
			next++
			continue
		}
		for _, h := range w.batch.headers[next : next+n] {
			w.tally.Bytes += uint64(h.size)
		}
		w.tally.Packets += uint64(n)
		next += n
		if w.socket.stuck.Load() {
			w.socket.stuck.Store(false)
		}
	}
	return next
}
