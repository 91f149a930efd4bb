package audit

import (
	"context"
	"math/bits"
	"slices"

	"github.com/canvassmc/canvass/internal/monitor"
	"github.com/canvassmc/canvass/internal/node"
	"github.com/canvassmc/canvass/internal/random"
	"github.com/canvassmc/canvass/internal/sim"
	"github.com/canvassmc/canvass/model"
)

// An Opinion is some seeded runs in place, which is how plain Go would run the system:
// no node is copied and no step is cached. It is taken twice, with the same seed. Before
// a search, it notes what the readers say of each state. After it, they must say the
// same, and the search must agree with each step and each violation.
type Opinion struct {
	*Auditor
	Seed uint64
	// From lists steps that each run takes first.
	From []model.Step

	// What the runs have shown:
	Violated map[string]bool // by the name of the property
	Tested   []bool          // for each claim
	Failure  error           // a rule that a handler broke, in the last call of Take

	walker      *random.Walker
	taken       []model.Step       // in this run, if steps are being named
	answers     map[string]answers // by state
	inspections int                // how many more states to audit in full
}

// answers are what the readers said of a state, and the steps that had led to it.
type answers struct {
	said  []int
	steps []model.Step
}

// These limit the memory that the answers take.
const maxAnswers, maxKey = 4096, 1024

// NewOpinion returns an opinion on some claims.
func NewOpinion(m *node.Machine, claims monitor.Claims) *Opinion {
	return &Opinion{
		Auditor:  newAuditor(m, claims),
		Violated: map[string]bool{},
		Tested:   make([]bool, len(claims)),
		walker:   random.NewWalker(m.Fork(), claims),
		answers:  map[string]answers{},
	}
}

// A Session says how an opinion is taken.
type Session struct {
	// Work is about the steps to take, times the nodes that each shows to the readers.
	Work int
	// Longest is the most steps in a run, or 0 for any number.
	Longest int
	// Inspect audits some of the states in full, on private copies.
	Inspect bool
	// Follow, if set, sees each state, with the step into it or else nil.
	Follow func(*sim.World, *sim.Effect) error
}

// Take takes the runs, and returns an error if a reader breaks a rule or Follow fails.
func (o *Opinion) Take(s Session) error {
	steps := max(s.Work/len(o.walker.Locals()), 2)
	o.inspections = 0
	if s.Inspect {
		o.inspections = min(steps/8+1, 512)
	}
	if o.machine.System().Live {
		o.inspections = min(o.inspections, 8) // each copy of a live node is a rebuild
	}
	o.walker.Source.Seed(o.Seed, 1)
	o.Failure = nil
	for done := 0; done < steps; done += 1 + max(o.walker.Steps-len(o.From), 0) {
		// The first runs are short. Later ones are short or long, by the toss of a die.
		length := min(32<<o.walker.Rand.IntN(1+2*bits.Len(uint(done)/256)), steps-done)
		if s.Longest > 0 {
			length = min(length, s.Longest)
		}
		if err := o.run(s, length); err != nil {
			return err
		}
		if o.Failure != nil || o.machine.Stopped() {
			break
		}
	}
	return nil //nolint:nilerr // The caller reads Failure, which is not the readers' fault.
}

// run takes one run of up to so many steps.
func (o *Opinion) run(s Session, length int) (audit error) {
	w := o.walker
	w.Observe = nil
	// Steps need names only to explain what an ignored field has done.
	w.Naming = o.machine.LeavesOut()
	o.taken = slices.Clone(o.From)
	failure := w.Play(o.From, 0)
	// A violation among the first steps leaves the run short of where the search begins.
	if failure == nil && w.Steps == len(o.From) {
		audit = o.visit(s, nil)
	}
	if failure == nil && audit == nil {
		failure, audit = o.walk(s, len(o.From)+length)
	}
	if failure != nil {
		o.Failure = failure
	}
	if w.Violation != nil {
		o.Violated[w.Violation.Property] = true
	}
	for i, m := range w.Monitors {
		o.Tested[i] = o.Tested[i] || m.Tested()
	}
	return audit
}

