package explore_test

import (
	"errors"
	"flag"
	"os"
	"runtime/debug"
	"testing"
)

var long = flag.Bool("long", false, "also run the searches that take many seconds")

func TestMain(m *testing.M) {
	// These are defaults, which the command line overrides.
	must(0, errors.Join(flag.Set("rapid.seed", "1"), flag.Set("rapid.checks", "30"), flag.Set("rapid.nofailfile", "true")))
	flag.Parse()
	debug.SetGCPercent(400) // thousands of tiny searches spend a third of their time collecting
	if checks := flag.Lookup("rapid.checks").Value; *long && checks.String() == "30" {
		must(0, checks.Set("240"))
	}
	os.Exit(m.Run())
}

func skipIfShort(t *testing.T) {
	if testing.Short() {
		t.Skip("it is slow")
	}
}

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}
