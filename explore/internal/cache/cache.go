package cache

import (
	"fmt"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/canvassmc/canvass/model"
	"github.com/canvassmc/canvass/properties"
)

// A Chain is a property made by [properties.ChainAtMost].
type Chain[M any] struct {
	Link  func(M) properties.Link
	Limit int
}

// Options set up a Cache.
type Options[M any] struct {
	// Reduce drops dead letters, apart from the messages with a key in Alive.
	Reduce bool
	Alive  map[string]bool
	// Costs are those that dropping a letter must not change.
	Costs []properties.Cost[M]
	// Follow lists the chain properties to decide exactly. A run may pick any one
	// chain to follow: its letters are marked, and counted in the Tally.
	Follow []Chain[M]
	// Poll is called now and then while learning, and may panic to stop it.
	Poll func()
}

// A Cache learns the steps of a system as a search asks for them.
type Cache[N, M any] struct {
	Memo
	Options[M]
	// Starts is what each node did at start-up.
	Starts []model.Outcome[N, M]

	sys     *model.System[N, M]
	sites   []*site[N, M]
	learned atomic.Int64 // events, at all nodes

	mu        sync.Mutex // guards what follows, and appends to Memo.transitions
	letters   table[letter[M]]
	letterIDs map[letterKey]uint32
	steps     table[Step[M]] // beside Memo.transitions
	used      []uint32       // the transitions that some cell has
	refuted   []string
	fault     error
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

// A Step is a transition in the terms of the model.
type Step[M any] struct {
	Event   model.Event[M]
	Choices []int
	Sent    []*model.Envelope[M]
	Err     error
}

// New returns a cache that knows the initial state of m's system, which must
// start without error.
func New[N, M any](m *model.Machine[N, M], opts Options[M]) (*Cache[N, M], error) {
	sys := m.System()
	c := &Cache[N, M]{Options: opts, sys: sys, letterIDs: map[letterKey]uint32{}}
	c.Nodes = make([]Node, sys.Nodes)
	c.crashes, c.Tallied = uint32(sys.Crashes), sys.Crashes > 0 || len(opts.Follow) > 0
	// On a link that is a set, losing a message does not commute with resending it.
	c.Commutes = sys.Bound.State == nil && (sys.Network.Consumes(model.Deliver) || !sys.Network.Lossy)
	for _, chain := range opts.Follow {
		c.limits = append(c.limits, chain.Limit)
	}
	var sent []*model.Envelope[M]
	for i := range c.Nodes {
		c.Poll()
		start := m.Start(model.ID(i + 1))
		if start.Err != nil {
			return nil, start.Err
		}
		c.Starts, sent = append(c.Starts, start), append(sent, start.Sent...)
		c.sites = append(c.sites, newSite(c, i, m.Fork(), start.Next))
	}
	for _, t := range c.variants(Transition{handled: None}, sent) {
		root := make([]uint32, sys.Nodes, sys.Nodes+1)
		for _, s := range t.Sends {
			root[s.To] = c.Nodes[s.To].Arrive(root[s.To], s.Letter)
		}
		if c.Tallied {
			root = append(root, t.opens<<chainShift+t.adds<<sizeShift)
		}
		c.Roots = append(c.Roots, root)
	}
	return c, nil
}

// variants returns t with its sends, and then a copy of it for each chain that
// it could start to follow.
func (c *Cache[N, M]) variants(t Transition, sent []*model.Envelope[M]) []Transition {
	var chain uint32
	if t.handled != None {
		chain = c.letters.at(t.handled).chain
	}
	for _, e := range sent {
		if chain != 0 && c.Follow[chain-1].Link(e.Msg) == properties.Continues {
			t.Sends, t.adds, t.Flags = append(t.Sends, c.send(e, chain)), t.adds+1, t.Flags|Counted
		} else {
			t.Sends = append(t.Sends, c.send(e, 0))
		}
	}
	all := []Transition{t}
	for k := 0; k < len(c.Follow) && chain == 0; k++ {
		for i, e := range sent {
			if c.Follow[k].Link(e.Msg) == properties.Opens {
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
	key := letterKey{e.From, e.To, chain, e.Key()}
	id, ok := c.letterIDs[key]
	if !ok {
		id = c.letters.add(letter[M]{e, chain})
		c.letterIDs[key] = id
	}
	return Send{id, int(e.To - 1)}
}

// Step returns the transition with that number.
func (c *Cache[N, M]) Step(id uint32) *Step[M] { return c.steps.at(id) }

// Local returns the node state in a cell of node index i.
func (c *Cache[N, M]) Local(i int, cell uint32) *model.Local[N, M] {
	return (*c.sites[i].locals.at(c.Nodes[i].cells.at(cell).Local)).Local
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

// Prices returns the cost of start-up, and of each transition found enabled.
func (c *Cache[N, M]) Prices(cost properties.Cost[M]) (start int, each []int, err error) {
	price := func(e model.Event[M], sent []*model.Envelope[M]) int {
		p := cost(e, sent)
		if p < 0 {
			err = fmt.Errorf("a step of node %d costs %d, but a cost is never negative", e.Node, p)
		}
		return p
	}
	for i, o := range c.Starts {
		start += price(model.Event[M]{Kind: model.Start, Node: model.ID(i + 1)}, o.Sent)
	}
	each = make([]int, c.steps.len)
	for _, id := range c.used {
		each[id] = price(c.Step(id).Event, c.Step(id).Sent)
	}
	return start, each, err
}
