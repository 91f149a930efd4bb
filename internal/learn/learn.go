// Package learn turns a system's handlers into [lts.Rules]. It runs users' code only the
// first time that a local meets an event, and audits it then.
//
// A reaction is the transitions of one local on one letter, or on its own. A transition is
// used once some cell has it. Others are learned only to ask whether a letter would be
// ignored, and prove nothing about the system.
package learn

import (
	"cmp"
	"slices"
	"sync"

	"github.com/canvassmc/canvass/internal/env"
	"github.com/canvassmc/canvass/internal/host"
	"github.com/canvassmc/canvass/internal/lts"
	"github.com/canvassmc/canvass/internal/node"
	"github.com/canvassmc/canvass/internal/sim"
	"github.com/canvassmc/canvass/internal/store"
	"github.com/canvassmc/canvass/model"
)

// Options set up Rules.
type Options struct {
	Memory *store.Memory
	Tags
	// MaxStates, unless it is 0, is the most states that one event may lead to.
	MaxStates int
	// Unaudited leaves out the audits, for a search that no verdict rests on.
	Unaudited bool
}

// Tags say what else a letter carries, beside its message.
type Tags struct {
	// Follow lets a run pick any one chain to follow, which decides chains exactly.
	Follow bool
	// Thread, with Follow, has it follow one message after another instead, each sent on receiving the last.
	Thread bool
	// TooDeep, unless it is 0, gives each letter its depth, and cuts off a step that sends one so deep.
	TooDeep int
}

// Rules are the steps of a system from where a run has got to, as far as they are learned.
type Rules struct {
	Options
	start     *sim.Runner // which takes no more steps
	sys       *node.System
	env       *env.Env
	chains    []chain
	sites     []*site
	registers []*register
	arena     *store.Arena
	budget    budget
	round     uint8 // counts the calls of Restart

	mu          sync.Mutex // guards what follows, but for reading the arrays
	machine     *node.Machine
	letters     store.Array[letter]
	letterIDs   map[letterKey]uint32
	letterTwins map[letterKey][]*node.Envelope // with a letter's key, and other ignored fields
	transitions *store.Array[transition]
	sends       *store.Array[lts.Send]
	choices     *store.Array[node.Choice]
	changes     store.Array[*change]
	changeIDs   map[string]uint32 // one more than the index of each, by its key
	failures    map[uint32]error  // of the Failed transitions
	used        []uint32
	fault       error
}

// A letter is one message that stands for all with its key, or else a signal.
type letter struct {
	*node.Envelope
	chain uint32 // its tag, or 0: the chain that is followed, a thread or a depth, as the search has asked
}

type letterKey struct {
	from, to model.ID
	chain    uint32
	signal   host.Signal
	message  string
}

func keyOf(e *node.Envelope, chain uint32) letterKey {
	return letterKey{e.From, e.To, chain, e.Signal, e.Key}
}

// A span is some consecutive elements of an array.
type span struct{ first, count uint32 }

func (s span) end() uint32 { return s.first + s.count }

// A transition is an lts.Transition, with what only this package needs.
type transition struct {
	lts.Transition
	sends, choices span
	action         uint32 // as in its event, or the place of its timer among those running
	change         uint32 // as numberChange returns it
	adds           uint32 // the messages that it adds to the chain followed
	opens          uint8  // the chain that it starts to follow, as in letter.chain
	kind           model.Kind
}

// New returns rules that know only the state in which start is.
func New(start *sim.Runner, opts Options) (*Rules, error) {
	arena := store.NewArena(opts.Memory)
	r := &Rules{
		Options: opts, start: start, sys: start.Machine.System(), env: start.Env, chains: chainsOf(start), arena: arena,
		budget:      newBudget(),
		machine:     start.Machine.Fork(),
		letterIDs:   map[letterKey]uint32{},
		letterTwins: map[letterKey][]*node.Envelope{},
		transitions: store.NewArray[transition](arena),
		sends:       store.NewArray[lts.Send](arena),
		choices:     store.NewArray[node.Choice](arena),
		failures:    map[uint32]error{},
		changeIDs:   map[string]uint32{},
	}
	for i, l := range start.Locals() {
		s := newSite(r, i)
		r.sites = append(r.sites, s)
		if _, err := s.intern(l); err != nil {
			return nil, err
		}
	}
	return r, r.addRegisters()
}

// Restart readies the rules for a search, in which no transition is used yet.
func (r *Rules) Restart() {
	r.round++
	r.used = r.used[:0]
}

// Tidy frees tables that have been replaced. No search may be learning.
func (r *Rules) Tidy() { r.arena.Tidy() }

// Shape is part of [lts.Labels].
func (r *Rules) Shape() lts.Shape {
	shape := lts.Shape{Nodes: len(r.sites), Slots: r.slotOf(len(r.registers)), Wide: len(r.registers) > 0, Commutes: r.sys.BoundState == nil && r.env.Commute()}
	shape.Unordered = r.sys.Network.Unordered
	for _, part := range r.env.Parts {
		shape.Wide = shape.Wide || part.States() >= 1<<lts.NarrowBits
	}
	for i, l := range r.start.Locals() {
		if l.Pending {
			shape.Starters = append(shape.Starters, i)
		}
	}
	if r.Follow {
		shape.Slots++
		shape.Wide = true
	}
	return shape
}

