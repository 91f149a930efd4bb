package explore

import (
	"github.com/canvassmc/canvass/internal/merge"
	"github.com/canvassmc/canvass/internal/node"
	"github.com/canvassmc/canvass/internal/steplog"
	"github.com/canvassmc/canvass/model"
	"github.com/canvassmc/canvass/trace"
)

// ErrDeviation says that a real run did what its model forbids.
var ErrDeviation = merge.ErrDeviation

// Merge reads the files in which the nodes of package deploy have logged a real run of sys, and returns
// that as a trace which expects no violation. [Replay] then judges properties on it.
//
// If the run did what sys forbids, the error is [ErrDeviation], and the trace ends with the step at
// fault. If a log lacks steps, those that follow from them are left out, and a warning says so.
func Merge[N, M any](sys model.System[N, M], logs ...string) (t *trace.Trace, warnings []string, err error) {
	run, err := steplog.Read(logs...)
	if err != nil {
		return nil, nil, err
	}
	return merge.Merge(node.Erase(sys), run)
}
