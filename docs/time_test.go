package docs_test

import (
	"errors"
	"testing"
	"time"

	"github.com/canvassmc/canvass/explore/exploretest"
	"github.com/canvassmc/canvass/model"
	"github.com/canvassmc/canvass/properties"
)

// detector has node 1 send a heartbeat every 100 ms. Node 2 suspects it after a silence.
func detector(silence time.Duration) model.System[bool, string] {
	return model.System[bool, string]{
		Nodes: 2,
		Init: func(c *model.Context[string], _ *bool) {
			if c.Self() == 1 {
				c.SetTimer("beat", 100*time.Millisecond)
			} else {
				c.SetTimer("silence", silence)
			}
		},
		Timeout: func(c *model.Context[string], suspects *bool, timer string) {
			if timer == "beat" {
				c.Send(2, "alive")
				c.SetTimer("beat", 100*time.Millisecond)
			} else {
				*suspects = true
			}
		},
		Receive: func(c *model.Context[string], suspects *bool, _ model.ID, _ string) {
			*suspects = false
			c.SetTimer("silence", silence)
		},
	}
}

var accurate = properties.Always("accurate", func(s model.State[bool, string]) error {
	if s.Node(2) && !s.Down(1) {
		return errors.New("node 1 is suspected, but is up")
	}
	return nil
})

func TestADetectorNeedsABoundOnDelay(t *testing.T) {
	sys := detector(150 * time.Millisecond)
	exploretest.CheckWith(t, sys, exploretest.Options{Expect: "accurate"}, accurate)
	sys.Clocks.Delay = 40 * time.Millisecond
	exploretest.Check(t, sys, accurate)
}

func TestADetectorNeedsAMarginForDelayAndDrift(t *testing.T) {
	for clocks, violated := range map[model.Clocks]string{
		{Delay: 50*time.Millisecond - 1}:            "",
		{Delay: 50 * time.Millisecond}:              "accurate",
		{Delay: 40 * time.Millisecond, Drift: 0.03}: "",
		{Delay: 40 * time.Millisecond, Drift: 0.04}: "accurate",
	} {
		sys := detector(150 * time.Millisecond)
		sys.Clocks = clocks
		exploretest.CheckWith(t, sys, exploretest.Options{Expect: violated}, accurate)
	}
}

func TestADetectorNoticesACrash(t *testing.T) {
	sys := detector(150 * time.Millisecond)
	sys.Clocks.Delay, sys.Crashes, sys.Faulty = 40*time.Millisecond, 1, []model.ID{1}
	exploretest.Check(t, sys, accurate, properties.EventuallyAlways("complete", func(s model.State[bool, string]) bool {
		return s.Node(2) == s.Down(1)
	}))
}

func TestOneMoreMillisecondAddsNoState(t *testing.T) {
	count := func(silence time.Duration) int {
		sys := detector(silence)
		sys.Clocks.Delay = 40 * time.Millisecond
		return exploretest.Check(t, sys, accurate).States
	}
	if at150, at151 := count(150*time.Millisecond), count(151*time.Millisecond); at150 != at151 {
		t.Errorf("%d states with 150 ms, and %d with 151 ms", at150, at151)
	}
}
