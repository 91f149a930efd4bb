package cli

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/canvassmc/canvass/explore"
	"github.com/canvassmc/canvass/model"
	"github.com/canvassmc/canvass/properties"
	"github.com/canvassmc/canvass/trace"
)

// A Model is a system and what to check of it.
type Model[N, M any] struct {
	System     model.System[N, M]
	Properties []properties.Property[N, M]
	// Extra properties are checked only when --only names them.
	Extra []properties.Property[N, M]
}

// A Protocol is a family of models that the commands can work on.
type Protocol struct {
	name, summary string
	build         func(*Options) (instance, error)
}

// Define returns a protocol whose models come from build. That declares the
// protocol's flags by reading them, so it must read them all on every call. The
// flags for the network and for crashes are applied to the system that it returns.
func Define[N, M any](name, summary string, build func(*Options) (Model[N, M], error)) Protocol {
	return Protocol{name, summary, func(o *Options) (instance, error) {
		m, err := build(o)
		if err = cmp.Or(o.finish(name), err); err != nil {
			return nil, err
		}
		sys := &m.System
		sys.Name, sys.Network = o.describe(name, sys.Nodes), o.Network(sys.Network)
		if o.crashes != nil {
			sys.Crashes = *o.crashes
		}
		_, err = model.NewMachine(*sys)
		return &m, err
	}}
}

// An instance is a Model, whatever its types. Its methods take the properties by
// name, as selected returns them.
type instance interface {
	header() trace.Trace
	names() (usual, extra []string)
	check(ctx context.Context, opts explore.Options, names []string) (*explore.Result, error)
	cost(ctx context.Context, opts explore.Options) (*explore.Costs, error)
	fuzz(ctx context.Context, scheduler string, opts explore.FuzzOptions, names []string) (*explore.FuzzResult, error)
	replay(t *trace.Trace, names []string) (*trace.Run, error)
	update(t *trace.Trace, names []string) (string, error)
	enabled(after []model.Step) ([]model.Step, error)
}

func (m *Model[N, M]) header() trace.Trace {
	return trace.Trace{Protocol: m.System.Name, Nodes: m.System.Nodes, Network: m.System.Network, Crashes: m.System.Crashes}
}

func (m *Model[N, M]) names() (usual, extra []string) {
	list := func(props []properties.Property[N, M]) (names []string) {
		for _, p := range props {
			if !slices.Contains(names, p.Name) {
				names = append(names, p.Name)
			}
		}
		return names
	}
	return list(m.Properties), list(m.Extra)
}

// selected returns the properties that --only names, or else the usual ones.
func selected(m instance, only []string) (names []string, err error) {
	usual, extra := m.names()
	if only == nil {
		return usual, nil
	}
	for _, name := range only {
		if name, err = oneOf("property", name, slices.Concat(usual, extra)); err != nil {
			return nil, err
		}
		names = append(names, name)
	}
	return names, nil
}

// oneOf returns the valid name that differs from name at most in letter case.
func oneOf(what, name string, valid []string) (string, error) {
	name = strings.TrimSpace(name)
	if slices.Contains(valid, name) {
		return name, nil
	}
	if i := slices.IndexFunc(valid, func(v string) bool { return strings.EqualFold(v, name) }); i >= 0 {
		return valid[i], nil
	}
	return "", fmt.Errorf("unknown %s %q: choose from %s", what, name, strings.Join(valid, ", "))
}

func (m *Model[N, M]) named(names []string) []properties.Property[N, M] {
	return slices.DeleteFunc(slices.Concat(m.Properties, m.Extra), func(p properties.Property[N, M]) bool {
		return !slices.Contains(names, p.Name)
	})
}

func (m *Model[N, M]) check(ctx context.Context, opts explore.Options, names []string) (*explore.Result, error) {
	return explore.Check(ctx, m.System, opts, m.named(names)...)
}

func (m *Model[N, M]) cost(ctx context.Context, opts explore.Options) (*explore.Costs, error) {
	return explore.Cost(ctx, m.System, opts, properties.Messages[M])
}

var schedulerNames = []string{"mix", "uniform", "pct", "pos", "biased"}

func (m *Model[N, M]) fuzz(ctx context.Context, scheduler string, opts explore.FuzzOptions, names []string) (*explore.FuzzResult, error) {
	schedulers := []func() explore.Scheduler[N, M]{
		explore.Mix[N, M], explore.Uniform[N, M], explore.PCT[N, M], explore.POS[N, M], explore.Biased[N, M],
	}
	return explore.Fuzz(ctx, m.System, schedulers[slices.Index(schedulerNames, scheduler)], opts, m.named(names)...)
}

func (m *Model[N, M]) replay(t *trace.Trace, names []string) (*trace.Run, error) {
	return explore.Replay(m.System, t, m.named(names)...)
}

func (m *Model[N, M]) update(t *trace.Trace, names []string) (string, error) {
	return explore.Update(m.System, t, m.named(names)...)
}

func (m *Model[N, M]) enabled(after []model.Step) ([]model.Step, error) {
	return explore.Enabled(m.System, after)
}
