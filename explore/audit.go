package explore

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/canvassmc/canvass/internal/audit"
	"github.com/canvassmc/canvass/internal/lts"
	"github.com/canvassmc/canvass/internal/monitor"
	"github.com/canvassmc/canvass/internal/node"
	"github.com/canvassmc/canvass/internal/sim"
	"github.com/canvassmc/canvass/model"
)

// This file audits a search once it has stopped: its stored nodes, a sample of its
// states, and a second opinion on its steps and its verdicts.

// firstOpinion is the work of the opinion before a search: see [audit.Session].
const firstOpinion = 384

// audit returns an error if users' code has broken a rule that the search relies on. The
// levels that the search has finished must have no violation in them.
func (a *attempt) audit() error {
	if a.tags.TooDeep > 0 {
		return nil // runs in place know no such limit, and an earlier search has been audited
	}
	for _, check := range []func() error{a.recheck, a.findDamage, a.rules.CompareMessages, a.inspectSamples, a.compareTwins, a.auditFollowers, a.secondOpinion} {
		if err := check(); err != nil {
			return err
		}
	}
	a.audited = true
	return a.rules.Fault()
}

// auditBriefly looks for the broken rules that could make a search find a false violation.
func (a *attempt) auditBriefly() error {
	if err := a.findDamage(); err != nil {
		return err
	}
	return a.opinion.Take(audit.Session{Work: firstOpinion, Longest: a.MaxDepth})
}

func (a *attempt) sceneOf(s sample) audit.Scene {
	scene := audit.Scene{Locals: make([]*node.Local, a.nodes()), InFlight: a.rules.InFlight(a.memo, s.state), Rests: s.flags.Rests(), Ends: s.flags.Ends()}
	for i, local := range a.localsOf(nil, s.state) {
		scene.Locals[i] = a.rules.Local(i, local)
	}
	for i := range a.start.Observed() {
		l, _ := a.rules.Observed(s.state, i) // a failure stops the search before any audit
		scene.Observed = append(scene.Observed, l)
	}
	return scene
}

// findDamage returns an error if a stored node or message has changed, with the
// function that changed it if the samples show that.
func (a *attempt) findDamage() error {
	damage := a.rules.Damage()
	if damage == nil {
		return nil
	}
	for _, s := range a.seen.samples {
		scene := a.sceneOf(s)
		if !a.opinion.Damaged(scene.Locals) {
			continue
		}
		if err := a.opinion.Inspect(scene, 0); err.Error() != damage.Error() {
			return err
		}
	}
	return damage
}

// inspectSamples audits the readers on as many samples as the size of the search pays for.
func (a *attempt) inspectSamples() error {
	work := 256 + a.result.States/4096 // in nodes copied
	switch {
	case a.machine.System().Live:
		work = 64
	case a.machine.MayHide():
		work += 2048
	}
	samples := a.seen.samples
	stride := 1 + len(samples)*a.nodes()/work
	// The deepest states come first, since the opinion has seen shallow ones.
	for i := len(samples) - 1; i >= 0; i -= stride {
		if err := cmp.Or(a.watch.Poll(), a.opinion.Inspect(a.sceneOf(samples[i]), 0)); err != nil {
			return err
		}
	}
	return nil
}

// compareTwins shows the readers each sample again, with twins in place of its nodes.
func (a *attempt) compareTwins() error {
	left := 1<<16 + a.result.States/64
	for i := 0; i < len(a.seen.samples) && left > 0 && a.machine.LeavesOut(); i++ {
		scene := a.sceneOf(a.seen.samples[i])
		for _, locals := range a.withTwins(a.seen.samples[i].state, scene.Locals) {
			other := scene
			other.Locals = locals
			left--
			if err := cmp.Or(a.watch.Poll(), a.opinion.Compare(scene, other)); err != nil {
				return err
			}
		}
	}
	return nil
}

// withTwins returns the locals of a state with each twin put in alone, and then with a
// twin for every node that has one.
func (a *attempt) withTwins(state []uint32, locals []*node.Local) (variants [][]*node.Local) {
	together := slices.Clone(locals)
	for i := range locals {
		for _, twin := range a.rules.Twins(i, a.memo.Local(i, state[i])) {
			together[i] = twin
			variants = append(variants, slices.Replace(slices.Clone(locals), i, i+1, twin))
		}
	}
	return append(variants, together)
}

// secondOpinion holds the search against runs in place. A step of those costs as much as
// some hundreds of the search's, so this stays well under a tenth of a long search.
func (a *attempt) secondOpinion() error {
	c := &companion{attempt: a, hidden: make([]string, a.nodes())}
	session := audit.Session{Work: firstOpinion + min(8*a.result.Transitions, 768) + a.result.Transitions/2048/a.team.Size(), Follow: c.follow}
	if a.machine.MayHide() {
		session.Work += 8192 // what is hidden can take many steps to matter
	}
	if !a.breadth.Done() && a.partial() {
		session.Follow = nil // it has not learned all the steps near the start
	}
	if !a.breadth.Done() {
		session.Longest = a.breadth.Depth
		if session.Longest == 0 {
			return nil
		}
	}
	if err := a.opinion.Take(session); err != nil || !a.breadth.Done() {
		return err
	}
	if a.opinion.Violated[Panic] {
		return fmt.Errorf("a run in place panics, and no run of the search does: a handler or a guard depends on %s", audit.Outside)
	}
	return a.opinion.Failure
}

