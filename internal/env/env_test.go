package env_test

import (
	"testing"

	"github.com/canvassmc/canvass/internal/env"
	"github.com/canvassmc/canvass/internal/node"
	"github.com/canvassmc/canvass/model"
)

func TestCrashesRunOut(t *testing.T) {
	e := env.New(&node.System{Crashes: 2})
	states := make([]uint32, len(e.Parts))
	crash := node.Event{Kind: model.Crash, Node: 1}
	crashes := 0
	for crashes < 10 && e.Allows(states, crash) {
		e.Apply(states, crash)
		crashes++
	}
	if crashes != 2 {
		t.Errorf("there were %d crashes, want 2", crashes)
	}
	if !e.Allows(states, node.Event{Kind: model.Recover, Node: 1}) {
		t.Error("a node cannot recover from the last crash")
	}
}

func TestWhatIsDue(t *testing.T) {
	e := env.New(&node.System{Actions: []node.Action{{Name: "may"}, {Name: "must", Fair: true}}})
	for event, want := range map[node.Event]bool{
		{Kind: model.Act, Action: 0}: false,
		{Kind: model.Act, Action: 1}: true,
		{Kind: model.Deliver}:        true,
		{Kind: model.Recover}:        true,
		{Kind: model.Lose}:           false,
		{Kind: model.Duplicate}:      false,
		{Kind: model.Crash}:          false,
	} {
		if got := e.Due(event); got != want {
			t.Errorf("Due(%+v) is %t, want %t", event, got, want)
		}
	}
}
