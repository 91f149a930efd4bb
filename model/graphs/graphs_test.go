package graphs_test

import (
	"iter"
	"slices"
	"strings"
	"testing"

	"github.com/canvassmc/canvass/model"
	"github.com/canvassmc/canvass/model/graphs"
)

func TestFamilies(t *testing.T) {
	for name, c := range map[string]struct {
		family func(int) iter.Seq[model.Graph]
		counts []int // from one node up
	}{
		"connected":     {graphs.Connected, []int{1, 1, 4, 38, 728}},
		"one-way rings": {graphs.OneWayRings, []int{1, 1, 2, 6, 24}},
		"rings":         {graphs.Rings, []int{1, 1, 1, 3, 12}},
	} {
		for i, want := range c.counts {
			nodes, listed, distinct := i+1, 0, map[string]bool{}
			for g := range c.family(nodes) {
				text := graphs.Format(g, nodes)
				if back, err := graphs.Parse(text, nodes); err != nil || !slices.Equal(back.Links(), g.Links()) {
					t.Errorf("%v is written as %s, and read as %v, %v", g, text, back, err)
				}
				distinct[text] = true
				listed++
			}
			if listed != want || len(distinct) != want {
				t.Errorf("%s of %d nodes: %d, of which %d differ, want %d", name, nodes, listed, len(distinct), want)
			}
		}
	}
}

func TestParse(t *testing.T) {
	for text, want := range map[string]string{
		"ring":                "1-2,1-4,2-3,3-4",
		" One-Way-Ring ":      "1>2,2>3,3>4,4>1",
		"line":                "1-2,2-3,3-4",
		"star":                "1-2,1-3,1-4",
		"GRID: 2 x 2":         "1-2,1-3,2-4,3-4",
		"2 - 1, 1-2,  3->4 ,": "1-2,3>4",
		"1>2 2>1":             "1-2",
		"1-5":                 "names node 5, but the nodes are 1 to 4",
		"0-1":                 "names node 0",
		"2-2":                 "joins a node to itself",
		"grid:3x4":            "has 12 nodes, but the system has 4",
		"1-2-3":               `"1-2-3" is no graph and no link`,
		"1-":                  "is no graph",
		"":                    "is no graph",
	} {
		g, err := graphs.Parse(text, 4)
		if got := graphs.List(g.Links()); err == nil && got != want || err != nil && !strings.Contains(err.Error(), want) {
			t.Errorf("%q gives %s, %v, want %s", text, got, err, want)
		}
	}
}

func TestSize(t *testing.T) {
	for text, want := range map[string]int{"grid:3x4": 12, "1-2,3>2": 3, "1-2,2-9": 0, "ring": 0, "nonsense": 0} {
		if got := graphs.Size(text); got != want {
			t.Errorf("%q implies %d nodes, want %d", text, got, want)
		}
	}
}
