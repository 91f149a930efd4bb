package explore_test

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/canvassmc/canvass/explore"
	"github.com/canvassmc/canvass/model"
	"github.com/canvassmc/canvass/model/election"
	"github.com/canvassmc/canvass/properties"
	"github.com/canvassmc/canvass/properties/claims"
)

type inquiry func(explore.Options) (*explore.Costs, error)

func checking[N, M any](ctx context.Context, sys model.System[N, M], props ...properties.Property[N, M]) inquiry {
	return func(opts explore.Options) (*explore.Costs, error) {
		r, err := explore.Check(ctx, sys, opts, props...)
		if err != nil {
			return nil, err
		}
		return &explore.Costs{Result: *r}, nil
	}
}

func answerOf(c *explore.Costs) string {
	answer := fmt.Sprintln(summary(&c.Result), c.Cut, c.Fewest, c.Most, c.Reductions, c.Coverage)
	for _, f := range c.Findings {
		answer += fmt.Sprintln(f.Property, f.Verdict, f.Reason, f.Witness, f.CutRun)
	}
	return stackTrace.ReplaceAllString(answer+fmt.Sprint(c.Cheapest, c.Dearest), "")
}

var stackTrace = regexp.MustCompile(`(?s)goroutine \d+ .*?created by .*?\n.*?\n`)

// inSittings stops a search at two caps, and wants it to end as it does in one go. It returns the states that
// the last sitting has resumed.
func inSittings(t failer, dir string, r *rand.Rand, search inquiry) int {
	opts := explore.Options{NoReduce: r.IntN(4) == 0}
	whole := must(search(opts))
	opts.Checkpoint = dir
	for _, most := range []int{1 + r.IntN(whole.States/2+1), 1 + r.IntN(whole.States), 0} {
		opts.MaxStates, opts.Workers = most, 1+r.IntN(4)
		part, err := search(opts)
		switch {
		case err != nil:
			t.Fatalf("at %d states: %v", most, err)
		case most > 0 && !part.Capped:
			must(0, os.RemoveAll(dir)) // a capped search has other means, and has found an answer by those
			return 0
		case most == 0 && answerOf(part) != answerOf(whole):
			t.Fatalf("in one go:\n%s\nresumed at %d states:\n%s", answerOf(whole), part.Resumed, answerOf(part))
		case most == 0:
			return part.Resumed
		}
	}
	return 0
}

func TestAResumedSearchAgreesWithAWholeOne(t *testing.T) {
	skipIfShort(t)
	dir, resumed := t.TempDir(), 0
	forCalmSystems(t, func(rt *rapid.T, tb table, ref *reference[cell, int]) {
		r, props := rand.New(rand.NewPCG(uint64(len(ref.states)), 1)), tb.properties()
		resumed += inSittings(rt, dir, r, checking(t.Context(), tb.system(), props[r.IntN(len(props))]))
		resumed += inSittings(rt, dir, r, func(opts explore.Options) (*explore.Costs, error) {
			return explore.Cost(t.Context(), tb.system(), opts, tb.cost)
		})
	})
	forTimetables(t, func(rt *rapid.T, ref *ticking) {
		_, props := glimpses()
		resumed += inSittings(rt, dir, rand.New(rand.NewPCG(uint64(len(ref.states)), 1)), checking(t.Context(), ref.system(1), props...))
	})
	if resumed == 0 {
		t.Error("no search was resumed")
	}
}

func TestAResumedSearchAgreesUnderEachReduction(t *testing.T) {
	skipIfShort(t)
	dir := t.TempDir()
	forCrowds(t, cmp.Or(*crowds/20, 60), func(t trial) {
		r := rand.New(rand.NewPCG(t.seed, 3))
		props := slices.DeleteFunc(t.properties(), func(peerProperty) bool { return r.IntN(5) > 0 })
		inSittings(t, filepath.Join(dir, fmt.Sprint(t.seed)), r, checking(t.Context(), t.ref.sys, props...))
	})
}

