package steplog

import (
	"bufio"
	"bytes"
	"cmp"
	"encoding/json/v2"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/canvassmc/canvass/internal/node"
	"github.com/canvassmc/canvass/model"
	"github.com/canvassmc/canvass/trace"
)

// maxSteps is the most in the logs of one run. No trace file has room for more.
const maxSteps = 1_000_000

// A Run is what the logs of some nodes hold.
type Run struct {
	// System is a trace with no steps.
	System *trace.Trace
	// Steps has those of each node, in order, from node 1 at index 0.
	Steps [][]Step
}

// Read reads the logs of one run. A file may hold several nodes, and a node may have a file for each time that it starts.
func Read(paths ...string) (*Run, error) {
	var r reader
	for _, path := range paths {
		if err := r.readFile(path); err != nil {
			return nil, err
		}
	}
	if r.system == nil {
		return nil, errors.New("the logs are empty")
	}
	run := &Run{System: r.system, Steps: make([][]Step, r.system.Nodes)}
	slices.SortStableFunc(r.lives, func(a, b *life) int { return cmp.Compare(a.steps[0].Time, b.steps[0].Time) })
	seen := map[int64]bool{} // each life has a random first stamp
	for _, l := range r.lives {
		first := l.steps[0]
		if seen[first.Sends] {
			return nil, fmt.Errorf("the steps of node %d are given twice", first.Node)
		}
		seen[first.Sends] = true
		run.Steps[first.Node-1] = append(run.Steps[first.Node-1], l.steps...)
	}
	return run, nil
}

// A life is the steps of a node from one start or recovery up to the next.
type life struct{ steps []Step }

type reader struct {
	system *trace.Trace
	text   string // of the system
	lives  []*life
	steps  int

	latest map[model.ID]*life // in this file; nil before its first header
}

// A line is a header or a step.
type line struct {
	header
	Step
}

func (r *reader) readFile(path string) error {
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer file.Close()
	lines := bufio.NewScanner(transform.NewReader(file, unicode.BOMOverride(transform.Nop)))
	lines.Buffer(nil, trace.MaxSize)
	r.latest = nil
	// A line that is cut short is the work of a kill, unless a step follows it.
	var cutShort error
	for number := 1; lines.Scan(); number++ {
		text := bytes.TrimSpace(lines.Bytes())
		if len(text) == 0 {
			continue
		}
		var l line
		err := json.Unmarshal(text, &l)
		switch {
		case isCutShort(text, err):
			cutShort = fmt.Errorf("%s:%d: the line is cut short, yet the node goes on", path, number)
			continue
		case err != nil:
			err = fmt.Errorf("this is no line of a node's log: %w", err)
		case l.Version != 0:
			cutShort = nil
			err = r.addHeader(l.header)
		case cutShort != nil:
			return cutShort
		default:
			err = r.addStep(l.Step)
		}
		if err != nil {
			return fmt.Errorf("%s:%d: %w", path, number, err)
		}
	}
	if err := lines.Err(); err != nil {
		return fmt.Errorf("%s: %w", path, err)
	}
	return nil
}

// isCutShort reports whether a line is only the start of an object, given the error of reading it.
func isCutShort(text []byte, err error) bool {
	return text[0] == '{' && errors.Is(err, io.ErrUnexpectedEOF)
}

func (r *reader) addHeader(h header) (err error) {
	switch {
	case h.Version != version:
		return fmt.Errorf("the log is of version %d, and this release reads version %d", h.Version, version)
	case r.system == nil:
		r.text = h.System
		r.system, err = trace.Parse("its system", []byte(h.System))
	case h.System != r.text:
		return fmt.Errorf("the log is of another system than an earlier one, which is of %s", r.system.System())
	}
	if r.latest == nil {
		r.latest = map[model.ID]*life{}
	}
	return err
}

func (r *reader) addStep(s Step) error {
	r.steps++
	switch {
	case r.latest == nil:
		return errors.New("a node's log starts with a header, and this has none")
	case !r.isNode(s.Node) || s.Is(model.Deliver) && !r.isNode(s.From):
		return fmt.Errorf("the step names a node that there is not: the nodes are 1 to %d", r.system.Nodes)
	case slices.ContainsFunc(s.Choices, isNoOption):
		return errors.New("the step picks an option that it does not have")
	case r.steps > maxSteps:
		return fmt.Errorf("the logs have more than %d steps, which is too many for a trace", maxSteps)
	case s.Is(model.Start) || s.Is(model.Recover):
		r.latest[s.Node] = new(life)
		r.lives = append(r.lives, r.latest[s.Node])
	case r.latest[s.Node] == nil:
		return fmt.Errorf("node %d takes a step before it has started", s.Node)
	}
	l := r.latest[s.Node]
	l.steps = append(l.steps, s)
	return nil
}

func (r *reader) isNode(id model.ID) bool { return id >= 1 && int(id) <= r.system.Nodes }

func isNoOption(c node.Choice) bool { return c.Picked < 0 || c.Picked >= c.Of }
