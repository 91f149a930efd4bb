//go:build unix

package tcp

import (
	"net"
	"syscall"
)

// writeAtOnce writes as many bytes as a socket takes without waiting, and returns how many. After an error, that is none.
func writeAtOnce(conn *net.TCPConn, p []byte) (written int) {
	raw, err := conn.SyscallConn()
	if err != nil {
		return 0
	}
	_ = raw.Control(func(fd uintptr) { written, _ = syscall.Write(int(fd), p) })
	return max(written, 0)
}
