package explore_test

import (
	"errors"
	"math/rand/v2"
	"slices"

	"github.com/canvassmc/canvass/model"
	"github.com/canvassmc/canvass/properties"
)

// A crowd is a generated system for the reductions. Nodes of one role follow the same rules, and
// hold each other's numbers. It is sparse, or symmetric, or symmetric but for a quirk.
type crowd struct {
	Roles              []int // by node
	Rules              [3]rulebook
	Quirk              quirk
	Network            model.Network
	Fuel               int
	Crashes, Losses    int
	Partitions         int
	Faulty             []model.ID
	Fair, Live, Bounds bool
	Recovers           bool

	Truth  [3][peerStates * peerStates]bool
	Seen   [2]model.ID // the nodes that the opaque claims read
	Prices [peerKinds]int
	Dear   model.ID // pays one more for each message, if it is a node
	Limit  int
}

// A peer is a node of a crowd.
type peer struct {
	State, Fuel int
	Friend      model.ID
	Heard       uint8 // a bit for each node
}

type note struct {
	Kind  int
	About model.ID
}

type (
	peerState    = model.State[peer, note]
	peerProperty = properties.Property[peer, note]
)

const peerStates, peerKinds = 4, 2

type rulebook struct {
	Start   []deed // one is picked
	Act     [peerStates][]deed
	Receive [peerStates][peerKinds][]deed
}

// A deed is one way to handle an event.
type deed struct {
	Defer, Befriend, Hear bool
	Quorum                int // it does nothing more until it has heard from so many
	Next                  int
	Posts                 []post
}

type post struct {
	To, Role, Kind int
	Signed         bool
}

// The values of post.To.
const (
	toSender = iota
	toFriend
	toRole
	toOneOfRole
	toNext // these two make a ring, or a line
	toLast
)

// A quirk is what one node does instead, in one state and on one sender's message.
type quirk struct {
	Node, From  model.ID
	State, Fuel int
	Deeds       []deed
}

func newCrowd(seed uint64) *crowd {
	r := rand.New(rand.NewPCG(seed, 0))
	oneIn := func(n int) bool { return r.IntN(n) == 0 }
	nodes, roles, sparse := 3+r.IntN(2), 1+r.IntN(3), oneIn(2)
	if sparse {
		nodes += r.IntN(2)
	}
	anyNode := func() model.ID { return model.ID(1 + r.IntN(nodes)) }
	c := &crowd{
		Network: model.Network{Unordered: oneIn(3), Lossy: oneIn(6), Duplicating: oneIn(10), Resetting: oneIn(3)},
		Fuel:    1 + r.IntN(2), Fair: oneIn(2), Live: oneIn(16), Bounds: oneIn(12), Recovers: oneIn(2),
		Seen: [2]model.ID{anyNode(), anyNode()}, Dear: model.ID(r.IntN(3 * nodes)), Limit: 1 + r.IntN(4),
		Prices: [2]int{r.IntN(3), r.IntN(3)},
	}
	for range nodes {
		c.Roles = append(c.Roles, r.IntN(roles))
	}
	switch r.IntN(24) {
	case 0, 1:
		c.Crashes = 1
	case 2, 3:
		c.Crashes, c.Faulty = 1, []model.ID{anyNode()}
	case 4:
		c.Losses = 1
	case 5:
		c.Partitions = 3 / nodes
	}
	d := deedMaker{r, roles, sparse, !oneIn(3)}
	for i := range c.Rules {
		c.Rules[i] = d.rulebook()
	}
	if oneIn(3) {
		c.Quirk = quirk{anyNode(), anyNode(), r.IntN(peerStates), r.IntN(c.Fuel + 1), d.deeds(0, false)}
	}
	for i := range c.Truth {
		for k, odds := 0, 3+r.IntN(8); k < len(c.Truth[i]); k++ {
			c.Truth[i][k] = (k == 0 || r.IntN(odds) > 0) == (i != 1)
		}
	}
	return c
}

type deedMaker struct {
	*rand.Rand
	roles           int
	sparse, forward bool
}

