package cli

import (
	"fmt"
	"slices"
	"strings"

	"github.com/canvassmc/canvass/internal/names"
	"github.com/canvassmc/canvass/trace"
)

// matches reports whether text, as a person has typed it, can stand for name.
func matches(name, text string) bool { return names.Find([]string{name}, text) == 0 }

// oneOf returns the valid name that the user means by name. Its error lists them all.
func oneOf(what, name string, valid []string) (string, error) {
	i := names.Find(valid, name)
	if i < 0 {
		return "", fmt.Errorf("unknown %s %q: choose from %s", what, strings.TrimSpace(name), strings.Join(valid, ", "))
	}
	return valid[i], nil
}

// concerns reports whether a trace expects a property to be violated, or did before
// it was updated.
func concerns(t *trace.Trace, property string) bool {
	return slices.ContainsFunc(append(t.Former(), t), func(version *trace.Trace) bool {
		return matches(property, version.Expect.Violated)
	})
}
