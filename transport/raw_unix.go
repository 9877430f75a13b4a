//go:build unix

package transport

import (
	"net"
	"syscall"
)

// rawSocket writes to a plain TCP connection without waiting. One goroutine uses it at a time.
type rawSocket struct {
	conn syscall.RawConn // nil for TLS, or any other wrapper that must see the bytes
	// The callback is made once and works on these fields, so that a write allocates nothing.
	write   func(fd uintptr) bool
	data    []byte
	written int
}

func (r *rawSocket) attach(conn net.Conn) {
	if tcp, ok := conn.(*net.TCPConn); ok {
		r.conn, _ = tcp.SyscallConn()
	}
	r.write = func(fd uintptr) bool {
		r.written, _ = syscall.Write(int(fd), r.data)
		return true
	}
}

func (r *rawSocket) tryWrite(p []byte) int {
	if r.conn == nil {
		return 0
	}
	r.data, r.written = p, 0
	_ = r.conn.Write(r.write)
	r.data = nil
	return max(r.written, 0)
}
