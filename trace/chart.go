package trace

import (
	"bytes"
	_ "embed"
	"fmt"
	"html"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/canvassmc/canvass/internal/value"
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
	gutter      = 42 // for the step numbers
	rowHeight   = 32
	headHeight  = 40
	letterWidth = 7 // on average
)

func (r *Run) chart() *chart {
	c := &chart{Run: r, margin: 178}
	if r.Nodes > 16 {
		c.margin = 20 // the labels of the outer nodes turn inwards instead
	}
	// The nodes share 440 pixels, unless that puts them too near or too far apart.
	c.gap = max(26, min(170, 440/max(r.Nodes-1, 1)))
	c.width = gutter + (r.Nodes-1)*c.gap + 2*c.margin
	c.height = (len(r.Steps) + 2) * rowHeight // with rows for start-up and for "later"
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

// head returns the row of nodes.
func (c *chart) head() string {
	radius := min(14, c.gap/2-1)
	for id := model.ID(1); int(id) <= c.Nodes; id++ {
		class := "node"
		if slices.Contains(c.Blamed, id) {
			class = "node blamed"
		}
		c.add(`<g class="%s"><circle cx="%d" cy="22" r="%d"/><text x="%d" y="27">%d</text></g>`, class, c.x(id), radius, c.x(id), id)
	}
	return c.take()
}

// body returns all that is below the head. What is drawn later lies on top.
func (c *chart) body() string {
	c.add(`<defs><marker id="tip" viewBox="0 0 10 10" refX="17" refY="5" markerWidth="9" markerHeight="9" ` +
		`markerUnits="userSpaceOnUse" orient="auto"><path d="M0 1L10 5L0 9z"/></marker></defs>`)
	c.highlights()
	for id := model.ID(1); int(id) <= c.Nodes; id++ {
		c.add(`<path class="life" d="M%d 0V%d"/>`, c.x(id), c.height)
	}
	c.arrows()
	c.rows()
	return c.take()
}

// highlights draws boxes around the loop and around the step at fault.
func (c *chart) highlights() {
	if c.Loop > 0 {
		top := (len(c.Steps) - c.Loop + 1) * rowHeight
		c.add(`<rect class="loop" x="2" y="%d" width="%d" height="%d" rx="8"/>`, top, c.width-4, c.Loop*rowHeight)
		c.add(`<text class="mark" x="%d" y="%d">↻ repeats for ever</text>`, c.width-10, top+c.Loop*rowHeight+16)
	}
	if step := c.violatingStep(); step >= 0 {
		c.add(`<rect class="fault" x="2" y="%d" width="%d" height="%d" rx="8"/>`, step*rowHeight, c.width-4, rowHeight)
	}
}

// arrows draws the messages. Those still in flight point at a row after the last.
func (c *chart) arrows() {
	for i, f := range c.Frames {
		if f.Handled >= 0 {
			c.arrow("message", c.Messages[f.Handled], i+1)
		}
		for _, index := range f.Dropped {
			c.dropped(c.Messages[index])
		}
	}
	later := len(c.Steps) + 1
	anyLeft := false
	for _, m := range c.Messages {
		if m.Gone >= later {
			c.arrow("message flying", m, later)
			anyLeft = true
		}
	}
	if anyLeft {
		c.add(`<text class="number" x="%d" y="%d">later</text>`, gutter-10, c.y(later)+4)
	}
}

func (c *chart) arrow(class string, m Message, to int) {
	x1, y1 := c.x(m.From), c.y(m.Sent)
	x2, y2 := c.x(m.To), c.y(to)
	bend := 0
	if m.From == m.To {
		bend = c.gap / 3
	}
	c.add(`<path id="m%d" class="%s" d="M%d %dQ%d %d %d %d"><title>%s</title></path>`,
		to, class, x1, y1, (x1+x2)/2-bend, (y1+y2)/2, x2, y2, clip(m.Text, 200))
}

// dropped draws a message that gets only part of the way.
func (c *chart) dropped(m Message) {
	x, y := (2*c.x(m.From)+3*c.x(m.To))/5, c.y(m.Gone)+rowHeight/3
	c.add(`<g class="dropped"><title>%s</title><path d="M%d %dL%d %dm-4 -4l8 8m0 -8l-8 8"/></g>`, clip(m.describe(), 200), c.x(m.From), c.y(m.Sent), x, y)
}

func isOfNetwork(step model.Step) bool { return step.Phrase() == step.String() }

// rule draws a step that befalls the whole network, as a line across it.
func (c *chart) rule(number int, step model.Step) {
	y := c.y(number)
	c.add(`<path class="rule" d="M%d %dH%d"/><text class="label" x="%d" y="%d">%s</text>`, gutter, y, c.width-4, gutter+8, y+4, clip(step.String(), 80))
}

// rows draws start-up and the steps.
func (c *chart) rows() {
	looks := make([]string, c.Nodes) // the latest label of each node
	for i, f := range c.Starts {
		looks[i] = f.Look.Label
		if len(f.Sent) > 0 {
			c.add(`<circle class="dot" cx="%d" cy="%d" r="4"/>`, c.x(model.ID(i+1)), c.y(0))
		}
	}
	for i, step := range c.Steps {
		c.add(`<text class="number" x="%d" y="%d">%d</text>`, gutter-10, c.y(i+1)+4, i+1)
		if isOfNetwork(step) {
			c.rule(i+1, step)
			continue
		}
		look := c.Frames[i].Look.Label
		became := ""
		if look != looks[step.Node-1] {
			became = " → " + clip(look, 24)
		}
		looks[step.Node-1] = look
		if i > 0 && c.Frames[i].At != c.Frames[i-1].At || i == 0 && c.Frames[i].At > 0 {
			became += fmt.Sprint(" at ", c.Frames[i].At)
		}
		for _, note := range c.Frames[i].Notes {
			if event, isRecord := strings.CutPrefix(note, "records "); isRecord {
				became += " ✎ " + clip(event, 28)
			}
		}
		c.dot(i+1, step)
		c.label(i+1, step, became)
	}
}

// dot draws a step on its node's line.
func (c *chart) dot(number int, step model.Step) {
	class := "dot"
	if step.Kind == model.Lose || step.Kind == model.Crash {
		class = "dot hollow"
	}
	c.add(`<circle class="%s" cx="%d" cy="%d" r="5"/>`, class, c.x(step.Node), c.y(number))
}

// label names a step beside its dot: on the side away from its arrow, if there is
// room.
func (c *chart) label(number int, step model.Step, became string) {
	name := caption(step)
	x := c.x(step.Node)
	roomBefore := x - gutter
	roomAfter := c.width - x - 14
	need := letterWidth * utf8.RuneCountInString(name+became)
	avoidsArrow := c.partner(number) > step.Node && roomBefore >= need
	fitsBetter := roomAfter < need && roomBefore > roomAfter

	class := "label"
	room := roomAfter
	offset := 11
	if avoidsArrow || fitsBetter {
		class = "label before"
		room = roomBefore
		offset = -offset
	}
	letters := max(room/letterWidth-utf8.RuneCountInString(became), 12)
	c.add(`<text class="%s" x="%d" y="%d">%s<tspan>%s</tspan></text>`, class, x+offset, c.y(number)+4, clip(name, letters), became)
}

// partner returns the node at the other end of a step's first arrow, or 0.
func (c *chart) partner(number int) model.ID {
	from := c.Steps[number-1].From
	sent := c.Frames[number-1].Sent
	if from == 0 && len(sent) > 0 {
		return c.Messages[sent[0]].To
	}
	return from
}

func caption(step model.Step) string {
	name := value.Printable(step.Name)
	switch step.Kind {
	case model.Duplicate:
		return "copy of " + name
	case model.Lose:
		return "✕ lost " + name
	case model.Crash:
		return "✕ crashes"
	case model.Fire:
		return "⏱ " + name
	case model.Recover:
		return "recovers"
	case model.Start:
		return "picks " + value.Printable(strings.Join(step.Choices, " and "))
	default:
		return name
	}
}

// SVG returns the run as a message sequence chart.
func (r *Run) SVG() []byte {
	const title = 50
	c := r.chart()
	head := c.head()
	body := c.body()
	height := title + headHeight + c.height
	c.add(`<svg xmlns="http://www.w3.org/2000/svg" class="chart" width="%d" height="%d" viewBox="0 0 %[1]d %[2]d">`, c.width, height)
	c.add(`<title>%s</title><style>%s</style><rect class="paper" width="100%%" height="100%%"/>`, r.Summary(), chartStyle)
	c.add(`<text class="title" x="12" y="22">%s</text><text x="12" y="42">%s</text>`, clip(r.Headline(), c.width/9), clip(r.Reason, c.width/letterWidth))
	fmt.Fprintf(&c.out, "<g transform=\"translate(0 %d)\">\n%s</g>\n<g transform=\"translate(0 %d)\">\n%s</g>\n</svg>\n", title, head, title+headHeight, body)
	return c.out.Bytes()
}
