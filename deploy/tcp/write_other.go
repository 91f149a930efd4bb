//go:build !unix

package tcp

import "net"

// writeAtOnce writes nothing, since a write may wait here.
func writeAtOnce(*net.TCPConn, []byte) int { return 0 }
