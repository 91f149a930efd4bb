package explore

import (
	"context"
	"math/bits"
	"math/rand/v2"
	"slices"

	"github.com/canvassmc/canvass/internal/store"
	"github.com/canvassmc/canvass/model"
	"github.com/canvassmc/canvass/properties"
)

// An opinion is some seeded runs in place, which is how plain Go would run the system:
// no node is copied and no step is cached. It is taken twice, with the same seed. Before
// a search, it notes what the properties say of each state. After it, they must say the
// same, and each step and each verdict must agree with the search.
type opinion[N, M any] struct {
	*walker[N, M]
	auditor auditor[N, M]
	from    []model.Step
	longest int // the most steps in a run, or 0 for any number

	seed uint64

	taken       []model.Step       // in this run
	answers     map[string]answers // by state
	inspections int                // how many more states to audit in full
	// each, if set, sees each state, with the step into it or else nil.
	each func(*model.Effect[M]) error

	// What the runs since the last call of take have shown:
	violated map[string]bool // by name
	met      []bool          // for each property, as in its monitor
	failure  error           // a rule that a handler broke
}

// answers are what the readers said of a state, and the steps that had led to it.
type answers struct {
	said  []int
	steps []model.Step
}

// maxAnswers limits the memory that an opinion takes.
const maxAnswers = 4096

func newOpinion[N, M any](m *model.Machine[N, M], props []properties.Property[N, M]) *opinion[N, M] {
	o := &opinion[N, M]{
		walker:  newWalker(m.Fork(), props),
		auditor: auditor[N, M]{m.Fork(), readersOf(m.System(), props)},
		answers: map[string]answers{},
		met:     make([]bool, len(props)),
	}
	o.scheduler = Uniform[N, M]()
	return o
}

// first takes the opinion before a search, with about so much work, counted in nodes
// shown to the properties.
func (o *opinion[N, M]) first(work int) error {
	steps := max(work/o.state.Len(), 2)
	o.inspections = min(steps/8+1, 512)
	if o.machine.System().Live {
		o.inspections = min(o.inspections, 8) // each copy of a live node is a rebuild
	}
	return o.take(steps)
}

// take takes runs of about so many steps in all.
func (o *opinion[N, M]) take(steps int) error {
	o.source = *rand.NewPCG(o.seed, 1)
	o.violated, o.failure = map[string]bool{}, nil
	clear(o.met)
	return store.Guard(func() error {
		for left := steps; left > 0; {
			// Short runs and long ones take turns, and the first few do not depend on steps.
			length := min(32<<o.rand.IntN(1+2*bits.Len(uint(steps-left)/256)), left)
			left -= 1 + o.run(length)
		}
		return nil
	})
}

// run takes one run of up to so many steps, and returns how many it took.
func (o *opinion[N, M]) run(length int) int {
	o.observe = nil
	// Steps need names only to explain what an ignored field has done.
	o.world.Naming = o.machine.LeavesOut()
	if o.longest > 0 {
		length = min(length, o.longest)
	}
	err := o.play(o.from, 0)
	if err == nil && o.violation == nil {
		o.taken = slices.Clone(o.from)
		o.visit(nil)
		o.observe = o.visit
		o.decisions = o.decisions[:0]
		o.scheduler.Begin(o.rand, o.world.State())
		err = o.walkWhileSmall(len(o.from) + length)
	}
	if err != nil {
		o.failure = err
	}
	if o.violation != nil {
		o.violated[o.violation.property] = true
	}
	for i, m := range o.monitors {
		o.met[i] = o.met[i] || m.met
	}
	return max(o.steps-len(o.from), 0)
}

// walkWhileSmall gives up on a run whose nodes or messages have grown out of hand. The
// search has caps for that, and a run in place has none.
func (o *opinion[N, M]) walkWhileSmall(maxSteps int) error {
	const manyBytes, manyMessages = 1 << 20, 1 << 14
	ctx, giveUp := context.WithCancel(context.Background())
	defer giveUp()
	visit, messages := o.observe, o.world.Messages()
	o.observe = func(effect *model.Effect[M]) {
		visit(effect)
		if o.world.Local(effect.Event.Node).Bytes() > manyBytes || o.world.Messages() > messages+manyMessages {
			giveUp()
		}
	}
	_, err := o.walkOn(ctx, maxSteps)
	return err
}

