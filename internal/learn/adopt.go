package learn

import (
	"cmp"
	"errors"
	"slices"

	"github.com/canvassmc/canvass/internal/lts"
	"github.com/canvassmc/canvass/internal/node"
	"github.com/canvassmc/canvass/model"
)

// A Translation turns the numbers of a [Lineage] into those of the rules that have adopted it.
type Translation struct {
	locals               []lts.Numbering // by node
	letters, transitions lts.Numbering
	// Slots has those for the values of each register, by its slot.
	Slots lts.Numberings
}

// Local returns the present number of a node's local, given its number in the lineage.
func (t *Translation) Local(node int, old uint32) uint32 { return t.locals[node][old] }

// Letter translates one.
func (t *Translation) Letter(old uint32) uint32 { return t.letters[old] }

// Transitions returns the number that each has now.
func (t *Translation) Transitions() lts.Numbering { return t.transitions }

// ErrOtherSystem says that a lineage is of a system whose handlers do something else.
var ErrOtherSystem = errors.New("the handlers do not do what they did")

// Adopt learns all that the next part of a lineage has, and adds it to a translation, which is
// zero for the first. It gives up if poll fails.
func (r *Rules) Adopt(l Lineage, to *Translation, poll func() error) (err error) {
	a := adoption{r, to}
	if to.locals == nil {
		err = a.adoptStart(l)
	}
	for rest := l.Steps; len(rest) > 0 && err == nil; {
		rest, err = a.adoptReaction(rest)
		err = cmp.Or(poll(), err)
	}
	for k := 0; k < len(l.Registers) && err == nil; k++ {
		err = a.adoptRegister(k, l.Registers[k])
	}
	return err
}

type adoption struct {
	*Rules
	to *Translation
}

func (a adoption) adoptStart(l Lineage) error {
	first, err := a.firstLetters()
	if err != nil {
		return err
	}
	if l.Start != a.hashOfStart() || len(l.First) != len(first) || len(l.Registers) != len(a.registers) {
		return ErrOtherSystem
	}
	for range a.sites {
		a.to.locals = append(a.to.locals, lts.Numbering{0})
	}
	for i, old := range l.First {
		a.to.letters.Set(old, first[i])
	}
	a.to.Slots = make(lts.Numberings, a.Shape().Slots)
	for k := range a.registers {
		a.to.Slots[a.slotOf(k)] = lts.Numbering{0}
	}
	return nil
}

// adoptReaction learns the first reaction among some steps, and returns the steps after it.
func (a adoption) adoptReaction(steps []Descent) (rest []Descent, err error) {
	cause := steps[0].Cause
	count := slices.IndexFunc(steps, func(d Descent) bool { return d.Cause != cause })
	if count < 0 {
		count = len(steps)
	}
	reaction, err := a.reactTo(cause)
	if err != nil {
		return nil, err
	}
	if int(reaction.count) != count {
		return nil, ErrOtherSystem
	}
	for way, d := range steps[:count] {
		id := reaction.first + uint32(way)
		if a.hashOf(id) != d.Hash {
			return nil, ErrOtherSystem
		}
		a.to.transitions = append(a.to.transitions, id)
		a.to.locals[d.Node].Set(d.Next, a.Transition(id).Next)
		for i, send := range a.Sends(id) {
			a.to.letters.Set(d.Sends[i], send.Letter)
		}
	}
	a.Tidy()
	return steps[count:], nil
}

func (a adoption) reactTo(c Cause) (*reaction, error) {
	s, local := a.sites[c.Node], a.to.Local(int(c.Node), c.Local)
	// To hold the steps against their lineage is as good as to repeat them.
	s.sparing = true
	defer func() { s.sparing = false }()
	if c.Letter == lts.None {
		return s.react(local, lts.None)
	}
	letter := a.to.Letter(c.Letter)
	if c.Behind == 0 {
		return s.react(local, letter)
	}
	return s.loseBehind(local, letter, node.Event{Kind: model.Lose, Node: model.ID(c.Node + 1), Action: c.Behind, Envelope: a.Letter(letter)})
}

func (a adoption) adoptRegister(k int, steps []RegisterStep) error {
	values := &a.to.Slots[a.slotOf(k)]
	for _, step := range steps {
		value := (*values)[step.From]
		allowed, err := a.applyTo(a.registers[k], &value, a.to.transitions[step.Via])
		if err != nil {
			return err
		}
		if !allowed {
			return ErrOtherSystem
		}
		values.Set(step.Next, value)
	}
	return nil
}
