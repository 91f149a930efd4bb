package explore_test

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/canvassmc/canvass/model"
)

// The ticking reference follows the rules of a timetable with clocks that count whole milliseconds.
// It shares no code with the engine. Whole ticks miss no order of events, since every bound is a
// whole number and may be met exactly (Henzinger, Manna and Pnueli, 1992).

// A sight is all that a property sees of a timed system.
type sight struct {
	Nodes    [3]cell
	Down     [3]bool
	Recorded lastTwo
}

// lastTwo are the nodes that have last recorded an event.
type lastTwo [2]model.ID

type tickState struct {
	sight
	timers                      [3][2]tickTimer
	flying                      []tickMessage // by link, oldest first
	cut                         [4]bool       // by sender
	crashes, losses, partitions int
	stable                      bool
}

// A tickTimer has its age in real time, and by its node's clock if that drifts.
type tickTimer struct {
	running               bool
	least, most, age, own int
}

type tickMessage struct {
	from, to model.ID
	msg, age int
}

// A tickEdge is a step, or the tick of a clock, which has the node 0.
type tickEdge struct {
	step model.Step
	to   int
}

type ticking struct {
	timetable
	states []tickState
	edges  [][]tickEdge
}

// newTicking explores a timetable. It returns nil if there are more than most states.
func newTicking(tb timetable, most int) *ticking {
	first := tickState{stable: !tb.Eventually}
	for i := range tb.Rules {
		first.Nodes[i].Fuel = tb.Fuel
		first = tb.follow(first, model.ID(i+1), onStart)
	}
	r := &ticking{timetable: tb, states: []tickState{first}}
	index := map[string]int{fmt.Sprint(first): 0}
	for i := 0; i < len(r.states); i++ {
		if len(r.states) > most {
			return nil
		}
		r.edges = append(r.edges, nil)
		add := func(step model.Step, next tickState) {
			key := fmt.Sprint(next)
			if _, known := index[key]; !known {
				index[key] = len(r.states)
				r.states = append(r.states, next)
			}
			r.edges[i] = append(r.edges[i], tickEdge{step, index[key]})
		}
		tb.tick(r.states[i], add)
		tb.nodeSteps(r.states[i], add)
		tb.messageSteps(r.states[i], add)
		tb.networkSteps(r.states[i], add)
	}
	return r
}

// follow returns the state after a node has followed its rule for a cause.
func (tb timetable) follow(s tickState, id model.ID, cause int) tickState {
	n := &s.Nodes[id-1]
	rule := tb.Rules[id-1][n.State][cause]
	n.State = rule.Next
	if rule.To != 0 && n.Fuel > 0 {
		n.Fuel--
		if !s.cut[id] || rule.To == id {
			s.flying = append(slices.Clone(s.flying), tickMessage{from: id, to: rule.To, msg: rule.Msg})
			slices.SortStableFunc(s.flying, func(a, b tickMessage) int { return int(cmp.Or(a.from-b.from, a.to-b.to)) })
		}
	}
	for _, set := range rule.Settings {
		s.timers[id-1][set.Timer] = tickTimer{}
		if !set.Stop {
			s.timers[id-1][set.Timer] = tickTimer{running: true, least: set.Least, most: set.Most}
		}
	}
	if rule.Records {
		s.Recorded = lastTwo{id, s.Recorded[0]}
	}
	return s
}

// realSpan returns how long a timer can take. Clocks that drift are off by a half.
func (tb timetable) realSpan(t tickTimer) (least, most int) {
	if tb.Drifts {
		return t.least / 2, t.most * 3 / 2
	}
	return t.least, t.most
}

func (tb timetable) tick(s tickState, add func(model.Step, tickState)) {
	next, allowed := s, true
	for i, timers := range s.timers {
		own, ownAllowed := s, tb.Drifts
		for k, t := range timers {
			if _, most := tb.realSpan(t); t.running {
				allowed, ownAllowed = allowed && t.age < most, ownAllowed && t.own < t.most
				next.timers[i][k].age++
				own.timers[i][k].own += 2 // since all durations are then even
			}
		}
		if ownAllowed {
			add(model.Step{}, own)
		}
	}
	next.flying = slices.Clone(s.flying)
	for at, m := range s.flying {
		if tb.Delay > 0 && s.stable {
			allowed = allowed && m.age < tb.Delay
			next.flying[at].age++
		}
	}
	if allowed {
		add(model.Step{}, next)
	}
}

func (s tickState) without(dropped func(tickMessage) bool) tickState {
	s.flying = slices.DeleteFunc(slices.Clone(s.flying), dropped)
	return s
}

