package random

import (
	"math/rand/v2"

	"github.com/canvassmc/canvass/internal/host"
	"github.com/canvassmc/canvass/internal/node"
	"github.com/canvassmc/canvass/internal/store"
	"github.com/canvassmc/canvass/model"
)

// newGuided returns a scheduler most of whose runs retrace an earlier one up to a rare sight, and go
// on from there as one of the others would.
//
// A sight is that so many nodes have some value in some field, seen as that field
// grows in one of them. Bugs tend to need several nodes far along at once.
func newGuided(others []Scheduler) Scheduler { return &guided{others: others} }

const (
	buckets   = 512 // values that share one are counted together
	maxSights = 4096
	maxWay    = 1024 // decisions
)

type guided struct {
	script
	others []Scheduler
	rand   *rand.Rand
	view   *host.View
	run    int
	taken  []int
	last   model.ID // the node that has just stepped, or 0 before the first look

	traits  [][]uint64 // of each node
	scratch []uint64
	counts  [buckets]uint16   // of the nodes with each value in each field
	index   [maxSights]uint16 // by a hash of the sight: its place in sights, plus one
	sights  []sight
}

type sight struct {
	way  []int // the decisions that led to it, in some run
	hits int
	run  int // the last that saw it
}

func (g *guided) Begin(r *rand.Rand, state host.State) {
	g.view = state.View()
	g.taken = g.taken[:0]
	g.last = 0
	g.all = g.all[:0]
	g.run++
	g.rand = r
	g.Scheduler = g.others[r.IntN(len(g.others))]
	if len(g.sights) > 0 && r.IntN(4) > 0 {
		g.all = append(g.all, g.rareWay()...)
	}
	g.script.Begin(r, state)
}

// rareWay returns the way to the rarest of some sights, or only its start.
func (g *guided) rareWay() []int {
	rarest := &g.sights[g.rand.IntN(len(g.sights))]
	for range 24 {
		if s := &g.sights[g.rand.IntN(len(g.sights))]; s.hits < rarest.hits {
			rarest = s
		}
	}
	rarest.hits++
	if g.rand.IntN(2) == 0 {
		return rarest.way[:g.rand.IntN(len(rarest.way)+1)]
	}
	return rarest.way
}

func (g *guided) Next(events []*node.Event) int {
	if len(g.rest) == 0 && len(g.taken) < maxWay {
		g.look()
	}
	i := g.script.Next(events)
	g.taken = append(g.taken, i)
	if g.last != 0 {
		g.last = events[i].Node
	}
	return i
}

func (g *guided) Choose(options int) int {
	g.taken = append(g.taken, g.script.Choose(options))
	return g.taken[len(g.taken)-1]
}

// bucketOf returns the bucket that counts the nodes with some value in some field.
func bucketOf(field int, value uint64) uint64 {
	return (value*0x9e3779b97f4a7c15 + uint64(field)*0xd6e8feb86659fd93) >> 32 % buckets
}

func (g *guided) traitsOf(dst []uint64, id model.ID) []uint64 {
	return g.view.Traits(dst[:0], g.view.Nodes[id-1].Value)
}

// look brings the counts up to date with the last step, and notes the sights that it gives.
func (g *guided) look() {
	if g.last == 0 {
		g.countAll()
		return
	}
	before, after := g.traits[g.last], g.traitsOf(g.scratch, g.last)
	g.traits[g.last], g.scratch = after, before
	for field, value := range after[:min(len(before), len(after))] {
		if value == before[field] {
			continue
		}
		from, to := bucketOf(field, before[field]), bucketOf(field, value)
		g.counts[from]--
		g.counts[to]++
		if value > before[field] {
			g.see(from + buckets)
			g.see(to)
		}
	}
}

func (g *guided) countAll() {
	clear(g.counts[:])
	g.last = 1
	g.traits = store.Sized(g.traits, len(g.view.Nodes)+1)
	for id := 1; id < len(g.traits); id++ {
		g.traits[id] = g.traitsOf(g.traits[id], model.ID(id))
		for field, value := range g.traits[id] {
			g.counts[bucketOf(field, value)]++
		}
	}
}

// see notes the count in a bucket. For a bucket that a node has left, pass bucket+buckets, so that leaving and
// joining are different sights.
func (g *guided) see(bucket uint64) {
	place := &g.index[store.Scramble(bucket, uint64(g.counts[bucket%buckets]))%maxSights]
	if *place == 0 {
		g.sights = append(g.sights, sight{})
		*place = uint16(len(g.sights))
	}
	s := &g.sights[*place-1]
	if s.run == g.run {
		return
	}
	s.run = g.run
	s.hits++
	// Any run that has seen it may be the one remembered, for variety.
	if g.rand.IntN(s.hits) < 2 {
		s.way = append(s.way[:0], g.taken...)
	}
}
