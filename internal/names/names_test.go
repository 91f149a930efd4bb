package names_test

import (
	"testing"

	"github.com/canvassmc/canvass/internal/names"
)

func TestFind(t *testing.T) {
	known := []string{"one leader", "Vote", "vote", "twice", "twice"}
	for typed, want := range map[string]int{
		"one leader":   0,
		" One  Leader": 0,
		"vote":         2,
		"VOTE":         -1, // it could be either
		"TWICE":        3,
		"leader":       -1,
	} {
		if got := names.Find(known, typed); got != want {
			t.Errorf("%q is at %d, want %d", typed, got, want)
		}
	}
}
