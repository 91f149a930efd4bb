package deploy_test

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/canvassmc/canvass/deploy"
	"github.com/canvassmc/canvass/examples/abd"
	"github.com/canvassmc/canvass/examples/lease"
	"github.com/canvassmc/canvass/explore"
	"github.com/canvassmc/canvass/model"
	"github.com/canvassmc/canvass/model/election"
	"github.com/canvassmc/canvass/properties"
	"github.com/canvassmc/canvass/properties/claims"
	"github.com/canvassmc/canvass/trace"
)

// This file holds real runs against their models.

// inOrder returns a tamper that waits for the words a to d, and then delivers those that are listed.
func inOrder(words string) func(packet) []packet {
	var sent []packet
	return func(p packet) (out []packet) {
		sent = append(sent, p)
		for i := 0; i < len(words) && len(sent) == 4; i++ {
			out = append(out, sent[words[i]-'a'])
		}
		return out
	}
}

func TestWhatTheLinksDidIsHeldAgainstTheNetwork(t *testing.T) {
	type network = model.Network
	for _, c := range []struct {
		network   network
		losses    int
		delivered string
		steps     string // with "2 gets" and "from 1" left out
		deviation string
	}{
		{network{}, 0, "abcd", "a; b; c; d", ""},
		{network{}, 0, "acbd", "a; c", `at step 2, "2 gets c from 1": it overtakes b, and the model's links are FIFO`},
		{network{Lossy: true}, 0, "abdc", "a; b; d", `at step 3, "2 gets d from 1": it overtakes c`},
		{network{Unordered: true}, 0, "dba", "d; b; a", ""},
		{network{}, 0, "ab", "a; b", ""},
		{network{}, 0, "ac", "a; c", "at step 2, \"2 gets c from 1\": b was sent before it and never arrives"},
		{network{Lossy: true}, 0, "ad", "a; 2 misses b; 2 misses c; d", ""},
		{network{}, 1, "bd", "2 misses a; b; d", "at step 3"},
		{network{Unordered: true}, 0, "aba", "a; b; a", "at step 3, \"2 gets a from 1\": it has had that message already"},
		{network{Duplicating: true}, 0, "aab", "a copy of a; a; b", ""},
		{network{Unordered: true, Duplicating: true}, 0, "bab", "b; a; b", ""},
	} {
		sys := dictation("a", "b", "c", "d")
		sys.Network, sys.Losses = c.network, c.losses
		inBubble(t, sys, func(t *testing.T, r *stringRig) {
			r.tamper = inOrder(c.delivered)
			r.startAll()
			merged, err := r.merge()
			if got := strings.NewReplacer("2 gets ", "", " from 1", "").Replace(phrases(merged.Steps)); got != c.steps {
				t.Errorf("%s on %v: %s", c.delivered, c.network, got)
			}
			_, replayErr := explore.Replay(sys, merged)
			if c.deviation == "" {
				if err := errors.Join(err, replayErr); err != nil {
					t.Errorf("%s on %v: %v", c.delivered, c.network, err)
				}
				return
			}
			wantError(t, err, c.deviation)
			wantError(t, replayErr, fmt.Sprint("at step ", len(merged.Steps)))
			if !errors.Is(err, explore.ErrDeviation) {
				t.Errorf("%v is no deviation", err)
			}
		})
	}
}

