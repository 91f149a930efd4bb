package harness

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"

	"github.com/canvassmc/canvass/internal/value"
)

// A Tally sums up the cases of a check, to tell one that passed from one that did not
// test its claims. The zero Tally is empty, and goroutines may share one.
type Tally struct {
	mu      sync.Mutex
	cases   int
	judged  map[string]bool // for each claim, whether any case judged it
	stopped string          // why the check was stopped, if it was
}

// add counts a case that passed, and that judged all its claims but some.
func (t *Tally) add(claims, unjudged []string) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.cases++
	if t.judged == nil {
		t.judged = map[string]bool{}
	}
	for _, name := range claims {
		t.judged[name] = t.judged[name] || !slices.Contains(unjudged, name)
	}
}

// stop notes why the check cannot go on. The first reason is kept.
func (t *Tally) stop(reason string) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.stopped == "" {
		t.stopped = reason
	}
}

// Stopped reports whether the check has run out of time.
func (t *Tally) Stopped() bool {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.stopped != ""
}

// Incomplete returns an error if a check in which no case failed must not pass.
func (t *Tally) Incomplete() error {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.stopped != "" {
		return fmt.Errorf("incomplete after %d cases: %s", t.cases, t.stopped)
	}
	if t.cases == 0 {
		return errors.New("incomplete: no case was run")
	}
	var unjudged []string
	for _, name := range slices.Sorted(maps.Keys(t.judged)) {
		if !t.judged[name] {
			unjudged = append(unjudged, value.Printable(name))
		}
	}
	if len(unjudged) > 0 {
		return fmt.Errorf("incomplete after %d cases: none could judge %s, because each run was cut off or reached the bound",
			t.cases, strings.Join(unjudged, ", "))
	}
	return nil
}