func electing(ctx context.Context, n int) inquiry {
	cfg := election.Config{N: n}
	return checking(ctx, must(election.New(cfg)), claims.For(cfg)...)
}

func TestASearchResumesAfterAnyCap(t *testing.T) {
	sys, far := tallying(7, 1000)
	sys.Actions[0].When = func(self model.ID, n toy) bool { return n.N < 6*int(self) }
	search, dir := checking(t.Context(), sys, far), t.TempDir()
	var resumed []int
	for _, opts := range []explore.Options{{MaxDepth: 3}, {MaxDepth: 2}, {MaxMemory: 2 << 20}, {MaxMemory: 1 << 20}, {MaxMemory: 4 << 20}, {}} {
		opts.NoReduce, opts.Checkpoint = true, dir
		r := must(search(opts))
		resumed = append(resumed, r.Resumed)
		if opts.MaxDepth+int(opts.MaxMemory) == 0 && (r.Verdict != explore.Holds || r.States != 823_543 || r.Transitions != 4_941_258) {
			t.Errorf("%+v", r)
		}
	}
	if resumed[2] != 330 || resumed[4] <= resumed[2] || resumed[5] <= resumed[4] || len(must(os.ReadDir(dir))) > 0 {
		t.Errorf("it has resumed at %v states, and left %v", resumed, must(os.ReadDir(dir)))
	}
}

// stopIn returns options that end a context when the search is in a phase.
func stopIn(t *testing.T, phase, dir string) (context.Context, explore.Options) {
	ctx, cancel := context.WithCancel(t.Context())
	t.Cleanup(cancel)
	return ctx, explore.Options{Checkpoint: dir, NoReduce: true, Workers: 1, Progress: func(p explore.Progress) {
		if p.Phase == phase && p.Done > 0 && ctx.Err() == nil {
			cancel()
			time.Sleep(20 * time.Millisecond)
		}
	}}
}

func TestASearchResumesInEachPhase(t *testing.T) {
	skipIfShort(t)
	explore.SetGrace(t, time.Millisecond)
	sys, far := tallying(6, 1000)
	sys.Actions[0].When = func(self model.ID, n toy) bool { return n.N < 8*int(self) }
	sys.Actions = append(sys.Actions, toyAction{Name: "idle", When: only(1), Do: func(_ *toyContext, n *toy) { n.Flag = !n.Flag }})
	sys.Actions[0].Fair = true
	finite := sys
	finite.Actions = sys.Actions[:1]
	steps := func(model.Event[string], []*model.Envelope[string]) int { return 1 }
	for phase, search := range map[string]func(context.Context) inquiry{
		"cycles": func(ctx context.Context) inquiry {
			return checking(ctx, sys, far, properties.Eventually("top", func(s toyState) bool { return s.Node(2).N == 16 }))
		},
		"most": func(ctx context.Context) inquiry {
			return func(opts explore.Options) (*explore.Costs, error) { return explore.Cost(ctx, finite, opts, steps) }
		},
	} {
		if phase == "cycles" && !*long {
			continue
		}
		dir := t.TempDir()
		ctx, opts := stopIn(t, phase, dir)
		stopped := must(search(ctx)(opts))
		files := must(filepath.Glob(filepath.Join(dir, "*")))
		resumed := must(search(t.Context())(explore.Options{Checkpoint: dir, NoReduce: true}))
		if stopped.Verdict != explore.Incomplete || resumed.Verdict != explore.Holds || resumed.Resumed != resumed.States {
			t.Errorf("%s: %+v\nand then %+v", phase, stopped.Result, resumed.Result)
		}
		if phase == "most" && (resumed.Most != 54 || resumed.Fewest != 54 || len(files) != 2) {
			t.Errorf("the costs are %d to %d, from the files %v", resumed.Fewest, resumed.Most, files)
		}
	}
}

