// Package trace holds a run of a system: as a file that names its steps, as text
// that tells what each did, and as a chart or a page.
package trace

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"

	"github.com/dustin/go-humanize/english"

	"github.com/canvassmc/canvass/internal/names"
	"github.com/canvassmc/canvass/internal/value"
	"github.com/canvassmc/canvass/model"
	"github.com/canvassmc/canvass/model/graphs"
)

// version is that of the file format that this package writes.
const version = 1

// A Trace is what a trace file holds: a system, its steps, and their outcome.
type Trace struct {
	// Comment is the comment at the top of the file.
	Comment string

	Protocol string // the system's Name
	Config   string // the JSON that a generated system was built from, if any
	Nodes    int
	Network  model.Network
	Graph    model.Graph

	// The faults, as in [model.System].
	Crashes, Losses, Partitions int
	Heals                       bool
	Faulty                      []model.ID

	Expect Outcome
	Steps  []model.Step
	// Loop is how many of the last steps repeat for ever.
	Loop int

	// Path is the file that the trace was read from, if any.
	Path string

	text     string   // of that file, as it was read
	formerly []string // the properties that its "# was:" marks name, latest first
}

// An Outcome is how a run turns out. The zero Outcome is any run that violates
// nothing.
type Outcome struct {
	Violated string // a property
	Ends     bool   // the run violates nothing, and ends
	Messages int    // if it ends, having sent this many; -1 for any number
}

func (o Outcome) String() string {
	switch {
	case o.Violated != "":
		return "violated " + word(o.Violated)
	case o.Ends && o.Messages >= 0:
		return fmt.Sprintf("end after %d messages", o.Messages)
	case o.Ends:
		return "end"
	}
	return "pass"
}

// Allows reports whether a run with the actual outcome does what o expects.
func (o Outcome) Allows(actual Outcome) bool {
	if o.Violated != actual.Violated {
		return false
	}
	if !o.Ends {
		return true
	}
	return actual.Ends && (o.Messages < 0 || o.Messages == actual.Messages)
}

// System describes the system in a phrase.
func (t *Trace) System() string {
	s := fmt.Sprintf("%s, %s links", count(t.Nodes, "node"), t.Network)
	if t.Graph != nil {
		s += ", graph " + graphs.Format(t.Graph, t.Nodes)
	}
	for i, budget := range []int{t.Crashes, t.Losses, t.Partitions} {
		if budget > 0 {
			s += ", up to " + count(budget, []string{"crash", "loss", "partition"}[i])
		}
	}
	if t.Partitions > 0 && t.Heals {
		s += ", sure to heal"
	}
	if len(t.Faulty) > 0 {
		s += ", faults only at " + names.List(slices.Compact(slices.Sorted(slices.Values(t.Faulty))))
	}
	if t.Protocol != "" {
		s = value.Printable(t.Protocol) + ": " + s
	}
	return s
}

func count(n int, noun string) string { return strconv.Itoa(n) + " " + english.PluralWord(n, noun, "") }

// Where returns the file and line of Steps[i], as far as they are known. Past the
// last step, it returns those of the expected outcome.
func (t *Trace) Where(i int) string {
	file := cmp.Or(t.Path, "trace")
	if t.text == "" {
		return file
	}
	lines := t.lines()
	at := slices.IndexFunc(lines, func(l line) bool { return l.part == partExpect })
	if steps := stepLines(lines); 0 <= i && i < len(steps) {
		at = steps[i]
	}
	return fmt.Sprintf("%s:%d", file, at+1)
}
