//go:build !unix

package transport

import "net"

// rawSocket has no write that cannot block on this system, so every write takes a goroutine.
type rawSocket struct{}

func (*rawSocket) attach(*net.TCPConn)                       {}
func (*rawSocket) read(conn net.Conn, p []byte) (int, error) { return conn.Read(p) }
func (*rawSocket) tryWrite([]byte) int                       { return 0 }
