package memo

import (
	"bytes"
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"
	"sync"

	"github.com/canvassmc/canvass/internal/store"
	"github.com/canvassmc/canvass/model"
	"github.com/canvassmc/canvass/properties"
)

// A Chain is a property made by [properties.ChainAtMost].
type Chain[M any] struct {
	Property int // its number, for the caller
	Link     func(M) properties.Link
	Limit    int
}

// Options set up a Cache.
type Options[M any] struct {
	// Alive has the keys of the messages that are never dropped as dead letters.
	Alive map[string]bool
	// Costs are those that dropping a letter must not change.
	Costs []properties.Cost[M]
	// Follow decides Chains exactly. A run may then pick any one chain to follow:
	// its letters are marked, and counted in the Tally.
	Chains []Chain[M]
	Follow bool
	Memory *store.Memory
	// MaxStates, unless it is 0, is the most states that one event may lead to.
	MaxStates int
	// Poll is called now and then while learning, and may panic to stop it.
	Poll func()
}

// A Cache learns the steps of a system as a search asks for them.
type Cache[N, M any] struct {
	Memo
	Options[M]

	sys    *model.System[N, M]
	start  Start[N, M]
	reduce bool
	sites  []*site[N, M]
	budget budget

	mu          sync.Mutex // guards what follows, and appends to Memo.transitions
	machine     *model.Machine[N, M]
	letters     table[letter[M]]
	letterTwins map[letterKey][]*model.Envelope[M] // with a letter's key, and other ignored fields
	letterIDs   map[letterKey]uint32
	steps       table[Step[M]] // beside Memo.transitions
	used        []uint32       // the transitions that some cell has
	refuted     []string
	ends        map[string][]uint32 // the locals that runs end with
	fault       error
}

type letter[M any] struct {
	*model.Envelope[M]
	chain uint32
}

type letterKey struct {
	from, to model.ID
	chain    uint32
	message  string
}

func keyOf[M any](e *model.Envelope[M], chain uint32) letterKey {
	return letterKey{e.From, e.To, chain, e.Key()}
}

// What the cache keeps on the heap for each thing that it learns, besides users' values.
const (
	letterBytes   = 100
	localBytes    = 350
	reactionBytes = 150
	outcomeBytes  = 250
	sendBytes     = 150
)

// A Step is a transition in the terms of the model.
type Step[M any] struct {
	Event   model.Event[M]
	Choices []int
	Sent    []*model.Envelope[M]
	Err     error // why it is Failed
}

// A Start is the state that a search begins in.
type Start[N, M any] struct {
	World *model.World[N, M] // which must take no more steps
	Open  []OpenChain
}

// An OpenChain is one with messages in flight at the start.
type OpenChain struct {
	Property int // an index in Options.Chains
	Size     int
	Serials  []int
}

// New returns a cache that knows only the start.
func New[N, M any](m *model.Machine[N, M], start Start[N, M], opts Options[M]) *Cache[N, M] {
	sys := m.System()
	c := &Cache[N, M]{Options: opts, sys: sys, start: start, letterIDs: map[letterKey]uint32{}}
	c.machine, c.letterTwins = m.Fork(), map[letterKey][]*model.Envelope[M]{}
	c.budget.kinds, c.budget.messages = map[kind]int{}, map[string]bool{}
	c.crashes, c.Tallied = uint32(sys.Crashes), sys.Crashes > 0 || opts.Follow
	// On a link that is a set, losing a message does not commute with resending it.
	c.Commutes = sys.Bound.State == nil && (sys.Network.Consumes(model.Deliver) || !sys.Network.Lossy)
	for _, chain := range opts.Chains {
		c.limits = append(c.limits, chain.Limit)
	}
	for i := range sys.Nodes {
		s := &site[N, M]{Cache: c, index: i, machine: m.Fork(), localIDs: map[string]uint32{}}
		s.intern(start.World.Local(model.ID(i + 1)))
		c.sites = append(c.sites, s)
	}
	c.learnArrival = func(cell, letter uint32) uint32 { return c.sites[c.letters.at(letter).To-1].learnArrival(cell, letter) }
	return c
}

// Begin readies the cache for a search. It forgets all that an earlier one found,
// whose memory may have been freed, except what the handlers do. It drops dead
// letters if reduce is set; wide makes room for more cells, after [ErrNarrow].
func (c *Cache[N, M]) Begin(reduce, wide bool) {
	c.reduce, c.used, c.refuted, c.Roots = reduce, nil, nil, nil
	c.ends = map[string][]uint32{}
	c.Nodes, c.arena, c.arrived = make([]Node, len(c.sites)), &arena{memory: c.Memory}, 0
	c.arrivals.Store(&arrivals{{}})
	// Three cells fit a word. Few nodes fit anyway, and a Tally with a chain may not.
	if c.CellBits = 21; wide || c.Follow || len(c.sites) <= 3 {
		c.CellBits = 32
	}
	for _, s := range c.sites {
		s.begin()
	}
	c.addRoot(OpenChain{Property: -1})
	for i := 0; i < len(c.start.Open) && c.Follow; i++ {
		c.addRoot(c.start.Open[i])
	}
}

