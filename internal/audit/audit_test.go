package audit_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/canvassmc/canvass/internal/audit"
	"github.com/canvassmc/canvass/internal/toy"
	"github.com/canvassmc/canvass/model"
	"github.com/canvassmc/canvass/properties"
)

type state = model.State[toy.Relayer, int]

func TestAnOpinionNotesViolations(t *testing.T) {
	for tokens, want := range map[int]bool{0: true, 2: false} {
		opinion := audit.NewOpinion(toy.Erase(t, toy.Relay(3), toy.HearsAtMost(tokens)))
		if err := opinion.Take(audit.Session{Work: 300, Inspect: true}); err != nil || opinion.Violated["quiet"] != want {
			t.Errorf("at most %d tokens: violated is %v, with the error %v", tokens, opinion.Violated, err)
		}
	}
}

func TestASecondOpinionFindsAReaderThatHasChangedItsMind(t *testing.T) {
	ghost := false
	opinion := audit.NewOpinion(toy.Erase(t, toy.Relay(2), properties.Sometimes("haunted", func(state) bool { return ghost })))
	if err := opinion.Take(audit.Session{Work: 50, Inspect: true}); err != nil {
		t.Fatal(err)
	}
	ghost = true
	if err := opinion.Take(audit.Session{Work: 50}); err == nil || !strings.Contains(err.Error(), "the goal of the property haunted gives two answers") {
		t.Errorf("got %v", err)
	}
}

func TestAReaderThatWritesIsNamed(t *testing.T) {
	sys := model.System[[]int, int]{Nodes: 1, Init: func(_ *model.Context[int], n *[]int) { *n = []int{2, 1} }}
	sorts := properties.Always("sorts", func(s model.State[[]int, int]) error {
		slices.Sort(s.Node(1))
		return nil
	})
	err := audit.NewOpinion(toy.Erase(t, sys, sorts)).Take(audit.Session{Work: 10, Inspect: true})
	if err == nil || !strings.Contains(err.Error(), "the check of the property sorts changes") {
		t.Errorf("got %v", err)
	}
}
