// Package clock keeps real time without ticks, as the state classes of time Petri nets do
// (Berthomieu and Diaz, 1991).
//
// A deadline is a moment that time cannot pass: when a timer runs out, or by when a message must
// arrive. A [Zone] is all that a run has shown of how long there is to each. It knows only
// differences, so it needs no bound on any clock, and no unit.
package clock

import (
	"encoding/binary"
	"math"
	"slices"
)

// Never is the bound of what has none. Durations must be well below it.
const Never = math.MaxInt64 / 4

// A Zone is a set of ways in which some deadlines, numbered from 0, can lie ahead. It is never
// changed once made, and the zero value has no deadlines.
//
// It is a matrix of bounds on differences, in which row and column 0 stand for now. After a timer
// of 5 and one of 3 have been set together, and any time has passed, it is
//
//	     now  a  b
//	now   0  -2  0     now-a ≤ -2: a is at least 2 away
//	a     5   0  2     a-now ≤ 5, and a-b ≤ 2
//	b     3  -2  0
//
// Every bound is as tight as the others imply, so equal sets have equal matrices.
type Zone struct {
	deadlines int
	bounds    []int64
}

// A Draft is a zone that one step is changing.
type Draft struct{ Zone }

// Edit returns a draft that starts as z.
func (z Zone) Edit() Draft {
	if z.bounds == nil {
		return Draft{Zone{bounds: []int64{0}}}
	}
	return Draft{Zone{z.deadlines, slices.Clone(z.bounds)}}
}

func (z Zone) size() int { return z.deadlines + 1 }

// bound returns the place of the most that the moment of row i can be after that of column j.
func (z Zone) bound(i, j int) *int64 { return &z.bounds[i*z.size()+j] }

func sum(a, b int64) int64 {
	if a >= Never || b >= Never {
		return Never
	}
	return a + b
}

// CanReach reports whether a deadline can be the next to come.
func (z Zone) CanReach(deadline int) bool { return *z.bound(0, deadline+1) == 0 }

// AppendKey appends bytes that are equal for equal zones of as many deadlines.
func (z Zone) AppendKey(dst []byte) []byte {
	for i := 1; i < len(z.bounds); i++ {
		dst = binary.AppendVarint(dst, z.bounds[i])
	}
	return dst
}

// Reach keeps only the cases in which a deadline is now. It must be one that can be.
func (d *Draft) Reach(deadline int) {
	for i := range d.size() {
		toDeadline := *d.bound(i, deadline+1)
		for j := range d.size() {
			*d.bound(i, j) = min(*d.bound(i, j), sum(toDeadline, *d.bound(0, j)))
		}
	}
}

// Insert adds a deadline at a place in the numbering, from least to most ahead of now.
func (d *Draft) Insert(deadline int, least, most int64) {
	old, row := d.Zone, deadline+1
	d.bounds = make([]int64, 0, (old.size()+1)*(old.size()+1))
	d.deadlines++
	appendRow := func(bounds []int64, toNew int64) {
		d.bounds = append(d.bounds, bounds[:row]...)
		d.bounds = append(d.bounds, toNew)
		d.bounds = append(d.bounds, bounds[row:]...)
	}
	fromNew := slices.Clone(old.bounds[:old.size()])
	for j := range fromNew {
		fromNew[j] = sum(most, fromNew[j])
	}
	for i := range old.size() {
		appendRow(old.bounds[i*old.size():][:old.size()], sum(*old.bound(i, 0), -least))
		if i+1 == row {
			appendRow(fromNew, 0)
		}
	}
}

// Remove takes a deadline out of the numbering.
func (d *Draft) Remove(deadline int) {
	kept, row := d.bounds[:0], deadline+1
	for i := range d.size() {
		for j := range d.size() {
			if i != row && j != row {
				kept = append(kept, *d.bound(i, j))
			}
		}
	}
	d.bounds = kept
	d.deadlines--
}

// Wait ends the step, and lets any time pass that no deadline forbids. A deadline is then as
// near as it can be with no other in the past.
func (d *Draft) Wait() Zone {
	for j := 1; j < d.size(); j++ {
		*d.bound(0, j) = 0
		for i := 1; i < d.size(); i++ {
			*d.bound(0, j) = min(*d.bound(0, j), *d.bound(i, j))
		}
	}
	return d.Zone
}
