package learn

import (
	"cmp"
	"slices"

	"github.com/canvassmc/canvass/internal/node"
)

// A twin of a local has its key but another history. If the key leaves out something that
// matters, the two may go on differently, and the search would see only one of them. So
// each event of a local is tried on its twins too. Letters have twins in the same way.

// twins is what a site keeps to test partial keys.
type twins struct {
	families map[uint32]*family // by local
	due      []comparison
	letters  []handling // the events with a partial message
	rank     int        // of the latest event among those of its kind
}

// A family is the twins of one local, and the events that it has handled.
type family struct {
	state   *node.Local
	handled []handling
	twins   []*node.Local
	// Of those, loops are made by a step from the local itself, and joins by one from another.
	joins, loops int

	worn   *node.Local   // has been through every event that seemed to do nothing
	lapped []*node.Local // have each been through one such event many times
}

// A handling is an event at a local, with its outcomes.
type handling struct {
	state    *node.Local
	event    node.Event
	outcomes []node.Outcome
}

type comparison struct {
	handling
	twin *node.Local
}

func (s *site) family(id uint32) *family {
	if s.twins.families == nil {
		s.twins.families = map[uint32]*family{}
	}
	if s.twins.families[id] == nil {
		s.twins.families[id] = &family{state: *s.states.At(id)}
	}
	return s.twins.families[id]
}

// auditTwins tests the keys with an event that a local has just handled, whose outcomes are
// in s.outcomes.
func (s *site) auditTwins(id uint32, e node.Event) error {
	if s.Unaudited || !s.machine.LeavesOut() {
		return nil
	}
	h := handling{*s.states.At(id), e, slices.Clone(s.outcomes)}
	if e.Envelope != nil && e.Envelope.Shape.Partial {
		s.twins.letters = append(s.twins.letters, h)
	}
	if h.state.Partial() && node.RunsHandler(h.state, e) {
		f := s.family(id)
		s.wear(f, h)
		s.lap(f, e)
		f.handled = append(f.handled, h)
		for _, twin := range f.twins {
			s.twins.due = append(s.twins.due, comparison{h, twin})
		}
	}
	if node.RunsHandler(h.state, e) || h.outcomes[0].Changed {
		if err := s.noteTwins(h.state, h.outcomes); err != nil {
			return err
		}
	}
	s.share(h.outcomes)
	return s.compareTwins()
}

// share makes outcomes that are kept point at the locals that stand for their nodes, so
// that those which are no twins can be freed.
func (s *site) share(outcomes []node.Outcome) {
	const outcomeBytes = 200
	s.Memory.Charge(outcomeBytes * len(outcomes))
	for i := range outcomes {
		if o := &outcomes[i]; o.Err == nil {
			if id, known := s.keys.Find(o.Next.Key()); known {
				o.Next = *s.states.At(id)
			}
		}
	}
}

// noteTwins keeps the nodes that some outcomes lead to as twins, where there is room.
func (s *site) noteTwins(from *node.Local, outcomes []node.Outcome) error {
	for _, o := range outcomes {
		if o.Err != nil || o.Deferred || !o.Next.Partial() {
			continue
		}
		id, err := s.intern(o.Next)
		if err != nil {
			return err
		}
		if f := s.family(id); f.state != o.Next && f.admits(f.state == from, len(s.locals)) {
			s.addTwin(f, o.Next)
		}
	}
	return nil
}

// admits reports whether there is room for another twin, and counts it if so. Twins that are made by loops have a
// quota of their own. Both quotas fall as the node gets more locals.
func (f *family) admits(loop bool, locals int) bool {
	quota, count := max(1, min(16, 256/locals)), &f.joins
	if loop {
		quota, count = min(16, 256/locals), &f.loops
	}
	if *count >= quota {
		return false
	}
	*count++
	return true
}

func (s *site) addTwin(f *family, twin *node.Local) {
	f.twins = append(f.twins, twin)
	s.Memory.Charge(localBytes + historyBytes + twin.Bytes())
	s.report(s.machine.CompareGuards(f.state, twin))
	for _, h := range f.handled {
		s.twins.due = append(s.twins.due, comparison{h, twin})
	}
}

// compareTwins makes the comparisons that are due. Where a twin goes next is a
// twin again, so a difference that takes a few steps to show is found too.
func (s *site) compareTwins() error {
	for len(s.twins.due) > 0 {
		c := s.twins.due[0]
		s.twins.due = s.twins.due[1:]
		outcomes, err := s.machine.Compare(c.state, c.twin, c.event, c.outcomes)
		s.report(err)
		if err := s.noteTwins(c.state, outcomes); err != nil {
			return err
		}
	}
	return nil
}

func isLoop(o node.Outcome) bool { return o.Err == nil && !o.Changed }

// wear tries a new event on one more twin, which has been through all the earlier
// events that lead from its local back to it. Those are too many for a twin each, but any
// of them may leave a mark that the key does not show, as a vote that is counted does.
func (s *site) wear(f *family, h handling) {
	if f.worn == nil && !slices.ContainsFunc(h.outcomes, isLoop) {
		return
	}
	outcomes, err := s.machine.Compare(f.state, cmp.Or(f.worn, f.state), h.event, h.outcomes)
	s.report(err)
	if i := slices.IndexFunc(outcomes, isLoop); i >= 0 {
		f.worn = outcomes[i].Next
	}
}

// lap repeats an event that seems to leave its local as it was, in case it counts in secret.
// The first events of a kind get the most laps.
func (s *site) lap(f *family, e node.Event) {
	const firstLaps, mostKept = 2048, 4
	laps := firstLaps / max(s.twins.rank, 1)
	if laps < 2 || !isLoop(s.outcomes[0]) {
		return
	}
	twin, err := s.machine.VerifyLoop(f.state, e, laps)
	s.report(err)
	if twin != nil && len(f.lapped) < mostKept {
		f.lapped = append(f.lapped, twin)
		s.Memory.Charge(twin.Bytes() + laps*historyBytes)
	}
}

// noteLetterTwin keeps e if it has the key of a letter, but differs from that letter and
// from its other twins in what the key leaves out. The caller holds r.mu.
func (r *Rules) noteLetterTwin(letter, e *node.Envelope) {
	const quota = 8
	key := keyOf(e, 0)
	twins := r.letterTwins[key]
	alike := func(other *node.Envelope) bool { return r.machine.HiddenInMessage(e, other) == "" }
	// What a closure holds cannot be seen, so the first is kept in any case.
	if e != letter && len(twins) < quota && (len(twins) == 0 || !alike(letter) && !slices.ContainsFunc(twins, alike)) {
		r.letterTwins[key] = append(twins, e)
	}
}

// The methods below are for when no search is learning.

// CompareMessages handles the twins of each letter wherever that letter was handled,
// and returns an error if one has another effect.
func (r *Rules) CompareMessages() error {
	for _, s := range r.sites {
		for _, h := range s.twins.letters {
			for _, twin := range r.letterTwins[keyOf(h.event.Envelope, 0)] {
				if err := s.machine.CompareMessages(h.state, h.event, twin, h.outcomes); err != nil {
					return err
				}
			}
		}
	}
	return nil
}

// Twins returns other nodes with the key of a local.
func (r *Rules) Twins(node int, local uint32) []*node.Local {
	f := r.sites[node].twins.families[local]
	if f == nil {
		return nil
	}
	return slices.Concat(f.twins, f.lapped)
}
