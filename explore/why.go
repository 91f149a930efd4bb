package explore

import (
	"fmt"
	"maps"
	"strings"

	"github.com/canvassmc/canvass/internal/lts"
	"github.com/canvassmc/canvass/internal/symmetry"
	"github.com/canvassmc/canvass/internal/value"
)

// This file says which reductions are in force, and why the others are not.

// reportReductions fills in Reduced, Reductions and Unused in the result.
func (a *attempt) reportReductions() {
	inForce, why := a.using, objections{}
	if !a.partial() && inForce.has(partialOrder) {
		inForce &^= partialOrder
		why[partialOrder] = "in every state, the nodes that could move had to move together"
	}
	r := a.result
	r.Reduced = inForce != 0
	r.Reductions = inForce.names()
	r.Unused = map[string]string{}
	for _, unused := range eachReduction {
		why.add(unused, a.whyNot(unused))
		if !inForce.has(unused) && why[unused] != "" {
			r.Unused[reductionNames[unused]] = why[unused]
		}
	}
}

// addUnused takes in the reasons of another member of a family.
func (r *Result) addUnused(other map[string]string) {
	reasons := maps.Clone(other)
	if reasons == nil {
		reasons = map[string]string{}
	}
	maps.Copy(reasons, r.Unused)
	for _, name := range r.Reductions {
		delete(reasons, name)
	}
	r.Unused = reasons
}

// describeConflict says how two nodes have been told apart.
func (a *attempt) describeConflict(c *symmetry.Conflict) string {
	if len(c.Facts) == 0 {
		return fmt.Sprintf("the messages in flight at the start differ for nodes %d and %d", c.A+1, c.B+1)
	}
	first, second := c.Facts[0], c.Facts[1]
	headline := fmt.Sprintf("nodes %d and %d act differently", c.A+1, c.B+1)
	if first.Node == second.Node {
		headline = fmt.Sprintf("node %d treats %d and %d differently", first.Node+1, c.A+1, c.B+1)
	}
	if first == second {
		return headline + ":\n  " + a.describeFact(first)
	}
	return headline + ":\n  " + a.describeFact(first) + "\n  " + a.describeFact(second)
}

// describeFact says what a node does in one state, on one message or by itself.
func (a *attempt) describeFact(f symmetry.Fact) string {
	const mostSteps = 3
	var steps []string
	for _, id := range a.rules.Reaction(f.Node, f.Local, f.Letter) {
		steps = append(steps, a.describeStep(id))
	}
	switch {
	case len(steps) > mostSteps:
		steps = append(steps[:mostSteps], fmt.Sprintf("%d more", len(steps)-mostSteps))
	case len(steps) > 0:
	case f.Letter == lts.None:
		steps = []string{fmt.Sprintf("node %d has nothing to do", f.Node+1)}
	default:
		e := a.rules.Letter(f.Letter)
		steps = []string{fmt.Sprintf("node %d takes no step for %s from %d", e.To, value.Printable(a.machine.Text(e)), e.From)}
	}
	return fmt.Sprintf("as %s, %s", a.describeLocal(f.Node, f.Local), strings.Join(steps, "; or "))
}

func (a *attempt) describeStep(id uint32) string {
	t, text := a.rules.Transition(id), a.machine.Name(a.rules.Event(id)).Phrase()
	if t.Next != t.From {
		text += ", becomes " + a.describeLocal(int(t.Node), t.Next)
	}
	for _, e := range a.rules.Sent(nil, id) {
		text += fmt.Sprintf(", sends %s to %d", value.Printable(a.machine.Text(e)), e.To)
	}
	switch {
	case t.Flags&lts.Failed != 0:
		text += ", and fails"
	case t.Flags&lts.Pruned != 0:
		text += ", which is beyond the bound"
	case a.rules.Kind(id).Change != 0:
		text += ", and uses a timer or records an event, as only that node can"
	}
	return text
}

func (a *attempt) describeLocal(node int, local uint32) string {
	var fields []string
	for _, f := range a.machine.Fields(a.rules.Local(node, local).Value) {
		fields = append(fields, strings.TrimPrefix(f.Name+":"+f.Text, ":"))
	}
	return value.Printable("{" + strings.Join(fields, " ") + "}")
}