func (tb timetable) nodeSteps(s tickState, add func(model.Step, tickState)) {
	for i := range tb.Rules {
		id := model.ID(i + 1)
		if s.Down[i] {
			next := s.without(func(m tickMessage) bool { return tb.Network.Resetting && m.to == id })
			next.Down[i], next.Nodes[i].State = false, 0
			add(model.Step{Kind: model.Recover, Node: id}, tb.follow(next, id, onStart))
			continue
		}
		if s.crashes < tb.Crashes {
			next := s.without(func(m tickMessage) bool { return tb.Network.Resetting && (m.to == id || m.from == id) })
			next.Down[i], next.timers[i] = true, [2]tickTimer{}
			next.crashes++
			add(model.Step{Kind: model.Crash, Node: id}, next)
		}
		if tb.acts(id, s.Nodes[i]) {
			add(model.Step{Kind: model.Act, Node: id, Name: "act"}, tb.follow(s, id, onAction))
		}
		for k, t := range s.timers[i] {
			if least, _ := tb.realSpan(t); t.running && t.age >= least && (!tb.Drifts || t.own >= t.least) {
				next := s
				next.timers[i][k] = tickTimer{}
				add(model.Step{Kind: model.Fire, Node: id, Name: timerNames[k]}, tb.follow(next, id, onTimer+k))
			}
		}
	}
}

func (tb timetable) messageSteps(s tickState, add func(model.Step, tickState)) {
	for at, m := range s.flying {
		next := s
		next.flying = slices.Concat(s.flying[:at], s.flying[at+1:])
		step := model.Step{Kind: model.Lose, Node: m.to, From: m.from, Name: fmt.Sprint(m.msg)}
		if lost := next; s.losses < tb.Losses {
			lost.losses++
			add(step, lost)
		}
		if !tb.Network.Unordered && at > 0 && s.flying[at-1].from == m.from && s.flying[at-1].to == m.to {
			continue
		}
		if !s.Down[m.to-1] {
			next = tb.follow(next, m.to, onMessage+m.msg)
		}
		step.Kind = model.Deliver
		add(step, next)
	}
}

// networkSteps lists the step that stabilizes, and the partitions, which need two nodes.
func (tb timetable) networkSteps(s tickState, add func(model.Step, tickState)) {
	if next := s; !s.stable {
		next.stable = true
		add(model.Step{Kind: model.Stabilize, Node: 1}, next)
	}
	if next := s; s.cut != [4]bool{} {
		next.cut = [4]bool{}
		add(model.Step{Kind: model.Heal, Node: 1}, next)
	} else if s.partitions < tb.Partitions {
		for name, cut := range map[string][4]bool{"1>2": {1: true}, "2>1": {2: true}, "1|2": {1: true, 2: true}} {
			next = s.without(func(m tickMessage) bool { return cut[m.from] && m.to != m.from })
			next.cut = cut
			next.partitions++
			add(model.Step{Kind: model.Partition, Node: 1, Name: name}, next)
		}
	}
}

// ends reports whether nothing but faults can happen in a state, however long one waits.
func (r *ticking) ends(i int) bool {
	s := r.states[i]
	return s.timers == [3][2]tickTimer{} && !slices.ContainsFunc(r.edges[i], func(e tickEdge) bool {
		isFault := slices.Contains([]model.Kind{model.Lose, model.Crash, model.Partition, model.Heal}, e.step.Kind)
		return e.to != i && !isFault
	})
}

// after returns the states that one step leads to from some others. The zero step is a tick.
func (r *ticking) after(states []int, step model.Step) (next []int) {
	for _, i := range states {
		for _, e := range r.edges[i] {
			if e.step.Kind == step.Kind && e.step.Node == step.Node && e.step.From == step.From && e.step.Name == step.Name {
				next = append(next, e.to)
			}
		}
	}
	slices.Sort(next)
	return slices.Compact(next)
}

// reach returns the states that runs from one get to while they keep away from a goal.
func (r *ticking) reach(start int, goal func(sight) bool) map[int]bool {
	reached := map[int]bool{}
	for todo := []int{start}; len(todo) > 0; todo = todo[1:] {
		if i := todo[0]; !reached[i] && !goal(r.states[i].sight) {
			reached[i] = true
			for _, e := range r.edges[i] {
				todo = append(todo, e.to)
			}
		}
	}
	return reached
}

// avoids reports whether time can pass for ever without a goal being met. With a bound on delay
// and no drift, such a run is fair once the network is stable and every node is up.
func (r *ticking) avoids(goal func(sight) bool) bool {
	for i := range r.reach(0, goal) {
		if s := r.states[i]; s.stable && s.Down == [3]bool{} {
			if later := r.after([]int{i}, model.Step{}); later != nil && r.reach(later[0], goal)[i] {
				return true
			}
		}
	}
	return false
}

// stepsForEver reports whether some run takes steps without end. It strikes out each state whose
// edges all lead to one that has been struck out, or are ticks that change nothing.
func (r *ticking) stepsForEver() bool {
	struck := make([]bool, len(r.states))
	for progress := true; progress; {
		progress = false
		for i := range slices.Backward(r.states) {
			if !struck[i] && !slices.ContainsFunc(r.edges[i], func(e tickEdge) bool { return !struck[e.to] && (e.to != i || e.step.Node != 0) }) {
				struck[i], progress = true, true
			}
		}
	}
	return !struck[0]
}
