package explore_test

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/canvassmc/canvass/explore"
	"github.com/canvassmc/canvass/model"
	"github.com/canvassmc/canvass/properties"
	"github.com/canvassmc/canvass/trace"
)

// panel is one node with the named actions, which are always enabled.
func panel(names ...string) toySystem {
	does := map[string]func(*toyContext, *toy){
		"tick":  func(_ *toyContext, n *toy) { n.N++ },
		"tock":  func(_ *toyContext, n *toy) { n.N++ },
		"flip":  func(_ *toyContext, n *toy) { n.N ^= 1 },
		"fail":  func(_ *toyContext, n *toy) { n.Flag = true },
		"panic": func(*toyContext, *toy) { panic("no") },
	}
	sys := toySystem{Nodes: 1}
	for _, name := range names {
		sys.Actions = append(sys.Actions, toyAction{Name: name, Do: does[name], Fair: true})
	}
	return sys
}

// panelTrace writes a trace of a panel, and returns a function that loads it.
func panelTrace(t *testing.T, expect string, lines ...string) (load func() *trace.Trace) {
	path := filepath.Join(t.TempDir(), "panel.trace")
	text := fmt.Sprintf("canvass trace 1\nnodes 1\nexpect %s\n%s\nend\n", expect, strings.Join(lines, "\n"))
	must(0, os.WriteFile(path, []byte(text), 0o600))
	return func() *trace.Trace { return must(trace.Load(path)) }
}

func wantBugBack(t *testing.T, sys toySystem, tr *trace.Trace, p properties.Property[toy, string]) {
	t.Helper()
	run, err := explore.Replay(sys, tr, p)
	if !errors.Is(err, explore.ErrOutcome) || !strings.Contains(err.Error(), "the bug is back") || run.Expect.Violated == "" {
		t.Fatalf("the replay of\n%s\ngives %v", tr.Bytes(), err)
	}
	_, err = explore.Update(sys, tr, p)
	if now := must(os.ReadFile(tr.Path)); !errors.Is(err, explore.ErrBugIsBack) || string(now) != string(tr.Bytes()) {
		t.Errorf("the update gives %v, and leaves\n%s", err, now)
	}
}

func TestUpdatesKeepTheGuard(t *testing.T) {
	bad := never("bad", flagged(1))
	load := panelTrace(t, "violated bad", "1 does tick", "1 does tock", "1 does fail")
	for _, fixed := range []toySystem{panel("tick", "tock"), panel("tick", "tock"), panel("tock")} {
		must(explore.Update(fixed, load(), bad))
		must(explore.Replay(fixed, load(), bad))
		wantBugBack(t, panel("tick", "tock", "fail"), load(), bad)
		// Here a live step is stale as well.
		wantBugBack(t, panel("fail"), load(), bad)
	}
	renamed := never("worse", flagged(1))
	must(explore.Replay(panel("tock"), load(), renamed))
	wantBugBack(t, panel("tock", "fail"), load(), renamed)
}

func TestAStruckLoopGuards(t *testing.T) {
	done := properties.Eventually("done", flagged(1))
	load := panelTrace(t, "violated done", "loop", "1 does flip", "1 does flip")
	must(explore.Update(panel("fail"), load(), done))
	must(explore.Replay(panel("fail"), load(), done))
	wantBugBack(t, panel("flip"), load(), done)
}

func TestAFixedPanicGuards(t *testing.T) {
	bad := never("bad", flagged(1))
	load := panelTrace(t, "violated panic", "1 does panic")
	must(explore.Update(panel("tick"), load(), bad))
	wantBugBack(t, panel("panic"), load(), bad)
}

func TestUpdateOfABuiltTrace(t *testing.T) {
	built := &trace.Trace{Nodes: 1, Steps: []model.Step{{Kind: model.Act, Node: 1, Name: "tock"}}}
	if _, err := explore.Update(panel("tick"), built); !strings.Contains(fmt.Sprint(err), "no Path") {
		t.Errorf("with no path: %v", err)
	}
	built.Path = filepath.Join(t.TempDir(), "built.trace")
	must(explore.Update(panel("tick"), built))
	if text := string(must(os.ReadFile(built.Path))); !strings.Contains(text, "# no longer applies: 1 does tock\n") {
		t.Errorf("it is updated to\n%s", text)
	}
}

func TestStepsAfterAViolationAreReplayed(t *testing.T) {
	bad := never("bad", flagged(1))
	sys := panel("tick", "flip", "fail")
	for whole, rest := range map[string]string{
		"3 steps":                   "1 does tick",
		"2 steps, then a loop of 2": "loop\n1 does flip\n1 does flip",
	} {
		tr := panelTrace(t, "violated bad", "1 does tick", "1 does fail", rest)()
		run := must(explore.Replay(sys, tr, bad))
		if len(run.Steps) != len(tr.Steps) || run.Headline() != "bad is violated after 2 steps (the run has "+whole+")" {
			t.Errorf("the run is\n%s", run)
		}
		if short := must(explore.Shrink(t.Context(), sys, tr, bad)); len(short.Steps) != 1 {
			t.Errorf("it shrinks to\n%s", short)
		}
	}
}

func TestStepsAfterAViolationMustApply(t *testing.T) {
	bad := never("bad", flagged(1))
	sys := panel("tick", "fail", "panic")
	for _, c := range []struct {
		expect, steps string
		want          error
		words         string
	}{
		{"violated bad", "1 does fail\n1 does tock", explore.ErrStale, `:5: the trace no longer applies: at step 2, "1 does tock"`},
		{"violated bad", "1 does fail\nloop\n1 does tick", explore.ErrStale, "the loop does not come back"},
		{"violated bad", "1 does fail\n1 does panic\n1 does tick", explore.ErrStale, "no step can follow a panic"},
		{"violated panic", "1 does panic\n1 does tick", explore.ErrStale, "no step can follow a panic"},
		{"pass", "1 does panic\n1 does tick", explore.ErrOutcome, `gives "violated panic"`},
	} {
		load := panelTrace(t, c.expect, c.steps)
		if _, err := explore.Replay(sys, load(), bad); !errors.Is(err, c.want) || !strings.Contains(err.Error(), c.words) {
			t.Errorf("%q: %v, want %q", c.steps, err, c.words)
		}
		must(explore.Update(sys, load(), bad))
		if run, err := explore.Replay(sys, load(), bad); err != nil || run.Expect.Violated == "" {
			t.Errorf("%q, once updated: %v", c.steps, err)
		}
	}
}
