package cli

import (
	"bufio"
	"errors"
	"fmt"
	"os"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
	"golang.org/x/term"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/canvassmc/canvass/explore"
	"github.com/canvassmc/canvass/model"
	"github.com/canvassmc/canvass/trace"
)

const stepHelp = `  NUMBER        take that step from the list
  1 does wake   take a step by name, as a trace file has it
  undo [K]      take back the last step, or K of them
  list          list the steps that are enabled
  nodes         show the nodes and the messages in flight
  properties    judge the properties on the run so far
  trace         show the run so far
  search        check every way in which the run can go on
  follow        take the steps of the counterexample that search found
  save FILE     write the run as a trace
  quit          leave`

func (a *app) stepCommand() *cobra.Command {
	var from string
	var cmd *cobra.Command
	cmd = a.modelCommand("step", "Choose each step yourself", "-n 3", func(m instance) error {
		s := &session{app: a, m: m}
		if s.names, _ = m.names(); from == "" {
			return s.run(nil)
		}
		others := len(cmd.Flags().Args())
		cmd.Flags().Visit(func(*pflag.Flag) { others++ })
		if others > 1 {
			return errors.New("--from takes the system from the trace, so it goes with no protocol and no other flag")
		}
		t, m, names, err := a.load(from)
		if err != nil {
			return err
		}
		s.m, s.names = m, names
		if _, err := m.replay(t, names); err != nil && !errors.Is(err, explore.ErrOutcome) {
			return err
		}
		return s.run(t.Steps)
	})
	cmd.Long += "\n\nIt reads commands from the terminal or from a pipe:\n\n" + stepHelp
	cmd.Flags().StringVar(&from, "from", "", "start at the end of the trace in `FILE`")
	return cmd
}

// A session is a run that the user builds.
type session struct {
	*app
	m       instance
	names   []string
	now     *trace.Run
	enabled []model.Step
	found   *trace.Run // by the last search
}

func (s *session) run(steps []model.Step) error {
	header := s.m.header()
	s.say("%s (type help for the commands)", header.System())
	if err := s.moveTo(steps); err != nil {
		return err
	}
	terminal := term.IsTerminal(int(os.Stdin.Fd()))
	input := bufio.NewScanner(transform.NewReader(os.Stdin, unicode.BOMOverride(transform.Nop)))
	input.Buffer(nil, trace.MaxSize)
	for number := 1; ; number++ {
		if terminal {
			_, _ = fmt.Fprint(s.out, "> ")
		}
		if !input.Scan() {
			return input.Err()
		}
		switch err := s.do(strings.TrimSpace(input.Text())); {
		case errors.Is(err, exit(0)):
			return nil
		case err != nil && terminal:
			s.warn("%v", err)
		case err != nil:
			// The lines after it were written for a run that did not happen.
			return fmt.Errorf("line %d: %w", number, err)
		}
	}
}

func (s *session) do(line string) error {
	if line == "" || line[0] == '#' {
		return nil
	}
	command := strings.Fields(line)[0]
	argument := strings.TrimSpace(line[len(command):])
	if n, err := strconv.Atoi(command); err == nil {
		return s.take(n, line, argument == "")
	}
	switch strings.ToLower(command) {
	case "undo":
		return s.undo(argument)
	case "list":
		s.list()
	case "nodes":
		s.nodes()
	case "properties":
		return s.judge(true)
	case "trace":
		s.say("%s", s.now)
	case "search":
		return s.search()
	case "follow":
		if s.found == nil {
			return errors.New("no search has found a counterexample")
		}
		return s.moveTo(s.found.Steps)
	case "save":
		return s.saveAs(argument)
	case "help":
		s.say("%s", stepHelp)
	case "quit", "exit":
		return exit(0)
	default:
		return fmt.Errorf("unknown command %q: the commands are\n%s", command, stepHelp)
	}
	return nil
}

// play replays steps, whatever their outcome.
func (s *session) play(steps []model.Step, names []string) (*trace.Run, error) {
	run, err := s.m.replay(&trace.Trace{Steps: steps}, names)
	if errors.Is(err, explore.ErrOutcome) {
		err = nil
	}
	return run, err
}