func TestAnInterruptedLevelIsResumed(t *testing.T) {
	cfg, dir := election.Config{N: 4}, t.TempDir()
	sys := must(election.New(cfg))
	var r *explore.Result
	sittings := 0
	for ; r == nil || r.Verdict == explore.Incomplete; sittings++ {
		ctx, cancel := context.WithCancel(t.Context())
		var asked atomic.Int64
		interrupt := properties.Always("interrupt", func(s model.State[election.Node, election.Msg]) error {
			s.InFlight() // so that it is asked about every state
			if asked.Add(1) == int64(25_000*(sittings+1)) {
				cancel()
			}
			return nil
		})
		r = must(explore.Check(ctx, sys, explore.Options{Checkpoint: dir, NoReduce: true}, interrupt))
		cancel()
	}
	if r.Verdict != explore.Holds || r.States != 82_788 || r.Resumed == 0 || sittings < 3 {
		t.Errorf("after %d sittings: %+v", sittings, r)
	}
}

// The changed property fails in just one of the saved states, which no spot check is likely to pick.
func TestAParameterThatHasChangedIsNoticed(t *testing.T) {
	sys, _ := tallying(6, 1000)
	sys.Actions[0].When = func(self model.ID, n toy) bool { return n.N < 7*int(self) }
	search := func(last int) inquiry {
		return checking(t.Context(), sys, never("there", func(s toyState) bool {
			return s.Node(1).N == 7 && s.Node(2).N == 2 && s.Node(3).N == 18 && s.Node(4).N == 8 && s.Node(5).N == 15 && s.Node(6).N == last
		}))
	}
	opts := explore.Options{Checkpoint: t.TempDir(), NoReduce: true, MaxStates: 250_000}
	must(search(-1)(opts))
	opts.MaxStates = 0
	if _, err := search(24)(opts); !strings.Contains(fmt.Sprint(err), "the properties do not say what they did") {
		t.Errorf("the error is %v", err)
	}
	if r := must(search(-1)(opts)); r.Verdict != explore.Holds || r.Resumed == 0 {
		t.Errorf("%+v", r)
	}
}

func TestAnotherCheckpointIsRefusedAndKept(t *testing.T) {
	dir := t.TempDir()
	path := filepath.Join(dir, "search-0.checkpoint")
	sys, far := tallying(3, 1000)
	must(checking(t.Context(), sys, far)(explore.Options{Checkpoint: dir, MaxStates: 100}))
	good := must(os.ReadFile(path))
	flipped := slices.Clone(good)
	flipped[len(good)/2] ^= 1
	faster, _ := tallying(3, 9)
	faster.Actions[0].Do = func(c *toyContext, n *toy) { n.N += 2 * int(c.Self()) }
	_, near := tallying(3, 4)
	for _, c := range []struct {
		contents []byte
		search   inquiry
		noReduce bool
		want     string
	}{
		{flipped, checking(t.Context(), sys, far), false, "is damaged"},
		{good[:len(good)-9], checking(t.Context(), sys, far), false, "is damaged"},
		{[]byte{}, checking(t.Context(), sys, far), false, "is damaged"},
		{good, electing(t.Context(), 3), false, "of another model"},
		{good, checking(t.Context(), sys), false, "other properties"},
		{good, checking(t.Context(), sys, far), true, "or options"},
		{good, checking(t.Context(), faster, far), false, "the handlers do not do what they did"},
		{good, checking(t.Context(), sys, near), false, "the properties do not say what they did"},
	} {
		must(0, os.WriteFile(path, c.contents, 0o600))
		_, err := c.search(explore.Options{Checkpoint: dir, NoReduce: c.noReduce})
		if !strings.Contains(fmt.Sprint(err), c.want) || !bytes.Equal(must(os.ReadFile(path)), c.contents) {
			t.Errorf("the error is %v, want one with %q", err, c.want)
		}
	}
	if _, err := checking(t.Context(), sys, far)(explore.Options{Checkpoint: path}); !errors.As(err, new(*os.PathError)) {
		t.Errorf("a file for a folder gives %v", err)
	}
}
