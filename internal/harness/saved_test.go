package harness_test

import (
	"os"
	"testing"

	"github.com/canvassmc/canvass/explore/exploretest"
	"github.com/canvassmc/canvass/internal/spy"
	"github.com/canvassmc/canvass/trace"
)

func savedText(t *testing.T) string {
	t.Helper()
	data, err := os.ReadFile(only(t, traces))
	if err != nil {
		t.Fatal(err)
	}
	return string(data)
}

// update calls run with CANVASS_UPDATE=1.
func update(t *testing.T, run runner, builds ...builder) *spy.T {
	t.Setenv("CANVASS_UPDATE", "1")
	defer t.Setenv("CANVASS_UPDATE", "")
	return run(builds...)
}

func TestAnUpdatedTraceStillGuards(t *testing.T) {
	each(t, faces, func(t *testing.T, _ face, run runner) {
		run(faulty).Want(true, "The trace is saved")
		update(t, run, faulty).Want(true, "This is the saved trace")
		run(sound).Want(true, "the trace no longer applies", "CANVASS_UPDATE=1 go test")
		update(t, run, sound).Want(false, "updated")
		run(sound).Want(false)

		updated := savedText(t)
		run(faulty).Want(true, "low is violated after 3 steps", "This is the saved trace", "the bug is back")
		update(t, run, faulty).Want(true, "This is the saved trace", "the bug is back")
		if savedText(t) != updated {
			t.Errorf("with the bug back, the trace was changed to\n%s", savedText(t))
		}
	})
}

func TestACorpusFailsWhenABugIsBack(t *testing.T) {
	spy.Sandbox(t)
	spy.Run(t, func(t testing.TB) { withCheck(t, faulty) }).Want(true)
	t.Setenv("CANVASS_UPDATE", "1")
	exploretest.Corpus(t, "testdata", func(*trace.Trace) (system, claims) { return sound(config{1}) })
	out := child(t, "corpus", "-test.run=^TestChild$")
	wantOnce(t, out, "the bug is back")
}

func TestSeveralSystemsInOneTest(t *testing.T) {
	other := counters("rise", 2)
	each(t, faces, func(t *testing.T, _ face, run runner) {
		run(other, faulty).Want(true, "The trace is saved")
		found := savedText(t)
		run(other, faulty).Want(true, "This is the saved trace")
		update(t, run, other, faulty).Want(true, "This is the saved trace")

		// With the fix, the trace is stale for both systems, in different ways.
		run(other, sound).Want(true, "applies to none", "at step 1", "at step 3", "Give each a Name")
		update(t, run, other, sound).Want(true, "is not updated", "Give each a Name")
		if savedText(t) != found {
			t.Fatalf("the trace was changed to\n%s", savedText(t))
		}

		// One system that is checked twice is no cause for doubt.
		run(sound, sound).WantCount("no longer applies", 1)
		update(t, run, sound, sound).Want(false, "updated")
		updated := savedText(t)
		run(other, sound).Want(false)
		run(sound, other).Want(false)
		update(t, run, other, sound).Want(false)
		if savedText(t) != updated {
			t.Errorf("the updated trace was changed to\n%s", savedText(t))
		}
		run(other, faulty).Want(true, "the bug is back")
	})
}

func TestANameTellsSystemsApart(t *testing.T) {
	named := func(name string, build builder) builder {
		return func(c config) (system, claims) {
			sys, props := build(c)
			sys.Name = name
			return sys, props
		}
	}
	other := named("other", counters("rise", 2))
	each(t, faces, func(t *testing.T, _ face, run runner) {
		run(other, named("mine", faulty)).Want(true, "The trace is saved")
		update(t, run, other, named("mine", sound)).Want(false, "2 of 3 steps still apply")
	})
}

func TestFacesShareATest(t *testing.T) {
	each(t, libraries, func(t *testing.T, check face, run runner) {
		both := func(t testing.TB) {
			check(t, counters("rise", 2))
			withCheck(t, faulty)
		}
		spy.Run(t, both).Want(true, "The trace is saved")
		spy.Run(t, both).Want(true, "This is the saved trace")
		run(sound).Want(true, "was not replayed: its config is no harness_test.config")
	})
}

func TestATraceMayBeOfASystemThatIsMeantToFail(t *testing.T) {
	spy.Sandbox(t)
	spy.Run(t, func(t testing.TB) { withCheck(t, faulty) }).Want(true, "The trace is saved")
	spy.Run(t, func(t testing.TB) {
		withCheck(t, sound)
		sys, props := faulty(config{1})
		exploretest.CheckWith(t, sys, exploretest.Options{Expect: "low"}, props...)
	}).Want(false)
}
