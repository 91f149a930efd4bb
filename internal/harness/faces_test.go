package harness_test

import (
	"errors"
	"flag"
	"os"
	"path/filepath"
	"reflect"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/leanovate/gopter"
	"github.com/leanovate/gopter/gen"
	"pgregory.net/rapid"

	"github.com/canvassmc/canvass/explore/exploretest"
	"github.com/canvassmc/canvass/explore/goptertest"
	"github.com/canvassmc/canvass/explore/rapidtest"
	"github.com/canvassmc/canvass/internal/spy"
	"github.com/canvassmc/canvass/model"
	"github.com/canvassmc/canvass/properties"
	"github.com/canvassmc/canvass/trace"
)

func TestMain(m *testing.M) {
	if err := errors.Join(flag.Set("rapid.seed", "1"), flag.Set("rapid.nofailfile", "true")); err != nil {
		panic(err)
	}
	os.Exit(m.Run())
}

type (
	config  struct{ Nodes int }
	system  = model.System[int, int]
	claims  = []properties.Property[int, int]
	builder = func(config) (system, claims)
)

// counters builds nodes that count up to top, by the action of that name. None may
// get to 3.
func counters(action string, top int) builder {
	count := model.Action[int, int]{
		Name: action,
		When: func(_ model.ID, n int) bool { return n < top },
		Do:   func(_ *model.Context[int], n *int) { *n++ },
	}
	low := properties.Always("low", func(s model.State[int, int]) error {
		if s.Node(model.ID(s.Len())) >= 3 {
			return errors.New("too high")
		}
		return nil
	})
	return func(c config) (system, claims) {
		return system{Nodes: c.Nodes, Actions: []model.Action[int, int]{count}}, claims{low}
	}
}

var (
	sound  = counters("up", 2)
	faulty = counters("up", 5)

	rapidConfigs = rapid.Custom(func(t *rapid.T) config { return config{rapid.IntRange(1, 9).Draw(t, "nodes")} })
)

func withRapid(t testing.TB, build builder) { rapidtest.Check(t, rapidConfigs, build) }

func withGopter(t testing.TB, build builder) { checkProp(t, build, 100, 1) }

func checkProp(t testing.TB, build builder, cases, workers int) *gopter.TestResult {
	configs := gen.Struct(reflect.TypeFor[config](), map[string]gopter.Gen{"Nodes": gen.IntRange(1, 9)})
	params := gopter.DefaultTestParametersWithSeed(1)
	params.MinSuccessfulTests = cases
	params.Workers = workers
	return goptertest.Prop(t, configs, build).Check(params)
}

func withCheck(t testing.TB, build builder) {
	sys, props := build(config{1})
	exploretest.Check(t, sys, props...)
}

func withFuzz(t testing.TB, build builder) {
	sys, props := build(config{1})
	exploretest.Fuzz(t, sys, props...)
}

type (
	face = func(testing.TB, builder)
	// A runner spies on a test that checks the given families in turn.
	runner = func(...builder) *spy.T
)

var (
	libraries = map[string]face{"rapid": withRapid, "gopter": withGopter}
	faces     = map[string]face{"rapid": withRapid, "gopter": withGopter, "check": withCheck, "fuzz": withFuzz}
)

// each runs a test on each face, in an empty folder.
func each(t *testing.T, faces map[string]face, test func(t *testing.T, check face, run runner)) {
	for name, check := range faces {
		t.Run(name, func(t *testing.T) {
			spy.Sandbox(t)
			test(t, check, func(builds ...builder) *spy.T {
				return spy.Run(t, func(t testing.TB) {
					for _, build := range builds {
						check(t, build)
					}
				})
			})
		})
	}
}

// only returns the one file that matches a pattern.
func only(t *testing.T, pattern string) string {
	t.Helper()
	files, err := filepath.Glob(pattern)
	if err != nil || len(files) != 1 {
		t.Fatalf("%s matches %v (%v), want one file", pattern, files, err)
	}
	return files[0]
}