// walk goes on with a run. It gives up if the nodes or the messages grow out of hand, since
// the search has caps for that, and a run in place has none.
func (o *Opinion) walk(s Session, maxSteps int) (failure, audit error) {
	const manyBytes, manyMessages = 1 << 20, 1 << 14
	ctx, giveUp := context.WithCancel(context.Background())
	defer giveUp()
	w := o.walker
	messages := w.Messages()
	w.Observe = func(effect *sim.Effect) {
		audit = o.visit(s, effect)
		if audit != nil || effect.Next.Bytes() > manyBytes || w.Messages() > messages+manyMessages {
			giveUp()
		}
	}
	_, failure = w.WalkOn(ctx, maxSteps)
	return failure, audit
}

// visit audits the current state. After a step, that is before the monitors have seen it.
func (o *Opinion) visit(s Session, effect *sim.Effect) error {
	w := o.walker
	if w.Violation != nil && w.Violation.Property == monitor.Panic {
		return nil
	}
	if effect != nil && w.Naming {
		o.taken = append(o.taken, effect.Step)
	}
	if !w.Starting() {
		if err := o.auditReaders(effect); err != nil {
			return err
		}
	}
	if s.Follow == nil {
		return nil
	}
	return s.Follow(w.World, effect)
}

func (o *Opinion) auditReaders(effect *sim.Effect) error {
	w := o.walker
	key := w.Key()
	earlier, known := o.answers[key]
	if !known && o.inspections > 0 {
		o.inspections--
		if err := o.inspect(effect); err != nil {
			return err
		}
	}
	said := o.askAll()
	if err := o.intact(w.Observed()); err != nil {
		return err
	}
	if o.Damaged(w.Locals()) {
		return o.inspect(effect)
	}
	for i := range earlier.said {
		if said[i] != earlier.said[i] {
			return o.explain(&o.readers[i], earlier.steps)
		}
	}
	if !known && len(o.answers) < maxAnswers && len(key) < maxKey {
		o.answers[key] = answers{said, o.taken}
	}
	return nil
}

// askAll returns the answers of the readers that can be asked in any state.
func (o *Opinion) askAll() []int {
	said := make([]int, len(o.readers))
	for i := range o.readers {
		if r := &o.readers[i]; r.Where == monitor.Anywhere {
			said[i] = o.ask(r, o.walker.State())
		}
	}
	return said
}

// explain returns the error for a reader that has changed its answer. It reaches the state
// again as it was reached at first, to see what differs.
func (o *Opinion) explain(r *reader, earlier []model.Step) error {
	then := sim.NewRunner(o.machine, o.walker.Claims)
	if err := then.Play(earlier, 0); err != nil || then.Key() != o.walker.Key() {
		return twoAnswers(r.name, "")
	}
	return twoAnswers(r.name, o.hidden(SceneIn(then.World), SceneIn(o.walker.World)))
}

// SceneIn returns the state of a run, as one that is not at rest.
func SceneIn(w *sim.World) Scene {
	return Scene{Locals: w.Locals(), Observed: w.Observed(), InFlight: w.InFlight()}
}

// inspect audits all that reads the current state, and the nodes that have just moved.
func (o *Opinion) inspect(effect *sim.Effect) error {
	const times, few = 2, 8
	s := SceneIn(o.walker.World)
	// A guard that panics is for the run itself to report.
	s.Rests, s.Ends, _ = o.walker.Standing(o.machine)
	// This comes first, since it copes with a node that has been changed already.
	if err := o.Inspect(s, times); err != nil {
		return err
	}
	moved := s.Locals[:min(len(s.Locals), few)]
	if effect != nil {
		moved = []*node.Local{effect.Next}
	}
	for _, l := range moved {
		if err := o.machine.InspectNode(l, times); err != nil {
			return err
		}
	}
	events, _ := o.walker.Events()
	events = slices.DeleteFunc(slices.Clone(events), func(e *node.Event) bool {
		l := o.walker.Local(e.Node)
		return !l.Partial() || !slices.Contains(moved, l) || !node.RunsHandler(l, *e)
	})
	// A run in place passes over an event that seems to do nothing, and would miss its effect.
	for _, e := range events[:min(len(events), few)] {
		if _, err := o.machine.VerifyLoop(o.walker.Local(e.Node), *e, 128); err != nil {
			return err
		}
	}
	return nil
}
