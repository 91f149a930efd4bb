package explore

import (
	"math/rand/v2"

	"github.com/canvassmc/canvass/model"
)

// Biased gives each run a temper of its own: actions may be rare or eager, some
// messages may be slow wherever they are sent, and choices may lean, so that
// nodes contend for the same thing or split into two camps.
func Biased[N, M any]() Scheduler[N, M] { return &biased[N, M]{} }

type biased[N, M any] struct {
	uniform[N, M]
	action  uint64 // the weight of an event with no message
	slowing uint64 // picks the slow messages, unless it is 0
	leaning bool
	lean    float64 // where among the options, from 0 up to 1
	spread  uint64  // picks the nodes that lean the other way, unless it is 0
	node    model.ID
	totals  []uint64
}

const usualWeight, slowWeight = 256, 8

func (b *biased[N, M]) Begin(r *rand.Rand, _ model.State[N, M]) {
	b.Rand, b.action, b.slowing = r, usualWeight, r.Uint64()*r.Uint64N(2)
	if r.IntN(2) == 0 {
		b.action = 4 * usualWeight >> r.IntN(11)
	}
	b.leaning, b.lean, b.spread = r.IntN(8) > 0, min(max(2*r.Float64()-0.5, 0), 0.999), r.Uint64()*(r.Uint64N(3)/2)
}

func (b *biased[N, M]) Next(events []*model.Event[M]) int {
	totals, total := b.totals[:0], uint64(0)
	for _, e := range events {
		switch {
		case e.Envelope == nil:
			total += b.action
		case b.slowing != 0 && scramble(b.slowing, e.Envelope.Hash())&1 == 0:
			total += slowWeight
		default:
			total += usualWeight
		}
		totals = append(totals, total)
	}
	b.totals = totals
	i := 0
	for x := b.Uint64N(total); totals[i] <= x; {
		i++
	}
	b.node = events[i].Node
	return i
}

func (b *biased[N, M]) Choose(options int) int {
	if !b.leaning || b.IntN(8) == 0 {
		return b.IntN(options)
	}
	i := int(b.lean * float64(options))
	if b.spread != 0 && scramble(b.spread, uint64(b.node))&1 == 0 {
		return options - 1 - i
	}
	return i
}
