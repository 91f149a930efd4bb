package explore

import (
	"cmp"
	"fmt"
	"slices"
	"sync"

	"github.com/canvassmc/canvass/internal/memo"
	"github.com/canvassmc/canvass/model"
	"github.com/canvassmc/canvass/properties"
)

// This file audits a search once it has stopped: its stored nodes, a sample of its
// states, and a second opinion on its steps and its verdicts.

// samples are states that the search has judged, for the audit. They are the first state
// with each node state in it and, if the types can hide things, many others.
type samples struct {
	mu     sync.Mutex
	states []sampled
}

type sampled struct {
	cells []uint32
	flags memo.Flags
}

// A sampler takes the samples for one judge.
type sampler struct {
	seen   [][]bool // for each node, by local
	judged int
}

// maxSampled limits the slots of all the states sampled.
const maxSampled = 1 << 18

// mayHide reports whether states with one key can differ in what readers see, other
// than by the capacities of their slices.
func (c *checker[N, M]) mayHide() bool { return c.machine.LeavesOut() || c.machine.HoldsPointers() }

func (j *judge[N, M]) sample(cells []uint32, flags memo.Flags) {
	if j.machine.Unchangeable() && !j.mayHide() {
		return
	}
	j.judged++
	wanted := j.mayHide() && (j.judged <= 2048 || j.judged%1024 == 0)
	for i, seen := range j.seen {
		local := int(j.cache.LocalOf(i, cells[i]))
		if local >= len(seen) {
			seen = append(seen, make([]bool, local+1)...)
			j.seen[i] = seen
		}
		wanted = wanted || !seen[local]
		seen[local] = true
	}
	if !wanted && (flags&memo.Forced != 0 || j.judged > 1<<16) {
		return
	}
	s := &j.samples
	s.mu.Lock()
	defer s.mu.Unlock()
	if len(s.states)*len(cells) < maxSampled {
		s.states = append(s.states, sampled{slices.Clone(cells), flags})
	}
}

func (a *attempt[N, M]) sceneOf(s sampled) scene[N, M] {
	shown := scene[N, M]{
		locals: make([]*model.Local[N, M], len(a.cache.Nodes)),
		ends:   s.flags&memo.Forced == 0,
		rests:  s.flags&memo.Due == 0,
	}
	a.cache.Locals(s.cells, shown.locals)
	for i := range shown.locals {
		shown.inFlight = a.cache.AppendInbox(shown.inFlight, i, s.cells[i])
	}
	return shown
}

// audit returns an error if users' code has broken a rule that the search relies on.
// With whole set, the levels that the search has finished have no violation in them.
func (a *attempt[N, M]) audit(whole bool) error {
	if err := a.findDamage(); err != nil {
		return err
	}
	a.audited = whole
	a.opinion.each = nil
	if !whole {
		return a.opinion.take(firstOpinion / len(a.cache.Nodes))
	}
	for _, check := range []func() error{a.cache.CompareMessages, a.inspectSamples, a.compareTwins, a.secondOpinion} {
		if err := check(); err != nil {
			return err
		}
	}
	return a.cache.Fault()
}

// findDamage returns an error if a stored node or message has changed, with the
// function that changed it if the samples show that.
func (a *attempt[N, M]) findDamage() error {
	damage := a.cache.Damage()
	if damage == nil {
		return nil
	}
	for _, s := range a.samples.states {
		shown := a.sceneOf(s)
		if !slices.ContainsFunc(shown.locals, func(l *model.Local[N, M]) bool { return a.machine.Intact(l) != nil }) {
			continue
		}
		if err := a.opinion.auditor.inspect(shown, 0); err.Error() != damage.Error() {
			return err
		}
	}
	return damage
}

// inspectSamples audits the readers on as many samples as the size of the search pays for.
func (a *attempt[N, M]) inspectSamples() error {
	work := 512 + a.result.States/2048
	switch {
	case a.machine.System().Live:
		work = 64
	case a.mayHide():
		work += 2048
	}
	states := a.samples.states
	stride := 1 + len(states)*len(a.cache.Nodes)/work
	// The deepest states come first, since the opinion has seen shallow ones.
	for i := len(states) - 1; i >= 0; i -= stride {
		a.watch.Poll()
		if err := a.opinion.auditor.inspect(a.sceneOf(states[i]), 0); err != nil {
			return err
		}
	}
	return nil
}

