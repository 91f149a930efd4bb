package search_test

import (
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/canvassmc/canvass/internal/graph"
	"github.com/canvassmc/canvass/internal/limit"
	"github.com/canvassmc/canvass/internal/lts"
	"github.com/canvassmc/canvass/internal/lts/ltstest"
	"github.com/canvassmc/canvass/internal/memo"
	"github.com/canvassmc/canvass/internal/search"
	"github.com/canvassmc/canvass/internal/store"
)

// An endJudge marks the states in which runs end.
type endJudge struct{}

const endMark search.Mark = 0

func (endJudge) JudgeStep(_, _ []uint32) (v search.Verdict) { return v }

func (endJudge) Within([]uint32) bool { return true }

func (endJudge) Judge(_ []uint32, flags lts.Flags) (v search.Verdict) {
	if flags.Ends() {
		v.Marks = []search.Mark{endMark}
	}
	return v
}

// A subject is a finished search, with the states that a plain one finds.
type subject struct {
	*search.Space
	breadth *search.Breadth
	states  []ltstest.State
	prices  []int
}

func forSubjects(t *testing.T, check func(subject)) {
	usual := search.Batch
	search.Batch = 2
	defer func() { search.Batch = usual }()
	for seed := range uint64(30) {
		rules, memory := ltstest.Generate(seed), store.NewMemory(0)
		s := subject{states: ltstest.Explore(rules)}
		for _, rule := range rules.Table {
			s.prices = append(s.prices, len(rule.Sends))
		}
		s.Space = ltstest.Must(search.New(search.Config{
			System: ltstest.Must(memo.New(rules, rules.Receiver, false, memory)), Memory: memory, Workers: 4,
			Watch: &limit.Watch{Context: t.Context(), Memory: memory}, NewJudge: func() search.Judge { return endJudge{} },
		}))
		s.breadth = ltstest.Must(s.Breadth())
		for !s.breadth.Done() {
			ltstest.Must(s.breadth.Level())
		}
		s.breadth.Close()
		check(s)
		memory.Close()
	}
}

// follow returns the state that a run leads to, and its cost.
func (s subject) follow(run *graph.Lasso) (at ltstest.State, cost int) {
	at = s.states[0]
	for _, via := range run.Stem {
		at = s.states[at.Edges[slices.IndexFunc(at.Edges, func(e ltstest.Edge) bool { return e.Via == via })].To]
		cost += s.prices[via]
	}
	return at, cost
}

// costs returns the least and the most that a run to an end costs from a state.
func (s subject) costs(i int, known map[int][2]int) [2]int {
	if _, ok := known[i]; !ok && len(s.states[i].Edges) > 0 {
		both := [2]int{math.MaxInt, 0}
		for _, e := range s.states[i].Edges {
			rest := s.costs(e.To, known)
			both = [2]int{min(both[0], s.prices[e.Via]+rest[0]), max(both[1], s.prices[e.Via]+rest[1])}
		}
		known[i] = both
	}
	return known[i]
}

func TestCountsAndShortestRuns(t *testing.T) {
	forSubjects(t, func(s subject) {
		want := search.Counts{States: len(s.states), Depth: s.states[len(s.states)-1].Depth}
		for _, state := range s.states {
			want.Transitions += len(state.Edges)
		}
		if s.breadth.Counts != want {
			t.Fatalf("the counts are %+v, want %+v", s.breadth.Counts, want)
		}
		run := ltstest.Must(s.Runs(s.breadth.Sighting(endMark)))[0]
		nearest := s.states[slices.IndexFunc(s.states, func(state ltstest.State) bool { return len(state.Edges) == 0 })]
		if end, _ := s.follow(run); len(end.Edges) > 0 || len(run.Stem) != nearest.Depth {
			t.Fatalf("the run %v is no shortest run to an end, which has %d steps", run.Stem, nearest.Depth)
		}
	})
}

func TestCosts(t *testing.T) {
	forSubjects(t, func(s subject) {
		want := s.costs(0, map[int][2]int{})
		most, dearest, err := s.Longest(s.prices, nil)
		if _, cost := s.follow(ltstest.Must(dearest, err)); most != want[1] || cost != most {
			t.Fatalf("the most is %d, by a run that costs %d, want %d", most, cost, want[1])
		}
		if most > 0 {
			if _, cost := s.follow(ltstest.Must(s.Exceed(s.prices, nil, most-1))); cost != most {
				t.Fatalf("the run that exceeds %d costs %d", most-1, cost)
			}
		}
		least, cheapest, err := s.Cheapest(s.prices, nil)
		if _, cost := s.follow(ltstest.Must(cheapest, err)); least != want[0] || cost != least {
			t.Fatalf("the least is %d, by a run that costs %d, want %d", least, cost, want[0])
		}
	})
}

func TestGraphHasEveryStateAndStep(t *testing.T) {
	forSubjects(t, func(s subject) {
		ends := make([]bool, len(s.states))
		g := ltstest.Must(s.Graph(func() search.Labeller {
			return func(v uint32, _ []uint32, flags lts.Flags) { ends[v] = flags.Ends() }
		}))
		vertexOf := map[int]uint32{0: g.Roots[0]}
		for i, state := range s.states {
			out := g.Out[vertexOf[i]]
			if int(out.End-out.First) != len(state.Edges) || ends[vertexOf[i]] != (len(state.Edges) == 0) {
				t.Fatalf("state %d has the edges %v, want %v", i, g.Via[out.First:out.End], state.Edges)
			}
			for k, e := range state.Edges {
				via, to := g.Via[int(out.First)+k], g.To[int(out.First)+k]
				if v, known := vertexOf[e.To]; via != e.Via || known && v != to {
					t.Fatalf("edge %d of state %d takes %d to vertex %d, want %d to vertex %d", k, i, via, to, e.Via, v)
				}
				vertexOf[e.To] = to
			}
		}
	})
}

func TestAStateThatIsTooWideIsRefused(t *testing.T) {
	rules := &ltstest.Rules{Nodes: 1 << 15}
	_, err := search.New(search.Config{System: tooWide{shape: rules.Shape()}, Workers: 1})
	if err == nil || !strings.Contains(err.Error(), "a state has 32768 parts") {
		t.Error(err)
	}
}

// tooWide is a system that has only a shape.
type tooWide struct {
	lts.System
	shape lts.Shape
}

func (w tooWide) Shape() lts.Shape { return w.shape }
