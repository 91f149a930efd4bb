package exploretest

import (
	"testing"

	"github.com/canvassmc/canvass/internal/spy"
)

func TestAViolationWithoutARunGivesItsReason(t *testing.T) {
	spy.Run(t, func(t testing.TB) { judge(t, Options{}, "low", "the run could not be rebuilt", nil) }).
		Want(true, "low is violated: the run could not be rebuilt")
}
