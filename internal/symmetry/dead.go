package symmetry

import (
	"cmp"
	"sync/atomic"

	"github.com/canvassmc/canvass/internal/limit"
)

// A letter that is dropped as dead is in no cell, so no step shows whether its images are dead too.
// This file sees to that.

// Ignoring reports whether a local ignores a letter.
type Ignoring func(node int, local, letter uint32) (bool, error)

// NoteDead says that a letter is taken for dead at a local. It is for the rules that are wrapped.
func (s *Symmetry) NoteDead(node int, local, letter uint32) {
	s.sites[node].dead = append(s.sites[node].dead, Fact{node, local, letter})
}

// CheckDead asks about the images of all such letters, and returns a conflict if one is not ignored.
// The function must mark each ignored image as dead, so that its images are checked too. No search may be under way.
func (s *Symmetry) CheckDead(assume Ignoring, workers int) error {
	const worthAWorker = 64
	for s.broken == nil {
		first := len(s.dead)
		for node := range s.sites {
			s.dead = append(s.dead, s.sites[node].dead...)
			s.sites[node].dead = s.sites[node].dead[:0]
		}
		fresh := s.dead[first:]
		if len(fresh) == 0 {
			break
		}
		failures, sharers := make([]error, len(s.sites)), min(workers, len(s.sites), 1+len(fresh)/worthAWorker)
		var claimed atomic.Int32
		s.broken = limit.Parallel(sharers, new(atomic.Bool), func(int) error {
			for node := int(claimed.Add(1) - 1); node < len(s.sites); node = int(claimed.Add(1) - 1) {
				failures[node] = s.checkDeadAt(node, fresh, assume)
			}
			return nil
		})
		s.broken = cmp.Or(s.broken, cmp.Or(failures...))
	}
	return s.broken
}

// checkDeadAt does that for the images which are at one node.
func (s *Symmetry) checkDeadAt(node int, dead []Fact, assume Ignoring) error {
	s.plain.SpareAudits(node, true)
	defer s.plain.SpareAudits(node, false)
	for _, f := range dead {
		for _, m := range s.mirrors {
			if m.node(f.Node) != node {
				continue
			}
			if err := m.checkIgnored(f, assume); err != nil {
				return err
			}
		}
	}
	return nil
}

// checkIgnored returns a conflict unless the image of a dead letter is ignored.
func (m *mirror) checkIgnored(f Fact, ignores Ignoring) error {
	image, known := m.reflect(f)
	if !known {
		return nil // no run of the search leads to it
	}
	ignored, err := ignores(image.Node, image.Local, image.Letter)
	if err != nil || ignored {
		return err
	}
	return &Conflict{A: m.a, B: m.b, Facts: []Fact{f, image}}
}
