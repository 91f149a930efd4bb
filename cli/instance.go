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
	// header is that of the first member, if the model is a family, and system describes them all.
	header() trace.Trace
	system() string
	erased() *node.System
	names() (usual, extra []string)
	check(ctx context.Context, opts explore.Options, names []string) (*explore.Result, error)
	cost(ctx context.Context, opts explore.Options, ofTime bool) (*explore.Costs, error)
	fuzz(ctx context.Context, scheduler string, opts explore.FuzzOptions, names []string) (*explore.FuzzResult, error)
	replay(t *trace.Trace, names []string) (*trace.Run, error)
	update(t *trace.Trace, names []string) (string, error)
	// first returns the first member of a family alone.
	first() instance
	enabled(after []model.Step) ([]model.Step, error)
}

// A built model is one that the flags have been applied to.
type built[N, M any] struct {
	Model[N, M]
	graphs []model.Graph // of each member; System has the first
}

// complete names the system after its options, applies the flags that every
// protocol takes, and checks the result.
func (m *built[N, M]) complete(protocol string, o *Options) error {
	sys := &m.System
	sys.Name = formatLine(protocol, o.declared, sys.Nodes)
	sys.Network = o.Network(sys.Network)
	override(&sys.Crashes, o.crashes)
	override(&sys.Losses, o.losses)
	override(&sys.Partitions, o.partitions)
	override(&sys.Heals, o.heals)
	override(&sys.Faulty, o.faulty)
	if err := node.Erase(*sys).Validate(); err != nil {
		return err
	}
	var err error
	m.graphs, err = o.graphs(sys.Nodes, sys.Graph, m.Graphs)
	if err != nil {
		return err
	}
	sys.Graph = m.graphs[0]
	_, err = node.NewMachine(node.Erase(*sys))
	return err
}

func (m *built[N, M]) erased() *node.System { return node.Erase(m.System) }

func (m *built[N, M]) header() trace.Trace { return m.erased().Header() }

func (m *built[N, M]) system() string {
	header := m.header()
	if len(m.graphs) == 1 {
		return header.System()
	}
	header.Graph = nil
	return header.System() + ", on each of " + counted(len(m.graphs), "graph")
}

func (m *built[N, M]) family(names []string) explore.Family[N, M] {
	return explore.OnGraphs(m.System, slices.Values(m.graphs), m.named(names)...)
}

func (m *built[N, M]) names() (usual, extra []string) {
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

func (m *built[N, M]) named(names []string) []properties.Property[N, M] {
	return slices.DeleteFunc(slices.Concat(m.Properties, m.Extra), func(p properties.Property[N, M]) bool {
		return !slices.Contains(names, p.Name)
	})
}

func (m *built[N, M]) check(ctx context.Context, opts explore.Options, names []string) (*explore.Result, error) {
	return explore.CheckFamily(ctx, m.family(names), opts)
}

func (m *built[N, M]) cost(ctx context.Context, opts explore.Options, ofTime bool) (*explore.Costs, error) {
	if ofTime {
		return explore.Time(ctx, m.family(nil), opts)
	}
	return explore.CostFamily(ctx, m.family(nil), opts, properties.Messages[M])
}

var schedulerNames = []string{"mix", "uniform", "pct", "pos", "biased", "phases"}

func (m *built[N, M]) fuzz(ctx context.Context, scheduler string, opts explore.FuzzOptions, names []string) (*explore.FuzzResult, error) {
	schedulers := []func() explore.Scheduler[N, M]{
		explore.Mix[N, M], explore.Uniform[N, M], explore.PCT[N, M], explore.POS[N, M], explore.Biased[N, M], explore.Phases[N, M],
	}
	return explore.FuzzFamily(ctx, m.family(names), schedulers[slices.Index(schedulerNames, scheduler)], opts)
}

func (m *built[N, M]) replay(t *trace.Trace, names []string) (*trace.Run, error) {
	return explore.Replay(m.System, t, m.named(names)...)
}

func (m *built[N, M]) update(t *trace.Trace, names []string) (string, error) {
	return explore.Update(m.System, t, m.named(names)...)
}

func (m *built[N, M]) enabled(after []model.Step) ([]model.Step, error) {
	return explore.Enabled(m.System, after)
}

func (m *built[N, M]) first() instance { return &built[N, M]{m.Model, m.graphs[:1]} }
