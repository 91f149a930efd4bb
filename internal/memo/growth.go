package memo

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/canvassmc/canvass/model"
)

// Growth names a link or a field that has grown a lot, which is where to look if a
// model is larger than it was meant to be. It returns "" if none has.
func (c *Cache[N, M]) Growth() string {
	const longLink, manyValues, samples = 16, 200, 100
	for _, s := range c.sites {
		lengths := map[model.ID]int{}
		for back := range min(s.node.cells.len, samples) {
			clear(lengths)
			for _, e := range c.AppendInbox(nil, s.index, c.Roots[0][s.index]) {
				lengths[e.From]--
			}
			for _, e := range c.AppendInbox(nil, s.index, uint32(s.node.cells.len-1-back)) {
				lengths[e.From]++
				if lengths[e.From] == longLink {
					return fmt.Sprintf("the link from node %d to node %d has grown by %d messages or more", e.From, e.To, longLink)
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
				return fmt.Sprintf("the field %s of node %d has a new value in nearly all of that node's %d states", f.Name, s.index+1, s.locals.len)
			}
		}
	}
	return ""
}