func (d deedMaker) rulebook() (book rulebook) {
	if d.IntN(2) == 0 {
		book.Start = []deed{{Posts: d.posts(toRole)}}
	}
	if d.IntN(16) == 0 {
		book.Start = append(book.Start, deed{Next: 1}, deed{})
	}
	for state := range peerStates {
		if d.IntN(2+2*state) == 0 {
			book.Act[state] = d.deeds(state, false)
		}
		for kind := range peerKinds {
			book.Receive[state][kind] = d.deeds(state, true)
		}
	}
	return book
}

func (d deedMaker) deeds(state int, mayDefer bool) (list []deed) {
	for range []int{0, 0, 1, 1, 1, 1, 2}[d.IntN(7)] {
		next := d.IntN(peerStates)
		if d.forward {
			next = min(state+d.IntN(3), peerStates-1)
		}
		list = append(list, deed{
			Defer: mayDefer && d.IntN(12) == 0, Befriend: d.IntN(4) == 0, Hear: d.IntN(5) == 0, Quorum: d.IntN(12) / 9,
			Next: next, Posts: d.posts(toSender),
		})
	}
	return list
}

func (d deedMaker) posts(first int) (list []post) {
	for range []int{0, 0, 1, 1, 1, 1, 2}[d.IntN(7)] {
		to := first + d.IntN(toNext-first)
		if d.sparse {
			to = []int{toNext, toNext, toNext, toLast, toSender}[d.IntN(5)]
		}
		list = append(list, post{To: to, Role: d.IntN(d.roles), Kind: d.IntN(peerKinds), Signed: d.IntN(4) == 0})
	}
	return list
}

func (c *crowd) book(id model.ID) *rulebook { return &c.Rules[c.Roles[id-1]] }

func (c *crowd) reaction(self model.ID, n peer, from model.ID, m note) []deed {
	if q := c.Quirk; q.Node == self && q.From == from && q.State == n.State && q.Fuel == n.Fuel {
		return q.Deeds
	}
	return c.book(self).Receive[n.State][m.Kind]
}

// do takes one of some deeds. All that would add to the messages in flight burns fuel, so one
// answer is free unless links duplicate.
func (c *crowd) do(ctx *model.Context[note], n *peer, deeds []deed, from, about model.ID) {
	if len(deeds) == 0 {
		return
	}
	d := deeds[0]
	if len(deeds) > 1 {
		d = deeds[model.Pick(ctx, []int{0, 1, 2}[:len(deeds)])]
	}
	if d.Defer {
		ctx.Defer()
		return
	}
	if d.Hear && from != 0 {
		n.Heard |= 1 << from
	}
	if d.Quorum > 0 && n.Heard == 0 {
		return
	}
	n.State = d.Next
	if d.Befriend {
		n.Friend = about
	}
	free := from != 0 && !c.Network.Duplicating
	for _, p := range d.Posts {
		if !free || p.To == toRole {
			if n.Fuel == 0 {
				return
			}
			n.Fuel--
		}
		free = false
		c.send(ctx, p, from, n.Friend)
	}
}

func (c *crowd) send(ctx *model.Context[note], p post, sender, friend model.ID) {
	self, nodes := ctx.Self(), model.ID(len(c.Roles))
	to := slices.DeleteFunc(ctx.Peers(), func(id model.ID) bool { return c.Roles[id-1] != p.Role })
	switch {
	case p.To == toOneOfRole && len(to) > 0:
		to = []model.ID{model.Pick(ctx, to)}
	case p.To != toRole:
		to = []model.ID{[]model.ID{toSender: sender, toFriend: friend, toNext: self%nodes + 1, toLast: self - 1}[p.To]}
	}
	m := note{Kind: p.Kind}
	if p.Signed {
		m.About = self
	}
	for _, id := range to {
		if id != 0 {
			ctx.Send(id, m)
		}
	}
}

