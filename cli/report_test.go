package cli

import (
	"strings"
	"testing"

	"github.com/canvassmc/canvass/explore"
)

// A script cannot make a cap fall between a violation and the rebuilding of its run.
func TestAViolationWithoutARunGivesItsReason(t *testing.T) {
	const reason = "the run could not be rebuilt"
	var out strings.Builder
	a := &app{out: &output{to: &out}}
	a.printOutcome("toy", &explore.Result{Verdict: explore.Violated, Property: "low", Reason: reason})
	a.printFuzz(&searchFlags{}, &explore.FuzzResult{Verdict: explore.Violated, Property: "low", Reason: reason}, &report{System: "toy", Seed: new(uint64)})
	if strings.Count(out.String(), "low is violated: "+reason) != 2 {
		t.Errorf("check and fuzz print:\n%s", &out)
	}
}
