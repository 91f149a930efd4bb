package main

import (
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/canvassmc/canvass/examples/abd"
	"github.com/canvassmc/canvass/explore"
	"github.com/canvassmc/canvass/model"
	"github.com/canvassmc/canvass/trace"
)

func TestTheClusterIsLinearizableThoughAServerIsKilled(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "run")
	if out, err := exec.CommandContext(t.Context(), "go", "run", ".", dir).CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, out)
	}
	saved, err := trace.Load(filepath.Join(dir, "run.trace"))
	if err != nil {
		t.Fatal(err)
	}
	run, err := explore.Replay(system(), saved, abd.Linearizable)
	if err != nil {
		t.Fatal(err)
	}
	if returns := strings.Count(run.String(), "records return"); returns != clients*operations {
		t.Errorf("%d operations return", returns)
	}
	recovery := slices.IndexFunc(run.Steps, func(s model.Step) bool { return s.Kind == model.Recover })
	if recovery < 0 || !slices.ContainsFunc(run.Steps[recovery:], func(s model.Step) bool { return s.From == 1 }) {
		t.Errorf("no client hears from server 1 after its recovery:\n%s", run)
	}
}