// A companion keeps up with a run in place, among the states of the search.
type companion struct {
	*attempt
	state []uint32
	// strayed says that the run has lost a message, which a reduced search may do later or never.
	strayed bool
	hidden  []string // for each node, an ignored field in which the two differ
	asked   int      // about states, whether they are visited
}

func (c *companion) follow(w *sim.World, effect *sim.Effect) error {
	if err := c.checkStep(effect); err != nil {
		return err
	}
	c.strayed = effect != nil && (c.strayed || c.isReducedLoss(effect.Event))
	visited, err := c.locate(w)
	if err != nil || w.Starting() {
		return err
	}
	if !visited {
		return fmt.Errorf("a run in place reaches a state that the search does not: a guard or the bound depends on %s",
			cmp.Or(cmp.Or(c.hidden...), audit.Outside))
	}
	inPlace, cached := audit.SceneIn(w), c.sceneOf(sample{c.state, lts.Forced | lts.Due})
	for i, l := range inPlace.Locals {
		if effect == nil || effect.Next == l {
			c.hidden[i] = c.ignoredField(l, cached.Locals[i])
		}
	}
	// The search may have dropped dead letters, and only then are there fewer.
	if len(cached.InFlight) < len(inPlace.InFlight) {
		cached.InFlight = inPlace.InFlight
	}
	return c.opinion.Compare(inPlace, cached)
}

// isReducedLoss reports whether an event is a loss that a reduction may leave out, and that
// leaves a mark on the state.
func (c *companion) isReducedLoss(e node.Event) bool {
	return e.Kind == model.Lose && c.reduced() && (e.Action > 0 || c.machine.System().Losses > 0 || c.using.has(c.lossless()))
}

// checkStep returns an error unless the search has learned a step, if there is one.
func (c *companion) checkStep(effect *sim.Effect) error {
	if effect == nil {
		return nil
	}
	node := int(effect.Event.Node - 1)
	foreseen, err := c.rules.Foresaw(c.memo.Local(node, c.state[node]), effect)
	if err != nil || foreseen {
		return err
	}
	return c.machine.Unforeseen(effect.Event, cmp.Or(c.hidden[node], audit.Outside))
}

// locate sets c.state to that of a run, and reports whether the search has visited it.
func (c *companion) locate(w *sim.World) (visited bool, err error) {
	state, known := c.rules.StateOf(w)
	if !known {
		return false, nil
	}
	if c.dead != nil {
		if err := c.dead.Reduce(state); err != nil {
			return false, err
		}
	}
	c.state, err = c.memo.Number(state)
	// Until the search is done, it may have dropped a letter that it would soon find alive.
	inexact := c.strayed || c.partial() || c.dead != nil && (!c.dead.Exact() || !c.breadth.Done())
	switch {
	case inexact || err != nil:
		return true, err
	case c.symmetry != nil:
		return c.isRepresented(state)
	}
	return c.isVisited(c.state)
}

// isRepresented reports whether the search has visited an image of c.state, which has the given
// cells. It also returns true if there is no telling.
func (c *companion) isRepresented(state lts.Start) (bool, error) {
	for node, cell := range state.Cells {
		if !c.symmetry.Covers(node, cell) {
			return false, nil
		}
	}
	// A letter that is never next in line may be dead at one node, and be kept at its like.
	unlike := c.dead != nil && c.symmetry.CheckDead(c.dead.Assume, 1) != nil
	if unlike {
		return true, nil
	}
	r, image := c.symmetry.NewRepresenter(c.memo), slices.Clone(c.state)
	if _, err := r.Represent(image); err != nil {
		return false, err
	}
	visited, err := c.isVisited(image)
	return visited || !r.IsOnly(image), err
}

// isVisited reports whether the search has visited a state. To ask other ranks takes long, so then it
// takes most states on trust.
func (c *companion) isVisited(state []uint32) (bool, error) {
	const first, stride = 256, 32
	c.asked++
	if c.team != nil && c.asked > first && c.asked%stride != 0 {
		return true, nil
	}
	return c.space.Visited(state)
}

func (c *companion) ignoredField(a, b *node.Local) string {
	if !a.Partial() {
		return ""
	}
	if field := c.machine.Hidden(a, b); field != "" {
		return "the ignored field " + field
	}
	return ""
}

// contradiction returns an error if a run in place has refuted a verdict of the search.
func (a *attempt) contradiction() error {
	if !a.audited {
		return nil
	}
	for i, c := range a.claims {
		_, isWitness := c.Claim.(monitor.Witness)
		holds := !slices.ContainsFunc(a.verdicts, func(f Finding) bool { return f.Property == c.Name && f.Verdict != Holds })
		switch {
		case isWitness && a.opinion.Tested[i] && !a.met[i] && a.settled[i] == nil && a.breadth.Done() && !a.partial():
			return fmt.Errorf("a run in place meets %s, and no run of the search does: its goal depends on %s", c.Subject, audit.Outside)
		case holds && a.opinion.Violated[c.Name]:
			return fmt.Errorf("a run in place violates %s, and no run of the search does: it, or a guard, depends on %s", c.Subject, audit.Outside)
		}
	}
	return nil
}
