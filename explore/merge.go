package explore

import (
	"github.com/canvassmc/canvass/internal/merge"
	"github.com/canvassmc/canvass/internal/node"
	"github.com/canvassmc/canvass/internal/steplog"
	"github.com/canvassmc/canvass/model"
	"github.com/canvassmc/canvass/trace"
)

// The errors with which [Merge] still returns a trace.
var (
	// ErrDeviation says that a real run did what its model forbids. The trace ends with the step at fault.
	ErrDeviation = merge.ErrDeviation
	// ErrPartial says that a log is missing or lacks steps. The trace leaves out the steps that depend on those.
	ErrPartial = merge.ErrPartial
)

// Merge reads the files in which the nodes of package deploy have logged a real run of sys, and returns
// that as a trace which expects no violation. [Replay] then judges properties on it.
func Merge[N, M any](sys model.System[N, M], logs ...string) (*trace.Trace, error) {
	run, err := steplog.Read(logs...)
	if err != nil {
		return nil, err
	}
	return merge.Merge(node.Erase(sys), run)
}
