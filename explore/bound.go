package explore

import (
	"errors"
	"fmt"
	"slices"

	"github.com/dustin/go-humanize/english"

	"github.com/canvassmc/canvass/internal/graph"
	"github.com/canvassmc/canvass/model"
	"github.com/canvassmc/canvass/properties"
	"github.com/canvassmc/canvass/trace"
)

// cutRuns are runs that the bound cuts short.
type cutRuns struct {
	count    int // the steps at which they are cut
	shortest *trace.Run
}

// accept gives its verdict to property i, which nothing within the bound violates. It
// holds, unless it was never put to the test, or a run that the bound cuts short could
// still have violated it.
func (a *attempt[N, M]) accept(i int) {
	a.decided[i] = true
	switch kind := a.props[i].Kind; {
	case kind == properties.KindAtEnd && !a.cache.Ends():
		a.leaveUntested(i, "no run ends")
	case kind == properties.KindAtRest && !a.rested.Load():
		a.leaveUntested(i, "no run comes to rest")
	case (kind == properties.KindTerminates || kind == properties.KindEventuallyAlways) && a.cut != nil:
		a.leaveOpen(i, a.cut)
	default:
		a.verdicts[i].Verdict = Holds
	}
}

// mindsCuts reports whether the verdict on a property can depend on whether any run
// at all is cut.
func mindsCuts[N, M any](p properties.Property[N, M]) bool {
	return !slices.Contains([]properties.Kind{properties.KindAlways, properties.KindCost, properties.KindChain}, p.Kind)
}

// leaveUntested leaves property i incomplete, since what it is about never happens.
func (a *attempt[N, M]) leaveUntested(i int, why string) {
	v := &a.verdicts[i]
	v.Reason = fmt.Sprintf("%s, so %s was never put to the test", why, model.Printable(v.Property))
	if a.cut != nil {
		v.CutRun = a.cut.shortest
		v.Reason += fmt.Sprintf(": the bound cuts %s short, and no counterexample lies within the bound", a.cut)
	}
}

// leaveOpen leaves property i incomplete, since the bound cuts runs that it is open on.
func (a *attempt[N, M]) leaveOpen(i int, cut *cutRuns) {
	v, sought := &a.verdicts[i], "counterexample"
	if a.props[i].Kind == properties.KindSometimes {
		sought = "run that meets it"
	}
	v.CutRun = cut.shortest
	v.Reason = fmt.Sprintf("the bound cuts %s short while %s is still open; no %s lies within the bound", cut, model.Printable(v.Property), sought)
}

func (c *cutRuns) String() string { return english.Plural(c.count, "run", "") }

// realizeCut returns a run of the search whose last step goes beyond the bound,
// without that step.
func (a *attempt[N, M]) realizeCut(found *graph.Lasso) (*trace.Run, error) {
	t := a.newTranslator()
	_, err := t.translate(a.From, found, false)
	if !errors.Is(err, model.ErrBeyondBound) {
		return nil, a.notReplayed(err, "the bound")
	}
	run, err := record(a.machine, nil, t.named, 0)
	run.Reason = "the bound cuts it short where node " + t.refused.String()
	return run, err
}
