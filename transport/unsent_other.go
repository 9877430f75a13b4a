//go:build !linux

package transport

import "net"

// limitUnsent makes a stalled connection refuse writes early, so that old datagrams are replaced instead
// of piling up in the kernel. Only Linux can limit the unsent bytes alone; here the whole buffer is small.
func limitUnsent(tcp *net.TCPConn) { _ = tcp.SetWriteBuffer(64 << 10) }