const traces = "testdata/canvass/*/*"

func TestFacesWorkUnderSynctest(t *testing.T) {
	each(t, faces, func(t *testing.T, check face, _ runner) {
		synctest.Test(t, func(t *testing.T) { check(t, sound) })
		synctest.Test(t, func(t *testing.T) {
			spy.Run(t, func(t testing.TB) { check(t, faulty) }).Want(true, "The trace is saved")
			replayed := 0
			exploretest.Corpus(t, "testdata", func(tr *trace.Trace) (system, claims) {
				replayed++
				return faulty(config{tr.Nodes})
			})
			if replayed != 1 {
				t.Errorf("%d traces were replayed", replayed)
			}
		})
	})
}

func TestFacesWorkAfterAnError(t *testing.T) {
	each(t, faces, func(t *testing.T, check face, _ runner) {
		spy.Run(t, func(t testing.TB) {
			t.Error("something else")
			check(t, sound)
			t.Log("it went on")
			check(t, faulty)
		}).Want(true, "it went on", "low is violated after 3 steps")
	})
}

type hurried struct {
	testing.TB
	deadline time.Time
}

func (h hurried) Deadline() (time.Time, bool) { return h.deadline, true }

// slowly spies on a check that has a second, and whose every case takes 230 ms. Call
// it in a bubble, where the clock is fake.
func slowly(t *testing.T, check face, build builder) *spy.T {
	return spy.Run(t, func(t testing.TB) {
		check(hurried{t, time.Now().Add(time.Second)}, func(c config) (system, claims) {
			time.Sleep(230 * time.Millisecond)
			return build(c)
		})
	})
}

func TestTheDeadlineMakesACheckIncomplete(t *testing.T) {
	each(t, libraries, func(t *testing.T, check face, _ runner) {
		synctest.Test(t, func(t *testing.T) {
			start := time.Now()
			slowly(t, check, sound).Want(true, "incomplete after 3 cases: time ran out")
			if took := time.Since(start); took >= time.Second {
				t.Errorf("it took %v", took)
			}
		})
	})
}

func TestTheDeadlineDoesNotLoseAFailure(t *testing.T) {
	each(t, libraries, func(t *testing.T, check face, _ runner) {
		synctest.Test(t, func(t *testing.T) {
			s := slowly(t, check, faulty)
			s.Want(true, "low is violated after", "The trace is saved")
			s.WantCount("incomplete", 0)
			s.WantCount("flaky", 0)
		})
	})
}

func TestACheckOfNoCaseIsIncomplete(t *testing.T) {
	spy.Run(t, func(t testing.TB) { checkProp(t, sound, 0, 1) }).Want(true, "incomplete: no case was run")

	checks := flag.Lookup("rapid.checks").Value
	usual := checks.String()
	t.Cleanup(func() { _ = checks.Set(usual) })
	_ = checks.Set("0")
	spy.Run(t, func(t testing.TB) { withRapid(t, sound) }).Want(true, "incomplete: no case was run")
}

func TestGoptersWorkersReportOneFailure(t *testing.T) {
	spy.Sandbox(t)
	const workers = 4
	// Each worker's first case waits for the others, so that all of them fail.
	var arrived sync.WaitGroup
	arrived.Add(workers)
	var calls atomic.Int32
	together := func(c config) (system, claims) {
		if calls.Add(1) <= workers {
			arrived.Done()
			arrived.Wait()
		}
		return faulty(c)
	}
	var result *gopter.TestResult
	spy.Run(t, func(t testing.TB) { result = checkProp(t, together, 100, workers) }).WantCount("The trace is saved", 1)
	if result.Status != gopter.TestFailed {
		t.Errorf("gopter says %v", result.Status)
	}
	only(t, traces)
	only(t, "*.html")
}
