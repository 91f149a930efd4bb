package goptertest_test

import (
	"testing"

	"github.com/leanovate/gopter"
	"github.com/leanovate/gopter/gen"

	"github.com/canvassmc/canvass/explore/goptertest"
	"github.com/canvassmc/canvass/internal/spy"
	"github.com/canvassmc/canvass/internal/toy"
)

func TestSomeCaseMustJudgeEachClaim(t *testing.T) {
	spy.Sandbox(t)
	upTo := func(limit int) *spy.T {
		return spy.Run(t, func(t testing.TB) {
			goptertest.Prop(t, gen.IntRange(1, limit), toy.Climb).Check(gopter.DefaultTestParametersWithSeed(1))
		})
	}
	upTo(4).Want(true, "incomplete after", "none could judge top")
	upTo(9).Want(false)
}
