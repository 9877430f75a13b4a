package transport

import (
	"net"

	"golang.org/x/sys/unix"
)

// limitUnsent makes a stalled connection refuse writes early, so that old datagrams are replaced instead
// of piling up in the kernel. It does not limit the bytes in flight, and so costs no throughput.
func limitUnsent(tcp *net.TCPConn) {
	if raw, err := tcp.SyscallConn(); err == nil {
		_ = raw.Control(func(fd uintptr) {
			_ = unix.SetsockoptInt(int(fd), unix.IPPROTO_TCP, unix.TCP_NOTSENT_LOWAT, 4<<10)
		})
	}
}
