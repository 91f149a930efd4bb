package tcp

import (
	"net"
	"sync"
	"sync/atomic"
)

// A spool is a connection whose Write never waits. What the socket has no room for is kept, and a
// goroutine writes that. If that fails, it closes the connection.
type spool struct {
	*net.TCPConn
	unwritten atomic.Int64 // bytes, in the backlog or in the goroutine's hands
	draining  sync.WaitGroup

	mu      sync.Mutex
	backlog []byte
}

// waiting returns how many bytes the socket has still to take. The spool may be nil.
func (s *spool) waiting() int {
	if s == nil {
		return 0
	}
	return int(s.unwritten.Load())
}

func (s *spool) Write(p []byte) (int, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	rest, isDrained := p, s.waiting() == 0
	if isDrained {
		rest = p[writeAtOnce(s.TCPConn, p):]
	}
	s.backlog = append(s.backlog, rest...)
	s.unwritten.Add(int64(len(rest)))
	if isDrained && len(rest) > 0 {
		s.draining.Go(s.drain)
	}
	return len(p), nil
}

func (s *spool) drain() {
	for piece := s.next(nil); len(piece) > 0; piece = s.next(piece) {
		if _, err := s.TCPConn.Write(piece); err != nil {
			_ = s.Close() // it may be closed already
		}
	}
}

// next counts a piece as written, and takes the backlog as the next.
func (s *spool) next(written []byte) (piece []byte) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.unwritten.Add(-int64(len(written)))
	piece = s.backlog
	s.backlog = nil
	return piece
}
