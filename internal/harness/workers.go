package harness

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/canvassmc/canvass/trace"
)

// Under go test -fuzz, inputs run in worker processes. Several of those may meet one
// bug, and each meets it again and again while it minimises its input. So workers save
// nothing. Each leaves its latest counterexample in a folder that this variable
// names, and the coordinating process saves the smallest.
const handoverVariable = "CANVASS_FUZZ_HANDOVER"

// IsFuzzWorker reports whether this process is a worker of go test -fuzz.
func IsFuzzWorker() bool { return testFlag("fuzzworker") == "true" }

// AwaitWorkers makes the folder for the workers that f.Fuzz may start. Call the
// function that it returns after f.Fuzz, to report what they handed over.
func (f Family[C, N, M]) AwaitWorkers(t testing.TB) (collect func()) {
	folder := t.TempDir()
	t.Setenv(handoverVariable, folder)
	return func() {
		t.Helper()
		found, err := loadAny(folder)
		if err != nil {
			t.Fatal(err)
		}
		if len(found) > 0 {
			t.Error(f.report(t, slices.MinFunc(found, bySize)))
		}
	}
}

func bySize(a, b *trace.Trace) int {
	return cmp.Or(cmp.Compare(a.Nodes, b.Nodes), cmp.Compare(len(a.Steps), len(b.Steps)))
}

// report shrinks and saves a worker's counterexample, and returns its story.
func (f Family[C, N, M]) report(t testing.TB, found *trace.Trace) string {
	sys, props, err := f.systemOf(found)
	if err != nil {
		return fmt.Sprintf("%s\n%v", found.Bytes(), err)
	}
	run, err := shrink(t, sys, props, found)
	if err != nil {
		return fmt.Sprintf("%s\n%v", found.Bytes(), err)
	}
	return Failure(t, run)
}

// HandOver leaves a worker's failed case for the coordinator, and reports whether it
// could. It cannot if there is no trace that [Cases.Report] would save.
func (c *Cases[C, N, M]) HandOver() bool {
	folder := os.Getenv(handoverVariable)
	if !IsFuzzWorker() || folder == "" || c.failed.run == nil {
		return false
	}
	found := c.failed.run.Trace
	found.Config = encode(c.failed.config)
	if found.Config == "" {
		return false
	}
	err := found.Save(filepath.Join(folder, fmt.Sprintf("%d.trace", os.Getpid())))
	return err == nil
}
