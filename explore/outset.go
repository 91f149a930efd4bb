package explore

import (
	"maps"
	"slices"

	"github.com/canvassmc/canvass/internal/symmetry"
)

// An outset is what an attempt has from those before it. With that in a checkpoint, they need not be made again.
type outset struct {
	Off                  objections
	Refused              []objections
	Alive                map[string]bool
	Refutations, Guesses int
	Guessed              bool
	Classes              [][]int
	Wide, Follow         bool
	Settled              map[int]Verdict
	Reasons              map[int]string
}

// outset returns nil if some verdict so far comes with a run, which cannot be saved, or would have to be checked again.
func (c *checker) outset() *outset {
	o := &outset{
		Off: maps.Clone(c.off), Alive: maps.Clone(c.alive), Refutations: c.refutations, Guesses: c.guesses,
		Wide: c.wide, Follow: c.tags.Follow, Settled: map[int]Verdict{}, Reasons: map[int]string{},
	}
	if c.guess != nil {
		o.Guessed, o.Classes = true, slices.Clone(c.guess.Classes)
	}
	for i, f := range c.settled {
		o.Refused = append(o.Refused, maps.Clone(c.refused[i]))
		if f == nil {
			continue
		}
		if f.Witness != nil || f.CutRun != nil || !c.keeper.vouched {
			return nil
		}
		o.Settled[i], o.Reasons[i] = f.Verdict, f.Reason
	}
	return o
}

// skipAttempts readies a new checker for the attempt that its checkpoint has, if it can.
func (c *checker) skipAttempts() {
	if c.keeper == nil || c.keeper.saved == nil || c.keeper.saved.Outset == nil {
		return
	}
	o := c.keeper.saved.Outset
	c.keeper.attempts = c.keeper.saved.Attempt - 1
	maps.Copy(c.off, o.Off)
	maps.Copy(c.alive, o.Alive)
	c.refutations, c.guesses = o.Refutations, o.Guesses
	c.wide, c.tags.Follow = o.Wide, o.Follow
	if o.Guessed {
		c.guess = &symmetry.Guess{Classes: o.Classes}
	}
	for i, refused := range o.Refused {
		maps.Copy(c.refused[i], refused)
	}
	for i, verdict := range o.Settled {
		c.settled[i] = &Finding{Property: c.claims[i].Name, Verdict: verdict, Reason: o.Reasons[i]}
	}
}
