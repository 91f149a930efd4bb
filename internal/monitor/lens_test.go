package monitor_test

import (
	"errors"
	"math"
	"reflect"
	"testing"
	"unsafe"

	"github.com/canvassmc/canvass/internal/host"
	"github.com/canvassmc/canvass/internal/monitor"
)

func TestALensHidesOnlyWhatNoClaimCouldTellApart(t *testing.T) {
	type log struct{ entries []any }
	lens := monitor.Lens{View: func(n *host.Node) reflect.Value { return reflect.ValueOf(*(*any)(n.Value)) }}
	failure := errors.New("failed")
	for i, c := range []struct {
		a, b   any
		hidden bool
	}{
		{log{[]any{1, "x", failure}}, log{[]any{1, "x", failure}}, true},
		{map[int][]int{1: {2}}, map[int][]int{1: {2}}, true},
		{nil, nil, true},
		{log{[]any{failure}}, log{[]any{errors.New("failed")}}, false},
		{map[int]int{1: 0}, map[int]int{2: 0}, false},
		{[]int{}, []int(nil), false},
		{0.0, math.Copysign(0, -1), false},
		{1, int8(1), false},
	} {
		if got := lens.Hides(&host.Node{Value: unsafe.Pointer(&c.a)}, &host.Node{Value: unsafe.Pointer(&c.b)}); got != c.hidden {
			t.Errorf("case %d: %v and %v are hidden: %t", i, c.a, c.b, got)
		}
	}
	if lens.Hides(&host.Node{}, &host.Node{}) {
		t.Error("a view that panics hides something")
	}
}
