package rapidtest_test

import (
	"testing"

	"pgregory.net/rapid"

	"github.com/canvassmc/canvass/explore/rapidtest"
	"github.com/canvassmc/canvass/internal/spy"
	"github.com/canvassmc/canvass/model"
	"github.com/canvassmc/canvass/properties"
)

// climb builds a counter that must get to 5, and whose bound cuts it short above limit.
func climb(limit int) (model.System[int, int], []properties.Property[int, int]) {
	sys := model.System[int, int]{
		Nodes: 1,
		Actions: []model.Action[int, int]{{
			Name: "up", Fair: true,
			When: func(_ model.ID, n int) bool { return n < 5 },
			Do:   func(_ *model.Context[int], n *int) { *n++ },
		}},
		Bound: model.Bound[int, int]{Name: "the limit", Node: func(n int) bool { return n <= limit }},
	}
	top := properties.Eventually("top", func(s model.State[int, int]) bool { return s.Node(1) == 5 })
	return sys, []properties.Property[int, int]{top}
}

func TestSomeCaseMustJudgeEachClaim(t *testing.T) {
	spy.Sandbox(t)
	upTo := func(limit int) *spy.T {
		return spy.Run(t, func(t testing.TB) {
			rapidtest.Check(t, rapid.IntRange(1, limit), climb)
		})
	}
	upTo(4).Want(true, "incomplete after", "none could judge top")
	upTo(9).Want(false)
}