// visit audits a state before the properties have seen it.
func (o *opinion[N, M]) visit(effect *model.Effect[M]) {
	if o.violation != nil {
		return // the step has panicked
	}
	if effect != nil && o.world.Naming {
		o.taken = append(o.taken, effect.Step)
	}
	key := o.world.Key()
	earlier, known := o.answers[key]
	if !known && o.inspections > 0 {
		o.inspections--
		store.Must(o.inspect(effect))
	}
	said := make([]int, len(o.auditor.readers))
	for i := range said {
		if r := &o.auditor.readers[i]; r.kind == properties.KindAlways {
			said[i] = o.auditor.ask(r, o.world.State())
		}
	}
	if o.damaged() {
		store.Must(o.inspect(effect))
	}
	for i := range earlier.said {
		if said[i] != earlier.said[i] {
			store.Must(o.explain(&o.auditor.readers[i], earlier.steps))
		}
	}
	if !known && len(o.answers) < maxAnswers && len(key) < 1024 {
		o.answers[key] = answers{said, o.taken}
	}
	if o.each != nil {
		store.Must(o.each(effect))
	}
}

// damaged reports whether a reader has changed some node.
func (o *opinion[N, M]) damaged() bool {
	m := o.auditor.machine
	return !m.Unchangeable() && slices.ContainsFunc(sceneIn(o.world).locals, func(l *model.Local[N, M]) bool { return m.Intact(l) != nil })
}

// explain returns the error for a reader that has changed its answer.
func (o *opinion[N, M]) explain(r *reader[N, M], earlier []model.Step) error {
	// The state is reached again as it was at first, to see what differs.
	then := newRunner(o.auditor.machine, nil)
	if err := then.play(earlier, 0); err != nil || then.world.Key() != o.world.Key() {
		return twoAnswers(r.name, "")
	}
	return twoAnswers(r.name, o.auditor.hidden(sceneIn(then.world), sceneIn(o.world)))
}

func sceneIn[N, M any](world *model.World[N, M]) scene[N, M] {
	s := scene[N, M]{inFlight: world.State().InFlight()}
	for id := range model.ID(world.State().Len()) {
		s.locals = append(s.locals, world.Local(id+1))
	}
	return s
}

// inspect audits all that reads the current state, and the nodes that have just moved.
func (o *opinion[N, M]) inspect(effect *model.Effect[M]) error {
	const times = 2
	s, m := sceneIn(o.world), o.auditor.machine
	moved := s.locals[:min(len(s.locals), 8)]
	if effect != nil {
		moved = s.locals[effect.Event.Node-1:][:1]
	}
	for _, l := range moved {
		if err := m.InspectNode(l, times); err != nil {
			return err
		}
		if err := o.verifyLoops(l, s.inFlight); err != nil {
			return err
		}
	}
	// A guard that panics is for the run itself to report.
	s.rests, _ = o.world.Resting(m)
	s.ends, _ = o.world.Ended(m)
	return o.auditor.inspect(s, times)
}

// verifyLoops audits the events that a run in place would pass over as doing nothing.
func (o *opinion[N, M]) verifyLoops(l *model.Local[N, M], inFlight []*model.Envelope[M]) error {
	if !l.Partial() {
		return nil
	}
	inbox := slices.DeleteFunc(slices.Clone(inFlight), func(e *model.Envelope[M]) bool { return e.To != l.ID() })
	events, _ := o.auditor.machine.Events(nil, l, inbox)
	for _, e := range events[:min(len(events), 8)] {
		if _, err := o.auditor.machine.VerifyLoop(l, e, 128); err != nil {
			return err
		}
	}
	return nil
}
