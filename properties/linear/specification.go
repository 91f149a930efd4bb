package linear

import (
	"context"
	"fmt"
	"reflect"
	"slices"
	"sync"
	"unsafe"

	"github.com/anishathalye/porcupine"

	"github.com/canvassmc/canvass/internal/value"
)

// A specification is a model, with the outputs to try for an operation that has not returned.
type specification struct {
	porcupine.Model
	outputs []any
}

func (spec specification) step(state, input, output any) (bool, any) {
	if spec.StepContext != nil {
		return spec.StepContext(context.Background(), state, input, output)
	}
	return spec.Step(state, input, output)
}

// guess is step for an output that may be of the wrong type, at which a model may panic.
func (spec specification) guess(state, input, output any) (allowed bool, after any) {
	defer func() { _ = recover() }()
	return spec.step(state, input, output)
}

// effects returns the states that an operation may leave. One that allows none of the outputs is
// taken to change nothing, as a read does.
func (spec specification) effects(state, input any) (states []any) {
	for _, output := range spec.outputs {
		if allowed, after := spec.guess(state, input, output); allowed {
			states = append(states, after)
		}
	}
	if states == nil {
		return []any{state}
	}
	return states
}

// checkForeseen panics if an output has an effect that none of those tried has.
func (spec specification) checkForeseen(state, input, output any) {
	allowed, after := spec.step(state, input, output)
	if allowed && !slices.ContainsFunc(spec.effects(state, input), func(foreseen any) bool { return spec.equal(foreseen, after) }) {
		panic(fmt.Sprintf("%s has an effect that no output given to linear.Property has: add %#v to those", spec.describe(input, output), output))
	}
}

func (spec specification) equal(a, b any) bool {
	if spec.Equal != nil {
		return spec.Equal(a, b)
	}
	return keyOf(a) == keyOf(b)
}

func (spec specification) partitioned() bool {
	return spec.Partition != nil || spec.PartitionEvent != nil
}

// shareObject reports whether the model puts two operations in one partition, by their inputs.
func (spec specification) shareObject(a, b any) bool {
	switch {
	case spec.Partition != nil:
		both := []porcupine.Operation{{Input: a, Output: spec.outputs[0]}, {Input: b, Output: spec.outputs[0]}}
		return slices.ContainsFunc(spec.Partition(both), func(part []porcupine.Operation) bool { return len(part) == len(both) })
	case spec.PartitionEvent != nil:
		both := []porcupine.Event{{Kind: porcupine.CallEvent, Value: a}, {Kind: porcupine.CallEvent, Value: b, Id: 1}}
		return slices.ContainsFunc(spec.PartitionEvent(both), func(part []porcupine.Event) bool { return len(part) == len(both) })
	}
	return true
}

func (spec specification) describe(input, output any) string {
	switch {
	case spec.DescribeOperation != nil:
		return spec.DescribeOperation(input, output)
	case output == nil:
		return text(input)
	}
	return text(input) + " → " + text(output)
}

// The values of a model are of any type. These functions compare, copy and print them as those of
// a node are.
var (
	codec   = value.NewCodec(false, nil)
	walkers = sync.Pool{New: func() any { return codec.NewWalker(reflect.TypeFor[any]()) }}
)

// walk calls use with a walker and the key and shape of a value.
func walk(v *any, use func(*value.Walker, []byte, value.Shape)) {
	w := walkers.Get().(*value.Walker)
	defer walkers.Put(w)
	key, shape, err := w.Append(nil, unsafe.Pointer(v))
	if err != nil {
		panic(err)
	}
	use(w, key, shape)
}

func keyOf(v any) (key string) {
	walk(&v, func(_ *value.Walker, bytes []byte, _ value.Shape) { key = string(bytes) })
	return key
}

// clone returns a copy that shares no memory. What is shared is part of a value's key, and would
// keep equal histories apart.
func clone[T any](v T) T {
	var boxed any = v
	walk(&boxed, func(w *value.Walker, _ []byte, shape value.Shape) {
		w.Detach(unsafe.Pointer(&boxed), unsafe.Pointer(&boxed), shape, value.Tight)
	})
	v, _ = boxed.(T) // which fails only for nil
	return v
}

func text(v any) string { return codec.Text(reflect.ValueOf(&v).Elem()) }
