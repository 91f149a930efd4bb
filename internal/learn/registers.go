package learn

import (
	"bytes"
	"cmp"
	"slices"
	"sync"

	"github.com/canvassmc/canvass/internal/env"
	"github.com/canvassmc/canvass/internal/node"
	"github.com/canvassmc/canvass/internal/store"
	"github.com/canvassmc/canvass/model"
)

// A register is a slot of the state whose values are no mere numbers: time, or the value of an
// observer. It numbers them, and remembers what each change makes of each.
//
// The slots after the cells are those of the environment's parts, then the registers, and last the
// chain that is followed, if any.
type register struct {
	advance func(from registered, c *change) (to registered, allowed bool, err error)

	mu      sync.Mutex // held to write what follows
	keys    *store.Strings
	values  store.Array[registered]
	next    *store.Table           // from a value and a change, to one more than the next value, or 0
	sources map[[2]uint32][]uint32 // the other way, as far as indexed has got
	steps   []RegisterStep         // those in next that are allowed
	indexed int
}

// registered is a value of a register.
type registered struct {
	time     *env.Time
	observed *node.Local
	failure  error // of the observer, which then stays as it is
}

func (v registered) key() []byte {
	switch {
	case v.failure != nil:
		return append([]byte{0xff}, v.failure.Error()...)
	case v.time != nil:
		return v.time.AppendKey(nil)
	}
	return v.observed.Key()
}

// A change is an env.Change that stands for all with its key.
type change struct {
	env.Change
	timed bool
}

// addRegisters makes one for time, if the system has it, and one for each observer.
func (r *Rules) addRegisters() (err error) {
	add := func(first registered, advance func(registered, *change) (registered, bool, error)) {
		g := &register{advance: advance, keys: store.NewStrings(r.arena), next: store.NewTable(r.arena)}
		_, failure := g.intern(first, r.Memory)
		err = cmp.Or(err, failure)
		r.registers = append(r.registers, g)
	}
	if time := r.start.Time(); time != nil {
		add(registered{time: time}, r.advanceTime)
	}
	for i, o := range r.start.Claims.Observers() {
		add(registered{observed: r.start.Observed()[i]}, func(v registered, c *change) (registered, bool, error) {
			if v.failure == nil {
				v.observed, v.failure = o.See(v.observed, c.Records)
			}
			return v, true, nil
		})
	}
	return err
}

func (r *Rules) advanceTime(v registered, c *change) (registered, bool, error) {
	if !c.timed || !v.time.Allows(c.Event) {
		return v, !c.timed, nil
	}
	stillStarting := c.Event.Kind == model.Start && slices.ContainsFunc(r.start.Locals()[c.Event.Node:], func(l *node.Local) bool { return l.Pending })
	time, err := r.env.Advance(v.time, &c.Change, 0, !stillStarting)
	return registered{time: time}, true, err
}

func (g *register) intern(v registered, memory *store.Memory) (uint32, error) {
	key := v.key()
	id, fresh, err := g.keys.Intern(key)
	if err != nil || !fresh {
		return id, err
	}
	memory.Charge(localBytes + 8*len(key))
	return g.values.Append(v)
}

// applyTo takes a transition on a slot of a register, or returns false if its value forbids that.
func (r *Rules) applyTo(g *register, slot *uint32, id uint32) (allowed bool, err error) {
	number := r.transitions.At(id).change
	next, known := g.next.Get(*slot, number)
	if !known {
		next, err = r.learnChange(g, *slot, id)
	}
	if next != 0 {
		*slot = next - 1
	}
	return next != 0, err
}

func (r *Rules) learnChange(g *register, from, id uint32) (next uint32, err error) {
	const stepBytes = 12
	number := r.transitions.At(id).change
	store.Lock(&g.mu)
	defer g.mu.Unlock()
	if next, known := g.next.Get(from, number); known {
		return next, nil
	}
	v, allowed, err := g.advance(*g.values.At(from), *r.changes.At(number - 1))
	if allowed && err == nil {
		next, err = g.intern(v, r.Memory)
	}
	if err != nil {
		return 0, err
	}
	if allowed {
		g.steps = append(g.steps, RegisterStep{from, id, next})
		r.Memory.Charge(stepBytes)
		next++
	}
	return next, g.next.Put(from, number, next)
}

// undo returns the values that a change is known to turn into the given one.
func (r *Rules) undo(g *register, number, value uint32) []uint32 {
	if g.sources == nil {
		g.sources = map[[2]uint32][]uint32{}
	}
	for _, step := range g.steps[g.indexed:] {
		key := [2]uint32{r.transitions.At(step.Via).change, step.Next}
		g.sources[key] = append(g.sources[key], step.From)
	}
	g.indexed = len(g.steps)
	return g.sources[[2]uint32{number, value}]
}

// numberChange returns one more than the number of what an outcome does aside, or 0 if nothing.
func (r *Rules) numberChange(e node.Event, o *node.Outcome, signals []*node.Envelope) (uint32, error) {
	if !r.sys.Timed() && !o.HasAside() {
		return 0, nil
	}
	c := new(change)
	c.Change, c.timed = r.env.Change(e, o, signals)
	// Time begins to pass with the last start-up.
	c.timed = c.timed || e.Kind == model.Start && r.sys.Timed()
	if !c.timed && !o.HasAside() {
		return 0, nil
	}
	key := string(c.AppendKey(nil))
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.changeIDs[key] == 0 {
		id, err := r.changes.Append(c)
		if err != nil {
			return 0, err
		}
		r.changeIDs[key] = id + 1
		r.Memory.Charge(letterBytes + len(key))
	}
	return r.changeIDs[key], nil
}

// Settings returns what a transition does to timers.
func (r *Rules) Settings(id uint32) []node.Setting {
	if number := r.transitions.At(id).change; number != 0 {
		return (*r.changes.At(number - 1)).Settings
	}
	return nil
}

// ObserverSlots returns the slot of each observer in a state.
func (r *Rules) ObserverSlots() (slots []int) {
	end := r.slotOf(len(r.registers))
	for slot := end - len(r.start.Observed()); slot < end; slot++ {
		slots = append(slots, slot)
	}
	return slots
}

// Observed returns the value of observer i in a state, or else why it has failed.
func (r *Rules) Observed(state []uint32, i int) (*node.Local, error) {
	k := len(r.registers) - len(r.start.Observed()) + i
	v := r.registers[k].values.At(state[r.slotOf(k)])
	return v.observed, v.failure
}

// CompareGlobals is part of [lts.Rules].
func (r *Rules) CompareGlobals(a, b []uint32) int {
	for slot := range a {
		k := slot - len(r.env.Parts)
		switch {
		case a[slot] == b[slot]:
		case k >= 0 && k < len(r.registers):
			return bytes.Compare(r.registers[k].keys.At(a[slot]), r.registers[k].keys.At(b[slot]))
		default:
			return cmp.Compare(a[slot], b[slot])
		}
	}
	return 0
}

// slotOf returns the slot of register k in a state.
func (r *Rules) slotOf(k int) int { return len(r.sites) + len(r.env.Parts) + k }
