package trace

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	xunicode "golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/canvassmc/canvass/model"
)

// MaxSize is the most bytes in a trace file.
const MaxSize = 16 << 20

// Parse reads the contents of a trace file. Its errors start with path.
func Parse(path string, data []byte) (*Trace, error) {
	if len(data) > MaxSize {
		return nil, fmt.Errorf("%s: a trace file has at most %d MiB", path, MaxSize>>20)
	}
	data, _, err := transform.Bytes(xunicode.BOMOverride(transform.Nop), data)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	text := strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(string(data))
	p := parser{Trace: &Trace{Path: path, source: &source{lines: strings.Split(text, "\n")}}, seen: map[string]bool{}}
	for i, line := range p.source.lines {
		words, err := split(line)
		if err == nil && len(words) > 0 {
			err = p.line(i, words)
		}
		if err != nil {
			return nil, fmt.Errorf("%s:%d: %w", path, i+1, err)
		}
	}
	if !p.seen["canvass"] {
		return nil, fmt.Errorf("%s: the file is empty", path)
	}
	if !p.seen["end"] {
		return nil, fmt.Errorf(`%s: the file is cut short: its last line should be "end"`, path)
	}
	return p.Trace, nil
}

type parser struct {
	*Trace
	seen map[string]bool
}

func (p *parser) line(i int, words []string) (err error) {
	keyword, args := strings.ToLower(words[0]), words[1:]
	switch {
	case !p.seen["canvass"]:
		p.seen["canvass"] = true
		return checkVersion(words)
	case p.seen["end"]:
		return errors.New(`there is more after "end"`)
	case startsWithDigit(keyword):
		step, err := parseStep(words)
		p.Steps, p.source.steps = append(p.Steps, step), append(p.source.steps, i)
		if p.seen["loop"] {
			p.Loop++
		}
		return err
	case p.seen[keyword]:
		return fmt.Errorf("there is a second %q line", keyword)
	case len(args) > 0 && (keyword == "loop" || keyword == "end"):
		return fmt.Errorf("%q stands alone on its line", keyword)
	}
	p.seen[keyword] = true
	switch keyword {
	case "protocol":
		p.Protocol = strings.Join(args, " ")
	case "config":
		p.Config = strings.Join(args, " ")
	case "nodes":
		p.Nodes, err = number(args, 1, model.MaxNodes)
	case "crashes":
		p.Crashes, err = number(args, 0, model.MaxCrashes)
	case "network":
		p.Network, err = parseNetwork(args)
	case "expect":
		p.source.expect = i
		p.Expect, err = parseOutcome(args)
	case "loop":
		p.source.loop = i
	case "end":
		if !p.seen["nodes"] || !p.seen["expect"] {
			err = errors.New(`a trace needs a "nodes" line and an "expect" line`)
		} else if p.seen["loop"] && p.Loop == 0 {
			err = errors.New("the loop has no steps")
		}
	default:
		err = fmt.Errorf("%.40q is no step, nor one of protocol, config, nodes, network, crashes, expect, loop, end", words[0])
	}
	return err
}

// starts reports whether words begin with the keywords of a phrase.
func starts(words []string, phrase string) bool {
	keywords := strings.Fields(phrase)
	return len(words) >= len(keywords) && slices.EqualFunc(words[:len(keywords)], keywords, strings.EqualFold)
}

func checkVersion(words []string) error {
	if !starts(words, "canvass trace") {
		return fmt.Errorf(`this is not a trace: it should start with "canvass trace %d"`, version)
	}
	v, err := number(words[2:], 1, 1<<30)
	if v > version {
		return fmt.Errorf("the trace has version %d, and this Canvass reads up to version %d: upgrade it", v, version)
	}
	return err
}

func number(words []string, low, high int) (int, error) {
	text := strings.Join(words, " ")
	n, err := strconv.Atoi(text)
	if err != nil || n < low || n > high {
		return 0, fmt.Errorf("%.40q is not a number from %d to %d", text, low, high)
	}
	return n, nil
}

func parseNetwork(words []string) (net model.Network, err error) {
	var fifo bool
	flags := map[string]*bool{"fifo": &fifo, "unordered": &net.Unordered, "lossy": &net.Lossy, "duplicating": &net.Duplicating}
	for _, w := range words {
		flag := flags[strings.ToLower(w)]
		if flag == nil {
			return net, fmt.Errorf("%.40q is not one of fifo, unordered, lossy, duplicating", w)
		}
		*flag = true
	}
	if fifo && net.Unordered {
		err = errors.New("a network is fifo or unordered, not both")
	}
	return net, err
}

