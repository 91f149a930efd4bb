package deploy_test

import (
	"errors"
	"os/exec"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/canvassmc/canvass/deploy"
	"github.com/canvassmc/canvass/explore"
	"github.com/canvassmc/canvass/model"
)

// A tape is what a node has heard. In the systems of these tests, node 1 sends words to node 2.
type (
	tape      = string
	call      = model.Context[string]
	system    = model.System[tape, string]
	action    = model.Action[tape, string]
	config    = deploy.Config[tape, string]
	packet    = deploy.Packet[string]
	stringRig = rig[tape, string]
)

// dictation returns a system in which node 1 sends some words as it starts.
func dictation(words ...string) system {
	return system{
		Nodes: 2,
		Init: func(c *call, _ *tape) {
			for i := 0; i < len(words) && c.Self() == 1; i++ {
				c.Send(2, words[i])
			}
		},
		Receive: func(_ *call, n *tape, _ model.ID, word string) { *n += word },
		Recover: func(_ *call, n *tape, before tape) { *n = before },
	}
}

func TestTheSearchIsNotLinked(t *testing.T) {
	deps := must(exec.CommandContext(t.Context(), "go", "list", "-deps", "./tcp").Output())
	for _, engine := range []string{"search", "store", "learn", "random"} {
		if slices.Contains(strings.Fields(string(deps)), "github.com/canvassmc/canvass/internal/"+engine) {
			t.Errorf("it links %s", engine)
		}
	}
}

func TestADeferredMessageIsTriedAgainAndHoldsUpOnlyAFIFOLink(t *testing.T) {
	for unordered, want := range map[bool][2]string{false: {"", "!ab"}, true: {"b", "b!a"}} {
		sys := dictation("a", "b")
		sys.Network.Unordered = unordered
		sys.Actions = []action{{Name: "open", Do: func(_ *call, n *tape) { *n += "!" }}}
		sys.Receive = func(c *call, n *tape, _ model.ID, word string) {
			if word == "a" && !strings.Contains(*n, "!") {
				c.Defer()
			} else {
				*n += word
			}
		}
		inBubble(t, sys, func(t *testing.T, r *stringRig) {
			triggers := make(chan string)
			r.start(1)
			r.start(2, func(cfg *config) { cfg.Triggers = triggers })
			before := r.node(2)
			triggers <- "open"
			if got := [2]string{before, r.node(2)}; got != want {
				t.Errorf("unordered %v: %q", unordered, got)
			}
			r.replay()
		})
	}
}

func TestAFullInboxLosesMessagesOnlyIfTheModelMay(t *testing.T) {
	for _, lossy := range []bool{false, true} {
		sys := dictation(slices.Repeat([]string{"a"}, 20_000)...)
		sys.Network.Lossy = lossy
		sys.Receive = func(c *call, _ *tape, _ model.ID, _ string) { c.Defer() }
		inBubble(t, sys, func(t *testing.T, r *stringRig) {
			r.startAll()
			if !lossy {
				wantError(t, r.stop(2), "more than 16384 messages wait")
			}
		})
	}
}

func TestOtherWaysToPickAreTriedBeforeAMessageIsDeferred(t *testing.T) {
	sys := dictation(slices.Repeat([]string{"a"}, 10)...)
	sys.Receive = func(c *call, n *tape, _ model.ID, word string) {
		if model.Pick(c, []int{1, 2, 3})+model.Pick(c, []int{1, 2, 3}) < 6 {
			c.Defer()
		} else {
			*n += word
		}
	}
	inBubble(t, sys, func(t *testing.T, r *stringRig) {
		r.startAll()
		if run := r.replay(); len(run.Steps) != 10 || !run.Expect.Ends {
			t.Error(run)
		}
	})
}

func TestTriggersWaitForTheirGuardsInOrder(t *testing.T) {
	sys := dictation("a")
	sys.Actions = []action{
		{Name: "answer", When: func(_ model.ID, n tape) bool { return n != "" }, Do: func(_ *call, n *tape) { *n += "b" }},
		{Name: "add", Do: func(_ *call, n *tape) { *n += "c" }},
	}
	inBubble(t, sys, func(t *testing.T, r *stringRig) {
		triggers := make(chan string, 3)
		triggers <- "answer"
		triggers <- "add"
		r.start(2, func(cfg *config) { cfg.Triggers = triggers })
		early := r.node(2)
		r.start(1)
		if late := r.node(2); early != "" || late != "abc" {
			t.Errorf("%q, and then %q", early, late)
		}
		triggers <- "nothing"
		wantError(t, r.stop(2), `no action "nothing"`)
	})
}

func TestAnActionThatOnlySendsRestsBetweenItsTurns(t *testing.T) {
	sys := dictation()
	sys.Actions = []action{
		{Name: "resend", When: func(self model.ID, _ tape) bool { return self == 1 }, Do: func(c *call, _ *tape) { c.Send(2, "a") }, Fair: true},
		{Name: "never", Do: func(_ *call, n *tape) { *n += "!" }},
	}
	inBubble(t, sys, func(t *testing.T, r *stringRig) {
		r.startAll()
		time.Sleep(350 * time.Millisecond)
		if got := r.node(2); got != "aaaa" {
			t.Error(got)
		}
		r.replay()
	})
}

