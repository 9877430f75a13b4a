package transport

import (
	"crypto/tls"
	"net"
	"sync"
	"sync/atomic"
)

// socket is the connection as gorilla sees it. After the upgrade its Write only gathers frames, so that
// many go out in one system call, and so that gorilla never blocks.
type socket struct {
	net.Conn
	hub   *hub
	raw   rawSocket
	heard atomic.Int64 // when bytes last arrived, by hub.now

	mu        sync.Mutex
	buffering bool
	pending   *buffer
}

func (s *socket) attach(conn net.Conn) {
	s.Conn = conn
	s.raw.attach(conn)
	if tcp, ok := s.beneathTLS().(*net.TCPConn); ok {
		limitUnsent(tcp)
	}
}

func (s *socket) beneathTLS() net.Conn {
	if conn, ok := s.Conn.(*tls.Conn); ok {
		return conn.NetConn()
	}
	return s.Conn
}

// drop closes at once, where closing a TLS connection could wait to write an alert.
func (s *socket) drop() { _ = s.beneathTLS().Close() }

func (s *socket) startBuffering() {
	s.heard.Store(int64(s.hub.now()))
	s.mu.Lock()
	defer s.mu.Unlock()
	s.buffering = true
}

func (s *socket) Read(p []byte) (int, error) {
	n, err := s.Conn.Read(p)
	s.heard.Store(int64(s.hub.now()))
	s.hub.stats.socketBytesIn.Add(uint64(n)) //nolint:gosec // a count is not negative
	return n, err
}

func (s *socket) Write(p []byte) (int, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if !s.buffering {
		return s.Conn.Write(p)
	}
	if s.pending == nil {
		s.pending = s.hub.getBuffer()
	}
	s.pending.b = append(s.pending.b, p...)
	return len(p), nil
}

func (s *socket) hasPending() bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.pending != nil
}

func (s *socket) takePending() *buffer {
	s.mu.Lock()
	defer s.mu.Unlock()
	buf := s.pending
	s.pending = nil
	if buf == nil {
		return s.hub.getBuffer()
	}
	return buf
}

// tryWrite returns how much of p the kernel took without waiting. Errors are left for waitWrite to meet.
func (s *socket) tryWrite(p []byte) int {
	n := s.raw.tryWrite(p)
	s.hub.stats.socketBytesOut.Add(uint64(n)) //nolint:gosec // a count is not negative
	return n
}

func (s *socket) waitWrite(p []byte) error {
	n, err := s.Conn.Write(p)
	s.hub.stats.socketBytesOut.Add(uint64(n)) //nolint:gosec // a count is not negative
	return err
}