func parseOutcome(words []string) (Outcome, error) {
	switch {
	case len(words) == 1 && starts(words, "pass"):
		return Outcome{}, nil
	case len(words) == 1 && starts(words, "end"):
		return Outcome{Ends: true, Messages: -1}, nil
	case len(words) == 4 && starts(words, "end after") && (starts(words[3:], "messages") || starts(words[3:], "message")):
		n, err := number(words[2:3], 0, 1<<30)
		return Outcome{Ends: true, Messages: n}, err
	case len(words) > 1 && starts(words, "violated") && words[1] != "":
		return Outcome{Violated: strings.Join(words[1:], " ")}, nil
	}
	return Outcome{}, errors.New(`expect takes "violated PROPERTY", "pass", "end" or "end after N messages"`)
}

// ParseStep reads a step as [FormatStep] writes it.
func ParseStep(line string) (model.Step, error) {
	words, err := split(line)
	if err != nil {
		return model.Step{}, err
	}
	return parseStep(words)
}

var errStep = errors.New(`a step reads "1 does ACTION", "2 gets MESSAGE from 1", "2 gets a copy of MESSAGE from 1", ` +
	`"2 misses MESSAGE from 1", "1 crashes" or "1 recovers", and may go on ", picks X and Y"`)

var verbs = []struct {
	phrase string
	kind   model.Kind
}{
	{"does", model.Act}, {"gets a copy of", model.Duplicate}, {"gets", model.Deliver},
	{"misses", model.Lose}, {"crashes", model.Crash}, {"recovers", model.Recover},
}

func parseStep(words []string) (step model.Step, err error) {
	node := func() model.ID {
		if len(words) == 0 {
			err = errStep
			return 0
		}
		id, bad := number(words[:1], 1, model.MaxNodes)
		words, err = words[1:], errors.Join(err, bad)
		return model.ID(id)
	}
	// name takes one word whatever it is, and then any more before the keyword.
	name := func(keyword string) string {
		if len(words) == 0 {
			err = errStep
			return ""
		}
		n := 1
		for n < len(words) && !strings.EqualFold(words[n], keyword) {
			n++
		}
		taken := words[:n]
		words = words[n:]
		return strings.Join(taken, " ")
	}
	skip := func(phrase string) bool {
		found := starts(words, phrase)
		if found {
			words = words[strings.Count(phrase, " ")+1:]
		}
		return found
	}

	step.Node, step.Kind = node(), model.Start
	for _, verb := range verbs {
		if skip(verb.phrase) {
			step.Kind = verb.kind
			break
		}
	}
	switch step.Kind {
	case model.Start:
		return step, errStep
	case model.Act:
		step.Name = name("picks")
	case model.Deliver, model.Duplicate, model.Lose:
		step.Name = name("from")
		skip("from")
		step.From = node()
	default:
	}
	for more := skip("picks"); more; more = skip("and") {
		step.Choices = append(step.Choices, name("and"))
	}
	if len(words) > 0 {
		err = errStep
	}
	return step, err
}

// split cuts a line into words, at spaces and commas, except in "1,3". A word is
// a Go string in double quotes, or else runs on through any brackets that it
// opens. A # where a word would start begins a comment.
func split(line string) (words []string, err error) {
	for {
		line = strings.TrimLeftFunc(line, func(r rune) bool { return unicode.IsSpace(r) || r == ',' })
		if line == "" || line[0] == '#' {
			return words, nil
		}
		n, err := wordLength(line)
		if err != nil {
			return nil, err
		}
		w := line[:n]
		if w[0] == '"' {
			w, _ = strconv.Unquote(w) // wordLength has checked it
		}
		words, line = append(words, w), line[n:]
	}
}

func wordLength(line string) (int, error) {
	depth := 0
	for i := 0; i < len(line); {
		r, size := utf8.DecodeRuneInString(line[i:])
		switch {
		case r == '"':
			quoted, err := strconv.QuotedPrefix(line[i:])
			if err != nil {
				return 0, errors.New("a quoted word is not closed, or has a bad escape")
			}
			if size = len(quoted); i == 0 {
				return size, nil
			}
		case strings.ContainsRune("([{", r):
			depth++
		case strings.ContainsRune(")]}", r):
			depth = max(depth-1, 0)
		case depth == 0 && (unicode.IsSpace(r) || r == ',' && !startsWithDigit(line[i+1:])):
			return i, nil
		}
		i += size
	}
	if depth > 0 {
		return 0, errors.New("a bracket is not closed")
	}
	return len(line), nil
}

func startsWithDigit(s string) bool { return s != "" && '0' <= s[0] && s[0] <= '9' }
