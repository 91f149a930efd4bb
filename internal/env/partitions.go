package env

import (
	"github.com/canvassmc/canvass/internal/host"
	"github.com/canvassmc/canvass/internal/node"
	"github.com/canvassmc/canvass/model"
)

// partitions cuts links and mends them, by turns. Its state counts both, so it is odd while a
// partition is in force. Which links are cut is kept in the inboxes, as signals.
type partitions struct{ sys *node.System }

// Events offers them at node 1, since every event has to be at some node.
func (partitions) Events(dst []node.Event, l *node.Local) []node.Event {
	if l.ID() != 1 {
		return dst
	}
	return append(dst, node.Event{Kind: model.Partition, Node: 1}, node.Event{Kind: model.Heal, Node: 1})
}

func (partitions) Concerns(e node.Event) bool {
	return e.Kind == model.Partition || e.Kind == model.Heal
}

func (p partitions) Apply(count uint32, e node.Event) (uint32, bool) {
	inForce := count%2 == 1
	return count + 1, count+1 < p.States() && inForce == (e.Kind == model.Heal)
}

func (p partitions) States() uint32 { return 2*uint32(p.sys.Partitions) + 1 }

func (p partitions) Signals(dst []*node.Envelope, e node.Event, choices []node.Choice) []*node.Envelope {
	switch e.Kind {
	case model.Partition:
		cut := node.CutOf(choices)
		dst = p.cutLinks(dst, cut.Left, cut.Right)
		if !cut.OneWay {
			dst = p.cutLinks(dst, cut.Right, cut.Left)
		}
	case model.Heal:
		for to := range model.ID(p.sys.Nodes) {
			dst = append(dst, signal(host.Mend, everyLink, to+1))
		}
	default:
	}
	return dst
}

func (p partitions) cutLinks(dst []*node.Envelope, senders, receivers []model.ID) []*node.Envelope {
	for _, from := range senders {
		for _, to := range receivers {
			if p.sys.HasLink(from, to) && canFail(p.sys, from, to) {
				dst = append(dst, signal(host.Cut, from, to))
			}
		}
	}
	return dst
}
