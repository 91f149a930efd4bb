package claims_test

import (
	"errors"
	"flag"
	"os"
	"path/filepath"
	"reflect"
	"testing"

	"github.com/leanovate/gopter"
	"github.com/leanovate/gopter/gen"
	"pgregory.net/rapid"

	"github.com/canvassmc/canvass/explore/goptertest"
	"github.com/canvassmc/canvass/explore/rapidtest"
	"github.com/canvassmc/canvass/internal/spy"
	"github.com/canvassmc/canvass/model"
	"github.com/canvassmc/canvass/model/election"
	"github.com/canvassmc/canvass/properties"
	"github.com/canvassmc/canvass/properties/claims"
	"github.com/canvassmc/canvass/trace"
)

func TestMain(m *testing.M) {
	// These are defaults, which the command line overrides.
	if err := errors.Join(flag.Set("rapid.seed", "1"), flag.Set("rapid.checks", "150"), flag.Set("rapid.nofailfile", "true")); err != nil {
		panic(err)
	}
	os.Exit(m.Run())
}

// A shape is an election in terms that stay valid however they are shrunk.
type shape struct {
	N                                            int
	Sleepers                                     uint64 // bit i stops node i+1 from waking, unless that stops all
	Trivial, Majority, Shortcut, Ring, Unordered bool
}

type (
	system  = model.System[election.Node, election.Msg]
	builder = func(shape) (system, []claims.Claim)
)

func elections(mutant string) builder {
	return func(s shape) (system, []claims.Claim) {
		cfg := election.Config{N: s.N, Mutant: mutant, Ring: s.Ring, Network: model.Network{Unordered: s.Unordered}}
		cfg.Trivial = s.Trivial && mutant == ""
		if !cfg.Trivial {
			cfg.Majority = s.Majority && mutant == ""
			cfg.Shortcut = s.Shortcut
		}
		for i := range s.N {
			if s.Sleepers>>i&1 == 0 {
				cfg.Wake = append(cfg.Wake, model.ID(i+1))
			}
		}
		sys, err := election.New(cfg)
		if err != nil {
			panic(err)
		}
		return sys, claims.For(cfg)
	}
}

func rapidShapes(fewest int) *rapid.Generator[shape] {
	return rapid.Custom(func(t *rapid.T) shape {
		on := func(option string) bool { return rapid.Bool().Draw(t, option) }
		return shape{rapid.IntRange(fewest, 40).Draw(t, "n"), rapid.Uint64().Draw(t, "sleepers"),
			on("trivial"), on("majority"), on("shortcut"), on("ring"), on("unordered")}
	})
}

var libraries = map[string]func(t testing.TB, fewest int, build builder){
	"rapid": func(t testing.TB, fewest int, build builder) { rapidtest.Check(t, rapidShapes(fewest), build) },
	"gopter": func(t testing.TB, fewest int, build builder) {
		shapes := gen.Struct(reflect.TypeFor[shape](), map[string]gopter.Gen{
			"N": gen.IntRange(fewest, 40), "Sleepers": gen.UInt64(),
			"Trivial": gen.Bool(), "Majority": gen.Bool(), "Shortcut": gen.Bool(), "Ring": gen.Bool(), "Unordered": gen.Bool(),
		})
		params := gopter.DefaultTestParametersWithSeed(1)
		params.MinSuccessfulTests = 300
		if result := goptertest.Prop(t, shapes, build).Check(params); !result.Passed() {
			t.Errorf("gopter: %v %v", result.Status, result.Error)
		}
	},
}

func TestClaimsHoldOfGeneratedElections(t *testing.T) {
	for name, check := range libraries {
		t.Run(name, func(t *testing.T) {
			var largest, ends, cases int
			count := properties.AtEnd("count", func(model.State[election.Node, election.Msg]) error {
				ends++
				return nil
			})
			check(t, 1, func(s shape) (system, []claims.Claim) {
				largest = max(largest, s.N)
				cases++
				sys, props := elections("")(s)
				return sys, append(props, count)
			})
			if largest < 32 || ends < cases {
				t.Errorf("n went up to %d, and %d of %d elections ended", largest, ends, cases)
			}
		})
	}
}

func FuzzClaims(f *testing.F) { rapidtest.Fuzz(f, rapidShapes(1), elections("")) }

func savedTrace(t *testing.T) *trace.Trace {
	t.Helper()
	files, _ := filepath.Glob("testdata/canvass/*/*.trace")
	if len(files) != 1 {
		t.Fatalf("the saved traces are %v", files)
	}
	tr, err := trace.Load(files[0])
	if err != nil {
		t.Fatal(err)
	}
	return tr
}

func TestMutantsAreCaught(t *testing.T) {
	if testing.Short() {
		t.Skip("it is slow")
	}
	for name, check := range libraries {
		for _, mutant := range []string{"half", "id-only", "no-warning", "stale-owner", "farewell", "owner-survives", "no-defer"} {
			t.Run(name+"/"+mutant, func(t *testing.T) {
				spy.Sandbox(t)
				run := func(t testing.TB) { check(t, 1, elections(mutant)) }
				spy.Run(t, run).Want(true, "is violated after", "The trace is saved")
				if tr := savedTrace(t); tr.Nodes > 6 || len(tr.Steps) > 20 {
					t.Errorf("it is not shrunk:\n%s", tr.Bytes())
				}
				spy.Run(t, run).Want(true, "This is the saved trace")
			})
		}
	}
}

// heldOnce fails if two active nodes hold the same node.
func heldOnce(s model.State[election.Node, election.Msg]) error {
	held := map[model.ID]bool{}
	for id, n := range s.Nodes() {
		if !n.Role.Active() {
			continue
		}
		for _, won := range append([]model.ID{id}, n.Won...) {
			if held[won] {
				return properties.Errorf("node %d is held twice", won)
			}
			held[won] = true
		}
	}
	return nil
}

// The bug needs three nodes. With fewer, the system panics in one of two ways, and
// with three a second property fails sooner.
func TestShrinkingKeepsTheFailure(t *testing.T) {
	for name, check := range libraries {
		t.Run(name, func(t *testing.T) {
			spy.Sandbox(t)
			armed := false // so that the first failure is the bug
			spy.Run(t, func(t testing.TB) {
				check(t, 1, func(s shape) (system, []claims.Claim) {
					sys, _ := elections("no-warning")(s)
					props := []claims.Claim{properties.Always("disjoint-territories", func(s model.State[election.Node, election.Msg]) error {
						err := heldOnce(s)
						armed = armed || err != nil
						return err
					})}
					switch {
					case armed && s.N == 1:
						panic("too few to build")
					case armed && s.N == 2:
						sys.Receive = func(*model.Context[election.Msg], *election.Node, model.ID, election.Msg) { panic("too few to run") }
					case armed && s.N == 3:
						props = append(props, properties.Always("other", func(model.State[election.Node, election.Msg]) error { return errors.New("at once") }))
					}
					return sys, props
				})
			}).Want(true, "disjoint-territories is violated after 6 steps")
			if tr := savedTrace(t); tr.Nodes != 3 {
				t.Errorf("it has %d nodes", tr.Nodes)
			}
		})
	}
}
