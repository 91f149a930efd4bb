package explore

import (
	"math/rand/v2"
	"slices"

	"github.com/canvassmc/canvass/model"
)

// Mix is the default scheduler.
func Mix[N, M any]() Scheduler[N, M] {
	var shares []Scheduler[N, M]
	for i, s := range []Scheduler[N, M]{Uniform[N, M](), PCT[N, M](), POS[N, M](), Biased[N, M]()} {
		for range int(env([]string{"U", "PCT", "POS", "B"}[i], 1)) {
			shares = append(shares, s)
		}
	}
	return &guided[N, M]{script: script[N, M]{Scheduler: &blend[N, M]{shares: shares}}, index: map[uint64]*sight{}}
}

var pFresh, pTour, pBack, pKeep, pSum = env("FRESH", .2), int(env("TOUR", 8)), env("BACK", .3), env("KEEP", 1), env("SUM", 0)
var pOrd, pPair, pMax = env("ORD", 0), env("PAIR", 0), env("MAX", 0)
var pCharge = int(env("CHARGE", 1))

type guided[N, M any] struct {
	script[N, M]
	rand  *rand.Rand
	state model.State[N, M]
	taken []int
	last  model.ID
	run   int

	traits  [][]uint64
	scratch []uint64
	counts  [1024]int32
	index   map[uint64]*sight
	sights  []*sight
}

type sight struct {
	way       []int
	hits, run int
}

func (g *guided[N, M]) Begin(r *rand.Rand, state model.State[N, M]) {
	g.rand, g.state, g.taken, g.last, g.all = r, state, g.taken[:0], 0, nil
	g.run++
	if len(g.sights) > 0 && r.Float64() > pFresh {
		rarest := g.sights[r.IntN(len(g.sights))]
		for range pTour {
			if s := g.sights[r.IntN(len(g.sights))]; s.hits < rarest.hits {
				rarest = s
			}
		}
		rarest.hits += pCharge
		g.all = rarest.way
		if r.Float64() < pBack {
			g.all = g.all[:r.IntN(len(g.all)+1)]
		}
	}
	g.script.Begin(r, state)
}

func (g *guided[N, M]) Next(events []*model.Event[M]) int {
	if len(g.rest) == 0 {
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

func (g *guided[N, M]) look() {
	if g.last == 0 {
		g.counts, g.last = [len(g.counts)]int32{}, 1
		g.traits = slices.Grow(g.traits[:0], g.state.Len()+1)[:g.state.Len()+1]
		for id := 1; id < len(g.traits); id++ {
			g.traits[id] = g.state.Traits(g.traits[id][:0], model.ID(id))
			for i, t := range g.traits[id] {
				g.counts[scramble(uint64(i), t)%1024]++
			}
		}
		return
	}
	before, after := g.traits[g.last], g.state.Traits(g.scratch[:0], g.last)
	g.traits[g.last], g.scratch = after, before
	for i, t := range after[:min(len(before), len(after))] {
		if t != before[i] {
			o := scramble(uint64(i), before[i]) % 1024
			g.counts[o]--
			h := scramble(uint64(i), t) % 1024
			g.counts[h]++
			if pMax > 0 && t < before[i] {
				continue
			}
			if pSum == 1 {
				g.see(o<<32 | uint64(g.counts[o]) | 1<<31)
			}
			if pOrd > 0 && t > before[i] {
				n := uint64(0)
				for _, ts := range g.traits[1:] {
					if ts[i] >= t {
						n++
					}
				}
				g.see(h<<32 | n | 1<<30)
			}
			if pPair > 0 {
				for j, u := range after {
					if j != i && (pPair == 1 || j == 0) {
						h2 := scramble(uint64(j), u) % 1024
						g.see(h<<32 | uint64(g.counts[h]) | h2<<44 | uint64(g.counts[h2])<<16)
					}
				}
			}
			if pSum == 2 {
				var s uint64
				for _, ts := range g.traits[1:] {
					s += scramble(uint64(i), ts[i])
				}
				g.see(s)
			} else {
				g.see(h<<32 | uint64(g.counts[h]))
			}
		}
	}
}

func (g *guided[N, M]) see(key uint64) {
	s := g.index[key]
	if s == nil {
		s = &sight{}
		g.index[key], g.sights = s, append(g.sights, s)
	}
	if s.run != g.run {
		s.run = g.run
		if s.hits++; g.rand.Float64()*float64(s.hits) < pKeep || pKeep == 0 && (s.way == nil || len(g.taken) <= len(s.way)) {
			s.way = slices.Clone(g.taken)
		}
	}
}
