// Peterson is the canvass command for the election of Peterson, and of Dolev, Klawe
// and Rodeh, on a one-way ring. Most of its steps commute, so it shows what
// partial-order reduction is worth. ../peers/peterson.pml is the same model for SPIN.
package main

import (
	"errors"
	"fmt"

	"github.com/canvassmc/canvass/cli"
	"github.com/canvassmc/canvass/model"
	"github.com/canvassmc/canvass/properties"
)

// A node is active until it becomes a relay. In each round, it hears the values of
// the two active nodes before it, and stays active if the nearer has the largest.
type node struct {
	Relay, Leader bool
	Value         int
	First         int // the first value heard in this round, or 0
}

type (
	context   = model.Context[int]
	ringModel = cli.Model[node, int]
)

// stride spreads the identities 1 to n around the ring, unless it divides n.
const stride = 7

func ring(n int) model.System[node, int] {
	pass := func(c *context, value int) { c.Send(c.Self()%model.ID(n)+1, value) }
	return model.System[node, int]{
		Nodes: n,
		Init: func(c *context, p *node) {
			p.Value = int(c.Self())*stride%n + 1
			pass(c, p.Value)
		},
		Receive: func(c *context, p *node, _ model.ID, value int) {
			switch {
			case p.Relay:
				pass(c, value)
			case p.First == 0 && value == p.Value:
				p.Leader = true
			case p.First == 0:
				p.First = value
				pass(c, value)
			case p.First > value && p.First > p.Value:
				*p = node{Value: p.First}
				pass(c, p.Value)
			default:
				*p = node{Relay: true}
			}
		},
	}
}

func uniqueLeader(s model.State[node, int]) error {
	leaders := 0
	for _, p := range s.Nodes() {
		if p.Leader {
			leaders++
		}
	}
	if leaders > 1 {
		return errors.New("there are two leaders")
	}
	return nil
}

func build(o *cli.Options) (ringModel, error) {
	n := o.N(8)
	if n%stride == 0 {
		return ringModel{}, fmt.Errorf("n must not be a multiple of %d, or identities would repeat", stride)
	}
	unique := properties.Always("unique-leader", uniqueLeader)
	return ringModel{System: ring(n), Properties: []properties.Property[node, int]{unique}}, nil
}

func main() { cli.Main(cli.Define("peterson", "leader election on a one-way ring", build)) }
