package explore_test

import (
	"github.com/canvassmc/canvass/internal/host"
	"github.com/canvassmc/canvass/internal/monitor"
	"github.com/canvassmc/canvass/internal/node"
	"github.com/canvassmc/canvass/properties"
)

// A kind is what a claim says. The reference gives each its meaning, with no help
// from the monitors.
type kind int

const (
	always kind = iota
	atEnd
	atRest
	terminates
	sometimes
	leadsTo // from the start, if there is no trigger
	eventuallyAlways
	costAtMost
	chainAtMost
)

// A spec is a property taken apart: its kind, and the functions that it was given.
type spec struct {
	Kind          kind
	Check         func(host.State) error
	Goal, Trigger func(host.State) bool
	Cost          pricing
	Link          func(*node.Envelope) monitor.Link
	Limit         int
}

type pricing = func(node.Event, []*node.Envelope) int

// specsOf returns the parts of a property, all of which must hold. Most have one.
func specsOf[N, M any](p properties.Property[N, M]) (specs []spec) {
	finite := false // the next claim is the check of a Terminates
	for _, named := range must(monitor.Flatten(monitor.Property(p))) {
		switch c := named.Claim.(type) {
		case monitor.Finite:
			finite = true
		case monitor.Invariant:
			k := map[monitor.Place]kind{monitor.Anywhere: always, monitor.AtEnd: atEnd, monitor.AtRest: atRest}[c.Where]
			if finite {
				k, finite = terminates, false
			}
			specs = append(specs, spec{Kind: k, Check: c.Check})
		case monitor.Witness:
			specs = append(specs, spec{Kind: sometimes, Goal: c.Goal})
		case monitor.Response:
			k := leadsTo
			if c.Debt == monitor.ForGood {
				k = eventuallyAlways
			}
			specs = append(specs, spec{Kind: k, Goal: c.Goal, Trigger: c.Trigger})
		case monitor.Budget:
			specs = append(specs, spec{Kind: costAtMost, Cost: c.Cost, Limit: c.Limit})
		case monitor.Chain:
			specs = append(specs, spec{Kind: chainAtMost, Link: c.Link, Limit: c.Limit})
		}
	}
	return specs
}

func specOf[N, M any](p properties.Property[N, M]) spec { return specsOf(p)[0] }

func pricingOf[M any](cost properties.Cost[M]) pricing {
	return specOf(properties.CostAtMost[struct{}]("cost", 0, cost)).Cost
}
