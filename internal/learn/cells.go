package learn

import (
	"bytes"
	"cmp"
	"slices"
	"strings"

	"github.com/canvassmc/canvass/internal/env"
	"github.com/canvassmc/canvass/internal/lts"
	"github.com/canvassmc/canvass/internal/node"
	"github.com/canvassmc/canvass/internal/store"
	"github.com/canvassmc/canvass/model"
)

// This file makes the steps of a cell out of the reactions of its local.

// Steps is part of [lts.Rules].
func (r *Rules) Steps(node int, cell lts.Contents) (*lts.Steps, error) {
	s := r.sites[node]
	s.steps = lts.Steps{List: s.steps.List[:0]}
	s.contents = s.contents[:0]
	own, err := s.react(cell.Local(), lts.None)
	if err == nil {
		err = s.addSteps(cell, own, 0)
	}
	if r.Local(node, cell.Local()).Pending {
		s.steps.Flags |= lts.Starting
		return &s.steps, err
	}
	inbox := s.envelopes(cell)
	ordinals := s.env.Ordinals(nil, inbox)
	for i := 0; i < len(inbox) && err == nil; i++ {
		err = s.addLetter(cell, inbox, ordinals, i)
	}
	return &s.steps, err
}

// addLetter lists the steps of a cell that befall the letter at a place in its inbox.
func (s *site) addLetter(cell lts.Contents, inbox []*node.Envelope, ordinals []int, place int) (err error) {
	var r *reaction
	letter := cell.Inbox()[place]
	if s.env.IsNext(inbox, place) {
		r, err = s.react(cell.Local(), letter)
	} else if loss, possible := s.env.LossBehind(inbox, ordinals, place); possible {
		r, err = s.loseBehind(cell.Local(), letter, loss)
	}
	if r == nil || err != nil {
		return err
	}
	return s.addSteps(cell, r, place)
}

// addSteps lists those of a reaction, whose letter, if it has one, is at a place in the inbox.
func (s *site) addSteps(cell lts.Contents, r *reaction, place int) error {
	first := r.usedIn != s.round
	if first {
		if err := s.use(r); err != nil {
			return err
		}
	}
	s.steps.Flags |= r.flags
	for id := r.first; id < r.end(); id++ {
		t, start := s.transitions.At(id), len(s.contents)
		s.contents = append(append(s.contents, t.Next), cell.Inbox()...)
		if s.env.Consumes(t.kind) {
			at := start + 1 + place
			s.contents = append(s.contents[:at], s.contents[at+1:]...)
		}
		s.steps.List = append(s.steps.List, lts.Step{Transition: id, First: first, Next: s.contents[start:]})
	}
	return nil
}

// use notes that some cell has a reaction, for the first time in this round.
func (s *site) use(r *reaction) (err error) {
	r.usedIn = s.round
	s.mu.Lock()
	defer s.mu.Unlock()
	for id := r.first; id < r.end() && err == nil; id++ {
		if s.transitions.At(id).Flags.Leads() {
			s.used, err = store.Append(s.Memory, s.used, id)
		}
	}
	return err
}

// envelopes returns the inbox of a cell, until the next call.
func (s *site) envelopes(cell lts.Contents) []*node.Envelope {
	s.inbox = s.Inbox(s.inbox[:0], cell)
	return s.inbox
}

// Inbox appends the envelopes in a cell. It is safe for concurrent use.
func (r *Rules) Inbox(dst []*node.Envelope, cell lts.Contents) []*node.Envelope {
	letters := r.letters.All()
	for _, id := range cell.Inbox() {
		dst = append(dst, letters[id].Envelope)
	}
	return dst
}

// Arrive is part of [lts.Rules].
func (r *Rules) Arrive(node int, cell lts.Contents, letter uint32) (lts.Contents, error) {
	s := r.sites[node]
	s.contents = append(s.contents[:0], cell...)
	e := r.Letter(letter)
	if e.IsSignal() {
		kept := slices.DeleteFunc(lts.Contents(s.contents).Inbox(), func(other uint32) bool { return env.Removes(e, r.Letter(other)) })
		s.contents = s.contents[:1+len(kept)]
	}
	if place, joins := r.env.Place(s.envelopes(s.contents), e); joins {
		s.contents = slices.Insert(s.contents, 1+place, letter)
	}
	return s.contents, nil
}

// Compare is part of [lts.Rules].
func (r *Rules) Compare(node int, a, b lts.Contents) int {
	if a.Local() != b.Local() {
		return bytes.Compare(r.Local(node, a.Local()).Key(), r.Local(node, b.Local()).Key())
	}
	return slices.CompareFunc(a.Inbox(), b.Inbox(), func(a, b uint32) int {
		x, y := r.letters.At(a), r.letters.At(b)
		return cmp.Or(cmp.Compare(x.From, y.From), strings.Compare(x.Key, y.Key), cmp.Compare(x.Signal, y.Signal), cmp.Compare(x.chain, y.chain))
	})
}

// Ignores reports whether a local, however it chooses, would take a letter off its link
// and do nothing else. Only the goroutine that may ask about the node may call it.
func (r *Rules) Ignores(node int, local, letter uint32) (bool, error) {
	if r.Letter(letter).IsSignal() || r.Local(node, local).Pending {
		return false, nil
	}
	reaction, err := r.sites[node].react(local, letter)
	return err == nil && reaction.ignored, err
}

// Loses reports whether a transition loses a letter.
func (r *Rules) Loses(id uint32) bool { return r.transitions.At(id).kind == model.Lose }

// LosesBehind reports whether a transition loses a letter that is not the first on its link.
func (r *Rules) LosesBehind(id uint32) bool {
	t := r.transitions.At(id)
	return t.kind == model.Lose && t.action > 0
}

// Recoveries returns the locals that a node which is down may come back as.
func (r *Rules) Recoveries(node int, local uint32) (locals []uint32, err error) {
	if !r.Local(node, local).Down {
		return nil, nil
	}
	reaction, err := r.sites[node].react(local, lts.None)
	for id := reaction.first; err == nil && id < reaction.end(); id++ {
		if t := r.Transition(id); t.Flags.Leads() && t.Next != local {
			locals = append(locals, t.Next)
		}
	}
	return locals, err
}
