package env

import (
	"github.com/canvassmc/canvass/internal/node"
	"github.com/canvassmc/canvass/model"
)

// crashes lets nodes go down, so many times in a run, and perhaps come back. Its state
// is the number of crashes so far.
type crashes struct {
	most     uint32
	recovers bool
}

func (c crashes) Events(dst []node.Event, l *node.Local) []node.Event {
	switch {
	case !l.Down:
		return append(dst, node.Event{Kind: model.Crash, Node: l.ID()})
	case c.recovers:
		return append(dst, node.Event{Kind: model.Recover, Node: l.ID()})
	}
	return dst
}

func (crashes) Concerns(e node.Event) bool { return e.Kind == model.Crash }

func (c crashes) Apply(count uint32, _ node.Event) (uint32, bool) { return count + 1, count < c.most }

func (c crashes) States() uint32 { return c.most + 1 }
