package docs_test

import (
	"context"
	"strings"
	"testing"
	"time"

	"github.com/canvassmc/canvass/examples/rings"
	"github.com/canvassmc/canvass/explore"
	"github.com/canvassmc/canvass/model"
	"github.com/canvassmc/canvass/model/graphs"
)

// mark checks a submission on every ring of up to four nodes, within a time limit.
func mark(ctx context.Context, submit func(nodes int) model.System[rings.Role, rings.Msg], limit time.Duration) string {
	ctx, cancel := context.WithTimeout(ctx, limit)
	defer cancel()
	var family explore.Family[rings.Role, rings.Msg]
	for nodes := 2; nodes <= 4; nodes++ {
		family = append(family, explore.OnGraphs(submit(nodes), graphs.OneWayRings(nodes), rings.ChangRobertsClaims...)...)
	}
	result, err := explore.CheckFamily(ctx, family, explore.Options{MaxMemory: 1 << 30})
	switch {
	case err != nil:
		return "breaks a rule: " + err.Error()
	case result.Counterexample != nil:
		return "fails: " + result.Counterexample.String()
	case result.Verdict != explore.Holds:
		return "is undecided: " + result.Reason
	case len(result.Coverage.Gaps()) > 0:
		return "does nothing: " + strings.Join(result.Coverage.Gaps(), "; ")
	}
	return "passes"
}

func TestMarking(t *testing.T) {
	type system = model.System[rings.Role, rings.Msg]
	release := make(chan struct{})
	defer close(release)
	for want, spoil := range map[string]func(*system){
		"passes":             func(*system) {},
		"fails: termination": func(s *system) { *s = rings.ChangRoberts(s.Nodes, true) },
		"does nothing":       func(s *system) { s.Actions[0].When = func(model.ID, rings.Role) bool { return false } },
		"but has no link": func(s *system) {
			s.Actions[0].Do = func(c *model.Context[rings.Msg], role *rings.Role) {
				*role = rings.Leader
				for to := range model.ID(s.Nodes) {
					if s.Nodes > 2 {
						c.Send(to+1, rings.Elected{})
					}
				}
			}
			s.Actions[0].When = func(self model.ID, role rings.Role) bool { return self == 1 && role == rings.Asleep }
		},
		"has not returned": func(s *system) {
			s.Receive = func(*model.Context[rings.Msg], *rings.Role, model.ID, rings.Msg) { <-release }
		},
	} {
		limit := time.Minute
		if want == "has not returned" {
			limit = 100 * time.Millisecond
		}
		got := mark(t.Context(), func(nodes int) system {
			sys := rings.ChangRoberts(nodes, false)
			spoil(&sys)
			return sys
		}, limit)
		if !strings.Contains(got, want) {
			t.Errorf("the submission %s, want %q", got, want)
		}
	}
}
