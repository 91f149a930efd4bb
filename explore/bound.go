package explore

import (
	"errors"
	"fmt"
	"slices"

	"github.com/dustin/go-humanize/english"

	"github.com/canvassmc/canvass/internal/graph"
	"github.com/canvassmc/canvass/internal/monitor"
	"github.com/canvassmc/canvass/internal/sim"
	"github.com/canvassmc/canvass/internal/value"
	"github.com/canvassmc/canvass/trace"
)

// cutRuns are runs that the bound cuts short.
type cutRuns struct {
	count    int // the steps at which they are cut
	shortest *trace.Run
}

func (c *cutRuns) String() string { return english.Plural(c.count, "run", "") }

func (a *attempt) extent() monitor.Extent {
	return monitor.Extent{Rests: a.seen.rests.Load(), Ends: len(a.seen.ends) > 0, Changes: a.seen.changes.Load() || a.changedAtStart(), Cut: a.result.Cut > 0}
}

// changedAtStart reports whether the steps before the search have put a claim about steps to the test.
func (a *attempt) changedAtStart() bool {
	return slices.ContainsFunc(monitor.Indexes[monitor.Change](a.claims), func(i int) bool { return a.start.Monitors[i].Tested() })
}

// mindsCuts reports whether the verdict on a claim may have to show a run that is cut.
func (a *attempt) mindsCuts(c monitor.Named) bool {
	_, isResponse := c.Claim.(monitor.Response)
	return isResponse || c.Silence() != "" || c.Doubt(a.extent()) != monitor.Doubt{}
}

// accept gives its verdict to claim i, which nothing within the bound violates. It holds,
// unless it was never put to the test, or a run that the bound cuts short could still
// have violated it.
func (a *attempt) accept(i int) {
	a.decided[i] = true
	switch doubt := a.claims[i].Doubt(a.extent()); {
	case doubt.Untested != "":
		a.leaveUntested(i, doubt.Untested)
	case doubt.Open:
		a.leaveOpen(i, a.cut, "counterexample")
	case a.claims[i].Silence() != "":
		a.leaveUntested(i, a.claims[i].Silence())
	default:
		a.verdicts[i].Verdict = Holds
	}
}

// leaveUntested leaves claim i incomplete, since what it is about never happens.
func (a *attempt) leaveUntested(i int, why string) {
	v := &a.verdicts[i]
	v.Reason = untested(value.Printable(v.Property), why)
	if a.cut != nil {
		v.CutRun = a.cut.shortest
		v.Reason += fmt.Sprintf(": the bound cuts %s short, and no counterexample lies within the bound", a.cut)
	}
}

func untested(property, why string) string {
	return fmt.Sprintf("%s, so %s was never put to the test", why, property)
}

// leaveOpen leaves claim i incomplete, since the bound cuts runs that it is open on. sought
// is what would have decided it.
func (a *attempt) leaveOpen(i int, cut *cutRuns, sought string) {
	v := &a.verdicts[i]
	v.CutRun = cut.shortest
	v.Reason = fmt.Sprintf("the bound cuts %s short while %s is still open; no %s lies within the bound", cut, value.Printable(v.Property), sought)
}

// replayCut returns a run of the search whose last step goes beyond the bound,
// without that step.
func (a *attempt) replayCut(found *graph.Lasso) (*trace.Run, error) {
	l := a.newLifter()
	if _, err := l.lift(found, false); !errors.Is(err, sim.ErrBeyondBound) {
		return nil, a.notReplayed(err, "the bound")
	}
	run, err := sim.Record(a.machine, nil, l.named, 0)
	run.Reason = "the bound cuts it short where node " + l.refused.String()
	return run, err
}
