package node

import (
	"fmt"
	"sync"
	"sync/atomic"

	"github.com/canvassmc/canvass/model"
)

// This file lets a search keep to its caps while users' code is running.

// SetPoll makes m and its forks call poll before each handler, and fail with its error if
// it has one. Audits may take that for a fault of the handler, so once poll has failed, its
// error comes before any other. No machine of the family may be running.
func (m *Machine) SetPoll(poll func() error) { m.family.poll = poll }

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
func (m *Machine) Asking(name *string) { m.activity.reader.Store(name) }

// Running names a function of the user's that m or one of its forks is now in, or
// returns "" if none is. Any goroutine may call it.
func (m *Machine) Running() string {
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

func (m *Machine) describe() string {
	if e, running := m.call.handling(); running {
		return fmt.Sprintf("%s, when node %s,", m.handler(e), m.Name(e))
	}
	if guard := m.activity.guard.Load(); guard != 0 {
		return m.guard(int(uint32(guard)), model.ID(guard>>32))
	}
	if name := m.activity.reader.Load(); name != nil {
		return *name
	}
	return ""
}

// handling returns the event whose handler is running, if one is.
func (c *call) handling() (Event, bool) {
	if !c.mu.TryLock() {
		return Event{}, false
	}
	defer c.mu.Unlock()
	return c.event, c.running
}

// Stopped reports whether the poll fails, so that no handler can run.
func (m *Machine) Stopped() bool { return m.family.poll() != nil }
