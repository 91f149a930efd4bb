package trace

import (
	_ "embed"
	"encoding/json"
	"html"
	"strconv"
	"strings"

	"github.com/canvassmc/canvass/model"
)

var (
	//go:embed page/page.html
	pageFrame string
	//go:embed page/page.css
	pageStyle string
	//go:embed page/page.js
	pageScript string
)

// HTML returns the run as a page to step through, which needs no other file and no
// network.
func (r *Run) HTML() []byte {
	class := "clean"
	if r.Expect.Violated != "" {
		class = "violated"
	}
	c := r.chart()
	// A Replacer makes one pass, so what it puts in is never taken for a placeholder.
	return []byte(strings.NewReplacer(
		"{{headline}}", html.EscapeString(r.Headline()),
		"{{reason}}", html.EscapeString(r.Reason),
		"{{system}}", html.EscapeString(r.System()),
		"{{class}}", class,
		"{{width}}", strconv.Itoa(c.width),
		"{{height}}", strconv.Itoa(c.height),
		"{{headHeight}}", strconv.Itoa(headHeight),
		"{{head}}", c.head(),
		"{{body}}", c.body(),
		"{{style}}", chartStyle+pageStyle,
		"{{data}}", r.pageData(),
		"{{script}}", pageScript,
	).Replace(pageFrame))
}

// pageData returns the run as the JSON that the page's script reads.
func (r *Run) pageData() string {
	type step struct {
		Frame
		Node model.ID
		Text string
	}
	steps := make([]step, len(r.Steps))
	for i, s := range r.Steps {
		steps[i] = step{r.Frames[i], s.Node, "node " + s.String()}
	}
	// Marshal escapes < and >, so no text can close the script element. It cannot
	// fail on these types.
	data, _ := json.Marshal(struct {
		Starts    []Frame
		Steps     []step
		Messages  []Message
		Blamed    []model.ID
		Trailing  int
		Loop      int
		RowHeight int
	}{r.Starts, steps, r.Messages, r.Blamed, r.Trailing, r.Loop, rowHeight})
	return string(data)
}
