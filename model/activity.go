package model

import (
	"fmt"
	"sync"
	"sync/atomic"
)

// This file lets a search keep to its caps while users' code is running.

// An Abort is the value of a panic that stops a search. It passes through handlers,
// where any other panic is caught.
type Abort interface{ Abort() }

// SetPoll makes m and its forks call poll before each handler. It may panic with an
// [Abort]. No machine of the family may be running.
func (m *Machine[N, M]) SetPoll(poll func()) { m.family.poll = poll }

// An activity is what one machine is doing, for another goroutine to read.
type activity struct {
	guard  atomic.Int64 // the node and the action whose guard is running, or 0
	reader atomic.Pointer[string]
}

// A roster lists the machines of a family, each by a function that describes it.
type roster struct {
	mu       sync.Mutex
	machines []func() string
}

func (r *roster) join(describe func() string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.machines = append(r.machines, describe)
}

// Asking notes that a function, named in words, is about to be called on the goroutine
// of m, or with nil that it has returned.
func (m *Machine[N, M]) Asking(name *string) { m.activity.reader.Store(name) }

// Running names a function of the user's that m or one of its forks is now in, or
// returns "" if none is. Any goroutine may call it.
func (m *Machine[N, M]) Running() string {
	r := &m.family.roster
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, describe := range r.machines {
		if doing := describe(); doing != "" {
			return doing
		}
	}
	return ""
}

func (m *Machine[N, M]) describe() string {
	if e, running := m.ctx.handling(); running {
		return fmt.Sprintf("%s, when node %s,", m.handler(e), m.name(e, nil))
	}
	if guard := m.activity.guard.Load(); guard != 0 {
		return m.guard(int(uint32(guard)), ID(guard>>32))
	}
	if name := m.activity.reader.Load(); name != nil {
		return *name
	}
	return ""
}

// handling returns the event whose handler is running, if one is.
func (c *Context[M]) handling() (Event[M], bool) {
	if !c.mu.TryLock() {
		return Event[M]{}, false
	}
	defer c.mu.Unlock()
	return c.event, c.running
}
