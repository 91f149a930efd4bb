package learn

import (
	"cmp"
	"slices"

	"github.com/canvassmc/canvass/internal/lts"
	"github.com/canvassmc/canvass/internal/node"
	"github.com/canvassmc/canvass/model"
)

// A Name stands for a state in any process that has the same system. The numbers of locals
// and letters depend on who learned what first, and their keys may hold addresses. So a name
// says how to make them instead: a local by the steps that lead to it, and a letter by the
// step that sends it. That needs no decoder of users' values, and works for live objects too.
type Name struct {
	Steps   []NamedStep // each after those that it refers to
	Cells   []NamedCell
	Globals []uint32 // with 0 for each register
	// Registers has, for time and for each observer, the steps whose changes make its value.
	Registers [][]int
}

// A NamedStep is one of the ways in which a local reacts to a letter, or on its own.
type NamedStep struct {
	Node   int
	After  int // the step that leads to the local, or atStart
	Letter *NamedLetter
	Behind int // the Action of its event, if it loses a letter behind another
	Way    uint32
}

// A NamedLetter is one of those that a step sends, or that are in flight atStart.
type NamedLetter struct{ Step, Index int }

// A NamedCell is the step that leads to a local, or atStart, and an inbox.
type NamedCell struct {
	After int
	Inbox []NamedLetter
}

// atStart takes the place of a step, for what is there before any.
const atStart = -1

// A Namer names the states that some rules have learned so far.
type Namer struct {
	rules   *Rules
	locals  map[[2]uint32]uint32 // by node and local, the first transition into it
	letters map[uint32]origin
}

// An origin is the first transition that sends a letter, or lts.None, and which send it is.
type origin struct {
	transition uint32
	index      int
}

// Namer returns a namer. No search may be learning.
func (r *Rules) Namer() (*Namer, error) {
	n := &Namer{rules: r, locals: map[[2]uint32]uint32{}, letters: map[uint32]origin{}}
	// Going backwards leaves the first of each, which was learned before any step that needs it.
	for id := uint32(r.Transitions()) - 1; id != lts.None; id-- {
		t := r.Transition(id)
		n.locals[[2]uint32{uint32(t.Node), t.Next}] = id
		for i, send := range r.Sends(id) {
			n.letters[send.Letter] = origin{id, i}
		}
	}
	first, err := r.firstLetters()
	for i, letter := range first {
		n.letters[letter] = origin{lts.None, i}
	}
	return n, err
}

// firstLetters returns those of all the initial states.
func (r *Rules) firstLetters() (letters []uint32, err error) {
	starts, err := r.Starts()
	for _, start := range starts {
		for _, cell := range start.Cells {
			letters = append(letters, cell.Inbox()...)
		}
	}
	return letters, err
}

// Name returns the name of a state.
func (n *Namer) Name(state lts.Start) (Name, error) {
	w := naming{Namer: n, listed: map[uint32]int{}}
	for node, cell := range state.Cells {
		named := NamedCell{After: w.local(node, cell.Local())}
		for _, letter := range cell.Inbox() {
			named.Inbox = append(named.Inbox, w.letter(letter))
		}
		w.name.Cells = append(w.name.Cells, named)
	}
	w.name.Globals = slices.Clone(state.Globals)
	for k, g := range n.rules.registers {
		var steps []int
		for slot := &w.name.Globals[len(n.rules.env.Parts)+k]; *slot != 0; *slot = g.values.At(*slot).from {
			steps = append(steps, w.step(g.values.At(*slot).via))
		}
		slices.Reverse(steps)
		w.name.Registers = append(w.name.Registers, steps)
	}
	return w.name, w.err
}

// A naming writes one name.
type naming struct {
	*Namer
	name   Name
	listed map[uint32]int // the place of each transition among the steps of the name
	err    error
}

func (w *naming) local(node int, local uint32) int {
	if local == 0 {
		return atStart
	}
	return w.step(w.locals[[2]uint32{uint32(node), local}])
}

func (w *naming) letter(letter uint32) NamedLetter {
	origin := w.letters[letter]
	return NamedLetter{w.step(origin.transition), origin.index}
}

// step lists a transition after all that it needs, and returns its place.
func (w *naming) step(id uint32) int {
	if id == lts.None {
		return atStart
	}
	if place, listed := w.listed[id]; listed {
		return place
	}
	t := w.rules.Transition(id)
	step := NamedStep{Node: int(t.Node), After: w.local(int(t.Node), t.From)}
	if t.Letter != lts.None {
		step.Letter = new(w.letter(t.Letter))
	}
	if w.rules.LosesBehind(id) {
		step.Behind = w.rules.Event(id).Action
	}
	reaction, err := w.rules.reactionOf(step, t.From, t.Letter)
	w.err = cmp.Or(w.err, err)
	step.Way = id - reaction.first
	w.listed[id] = len(w.name.Steps)
	w.name.Steps = append(w.name.Steps, step)
	return w.listed[id]
}

func (r *Rules) reactionOf(step NamedStep, local, letter uint32) (*reaction, error) {
	s := r.sites[step.Node]
	if step.Behind == 0 {
		return s.react(local, letter)
	}
	return s.loseBehind(local, letter, node.Event{Kind: model.Lose, Node: model.ID(step.Node + 1), Action: step.Behind, Envelope: r.Letter(letter)})
}

// Resolve returns the state that a name of this system stands for, and learns the steps
// that it takes to get there. No search may be learning.
func (r *Rules) Resolve(name Name) (state lts.Start, err error) {
	v := resolver{rules: r}
	v.first, err = r.firstLetters()
	for i := 0; i < len(name.Steps) && err == nil; i++ {
		err = v.take(name.Steps[i])
	}
	if err != nil {
		return state, err
	}
	for _, cell := range name.Cells {
		contents := lts.Contents{v.local(cell.After)}
		for _, letter := range cell.Inbox {
			contents = append(contents, v.letter(letter))
		}
		state.Cells = append(state.Cells, contents)
	}
	state.Globals = slices.Clone(name.Globals)
	for k, steps := range name.Registers {
		for i := 0; i < len(steps) && err == nil; i++ {
			_, err = r.applyTo(r.registers[k], &state.Globals[len(r.env.Parts)+k], v.taken[steps[i]])
		}
	}
	return state, err
}

// A resolver takes the steps of one name.
type resolver struct {
	rules *Rules
	first []uint32 // the letters that are there at the start
	taken []uint32 // the transition of each step so far
}

func (v *resolver) take(step NamedStep) error {
	letter := lts.None
	if step.Letter != nil {
		letter = v.letter(*step.Letter)
	}
	reaction, err := v.rules.reactionOf(step, v.local(step.After), letter)
	v.taken = append(v.taken, reaction.first+step.Way)
	return err
}

func (v *resolver) local(after int) uint32 {
	if after == atStart {
		return 0
	}
	return v.rules.Transition(v.taken[after]).Next
}

func (v *resolver) letter(l NamedLetter) uint32 {
	if l.Step == atStart {
		return v.first[l.Index]
	}
	return v.rules.Sends(v.taken[l.Step])[l.Index].Letter
}
