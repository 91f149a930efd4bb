package explore

import (
	"errors"
	"fmt"
	"slices"

	"github.com/canvassmc/canvass/internal/env"
	"github.com/canvassmc/canvass/internal/monitor"
	"github.com/canvassmc/canvass/internal/symmetry"
)

// This file decides which reductions a search uses. One can be off for the whole system, or a
// claim can refuse it. A search uses those that all its open claims allow.

// A reduction is one, or a set of them.
type reduction uint8

const (
	deadLetters reduction = 1 << iota
	fewerLosses
	partialOrder
	symmetric

	everyReduction = 1<<iota - 1
)

var (
	eachReduction  = []reduction{deadLetters, fewerLosses, partialOrder, symmetric}
	reductionNames = map[reduction]string{deadLetters: "dead-letters", fewerLosses: "loss", partialOrder: "partial-order", symmetric: "symmetry"}
)

func (set reduction) has(r reduction) bool { return set&r != 0 }

func (set reduction) names() (names []string) {
	for _, r := range eachReduction {
		if set.has(r) {
			names = append(names, reductionNames[r])
		}
	}
	return names
}

// objections say why some reductions cannot be used.
type objections map[reduction]string

// add keeps the first reason for each of a set.
func (o objections) add(set reduction, why string) {
	for _, r := range eachReduction {
		if set.has(r) && o[r] == "" {
			o[r] = why
		}
	}
}

// ruleOut notes the objections that the options, the system and the kinds of claim make.
func (c *checker) ruleOut() {
	sys := c.machine.System()
	links := env.New(sys)
	for _, rule := range []struct {
		applies bool
		set     reduction
		why     string
	}{
		{c.NoReduce, everyReduction, "reductions are turned off"},
		{c.MaxDepth > 0, everyReduction, "there is a bound on depth"},
		{sys.BoundState != nil, everyReduction, "Bound.State can read the whole state"},
		{sys.Clocks.Delay > 0, everyReduction, "messages have deadlines"},
		{true, c.errand.without, "this search is meant to do without it"},
		{links.Duplicates(), deadLetters, "links duplicate"},
		{!links.Lose(), fewerLosses, "no link loses messages"},
		{sys.Nodes == 1, partialOrder | symmetric, "there is only one node"},
		{c.tags.Thread || c.tags.TooDeep > 0, c.lossless() | partialOrder | symmetric, "time is measured"},
		{sys.Partitions > 0 || sys.Crashes > 0 && sys.Network.Resetting, partialOrder, "a fault at one node can empty the links of another"},
		{!links.Commute(), partialOrder, "to lose a message does not commute with sending it again"},
		{sys.Nodes > symmetry.MaxNodes, symmetric, fmt.Sprintf("there are more than %d nodes", symmetry.MaxNodes)},
	} {
		if rule.applies {
			c.off.add(rule.set, rule.why)
		}
	}
	for i, claim := range c.claims {
		c.refused[i] = objections{}
		if !isAboutNodes(claim.Claim) {
			c.refuse(i, c.lossless(), "depends on whether a message is lost or only late")
		}
		switch claim.Claim.(type) {
		case monitor.Change:
			c.refuse(i, partialOrder|symmetric, "is about each step")
		case monitor.Budget:
			if links.LoseBehind() {
				c.refuse(i, partialOrder|symmetric, "may put a price on losing a message behind another")
			}
		}
	}
}

// lossless returns fewerLosses on unordered links, where that drops every loss, and otherwise 0.
func (c *checker) lossless() reduction {
	if c.machine.System().Network.Unordered {
		return fewerLosses
	}
	return 0
}

// isAboutNodes reports whether a claim is about nothing but the states that nodes go through.
func isAboutNodes(c monitor.Claim) bool {
	_, isChange := c.(monitor.Change)
	_, isChain := c.(monitor.Chain)
	return isChange || placeOf(c) == monitor.Anywhere && !isChain
}

