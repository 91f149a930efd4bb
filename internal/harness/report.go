package harness

import (
	"errors"
	"fmt"
	"os"
	"regexp"
	"runtime/debug"
	"strings"
	"testing"

	"github.com/canvassmc/canvass/trace"
)

// Failure saves a counterexample, and returns the text to fail the test with.
func Failure(t testing.TB, run *trace.Run) string {
	run.Comment = run.Summary()
	path, err := run.SaveIn(dir(t))
	if err != nil {
		return describe(t, run, fmt.Sprintf("The trace could not be saved (%v):\n%s", err, run.Bytes()))
	}
	return describe(t, run, "The trace is saved, and will be replayed first from now on: "+path)
}

// describe tells a run, and then where its trace is, where its page is, and how to
// run the test again.
func describe(t testing.TB, run *trace.Run, where string) string {
	text := fmt.Sprintf("%s\n%s\n", run, where)
	if page, err := writePage(t, run); err == nil {
		text += "Open it in a browser: " + page + "\n"
	}
	return text + "Run it again:\n\t" + command(t)
}

// writePage writes a run's page where it outlasts the test, and returns the path.
func writePage(t testing.TB, run *trace.Run) (string, error) {
	folder := os.TempDir()
	if testFlag("artifacts") == "true" {
		folder = t.ArtifactDir() // without the flag, this is removed when the test ends
	}
	page, err := os.CreateTemp(folder, "canvass-*.html")
	if err != nil {
		return "", err
	}
	_, err = page.Write(run.HTML())
	return page.Name(), errors.Join(err, page.Close())
}

// command returns a shell command that runs just this test.
func command(t testing.TB) string {
	parts := strings.Split(t.Name(), "/")
	for i, part := range parts {
		parts[i] = "^" + regexp.QuoteMeta(part) + "$"
	}
	pkg := "."
	if info, ok := debug.ReadBuildInfo(); ok && strings.Contains(info.Path, "/") {
		pkg = strings.TrimSuffix(info.Path, ".test")
	}
	return fmt.Sprintf("go test %s -run %s", pkg, shellQuote(strings.Join(parts, "/")))
}

func shellQuote(s string) string { return "'" + strings.ReplaceAll(s, "'", `'\''`) + "'" }
