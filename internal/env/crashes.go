package env

import (
	"github.com/canvassmc/canvass/internal/host"
	"github.com/canvassmc/canvass/internal/node"
	"github.com/canvassmc/canvass/model"
)

// crashes lets nodes go down, so many times in a run, and perhaps come back. Its state
// is the number of crashes so far.
type crashes struct{ sys *node.System }

func (c crashes) Events(dst []node.Event, l *node.Local) []node.Event {
	switch {
	case !l.Down && c.sys.IsFaulty(l.ID()):
		return append(dst, node.Event{Kind: model.Crash, Node: l.ID()})
	case l.Down && c.sys.Recover != nil:
		return append(dst, node.Event{Kind: model.Recover, Node: l.ID()})
	}
	return dst
}

func (crashes) Concerns(e node.Event) bool { return e.Kind == model.Crash }

func (c crashes) Apply(count uint32, _ node.Event) (uint32, bool) {
	return count + 1, count+1 < c.States()
}

func (c crashes) States() uint32 { return uint32(c.sys.Crashes) + 1 }

// Signals resets the links of a node that crashes, if links do so. What is sent to it while it
// is down is lost on delivery, or else when it recovers.
func (c crashes) Signals(dst []*node.Envelope, e node.Event, _ []node.Choice) []*node.Envelope {
	if !c.sys.Network.Resetting || e.Kind != model.Crash && e.Kind != model.Recover {
		return dst
	}
	dst = append(dst, signal(host.Reset, everyLink, e.Node))
	for to := model.ID(1); e.Kind == model.Crash && int(to) <= c.sys.Nodes; to++ {
		if to != e.Node && c.sys.HasLink(e.Node, to) {
			dst = append(dst, signal(host.Reset, e.Node, to))
		}
	}
	return dst
}