func (c *crowd) system() model.System[peer, note] {
	sys := model.System[peer, note]{
		Nodes: len(c.Roles), Network: c.Network, Live: c.Live,
		Crashes: c.Crashes, Losses: c.Losses, Partitions: c.Partitions, Faulty: c.Faulty,
		Init: func(ctx *model.Context[note], n *peer) {
			n.Fuel = c.Fuel
			c.do(ctx, n, c.book(ctx.Self()).Start, 0, 0)
		},
		Actions: []model.Action[peer, note]{{
			Name: "act", Fair: c.Fair,
			When: func(self model.ID, n peer) bool { return len(c.book(self).Act[n.State]) > 0 },
			Do:   func(ctx *model.Context[note], n *peer) { c.do(ctx, n, c.book(ctx.Self()).Act[n.State], 0, ctx.Self()) },
		}},
		Receive: func(ctx *model.Context[note], n *peer, from model.ID, m note) {
			about := m.About
			if about == 0 {
				about = from
			}
			c.do(ctx, n, c.reaction(ctx.Self(), *n, from, m), from, about)
		},
	}
	if c.Recovers {
		sys.Recover = func(_ *model.Context[note], n *peer, before peer) { n.Fuel, n.Friend = before.Fuel, before.Friend }
	}
	if c.Bounds {
		sys.Bound = model.Bound[peer, note]{Name: "fuel", Node: func(n peer) bool { return n.State < peerStates-1 || n.Fuel > 0 }}
	}
	return sys
}

func (c *crowd) defers(self model.ID, n peer, from model.ID, m note) bool {
	deeds := c.reaction(self, n, from, m)
	return len(deeds) > 0 && !slices.ContainsFunc(deeds, func(d deed) bool { return !d.Defer })
}

func (c *crowd) cost(e model.Event[note], sent []*model.Envelope[note]) (cost int) {
	for _, m := range sent {
		cost += c.Prices[m.Msg.Kind]
	}
	if e.Node == c.Dear {
		cost += len(sent)
	}
	if e.Kind == model.Lose && c.Limit == 1 {
		cost++
	}
	return cost
}

func falsity(holds bool) error {
	if holds {
		return nil
	}
	return errors.New("false")
}

func (c *crowd) properties() []peerProperty {
	// These read one node, and the other only sometimes. Which node is a friend of which is lopsided too.
	truth := func(i int) func(peerState) bool {
		return func(s peerState) bool {
			first := s.Node(c.Seen[0])
			if first.State == 0 && c.Limit%2 == 0 {
				return c.Truth[i][0]
			}
			return c.Truth[i][first.State*peerStates+s.Node(c.Seen[1]).State] != (c.Limit == 3 && first.Friend == c.Seen[1])
		}
	}
	check := func(s peerState) error { return falsity(truth(0)(s)) }
	state := func(n peer) int { return n.State }
	return []peerProperty{
		properties.Always("always", check),
		properties.AtMostOne[peer, note]("at-most-one", func(n peer) bool { return n.State == 1+c.Limit%3 }),
		properties.AtMostOne[peer, note]("one-friend", func(n peer) bool { return n.Friend == c.Seen[0] }),
		properties.Agree[peer, note]("agree", func(n peer) (model.ID, bool) { return n.Friend, n.Friend != 0 && n.State >= c.Limit-1 }),
		properties.EveryPair[peer, note]("every-pair", state, func(a, b int) error { return falsity(c.Truth[0][a*peerStates+b]) }),
		properties.Views("views", func(n peer) bool { return n.State == c.Limit-1 }, func(s model.State[bool, note]) error {
			return falsity(!s.Node(c.Seen[0]) || s.Node(c.Seen[1]) && !s.Down(c.Seen[1]))
		}),
		properties.AtEnd("at-end", check),
		properties.AtRest("at-rest", check),
		properties.Terminates("terminates", check),
		properties.Terminates[peer, note]("never-jams", nil),
		properties.Sometimes("sometimes", truth(1)),
		properties.Eventually("eventually", truth(1)),
		properties.EventuallyAlways("eventually-always", truth(2)),
		properties.LeadsTo("leads-to", truth(1), truth(2)),
		properties.CostAtMost[peer]("cost", 3*c.Limit, c.cost),
		properties.ChainAtMost[peer]("chain", 1+c.Limit, func(m note) properties.Link { return properties.Link(m.Kind) }),
	}
}
