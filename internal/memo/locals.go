package memo

import (
	"cmp"
	"errors"
	"slices"
	"unsafe"

	"github.com/canvassmc/canvass/internal/store"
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
	looped       []*model.Local[N, M] // twins that have been through one event many times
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
	s.Memory.Charge(localBytes + state.Bytes())
	s.inspect(state)
	within := s.sys.Bound.Node
	l := &local[N, M]{Local: state, id: uint32(s.locals.len), within: within == nil || within(state.Node())}
	s.states.add(state)
	s.localIDs[unsafe.String(&state.Key()[0], len(state.Key()))] = s.locals.add(l)
	return l
}

// inspect audits the guards and the bound at a new local, before they see the real one.
func (s *site[N, M]) inspect(state *model.Local[N, M]) {
	const thorough = 16 // the first so many locals of a node
	times := 0
	if s.locals.len < thorough {
		times = 8
	} else if s.sys.Live && s.locals.len%256 != 0 {
		return // each copy of a live node is a rebuild
	}
	if err := s.machine.InspectNode(state, times); err != nil {
		s.report(err)
	}
}

// outcomes runs a handler in each way to choose, within the caps of the search.
func (s *site[N, M]) outcomes(l *local[N, M], e model.Event[M]) (outcomes []model.Outcome[N, M], ways model.Ways) {
	s.Memory.Charge(reactionBytes)
	held := 0
	defer func() { s.Memory.Charge(-held) }()
	ways = s.machine.EachOutcome(l.Local, e, func(o model.Outcome[N, M]) bool {
		outcomes = append(outcomes, o)
		bytes := outcomeBytes + 24*len(o.Choices())
		for _, sent := range o.Sent {
			bytes += sendBytes + sent.Bytes()
		}
		if o.Err == nil {
			// Most of these are known already, and will be let go.
			held += localBytes + o.Next.Bytes()
			bytes += localBytes + o.Next.Bytes()
		}
		s.Memory.Charge(bytes)
		if len(outcomes)%1024 == 0 {
			store.Must(s.Memory.Check(0))
		}
		// Counting only at powers of two keeps the work linear.
		if n := len(outcomes); s.MaxStates > 0 && n > max(s.MaxStates, 1024) && n&(n-1) == 0 && s.distinct(outcomes) > s.MaxStates {
			store.Must(ErrStates)
		}
		return true
	})
	return outcomes, ways
}

// distinct returns how many states within the bound some outcomes lead to, at least.
func (s *site[N, M]) distinct(outcomes []model.Outcome[N, M]) int {
	keys, within := map[string]bool{}, s.sys.Bound.Node
	for _, o := range outcomes {
		if o.Err == nil && s.sys.Bound.State == nil && (within == nil || within(o.Next.Node())) {
			keys[string(o.Next.Key())] = true
		}
	}
	return len(keys)
}

// verify audits a new event.
func (s *site[N, M]) verify(l *local[N, M], e model.Event[M], outcomes []model.Outcome[N, M]) {
	if slices.ContainsFunc(outcomes, func(o model.Outcome[N, M]) bool { return o.Err != nil && !errors.As(o.Err, new(*model.PanicError)) }) {
		return // it breaks a rule already
	}
	message := ""
	if e.Envelope != nil {
		message = e.Envelope.Key()
	}
	count, repeats := s.budget.spend(s.kindOf(l, e, outcomes), message, len(outcomes), s.sys.Live)
	if err := s.machine.Verify(l.Local, e, outcomes, repeats); err != nil {
		s.report(err)
	}
	if l.Partial() && e.Kind != model.Lose && !l.Down() {
		s.verifyLoop(l, e, count)
	}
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
	outcomes, ways := s.outcomes(l, e)
	s.verify(l, e, outcomes)
	r := &reaction[N, M]{ignored: ways.AllSteps, deferred: ways.AllDefer, event: e}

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
	if l.Partial() || e.Envelope != nil && e.Envelope.Partial() {
		r.outcomes = outcomes
	}
	if l.Partial() {
		s.wear(l, r)
		for _, twin := range l.twins {
			s.twinned = append(s.twinned, comparison[N, M]{l, twin, r})
		}
	}
	s.compareTwins()
	return r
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
