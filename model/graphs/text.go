package graphs

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/canvassmc/canvass/model"
)

// shapes are those that have a name, in the order in which Format tries them.
var shapes = []struct {
	name string
	make func(nodes int) model.Graph
}{
	{"none", func(int) model.Graph { return model.Graph{} }},
	{"line", Line}, {"ring", Ring}, {"one-way-ring", OneWayRing}, {"star", Star},
}

var (
	gridText = regexp.MustCompile(`^grid:(\d{1,4})x(\d{1,4})$`)
	linkText = regexp.MustCompile(`^(\d{1,9})(-|->|>)(\d{1,9})$`)
	// Spaces mean nothing beside a sign, and elsewhere they part links as a comma does.
	spacedSign = regexp.MustCompile(`\s*([-:>x])\s*`)
)

// items returns the words of a graph's text, in lower case.
func items(text string) []string {
	text = spacedSign.ReplaceAllString(strings.ToLower(text), "$1")
	return strings.Fields(strings.ReplaceAll(text, ",", " "))
}

// Parse reads a graph of so many nodes. The text is one of complete, none, line, ring,
// one-way-ring and star, or a grid such as grid:3x4, or a list of links such as 1-2,2>3, of
// which the second goes one way.
func Parse(text string, nodes int) (model.Graph, error) {
	name := strings.Join(items(text), ",")
	if name == "complete" {
		return nil, nil
	}
	for _, shape := range shapes {
		if shape.name == name {
			return shape.make(nodes), nil
		}
	}
	if rows, columns, ok := parseGrid(name); ok {
		if rows*columns != nodes {
			return nil, fmt.Errorf("%s has %d nodes, but the system has %d", name, rows*columns, nodes)
		}
		return Grid(rows, columns), nil
	}
	g, err := parseLinks(name)
	if err != nil {
		return nil, err
	}
	return g, g.Validate(nodes)
}

func parseGrid(name string) (rows, columns int, ok bool) {
	match := gridText.FindStringSubmatch(name)
	if match == nil {
		return 0, 0, false
	}
	return number(match[1]), number(match[2]), true
}

func parseLinks(list string) (model.Graph, error) {
	g := model.Graph{}
	for item := range strings.SplitSeq(list, ",") {
		match := linkText.FindStringSubmatch(item)
		if match == nil {
			return nil, fmt.Errorf("%.40q is no graph and no link: give complete, ring, one-way-ring, line, star, "+
				"a grid such as grid:3x4, or links such as 1-2,2>3", item)
		}
		switch from, to := model.ID(number(match[1])), model.ID(number(match[3])); {
		case from == to:
			return nil, fmt.Errorf("the link %s joins a node to itself", item)
		case match[2] == "-":
			join(g, from, to)
		default:
			g[from] = append(g[from], to)
		}
	}
	return g, nil
}

// number reads digits that a pattern has matched.
func number(digits string) int {
	n, _ := strconv.Atoi(digits)
	return n
}

// Size returns how many nodes a text implies, or 0 if it leaves that open. A grid implies its
// own, and a list of links does if it names every node up to its highest.
func Size(text string) int {
	name := strings.Join(items(text), ",")
	if rows, columns, ok := parseGrid(name); ok {
		return rows * columns
	}
	g, _ := parseLinks(name) // Parse reports a mistake
	named := map[model.ID]bool{}
	for _, link := range g.Links() {
		named[link.From], named[link.To] = true, true
	}
	if g.Validate(len(named)) != nil {
		return 0
	}
	return len(named)
}

// Format returns a text that [Parse] reads as the same graph of so many nodes.
func Format(g model.Graph, nodes int) string {
	if g == nil {
		return "complete"
	}
	links := g.Links()
	for _, shape := range shapes {
		if slices.Equal(shape.make(nodes).Links(), links) {
			return shape.name
		}
	}
	return List(links)
}

// List returns some links as [Parse] reads them, with each pair of opposite links as one.
func List(links []model.Link) string {
	has := map[model.Link]bool{}
	for _, link := range links {
		has[link] = true
	}
	var texts []string
	for _, link := range links {
		switch {
		case !has[model.Link{From: link.To, To: link.From}]:
			texts = append(texts, fmt.Sprintf("%d>%d", link.From, link.To))
		case link.From < link.To:
			texts = append(texts, fmt.Sprintf("%d-%d", link.From, link.To))
		}
	}
	return strings.Join(texts, ",")
}
