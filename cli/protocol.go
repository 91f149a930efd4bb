package cli

import (
	"cmp"
	"fmt"
	"iter"
	"slices"
	"sync"

	"github.com/canvassmc/canvass/model"
	"github.com/canvassmc/canvass/properties"
)

// A Model is a system and what to check of it.
type Model[N, M any] struct {
	System     model.System[N, M]
	Properties []properties.Property[N, M]
	// Extra properties are checked only when --only names them.
	Extra []properties.Property[N, M]
	// Graphs, if set, makes the model a family: the system on each of these, unless --graph
	// says otherwise.
	Graphs iter.Seq[model.Graph]
}

// A Protocol is a range of models that the commands can work on.
type Protocol struct {
	name, summary string
	build         func(*Options) (instance, error)
	// options returns those that build reads when none is given.
	options func() options
}

// Define returns a protocol whose models come from build. That declares the
// protocol's flags by reading them, so it must read them all on every call, or the
// command stops with an error. The flags for the network and for faults are applied
// to the system that it returns.
func Define[N, M any](name, summary string, build func(*Options) (Model[N, M], error)) Protocol {
	return Protocol{
		name:    name,
		summary: summary,
		build: func(o *Options) (instance, error) {
			m, err := build(o)
			return &built[N, M]{Model: m}, err
		},
		options: sync.OnceValue(func() options {
			var o Options
			_, _ = build(&o) // An error shows again if the protocol is used.
			return o.declared
		}),
	}
}

// instance builds the model that the settings ask for.
func (p Protocol) instance(s settings) (instance, error) {
	o := &Options{settings: s}
	m, buildErr := p.build(o)
	if o.badName != nil {
		return nil, fmt.Errorf("%s: %w", p.name, o.badName)
	}
	// A build that fails may return before it has read every option, so its error comes
	// before any complaint about that.
	sameErr := checkSame(p.options(), o.declared)
	if sameErr != nil && buildErr == nil && o.badValue == nil {
		return nil, fmt.Errorf("%s: %w", p.name, sameErr)
	}
	if err := p.options().accept(s.given); err != nil {
		return nil, fmt.Errorf("%s %w", p.name, err)
	}
	if err := cmp.Or(o.badValue, buildErr); err != nil {
		return nil, err
	}
	if err := m.complete(p.name, o); err != nil {
		return nil, err
	}
	return m, nil
}

func (a *app) protocol(name string) (Protocol, error) {
	var names []string
	for _, p := range a.protocols {
		names = append(names, p.name)
	}
	name, err := oneOf("protocol", name, names)
	if err != nil {
		return Protocol{}, err
	}
	return a.protocols[slices.Index(names, name)], nil
}