func TestOtherDeviationsAreFound(t *testing.T) {
	restart := func(r *stringRig, changes ...func(*config)) {
		r.startAll()
		must(0, r.stop(2))
		r.start(2, changes...)
	}
	for want, run := range map[string]func(*stringRig){
		`step 1, "2 gets a from 1": the message arrived as z`: func(r *stringRig) {
			r.tamper = func(p packet) []packet { return []packet{{From: p.From, To: p.To, Stamp: p.Stamp, Msg: "z"}} }
			r.startAll()
		},
		`step 1, "2 gets a from 1": the node behaved differently`: func(r *stringRig) {
			r.startAll(func(cfg *config) { cfg.System.Receive = func(*call, *tape, model.ID, string) {} })
		},
		`step 1, "1 starts": the node behaved differently`: func(r *stringRig) {
			r.startAll(func(cfg *config) { cfg.System.Init = nil })
		},
		`step 2, "2 crashes": it is started again later, but the model allows 0 crashes`: func(r *stringRig) { restart(r) },
		`step 3, "2 recovers": the node's state differs`: func(r *stringRig) {
			r.sys.Crashes = 1
			restart(r, func(cfg *config) { cfg.Before.Node = "" })
		},
		`step 1, "2 gets a from 1": it goes beyond the bound "silence"`: func(r *stringRig) {
			r.sys.Bound = model.Bound[tape, string]{Name: "silence", Node: func(n tape) bool { return n == "" }}
			r.startAll()
		},
		`"2 gets a from 1": the model's links are reset`: func(r *stringRig) {
			r.sys.Crashes, r.sys.Network.Resetting = 1, true
			r.start(1)
			must(0, r.stop(1))
			r.start(1)
			time.Sleep(time.Second)
			r.start(2)
		},
		`step 1, "2 gets a from 1": it overtakes a`: func(r *stringRig) {
			r.sys = dictation("a", "a", "a", "a")
			r.tamper = inOrder("ba")
			r.startAll()
		},
		"node 2 starts twice": func(r *stringRig) { restart(r, func(cfg *config) { cfg.Before = nil }) },
	} {
		inBubble(t, dictation("a"), func(t *testing.T, r *stringRig) {
			run(r)
			merged, err := r.merge()
			wantError(t, err, want)
			if errors.Is(err, explore.ErrDeviation) {
				_, err = explore.Replay(r.sys, must(trace.Parse("merged", merged.Bytes())))
				wantError(t, err, fmt.Sprint("at step ", len(merged.Steps)))
			}
		})
	}
}

// With one clock far behind, the order of times would put each answer before its question.
func TestCausesComeFirstWhateverTheTimes(t *testing.T) {
	inBubble(t, relay("a", "b"), func(t *testing.T, r *stringRig) {
		r.sys.Actions = []action{{Name: "ask", Do: func(c *call, _ *tape) { c.Send(2, "c") }}}
		triggers := make(chan string)
		r.start(2)
		r.start(1, func(cfg *config) { cfg.Triggers = triggers })
		triggers <- "ask"
		r.stopAll()
		log := string(must(os.ReadFile(r.log(2))))
		must(0, os.WriteFile(r.log(2), []byte(strings.ReplaceAll(log, `"time":9`, `"time":8`)), 0o666))
		merged, err := r.merge()
		if got := phrases(must(merged, err).Steps); !strings.Contains(got, "1 does ask; 2 gets c") {
			t.Error(got)
		}
	})
}

func TestALogIsReadUpToItsLastWholeLine(t *testing.T) {
	inBubble(t, relay("a", "b"), func(t *testing.T, r *stringRig) {
		r.startAll()
		whole := len(r.replay().Steps)
		log := string(must(os.ReadFile(r.log(2))))
		for size := range len(log) {
			must(0, os.WriteFile(r.log(2), []byte(log[:size]), 0o666))
			merged, err := r.merge()
			// Each step after the header and the start brings one of node 1 with it.
			want := 2 * max(strings.Count(log[:size+1], "}\n")-2, 0)
			if merged == nil || len(merged.Steps) != want || errors.Is(err, explore.ErrPartial) != (want < whole) {
				t.Fatalf("%q gives %v, %v", log[:size], merged, err)
			}
			must(explore.Replay(r.sys, merged))
		}
	})
}

