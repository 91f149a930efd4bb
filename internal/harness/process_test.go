package harness_test

import (
	"os"
	"os/exec"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/canvassmc/canvass/explore/exploretest"
	"github.com/canvassmc/canvass/explore/rapidtest"
	"github.com/canvassmc/canvass/internal/spy"
	"github.com/canvassmc/canvass/trace"
)

// Some failures need a real test and go test's own flags. They are staged in a child
// process, whose role this variable names.
const roleVariable = "CANVASS_TEST_ROLE"

// child runs this test binary, which must fail, and returns its output.
func child(t *testing.T, role string, flags ...string) string {
	t.Helper()
	self, err := os.Executable()
	if err != nil {
		t.Fatal(err)
	}
	cmd := exec.CommandContext(t.Context(), self, flags...)
	cmd.Env = append(os.Environ(), roleVariable+"="+role)
	out, err := cmd.CombinedOutput()
	if err == nil {
		t.Errorf("the child passed:\n%s", out)
	}
	return string(out)
}

func wantOnce(t *testing.T, out, words string) {
	t.Helper()
	if got := strings.Count(out, words); got != 1 {
		t.Errorf("%q comes %d times, want once, in:\n%s", words, got, out)
	}
}

func TestChild(t *testing.T) {
	switch os.Getenv(roleVariable) {
	case "corpus":
		exploretest.Corpus(t, "testdata", func(*trace.Trace) (system, claims) { return faulty(config{1}) })
	case "faulty":
		withCheck(t, faulty)
	default:
		t.Skip("it runs only in a child process")
	}
}

func FuzzChild(f *testing.F) {
	switch os.Getenv(roleVariable) {
	case "faulty":
		rapidtest.Fuzz(f, rapidConfigs, faulty)
	case "panic":
		// A draw of this needs more bytes than a seed has.
		greedy := rapid.Map(rapid.SliceOfN(rapidConfigs, 200, 200), func(all []config) config { return all[0] })
		rapidtest.Fuzz(f, greedy, func(config) (system, claims) { panic("no system") })
	case "no case":
		rapidtest.Fuzz(f, rapidConfigs.Filter(func(config) bool { return false }), sound)
	default:
		f.Skip("it runs only in a child process")
	}
}

func TestFuzzSeedsCannotPassUntested(t *testing.T) {
	spy.Sandbox(t)
	wantOnce(t, child(t, "panic", "-test.run=^FuzzChild$"), "panic: no system")
	wantOnce(t, child(t, "no case", "-test.run=^FuzzChild$"), "incomplete: no case was run")
}

func TestFuzzReportsOneFailure(t *testing.T) {
	for name, flags := range map[string][]string{
		"seeds":   {"-test.run=^FuzzChild$"},
		"workers": {"-test.run=^$", "-test.fuzz=^FuzzChild$", "-test.fuzzcachedir=cache", "-test.parallel=3"},
	} {
		t.Run(name, func(t *testing.T) {
			spy.Sandbox(t)
			wantOnce(t, child(t, "faulty", flags...), "The trace is saved")
			only(t, "testdata/canvass/FuzzChild/*")
			only(t, "*.html")
			wantOnce(t, child(t, "faulty", flags...), "This is the saved trace")
		})
	}
}

func TestPagesAreArtifacts(t *testing.T) {
	spy.Sandbox(t)
	out := child(t, "faulty", "-test.run=^TestChild$", "-test.artifacts", "-test.outputdir=.")
	_, rest, _ := strings.Cut(out, "Open it in a browser: ")
	page, _, _ := strings.Cut(rest, "\n")
	if _, err := os.Stat(page); err != nil || !strings.Contains(page, "_artifacts") {
		t.Errorf("the page is %q (%v)", page, err)
	}
}
