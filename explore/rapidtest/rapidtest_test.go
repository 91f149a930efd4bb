package rapidtest_test

import (
	"testing"

	"pgregory.net/rapid"

	"github.com/canvassmc/canvass/explore/rapidtest"
	"github.com/canvassmc/canvass/internal/spy"
	"github.com/canvassmc/canvass/internal/toy"
)

func TestSomeCaseMustJudgeEachClaim(t *testing.T) {
	spy.Sandbox(t)
	upTo := func(limit int) *spy.T {
		return spy.Run(t, func(t testing.TB) {
			rapidtest.Check(t, rapid.IntRange(1, limit), toy.Climb)
		})
	}
	upTo(4).Want(true, "incomplete after", "none could judge top")
	upTo(9).Want(false)
}