// refuse notes that claim i cannot be decided under some reductions. why follows its name.
func (c *checker) refuse(i int, set reduction, why string) {
	c.refused[i].add(set, c.claims[i].Subject+" "+why)
	if set.has(c.errand.with) && c.settled[i] == nil {
		c.settled[i] = &Finding{Property: c.claims[i].Name, Verdict: Incomplete}
	}
}

// whyNot returns why a reduction cannot be used for the open claims, or "" if it can.
func (c *checker) whyNot(r reduction) string {
	why := c.off[r]
	for i := 0; i < len(c.claims) && why == ""; i++ {
		if c.settled[i] == nil {
			why = c.refused[i][r]
		}
	}
	if why == "" && c.tags.Follow && r.has(partialOrder|symmetric) {
		return "the search follows each chain"
	}
	return why
}

// usable returns the reductions that the system and all unsettled claims allow.
func (c *checker) usable() (set reduction) {
	for _, r := range eachReduction {
		if c.whyNot(r) == "" {
			set |= r
		}
	}
	return set
}

// reduced reports whether any reduction is in use. Each changes what is in flight.
func (a *attempt) reduced() bool { return a.using != 0 }

// partial reports whether the search has put off some steps, and so left out states of the nodes.
func (a *attempt) partial() bool { return a.breadth != nil && a.breadth.PutOff > 0 }

// unreduced starts again with no reduction.
func (c *checker) unreduced() error {
	c.off.add(everyReduction, "a run that the reduced search found did not replay")
	return errAgain
}

// revive starts again with some letters no longer taken for dead.
func (a *attempt) revive(letters []uint32) error {
	const patience = 12
	a.refutations++
	if a.refutations > patience {
		a.off.add(deadLetters, "too many messages that are ignored turn out to matter later")
	}
	for _, letter := range letters {
		orbit := []uint32{letter}
		if a.symmetry != nil {
			orbit = a.symmetry.Letters(letter)
		}
		for _, image := range orbit {
			a.alive[a.rules.Letter(image).Key] = true
		}
	}
	return errAgain
}

// retryRest starts again for the claims that cannot be decided under the reductions in use, if there
// are any. The verdicts on the others stand.
func (a *attempt) retryRest() error {
	var partial reduction
	if a.partial() {
		partial = partialOrder
	}
	for _, i := range open[monitor.Witness](a) {
		a.refuse(i, partial, "is met by no run that the partial order keeps")
	}
	for _, i := range open[monitor.Response](a) {
		a.refuse(i, partial|a.using&symmetric, "needs every state, to look for fair loops")
	}
	for _, i := range slices.Concat(open[monitor.Budget](a), open[monitor.Finite](a)) {
		a.refuse(i, a.using&symmetric, "needs every state, to look for loops")
	}
	if a.using&^a.usable() == 0 {
		return nil
	}
	if err := a.contradiction(); err != nil {
		return err
	}
	for i, decided := range a.decided {
		if decided {
			a.settled[i] = new(a.verdicts[i])
		}
	}
	a.earlier = append(a.earlier, a.covered())
	return errAgain
}

// errUseless ends an errand whose reduction has turned out to be of no use.
var errUseless = errors.New("the reduction is off")

// checkReductions returns an error if what a level has learned belies some reduction.
func (a *attempt) checkReductions(capped bool) error {
	if a.symmetry != nil {
		a.symmetry.Tidy()
	}
	if a.symmetry != nil && a.dead != nil {
		if err := a.symmetry.CheckDead(a.dead.Assume, a.Workers); err != nil {
			return err
		}
	}
	if a.dead != nil && len(a.dead.Refuted()) > 0 {
		return a.revive(a.dead.Refuted())
	}
	if a.using.has(partialOrder) && !capped {
		return a.steer()
	}
	return nil
}

func (c *checker) hasOpenClaims() bool { return slices.Contains(c.settled, nil) }

// takeSettled gives their verdicts to the claims that other searches have decided.
func (a *attempt) takeSettled() {
	for i, finding := range a.settled {
		if finding != nil {
			a.verdicts[i], a.decided[i] = *finding, true
		}
	}
}
