package cache

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/canvassmc/canvass/model"
)

// Growth names the link or the field that seems to grow without end, or returns
// "" if none does.
func (c *Cache[N, M]) Growth() string {
	const longLink, manyValues, samples = 16, 200, 100
	for _, s := range c.sites {
		lengths := map[model.ID]int{}
		for back := range min(s.node.cells.len, samples) {
			clear(lengths)
			for _, e := range c.AppendInbox(nil, s.index, uint32(s.node.cells.len-1-back)) {
				if lengths[e.From]++; lengths[e.From] == longLink {
					return fmt.Sprintf("the link from node %d to node %d keeps growing", e.From, e.To)
				}
			}
		}
	}
	s := slices.MaxFunc(c.sites, func(a, b *site[N, M]) int { return cmp.Compare(a.locals.len, b.locals.len) })
	if s.locals.len < manyValues {
		return ""
	}
	// A bounded field repeats itself, however large the rest of the node is.
	values := map[string]map[string]bool{}
	for i := range samples {
		l := *s.locals.at(uint32(i * min(s.locals.len, 50*samples) / samples))
		for _, f := range s.machine.Fields(l.Node()) {
			if values[f.Name] == nil {
				values[f.Name] = map[string]bool{}
			}
			if values[f.Name][f.Value] = true; len(values[f.Name]) > samples*9/10 {
				return fmt.Sprintf("the field %s of node %d keeps taking new values", f.Name, s.index+1)
			}
		}
	}
	return ""
}
