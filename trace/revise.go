package trace

import (
	"slices"
	"strings"

	"github.com/canvassmc/canvass/internal/names"
	"github.com/canvassmc/canvass/model"
)

// The marks that [Trace.Revise] leaves in comments, and [Trace.Former] reads:
//
//	expect pass # was: expect violated agreement
//	# no longer applies: 1 gets Accepted from 3
const (
	wasMark    = "was:"
	struckMark = "no longer applies:"
)

// Revise returns the file of a trace with a new outcome, and with the steps at the
// given indexes turned into comments, as the loop mark is unless keepLoop is set.
// All else stays as it was written. [Trace.Former] reads back what it replaced.
func (t *Trace) Revise(dropped []int, keepLoop bool, outcome Outcome) []byte {
	lines := t.lines()
	steps := stepLines(lines)
	for _, i := range dropped {
		lines[steps[i]].strike()
	}
	for i := range lines {
		l := &lines[i]
		if !keepLoop && l.isLoopMark() {
			l.strike()
		}
		if l.part == partExpect && !t.Expect.Allows(outcome) {
			l.text = "expect " + outcome.String() + " # " + wasMark + " " + l.text
		}
	}
	return join(lines)
}

func (l *line) strike() { *l = line{partNone, "# " + struckMark + " " + l.text} }

// Former returns the counterexamples that the trace was before it was brought up to
// date: one for each property that it once expected to be violated and now does not,
// latest first. They have the struck steps and loop put back. If the trace was
// updated several times, their steps need not all apply to any one system.
func (t *Trace) Former() []*Trace {
	var formers []*Trace
	for _, property := range t.formerly {
		if names.Find([]string{property}, t.Expect.Violated) == 0 {
			continue
		}
		former := new(*t)
		former.Comment, former.Path, former.text, former.formerly = "", "", "", nil
		former.Expect = Outcome{Violated: property}
		former.Steps, former.Loop = everyStep(t.lines())
		formers = append(formers, former)
	}
	return formers
}

// everyStep returns the steps in a file, struck or not, and how many are in the loop.
func everyStep(lines []line) (steps []model.Step, loop int) {
	inLoop := false
	for _, l := range lines {
		words, comment, _ := split(l.text)
		if len(words) == 0 {
			words = struckWords(comment)
		}
		if isPhrase(words, "loop") {
			inLoop = true
		}
		step, err := parseStep(words)
		if err != nil {
			continue // it is some other line, or a comment that only looks like a mark
		}
		steps = append(steps, step)
		if inLoop {
			loop++
		}
	}
	return steps, loop
}

// struckWords returns the words of the line that a comment strikes out, or nil.
func struckWords(comment string) []string {
	words, _, _ := split(strings.TrimPrefix(comment, "#"))
	struck, found := cutPhrase(words, struckMark)
	if !found {
		return nil
	}
	return struck
}

// formerProperties returns the properties that the comment of an expect line says
// were violated. Each update puts the whole line into a new comment, so they nest.
func formerProperties(comment string) []string {
	var violated []string
	for comment != "" {
		words, inner, _ := split(comment[1:])
		comment = inner
		args, found := cutPhrase(words, wasMark+" expect")
		outcome, _ := parseOutcome(args)
		if found && outcome.Violated != "" && !slices.Contains(violated, outcome.Violated) {
			violated = append(violated, outcome.Violated)
		}
	}
	return violated
}
