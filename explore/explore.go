// Package explore checks properties of a system: under every interleaving with
// [Check] and [Cost], under random ones with [Fuzz], and along a given one with
// [Replay].
//
// A violation is a result. An error means that the question could not be put: the
// system or an option is invalid, or a function of the system has broken a rule.
package explore

import (
	"cmp"
	"errors"
	"fmt"
	"runtime"
	"strings"

	"github.com/canvassmc/canvass/internal/checkpoint"
	"github.com/canvassmc/canvass/internal/learn"
	"github.com/canvassmc/canvass/internal/monitor"
	"github.com/canvassmc/canvass/internal/node"
	"github.com/canvassmc/canvass/internal/ranks"
	"github.com/canvassmc/canvass/internal/sim"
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
const Panic = monitor.Panic

// Progress is how far a search has got.
type Progress struct {
	Phase string
	Done  int   // states expanded in this phase, or runs or members finished
	Bytes int64 // of memory
	// NodeStates and LastNew are as in a [FuzzResult], for the random runs so far.
	NodeStates, LastNew int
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

// A question is a system and what to check of it, without their types. Each function of
// this package that has type parameters only makes one, and passes it on.
type question struct {
	machine *node.Machine
	claims  monitor.Claims
	// tags are those that the question needs. A checker adds Follow if chains cannot be proved short.
	tags   learn.Tags
	errand errand
	// folder is that of its checkpoints, or nil. Those are told apart by the index of the member.
	folder *checkpoint.Folder
	member int
	// team is the ranks that share its search, or nil. nested says that they are in the middle of another.
	team   *ranks.Team
	nested bool
}

// ask returns a question, or what is wrong with it.
func ask[N, M any](sys model.System[N, M], props []properties.Property[N, M]) (question, error) {
	return newQuestion(node.Erase(sys), eraseProperties(props))
}

func eraseProperties[N, M any](props []properties.Property[N, M]) []monitor.Property {
	erased := make([]monitor.Property, len(props))
	for i, p := range props {
		erased[i] = monitor.Property(p)
	}
	return erased
}

func newQuestion(sys *node.System, props []monitor.Property) (q question, err error) {
	q.claims, err = monitor.Flatten(props...)
	if err == nil {
		q.machine, err = node.NewMachine(sys)
	}
	return q, err
}

// warnings returns what looks like a slip in a system that has been searched.
func (q question) warnings() (list []string) {
	for _, pattern := range q.machine.Unmatched() {
		list = append(list, fmt.Sprintf("the pattern %q in Ignore has matched no field", pattern))
	}
	return list
}

const maxWorkers = 1024

func workers(n int) (int, error) {
	if n < 0 || n > maxWorkers {
		return 0, fmt.Errorf("there can be from 1 to %d workers, not %d", maxWorkers, n)
	}
	return cmp.Or(n, runtime.GOMAXPROCS(0)), nil
}

var errNegative = errors.New("a cap or a count cannot be negative")

// unbuilt says why a violation has no run, if it has none.
func unbuilt(run *trace.Run, reason string) string {
	if run != nil {
		return ""
	}
	return "the run that violates it could not be rebuilt, because " + reason
}

// A RunError says that a handler has broken a rule, as by sending on no link.
type RunError struct {
	Err error
	// Run leads up to the step that Err names.
	Run *trace.Run
}

func (e *RunError) Error() string {
	return fmt.Sprintf("%v\n\nThat step follows %s", e.Err, strings.TrimSpace(e.Run.String()))
}
func (e *RunError) Unwrap() error { return e.Err }

// inRun returns the failure of a step with the steps before it, if they replay.
func (q question) inRun(failure error, before []model.Step) error {
	run, err := sim.Record(q.machine, nil, before, 0)
	if err != nil || len(run.Starts) < run.Nodes {
		return failure
	}
	return &RunError{failure, run}
}
