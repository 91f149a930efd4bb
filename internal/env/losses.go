package env

import (
	"github.com/canvassmc/canvass/internal/node"
	"github.com/canvassmc/canvass/model"
)

// losses is a budget for the losses that the links offer. Its state is the number so far.
type losses struct{ sys *node.System }

func (losses) Events(dst []node.Event, _ *node.Local) []node.Event { return dst }

func (losses) Concerns(e node.Event) bool { return e.Kind == model.Lose }

func (l losses) Apply(count uint32, _ node.Event) (uint32, bool) {
	return count + 1, count+1 < l.States()
}

func (l losses) States() uint32 { return uint32(l.sys.Losses) + 1 }

func (losses) Signals(dst []*node.Envelope, _ node.Event, _ []node.Choice) []*node.Envelope {
	return dst
}
