package graph

import (
	"math/rand/v2"
	"slices"
	"testing"
)

// A sample is a small random graph, with questions about it. Each edge is its own
// label, so that a lasso can be followed.
type sample struct {
	*Graph
	seed  uint64
	from  []uint32 // where each edge starts
	claim Claim
	cost  []int
}

const sampleDuties = 3

func eachSample(check func(s sample)) {
	for seed := range uint64(5000) {
		r := rand.New(rand.NewPCG(seed, 1))
		n := 1 + r.IntN(6)
		marks := func(oneIn int) []bool {
			marked := make([]bool, n)
			for v := range marked {
				marked[v] = r.IntN(oneIn) == 0
			}
			return marked
		}
		s := sample{Graph: &Graph{Roots: []uint32{0, 1, 2}[:1+r.IntN(min(n, 3))]}, seed: seed}
		s.claim = Claim{Goal: marks(4), End: marks(8), Owed: r.IntN(2) == 0, Stable: r.IntN(4) == 0}
		if r.IntN(3) > 0 {
			s.claim.Trigger = marks(3)
		}
		for v := range uint32(n) {
			first := uint32(len(s.To))
			for range r.IntN(4) {
				s.addEdge(r, v, n)
			}
			s.Out = append(s.Out, Span{first, uint32(len(s.To))})
		}
		if r.IntN(5) == 0 {
			s.claim.Duties = nil
		}
		check(s)
	}
}

func (s *sample) addEdge(r *rand.Rand, from uint32, n int) {
	to := r.Uint32N(uint32(n))
	if r.IntN(8) == 0 {
		to = None
	}
	duty := Duty{ID: r.Uint32N(sampleDuties), Pending: r.IntN(5) > 0}
	if r.IntN(4) == 0 {
		duty = Duty{ID: None}
	}
	s.Via = append(s.Via, uint32(len(s.To)))
	s.To = append(s.To, to)
	s.from = append(s.from, from)
	s.cost = append(s.cost, max(r.IntN(6)-3, 0))
	s.claim.Duties = append(s.claim.Duties, duty)
}

// follow returns the vertices that some edges pass, from start on.
func (s sample) follow(t *testing.T, start uint32, edges []uint32) []uint32 {
	t.Helper()
	vertices := []uint32{start}
	for _, e := range edges {
		if s.from[e] != last(vertices) {
			t.Fatalf("seed %d: the edges %v are no path from %d", s.seed, edges, start)
		}
		vertices = append(vertices, s.To[e])
	}
	return vertices
}

// followLasso returns the vertices of a stem, and checks that the loop closes.
func (s sample) followLasso(t *testing.T, l *Lasso) []uint32 {
	t.Helper()
	stem := s.follow(t, l.Root, l.Stem)
	if int(l.Root) >= len(s.Roots) || last(s.follow(t, last(stem), l.Loop)) != last(stem) {
		t.Fatalf("seed %d: %+v is no lasso from a root", s.seed, l)
	}
	return stem
}

func last(vertices []uint32) uint32 { return vertices[len(vertices)-1] }

// reachable returns the set of all that next leads to from start, in any number of steps.
func reachable[T comparable](start T, next func(T) []T) map[T]bool {
	seen := map[T]bool{start: true}
	for todo := []T{start}; len(todo) > 0; todo = todo[1:] {
		for _, x := range next(todo[0]) {
			if !seen[x] {
				seen[x] = true
				todo = append(todo, x)
			}
		}
	}
	return seen
}

// edgesFrom returns the edges from v that are not cut.
func (s sample) edgesFrom(v uint32) (edges []uint32) {
	for e, from := range s.from {
		if from == v && s.To[e] != None {
			edges = append(edges, uint32(e))
		}
	}
	return edges
}

func (s sample) reaches(v, w uint32, excluded []bool) bool {
	return !excluded[v] && reachable(v, func(u uint32) (next []uint32) {
		for _, e := range s.edgesFrom(u) {
			if !excluded[s.To[e]] {
				next = append(next, s.To[e])
			}
		}
		return next
	})[w]
}