func TestLogsAsTheyAreFound(t *testing.T) {
	inBubble(t, relay("a", "b"), func(t *testing.T, r *stringRig) {
		r.startAll()
		must(0, r.stop(2))
		r.start(2)
		want := phrases(r.replay().Steps)
		log := string(must(os.ReadFile(r.log(2))))
		first, second, _ := strings.Cut(log, "\n\n")
		for _, c := range []struct{ log, problem string }{
			{"\uFEFF" + strings.ReplaceAll(log, "\n", " \r\n\r\n"), ""},
			{first + "\n{\"node\":2,\"ti\n" + second, ""},
			{second + first, ""},
			{strings.Replace(log, "\"}\n{\"node", "\n{\"node", 2), "2.log:3: the line is cut short"},
			{"canvass trace 1\n", "2.log:1: this is no line of a node's log"},
			{"{}", "2.log:1: a node's log starts with a header"},
			{strings.Replace(log, `"canvass_log":1`, `"canvass_log":2`, 1), "of version 2"},
			{strings.Replace(log, "crashes 2", "crashes 3", 1), "of another system"},
			{strings.Replace(log, `"node":2`, `"node":3`, 1), "the nodes are 1 to 2"},
			{strings.Replace(log, `"deliver"`, `"wander"`, 1), `"wander" is no kind of step`},
			{log + log, "node 2 are given twice"},
		} {
			must(0, os.WriteFile(r.log(2), []byte(c.log), 0o666))
			merged, err := r.merge()
			if c.problem != "" {
				wantError(t, err, c.problem)
			} else if err != nil || phrases(merged.Steps) != want {
				t.Errorf("%q gives %v, %v", c.log, merged, err)
			}
		}
	})
}

// alarms returns a system in which node 1 has a timer of one second, and node 2 one of two seconds, which
// has it tell node 1.
func alarms() system {
	sys := dictation()
	sys.Init = func(c *call, _ *tape) { c.SetTimer("alarm", time.Duration(c.Self())*time.Second) }
	sys.Timeout = func(c *call, n *tape, _ string) {
		*n += "!"
		c.Send(1, "wake")
	}
	return sys
}

func TestTimersAreHeldAgainstTheClocks(t *testing.T) {
	// Node 1 starts late, so its timer fires second. That shows only if it has heard of the other.
	for _, hears := range []bool{false, true} {
		inBubble(t, alarms(), func(t *testing.T, r *stringRig) {
			if !hears {
				r.tamper = func(packet) []packet { return nil }
			}
			r.start(2)
			time.Sleep(3 * time.Second)
			r.start(1)
			time.Sleep(3 * time.Second)
			merged, err := r.merge()
			if hears {
				wantError(t, err, `step 1, "2 fires alarm": by the model's Clocks, node 1 must first fire alarm`)
			} else if got := phrases(merged.Steps); !strings.HasPrefix(got, "1 fires alarm") || err != nil {
				t.Error(got, err)
			}
		})
	}
	// Node 1 stops for good before its timer fires.
	for crashes, want := range []string{"", "1 crashes; 2 fires alarm; 1 gets wake from 2"} {
		inBubble(t, alarms(), func(t *testing.T, r *stringRig) {
			r.sys.Crashes = crashes
			r.startAll()
			must(0, r.stop(1))
			time.Sleep(3 * time.Second)
			merged, err := r.merge()
			if got := phrases(merged.Steps); got != want || errors.Is(err, explore.ErrPartial) != (crashes == 0) {
				t.Error(got, err)
			}
		})
	}
}

func TestAMessageOfBoundedDelayIsLostInTime(t *testing.T) {
	for _, lossy := range []bool{false, true} {
		sys := alarms()
		sys.Clocks.Delay, sys.Network.Lossy = 100*time.Millisecond, lossy
		sys.Timeout = func(c *call, _ *tape, _ string) { c.Send(3-c.Self(), "wake") }
		inBubble(t, sys, func(t *testing.T, r *stringRig) {
			r.tamper = func(packet) []packet { return nil }
			r.startAll()
			time.Sleep(3 * time.Second)
			if !lossy {
				_, err := r.merge()
				wantError(t, err, `step 2, "2 fires alarm"`)
			} else if got := phrases(r.replay().Steps); got != "1 fires alarm; 2 misses wake from 1; 2 fires alarm" {
				t.Error(got)
			}
		})
	}
}

