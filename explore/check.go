package explore

import (
	"context"

	"github.com/canvassmc/canvass/model"
	"github.com/canvassmc/canvass/properties"
	"github.com/canvassmc/canvass/trace"
)

// Options tune an exhaustive search. The zero value is a good start. Any cap, and
// the end of the context, makes the verdict [Incomplete].
type Options struct {
	// Workers is the number of goroutines; 0 means one for each core. No result
	// depends on it, unless random runs find a violation first: see [Check].
	Workers int
	// NoReduce turns every reduction off, and the random runs too.
	NoReduce bool
	// MaxStates caps the states, unless it is 0.
	MaxStates int
	// MaxDepth caps the steps from the start, unless it is 0. It implies NoReduce.
	MaxDepth int
	// MaxMemory caps the bytes that this search holds; 0 means three quarters of what
	// the machine or container has free.
	MaxMemory int64
	// From lists steps to take first; the search covers the runs that start so.
	From []model.Step
	// Checkpoint, unless it is "", is a folder in which the search is saved now and then, and when a
	// cap or the context stops it. The same program with the same question goes on from there, with
	// any caps and workers. A search that has been resumed ends by judging all its states again, in case
	// a parameter of the properties has changed.
	Checkpoint string
	// Progress, if set, is called many times a second, from any one goroutine.
	Progress func(Progress)
}

// A Result is the answer of an exhaustive search.
type Result struct {
	Verdict Verdict
	// Findings has a verdict for each property. The search stops at a violation,
	// which may leave others Incomplete.
	Findings []Finding

	// Property is the one violated, and Counterexample the run that does it. There
	// is none for a Sometimes that is never met, or if a cap fell before the run could
	// be rebuilt.
	Property       string
	Counterexample *trace.Run
	// Shortest says that no run violates Property in fewer steps, or gets to a
	// loop that does in fewer.
	Shortest bool

	// Reason says why the verdict is Incomplete, or why a violation has no run.
	Reason string
	// Capped says that MaxStates or MaxDepth stopped the search.
	Capped bool
	// Bounded says that the search finished, and that only the system's bound leaves
	// some properties Incomplete.
	Bounded bool
	// Assumes lists the bounds and the fairness that the verdict rests on.
	Assumes []string
	// Warnings name what looks like a slip in the system, and changes no verdict.
	Warnings []string

	// States counts the states within Depth steps of the start, which is all of them if the search has finished.
	// Transitions counts the steps from the finished levels.
	States, Transitions, Depth int
	// Cut counts the steps from those states that were not taken, for the bound.
	Cut int
	// Resumed counts the states that were read from a checkpoint.
	Resumed int
	// Reduced says that some reduction has lowered those counts, and Reductions names
	// them: "dead-letters", "loss", "partial-order" and "symmetry". If some properties
	// have had a search with more reductions, the counts are not of that one.
	Reduced    bool
	Reductions []string
	// Unused says of each other reduction, by its name, why it is off. Where many steps tell two
	// nodes apart, which of them it shows may vary from one search to the next.
	Unused map[string]string
	// Coverage is what the search has seen happen, as far as it got.
	Coverage Coverage

	// Members is how many members of a [Family] the counts add up, and Member is the index of
	// the one that is violated or incomplete. They are 1 and 0 for a single system.
	Members, Member int

	stopped bool // by a cap or the context, before it had an answer
}

// Check judges the properties under every interleaving of sys. After two seconds it gives random runs
// a share of its time, and may stop at a violation that they find.
func Check[N, M any](ctx context.Context, sys model.System[N, M], opts Options, props ...properties.Property[N, M]) (*Result, error) {
	return CheckFamily(ctx, Family[N, M]{{sys, props}}, opts)
}

func (q question) check(ctx context.Context, opts Options) (*Result, error) {
	var partial, caught bool
	result, err := q.run(ctx, opts, func(a *attempt) error {
		defer func() { partial, caught = a.improvable, a.hunt.reported }()
		return a.check()
	})
	improvable := err == nil && result.Counterexample != nil && !result.Shortest && (result.Reduced || partial)
	if improvable && !caught && ctx.Err() == nil {
		q.shorten(ctx, opts, result, partial)
	}
	return result, err
}

// Costs are the least and the most that a run can cost. They are set only if the
// verdict is [Holds].
type Costs struct {
	Result
	// Fewest is the least cost of a run that ends, and Cheapest is such a run, or
	// nil if none ends.
	Fewest   int
	Cheapest *trace.Run
	// Most is the greatest cost of any run, and Dearest is such a run. If Dearest
	// has a loop, there is no greatest.
	Most    int
	Dearest *trace.Run
}

// Cost finds the exact range of a cost over the runs of sys.
func Cost[N, M any](ctx context.Context, sys model.System[N, M], opts Options, cost properties.Cost[M]) (*Costs, error) {
	return CostFamily(ctx, Family[N, M]{{System: sys}}, opts, cost)
}

// costsOf finds the range of the cost of a question's one claim.
func costsOf(ctx context.Context, q question, opts Options) (*Costs, error) {
	var costs Costs
	result, err := q.run(ctx, opts, func(a *attempt) error { return a.measure(&costs) })
	if err != nil {
		return nil, err
	}
	result.Findings = nil
	if result.Verdict != Holds {
		return &Costs{Result: *result}, nil
	}
	costs.Result = *result
	return &costs, nil
}
