package deploy

import (
	"math/rand/v2"
	"slices"
	"time"

	"github.com/canvassmc/canvass/internal/node"
)

type timer struct {
	name     string
	deadline time.Time
}

// timers are those of a node that are running, soonest first.
type timers []timer

// apply starts and stops timers as a handler has asked.
func (ts *timers) apply(settings []node.Setting) {
	if len(settings) == 0 {
		return
	}
	now := time.Now()
	for _, s := range settings {
		*ts = slices.DeleteFunc(*ts, func(t timer) bool { return t.name == s.Timer })
		if !s.Stop {
			*ts = append(*ts, timer{s.Timer, now.Add(s.Least + rand.N(s.Most-s.Least+1))})
		}
	}
	slices.SortStableFunc(*ts, func(a, b timer) int { return a.deadline.Compare(b.deadline) })
}

// untilDue returns how long the first has still to run.
func (ts *timers) untilDue() time.Duration {
	if len(*ts) == 0 {
		return never
	}
	return time.Until((*ts)[0].deadline)
}

// pop removes the first, and returns its name.
func (ts *timers) pop() string {
	name := (*ts)[0].name
	*ts = slices.Delete(*ts, 0, 1)
	return name
}
