package sim_test

import (
	"errors"
	"fmt"
	"testing"

	"github.com/canvassmc/canvass/internal/sim"
	"github.com/canvassmc/canvass/internal/toy"
	"github.com/canvassmc/canvass/model"
	"github.com/canvassmc/canvass/trace"
)

func steps(t *testing.T, lines ...string) (all []model.Step) {
	for _, line := range lines {
		step, err := trace.ParseStep(line)
		if err != nil {
			t.Fatal(err)
		}
		all = append(all, step)
	}
	return all
}

func TestEnabledFollowsTheRun(t *testing.T) {
	r := sim.NewRunner(toy.Erase(t, toy.Relay(3)))
	if err := r.Play(steps(t, "3 does start, picks 2", "2 does start, picks 1", "1 gets 2 from 3"), 0); err != nil {
		t.Fatal(err)
	}
	got, err := r.Enabled()
	want := "[1 does start, picks 1 1 does start, picks 2 2 gets 1 from 1 3 gets 1 from 2]"
	if fmt.Sprint(got) != want || err != nil {
		t.Errorf("enabled are %v, %v, want %s", got, err, want)
	}
}

func TestStepsThatDoNotFit(t *testing.T) {
	for line, want := range map[string]error{
		"1 gets 1 from 2":       sim.ErrDisabled,
		"9 does start":          sim.ErrDisabled,
		"1 does start, picks 3": sim.ErrChoices,
		"1 does start":          sim.ErrChoices,
	} {
		if err := sim.NewRunner(toy.Erase(t, toy.Relay(2))).Play(steps(t, line), 0); !errors.Is(err, want) {
			t.Errorf("%s: %v, want %v", line, err, want)
		}
	}
	if err := sim.NewRunner(toy.Erase(t, toy.Relay(2))).Play(steps(t, "1 does start, picks 1"), 1); !errors.Is(err, sim.ErrOpenLoop) {
		t.Errorf("a loop that does not close gives %v", err)
	}
}

func TestRecordStopsAtAViolation(t *testing.T) {
	machine, claims := toy.Erase(t, toy.Relay(2), toy.HearsAtMost(0))
	run, err := sim.Record(machine, claims, steps(t, "2 does start, picks 2", "1 gets 2 from 2", "2 gets 1 from 1"), 0)
	if err != nil {
		t.Fatal(err)
	}
	if got, want := run.Summary()+"; "+run.InFlight(), "quiet is violated after 2 steps: node 1 has heard too much; 1 from 1 to 2"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}
