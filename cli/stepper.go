package cli

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/canvassmc/canvass/explore"
	"github.com/canvassmc/canvass/internal/value"
	"github.com/canvassmc/canvass/model"
	"github.com/canvassmc/canvass/trace"
)

// A stepper is a run that the user builds.
type stepper struct {
	*app
	m       instance
	names   []string
	now     *trace.Run
	enabled []model.Step
	found   *trace.Run // by the last search
}

// play replays steps, whatever their outcome.
func (s *stepper) play(steps []model.Step, names []string) (*trace.Run, error) {
	return s.replay(&trace.Trace{Steps: steps}, names)
}

func (s *stepper) replay(t *trace.Trace, names []string) (*trace.Run, error) {
	run, err := s.m.replay(t, names)
	if errors.Is(err, explore.ErrOutcome) {
		err = nil
	}
	return run, err
}

func (s *stepper) moveTo(steps []model.Step) error {
	run, err := s.play(steps, nil)
	if err != nil {
		return err
	}
	enabled, err := s.m.enabled(run.Steps)
	if err != nil {
		return err
	}
	s.now = run
	s.enabled = enabled
	if len(run.Steps) > 0 {
		last := len(run.Steps) - 1
		s.say("step %d: %s  %s", last+1, run.Steps[last].Phrase(), run.Effects(run.Frames[last]))
	}
	if run.Stack != "" {
		s.say("%s", run.Reason)
	} else if err := s.judge(false); err != nil {
		return err
	}
	s.list()
	return nil
}

func (s *stepper) take(line string) error {
	step, err := readStep(line, s.enabled)
	if err != nil {
		return err
	}
	return s.moveTo(append(slices.Clone(s.now.Steps), step))
}

func (s *stepper) undo(argument string) error {
	n, err := strconv.Atoi(cmp.Or(argument, "1"))
	if err != nil || n < 1 || n > len(s.now.Steps) {
		return fmt.Errorf("there are %d steps to undo", len(s.now.Steps))
	}
	return s.moveTo(s.now.Steps[:len(s.now.Steps)-n])
}

func (s *stepper) list() {
	if s.now.Expect.Ends {
		s.say("%s", s.now.Headline())
	}
	for i, step := range s.enabled {
		s.say("%4d) %s", i+1, trace.FormatStep(step))
	}
}

func (s *stepper) nodes() {
	for id := 1; id <= s.now.Nodes; id++ {
		fields, down := nodeAfter(s.now, model.ID(id))
		var words []string
		for _, f := range fields {
			words = append(words, f.Field+" "+f.To)
		}
		note := ""
		if down {
			note = " (down)"
		}
		s.say("node %d%s: %s", id, note, strings.Join(words, ", "))
	}
	s.say("in flight: %s", s.now.InFlight())
}

// nodeAfter returns the last change to each field of a node, and whether the run
// leaves the node down.
func nodeAfter(run *trace.Run, id model.ID) (fields []trace.Change, down bool) {
	if int(id) > len(run.Starts) {
		return nil, false // an Init has panicked
	}
	fields = slices.Clone(run.Starts[id-1].Changes)
	for i, frame := range run.Frames {
		if run.Steps[i].Node != id {
			continue
		}
		down = frame.Down
		for _, change := range frame.Changes {
			at := slices.IndexFunc(fields, func(old trace.Change) bool { return old.Field == change.Field })
			if at >= 0 {
				fields[at] = change
			} else {
				fields = append(fields, change)
			}
		}
	}
	return fields, down
}

// judge shows the properties that the run has violated, and the rest if all is set.
func (s *stepper) judge(all bool) error {
	for _, name := range s.names {
		run, err := s.play(s.now.Steps, []string{name})
		if err != nil {
			return err
		}
		if run.Expect.Violated == name {
			s.say("%s", run.Summary())
		} else if all {
			s.say("%s is not violated so far", value.Printable(name))
		}
	}
	return nil
}

func (s *stepper) search() error {
	w := s.newWatch(0)
	defer w.stop()
	r, err := w.check(s.m, explore.Options{From: s.now.Steps}, s.names)
	if err != nil {
		return err
	}
	s.found = r.Counterexample
	s.printOutcome(fmt.Sprintf("from step %d on:", len(s.now.Steps)), r)
	s.printFindings(r.Findings)
	s.say("%s", s.summary(r, w.seconds()))
	return nil
}

func (s *stepper) saveAs(path string) error {
	if path == "" {
		return errors.New("save needs the name of a file")
	}
	run, err := s.play(s.now.Steps, s.names)
	if err != nil {
		return err
	}
	same := func(a, b model.Step) bool { return a.String() == b.String() }
	if s.found != nil && slices.EqualFunc(s.found.Steps, s.now.Steps, same) {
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
