package cli

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"

	"github.com/canvassmc/canvass/model/graphs"
	"github.com/canvassmc/canvass/trace"
)

// load reads a trace, and returns its system and the properties that it needs.
func (a *app) load(path string) (*trace.Trace, instance, []string, error) {
	t, err := trace.Load(path)
	if err != nil {
		return nil, nil, nil, err
	}
	m, err := a.systemOf(t, settings{})
	if err != nil {
		return nil, nil, nil, fmt.Errorf("%s: %w", path, err)
	}
	names, extra := m.names()
	for _, name := range extra {
		if concerns(t, name) {
			names = append(names, name)
		}
	}
	return t, m, names, nil
}

// systemOf returns the system of a trace, but with any network and faults that some flags have set.
func (a *app) systemOf(t *trace.Trace, flags settings) (instance, error) {
	name, given, err := parseLine(t.Protocol)
	if err != nil {
		return nil, err
	}
	p, err := a.protocol(cmp.Or(name, a.protocols[0].name))
	if err != nil {
		return nil, err
	}
	net := &t.Network
	s := settings{
		given: given, graph: new(graphs.Format(t.Graph, t.Nodes)),

		unordered:   cmp.Or(flags.unordered, &net.Unordered),
		lossy:       cmp.Or(flags.lossy, &net.Lossy),
		fairLoss:    cmp.Or(flags.fairLoss, &net.FairLoss),
		duplicating: cmp.Or(flags.duplicating, &net.Duplicating),
		resetting:   cmp.Or(flags.resetting, &net.Resetting),
		crashes:     cmp.Or(flags.crashes, &t.Crashes),
		losses:      cmp.Or(flags.losses, &t.Losses),
		partitions:  cmp.Or(flags.partitions, &t.Partitions),
		heals:       cmp.Or(flags.heals, &t.Heals),
		faulty:      cmp.Or(flags.faulty, &t.Faulty),
	}
	m, err := p.sized(s, t.Nodes)
	if err != nil {
		return nil, err
	}
	if built := m.header(); built.Nodes != t.Nodes {
		return nil, fmt.Errorf("the trace has %d nodes, but %s has %d", t.Nodes, built.Protocol, built.Nodes)
	}
	return m, nil
}

// impliedNodes returns how many nodes the graph that was given has, or 0 if it leaves that open.
func (s settings) impliedNodes() int {
	if s.graph == nil {
		return 0
	}
	return graphs.Size(*s.graph)
}

// sized builds a protocol with so many nodes, unless that is 0 or the settings give a size.
func (p Protocol) sized(s settings, nodes int) (instance, error) {
	_, sizeGiven := s.text(sizeName)
	if nodes > 0 && !sizeGiven && slices.ContainsFunc(p.options(), option.isSize) {
		return p.withNodes(s, nodes)
	}
	return p.instance(s)
}

// withNodes finds the size at which the protocol has so many nodes. The command
// leaves the size out of a trace only if it equals the number of nodes, so that
// comes first. But go test knows nothing of sizes: Paxos with 5 nodes is -n 3.
func (p Protocol) withNodes(s settings, nodes int) (instance, error) {
	opts := p.options()
	usual := opts[slices.IndexFunc(opts, option.isSize)].fallback
	sizes := []string{strconv.Itoa(nodes), usual}
	for n := 1; n < nodes; n++ {
		sizes = append(sizes, strconv.Itoa(n))
	}
	var firstErr error
	for i, size := range sizes {
		m, err := p.trySize(s, size)
		if err == nil && m.header().Nodes == nodes {
			return m, nil
		}
		if i == 0 {
			firstErr = err
		}
	}
	if firstErr != nil {
		return nil, firstErr
	}
	return nil, fmt.Errorf("%s has %d nodes at no size from 1 to %d: give its size by -n, or as n in a trace's protocol line", p.name, nodes, nodes)
}

// trySize builds the protocol at a size that nobody has asked for, and at which it
// may therefore panic.
func (p Protocol) trySize(s settings, size string) (m instance, err error) {
	defer func() {
		cause := recover()
		if cause != nil {
			err = fmt.Errorf("%s panics at n=%s: %v", p.name, size, cause)
		}
	}()
	s.given = append(slices.Clone(s.given), setting{sizeName, size})
	return p.instance(s)
}
