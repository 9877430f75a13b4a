//go:build unix

package transport

import (
	"errors"
	"io"
	"net"
	"os"
	"syscall"
)

// rawSocket makes its own system calls on a plain TCP connection, so that a write can give up instead of
// waiting. One goroutine at a time reads, and one writes.
type rawSocket struct {
	conn    syscall.RawConn // nil if not attached
	in, out rawCall
}

// rawCall holds a callback's argument and results. The callback is made once, so a call allocates nothing.
type rawCall struct {
	do   func(fd uintptr) bool
	data []byte
	n    int
	err  error
}

func (r *rawSocket) attach(tcp *net.TCPConn) {
	r.conn, _ = tcp.SyscallConn()
	r.in.do = func(fd uintptr) bool {
		r.in.n, r.in.err = sysRead(fd, r.in.data)
		return r.in.err == nil || !errors.Is(r.in.err, syscall.EAGAIN)
	}
	r.out.do = func(fd uintptr) bool {
		r.out.n, r.out.err = sysWrite(fd, r.out.data)
		return true
	}
}

func (r *rawSocket) read(conn net.Conn, p []byte) (int, error) {
	if r.conn == nil || len(p) == 0 {
		return conn.Read(p)
	}
	r.in.data = p
	err := r.conn.Read(r.in.do)
	r.in.data = nil
	switch {
	case err != nil:
		return 0, err
	case r.in.err == nil && r.in.n == 0:
		return 0, io.EOF
	case r.in.err == nil:
		return r.in.n, nil
	case errors.Is(r.in.err, syscall.EINTR):
		return conn.Read(p)
	}
	return 0, os.NewSyscallError("read", r.in.err)
}

func (r *rawSocket) tryWrite(p []byte) int {
	if r.conn == nil {
		return 0
	}
	r.out.data = p
	err := r.conn.Write(r.out.do)
	r.out.data = nil
	if err != nil || r.out.err != nil {
		return 0
	}
	return r.out.n
}
