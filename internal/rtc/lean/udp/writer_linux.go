//go:build !portable

package udp

import "golang.org/x/sys/unix"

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
	if s != w.socket || w.queued == batchSize {
		w.send()
		w.socket = s
	}
	w.batch.prepare(w.queued, packet)
	w.batch.address(w.queued, to)
	w.queued++
}

// Flush sends what is queued without waiting for room, and counts the packets since the last Flush.
func (w *Writer) Flush() Tally {
	w.send()
	t := w.tally
	w.tally, w.socket = Tally{}, nil
	return t
}

func (w *Writer) send() {
	for i := 0; i < w.queued; {
		n := w.batch.call(unix.SYS_SENDMMSG, w.socket, i, w.queued)
		for _, h := range w.batch.headers[i : i+n] {
			w.tally.Bytes += uint64(h.size)
		}
		w.tally.Packets += uint64(n)
		if n == 0 {
			// One unreachable address must not cost the others their packets.
			w.tally.Dropped++
			n = 1
		}
		i += n
	}
	w.queued = 0
}
