package explore

import (
	"math/rand/v2"
	"slices"

	"github.com/canvassmc/canvass/model"
)

// Mix is the default scheduler. Its first few runs are [Uniform], which finds an
// easy bug as soon as anything. After that, most runs retrace an earlier one up to
// a rare sight, and go on from there as [Biased], [POS] or [PCT] would.
//
// A sight is that so many nodes have some value in some field, seen as that field
// grows in one of them. Bugs tend to need several nodes far along at once.
func Mix[N, M any]() Scheduler[N, M] {
	biased, pos := Biased[N, M](), POS[N, M]()
	return &guided[N, M]{
		script: script[N, M]{Scheduler: Uniform[N, M]()},
		rand:   rand.New(rand.NewPCG(1, 1)),
		others: []Scheduler[N, M]{biased, biased, biased, biased, pos, pos, PCT[N, M]()},
	}
}

const (
	uniformRuns = 32
	tallies     = 512 // values that share one are counted together
	maxSights   = 4096
	maxWay      = 1024 // decisions
)

type guided[N, M any] struct {
	script[N, M]
	others []Scheduler[N, M]
	rand   *rand.Rand // its own at first, so that those runs are the very ones of Uniform
	state  model.State[N, M]
	run    int
	taken  []int
	last   model.ID // the node that has just stepped, or 0 before the first look

	traits  [][]uint64 // of each node
	scratch []uint64
	counts  [tallies]uint16   // of the nodes with each value in each field
	index   [maxSights]uint16 // by a hash of the sight: its place in sights, plus one
	sights  []sight
}

type sight struct {
	way  []int // the decisions that led to it, in some run
	hits int
	run  int // the last that saw it
}

func (g *guided[N, M]) Begin(r *rand.Rand, state model.State[N, M]) {
	g.state, g.taken, g.last, g.all = state, g.taken[:0], 0, g.all[:0]
	if g.run++; g.run > uniformRuns {
		g.rand, g.Scheduler = r, g.others[r.IntN(len(g.others))]
		if len(g.sights) > 0 && r.IntN(4) > 0 {
			g.all = append(g.all, g.rareWay()...)
		}
	}
	g.script.Begin(r, state)
}

// rareWay returns the way to the rarest of some sights, or only its start.
func (g *guided[N, M]) rareWay() []int {
	rarest := &g.sights[g.rand.IntN(len(g.sights))]
	for range 24 {
		if s := &g.sights[g.rand.IntN(len(g.sights))]; s.hits < rarest.hits {
			rarest = s
		}
	}
	if rarest.hits++; g.rand.IntN(2) == 0 {
		return rarest.way[:g.rand.IntN(len(rarest.way)+1)]
	}
	return rarest.way
}

func (g *guided[N, M]) Next(events []*model.Event[M]) int {
	if len(g.rest) == 0 && len(g.taken) < maxWay {
		g.look()
	}
	i := g.script.Next(events)
	if g.taken = append(g.taken, i); g.last != 0 {
		g.last = events[i].Node
	}
	return i
}

func (g *guided[N, M]) Choose(options int) int {
	g.taken = append(g.taken, g.script.Choose(options))
	return g.taken[len(g.taken)-1]
}

func tally(field int, value uint64) uint64 {
	return (value*0x9e3779b97f4a7c15 + uint64(field)*0xd6e8feb86659fd93) >> 32 % tallies
}

func (g *guided[N, M]) look() {
	if g.last == 0 {
		g.counts, g.last = [tallies]uint16{}, 1
		g.traits = slices.Grow(g.traits[:0], g.state.Len()+1)[:g.state.Len()+1]
		for id := 1; id < len(g.traits); id++ {
			g.traits[id] = g.state.Traits(g.traits[id][:0], model.ID(id))
			for field, value := range g.traits[id] {
				g.counts[tally(field, value)]++
			}
		}
		return
	}
	before, after := g.traits[g.last], g.state.Traits(g.scratch[:0], g.last)
	g.traits[g.last], g.scratch = after, before
	for field, value := range after[:min(len(before), len(after))] {
		if value != before[field] {
			from, to := tally(field, before[field]), tally(field, value)
			g.counts[from]--
			if g.counts[to]++; value > before[field] {
				g.see(from + tallies)
				g.see(to)
			}
		}
	}
}

// see notes the count in a tally. One that a node has left is a sight apart from
// one that it has joined.
func (g *guided[N, M]) see(tally uint64) {
	place := &g.index[scramble(tally, uint64(g.counts[tally%tallies]))%maxSights]
	if *place == 0 {
		g.sights = append(g.sights, sight{})
		*place = uint16(len(g.sights))
	}
	if s := &g.sights[*place-1]; s.run != g.run {
		// Any run that has seen it may be the one remembered, for variety.
		if s.run, s.hits = g.run, s.hits+1; g.rand.IntN(s.hits) < 2 {
			s.way = append(s.way[:0], g.taken...)
		}
	}
}
