package linear

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/canvassmc/canvass/model"
)

// A history is all that the operations so far mean for those to come. It forgets each operation
// that has returned, so histories that can go on in the same ways tend to be equal.
type history struct {
	Objects []object
	// Failure says why the history is not linearizable, and Blamed whose return has shown that.
	Failure string
	Blamed  model.ID
}

// An object is a part of the model that no operation on another part affects.
type object struct {
	// Example is the input of one operation on it, if the model has partitions.
	Example any
	Pending []pending // by node
	Worlds  []world   // by key
}

// A pending operation has been called, and has not returned. Its node is 0 if it never will.
type pending struct {
	Node  model.ID
	Input any
}

// A world is one way in which the operations so far may have taken effect.
type world struct {
	State   any
	Effects []effect // of each pending operation
}

// An effect says whether a pending operation has taken effect, and if so between which states. Its
// output is checked against those when it comes.
type effect struct {
	Taken         bool
	Before, After any
}

// note is the function of the observer.
func (spec specification) note(h *history, node model.ID, event any) {
	if h.Failure != "" {
		return
	}
	switch event := event.(type) {
	case call:
		if o, i := h.find(node); o != nil {
			o.abandon(i)
		}
		spec.begin(spec.objectOf(h, event.Input), pending{node, event.Input})
	case returns:
		o, i := h.find(node)
		if o == nil {
			panic(fmt.Sprintf("node %d returns, but has made no call", node))
		}
		if input := o.Pending[i].Input; !spec.finish(o, i, event.Output) {
			*h = history{Failure: fmt.Sprintf("the model allows no order in which node %d gets %s", node, spec.describe(input, event.Output)), Blamed: node}
		}
	}
}

// find returns the pending operation of a node, or a nil object.
func (h *history) find(node model.ID) (*object, int) {
	for k := range h.Objects {
		if i := slices.IndexFunc(h.Objects[k].Pending, func(p pending) bool { return p.Node == node }); i >= 0 {
			return &h.Objects[k], i
		}
	}
	return nil, 0
}

func (spec specification) objectOf(h *history, input any) *object {
	i := slices.IndexFunc(h.Objects, func(o object) bool { return spec.shareObject(o.Example, input) })
	if i < 0 {
		o := object{Worlds: []world{{State: clone(spec.Init())}}}
		if spec.partitioned() {
			o.Example = clone(input)
		}
		i, _ = slices.BinarySearchFunc(h.Objects, o, func(a, b object) int { return strings.Compare(keyOf(a.Example), keyOf(b.Example)) })
		h.Objects = slices.Insert(h.Objects, i, o)
	}
	return &h.Objects[i]
}

// abandon notes that a pending operation will never return, so that no output will be checked.
func (o *object) abandon(i int) {
	o.Pending[i].Node = 0
	for _, w := range o.Worlds {
		w.Effects[i] = effect{Taken: w.Effects[i].Taken}
	}
	o.tidy()
}

// begin adds an operation, and all the worlds in which it, and others after it, take effect.
func (spec specification) begin(o *object, p pending) {
	place := slices.IndexFunc(o.Pending, func(other pending) bool { return other.Node > p.Node })
	if place < 0 {
		place = len(o.Pending)
	}
	o.Pending = slices.Insert(o.Pending, place, p)
	known := map[string]bool{}
	for k := range o.Worlds {
		o.Worlds[k].Effects = slices.Insert(o.Worlds[k].Effects, place, effect{})
		known[keyOf(o.Worlds[k])] = true
	}
	for k := 0; k < len(o.Worlds); k++ {
		for _, next := range spec.successors(o.Worlds[k], o.Pending) {
			if key := keyOf(next); !known[key] {
				known[key] = true
				o.Worlds = append(o.Worlds, next)
			}
		}
		if len(o.Worlds) > maxWorlds {
			panic(fmt.Sprintf("%d operations are under way at once, and can take effect in more than %d ways", len(o.Pending), maxWorlds))
		}
	}
	o.tidy()
}

// maxWorlds limits the memory of a history, which can grow as the factorial of what is pending.
const maxWorlds = 1 << 17

// successors returns the worlds in which one more pending operation has taken effect.
func (spec specification) successors(w world, operations []pending) (worlds []world) {
	for i, p := range operations {
		if w.Effects[i].Taken {
			continue
		}
		for _, after := range spec.effects(w.State, p.Input) {
			next := world{clone(after), clone(w.Effects)}
			next.Effects[i].Taken = true
			if p.Node != 0 {
				next.Effects[i] = effect{true, clone(w.State), clone(after)}
			}
			worlds = append(worlds, next)
		}
	}
	return worlds
}

// finish keeps the worlds in which a pending operation has taken effect and can give an output. It
// reports whether there are any.
func (spec specification) finish(o *object, i int, output any) bool {
	input := o.Pending[i].Input
	o.Worlds = slices.DeleteFunc(o.Worlds, func(w world) bool {
		e := w.Effects[i]
		if !e.Taken {
			spec.checkForeseen(w.State, input, output)
			return true
		}
		allowed, after := spec.step(e.Before, input, output)
		return !allowed || !spec.equal(after, e.After)
	})
	o.Pending = slices.Concat(o.Pending[:i], o.Pending[i+1:])
	for k, w := range o.Worlds {
		o.Worlds[k].Effects = slices.Concat(w.Effects[:i], w.Effects[i+1:])
	}
	o.tidy()
	return len(o.Worlds) > 0
}

// tidy puts the worlds in order, each once.
func (o *object) tidy() {
	byKey := map[string]world{}
	for _, w := range o.Worlds {
		byKey[keyOf(w)] = w
	}
	o.Worlds = nil
	for _, key := range slices.Sorted(maps.Keys(byKey)) {
		o.Worlds = append(o.Worlds, byKey[key])
	}
}
