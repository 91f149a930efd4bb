package trace

import "slices"

// edit changes one part of a file, and keeps as many of its lines as it easily can.
// before is the usual text of what those lines say, and after of what they should.
func edit(lines []line, p part, before, after []string) []line {
	if slices.Equal(before, after) {
		return lines
	}
	if written := countLines(lines, p); written != len(before) {
		// The file spells out a default, as in "crashes 0", or leaves one out. So the
		// texts do not pair up with its lines, and none of those is taken as a match.
		before = make([]string, written)
	}
	end := endOfPart(lines, p)
	e := editor{before: before, after: after}
	for _, l := range lines[:end] {
		if l.part == p {
			e.take(l)
		} else {
			e.lines = append(e.lines, l)
		}
	}
	return slices.Concat(e.lines, linesOf(p, e.after), lines[end:])
}

func countLines(lines []line, p part) int {
	n := 0
	for _, l := range lines {
		if l.part == p {
			n++
		}
	}
	return n
}

// endOfPart returns where to add lines to a part: after its last, or if it has none,
// before the parts that should follow it.
func endOfPart(lines []line, p part) int {
	for i, l := range slices.Backward(lines) {
		if l.part == p {
			return i + 1
		}
	}
	return slices.IndexFunc(lines, func(l line) bool { return l.part > p })
}

// An editor goes through the old lines of a part, and writes the new ones.
type editor struct {
	before []string // the usual text of the old lines that are still to come
	after  []string // the texts that are still to be written
	lines  []line   // the result so far
}

// take keeps, drops or rewrites the next old line.
func (e *editor) take(old line) {
	// Either new lines were put before this one, or it was removed with some others.
	// The guess that needs fewer changes wins.
	inserted := distance(e.after, e.before[0])
	removed := 0
	if len(e.after) > 0 {
		removed = distance(e.before, e.after[0])
	}
	switch {
	case inserted < far && inserted <= removed:
		e.lines = append(e.lines, linesOf(old.part, e.after[:inserted])...)
		e.lines = append(e.lines, old)
		e.after = e.after[inserted+1:]
	case removed < far:
	default:
		e.lines = append(e.lines, old.saying(e.after[0]))
		e.after = e.after[1:]
	}
	e.before = e.before[1:]
}

// far is how many lines ahead an editor looks for a match, which keeps its work
// linear in the size of the file.
const far = 64

// distance returns the index of text in texts, or far if it is not before that.
func distance(texts []string, text string) int {
	i := slices.Index(texts[:min(len(texts), far)], text)
	if i < 0 {
		return far
	}
	return i
}

// saying returns the line with other words, and the comment that followed the old.
func (l line) saying(text string) line {
	words, comment, _ := split(l.text)
	if len(words) > 0 && comment != "" {
		text += " " + comment
	}
	return line{l.part, text}
}
