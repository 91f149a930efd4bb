package election

import (
	"cmp"
	"slices"

	"github.com/canvassmc/canvass/model"
)

// A Mutant is CompleteElect with one rule wrong.
type Mutant struct {
	Name   string
	Change string // the wrong rule, in words
	apply  func(r *rules)
}

// instead has a node in one of the roles handle a kind of message with h.
func (r *rules) instead(kind Kind, h handler, roles ...Role) {
	r.receive = func(c *context, n *Node, from model.ID, m Msg) {
		if m.Kind == kind && slices.Contains(roles, n.Role) {
			h(c, n, from, m)
		} else {
			r.dispatch(c, n, from, m)
		}
	}
}

func (r *rules) yield(c *context, n *Node, from model.ID, m Msg) { r.surrender(c, n, from, m.Stage) }

func mutantIndex(name string) int {
	return slices.IndexFunc(Mutants(), func(m Mutant) bool { return m.Name == name })
}

// Mutants returns every mutant.
func Mutants() []Mutant {
	return []Mutant{
		{"uncapped", "leads at stage n/2+1 even if there are not that many nodes to win", func(r *rules) {
			r.lead = r.N/2 + 1
		}},
		{"half", "leads at stage (n-1)/2", func(r *rules) {
			r.lead = (r.N - 1) / 2
		}},
		{"tie-attacker", "on equal stages the attacker wins", func(r *rules) {
			r.beats = func(a, b rank) bool { return a.stage >= b.stage }
		}},
		{"id-only", "the smaller identity wins, whatever the stages", func(r *rules) {
			r.beats = func(a, b rank) bool { return a.id < b.id }
		}},
		{"stage-or-id", "the attacker wins with a higher stage or a smaller identity", func(r *rules) {
			r.beats = func(a, b rank) bool { return a.stage > b.stage || a.id < b.id }
		}},
		{"no-warning", "a captured node surrenders without asking its owner", func(r *rules) {
			r.instead(Capture, r.yield, Captured)
		}},
		{"never-recapture", "a captured node always rejects", func(r *rules) {
			r.instead(Capture, func(c *context, _ *Node, from model.ID, _ Msg) {
				c.Send(from, Msg{Kind: Reject})
			}, Captured)
		}},
		{"stale-owner", "on Yes, a node keeps its old owner", func(r *rules) {
			r.instead(Yes, func(c *context, n *Node, from model.ID, m Msg) {
				owner := n.Owner
				r.dispatch(c, n, from, m)
				n.Owner = owner
			}, Captured)
		}},
		{"forward-warning", "a captured owner passes the Warning on to its own owner", func(r *rules) {
			r.instead(Warning, func(c *context, n *Node, from model.ID, m Msg) {
				if m.Waiter = cmp.Or(m.Waiter, from); n.Role == Captured {
					c.Send(n.Owner, m)
				} else {
					r.onWarning(c, n, m.Waiter, rank{m.Stage, m.Attacker})
				}
			}, Candidate, Passive, Captured)
		}},
		{"farewell", "on Yes, a node also sends its old owner a message", func(r *rules) {
			r.instead(Yes, func(c *context, n *Node, from model.ID, m Msg) {
				if n.Waiting() {
					c.Send(n.Owner, Msg{Kind: Farewell})
				}
				r.dispatch(c, n, from, m)
			}, Captured)
		}},
		{"retry", "a rejected candidate attacks again", func(r *rules) {
			r.instead(Reject, func(c *context, n *Node, _ model.ID, _ Msg) { r.advance(c, n) }, Candidate)
		}},
		{"owner-survives", "an owner that says Yes stays a candidate", func(r *rules) {
			r.instead(Warning, func(c *context, n *Node, from model.ID, m Msg) {
				before := *n
				r.dispatch(c, n, from, m)
				*n = before
			}, Candidate)
		}},
		{"no-defer", "a waiting node handles a second Capture, and forgets the first", func(r *rules) {
			r.instead(Capture, func(c *context, n *Node, from model.ID, m Msg) {
				n.Attacker = 0
				r.dispatch(c, n, from, m)
			}, Captured)
		}},
		{"close-ports", "a waiting node leaves every message in flight but its owner's", func(r *rules) {
			r.receive = func(c *context, n *Node, from model.ID, m Msg) {
				if n.Waiting() && from != n.Owner {
					c.Defer()
				} else {
					r.dispatch(c, n, from, m)
				}
			}
		}},
		{"passive-yields", "a passive node surrenders to any Capture", func(r *rules) {
			r.instead(Capture, r.yield, Passive)
		}},
		{"dead-owner-yields", "a passive or captured owner always says Yes", func(r *rules) {
			r.instead(Warning, func(c *context, _ *Node, from model.ID, m Msg) {
				c.Send(from, r.yes(m.Stage))
			}, Passive, Captured)
		}},
		{"passive-revives", "a passive node that gets an Accept is a candidate again", func(r *rules) {
			r.instead(Accept, func(c *context, n *Node, from model.ID, _ Msg) {
				n.Role = Candidate
				r.onAccept(c, n, from)
			}, Passive)
		}},
	}
}
