package cli

import (
	"fmt"
	"slices"
	"strings"
)

// find returns the index of name among names, or else of the first that differs from
// it only in letter case. It returns -1 if there is neither.
func find(names []string, name string) int {
	if i := slices.Index(names, name); i >= 0 {
		return i
	}
	return slices.IndexFunc(names, func(other string) bool { return strings.EqualFold(other, name) })
}

// oneOf returns the valid name that the user means by name. Its error lists them all.
func oneOf(what, name string, valid []string) (string, error) {
	i := find(valid, name)
	if i < 0 {
		name = strings.TrimSpace(name)
		i = find(valid, name)
	}
	if i < 0 {
		return "", fmt.Errorf("unknown %s %q: choose from %s", what, name, strings.Join(valid, ", "))
	}
	return valid[i], nil
}
