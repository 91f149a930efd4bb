package docs_test

import (
	"strings"
	"testing"

	"github.com/canvassmc/canvass/explore"
	"github.com/canvassmc/canvass/model"
)

// The page on live objects quotes these errors, as from a package named app.
const (
	ignoredTooMuch = `when node 1 does tick: two histories lead to equal states that go on differently, so the action "tick" depends on the ignored field ticks:
	[start]
	[start; 1 does tick; 1 does tick]`
	ignoredNothing = `in Ignore, the pattern "app.Node.tick" matches no field; the nearest fields are app.Node.ticks, app.Node.Fired`
)

func TestErrorsOfIgnore(t *testing.T) {
	type Node struct {
		Fired bool
		ticks int
	}
	tick := func(_ *model.Context[int], n *Node) {
		n.ticks++
		n.Fired = n.ticks >= 3
	}
	for field, want := range map[string]string{"ticks": ignoredTooMuch, "tick": ignoredNothing} {
		sys := model.System[Node, int]{
			Nodes: 1, Live: true, Ignore: []string{"docs_test.Node." + field},
			Actions: []model.Action[Node, int]{{Name: "tick", Do: tick}},
			Receive: func(*model.Context[int], *Node, model.ID, int) {},
		}
		_, err := explore.Check(t.Context(), sys, explore.Options{})
		if err == nil || strings.ReplaceAll(err.Error(), "docs_test.", "app.") != want {
			t.Errorf("ignoring %s gives %v", field, err)
		}
	}
}
