package reduce

import (
	"maps"
	"slices"

	"github.com/canvassmc/canvass/internal/lts"
)

// A Forecast says whom each local may still send to, and which transitions a loop must take.
//
// It is made from the transitions that have been used so far, and serves one search,
// which is called a round. If that round uses a transition which proves it wrong, there
// must be another. The first forecast is that nobody sends anything.
type Forecast struct {
	system    Inboxes
	sender    func(letter uint32) int
	unordered bool

	receivers [][]int    // of each node, at any local
	senders   [][]route  // into each node
	ahead     [][]uint64 // by node and local: known, and the bit of each link that it may still send on
	looping   map[uint32]bool
}

// A route is a link, with its bit among those from its sender. Links share bits if a node has more than 63.
type route struct {
	from int
	bit  uint64
}

const known = 1 << 63

func bitOf(place int) uint64 { return 1 << (place % 63) }

// NewForecast returns the first one. sender gives the node that a letter is from.
func NewForecast(system Inboxes, sender func(letter uint32) int) *Forecast {
	shape := system.Shape()
	return &Forecast{
		system: system, sender: sender, unordered: shape.Unordered,
		receivers: make([][]int, shape.Nodes),
		senders:   make([][]route, shape.Nodes),
		ahead:     make([][]uint64, shape.Nodes),
		looping:   map[uint32]bool{},
	}
}

// maySend reports whether a local may, now or later. A new one may do all that its node has done.
func (f *Forecast) maySend(l route, local uint32) bool {
	ahead := f.ahead[l.from]
	return int(local) >= len(ahead) || ahead[local]&known == 0 || ahead[local]&l.bit != 0
}

// An Outline is a forecast that can be sent to another process.
type Outline struct {
	Receivers [][]int
	Ahead     [][]uint64
	Looping   map[uint32]bool
}

// Outline returns that of the forecast.
func (f *Forecast) Outline() *Outline { return &Outline{f.receivers, f.ahead, f.looping} }

// Adopt makes a first forecast the same as another, given its present numbers of locals and transitions.
func (f *Forecast) Adopt(o *Outline, local func(node int, old uint32) uint32, transitions lts.Numbering) {
	for node, receivers := range o.Receivers {
		for _, to := range receivers {
			f.addLink(node, to)
		}
		for old, links := range o.Ahead[node] {
			if links != 0 {
				*f.aheadOf(node, local(node, uint32(old))) = links
			}
		}
	}
	for old, isLooping := range o.Looping {
		f.looping[transitions[old]] = isLooping
	}
}

func (f *Forecast) addLink(from, to int) {
	f.senders[to] = append(f.senders[to], route{from, bitOf(len(f.receivers[from]))})
	f.receivers[from] = append(f.receivers[from], to)
}

// aheadOf returns the entry of a local, until it is next called.
func (f *Forecast) aheadOf(node int, local uint32) *uint64 {
	if missing := int(local) + 1 - len(f.ahead[node]); missing > 0 {
		f.ahead[node] = append(f.ahead[node], make([]uint64, missing)...)
	}
	return &f.ahead[node][local]
}

// A Revision is the forecast that follows another, and how the two differ.
type Revision struct {
	Next    *Forecast
	Wrong   bool // the other was
	Sharper bool // this one knows more locals
}

// Revise makes the next forecast, between levels. recurrent returns those of some transitions
// that a loop of them may take.
func (f *Forecast) Revise(used []uint32, recurrent func([]uint32) []uint32) Revision {
	next := NewForecast(f.system, f.sender)
	next.looping = maps.Clone(f.looping)
	for node := range f.receivers {
		next.receivers[node], next.senders[node] = slices.Clone(f.receivers[node]), slices.Clone(f.senders[node])
	}
	r := Revision{Next: next}
	for _, id := range used {
		r.Wrong = next.noteSends(id) || r.Wrong
	}
	for next.spreadBack(used) {
	}
	for node, ahead := range next.ahead {
		before := f.ahead[node]
		for local, links := range ahead {
			wasKnown := local < len(before) && before[local]&known != 0
			r.Wrong = r.Wrong || wasKnown && links&^before[local] != 0
			r.Sharper = r.Sharper || !wasKnown && links != 0
		}
	}
	r.Wrong = next.breakLoops(used, recurrent) || r.Wrong
	return r
}

// noteSends takes in a transition, and reports whether it sends on a link that is new.
func (f *Forecast) noteSends(id uint32) (isNew bool) {
	t := f.system.Transition(id)
	node := int(t.Node)
	*f.aheadOf(node, t.From) |= known
	*f.aheadOf(node, t.Next) |= known
	for _, send := range f.system.Sends(id) {
		place := slices.Index(f.receivers[node], int(send.To))
		if place < 0 {
			place, isNew = len(f.receivers[node]), true
			f.addLink(node, int(send.To))
		}
		f.ahead[node][t.From] |= bitOf(place)
	}
	return isNew
}

// spreadBack gives each local the links of those that follow it, and reports whether any was new.
// Later transitions tend to start further on, so going backwards does most of it in one pass.
func (f *Forecast) spreadBack(used []uint32) (grew bool) {
	for _, id := range slices.Backward(used) {
		t := f.system.Transition(id)
		ahead := f.ahead[t.Node]
		grew = grew || ahead[t.Next]&^ahead[t.From] != 0
		ahead[t.From] |= ahead[t.Next]
	}
	return grew
}

// breakLoops marks transitions until every loop has a pinned one, and reports whether it had to.
// It tries the steps that handle no letter first, since those set most loops going.
func (f *Forecast) breakLoops(used []uint32, recurrent func([]uint32) []uint32) (marked bool) {
	left := recurrent(slices.DeleteFunc(slices.Clone(used), func(id uint32) bool {
		return f.looping[id] || f.system.Transition(id).Flags&lts.Special != 0
	}))
	marked = len(left) > 0
	for _, id := range left {
		f.looping[id] = f.system.Transition(id).Letter == lts.None
	}
	for _, id := range recurrent(slices.DeleteFunc(left, func(id uint32) bool { return f.looping[id] })) {
		f.looping[id] = true
	}
	return marked
}
