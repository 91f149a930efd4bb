// Package harness is what the three go test faces share: where counterexamples are
// kept, how they are replayed, and how a failure reads.
package harness

import (
	"context"
	"errors"
	"fmt"
	"hash/crc32"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"runtime/debug"
	"strings"
	"time"

	"github.com/canvassmc/canvass/explore"
	"github.com/canvassmc/canvass/model"
	"github.com/canvassmc/canvass/properties"
	"github.com/canvassmc/canvass/trace"
)

// T is the part of testing.TB that the faces use.
type T interface {
	Helper()
	Name() string
	Context() context.Context
	Logf(format string, args ...any)
	Fatalf(format string, args ...any)
}

const updateVariable = "CANVASS_UPDATE"

// Context ends a little before the test's deadline, which leaves time to report.
func Context(t T) (context.Context, context.CancelFunc) {
	if timed, ok := t.(interface{ Deadline() (time.Time, bool) }); ok {
		if deadline, ok := timed.Deadline(); ok {
			return context.WithDeadline(t.Context(), deadline.Add(-time.Until(deadline)/10))
		}
	}
	return context.WithCancel(t.Context())
}

var unsafeInPath = regexp.MustCompile(`[^\w=+-]`)

// dir returns the folder of a test's counterexamples.
func dir(t T) string {
	const longest = 100
	name := unsafeInPath.ReplaceAllString(t.Name(), "_")
	if name != t.Name() || len(name) > longest {
		name = fmt.Sprintf("%.*s-%08x", longest, name, crc32.ChecksumIEEE([]byte(t.Name())))
	}
	return filepath.Join("testdata", "canvass", name)
}

// Load reads the traces at or below a path.
func Load(path string) (traces []*trace.Trace, err error) {
	files, err := trace.Files(path)
	for i := 0; i < len(files) && err == nil; i++ {
		var t *trace.Trace
		t, err = trace.Load(files[i])
		traces = append(traces, t)
	}
	return traces, err
}

// Saved returns the counterexamples that the test has saved.
func Saved(t T) []*trace.Trace {
	t.Helper()
	traces, err := Load(dir(t))
	if err != nil && (len(traces) > 0 || !errors.Is(err, fs.ErrNotExist)) {
		t.Fatalf("%v", err)
	}
	return traces
}

// Replay runs a trace, after bringing its file up to date if the environment asks
// for that. An error says how to ask.
func Replay[N, M any](t T, sys model.System[N, M], tr *trace.Trace, props []properties.Property[N, M]) (*trace.Run, error) {
	t.Helper()
	if os.Getenv(updateVariable) == "1" {
		change, err := explore.Update(sys, tr, props...)
		if err == nil && change != "" {
			t.Logf("updated %s: %s", tr.Path, change)
			tr, err = trace.Load(tr.Path)
		}
		if err != nil {
			return nil, err
		}
	}
	run, err := explore.Replay(sys, tr, props...)
	if errors.Is(err, explore.ErrStale) || errors.Is(err, explore.ErrOutcome) {
		err = fmt.Errorf("%w\nIf the protocol was meant to change, bring the file up to date:\n\t%s=1 %s", err, updateVariable, command(t))
	}
	return run, err
}

// Guard fails the test if a saved counterexample still violates a property, or no
// longer applies. One that now runs clean has done its job.
func Guard[N, M any](t T, sys model.System[N, M], tr *trace.Trace, props []properties.Property[N, M]) {
	t.Helper()
	run, err := Replay(t, sys, tr, props)
	switch {
	case run != nil && run.Expect.Violated != "":
		t.Fatalf("%s", describe(t, run, "This is the saved trace "+tr.Path))
	case errors.Is(err, explore.ErrOutcome):
		t.Logf("%s no longer fails", tr.Path)
	case err != nil:
		t.Fatalf("%v", err)
	}
}

// Failure saves a counterexample, and returns the text to fail the test with.
func Failure(t T, run *trace.Run) string {
	run.Comment = run.Summary()
	path, err := run.SaveIn(dir(t))
	if err != nil {
		return describe(t, run, fmt.Sprintf("The trace could not be saved (%v):\n%s", err, run.Bytes()))
	}
	return describe(t, run, "The trace is saved, and will be replayed first from now on: "+path)
}

func describe(t T, run *trace.Run, where string) string {
	text := fmt.Sprintf("%s\n%s\n", run, where)
	if page, err := os.CreateTemp("", "canvass-*.html"); err == nil {
		if _, err := page.Write(run.HTML()); errors.Join(err, page.Close()) == nil {
			text += "Open it in a browser: " + page.Name() + "\n"
		}
	}
	return text + "Run it again:\n\t" + command(t)
}

// command returns a shell command that runs just this test.
func command(t T) string {
	parts := strings.Split(t.Name(), "/")
	for i, part := range parts {
		parts[i] = "^" + regexp.QuoteMeta(part) + "$"
	}
	pkg := "."
	if info, ok := debug.ReadBuildInfo(); ok && strings.Contains(info.Path, "/") {
		pkg = strings.TrimSuffix(info.Path, ".test")
	}
	return fmt.Sprintf("go test %s -run '%s'", pkg, strings.ReplaceAll(strings.Join(parts, "/"), "'", `'\''`))
}