func TestComponents(t *testing.T) {
	eachSample(func(s sample) {
		var edges [][2]uint32
		for e, to := range s.To {
			edges = append(edges, [2]uint32{s.from[e], to})
		}
		excluded := s.claim.Goal
		foundAt := make([]int, s.Len())
		calls := 0
		component := FromEdges(s.Len(), edges).Components(excluded, func(members, _ []uint32) {
			calls++
			for _, v := range members {
				foundAt[v] = calls
			}
		})
		for v := range uint32(s.Len()) {
			if excluded[v] != (component[v] == None) || excluded[v] != (foundAt[v] == 0) {
				t.Fatalf("seed %d: vertex %d is in component %d", s.seed, v, component[v])
			}
			for w := range uint32(s.Len()) {
				forth := s.reaches(v, w, excluded)
				together := forth && s.reaches(w, v, excluded)
				if !excluded[v] && (together != (component[v] == component[w]) || together != (foundAt[v] == foundAt[w])) {
					t.Fatalf("seed %d: the components are %v", s.seed, component)
				}
				if forth && foundAt[v] < foundAt[w] {
					t.Fatalf("seed %d: %d was found before %d, which it reaches", s.seed, v, w)
				}
			}
		}
	})
}

// owes reports whether the goal is owed after a run through some vertices.
func (s sample) owes(vertices []uint32) bool {
	owed := s.claim.Owed
	for _, v := range vertices {
		if s.claim.Trigger != nil && s.claim.Trigger[v] {
			owed = true
		}
		if s.claim.Goal[v] {
			owed = false
		}
	}
	return owed || s.claim.Stable
}

// owingDepths returns, for each vertex, the length of a shortest run that owes the
// goal there. It extends one run for each vertex and debt, a step at a time.
func (s sample) owingDepths() map[uint32]int {
	depths := map[uint32]int{}
	var runs [][]uint32
	for root := range uint32(len(s.Roots)) {
		runs = append(runs, []uint32{root})
	}
	for depth := range 2 * s.Len() {
		distinct := map[position][]uint32{}
		for _, run := range runs {
			distinct[position{last(run), s.owes(run)}] = run
		}
		runs = nil
		for p, run := range distinct {
			if _, known := depths[p.vertex]; p.owed && !known {
				depths[p.vertex] = depth
			}
			for _, e := range s.edgesFrom(p.vertex) {
				runs = append(runs, append(slices.Clone(run), s.To[e]))
			}
		}
	}
	return depths
}

const allDuties = 1<<sampleDuties - 1

// fairTo returns a bit for each duty that a loop is fair to if it has an edge.
func (s sample) fairTo(edge uint32) int {
	bits := allDuties
	for e, duty := range s.claim.Duties {
		if s.from[e] == s.from[edge] && duty.Pending {
			bits &^= 1 << duty.ID
		}
	}
	if s.claim.Duties != nil && s.claim.Duties[edge].ID != None {
		bits |= 1 << s.claim.Duties[edge].ID
	}
	return bits
}

func (s sample) mayLoopOver(edge uint32) bool { return s.claim.Stable || !s.claim.Goal[s.To[edge]] }

// hasBadLoop tries every path from v for a fair loop that breaks the claim.
func (s sample) hasBadLoop(v uint32) bool {
	type progress struct {
		vertex uint32
		fairTo int
		moved  bool
	}
	return reachable(progress{vertex: v}, func(p progress) (next []progress) {
		for _, e := range s.edgesFrom(p.vertex) {
			if s.mayLoopOver(e) {
				next = append(next, progress{s.To[e], p.fairTo | s.fairTo(e), true})
			}
		}
		return next
	})[progress{v, allDuties, true}]
}

