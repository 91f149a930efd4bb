// Package names matches a name as a person has typed it, and reads and writes lists such as 3,1,3.
package names

import (
	"slices"
	"strings"
)

// Find returns the index of want among names: exactly, or else as the only one that
// differs from it in nothing but spaces and letter case. It returns -1 if there is none.
func Find(names []string, want string) int {
	if i := slices.Index(names, want); i >= 0 {
		return i
	}
	found := -1
	want = squeeze(want)
	for i, name := range names {
		switch {
		case !strings.EqualFold(squeeze(name), want):
		case found < 0:
			found = i
		case name != names[found]:
			return -1
		}
	}
	return found
}

func squeeze(s string) string { return strings.Join(strings.Fields(s), "") }
