package node

import (
	"fmt"
	"unsafe"

	"github.com/canvassmc/canvass/internal/host"
	"github.com/canvassmc/canvass/internal/value"
)

// This file audits readers: the functions that may look at nodes and messages, but not
// change them. A reader is given private copies, which are checked afterwards.

// Inspect audits a reader on a state, which it leaves untouched. It is
// an error for ask to change what it is given, to depend on capacities or on the
// address of a pointer, or to answer differently when it is asked again so many times.
// The error calls it reader. Ask must not panic.
func (m *Machine) Inspect(reader string, locals []*Local, inFlight []*Envelope, times int, ask func(host.State) int) error {
	in := inspection{m: m, locals: locals, inFlight: inFlight}
	_, err := in.audit(reader, times, ask)
	return err
}

// InspectNode audits each guard and Bound.Node at l, as [Machine.Inspect] does. Look
// and the String methods that print l decide no verdict, so it only checks that they
// change nothing. A panic in any of these is not its to report.
func (m *Machine) InspectNode(l *Local, times int) error {
	if l.Pending || times == 0 && m.sealsNodes() {
		return nil
	}
	in := inspection{m: m, locals: []*Local{l}}
	for _, p := range m.predicates(l) {
		name := p.name()
		m.Asking(&name)
		answer, err := in.audit(name, times, func(s host.State) int { return p.answer(s.View().Nodes[0].Value) })
		m.Asking(nil)
		if answer == panicked {
			return nil // the search meets the panic too, and that is a violation
		}
		if err != nil {
			return err
		}
	}
	if m.sealsNodes() {
		return nil
	}
	if m.sys.Look != nil {
		if err := in.auditWrites("Look", func(n unsafe.Pointer) { m.sys.Look(l.ID(), n) }); err != nil {
			return err
		}
	}
	return in.auditWrites("a String or Error method", func(n unsafe.Pointer) { m.Fields(n) })
}

// sealsNodes reports whether a function that is passed a node cannot change it.
func (m *Machine) sealsNodes() bool { return m.selfContained() || m.nodes.Flat() && !m.sys.Live }

// A predicate is a guard or Bound.Node, at one node.
type predicate struct {
	name  func() string
	holds func(unsafe.Pointer) bool
}

// The answers of a predicate.
const (
	no = iota
	yes
	panicked
)

func (p predicate) answer(n unsafe.Pointer) (answer int) {
	defer func() {
		if recover() != nil {
			answer = panicked
		}
	}()
	if p.holds(n) {
		return yes
	}
	return no
}

// predicates returns those that are asked of l.
func (m *Machine) predicates(l *Local) []predicate {
	if l.Pending {
		return nil
	}
	var all []predicate
	for i, a := range m.sys.Actions {
		if a.When != nil && !l.Down {
			name := func() string { return m.guard(i, l.ID()) }
			all = append(all, predicate{name, func(n unsafe.Pointer) bool { return a.When(l.ID(), n) }})
		}
	}
	if m.sys.BoundNode != nil {
		name := func() string { return "Bound.Node at " + l.name() }
		all = append(all, predicate{name, m.sys.BoundNode})
	}
	return all
}

// An inspection audits readers on one state.
type inspection struct {
	m        *Machine
	locals   []*Local
	inFlight []*Envelope
	// samples holds a tight and a roomy copy of the state, once they are made. They
	// serve one reader after another, for as long as none changes them.
	samples [2]*sample
}

func (in *inspection) audit(reader string, times int, ask func(host.State) int) (int, error) {
	plain, err := in.sample(tight)
	if err != nil {
		return 0, err
	}
	answer := ask(plain.state)
	if err := plain.unchangedBy(reader); err != nil {
		return answer, err
	}
	q := question{in, reader, ask, answer}
	if err := q.repeat(times); err != nil {
		return answer, err
	}
	if err := q.varyCapacity(); err != nil {
		return answer, err
	}
	return answer, q.varyPointers()
}

func (in *inspection) auditWrites(reader string, read func(unsafe.Pointer)) error {
	plain, err := in.sample(tight)
	if err != nil {
		return err
	}
	readWithoutPanic(read, plain.state.View().Nodes[0].Value)
	return plain.unchangedBy(reader)
}

func readWithoutPanic(read func(unsafe.Pointer), n unsafe.Pointer) {
	defer func() { _ = recover() }()
	read(n)
}

func (in *inspection) sample(how copying) (*sample, error) {
	var err error
	if in.samples[how] == nil {
		in.samples[how], err = in.newSample(nil, func(c, l *Local) error { return in.m.copy(c, l, how) })
	}
	return in.samples[how], err
}

// A question is a reader, with its answer on the tight sample.
type question struct {
	*inspection
	reader string
	ask    func(host.State) int
	answer int
}

func (q *question) repeat(times int) error {
	if times == 0 {
		return nil
	}
	plain := q.samples[tight]
	for range times {
		if q.ask(plain.state) != q.answer {
			return fmt.Errorf("%s is not deterministic: the same state gave two answers. The likely cause is a variable "+
				"outside the nodes, such as one of a closure; others are ranging over a map, random numbers and the clock", q.reader)
		}
	}
	return plain.unchangedBy(q.reader)
}

func (q *question) varyCapacity() error {
	if q.m.nodes.Flat() || q.m.sys.Live {
		return nil
	}
	spacious, err := q.sample(roomy)
	if err != nil {
		return err
	}
	answer := q.ask(spacious.state)
	if err := spacious.unchangedBy(q.reader); err != nil || answer == q.answer {
		return err
	}
	if err := q.repeat(sureRepeats); err != nil {
		return err
	}
	return fmt.Errorf("%s depends on the spare capacity of a slice in %s, %s", q.reader, q.findSlice(), capacityAdvice)
}

// findSlice names the field whose spare capacity changes the answer.
func (q *question) findSlice() string {
	for _, suspect := range q.locals {
		path := q.m.findSlice(suspect, func(widen func(*Local) error) bool {
			s, err := q.newSample(nil, func(c, l *Local) error {
				if l == suspect {
					return widen(c)
				}
				return q.m.copy(c, l, tight)
			})
			return err == nil && q.ask(s.state) != q.answer
		})
		if path != "" {
			return part(path, suspect.name())
		}
	}
	return "a node"
}

func (q *question) varyPointers() error {
	if !q.m.family.copiesPointers {
		return nil
	}
	q.m.watchInit()
	for _, swap := range q.m.family.codec.Swaps() {
		withDecoys, err := q.askWith(swap)
		if err != nil {
			return err
		}
		if !swap.UseOriginals() {
			continue
		}
		withOriginals, err := q.askWith(swap)
		if err != nil {
			return err
		}
		if withOriginals == withDecoys {
			continue
		}
		if err := q.repeat(sureRepeats); err != nil {
			return err
		}
		return fmt.Errorf("%s depends on comparing with a pointer that is made once, which %s holds. %s", q.reader, places(swap.Paths()), pointerAdvice)
	}
	return nil
}

func (q *question) askWith(swap *value.Swap) (int, error) {
	s, err := q.newSample(swap, func(c, l *Local) error { return q.m.copy(c, l, tight) })
	if err != nil {
		return 0, err
	}
	return q.ask(s.state), nil
}
