package trace

import (
	"cmp"
	"errors"
	"fmt"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/canvassmc/canvass/internal/names"
	"github.com/canvassmc/canvass/model"
	"github.com/canvassmc/canvass/model/graphs"
)

// MaxSize is the most bytes in a trace file.
const MaxSize = 16 << 20

// Parse reads the contents of a trace file. Its errors start with path.
func Parse(path string, data []byte) (*Trace, error) {
	if len(data) > MaxSize {
		return nil, fmt.Errorf("%s: a trace file has at most %d MiB", path, MaxSize>>20)
	}
	data, _, err := transform.Bytes(unicode.BOMOverride(transform.Nop), data)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	text := strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(string(data))
	t, _, err := parse(path, text)
	return t, err
}

// parse returns the trace in a text, and the text's lines.
func parse(path, text string) (*Trace, []line, error) {
	p := parser{Trace: &Trace{Path: path, text: text}, seen: map[string]bool{}}
	var lines []line
	for lineText := range strings.SplitSeq(text, "\n") {
		part, err := p.line(lineText)
		if err != nil {
			return nil, nil, fmt.Errorf("%s:%d: %w", path, len(lines)+1, err)
		}
		lines = append(lines, line{part, lineText})
	}
	if p.latest == partNone {
		return nil, nil, fmt.Errorf("%s: the file is empty", path)
	}
	if p.latest != partEnd {
		return nil, nil, fmt.Errorf(`%s: the file is cut short: its last line should be "end"`, path)
	}
	p.Comment = strings.Join(p.comments, "\n")
	return p.Trace, lines, nil
}

// A parser fills in a trace, line by line.
type parser struct {
	*Trace
	latest   part            // of the last line that had words
	seen     map[string]bool // keywords
	graph    string          // the text of that line
	comments []string        // the lines of Trace.Comment
}

// line reads one line, and returns the part of the trace that it gives.
func (p *parser) line(text string) (part, error) {
	words, comment, err := split(text)
	if err != nil {
		return partNone, err
	}
	if len(words) == 0 {
		return p.comment(comment), nil
	}
	switch {
	case p.latest == partNone:
		p.latest = partVersion
		err = checkVersion(words)
	case p.latest == partEnd:
		err = errors.New(`there is more after "end"`)
	case isStep(words):
		p.latest = partSteps
		err = p.step(words)
	default:
		p.latest, err = p.keyword(words)
	}
	if p.latest == partExpect {
		p.formerly = formerProperties(comment)
	}
	return p.latest, err
}

// comment reads a line with no words. The comments that follow the first line are
// the trace's own.
func (p *parser) comment(comment string) part {
	if comment == "" || p.latest != partVersion || struckWords(comment) != nil {
		return partNone
	}
	p.comments = append(p.comments, strings.TrimSpace(comment[1:]))
	return partComment
}

func (p *parser) step(words []string) error {
	step, err := parseStep(words)
	p.Steps = append(p.Steps, step)
	if p.seen["loop"] {
		p.Loop++
	}
	return err
}

// keyword reads a line that starts with a keyword.
func (p *parser) keyword(words []string) (_ part, err error) {
	keyword := strings.ToLower(words[0])
	args := words[1:]
	if p.seen[keyword] || keyword == "canvass" {
		return partNone, fmt.Errorf("there is a second %q line", keyword)
	}
	if len(args) > 0 && (keyword == "loop" || keyword == "end") {
		return partNone, fmt.Errorf("%q stands alone on its line", keyword)
	}
	p.seen[keyword] = true
	switch keyword {
	case "protocol":
		p.Protocol = strings.Join(args, " ")
		return partProtocol, nil
	case "config":
		p.Config = strings.Join(args, " ")
		return partConfig, nil
	case "nodes":
		p.Nodes, err = number(args, 1, model.MaxNodes)
		return partNodes, cmp.Or(err, p.readGraph())
	case "network":
		p.Network, err = parseNetwork(args)
		return partNetwork, err
	case "crashes":
		p.Crashes, err = number(args, 0, model.MaxCrashes)
		return partCrashes, err
	case "graph":
		p.graph = strings.Join(args, " ")
		return partGraph, p.readGraph()
	case "losses":
		p.Losses, err = number(args, 0, model.MaxCrashes)
		return partLosses, err
	case "partitions":
		p.Heals = len(args) == 2 && isPhrase(args[1:], healing)
		if p.Heals {
			args = args[:1]
		}
		p.Partitions, err = number(args, 0, model.MaxCrashes)
		return partPartitions, err
	case "faulty":
		p.Faulty, err = names.ParseList[model.ID](strings.Join(args, ","))
		if err != nil || len(p.Faulty) == 0 {
			err = errors.New("faulty must list nodes, as in 1,3")
		}
		return partFaulty, err
	case "expect":
		p.Expect, err = parseOutcome(args)
		return partExpect, err
	case "loop":
		return partSteps, nil
	case "end":
		return partEnd, p.checkComplete()
	}
	return partNone, fmt.Errorf("%.40q is no step, nor one of protocol, config, nodes, network, graph, crashes, losses, partitions, faulty, expect, loop, end", words[0])
}

// readGraph parses the graph, once the lines for both it and the nodes have come.
func (p *parser) readGraph() (err error) {
	if p.seen["graph"] && p.Nodes > 0 {
		p.Graph, err = graphs.Parse(p.graph, p.Nodes)
	}
	return err
}

func (p *parser) checkComplete() error {
	if !p.seen["nodes"] || !p.seen["expect"] {
		return errors.New(`a trace needs a "nodes" line and an "expect" line`)
	}
	if p.seen["loop"] && p.Loop == 0 {
		return errors.New("the loop has no steps")
	}
	return nil
}

func checkVersion(words []string) error {
	rest, found := cutPhrase(words, "canvass trace")
	if !found {
		return fmt.Errorf(`this is not a trace: it should start with "canvass trace %d"`, version)
	}
	v, err := number(rest, 1, 1<<30)
	if v > version {
		return fmt.Errorf("the trace has version %d, and this Canvass reads up to version %d: upgrade it", v, version)
	}
	return err
}

func parseNetwork(words []string) (model.Network, error) {
	var net model.Network
	fifo := false
	for _, w := range words {
		switch strings.ToLower(w) {
		case "fifo":
			fifo = true
		case "unordered":
			net.Unordered = true
		case "lossy":
			net.Lossy = true
		case "fair-lossy":
			net.FairLoss = true
		case "resetting":
			net.Resetting = true
		case "duplicating":
			net.Duplicating = true
		default:
			return net, fmt.Errorf("%.40q is not one of fifo, unordered, lossy, fair-lossy, duplicating, resetting", w)
		}
	}
	if fifo && net.Unordered {
		return net, errors.New("a network is fifo or unordered, not both")
	}
	return net, nil
}

func parseOutcome(words []string) (Outcome, error) {
	property, violated := cutPhrase(words, "violated")
	amount, counted := cutPhrase(words, "end after")
	switch {
	case isPhrase(words, "pass"):
		return Outcome{}, nil
	case isPhrase(words, "end"):
		return Outcome{Ends: true, Messages: -1}, nil
	case counted && len(amount) == 2 && (isPhrase(amount[1:], "messages") || isPhrase(amount[1:], "message")):
		n, err := number(amount[:1], 0, 1<<30)
		return Outcome{Ends: true, Messages: n}, err
	case violated && len(property) > 0 && property[0] != "":
		return Outcome{Violated: strings.Join(property, " ")}, nil
	}
	return Outcome{}, errors.New(`expect takes "violated PROPERTY", "pass", "end" or "end after N messages"`)
}