func TestRefute(t *testing.T) {
	outcomes := map[string]int{}
	eachSample(func(s sample) {
		var stems []int
		for v, depth := range s.owingDepths() {
			if !s.claim.Goal[v] && (s.claim.End[v] || s.hasBadLoop(v)) {
				stems = append(stems, depth)
			}
		}
		got := s.Refute(s.claim)
		if (got == nil) != (stems == nil) {
			t.Fatalf("seed %d: got %+v, want a stem with a length among %v", s.seed, got, stems)
		}
		if got == nil {
			outcomes["holds"]++
			return
		}
		stem := s.followLasso(t, got)
		if len(got.Stem) != slices.Min(stems) || !s.owes(stem) || s.claim.Goal[last(stem)] {
			t.Fatalf("seed %d: %+v has no shortest stem that owes the goal", s.seed, got)
		}
		if len(got.Loop) == 0 {
			outcomes["ends"]++
			if !s.claim.End[last(stem)] {
				t.Fatalf("seed %d: %+v stops at no end", s.seed, got)
			}
			return
		}
		outcomes["loops"]++
		fairTo := 0
		for _, e := range got.Loop {
			fairTo |= s.fairTo(e)
			if !s.mayLoopOver(e) {
				t.Fatalf("seed %d: the loop of %+v meets the goal", s.seed, got)
			}
		}
		if fairTo != allDuties {
			t.Fatalf("seed %d: the loop of %+v is unfair", s.seed, got)
		}
	})
	if len(outcomes) != 3 {
		t.Errorf("the samples have only the outcomes %v", outcomes)
	}
}

func TestCut(t *testing.T) {
	eachSample(func(s sample) {
		depths := s.owingDepths()
		var lengths []int
		for e, to := range s.To {
			if depth, ok := depths[s.from[e]]; ok && to == None {
				lengths = append(lengths, depth+1)
			}
		}
		count, run := s.Cut(s.claim)
		if count != len(lengths) || (run == nil) != (count == 0) {
			t.Fatalf("seed %d: got %d and %+v, want %d", s.seed, count, run, len(lengths))
		}
		if run == nil {
			return
		}
		stem := s.followLasso(t, run)
		if len(run.Stem) != slices.Min(lengths) || last(stem) != None || !s.owes(stem[:len(stem)-1]) {
			t.Fatalf("seed %d: %+v is no shortest run that is cut while it owes the goal", s.seed, run)
		}
	})
}

// greatestCosts returns, for each vertex, the greatest cost of a run to it of at most
// so many edges, or -1.
func (s sample) greatestCosts(edges int) []int {
	most := slices.Repeat([]int{-1}, s.Len())
	clear(most[:len(s.Roots)])
	for range edges {
		before := slices.Clone(most)
		for e, to := range s.To {
			if to != None && before[s.from[e]] >= 0 {
				most[to] = max(most[to], before[s.from[e]]+s.cost[e])
			}
		}
	}
	return most
}

func (s sample) total(edges []uint32) (sum int) {
	for _, e := range edges {
		sum += s.cost[e]
	}
	return sum
}

func TestLongest(t *testing.T) {
	eachSample(func(s sample) {
		got, run := s.Longest(s.cost, s.claim.End)
		stem := s.followLasso(t, run)
		most := s.greatestCosts(s.Len())
		if unbounded := !slices.Equal(most, s.greatestCosts(2*s.Len())); unbounded {
			if got != 0 || s.total(run.Loop) == 0 {
				t.Fatalf("seed %d: got %d and %+v, want a loop with a cost", s.seed, got, run)
			}
			return
		}
		want := slices.Max(most)
		if got != want || s.total(run.Stem) != want || len(run.Loop) > 0 {
			t.Fatalf("seed %d: got %d and %+v, want %d", s.seed, got, run, want)
		}
		for v, end := range s.claim.End {
			if end && most[v] == want && !s.claim.End[last(stem)] {
				t.Fatalf("seed %d: %+v stops at no end, though %d would do", s.seed, run, v)
			}
		}
	})
}
