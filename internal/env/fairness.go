package env

import (
	"fmt"
	"strings"

	"github.com/canvassmc/canvass/internal/fair"
	"github.com/canvassmc/canvass/internal/node"
	"github.com/canvassmc/canvass/internal/value"
	"github.com/canvassmc/canvass/model"
)

// IsFault reports whether an event of some kind may always fail to happen, so that a run
// can end while one is possible.
func (env *Env) IsFault(k model.Kind) bool {
	switch k {
	case model.Duplicate, model.Lose, model.Crash, model.Partition:
		return true
	default:
		return k == model.Heal && !env.sys.Heals
	}
}

// Due reports whether fairness makes an event happen sooner or later. A run is at rest
// where no such event is a step.
func (env *Env) Due(e node.Event) bool {
	return !env.IsFault(e.Kind) && (e.Kind != model.Act || env.sys.Actions[e.Action].Fair)
}

// A Duty is something that weak fairness does not let wait for ever: a fair
// action, a recovery, a healing, or the next message of a link. Duties are comparable.
type Duty struct {
	kind       model.Kind
	node, from model.ID
	action     int
	message    string
}

// Duty returns the duty that an event discharges, if any. The duty is pending wherever
// such an event is a step and is [Env.Due].
func (env *Env) Duty(e node.Event) (Duty, bool) {
	if e.Kind != model.Deliver && e.Kind != model.Lose {
		return Duty{kind: e.Kind, node: e.Node, action: e.Action}, env.Due(e) && e.Kind != model.Fire
	}
	// To lose a message is to give it its turn, if it is next.
	d := Duty{kind: model.Deliver, node: e.Node, from: e.Envelope.From}
	if env.sys.Network.Unordered {
		d.message = e.Envelope.Key
	}
	return d, e.Action == 0
}

// Demand returns how an event bears on strong fairness.
func (env *Env) Demand(e node.Event) fair.Step[Duty] {
	if e.Kind == model.Act && env.sys.Actions[e.Action].StronglyFair {
		return fair.Step[Duty]{Demand: Duty{kind: e.Kind, node: e.Node, action: e.Action}, Role: fair.Insists}
	}
	if e.Kind == model.Fire {
		return fair.Step[Duty]{Demand: timerDemand(e.Node, e.Timer), Role: fair.Insists}
	}
	if e.Envelope == nil || !env.sys.Network.FairLoss {
		return fair.Step[Duty]{}
	}
	step := fair.Step[Duty]{Demand: Duty{kind: model.Deliver, node: e.Node, from: e.Envelope.From, message: e.Envelope.Key}}
	switch {
	case e.Kind != model.Lose:
		step.Role = fair.Serves
	case env.AreSets():
		step.Role = fair.AsksIfServable
	default:
		step.Role = fair.Asks
	}
	return step
}

// timerDemand is that a timer does not run for ever, which is how time is made to pass. Its firing
// meets that, and so does any setting.
func timerDemand(id model.ID, timer string) Duty {
	return Duty{kind: model.Fire, node: id, message: timer}
}

// Restarts returns the demands that some settings of a node's timers meet.
func Restarts(id model.ID, settings []node.Setting) (demands []Duty) {
	for _, s := range settings {
		demands = append(demands, timerDemand(id, s.Timer))
	}
	return demands
}

// Timing says in words what the system assumes of time, or returns "" if nothing.
func (env *Env) Timing() string {
	var clauses []string
	c := env.sys.Clocks
	if env.sys.Timeout != nil && c.Drift == 0 {
		clauses = append(clauses, "timers are exact")
	} else if env.sys.Timeout != nil {
		clauses = append(clauses, fmt.Sprintf("timers are off by at most %.4g%%", 100*c.Drift))
	}
	if c.Eventually {
		clauses = append(clauses, fmt.Sprintf("from some moment on, messages take at most %v", c.Delay))
	} else if c.Delay > 0 {
		clauses = append(clauses, fmt.Sprintf("messages take at most %v", c.Delay))
	}
	return strings.Join(clauses, "; ")
}

// Fairness says in words what liveness assumes.
func (env *Env) Fairness() string {
	sys := env.sys
	weak, strong := []string{"weak fairness of deliveries"}, []string{}
	if env.AreSets() {
		weak[0] += " (each message in flight is delivered again and again)"
	}
	if sys.Crashes > 0 && sys.Recover != nil {
		weak = append(weak, "recovery")
	}
	if sys.Partitions > 0 && sys.Heals {
		weak = append(weak, "healing")
	}
	for _, a := range sys.Actions {
		if a.StronglyFair {
			strong = append(strong, value.Printable(a.Name))
		} else if a.Fair {
			weak = append(weak, value.Printable(a.Name))
		}
	}
	clauses := []string{strings.Join(weak, ", of ")}
	if len(strong) > 0 {
		clauses = append(clauses, "strong fairness of "+strings.Join(strong, ", of "))
	}
	if sys.Network.FairLoss {
		clauses = append(clauses, "no link loses every copy of a message that is sent for ever")
	}
	return strings.Join(append(clauses, "other actions, and faults, may never happen"), "; ")
}
