package explore

import (
	"math/rand/v2"

	"github.com/canvassmc/canvass/model"
)

// Biased draws a temper for each run.
func Biased[N, M any]() Scheduler[N, M] { return &uniform[N, M]{} }

var _ rand.Rand
var _ model.ID
