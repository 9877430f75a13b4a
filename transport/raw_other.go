//go:build !unix

package transport

import "net"

// rawSocket has no write that cannot block on this system, so every write takes a goroutine.
type rawSocket struct{}

func (*rawSocket) attach(net.Conn)     {}
func (*rawSocket) tryWrite([]byte) int { return 0 }
