package transport

import (
	"crypto/tls"
	"net"
)

// socket is the connection as gorilla sees it. gorilla does the upgrade and the reading; every write
// after the upgrade goes through the connection's queue.
type socket struct {
	net.Conn
	raw   rawSocket
	owner *Conn // nil during the upgrade
	// refusal is the close frame with which gorilla answered a protocol error. Only the reader uses it.
	refusal []byte
}

func (s *socket) attach(conn net.Conn) {
	s.Conn = conn
	// Anything but a plain TCP connection, TLS for one, must see the bytes.
	if tcp, ok := conn.(*net.TCPConn); ok {
		s.raw.attach(tcp)
	}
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

func (s *socket) Read(p []byte) (int, error) {
	n, err := s.raw.read(s.Conn, p)
	if s.owner != nil {
		s.owner.noteRead(n)
	}
	return n, err
}

func (s *socket) Write(p []byte) (int, error) {
	if s.owner == nil {
		return s.Conn.Write(p)
	}
	s.refusal = append(s.refusal, p...)
	return len(p), nil
}

// tryWrite returns how much of p the kernel took without waiting. Errors are left for waitWrite to meet.
func (s *socket) tryWrite(p []byte) int {
	n := s.raw.tryWrite(p)
	s.owner.hub.stats.socketBytesOut.Add(uint64(n))
	return n
}

func (s *socket) waitWrite(p []byte) error {
	n, err := s.Conn.Write(p)
	s.owner.hub.stats.socketBytesOut.Add(uint64(n))
	return err
}
