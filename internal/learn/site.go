package learn

import (
	"slices"

	"github.com/canvassmc/canvass/internal/env"
	"github.com/canvassmc/canvass/internal/lts"
	"github.com/canvassmc/canvass/internal/node"
	"github.com/canvassmc/canvass/internal/store"
	"github.com/canvassmc/canvass/model"
)

// A site does the learning for one node, on one goroutine at a time.
type site struct {
	*Rules
	index   int
	machine *node.Machine

	keys      *store.Strings           // numbers the locals
	states    store.Array[*node.Local] // of each, which other goroutines read
	locals    []local
	reactions []reaction              // to letters
	byLetter  *store.Table            // from a local and a letter to an index in reactions
	behind    map[[3]uint32]*reaction // the losses behind others: by local, letter and Event.Action
	twins     twins
	sparing   bool // see SpareAudits

	// The rest is scratch.
	steps    lts.Steps
	contents []uint32
	inbox    []*node.Envelope
	signals  []*node.Envelope
	events   []node.Event
	outcomes []node.Outcome
	draft    draft
}

// A local is what a site knows of one, besides its state.
type local struct {
	own     reaction
	learned bool // own is set
	within  bool // the bound
}

// A reaction is the transitions of one local on one letter, or on its own.
type reaction struct {
	span
	flags   lts.Flags // those that it gives a cell
	usedIn  uint8     // the last round in which some cell had it
	ignored bool      // delivering the letter does nothing else, in every way to choose
}

// A draft holds the transitions of a reaction until they are all known. Their spans count
// from the start of the draft.
type draft struct {
	transitions []transition
	sends       []lts.Send
	choices     []node.Choice
	failures    []error // of each transition
}

func newSite(r *Rules, index int) *site {
	return &site{Rules: r, index: index, machine: r.machine.Fork(), keys: store.NewStrings(r.arena), byLetter: store.NewTable(r.arena), behind: map[[3]uint32]*reaction{}}
}

// intern returns the number of a local, and keeps it if it is the first with its key.
func (s *site) intern(state *node.Local) (uint32, error) {
	id, fresh, err := s.keys.Intern(state.Key())
	if err != nil || !fresh {
		return id, err
	}
	s.Memory.Charge(localBytes + state.Bytes())
	s.inspect(state)
	s.locals, err = store.Append(s.Memory, s.locals, local{within: s.machine.Within(state)})
	if err != nil {
		return id, err
	}
	return s.states.Append(state)
}

// react returns the reaction of a local to a letter, or with lts.None its own. It is
// valid until the site next learns.
func (s *site) react(id, letter uint32) (*reaction, error) {
	if letter == lts.None {
		return s.reactAlone(id)
	}
	if index, known := s.byLetter.Get(id, letter); known {
		return &s.reactions[index], nil
	}
	s.events = s.env.Events(s.events[:0], s.Letter(letter))
	r, err := s.learn(id, letter)
	if err != nil {
		return &r, err
	}
	s.reactions, err = store.Append(s.Memory, s.reactions, r)
	if err != nil {
		return &r, err
	}
	index := uint32(len(s.reactions) - 1)
	return &s.reactions[index], s.byLetter.Put(id, letter, index)
}

// loseBehind returns the reaction that loses a letter which is not the first on its link.
func (s *site) loseBehind(id, letter uint32, loss node.Event) (*reaction, error) {
	const entryBytes = 48
	key := [3]uint32{id, letter, uint32(loss.Action)}
	if r := s.behind[key]; r != nil {
		return r, nil
	}
	s.events = append(s.events[:0], loss)
	r, err := s.learn(id, letter)
	if err == nil {
		s.behind[key] = &r
		s.Memory.Charge(entryBytes)
	}
	return &r, err
}

func (s *site) reactAlone(id uint32) (*reaction, error) {
	if s.locals[id].learned {
		return &s.locals[id].own, nil
	}
	// A state in which a guard panics is a violation, and no end or rest.
	r := reaction{flags: lts.Unguarded | lts.Forced | lts.Due}
	state := *s.states.At(id)
	events, err := s.machine.Actions(s.events[:0], state)
	if err == nil {
		s.events = s.env.OwnEvents(events, state)
		r, err = s.learn(id, lts.None)
		if err != nil {
			return &r, err
		}
	}
	l := &s.locals[id]
	l.own, l.learned = r, true
	return &l.own, nil
}

// learn runs the handlers for s.events at a local.
func (s *site) learn(id, letter uint32) (r reaction, err error) {
	d := &s.draft
	*d = draft{d.transitions[:0], d.sends[:0], d.choices[:0], d.failures[:0]}
	for _, e := range s.events {
		if err := s.handle(*s.states.At(id), e); err != nil {
			return r, err
		}
		if e.Kind == model.Deliver {
			r.ignored = !slices.ContainsFunc(s.outcomes, hasEffect)
			if !slices.ContainsFunc(s.outcomes, func(o node.Outcome) bool { return o.Err != nil || !o.Deferred }) {
				r.flags |= lts.Deferring
			}
		}
		for i := range s.outcomes {
			if err := s.draftTransition(id, letter, e, &s.outcomes[i]); err != nil {
				return r, err
			}
		}
		if err := s.auditTwins(id, e); err != nil {
			return r, err
		}
	}
	r.span, err = s.publish(d)
	return r, err
}

