package env_test

import (
	"slices"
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

func TestOrdinalsCountEqualMessagesOnOneLink(t *testing.T) {
	links := env.New(&node.System{Network: model.Network{Lossy: true}}).Links
	for _, length := range []int{6, 60} {
		var inbox []*node.Envelope
		var want []int
		for from := range model.ID(2) {
			for i := range length {
				inbox = append(inbox, &node.Envelope{From: from + 1, Key: "abc"[i%3:][:1]})
				want = append(want, 1+i/3)
			}
		}
		if got := links.Ordinals(nil, inbox); !slices.Equal(got, want) {
			t.Error(got)
		}
	}
}
