package transport

import (
	"syscall"
	"unsafe"
)

func sysRead(fd uintptr, p []byte) (int, error)  { return rawSyscall(syscall.SYS_READ, fd, p) }
func sysWrite(fd uintptr, p []byte) (int, error) { return rawSyscall(syscall.SYS_WRITE, fd, p) }

// rawSyscall does not tell the scheduler, which is safe because the socket never blocks. Telling it wakes
// the runtime's monitor thread each time that a mostly idle server gets a message.
func rawSyscall(trap, fd uintptr, p []byte) (int, error) {
	n, _, errno := syscall.RawSyscall(trap, fd, uintptr(unsafe.Pointer(unsafe.SliceData(p))), uintptr(len(p)))
	if errno != 0 {
		return 0, errno
	}
	return int(n), nil
}
