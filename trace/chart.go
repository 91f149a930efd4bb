package trace

import (
	"bytes"
	_ "embed"
	"fmt"
	"html"
	"slices"
	"unicode/utf8"

	"github.com/canvassmc/canvass/model"
)

//go:embed page/chart.css
var chartStyle string

// A chart lays a run out as a message sequence chart: a line down for each node,
// and a row for each step. Each row has one label, so labels never collide.
type chart struct {
	*Run
	out                        bytes.Buffer
	gap, margin, width, height int
}

const (
	gutter     = 42 // for the step numbers
	rowHeight  = 32
	headHeight = 40
)

func (r *Run) chart() *chart {
	c := &chart{Run: r, gap: max(26, min(170, 440/max(r.Nodes-1, 1))), margin: 178, height: (len(r.Steps) + 2) * rowHeight}
	if r.Nodes > 16 {
		c.margin = 20 // the labels of the outer nodes turn inwards instead
	}
	c.width = gutter + (r.Nodes-1)*c.gap + 2*c.margin
	return c
}

func (c *chart) x(id model.ID) int { return gutter + c.margin + int(id-1)*c.gap }

// y is the middle of the row of a step. Start-up is step 0.
func (c *chart) y(step int) int { return step*rowHeight + rowHeight/2 }

// add appends markup, with every string argument escaped.
func (c *chart) add(format string, args ...any) {
	for i, arg := range args {
		if s, ok := arg.(string); ok {
			args[i] = html.EscapeString(s)
		}
	}
	fmt.Fprintf(&c.out, format+"\n", args...)
}

// take returns the markup so far, and starts afresh.
func (c *chart) take() string {
	defer c.out.Reset()
	return c.out.String()
}

func clip(s string, runes int) string {
	if utf8.RuneCountInString(s) > runes {
		return string([]rune(s)[:runes-1]) + "…"
	}
	return s
}

func (c *chart) head() string {
	for id := model.ID(1); int(id) <= c.Nodes; id++ {
		class, radius := "node", min(14, c.gap/2-1)
		if slices.Contains(c.Blamed, id) {
			class = "node blamed"
		}
		c.add(`<g class="%s"><circle cx="%d" cy="22" r="%d"/><text x="%d" y="27">%d</text></g>`, class, c.x(id), radius, c.x(id), id)
	}
	return c.take()
}

func (c *chart) body() string {
	c.add(`<defs><marker id="tip" viewBox="0 0 10 10" refX="17" refY="5" markerWidth="9" markerHeight="9" ` +
		`markerUnits="userSpaceOnUse" orient="auto"><path d="M0 1L10 5L0 9z"/></marker></defs>`)
	last := len(c.Steps)
	if c.Loop > 0 {
		top := (last - c.Loop + 1) * rowHeight
		c.add(`<rect class="loop" x="2" y="%d" width="%d" height="%d" rx="8"/>`, top, c.width-4, c.Loop*rowHeight)
		c.add(`<text class="mark" x="%d" y="%d">↻ repeats for ever</text>`, c.width-10, top+c.Loop*rowHeight+16)
	}
	for id := model.ID(1); int(id) <= c.Nodes; id++ {
		c.add(`<path class="life" d="M%d 0V%d"/>`, c.x(id), c.height)
	}
	for i, f := range c.Frames {
		if f.Handled >= 0 {
			c.arrow("message", c.Messages[f.Handled], i+1)
		}
	}
	left := false
	for _, m := range c.Messages {
		if m.Gone > last {
			c.arrow("message flying", m, last+1)
			left = true
		}
	}
	if left {
		c.add(`<text class="number" x="%d" y="%d">later</text>`, gutter-10, c.y(last+1)+4)
	}
	labels := make([]string, c.Nodes)
	for i, f := range c.Starts {
		if labels[i] = f.Look.Label; len(f.Sent) > 0 {
			c.add(`<circle class="dot" cx="%d" cy="%d" r="4"/>`, c.x(model.ID(i+1)), c.y(0))
		}
	}
	for i, step := range c.Steps {
		c.row(i+1, step, labels[step.Node-1] != c.Frames[i].Look.Label)
		labels[step.Node-1] = c.Frames[i].Look.Label
	}
	return c.take()
}

func (c *chart) arrow(class string, m Message, to int) {
	x1, y1, x2, y2 := c.x(m.From), c.y(m.Sent), c.x(m.To), c.y(to)
	bend := 0
	if m.From == m.To {
		bend = c.gap / 3
	}
	c.add(`<path id="m%d" class="%s" d="M%d %dQ%d %d %d %d"><title>%s</title></path>`,
		to, class, x1, y1, (x1+x2)/2-bend, (y1+y2)/2, x2, y2, clip(m.Text, 200))
}

func (c *chart) row(number int, step model.Step, relabelled bool) {
	x, y, name, class := c.x(step.Node), c.y(number), model.Printable(step.Name), "dot"
	switch step.Kind {
	case model.Duplicate:
		name = "copy of " + name
	case model.Lose:
		name, class = "✕ lost "+name, "dot hollow"
	case model.Crash:
		name, class = "✕ crashes", "dot hollow"
	case model.Recover:
		name = "recovers"
	default:
	}
	if number == len(c.Steps) && c.Expect.Violated != "" && c.Loop == 0 {
		c.add(`<rect class="fault" x="2" y="%d" width="%d" height="%d" rx="8"/>`, y-rowHeight/2, c.width-4, rowHeight)
	}
	c.add(`<text class="number" x="%d" y="%d">%d</text><circle class="%s" cx="%d" cy="%d" r="5"/>`, gutter-10, y+4, number, class, x, y)
	became, f := "", c.Frames[number-1]
	if relabelled {
		became = " → " + clip(f.Look.Label, 24)
	}
	const letter = 7 // about as wide as one is
	// A label goes on the side away from its arrow, if there is room.
	other := step.From
	if other == 0 && len(f.Sent) > 0 {
		other = c.Messages[f.Sent[0]].To
	}
	room, side, offset := c.width-x-14, "label", 11
	if need := letter * utf8.RuneCountInString(name+became); other > step.Node && x-gutter >= need || room < need && x-gutter > room {
		room, side, offset = x-gutter, "label before", -11
	}
	c.add(`<text class="%s" x="%d" y="%d">%s<tspan>%s</tspan></text>`,
		side, x+offset, y+4, clip(name, max(room/letter-utf8.RuneCountInString(became), 12)), became)
}

// SVG returns the run as a message sequence chart.
func (r *Run) SVG() []byte {
	const title = 50
	c := r.chart()
	head, body := c.head(), c.body()
	height := title + headHeight + c.height
	c.add(`<svg xmlns="http://www.w3.org/2000/svg" class="chart" width="%d" height="%d" viewBox="0 0 %[1]d %[2]d">`, c.width, height)
	c.add(`<title>%s</title><style>%s</style><rect class="paper" width="100%%" height="100%%"/>`, r.Summary(), chartStyle)
	c.add(`<text class="title" x="12" y="22">%s</text><text x="12" y="42">%s</text>`, clip(r.Headline(), c.width/9), clip(r.Reason, c.width/7))
	fmt.Fprintf(&c.out, "<g transform=\"translate(0 %d)\">\n%s</g>\n<g transform=\"translate(0 %d)\">\n%s</g>\n</svg>\n", title, head, title+headHeight, body)
	return c.out.Bytes()
}
