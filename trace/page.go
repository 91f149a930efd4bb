package trace

import (
	"bytes"
	_ "embed"
	"html/template"
	"sync"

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

var pageTemplate = sync.OnceValue(func() *template.Template { return template.Must(template.New("page").Parse(pageFrame)) })

// A page is what the template is filled in from.
type page struct {
	*Run
	Width, Height, HeadHeight int

	Head, Body template.HTML // the chart, which has escaped its own texts
	Style      template.CSS
	Script     template.JS
	Data       pageData
}

// pageData is the run as the page's script reads it.
type pageData struct {
	Starts    []Frame
	Steps     []pageStep
	Messages  []Message
	Links     []model.Link // of the graph, if there is one
	Blamed    []model.ID
	Trailing  int
	Loop      int
	RowHeight int
}

type pageStep struct {
	Frame
	Node model.ID
	Text string
	// OfNetwork says that the step befalls the whole network, and is none of Node's own.
	OfNetwork bool
	Heals     bool
}

// HTML returns the run as a page to step through, which needs no other file and no
// network.
func (r *Run) HTML() []byte {
	steps := make([]pageStep, len(r.Steps))
	for i, s := range r.Steps {
		steps[i] = pageStep{r.Frames[i], s.Node, r.when(r.Frames[i]) + s.Phrase(), isOfNetwork(s), s.Kind == model.Heal}
	}
	c := r.chart()
	var out bytes.Buffer
	err := pageTemplate().Execute(&out, page{
		Run: r, Width: c.width, Height: c.height, HeadHeight: headHeight,
		Head: template.HTML(c.head()), Body: template.HTML(c.body()),
		Style: template.CSS(chartStyle + pageStyle), Script: template.JS(pageScript),
		Data: pageData{r.Starts, steps, r.Messages, r.Graph.Links(), r.Blamed, r.Trailing, r.Loop, rowHeight},
	})
	if err != nil {
		panic(err) // only a mistake in the template can cause this
	}
	return out.Bytes()
}
