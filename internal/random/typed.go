package random

import (
	"math/rand/v2"

	"github.com/canvassmc/canvass/internal/host"
	"github.com/canvassmc/canvass/internal/node"
	"github.com/canvassmc/canvass/model"
)

// Typed is a scheduler of the engine's, as users see it.
type Typed[N, M any] struct{ Scheduler }

// Begin is part of explore.Scheduler.
func (t Typed[N, M]) Begin(r *rand.Rand, s model.State[N, M]) { t.Scheduler.Begin(r, host.State(s)) }

// Next is part of explore.Scheduler.
func (t Typed[N, M]) Next(events []*model.Event[M]) int {
	return t.Scheduler.Next(node.ErasedEvents(events))
}