func TestStartsThatPickComeFirst(t *testing.T) {
	sys := dictation()
	sys.Init = func(c *call, _ *tape) { c.Broadcast(model.Pick(c, []string{"a", "b", "c"})) }
	inBubble(t, sys, func(t *testing.T, r *stringRig) {
		r.start(2)
		time.Sleep(time.Second)
		r.start(1)
		want := fmt.Sprintf("1 starts, picks %s; 2 starts, picks %s", r.node(2), r.node(1))
		if got := phrases(r.replay().Steps); !strings.HasPrefix(got, want) {
			t.Error(got)
		}
	})
}

func TestAPropertyIsJudgedOnTheRealRun(t *testing.T) {
	inBubble(t, dictation("a", "b"), func(t *testing.T, r *stringRig) {
		r.startAll()
		merged, err := r.merge()
		run, err := explore.Replay(r.sys, must(merged, err), properties.Always("short", func(s model.State[tape, string]) error {
			if len(s.Node(2)) > 1 {
				return errors.New("it is long")
			}
			return nil
		}))
		if !errors.Is(err, explore.ErrOutcome) || run.Headline() != "short is violated after 2 steps" {
			t.Error(run, err)
		}
	})
}

func TestTheElectionRunsAsItWasChecked(t *testing.T) {
	for nodes := 2; nodes <= 16; nodes++ {
		cfg := election.Config{N: nodes}
		inBubble(t, must(election.New(cfg)), func(t *testing.T, r *rig[election.Node, election.Msg]) {
			r.startAll(func(cfg *deploy.Config[election.Node, election.Msg]) { cfg.Auto = []string{"wake"} })
			if run := r.replay(claims.For(cfg)...); !run.Expect.Ends {
				t.Error(run)
			}
		})
	}
}

func TestALeaseRunsAsItWasChecked(t *testing.T) {
	sys := lease.New(lease.Config{Servers: 3, Term: 10 * time.Second, Margin: time.Second, Drift: 0.01})
	inBubble(t, sys, func(t *testing.T, r *rig[lease.Node, string]) {
		r.startAll(func(cfg *deploy.Config[lease.Node, string]) { cfg.Auto = []string{"acquire"} })
		time.Sleep(time.Minute)
		if run := r.replay(lease.OneHolder); !run.Expect.Ends || !strings.Contains(run.String(), "fires grant") {
			t.Error(run)
		}
	})
}

// Whatever a network allows, and wherever servers are restarted, the logs must merge into a run of the model.
func TestNoAllowedRunIsTakenForADeviation(t *testing.T) {
	type packet = deploy.Packet[abd.Msg]
	seeds := uint64(200)
	if testing.Short() {
		seeds = 24
	}
	for seed := range seeds {
		random := rand.New(rand.NewPCG(seed, 0))
		sys := abd.New(abd.Config{Servers: 3, Scripts: []string{"wrwr", "rwrw"}})
		sys.Network = model.Network{Unordered: seed&1 != 0, Duplicating: seed&2 != 0, Lossy: true}
		sys.Crashes = 3
		inBubble(t, sys, func(t *testing.T, r *rig[abd.Node, abd.Msg]) {
			var late []packet
			r.tamper = func(p packet) []packet {
				switch luck := random.IntN(20); {
				case luck == 0:
					return nil
				case luck == 1 && sys.Network.Duplicating:
					return []packet{p, p}
				case luck < 6 && sys.Network.Unordered:
					late = append(late, p)
					return nil
				}
				defer func() { late = nil }()
				return slices.Concat([]packet{p}, late)
			}
			triggers := make(chan string)
			r.startAll(func(cfg *deploy.Config[abd.Node, abd.Msg]) {
				if cfg.Self == 4 {
					cfg.Triggers = triggers
				} else {
					cfg.Auto = []string{"begin"}
				}
			})
			for round := range uint64(sys.Crashes) {
				server := model.ID((seed/4+round*seed/12)%3 + 1)
				must(0, r.stop(server))
				select {
				case triggers <- "begin":
				default: // its last operation is stuck
				}
				synctest.Wait()
				r.start(server)
			}
			if run := r.replay(); strings.Count(phrases(run.Steps), "recovers") != sys.Crashes {
				t.Error(run)
			}
		})
	}
}