// Starts is part of [lts.Rules]. The first follows no chain.
func (r *Rules) Starts() (starts []lts.Start, err error) {
	for _, followed := range r.startingChains() {
		start := lts.Start{Globals: slices.Concat(r.start.Parts(), make([]uint32, len(r.registers)))}
		if r.Follow {
			start.Globals = append(start.Globals, followed.slot())
		}
		for _, l := range r.start.Locals() {
			cell := lts.Contents{0}
			for _, e := range r.start.Inbox(l.ID()) {
				send, err := r.send(e, r.firstTag(e, followed))
				if err != nil {
					return nil, err
				}
				cell = append(cell, send.Letter)
			}
			start.Cells = append(start.Cells, cell)
		}
		starts = append(starts, start)
	}
	return starts, nil
}

// send returns the letter of a message.
func (r *Rules) send(e *node.Envelope, chain uint32) (send lts.Send, err error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	key := keyOf(e, chain)
	id, known := r.letterIDs[key]
	switch {
	case !known:
		id, err = r.letters.Append(letter{e, chain})
		r.letterIDs[key] = id
		r.Memory.Charge(letterBytes + e.Bytes())
	case chain == 0 && e.Shape.Partial && !r.Unaudited:
		r.noteLetterTwin(r.Letter(id), e)
	}
	return lts.Send{Letter: id, To: uint32(e.To - 1)}, err
}

// What the rules keep on the heap for each thing that they learn, besides users' values.
const (
	letterBytes  = 400 // an envelope may keep alive those allocated with it
	localBytes   = 90
	historyBytes = 80
)

// Transition is part of [lts.Labels].
func (r *Rules) Transition(id uint32) lts.Transition { return r.transitions.At(id).Transition }

// Sends is part of [lts.Labels].
func (r *Rules) Sends(id uint32) []lts.Send {
	s := r.transitions.At(id).sends
	return r.sends.All()[s.first:s.end()]
}

// Event returns what sets a transition off.
func (r *Rules) Event(id uint32) node.Event {
	t := r.transitions.At(id)
	e := node.Event{Kind: t.kind, Node: model.ID(t.Node + 1), Action: int(t.action)}
	if t.Letter != lts.None {
		e.Envelope = r.Letter(t.Letter)
	}
	if t.kind == model.Fire {
		e.Timer = r.Local(int(t.Node), t.From).Timers()[t.action]
		e.Action = 0
	}
	return e
}

// Apply is part of [lts.Labels].
func (r *Rules) Apply(id uint32, globals []uint32) (bool, error) {
	t, e, parts := r.transitions.At(id), r.Event(id), globals[:len(r.env.Parts)]
	if !r.env.Allows(parts, e) {
		return false, nil
	}
	r.env.Apply(parts, e)
	for k := 0; k < len(r.registers) && t.change != 0; k++ {
		if allowed, err := r.applyTo(r.registers[k], &globals[len(parts)+k], id); !allowed {
			return false, err
		}
	}
	return !r.Follow || t.follow(&globals[len(globals)-1]), nil
}

// Undo is part of [lts.Labels].
func (r *Rules) Undo(id uint32, global int, value uint32) (before []uint32) {
	switch t, k := r.transitions.At(id), global-len(r.env.Parts); {
	case k == len(r.registers):
		return t.unfollow(value)
	case k >= 0 && t.change == 0:
		return []uint32{value}
	case k >= 0:
		return r.undo(r.registers[k], t.change, value)
	}
	e, part := r.Event(id), r.env.Parts[global]
	if !part.Concerns(e) {
		return []uint32{value}
	}
	for state := range part.States() {
		if next, allowed := part.Apply(state, e); allowed && next == value {
			before = append(before, state)
		}
	}
	return before
}

// Letter returns the envelope of a letter. Like Local, it is safe for concurrent use.
func (r *Rules) Letter(id uint32) *node.Envelope { return r.letters.At(id).Envelope }

// Receiver returns the node that a letter goes to.
func (r *Rules) Receiver(letter uint32) int { return int(r.Letter(letter).To - 1) }

// Local returns a state of a node.
func (r *Rules) Local(node int, id uint32) *node.Local { return *r.sites[node].states.At(id) }

// The methods below are for when no search is learning.

// Transitions returns how many there are.
func (r *Rules) Transitions() int { return r.transitions.Len() }

// Used returns the transitions that are steps of some cell, in the order found.
func (r *Rules) Used() []uint32 { return r.used }

// Choices returns what a transition picks.
func (r *Rules) Choices(id uint32) []node.Choice {
	s := r.transitions.At(id).choices
	return r.choices.All()[s.first:s.end()]
}

// Sent appends the messages that a transition sends.
func (r *Rules) Sent(dst []*node.Envelope, id uint32) []*node.Envelope {
	for _, send := range r.Sends(id) {
		if e := r.Letter(send.Letter); !e.IsSignal() {
			dst = append(dst, e)
		}
	}
	return dst
}

// Failure returns why a transition is Failed.
func (r *Rules) Failure(id uint32) error { return r.failures[id] }

// Fault returns the first rule that an audit has found broken, if any.
func (r *Rules) Fault() error { return r.fault }

// report notes the result of an audit.
func (r *Rules) report(err error) {
	if err != nil {
		r.mu.Lock()
		defer r.mu.Unlock()
		r.fault = cmp.Or(r.fault, err)
	}
}
