package node

import (
	"errors"
	"fmt"
	"slices"
	"sync"

	"github.com/canvassmc/canvass/internal/host"
	"github.com/canvassmc/canvass/internal/value"
	"github.com/canvassmc/canvass/model"
)

// This file is about the errors that nodes and messages hold. One that is a pointer
// is never copied, so that errors.Is works. An error that is made once, as io.EOF is,
// must have a key of its own, but those that a handler makes afresh are known by
// their contents alone. To tell which is which, a step that turns up a new error is
// run a second time: the same address twice is made once.

func sentErrors(codec *value.Codec, pointers []value.Pointer, shape value.Shape) *[]host.SentError {
	if len(pointers) == 0 {
		return nil
	}
	sent := make([]host.SentError, len(pointers))
	for i, p := range pointers {
		sent[i].Pointer = p
		if shape.MutableError {
			sent[i].Contents = codec.Contents(p)
		}
	}
	return &sent
}

// errors returns those in the message. The envelope may be nil.
func (e *Envelope) errors() []host.SentError {
	if e == nil || e.Errors == nil {
		return nil
	}
	return *e.Errors
}

// holds reports whether the message has that error in it.
func (e *Envelope) holds(p value.Pointer) bool {
	return slices.ContainsFunc(e.errors(), func(s host.SentError) bool { return s.Pointer == p })
}

var errChangedError = errors.New("an error in a message is not copied, so neither the sender nor the receiver may change it")

// checkErrors returns an error if one in the message has changed since it was sent.
func (m *Machine) checkErrors(e *Envelope) error {
	if !e.Shape.MutableError {
		return nil
	}
	for _, s := range e.errors() {
		if m.family.codec.Contents(s.Pointer) != s.Contents {
			path, _ := m.messages.Diff(m.payload(e), []byte(e.Key))
			return fmt.Errorf("%s has changed since it was sent: %w", part(path, m.message(e)), errChangedError)
		}
	}
	return nil
}

// settleErrors ranks the errors that the step just handled has turned up, if they
// are made once, and brings m.key and the keys of what it sent up to date. The
// inherited errors are those that the node held before.
func (m *Machine) settleErrors(l, origin *Local, e *Event, inherited []value.Pointer) error {
	for _, sent := range m.call.sent {
		if err := m.checkErrors(sent); err != nil {
			return err
		}
	}
	unknown := slices.DeleteFunc(m.resultingErrors(l), func(p value.Pointer) bool {
		return slices.Contains(inherited, p) || e.Envelope.holds(p) || m.family.codec.Ranked(p)
	})
	// A run in place has no copy of the node to start again from, and its whole
	// history is too much to repeat at every step.
	cheapToRepeat := origin != nil || e.Kind == model.Start
	if len(unknown) > 0 && !m.family.deployed && (cheapToRepeat || !m.family.allUsuallyFresh(unknown)) {
		m.classify(unknown, m.errorsOfSecondRun(l, origin, e), l)
	}
	// The keys are made again even if nothing was unknown, because a fork may have
	// ranked one of these errors since they were first made.
	for _, sent := range m.call.sent {
		if sent.Errors == nil {
			continue
		}
		if err := m.call.setKey(sent); err != nil {
			return err
		}
	}
	if l.heldErrors() == nil {
		return nil
	}
	return m.encode(l)
}

// resultingErrors returns the errors in l and in what m has just sent, in a new slice.
func (m *Machine) resultingErrors(l *Local) []value.Pointer {
	all := slices.Clone(l.heldErrors())
	for _, sent := range m.call.sent {
		for _, s := range sent.errors() {
			all = append(all, s.Pointer)
		}
	}
	return all
}

// errorsOfSecondRun repeats the step just handled on the spare machine, and returns
// its resulting errors. If that fails it returns none, and other audits will say why.
func (m *Machine) errorsOfSecondRun(l, origin *Local, e *Event) []value.Pointer {
	if m.spare == nil {
		m.spare = m.Fork()
	}
	again := blank(l.ID())
	again.Value = m.sys.nodes.alloc()
	var err error
	switch {
	case origin != nil:
		err = m.spare.copy(again, origin, tight)
	case e.Kind != model.Start:
		err = m.spare.copy(again, l, rebuilt) // the step is not in its history yet
	}
	if err == nil {
		err = m.spare.handle(again, e, m.spare.Following(m.call.choices))
	}
	if err != nil || m.spare.encode(again) != nil {
		return nil
	}
	return m.spare.resultingErrors(again)
}

// classify ranks the unknown errors that a second run has met too.
func (m *Machine) classify(unknown, again []value.Pointer, l *Local) {
	for _, p := range unknown {
		switch {
		case !slices.Contains(again, p):
			m.family.freshErrors.add(m.family.codec.Contents(p))
		case !l.past.received(p):
			m.family.codec.RankError(p)
		}
	}
}

// received reports whether the error came in a message. Every rerun of the history
// then finds it at the same address, even if its sender made it afresh.
func (h *history) received(p value.Pointer) bool {
	for ; h != nil; h = h.before {
		if h.event.Envelope.holds(p) {
			return true
		}
	}
	return false
}

// freshErrors counts how often errors with the same contents have proved fresh.
type freshErrors struct {
	mu     sync.Mutex
	proofs map[string]int // by contents
}

const (
	// enoughProofs is more than one because an error that is made once may have the
	// contents of a fresh one, and should get the chance to turn up.
	enoughProofs = 64
	// maxFreshErrors limits the memory of a model that makes errors without end.
	maxFreshErrors = 1 << 14
)

func (f *freshErrors) add(contents string) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.proofs == nil || len(f.proofs) == maxFreshErrors {
		f.proofs = map[string]int{}
	}
	f.proofs[contents]++
}

func (f *freshErrors) proven(contents string) bool {
	f.mu.Lock()
	defer f.mu.Unlock()
	return f.proofs[contents] >= enoughProofs
}

// allUsuallyFresh reports whether the errors may be taken as fresh without a test.
func (f *family) allUsuallyFresh(pointers []value.Pointer) bool {
	for _, p := range pointers {
		if !f.freshErrors.proven(f.codec.Contents(p)) {
			return false
		}
	}
	return true
}