func hasEffect(o node.Outcome) bool {
	return o.Err != nil || o.Changed || o.Deferred || len(o.Sent) > 0 || o.HasAside()
}

// handle sets s.outcomes to those of an event, within the caps of the search, and audits it.
func (s *site) handle(state *node.Local, e node.Event) (err error) {
	const outcomeBytes, pickBytes, sendBytes = 300, 16, 100
	held := 0
	defer func() { s.Memory.Charge(-held) }()
	clear(s.outcomes)
	s.outcomes = s.outcomes[:0]
	s.machine.Try(state, e, false, func(o *node.Outcome) bool {
		s.outcomes = append(s.outcomes, s.machine.Keep(state, e, o))
		// Only an event with very many outcomes can pass a cap by itself.
		if count := len(s.outcomes); count%256 == 0 {
			bytes := 256 * (outcomeBytes + state.Bytes() + pickBytes*len(o.Choices) + sendBytes*len(o.Sent))
			held += bytes
			s.Memory.Charge(bytes)
			err = s.checkCaps()
		}
		return err == nil
	})
	if err == nil {
		s.verify(state, e)
	}
	return err
}

func (s *site) checkCaps() error {
	// Counting only at powers of two keeps the work linear.
	count := len(s.outcomes)
	if s.MaxStates > 0 && count > s.MaxStates && count&(count-1) == 0 && s.distinctOutcomes() > s.MaxStates {
		return lts.ErrStates
	}
	return s.Memory.Check(0)
}

// distinctOutcomes returns how many states within the bound s.outcomes lead to, at least.
func (s *site) distinctOutcomes() int {
	keys := map[string]bool{}
	for _, o := range s.outcomes {
		if o.Err == nil && s.sys.BoundState == nil && s.machine.Within(o.Next) {
			keys[string(o.Next.Key())] = true
		}
	}
	return len(keys)
}

// draftTransition adds an outcome to the draft, if it is a step.
func (s *site) draftTransition(from, letter uint32, e node.Event, o *node.Outcome) (err error) {
	progress := s.env.Progress(e, o)
	if progress == env.NoStep {
		return nil
	}
	d := &s.draft
	t := transition{
		From: from, Next: from, Letter: letter, Node: uint16(s.index), Sender: uint16(s.index),
		kind: e.Kind, action: uint32(e.Action), choices: span{uint32(len(d.choices)), uint32(len(o.Choices))},
	}
	d.choices = append(d.choices, o.Choices...)
	if e.Kind == model.Fire {
		t.action = uint32(slices.Index((*s.states.At(from)).Timers(), e.Timer))
	}
	if e.Envelope != nil {
		t.Sender = uint16(e.Envelope.From - 1)
	}
	if o.Err == nil && o.Changed {
		t.Next, err = s.intern(o.Next)
		if err != nil {
			return err
		}
	}
	t.Urgency = s.urgency(e)
	t.Flags = t.Urgency
	switch {
	case o.Err != nil:
		t.Flags |= lts.Failed
	case !s.locals[t.Next].within:
		t.Flags |= lts.Pruned
	case progress == env.StepIfNew:
		t.Flags = lts.Resend
	}
	s.signals = s.signals[:0]
	if o.Err == nil {
		s.signals = s.env.Signals(s.signals, e, o)
	}
	t.change, err = s.numberChange(e, o, s.signals)
	if err != nil {
		return err
	}
	if s.env.Concerns(e) || t.change != 0 && len(s.registers) > 0 {
		// It is urgent only in the states that allow it, where the search adds its Urgency.
		t.Flags = t.Flags&^t.Urgency | lts.Global
	}
	if s.env.Concerns(e) {
		t.Gate = 1 + uint8(e.Kind)
	}
	if len(s.signals) > 0 || e.Kind == model.Start {
		t.Flags |= lts.Disruptive
	}
	if len(s.signals)+len(o.Sent) > 1 {
		t.Flags |= lts.Fanout
	}
	return s.draftSends(t, o)
}

func (s *site) urgency(e node.Event) (flags lts.Flags) {
	if !s.env.IsFault(e.Kind) {
		flags |= lts.Forced
	}
	if s.env.Due(e) {
		flags |= lts.Due
	}
	return flags
}

// publish adds a draft to the tables of all nodes, and returns its transitions.
func (r *Rules) publish(d *draft) (span, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	firstSend, err := r.sends.Append(d.sends...)
	if err != nil {
		return span{}, err
	}
	firstChoice, err := r.choices.Append(d.choices...)
	if err != nil {
		return span{}, err
	}
	for i := range d.transitions {
		d.transitions[i].sends.first += firstSend
		d.transitions[i].choices.first += firstChoice
	}
	first, err := r.transitions.Append(d.transitions...)
	for i, failure := range d.failures {
		if failure != nil {
			r.failures[first+uint32(i)] = failure
		}
	}
	return span{first, uint32(len(d.transitions))}, err
}
