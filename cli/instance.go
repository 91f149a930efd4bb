package cli

import (
	"context"
	"slices"

	"github.com/canvassmc/canvass/explore"
	"github.com/canvassmc/canvass/internal/node"
	"github.com/canvassmc/canvass/model"
	"github.com/canvassmc/canvass/properties"
	"github.com/canvassmc/canvass/trace"
)

// An instance is a Model, whatever its types. Its methods take the properties by
// name, as selected returns them.
type instance interface {
	complete(protocol string, o *Options) error
	header() trace.Trace
	names() (usual, extra []string)
	check(ctx context.Context, opts explore.Options, names []string) (*explore.Result, error)
	cost(ctx context.Context, opts explore.Options) (*explore.Costs, error)
	fuzz(ctx context.Context, scheduler string, opts explore.FuzzOptions, names []string) (*explore.FuzzResult, error)
	replay(t *trace.Trace, names []string) (*trace.Run, error)
	update(t *trace.Trace, names []string) (string, error)
	enabled(after []model.Step) ([]model.Step, error)
}

// complete names the system after its options, applies the flags that every
// protocol takes, and checks the result.
func (m *Model[N, M]) complete(protocol string, o *Options) error {
	sys := &m.System
	sys.Name = formatLine(protocol, o.declared, sys.Nodes)
	sys.Network = o.Network(sys.Network)
	override(&sys.Crashes, o.crashes)
	_, err := node.NewMachine(node.Erase(*sys))
	return err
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
	for _, text := range only {
		name, err := oneOf("property", text, slices.Concat(usual, extra))
		if err != nil {
			return nil, err
		}
		names = append(names, name)
	}
	return names, nil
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