// compareTwins shows the readers each sample again with twins in place of its nodes:
// each twin alone, and then the twins of all nodes together.
func (a *attempt[N, M]) compareTwins() error {
	const enough = 1 << 16
	comparisons := 0
	for _, s := range a.samples.states {
		if !a.mayHide() || comparisons > enough+a.result.States/64 {
			break
		}
		a.watch.Poll()
		shown := a.sceneOf(s)
		var variants [][]*model.Local[N, M]
		together := slices.Clone(shown.locals)
		for i := range shown.locals {
			for _, twin := range a.cache.Twins(i, s.cells[i]) {
				together[i] = twin
				variants = append(variants, slices.Replace(slices.Clone(shown.locals), i, i+1, twin))
			}
		}
		for _, locals := range append(variants, together) {
			other := shown
			other.locals = locals
			comparisons++
			if err := a.opinion.auditor.compare(shown, other); err != nil {
				return err
			}
		}
	}
	return nil
}

// firstOpinion is the work of the opinion before a search, in nodes shown.
const firstOpinion = 384

// secondOpinion holds the search against runs in place. A step of those costs as much as
// some hundreds of the search's, so this takes about a twentieth of a long search.
func (a *attempt[N, M]) secondOpinion() error {
	work := firstOpinion + min(8*a.result.Transitions, 1024) + a.result.Transitions/2048
	if a.mayHide() {
		work += 8192 // what is hidden can take many steps to matter
	}
	o := a.opinion
	if !a.breadth.Done() {
		o.longest = a.breadth.Depth
	}
	if !a.breadth.Done() && o.longest == 0 {
		return nil
	}
	f := &follower[N, M]{attempt: a, hidden: make([]string, len(a.cache.Nodes))}
	o.each = f.follow
	defer func() { o.longest = a.MaxDepth }()
	if err := o.take(max(work/len(a.cache.Nodes), 16)); err != nil {
		return err
	}
	if a.breadth.Done() && o.violated[Panic] {
		return fmt.Errorf("a run in place panics, and no run of the search does: a handler or a guard depends on %s", outside)
	}
	if a.breadth.Done() {
		return o.failure
	}
	return nil
}

// A follower keeps up with a run in place, among the states of the search.
type follower[N, M any] struct {
	*attempt[N, M]
	state  []uint32
	hidden []string // for each node, an ignored field in which the two differ
}

func (f *follower[N, M]) follow(effect *model.Effect[M]) error {
	world := f.opinion.world
	if effect != nil && !f.cache.Foresaw(f.state, effect, world.Local(effect.Event.Node)) {
		return f.machine.Unforeseen(effect.Event, cmp.Or(f.hidden[effect.Event.Node-1], outside))
	}
	state, ok := f.cache.Locate(world)
	if !ok || !f.space.Visited(state) {
		return fmt.Errorf("a run in place reaches a state that the search does not, after %d steps: a guard or the bound depends on %s",
			f.opinion.steps, cmp.Or(append(f.hidden, outside)...))
	}
	f.state = state
	inPlace, cached := sceneIn(world), f.sceneOf(sampled{state, memo.Forced | memo.Due})
	for i, l := range inPlace.locals {
		if effect == nil || int(effect.Event.Node) == i+1 {
			f.hidden[i] = f.ignoredField(l, cached.locals[i])
		}
	}
	// The search may have dropped dead letters, and only then are there fewer.
	if len(cached.inFlight) < len(inPlace.inFlight) {
		cached.inFlight = inPlace.inFlight
	}
	return f.opinion.auditor.compare(inPlace, cached)
}

func (f *follower[N, M]) ignoredField(a, b *model.Local[N, M]) string {
	if !a.Partial() {
		return ""
	}
	if field := f.machine.Hidden(a, b); field != "" {
		return "the ignored field " + field
	}
	return ""
}

// contradiction returns an error if a run in place has refuted a verdict of the search.
func (a *attempt[N, M]) contradiction() error {
	for i, p := range a.props {
		name := model.Printable(p.Name)
		switch v := a.verdicts[i]; {
		case !a.audited:
		case p.Kind == properties.KindSometimes && a.opinion.met[i] && !a.met[i] && a.breadth.Done():
			return fmt.Errorf("a run in place meets %s, and no run of the search does: its goal depends on %s", name, outside)
		case a.opinion.violated[p.Name] && !slices.ContainsFunc(a.verdicts, func(f Finding) bool { return f.Property == v.Property && f.Verdict != Holds }):
			return fmt.Errorf("a run in place violates %s, and no run of the search does: the property, or a guard, depends on %s", name, outside)
		}
	}
	return nil
}

// warnings returns what looks like a slip in a system that has been searched.
func warnings[N, M any](m *model.Machine[N, M]) (list []string) {
	for _, pattern := range m.Unmatched() {
		list = append(list, fmt.Sprintf("the pattern %q in Ignore has matched no field", pattern))
	}
	return list
}
