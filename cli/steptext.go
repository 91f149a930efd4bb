package cli

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"

	"github.com/canvassmc/canvass/model"
	"github.com/canvassmc/canvass/trace"
)

// The step command prints a step in three forms, and reads them all:
//
//	when it is taken:  step 1: node 1 does wake, picks 2  Role asleep → candidate
//	in a run:          1. node 1 does wake, picks 2  Role asleep → candidate
//	in the list:       1) 1 does wake, picks 2
var (
	stepStart  = regexp.MustCompile(`(?i)^([-+]?\d|(step|node|partition)\s+\d|heal\b|stabilize\b)`)
	listNumber = regexp.MustCompile(`^([-+]?\d+)\)?$`)
	stepLabel  = regexp.MustCompile(`(?i)^(step\s+\d+\s*:|\d+[.)])?\s*(?:at \S+:\s+)?(node\s+)?`)
	effects    = regexp.MustCompile(`\s{2,}(it is down|sends |cuts |sets |stops |records |the links drop |.*→).*$`)
)

// namesStep reports whether a line is meant as a step, and not as a command.
func namesStep(line string) bool { return stepStart.MatchString(line) }

// readStep returns the step that a line names. A number alone picks one of the
// enabled steps. Before a name it is only a label, and the name decides.
func readStep(line string, enabled []model.Step) (model.Step, error) {
	if match := listNumber.FindStringSubmatch(line); match != nil {
		n, err := strconv.Atoi(match[1])
		if err != nil || n < 1 || n > len(enabled) {
			return model.Step{}, fmt.Errorf("there is no step %s: %d are enabled", match[1], len(enabled))
		}
		return enabled[n-1], nil
	}
	label := stepLabel.FindStringSubmatch(line)
	text := line[len(label[0]):]
	if label[2] == "" && strings.IndexAny(text, "0123456789") != 0 {
		return trace.ParseStep(effects.ReplaceAllString(text, "")) // a partition has no node
	}
	if label[2] == "" {
		return trace.ParseStep(text)
	}

	// After "node", names are printed without quotes. One such as "salt and pepper"
	// cannot be parsed then, but it can be recognised.
	switch matches := printedAs(text, enabled); len(matches) {
	case 0:
		return trace.ParseStep(effects.ReplaceAllString(text, ""))
	case 1:
		return matches[0], nil
	default:
		return model.Step{}, fmt.Errorf("%d enabled steps read like that: give the number of one", len(matches))
	}
}

// printedAs returns the steps that print as text, with or without their effects.
func printedAs(text string, steps []model.Step) (matches []model.Step) {
	for _, step := range steps {
		rest, ok := strings.CutPrefix(text, step.String())
		if ok && (rest == "" || strings.HasPrefix(rest, "  ") && effects.MatchString(rest)) {
			matches = append(matches, step)
		}
	}
	return matches
}
