// Package glossary keeps the tables of all ranks in step, and translates between their numbers.
//
// Each rank learns steps for itself, and numbers what it meets in its own order. The leader's numbers
// serve as the common ones. A follower tells the leader what it has learned, and the leader tells every
// follower. Neither sends a value of the user's: a [learn.Lineage] says how to make each local and letter,
// and [memo.Questions] which cells to ask about. So every rank runs every handler, and checks the others.
package glossary

import (
	"cmp"
	"errors"
	"math"

	"github.com/canvassmc/canvass/internal/learn"
	"github.com/canvassmc/canvass/internal/limit"
	"github.com/canvassmc/canvass/internal/lts"
	"github.com/canvassmc/canvass/internal/memo"
	"github.com/canvassmc/canvass/internal/ranks"
)

// A Glossary is that of one rank, for one memo. The memo must keep its log.
type Glossary struct {
	team  *ranks.Team
	rules *learn.Rules
	memo  *memo.Memo
	poll  func() error
	// SparesLog says that the leader's log has another reader, and is not to be cleared.
	SparesLog bool

	// How much has been told:
	lineage learn.Extent
	log     int
	cells   []int // of each node, by the leader

	from            []learn.Translation // of each partner
	inward, outward lts.Numberings
	inverted        []int // how much of each of those is in step
}

// news is what one rank tells another.
type news struct {
	Lineage   learn.Lineage
	Questions memo.Questions
	Cells     memo.Questions // the leader's next ones, in the order of their numbers
}

// mostWords bounds the leader's news, which after a checkpoint is read is all that it knows.
const mostWords = 1 << 20

// New returns one that has told nothing yet. Its updates give up if poll fails.
func New(team *ranks.Team, rules *learn.Rules, m *memo.Memo, poll func() error) *Glossary {
	g := &Glossary{team: team, rules: rules, memo: m, poll: poll, from: make([]learn.Translation, team.Size())}
	shape := m.Shape()
	if team.Leads() {
		g.cells = make([]int, shape.Nodes)
	} else {
		g.inward, g.outward = make(lts.Numberings, shape.Slots), make(lts.Numberings, shape.Slots)
		g.inverted = make([]int, shape.Slots)
	}
	return g
}

// Inward translates the slots of a state from the leader's numbers. It is empty at the leader.
func (g *Glossary) Inward() lts.Numberings { return g.inward }

// Outward undoes that.
func (g *Glossary) Outward() lts.Numberings { return g.outward }

// Leader translates the leader's locals, letters and transitions, at a follower.
func (g *Glossary) Leader() *learn.Translation { return &g.from[0] }

// Transitions maps the leader's numbers for transitions to this follower's.
func (g *Glossary) Transitions() lts.Numbering { return g.Leader().Transitions() }

// errOtherHandlers says that the system is not the same at all ranks.
var errOtherHandlers = errors.New("the handlers do not do the same at every rank, so they depend on something outside their nodes")

// Update is collective, and returns when every rank knows all that any has learned. No search may be learning.
func (g *Glossary) Update() error {
	unanswered := g.memo.Unanswered()
	wanted, err := g.team.Any(g.hasNews() || len(unanswered) > 0, nil)
	for wanted && err == nil {
		wanted, err = g.team.Any(g.swapNews(unanswered))
		unanswered = nil
	}
	return err
}

// swapNews is collective, and reports whether this rank has more to tell.
func (g *Glossary) swapNews(unanswered memo.Questions) (more bool, err error) {
	mine, err := g.gatherNews()
	if !g.team.Leads() {
		mine.Questions = append(mine.Questions, unanswered...)
	}
	theirs := ranks.Confer(g.team, mine)
	for _, rank := range g.team.Partners() {
		if err == nil {
			err = limit.Guard(func() error { return g.takeIn(theirs[rank], &g.from[rank]) })
		}
	}
	if errors.Is(err, learn.ErrOtherSystem) {
		err = cmp.Or(g.rules.Fault(), errOtherHandlers)
	}
	return g.hasNews(), err
}

func (g *Glossary) hasNews() bool {
	for node, told := range g.cells {
		if told < g.memo.Count(node) {
			return true
		}
	}
	return g.log < len(g.memo.Log()) || !g.lineage.Equal(g.rules.Extent())
}

func (g *Glossary) gatherNews() (n news, err error) {
	most, now := math.MaxInt, g.rules.Extent()
	if g.team.Leads() {
		most = mostWords
	}
	n.Lineage, err = g.rules.Lineage(g.lineage, now)
	g.lineage = now
	n.Questions, g.log = g.memo.Questions(g.log, most)
	if g.log < len(g.memo.Log()) {
		return n, err // a cell must come after the question that makes it, which a symmetry checks
	}
	if !g.SparesLog {
		g.memo.ClearLog()
		g.log = 0
	}
	for node := range g.cells {
		for ; g.cells[node] < g.memo.Count(node) && len(n.Cells) < most; g.cells[node]++ {
			n.Cells = g.memo.AskForCell(n.Cells, node, uint32(g.cells[node]))
		}
	}
	return n, err
}

func (g *Glossary) takeIn(n news, from *learn.Translation) error {
	if err := g.rules.Adopt(n.Lineage, from, g.poll); err != nil {
		return err
	}
	if g.team.Leads() {
		return g.memo.Answer(n.Questions, from, nil, g.poll)
	}
	// The leader need not hear its own questions again.
	g.memo.KeepLog(false)
	defer g.memo.KeepLog(true)
	if err := g.memo.Answer(n.Questions, from, nil, g.poll); err != nil {
		return err
	}
	err := g.memo.Answer(n.Cells, from, func(node int, cell uint32) { g.inward[node] = append(g.inward[node], cell) }, g.poll)
	g.invert(from.Slots)
	return err
}

// invert takes in the numbers of the registers' values, and brings outward in step with inward.
func (g *Glossary) invert(registers lts.Numberings) {
	for slot, values := range registers {
		if len(values) > 0 {
			g.inward[slot] = values
		}
		for ; g.inverted[slot] < len(g.inward[slot]); g.inverted[slot]++ {
			g.outward[slot].Set(g.inward[slot][g.inverted[slot]], uint32(g.inverted[slot]))
		}
	}
}
