package trace

import (
	"fmt"
	"slices"
	"strings"

	"github.com/canvassmc/canvass/internal/names"
	"github.com/canvassmc/canvass/internal/value"
	"github.com/canvassmc/canvass/model/graphs"
)

// A part is what some lines of a file give. The parts are in the order of a file
// that this package writes.
type part int

const (
	partNone part = iota // a blank line, or a comment other than the trace's own
	partVersion
	partComment
	partProtocol
	partConfig
	partNodes
	partNetwork
	partGraph
	partCrashes
	partLosses
	partPartitions
	partFaulty
	partExpect
	partSteps // with the loop mark
	partEnd
)

// healing follows the number of partitions, if each must heal.
const healing = "healing"

// A line is one line of a file.
type line struct {
	part part
	text string
}

// Bytes returns the trace as a file. One that was parsed keeps its own text, with
// its comments and layout, except where its fields have been changed since.
func (t *Trace) Bytes() []byte { return join(t.lines()) }

func join(lines []line) []byte {
	texts := make([]string, len(lines))
	for i, l := range lines {
		texts[i] = l.text
	}
	return []byte(strings.Join(texts, "\n"))
}

// lines returns the lines of the trace's file.
func (t *Trace) lines() []line {
	if t.text == "" {
		return t.freshLines()
	}
	// Reading the text again shows what the fields were before any edits.
	original, lines, _ := parse(t.Path, t.text)
	for p := partComment; p < partEnd; p++ {
		lines = edit(lines, p, original.format(p), t.format(p))
	}
	return lines
}

// freshLines lays out a trace that has no text of its own.
func (t *Trace) freshLines() []line {
	var lines []line
	for p := partVersion; p <= partEnd; p++ {
		lines = append(lines, linesOf(p, t.format(p))...)
		if p == partComment || p == partExpect || p == partEnd {
			lines = append(lines, line{})
		}
	}
	return lines
}

func linesOf(p part, texts []string) []line {
	lines := make([]line, len(texts))
	for i, text := range texts {
		lines[i] = line{p, text}
	}
	return lines
}

// format returns the usual text of a part, which may have no lines.
func (t *Trace) format(p part) []string {
	switch {
	case p == partVersion:
		return []string{fmt.Sprintf("canvass trace %d", version)}
	case p == partComment:
		return t.formatComment()
	case p == partProtocol:
		return t.formatProtocol()
	case p == partConfig && t.Config != "":
		return []string{"config " + word(t.Config)}
	case p == partNodes:
		return []string{fmt.Sprintf("nodes %d", t.Nodes)}
	case p == partNetwork:
		return []string{"network " + t.Network.String()}
	case p == partCrashes && t.Crashes > 0:
		return []string{fmt.Sprintf("crashes %d", t.Crashes)}
	case p == partGraph && t.Graph != nil:
		return []string{"graph " + graphs.Format(t.Graph, t.Nodes)}
	case p == partLosses && t.Losses > 0:
		return []string{fmt.Sprintf("losses %d", t.Losses)}
	case p == partPartitions && t.Partitions > 0 && t.Heals:
		return []string{fmt.Sprintf("partitions %d %s", t.Partitions, healing)}
	case p == partPartitions && t.Partitions > 0:
		return []string{fmt.Sprintf("partitions %d", t.Partitions)}
	case p == partFaulty && len(t.Faulty) > 0:
		return []string{"faulty " + names.List(t.Faulty)}
	case p == partExpect:
		return []string{"expect " + t.Expect.String()}
	case p == partSteps:
		return t.formatSteps()
	case p == partEnd:
		return []string{"end"}
	}
	return nil
}

func (t *Trace) formatComment() []string {
	var texts []string
	for text := range strings.Lines(t.Comment) {
		texts = append(texts, "# "+value.Printable(strings.TrimSpace(text)))
	}
	return texts
}

func (t *Trace) formatProtocol() []string {
	words := strings.Fields(t.Protocol)
	if len(words) == 0 {
		return nil
	}
	for i, w := range words {
		words[i] = word(w)
	}
	return []string{"protocol " + strings.Join(words, " ")}
}

func (t *Trace) formatSteps() []string {
	var texts []string
	for i, step := range t.Steps {
		if i == len(t.Steps)-t.Loop {
			texts = append(texts, "loop")
		}
		texts = append(texts, FormatStep(step))
	}
	return texts
}

// saysTheSameAs reports whether two traces differ at most in comments and layout.
func (t *Trace) saysTheSameAs(other *Trace) bool {
	for p := partProtocol; p < partEnd; p++ {
		if !slices.Equal(t.format(p), other.format(p)) {
			return false
		}
	}
	return true
}

// stepLines returns the index of each step's line.
func stepLines(lines []line) []int {
	var indexes []int
	for i, l := range lines {
		if l.part == partSteps && !l.isLoopMark() {
			indexes = append(indexes, i)
		}
	}
	return indexes
}

func (l line) isLoopMark() bool {
	words, _, _ := split(l.text)
	return isPhrase(words, "loop")
}
