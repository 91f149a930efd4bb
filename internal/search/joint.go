package search

import (
	"cmp"
	"slices"

	"github.com/canvassmc/canvass/internal/lts"
	"github.com/canvassmc/canvass/internal/ranks"
	"github.com/canvassmc/canvass/internal/store"
)

// A jointDescent is a [descent] that all ranks make in step. Each expands some open states of its own,
// and asks the owners of their successors for the notes. The owners first settle those that are open,
// by the same means one frame further down, and then answer.
type jointDescent struct {
	*Space
	pricing
	workers []*expander
	bags    []*bag // of each part of the frame in hand
	frames  []*jointFrame
	sieve   sieve
	asked   int // of the frames that are waiting

	// These are told to the other ranks at the next vote.
	gaveUp bool
	err    error
}

// A jointFrame is one rank's share of a frame.
type jointFrame struct {
	states []noted
	parts  []part
	asked  []noted // by the ranks, in their order
	counts []int   // how many each has asked for
}

// A part is one batch of that.
type part struct {
	states []noted
	edges  []edge
	owners []int32 // of where each edge leads
}

// For each worker, a frame has partsEach batches. Once the frames above it have been asked for
// mostAsked states, it has one batch in all, so that a loop does not lead down through much memory.
const partsEach, mostAsked = 8, 1 << 20

func (p pricing) inward(transitions lts.Numbering) pricing {
	own := pricing{make([]int, len(transitions)), make([]bool, len(transitions))}
	for theirs, id := range transitions[:min(len(transitions), len(p.Prices))] {
		own.Prices[id] = p.Prices[theirs]
		own.Omitted[id] = theirs < len(p.Omitted) && p.Omitted[theirs]
	}
	return own
}

// descendTogether is collective. It settles the initial states, or else leaves some open.
func (s *Space) descendTogether(p pricing) (err error) {
	defer catch(&err)
	d := &jointDescent{Space: s, pricing: p, sieve: make(sieve, 4*partsEach*s.Workers*s.batch)}
	for worker := range s.Workers {
		x := s.expander(worker)
		x.omitted, x.spells = p.Omitted, true
		d.workers = append(d.workers, x)
	}
	must(s.Ranks.Agree(s.freeze()))
	d.settleAll(s.notedRoots(), 0)
	return nil
}

// settleAll settles the states that each rank has been given, and reports whether they could.
func (d *jointDescent) settleAll(states []noted, depth int) bool {
	if depth == len(d.frames) {
		d.frames = append(d.frames, &jointFrame{})
	}
	f := d.frames[depth]
	d.asked += len(states)
	defer func(count int) { d.asked -= count }(len(states))
	sieve := d.sieve
	if d.asked > mostAsked*d.Workers {
		sieve = sieve[:4*d.batch]
	}
	for {
		f.states, states = sieve.take(f.states, states)
		type ballot struct{ busy, gaveUp bool }
		ballots, err := ranks.Vote(d.Ranks.Team, ballot{len(f.states) > 0, d.gaveUp}, d.err)
		must(err)
		busy := slices.ContainsFunc(ballots, func(b ballot) bool { return b.busy })
		gaveUp := slices.ContainsFunc(ballots, func(b ballot) bool { return b.gaveUp })
		if gaveUp || !busy || depth == maxDescent {
			return !gaveUp && !busy
		}
		d.ask(f)
		if !d.settleAll(f.asked, depth+1) {
			return false
		}
		d.answer(f)
	}
}

// ask expands the states of a frame, and sends their successors to the owners.
func (d *jointDescent) ask(f *jointFrame) {
	batches := slices.Collect(slices.Chunk(f.states, d.batch))
	f.parts = store.Sized(f.parts, len(batches))
	for len(d.bags) < len(batches) {
		d.bags = append(d.bags, &bag{})
	}
	bags := d.bags[:len(batches)]
	d.err = d.share(len(batches), func(worker, i int) {
		x, p, b := d.workers[worker], &f.parts[i], bags[i]
		p.states = batches[i]
		x.expandNoted(p.states)
		p.edges, x.edges = x.edges, p.edges
		b.rows, x.spelled = x.spelled, b.rows
		d.sort(b)
		p.owners, b.owners = b.owners, p.owners
	})
	if d.err != nil {
		bags = nil
	}
	d.err = cmp.Or(d.err, d.locate(f, d.deliver(bags)))
}

// locate finds the notes of the states that each rank has asked for.
func (d *jointDescent) locate(f *jointFrame, in [][]uint32) error {
	f.counts = f.counts[:0]
	for _, rows := range in {
		f.counts = append(f.counts, len(rows)/d.rowWidth())
	}
	parcels, count := d.parcels(in)
	f.asked = store.Sized(f.asked, count)
	err := d.share(len(parcels), func(worker, i int) {
		x := d.workers[worker]
		var notes [chunk]store.Note
		states := x.receive(parcels[i])
		d.visited.Locate(states, notes[:], &x.scratch)
		for k, state := range states {
			f.asked[parcels[i].first+k] = noted{state, notes[k]}
		}
	})
	if err != nil {
		f.asked = nil
	}
	return err
}

// answer sends back the notes that were asked for, which are settled by now, and settles the frame.
func (d *jointDescent) answer(f *jointFrame) {
	notes := make([]byte, len(f.asked))
	for i, asked := range f.asked {
		notes[i] = byte(asked.note.Get())
	}
	var out [][]byte
	for _, count := range f.counts {
		out = append(out, notes[:count])
		notes = notes[count:]
	}
	in := ranks.Exchange(d.Ranks.Team, out)
	var ahead []byte
	for _, p := range f.parts {
		ahead = store.Sized(ahead, len(p.owners))
		for e, owner := range p.owners {
			ahead[e] = in[owner][0]
			in[owner] = in[owner][1:]
		}
		d.gaveUp = d.gaveUp || !d.settleBy(p.states, p.edges, ahead)
	}
}
