package trace

import (
	"errors"
	"regexp"
	"slices"
	"strings"

	"github.com/canvassmc/canvass/model"
)

// FormatStep returns a step as a line of a trace file.
func FormatStep(step model.Step) string {
	step.Name = word(step.Name)
	step.Choices = slices.Clone(step.Choices)
	for i, choice := range step.Choices {
		step.Choices[i] = word(choice)
	}
	return step.String()
}

// ParseStep reads a step as [FormatStep] writes it.
func ParseStep(line string) (model.Step, error) {
	words, _, err := split(line)
	if err != nil {
		return model.Step{}, err
	}
	return parseStep(words)
}

var errStep = errors.New(`a step reads "1 does ACTION", "2 gets MESSAGE from 1", "2 gets a copy of MESSAGE from 1", ` +
	`"2 misses MESSAGE from 1", "1 fires TIMER", "1 crashes", "1 recovers" or "1 starts", and may go on ", picks X and Y"; ` +
	`or it reads "partition 1,2|3", "partition 1>2", "heal" or "stabilize"`)

// verbs are tried in order, so a phrase comes before any that it starts with.
var verbs = []struct {
	phrase string
	kind   model.Kind
}{
	{"does", model.Act}, {"gets a copy of", model.Duplicate}, {"gets", model.Deliver},
	{"misses", model.Lose}, {"crashes", model.Crash}, {"recovers", model.Recover}, {"starts", model.Start}, {"fires", model.Fire},
}

// isStep reports whether a line with some words is meant as a step.
func isStep(words []string) bool {
	return startsWithDigit(words[0]) || isPhrase(words[:1], "partition") || isPhrase(words[:1], "heal") || isPhrase(words[:1], "stabilize")
}

// groups matches those of a partition, once its words have been joined by commas.
var groups = regexp.MustCompile(`^(\d+(?:,\d+)*),?([|>]),?(\d+(?:,\d+)*)$`)

func parseStep(words []string) (model.Step, error) {
	if isPhrase(words, "heal") {
		return model.Step{Kind: model.Heal, Node: 1}, nil
	}
	if isPhrase(words, "stabilize") {
		return model.Step{Kind: model.Stabilize, Node: 1}, nil
	}
	if rest, found := cutPhrase(words, "partition"); found {
		match := groups.FindStringSubmatch(strings.Join(rest, ","))
		if match == nil {
			return model.Step{}, errStep
		}
		return model.Step{Kind: model.Partition, Node: 1, Name: strings.Join(match[1:], "")}, nil
	}
	r := stepReader{words: words}
	var step model.Step
	step.Node = r.node()
	step.Kind = r.verb()
	switch step.Kind {
	case model.Act, model.Fire:
		step.Name = r.nameBefore("picks")
	case model.Deliver, model.Duplicate, model.Lose:
		step.Name = r.nameBefore("from")
		r.skip("from")
		step.From = r.node()
	default:
	}
	step.Choices = r.choices()
	if len(r.words) > 0 {
		return step, errStep
	}
	return step, r.err
}

// A stepReader takes the parts of a step from the front of its words. After a
// mistake it goes on, so that its caller need only look at err at the end.
type stepReader struct {
	words []string
	err   error
}

// skip takes a phrase if it comes next, and reports whether it did.
func (r *stepReader) skip(phrase string) bool {
	rest, found := cutPhrase(r.words, phrase)
	r.words = rest
	return found
}

func (r *stepReader) node() model.ID {
	if len(r.words) == 0 {
		r.err = errStep
		return 0
	}
	id, err := number(r.words[:1], 1, model.MaxNodes)
	r.words = r.words[1:]
	r.err = errors.Join(r.err, err)
	return model.ID(id)
}

func (r *stepReader) verb() model.Kind {
	for _, verb := range verbs {
		found := r.skip(verb.phrase)
		if found {
			return verb.kind
		}
	}
	r.err = errStep
	return model.Start
}

// nameBefore takes one word whatever it is, and then any more before the keyword.
func (r *stepReader) nameBefore(keyword string) string {
	if len(r.words) == 0 {
		r.err = errStep
		return ""
	}
	n := 1
	for n < len(r.words) && !strings.EqualFold(r.words[n], keyword) {
		n++
	}
	name := strings.Join(r.words[:n], " ")
	r.words = r.words[n:]
	return name
}

// choices takes "picks X and Y", if that comes next.
func (r *stepReader) choices() []string {
	var choices []string
	more := r.skip("picks")
	for more {
		choices = append(choices, r.nameBefore("and"))
		more = r.skip("and")
	}
	return choices
}
