package election

import (
	"slices"

	"github.com/canvassmc/canvass/model"
)

type (
	context = model.Context[Msg]
	handler = func(c *context, n *Node, from model.ID, m Msg)
)

// rules is CompleteElect. Its fields are the rules that a mutant may replace.
type rules struct {
	Config
	lead    int
	beats   func(attacker, defender rank) bool
	receive handler
}

// A rank is what a contest is decided on.
type rank struct {
	stage int
	id    model.ID
}

func newRules(cfg Config) *rules {
	r := &rules{Config: cfg, lead: cfg.LeadingStage(), beats: beats}
	r.receive = r.dispatch
	return r
}

// The bigger territory wins, then the smaller identity.
func beats(a, b rank) bool { return a.stage > b.stage || a.stage == b.stage && a.id < b.id }

func (r *rules) mayWake(self model.ID, n Node) bool {
	return n.Role == Asleep && (len(r.Wake) == 0 || slices.Contains(r.Wake, self))
}

func (r *rules) wake(c *context, n *Node) {
	n.Role = Candidate
	r.advance(c, n)
}

func (r *rules) dispatch(c *context, n *Node, from model.ID, m Msg) {
	switch {
	case n.Role == Leader || n.Role == Follower:
	case m.Kind == Notify:
		*n = Node{Role: Follower}
	case m.Kind == Capture:
		r.onCapture(c, n, from, m.Stage)
	case m.Kind == Warning && n.Role != Asleep:
		r.onWarning(c, n, from, rank{m.Stage, m.Attacker})
	case m.Kind == Yes && n.Waiting():
		r.surrender(c, n, n.Attacker, m.Stage)
	case m.Kind == No && n.Waiting():
		c.Send(n.Attacker, Msg{Kind: Reject})
		n.Attacker = 0
	case m.Kind == Accept && n.Role == Candidate:
		r.onAccept(c, n, from)
	case m.Kind == Reject && n.Role == Candidate:
		n.Role, n.Won = Passive, nil
	}
}

func (r *rules) onCapture(c *context, n *Node, attacker model.ID, stage int) {
	switch {
	case n.Waiting():
		c.Defer()
	case n.Role == Captured && stage < n.OwnerStage:
		c.Send(attacker, Msg{Kind: Reject})
	case n.Role == Captured:
		n.Attacker = attacker
		c.Send(n.Owner, Msg{Kind: Warning, Stage: stage, Attacker: attacker})
	case n.Role == Asleep || r.beats(rank{stage, attacker}, rank{n.Stage, c.Self()}):
		r.surrender(c, n, attacker, stage)
	default:
		c.Send(attacker, Msg{Kind: Reject})
	}
}

// A beaten owner judges by the stage at which it stopped.
func (r *rules) onWarning(c *context, n *Node, waiter model.ID, attacker rank) {
	if !r.beats(attacker, rank{n.Stage, c.Self()}) {
		c.Send(waiter, Msg{Kind: No})
		return
	}
	c.Send(waiter, r.yes(attacker.stage))
	if n.Role == Candidate {
		n.Role, n.Won = Passive, nil
	}
}

func (r *rules) yes(stage int) Msg {
	if r.Shortcut {
		return Msg{Kind: Yes, Stage: stage}
	}
	return Msg{Kind: Yes}
}

func (r *rules) onAccept(c *context, n *Node, from model.ID) {
	if i, found := slices.BinarySearch(n.Won, from); !found {
		n.Won = slices.Insert(n.Won, i, from)
	}
	n.Stage++
	r.advance(c, n)
}

func (r *rules) surrender(c *context, n *Node, to model.ID, stage int) {
	*n = Node{Role: Captured, Stage: n.Stage, Owner: to}
	if r.Shortcut {
		n.OwnerStage = stage + 1
	}
	c.Send(to, Msg{Kind: Accept})
}

func (r *rules) advance(c *context, n *Node) {
	if n.Stage >= r.lead {
		n.Role = Leader
		c.Broadcast(Msg{Kind: Notify})
	} else if targets := r.targets(c, n); len(targets) > 0 {
		attack := Msg{Kind: Capture, Stage: n.Stage}
		if r.Trivial {
			attack.Stage = noStage
		}
		c.Send(model.Pick(c, targets), attack)
	}
}

// targets returns the nodes that n may attack next.
func (r *rules) targets(c *context, n *Node) []model.ID {
	peers, won := c.Peers(), n.Won
	targets := peers[:0]
	for _, id := range peers {
		if len(won) > 0 && won[0] == id {
			won = won[1:]
		} else {
			targets = append(targets, id)
		}
	}
	if r.Ring && len(targets) > 0 {
		next, _ := slices.BinarySearch(targets, c.Self())
		return targets[next%len(targets):][:1]
	}
	return targets
}

// trivialReceive is the trivial algorithm: ask the neighbours one at a time,
// and give way to any smaller identity. Its stage is the size of Won.
func (r *rules) trivialReceive(c *context, n *Node, from model.ID, m Msg) {
	switch {
	case n.Role == Leader || n.Role == Follower:
	case m.Kind == Notify:
		*n = Node{Role: Follower}
	case m.Kind == Capture && n.Role == Candidate && from > c.Self():
		c.Send(from, Msg{Kind: Reject})
	case m.Kind == Capture:
		*n = Node{Role: Passive}
		c.Send(from, Msg{Kind: Accept})
	case m.Kind == Accept && n.Role == Candidate:
		r.onAccept(c, n, from)
	case m.Kind == Reject && n.Role == Candidate:
		*n = Node{Role: Passive}
	}
}