func TestNoSourceOfStepsStarvesAnother(t *testing.T) {
	sys := dictation()
	busy := func(self model.ID, n tape) bool { return self == 2 && n != "stop" }
	flip := func(_ *call, n *tape) { *n = map[tape]tape{"": "x"}[*n] }
	sys.Actions = []action{{Name: "spin", When: busy, Do: flip}, {Name: "idle", Do: func(*call, *tape) {}}}
	sys.Init = func(c *call, _ *tape) {
		for range 100 {
			c.Send(2, map[model.ID]string{1: "stop", 2: "again"}[c.Self()])
		}
	}
	sys.Receive = func(c *call, n *tape, _ model.ID, word string) {
		if *n == "stop" || word == "stop" {
			*n = "stop"
		} else {
			c.Send(2, word)
		}
	}
	inBubble(t, sys, func(t *testing.T, r *stringRig) {
		r.startAll(func(cfg *config) { cfg.Auto = []string{"spin", "idle"} })
		if got := r.node(2); got != "stop" {
			t.Error(got)
		}
	})
}

func TestTimersRunStopAndStartAgain(t *testing.T) {
	sys := system{
		Nodes: 1,
		Init: func(c *call, _ *tape) {
			c.SetTimer("a", time.Second)
			c.SetTimer("b", 2*time.Second)
			c.SetTimer("c", 2*time.Second)
		},
		Timeout: func(c *call, n *tape, timer string) {
			*n += timer
			if timer == "a" {
				c.StopTimer("b")
				c.SetTimerBetween("c", 3*time.Second, 4*time.Second)
			}
		},
	}
	inBubble(t, sys, func(t *testing.T, r *stringRig) {
		r.startAll()
		var got []tape
		for _, pause := range []time.Duration{999, 1, 2999, 1001} {
			time.Sleep(pause * time.Millisecond)
			got = append(got, r.node(1))
		}
		if !slices.Equal(got, []tape{"", "a", "a", "ac"}) {
			t.Errorf("%q", got)
		}
		r.replay()
	})
}

// relay returns a system in which node 2 answers each word that it has heard.
func relay(words ...string) system {
	sys := dictation(words...)
	sys.Crashes = 2
	sys.Receive = func(c *call, n *tape, _ model.ID, word string) {
		*n += word
		if c.Self() == 2 {
			c.Send(1, word)
		}
	}
	return sys
}

func TestNothingGoesOutUntilItIsSaved(t *testing.T) {
	inBubble(t, relay("a", "b", "c"), func(t *testing.T, r *stringRig) {
		r.start(1)
		r.start(2, func(cfg *config) {
			save := cfg.Save
			cfg.Save = func(s deploy.Saved[tape]) error {
				if s.Node == "ab" {
					return errors.New("the disk is full")
				}
				return save(s)
			}
		})
		wantError(t, r.stop(2), "node 2: saving: the disk is full")
		if heard := r.node(1); heard != "a" {
			t.Errorf("node 1 has heard %q", heard)
		}
		r.start(2)
		if heard, kept := r.node(1), r.node(2); heard != kept || strings.Contains(kept, "b") {
			t.Errorf("node 1 has heard %q, and node 2 has %q", heard, kept)
		}
		// The step on b is in the log, but has not happened.
		if run := r.replay(); !strings.Contains(run.String(), "it is down, so the message is dropped") {
			t.Error(run)
		}
	})
}

func TestAPanicStopsTheNodeAndEndsTheTrace(t *testing.T) {
	sys := dictation("a")
	sys.Receive = func(*call, *tape, model.ID, string) { panic("no room") }
	inBubble(t, sys, func(t *testing.T, r *stringRig) {
		r.startAll()
		wantError(t, r.stop(2), "deploy_test.go")
		merged, err := r.merge()
		run, _ := explore.Replay(sys, must(merged, err))
		if run.Summary() != "panic is violated after 1 step: node 2 panicked: no room" {
			t.Error(run)
		}
	})
}

func TestAWrongConfigIsRefused(t *testing.T) {
	for want, change := range map[string]func(*config){
		"node 3: the system has the nodes 1 to 2": func(cfg *config) { cfg.Self = 3 },
		"no Transport":         func(cfg *config) { cfg.Transport = nil },
		`no action "wake"`:     func(cfg *config) { cfg.Auto = []string{"wake"} },
		"without the Time":     func(cfg *config) { cfg.Before = new(deploy.Saved[tape]) },
		"no Recover":           func(cfg *config) { cfg.Before, cfg.System.Recover = new(deploy.Saved[tape]), nil },
		"from 1 to 4096 nodes": func(cfg *config) { cfg.System.Nodes = 0 },
	} {
		inBubble(t, dictation(), func(t *testing.T, r *stringRig) {
			r.start(1, change)
			wantError(t, r.stop(1), want)
		})
	}
	inBubble(t, dictation(), func(t *testing.T, r *stringRig) {
		r.start(1)
		r.inboxes[1] <- packet{From: 7, To: 1}
		wantError(t, r.stop(1), "a packet from 7 to 1")
	})
}
