package explore_test

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/canvassmc/canvass/explore"
	"github.com/canvassmc/canvass/model"
	"github.com/canvassmc/canvass/properties"
	"github.com/canvassmc/canvass/trace"
)

// awkward are failures whose traces are hard to write down.
func awkward() map[string]struct {
	sys   toySystem
	steps int
} {
	flagAt := func(sys toySystem, n int) toySystem {
		receive := sys.Receive
		sys.Receive = func(c *toyContext, node *toy, from model.ID, m string) {
			receive(c, node, from, m)
			node.Flag = node.N == n
		}
		return sys
	}
	long := flagAt(counting(1), 1)
	long.Init = sending(strings.Repeat("a \"long\" (message\n", 4000))
	return map[string]struct {
		sys   toySystem
		steps int
	}{
		"late":  {flagAt(counting(30_000), 25_001), 50_001},
		"long":  {long, 1},
		"early": {toySystem{Nodes: 2, Init: func(_ *toyContext, n *toy) { n.Flag = true }}, 0},
	}
}

func TestATraceLoadsInANewProcess(t *testing.T) {
	skipIfShort(t)
	const variable = "CANVASS_TEST_TRACES"
	bad := never("bad", flagged(2))
	dir := os.Getenv(variable)
	if dir != "" {
		for name, c := range awkward() {
			run := must(explore.Replay(c.sys, must(trace.Load(filepath.Join(dir, name))), bad))
			fmt.Println(name, run.Expect, len(run.Steps))
		}
		return
	}
	dir = t.TempDir()
	for name, c := range awkward() {
		r := must(explore.Fuzz(t.Context(), c.sys, explore.Mix, explore.FuzzOptions{Runs: 1, MaxSteps: 60_000}, bad))
		must(0, r.Counterexample.Save(filepath.Join(dir, name)))
	}
	cmd := exec.CommandContext(t.Context(), os.Args[0], "-test.run=^"+t.Name()+"$")
	cmd.Env = append(os.Environ(), variable+"="+dir)
	out, err := cmd.CombinedOutput()
	for name, c := range awkward() {
		if want := fmt.Sprintln(name, "violated bad", c.steps); err != nil || !strings.Contains(string(out), want) {
			t.Errorf("the new process said %.500q (%v), want %q", out, err, want)
		}
	}
}

func TestAStaleTraceIsNeverASilentPass(t *testing.T) {
	system := func(messages ...string) toySystem {
		return toySystem{Nodes: 2, Network: unordered, Init: sending(messages...),
			Receive: func(_ *toyContext, n *toy, _ model.ID, m string) {
				n.Flag = n.N == 1 && m[0] == 'f'
				n.N += len(m) / 3
			}}
	}
	bad := never("bad", flagged(2))
	path := filepath.Join(t.TempDir(), "bug.trace")
	run := must(explore.Check(t.Context(), system("arm", "fire"), explore.Options{}, bad)).Counterexample
	run.Comment = "A note to keep."
	must(0, run.Save(path))
	saved := must(trace.Load(path))

	if again, err := explore.Replay(system("a", "arm", "fire"), saved, bad); err != nil || again.Expect.Violated != "bad" {
		t.Errorf("with an unrelated message: %v", err)
	}
	_, err := explore.Replay(system("arm", "flash"), saved, bad)
	if text := fmt.Sprint(err); !errors.Is(err, explore.ErrStale) || !strings.Contains(text, path+":9") ||
		!strings.Contains(text, "at step 2") || !strings.Contains(text, "enabled there:\n\t2 gets flash from 1") {
		t.Errorf("with a renamed message: %v", err)
	}
	if _, err := explore.Replay(system("arm", "fire"), saved, never("other", flagged(2))); !errors.Is(err, explore.ErrStale) {
		t.Errorf("with a renamed property: %v", err)
	}
	if _, err := explore.Replay(system("arm", "fire"), saved, never("bad", flagged(1))); !errors.Is(err, explore.ErrOutcome) {
		t.Errorf("with the bug fixed: %v", err)
	}
	for data := run.Bytes(); len(data) > 1; {
		data = data[:len(data)-2]
		if _, err := trace.Parse(path, data); !strings.HasPrefix(fmt.Sprint(err), path) {
			t.Errorf("cut to %q: %v", data, err)
		}
	}

	must(explore.Update(system("arm", "flash"), saved, bad))
	must(explore.Replay(system("arm", "flash"), must(trace.Load(path)), bad))
	want := "canvass trace 1\n# A note to keep.\n\nnodes 2\nnetwork unordered\nexpect pass # was: expect violated bad\n\n" +
		"2 gets arm from 1\n# no longer applies: 2 gets fire from 1\nend\n"
	if got := string(must(os.ReadFile(path))); got != want {
		t.Errorf("updated to %q, want %q", got, want)
	}
}

func TestALoopInATraceMustCloseAndBeFair(t *testing.T) {
	flip := func(_ *toyContext, n *toy) { n.N ^= 1 }
	sys := toySystem{Nodes: 1, Actions: []toyAction{{Name: "U", Do: flip}, {Name: "F", Do: flip, Fair: true}}}
	for loop, want := range map[string]error{"1 does U\n1 does F": nil, "1 does U\n1 does U": explore.ErrOutcome, "1 does F": explore.ErrStale} {
		tr := must(trace.Parse("loop", []byte("canvass trace 1\nnodes 1\nexpect violated done\nloop\n"+loop+"\nend")))
		if _, err := explore.Replay(sys, tr, properties.Eventually("done", flagged(1))); !errors.Is(err, want) {
			t.Errorf("%q: %v, want %v", loop, err, want)
		}
	}
}

type mumble int

func (mumble) String() string { return "hm" }

func TestWhatPrintsAlikeIsToldApart(t *testing.T) {
	sys := model.System[toy, mumble]{Nodes: 1, Network: unordered,
		Init: func(c *model.Context[mumble], _ *toy) { c.Send(1, 1); c.Send(1, 2) },
		Receive: func(c *model.Context[mumble], n *toy, _ model.ID, m mumble) {
			n.N++
			n.Flag = model.Pick(c, []mumble{1, 2, 3}) == 3 && m == 2
		}}
	bad := never("bad", func(s model.State[toy, mumble]) bool { return s.Node(1).Flag })
	run := must(explore.Check(t.Context(), sys, explore.Options{}, bad)).Counterexample
	if got := run.Steps[0].String(); got != "1 gets hm~2 from 1, picks hm~3" {
		t.Errorf("the step is %q", got)
	}
}