func (s *session) moveTo(steps []model.Step) error {
	run, err := s.play(steps, nil)
	if err != nil {
		return err
	}
	if s.enabled, err = s.m.enabled(run.Steps); err != nil {
		return err
	}
	if s.now = run; len(run.Steps) > 0 {
		last := len(run.Steps) - 1
		s.say("step %d: node %s  %s", last+1, run.Steps[last], run.Effects(run.Frames[last]))
	}
	if run.Stack != "" {
		s.say("%s", run.Reason)
	} else if err := s.judge(false); err != nil {
		return err
	}
	s.list()
	return nil
}

func (s *session) take(n int, line string, byNumber bool) error {
	if !byNumber {
		step, err := trace.ParseStep(line)
		if err != nil {
			return err
		}
		return s.moveTo(append(slices.Clone(s.now.Steps), step))
	}
	if n < 1 || n > len(s.enabled) {
		return fmt.Errorf("there is no step %d: %d are enabled", n, len(s.enabled))
	}
	return s.moveTo(append(slices.Clone(s.now.Steps), s.enabled[n-1]))
}

func (s *session) undo(argument string) error {
	n, err := 1, error(nil)
	if argument != "" {
		n, err = strconv.Atoi(argument)
	}
	if err != nil || n < 1 || n > len(s.now.Steps) {
		return fmt.Errorf("there are %d steps to undo", len(s.now.Steps))
	}
	return s.moveTo(s.now.Steps[:len(s.now.Steps)-n])
}

func (s *session) list() {
	if s.now.Expect.Ends {
		s.say("%s", s.now.Headline())
	}
	for i, step := range s.enabled {
		s.say("%4d) %s", i+1, trace.FormatStep(step))
	}
}

func (s *session) nodes() {
	for id := 1; id <= s.now.Nodes; id++ {
		fields, down := slices.Clone(s.now.Starts[id-1].Changes), ""
		for i, f := range s.now.Frames {
			if int(s.now.Steps[i].Node) != id {
				continue
			}
			if down = ""; f.Down {
				down = " (down)"
			}
			for _, c := range f.Changes {
				if at := slices.IndexFunc(fields, func(old trace.Change) bool { return old.Field == c.Field }); at >= 0 {
					fields[at] = c
				} else {
					fields = append(fields, c)
				}
			}
		}
		var words []string
		for _, f := range fields {
			words = append(words, f.Field+" "+f.To)
		}
		s.say("node %d%s: %s", id, down, strings.Join(words, ", "))
	}
	s.say("in flight: %s", s.now.InFlight())
}

// judge shows the properties that the run has violated, and the rest if all is set.
func (s *session) judge(all bool) error {
	for _, name := range s.names {
		run, err := s.play(s.now.Steps, []string{name})
		if err != nil {
			return err
		}
		if run.Expect.Violated == name {
			s.say("%s", run.Summary())
		} else if all {
			s.say("%s is not violated so far", model.Printable(name))
		}
	}
	return nil
}

func (s *session) search() error {
	ctx, stop := interruptible()
	defer stop()
	meter := s.newMeter()
	r, err := s.m.check(ctx, explore.Options{From: s.now.Steps, Progress: meter.report}, s.names)
	if meter.clear(); err != nil {
		return err
	}
	s.found = r.Counterexample
	s.printOutcome(fmt.Sprintf("from step %d on:", len(s.now.Steps)), r)
	s.printFindings(r.Findings)
	s.say("%s", s.summary(r, meter.seconds()))
	return nil
}

func (s *session) saveAs(path string) error {
	if path == "" {
		return errors.New("save needs the name of a file")
	}
	run, err := s.play(s.now.Steps, s.names)
	if err != nil {
		return err
	}
	if s.found != nil && slices.EqualFunc(s.found.Steps, s.now.Steps, func(a, b model.Step) bool { return a.String() == b.String() }) {
		run = s.found // with its loop
	}
	kept := run.Trace
	kept.Comment = run.Summary()
	if err := kept.Save(path); err != nil {
		return err
	}
	s.say("wrote %s", path)
	return nil
}
