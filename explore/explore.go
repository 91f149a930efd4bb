// Package explore checks properties of a system: under every interleaving with
// [Check] and [Cost], under random ones with [Fuzz], and along a given one with
// [Replay].
//
// A violation is a result. An error means that the question could not be put:
// the system or an option is invalid, or a handler is not deterministic.
package explore

import (
	"cmp"
	"errors"
	"fmt"
	"runtime"
	"slices"
	"strings"

	"github.com/canvassmc/canvass/internal/memo"
	"github.com/canvassmc/canvass/model"
	"github.com/canvassmc/canvass/properties"
	"github.com/canvassmc/canvass/trace"
)

// A Verdict is the answer of a search.
type Verdict string

// The verdicts.
const (
	Holds    Verdict = "holds"
	Violated Verdict = "violated"
	// Incomplete says that a cap stopped the search before it had an answer, or that
	// the system's runs leave a property open or untested.
	Incomplete Verdict = "incomplete"
	// NotFound is the most that a random search can say.
	NotFound Verdict = "not-found"
)

// Panic is the property that a run violates when a handler or a guard panics.
const Panic = "panic"

// Progress is how far a search has got.
type Progress struct {
	Phase string
	Done  int   // states expanded in this phase, or runs finished
	Bytes int64 // of memory
}

// A Finding is the verdict on one property.
type Finding struct {
	Property string
	Verdict  Verdict
	// Witness is a run that meets a [properties.Sometimes].
	Witness *trace.Run
	// Reason says why a finished search leaves the property Incomplete.
	Reason string
	// CutRun is a shortest run that the system's bound cuts short, if that is why.
	CutRun *trace.Run
}

// prepare checks a question before any search.
func prepare[N, M any](sys model.System[N, M], props []properties.Property[N, M]) (*model.Machine[N, M], error) {
	chains := 0
	for _, p := range props {
		switch {
		case strings.TrimSpace(p.Name) == "" || p.Name == Panic:
			return nil, fmt.Errorf("a property cannot be named %q", p.Name)
		case p.Check == nil && p.Goal == nil && p.Cost == nil && p.Link == nil && p.Kind != properties.KindTerminates,
			p.Kind == 0, p.Kind == properties.KindLeadsTo && p.Trigger == nil:
			return nil, fmt.Errorf("the property %s has no function to call", p.Name)
		case p.Kind == properties.KindChain:
			if chains++; chains > memo.MaxChains || p.Limit < 1 || p.Limit >= memo.MaxChainSize {
				return nil, fmt.Errorf("%s: there can be %d chain properties, with limits from 1 to %d",
					p.Name, memo.MaxChains, memo.MaxChainSize-1)
			}
		}
	}
	return model.NewMachine(sys)
}

const maxWorkers = 1024

func workers(n int) (int, error) {
	if n < 0 || n > maxWorkers {
		return 0, fmt.Errorf("there can be from 1 to %d workers, not %d", maxWorkers, n)
	}
	return cmp.Or(n, runtime.GOMAXPROCS(0)), nil
}

var errNegative = errors.New("a cap or a count cannot be negative")

// named returns the properties with one name.
func named[N, M any](props []properties.Property[N, M], name string) []properties.Property[N, M] {
	return slices.DeleteFunc(slices.Clone(props), func(p properties.Property[N, M]) bool { return p.Name != name })
}
