package cache

import (
	"cmp"
	"slices"
	"unsafe"

	"github.com/canvassmc/canvass/model"
)

type local[N, M any] struct {
	*model.Local[N, M]
	id     uint32
	within bool // the bound

	events []uint64          // in order: the kind, and the action or the letter
	known  []*reaction[N, M] // to each of those

	next  []*local[N, M]  // where its enabled transitions lead
	dead  []uint32        // the letters assumed to be dead here
	fates map[uint32]fate // of each letter asked about

	// Where keys are partial, what is kept to test them.
	twins        []*model.Local[N, M]
	joins, loops int
	worn         *model.Local[N, M]
}

// A reaction is the transitions of one local on one event.
type reaction[N, M any] struct {
	first, count uint32
	ignored      bool // however it chooses, it handles the event and does nothing
	deferred     bool // however it chooses, it defers the message
	used         bool
	event        model.Event[M]
	outcomes     []model.Outcome[N, M]
}

func (s *site[N, M]) intern(state *model.Local[N, M]) *local[N, M] {
	if id, ok := s.localIDs[string(state.Key())]; ok {
		return *s.locals.at(id)
	}
	within := s.sys.Bound.Node
	l := &local[N, M]{Local: state, id: uint32(s.locals.len), within: within == nil || within(state.Node())}
	s.states.add(state)
	s.localIDs[unsafe.String(&state.Key()[0], len(state.Key()))] = s.locals.add(l)
	return l
}

func (s *site[N, M]) react(l *local[N, M], e model.Event[M], letter uint32) *reaction[N, M] {
	key := uint64(e.Kind)<<32 | uint64(letter)
	if letter == None {
		key = uint64(e.Kind)<<32 | uint64(e.Action)
	}
	at, found := slices.BinarySearch(l.events, key)
	if found {
		return l.known[at]
	}
	s.Poll()
	outcomes, all := s.machine.Outcomes(l.Local, e)
	deferred := len(outcomes) == 0 && s.machine.Deferred()
	if err := s.machine.Verify(l.Local, e, outcomes, s.repeats(len(outcomes))); err != nil {
		s.report(err)
	}
	r := &reaction[N, M]{ignored: all, deferred: deferred, event: e}

	var transitions []Transition
	var steps []Step[M]
	for i := range outcomes {
		o := &outcomes[i]
		t := s.transition(l, e, letter, o)
		r.ignored = r.ignored && o.Err == nil && t.next == t.from && len(o.Sent) == 0
		transitions = append(transitions, s.variants(t, o.Sent)...)
		for len(steps) < len(transitions) {
			steps = append(steps, Step[M]{e, o.Choices(), o.Sent, o.Err})
		}
	}
	s.mu.Lock()
	r.first, r.count = s.transitions.add(transitions...), uint32(len(transitions))
	s.steps.add(steps...)
	s.mu.Unlock()

	l.events, l.known = slices.Insert(l.events, at, key), slices.Insert(l.known, at, r)
	if l.Partial() {
		r.outcomes = outcomes
		s.wear(l, r)
		for _, twin := range l.twins {
			s.twinned = append(s.twinned, comparison[N, M]{l, twin, r})
		}
	}
	s.compareTwins()
	return r
}

// repeats says how often to run a new event again, to see that it is
// deterministic. Ranging over a small map goes astray only one time in eight, so
// the first events are repeated a lot; all together cost a few milliseconds.
func (s *site[N, M]) repeats(outcomes int) int {
	times := int(1024 / (s.learned.Add(int64(outcomes)) + 7))
	if s.sys.Live {
		return times / 8 // twins test it further
	}
	return max(times, 1)
}

func (s *site[N, M]) transition(l *local[N, M], e model.Event[M], letter uint32, o *model.Outcome[N, M]) Transition {
	t := Transition{
		Node: s.index, from: l.id, next: l.id, handled: letter,
		consumes: s.sys.Network.Consumes(e.Kind), crash: e.Kind == model.Crash,
	}
	if !e.Kind.Fault() {
		t.Urgency |= Forced
	}
	if s.machine.Due(e) {
		t.Urgency |= Due
	}
	t.Flags = t.Urgency
	if o.Err != nil {
		t.Flags |= Failed
		return t
	}
	next := s.intern(o.Next)
	s.noteTwin(next, o.Next, next == l)
	t.next, o.Next = next.id, next.Local
	if len(o.Sent) > 1 {
		t.Flags |= Fanout
	}
	switch {
	case !next.within:
		t.Flags |= Pruned
	case t.crash:
		t.Flags |= Counted
	case next == l && !s.sys.Network.Consumes(model.Deliver) && !t.consumes:
		t.Flags = t.Flags&^t.Urgency | Resend
	}
	return t
}

// use notes that a reaction is enabled in some cell. The others were learned
// only to ask whether a letter is dead, and prove nothing about the system.
func (s *site[N, M]) use(l *local[N, M], r *reaction[N, M]) {
	if r.used {
		return
	}
	r.used = true
	for id := r.first; id < r.first+r.count; id++ {
		if t := s.Transition(id); t.Flags&(Pruned|Failed) == 0 {
			s.mu.Lock()
			s.used = append(s.used, id)
			s.mu.Unlock()
			s.link(l, *s.locals.at(t.next))
		}
	}
}

func (s *site[N, M]) report(err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.fault = cmp.Or(s.fault, err)
}
