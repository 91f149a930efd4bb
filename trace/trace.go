// Package trace holds a run of a system: as a file that names its steps, as text
// that tells what each did, and as a chart or a page.
package trace

import (
	"bytes"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/canvassmc/canvass/model"
)

// version is that of the file format that this package writes.
const version = 1

// A Trace is what a trace file holds: a system, its steps, and their outcome.
type Trace struct {
	Comment string

	Protocol string // the system's Name
	Config   string // the JSON that a generated system was built from, if any
	Nodes    int
	Network  model.Network
	Crashes  int

	Expect Outcome
	Steps  []model.Step
	// Loop is how many of the last steps repeat for ever.
	Loop int

	// Path is the file that the trace was read from, if any.
	Path   string
	source *source
}

// source is the text of a file, and the line numbers of its parts.
type source struct {
	lines        []string
	steps        []int
	expect, loop int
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
	return o.Violated == actual.Violated && (!o.Ends || actual.Ends && (o.Messages < 0 || o.Messages == actual.Messages))
}

// System describes the system in a phrase.
func (t *Trace) System() string {
	s := fmt.Sprintf("%s, %s links", count(t.Nodes, "node"), t.Network)
	if t.Crashes > 0 {
		s += ", up to " + count(t.Crashes, "crash")
	}
	if t.Protocol != "" {
		s = model.Printable(t.Protocol) + ": " + s
	}
	return s
}

func count(n int, noun string) string {
	switch {
	case n == 1:
	case strings.HasSuffix(noun, "h"):
		noun += "es"
	default:
		noun += "s"
	}
	return strconv.Itoa(n) + " " + noun
}

// Where returns the file and line of Steps[i], as far as they are known. Past the
// last step, it returns those of the expected outcome.
func (t *Trace) Where(i int) string {
	switch {
	case t.source == nil:
		return "trace"
	case i < len(t.source.steps):
		return fmt.Sprintf("%s:%d", t.Path, t.source.steps[i]+1)
	}
	return fmt.Sprintf("%s:%d", t.Path, t.source.expect+1)
}

// Bytes returns the trace as a file. One that was parsed keeps its own text.
func (t *Trace) Bytes() []byte {
	if t.source != nil {
		return []byte(strings.Join(t.source.lines, "\n"))
	}
	var b bytes.Buffer
	line := func(format string, args ...any) { fmt.Fprintf(&b, format+"\n", args...) }
	line("canvass trace %d", version)
	for text := range strings.Lines(t.Comment) {
		line("# %s", model.Printable(strings.TrimSpace(text)))
	}
	line("")
	if words := strings.Fields(t.Protocol); len(words) > 0 {
		for i, w := range words {
			words[i] = word(w)
		}
		line("protocol %s", strings.Join(words, " "))
	}
	if t.Config != "" {
		line("config %s", word(t.Config))
	}
	line("nodes %d\nnetwork %s", t.Nodes, t.Network)
	if t.Crashes > 0 {
		line("crashes %d", t.Crashes)
	}
	line("expect %s\n", t.Expect)
	for i, step := range t.Steps {
		if i == len(t.Steps)-t.Loop {
			line("loop")
		}
		line("%s", FormatStep(step))
	}
	line("end")
	return b.Bytes()
}

// FormatStep returns a step as a line of a trace file.
func FormatStep(step model.Step) string {
	step.Name, step.Choices = word(step.Name), slices.Clone(step.Choices)
	for i, choice := range step.Choices {
		step.Choices[i] = word(choice)
	}
	return step.String()
}

// word returns s as it is if it reads back as one word, and otherwise quoted.
func word(s string) string {
	if words, err := split(s); err == nil && len(words) == 1 && words[0] == s && s == model.Printable(s) {
		return s
	}
	return strconv.Quote(s)
}

// Revise returns the file of a parsed trace with a new outcome, and with the
// steps at the given indexes turned into comments, as the loop mark is unless
// keepLoop is set. All else stays as it was written.
func (t *Trace) Revise(dropped []int, keepLoop bool, outcome Outcome) []byte {
	lines := slices.Clone(t.source.lines)
	strike := func(i int) { lines[i] = "# no longer applies: " + lines[i] }
	for _, i := range dropped {
		strike(t.source.steps[i])
	}
	if t.Loop > 0 && !keepLoop {
		strike(t.source.loop)
	}
	if old := lines[t.source.expect]; !t.Expect.Allows(outcome) {
		lines[t.source.expect] = "expect " + outcome.String() + " # was: " + old
	}
	return []byte(strings.Join(lines, "\n"))
}
