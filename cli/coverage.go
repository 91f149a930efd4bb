package cli

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"text/tabwriter"

	"github.com/canvassmc/canvass/explore"
	"github.com/canvassmc/canvass/internal/value"
)

// cover sets the coverage of a report, in which actions and kinds of message share one object.
func (r *report) cover(c explore.Coverage, members int) {
	r.Coverage = maps.Clone(c.Actions)
	for kind, steps := range c.Messages {
		if _, taken := c.Actions[kind]; taken {
			kind += " (message)"
		}
		r.Coverage[kind] = steps
	}
	r.Uncovered = c.Gaps()
	if members > 1 {
		r.Members = members
	}
}

// gaps returns a line that names what never happened, or "" if there is nothing to name.
func gaps(c explore.Coverage, finished bool) string {
	switch list := strings.Join(c.Gaps(), "; "); {
	case list == "":
		return ""
	case finished:
		return "not covered: " + list + "\n"
	default:
		return "not covered as far as the search got: " + list + "\n"
	}
}

// printCounts lists the coverage, if the flags ask for that.
func (a *app) printCounts(f *searchFlags, c explore.Coverage) {
	if !f.coverage {
		return
	}
	table := tabwriter.NewWriter(a.out, 0, 0, 2, ' ', 0)
	for i, counts := range []map[string]int{c.Actions, c.Messages} {
		for _, name := range slices.Sorted(maps.Keys(counts)) {
			_, _ = fmt.Fprintf(table, "  %s\t%s\t%s\n", []string{"action", "message"}[i], value.Printable(name), counted(counts[name], "step"))
		}
	}
	_ = table.Flush() // the output remembers a failure
	a.say("")
}
