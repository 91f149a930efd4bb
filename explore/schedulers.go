package explore

import (
	"math"
	"math/bits"
	"math/rand/v2"

	"github.com/canvassmc/canvass/model"
)

// A Scheduler makes every decision of a random run. A campaign is cut into
// episodes of consecutive runs, and each episode has a scheduler of its own, which
// may learn from one run for the next.
type Scheduler[N, M any] interface {
	// Begin starts a run. All randomness must come from r. The state follows the
	// run as it goes on.
	Begin(r *rand.Rand, state model.State[N, M])
	// Next returns the index of the event to happen. If that turns out to be no
	// step, it is asked again without that event.
	Next(events []*model.Event[M]) int
	// Choose answers a [model.Pick] in the handler of that event. Where only faults
	// are left, it is also asked with 2 options whether to go on; 0 ends the run.
	Choose(options int) int
}

// Uniform gives each event, and each option, the same chance.
func Uniform[N, M any]() Scheduler[N, M] { return &uniform[N, M]{} }

type uniform[N, M any] struct{ *rand.Rand }

func (u *uniform[N, M]) Begin(r *rand.Rand, _ model.State[N, M]) { u.Rand = r }
func (u *uniform[N, M]) Next(events []*model.Event[M]) int       { return u.IntN(len(events)) }
func (u *uniform[N, M]) Choose(options int) int                  { return u.IntN(options) }

// scramble maps two numbers to one that looks random.
func scramble(a, b uint64) uint64 {
	hi, lo := bits.Mul64(a^0x2d358dccaa6c78a5, b^0x8bb84b93962eacc9)
	hi, lo = bits.Mul64(hi^0x4b33a62ed433d4a3, lo^0x4d5a2da51de1aa47)
	return hi ^ lo
}

// best returns the index of the event with the highest priority.
func best[M any](events []*model.Event[M], priority func(*model.Event[M]) uint64) (index int) {
	var top uint64
	for i, e := range events {
		if p := priority(e); p > top {
			index, top = i, p
		}
	}
	return index
}

func zeroed[T any](s []T, n int) []T { return append(s[:0], make([]T, n)...) }

// PCT is probabilistic concurrency testing (Burckhardt and others, 2010), with a
// node for a thread: nodes get random priorities, the highest that can step does,
// and at a few random steps that node drops to the bottom.
func PCT[N, M any]() Scheduler[N, M] { return &pct[N, M]{} }

type pct[N, M any] struct {
	uniform[N, M]
	priority []uint32
	bottom   uint32
	period   int // the mean steps between drops
}

func (p *pct[N, M]) Begin(r *rand.Rand, state model.State[N, M]) {
	p.Rand, p.bottom, p.period = r, math.MaxInt32, state.Len()<<r.IntN(4)+1
	p.priority = zeroed(p.priority, state.Len()+1)
	for i := range p.priority {
		p.priority[i] = r.Uint32() | 1<<31
	}
}

func (p *pct[N, M]) Next(events []*model.Event[M]) int {
	i := best(events, func(e *model.Event[M]) uint64 { return uint64(p.priority[e.Node])<<32 | uint64(p.Uint32()) })
	if p.IntN(p.period) == 0 {
		p.priority[events[i].Node], p.bottom = p.bottom, p.bottom-1
	}
	return i
}

// POS is partial-order sampling (Yuan, Yang and Gu, 2018): each event gets a random
// priority, the highest happens, and those of the same node draw again.
func POS[N, M any]() Scheduler[N, M] { return &pos[N, M]{} }

type pos[N, M any] struct {
	uniform[N, M]
	draw []uint64 // the seed of each node's priorities
}

func (p *pos[N, M]) Begin(r *rand.Rand, state model.State[N, M]) {
	p.Rand, p.draw = r, zeroed(p.draw, state.Len()+1)
	for i := range p.draw {
		p.draw[i] = r.Uint64()
	}
}

func (p *pos[N, M]) Next(events []*model.Event[M]) int {
	i := best(events, func(e *model.Event[M]) uint64 {
		subject := e.Action
		if e.Envelope != nil {
			subject = e.Envelope.Serial()
		}
		return scramble(p.draw[e.Node], uint64(subject)<<8|uint64(e.Kind))
	})
	p.draw[events[i].Node] = p.Uint64()
	return i
}

// Script returns a scheduler that starts each run with the given decisions, each
// modulo the number of ways to go, and leaves the rest to another.
func Script[N, M any](decisions []int, then Scheduler[N, M]) Scheduler[N, M] {
	return &script[N, M]{Scheduler: then, all: decisions}
}

type script[N, M any] struct {
	Scheduler[N, M]
	all, rest []int
}

func (s *script[N, M]) Begin(r *rand.Rand, state model.State[N, M]) {
	s.rest = s.all
	s.Scheduler.Begin(r, state)
}

func (s *script[N, M]) take(ways int) int {
	d := uint(s.rest[0])
	s.rest = s.rest[1:]
	return int(d % uint(ways))
}

func (s *script[N, M]) Next(events []*model.Event[M]) int {
	if len(s.rest) > 0 {
		return s.take(len(events))
	}
	return s.Scheduler.Next(events)
}

func (s *script[N, M]) Choose(options int) int {
	if len(s.rest) > 0 {
		return s.take(options)
	}
	return s.Scheduler.Choose(options)
}