func (c *Cache[N, M]) addRoot(followed OpenChain) {
	root, chain := make([]uint32, len(c.Nodes)), uint32(followed.Property+1)
	for _, e := range c.start.World.State().InFlight() {
		s := c.send(e, 0)
		if slices.Contains(followed.Serials, e.Serial()) {
			s = c.send(e, chain)
		}
		root[s.To] ^= c.Arrive(root[s.To], s.Letter)
	}
	if c.Tallied {
		root = append(root, uint32(c.start.World.Crashes())+chain<<chainShift+uint32(followed.Size)<<sizeShift)
	}
	c.Roots = append(c.Roots, root)
}

// variants returns t with its sends, and then a copy of it for each chain that
// it could start to follow.
func (c *Cache[N, M]) variants(t Transition, sent []*model.Envelope[M]) []Transition {
	var chain uint32
	if t.handled != None {
		chain = c.letters.at(t.handled).chain
	}
	for _, e := range sent {
		if chain != 0 && c.Chains[chain-1].Link(e.Msg) == properties.Continues {
			t.Sends, t.adds, t.Flags = append(t.Sends, c.send(e, chain)), t.adds+1, t.Flags|Counted
		} else {
			t.Sends = append(t.Sends, c.send(e, 0))
		}
	}
	all := []Transition{t}
	for k := 0; k < len(c.Chains) && c.Follow && chain == 0; k++ {
		for i, e := range sent {
			if c.Chains[k].Link(e.Msg) == properties.Opens {
				v := t
				v.Sends, v.opens, v.adds, v.Flags = slices.Clone(t.Sends), uint32(k+1), 1, t.Flags|Counted
				v.Sends[i] = c.send(e, v.opens)
				all = append(all, v)
			}
		}
	}
	return all
}

func (c *Cache[N, M]) send(e *model.Envelope[M], chain uint32) Send {
	c.mu.Lock()
	defer c.mu.Unlock()
	key := keyOf(e, chain)
	id, ok := c.letterIDs[key]
	if !ok {
		id = c.letters.add(letter[M]{e, chain})
		c.letterIDs[key] = id
		c.Memory.Charge(letterBytes)
	} else if chain == 0 && e.Partial() {
		c.noteLetterTwin(c.letters.at(id).Envelope, e)
	}
	return Send{id, int(e.To - 1)}
}

// Step returns the transition with that number.
func (c *Cache[N, M]) Step(id uint32) *Step[M] { return c.steps.at(id) }

// Locals sets the node state of each cell of a state.
func (c *Cache[N, M]) Locals(cells []uint32, locals []*model.Local[N, M]) {
	nodes, sites := c.Nodes[:len(locals)], c.sites[:len(locals)]
	for i, cell := range cells[:len(locals)] {
		locals[i] = (*sites[i].states.all.Load())[(*nodes[i].cells.all.Load())[cell].Local]
	}
}

// AppendInbox appends the messages in a cell of node index i.
func (c *Cache[N, M]) AppendInbox(dst []*model.Envelope[M], i int, cell uint32) []*model.Envelope[M] {
	for _, id := range c.sites[i].inbox(cell) {
		dst = append(dst, c.letters.at(id).Envelope)
	}
	return dst
}

// The methods below are for when no search is learning.

// Fault returns what is wrong with the system's description, if anything is
// known to be.
func (c *Cache[N, M]) Fault() error { return c.fault }

// Used returns a count that grows as transitions are found to be enabled.
func (c *Cache[N, M]) Used() int { return len(c.used) }

// Steps returns the number of transitions.
func (c *Cache[N, M]) Steps() int { return c.steps.len }

// Prices returns the cost of each transition found enabled.
func (c *Cache[N, M]) Prices(p properties.Property[N, M]) ([]int, error) {
	prices := make([]int, c.steps.len)
	for _, id := range c.used {
		step := c.Step(id)
		prices[id] = p.Cost(step.Event, step.Sent)
		if err := CheckPrice(p.Name, step.Event.Node, prices[id]); err != nil {
			return nil, err
		}
	}
	return prices, nil
}

// CheckPrice returns an error unless a step may cost so much.
func CheckPrice(property string, node model.ID, price int) error {
	if price < 0 || price > math.MaxInt32 {
		return fmt.Errorf("the cost of %s gives a step of node %d the price %d, but a price is from 0 to %d", model.Printable(property), node, price, math.MaxInt32)
	}
	return nil
}

// Compare orders states by what they hold. The last node counts most, so that in the
// least of some states the first nodes tend to be those that have moved.
func (c *Cache[N, M]) Compare(a, b []uint32) int {
	for node, s := range slices.Backward(c.sites) {
		if a[node] != b[node] {
			return s.compareCells(a[node], b[node])
		}
	}
	return slices.Compare(a, b)
}

func (s *site[N, M]) compareCells(a, b uint32) int {
	x, y := s.content(a), s.content(b)
	if x[0] != y[0] {
		return bytes.Compare((*s.states.at(x[0])).Key(), (*s.states.at(y[0])).Key())
	}
	return slices.CompareFunc(x[1:], y[1:], func(a, b uint32) int {
		p, q := s.letters.at(a), s.letters.at(b)
		return cmp.Or(cmp.Compare(p.From, q.From), strings.Compare(p.Key(), q.Key()), cmp.Compare(p.chain, q.chain))
	})
}
