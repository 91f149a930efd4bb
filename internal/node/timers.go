package node

import (
	"errors"
	"fmt"
	"math"
	"math/big"
	"slices"
	"strings"
	"time"

	"github.com/canvassmc/canvass/internal/clock"
)

// This file serves the timers of a handler. A local knows only which of its timers are running.
// When they can run out is for package env to say.

// A Setting starts a timer, to run for from Least to Most, or else stops one that is running.
type Setting struct {
	Timer       string
	Least, Most time.Duration
	Stop        bool
}

// maxTimers is the most that one node can have running.
const maxTimers = 64

// Timed reports whether real time bears on a system.
func (s *System) Timed() bool { return s.Timeout != nil || s.Clocks.Delay > 0 }

const million = 1_000_000

// Scale returns whole numbers by which to multiply a duration, so that drift needs no
// fractions: unit for real time, and fast and slow for the ends of a timer's range.
func (s *System) Scale() (unit, fast, slow int64) {
	drift := int64(math.Round(s.Clocks.Drift * million))
	common := new(big.Int).GCD(nil, nil, big.NewInt(drift), big.NewInt(million)).Int64()
	return million / common, (million - drift) / common, (million + drift) / common
}

// longest returns the greatest duration that can be scaled, with room to add many up.
func (s *System) longest() time.Duration {
	_, _, slow := s.Scale()
	return time.Duration(clock.Never / 64 / slow)
}

func (s *System) validateClocks() error {
	switch c := s.Clocks; {
	case !(c.Drift == 0 || c.Drift >= 1.0/million && c.Drift < 1):
		return fmt.Errorf("the drift of the clocks is 0, or from a millionth up to but not including 1, not %v", c.Drift)
	case c.Delay < 0 || c.Delay > s.longest():
		return fmt.Errorf("the delay of messages is from 0 to %v, not %v", s.longest(), c.Delay)
	case c.Eventually && c.Delay == 0:
		return errors.New("the clocks have Eventually, but no Delay for it to be about")
	case c.Delay > 0 && s.Network.Duplicating:
		return errors.New("links that duplicate keep a message for any time, so they cannot have a Delay")
	}
	return nil
}

func (c *call) SetTimer(name string, least, most time.Duration) {
	if !c.enter() {
		return
	}
	defer c.mu.Unlock()
	if err := c.checkTimer(name, least, most); err != nil {
		panic(misuse{fmt.Errorf("it sets the timer %q%w", name, err)})
	}
	if place, running := slices.BinarySearch(c.timers, name); !running {
		c.timers = slices.Insert(slices.Clone(c.timers), place, name)
	}
	c.settings = append(c.settings, Setting{Timer: name, Least: least, Most: most})
}

func (c *call) checkTimer(name string, least, most time.Duration) error {
	switch {
	case c.m.sys.Timeout == nil:
		return errors.New(", but the system has no Timeout")
	case strings.TrimSpace(name) == "":
		return errors.New(", but a timer needs a name")
	case least < 0:
		return fmt.Errorf(" to %v, but a duration cannot be negative", least)
	case most < least:
		return fmt.Errorf(" to the empty range from %v to %v", least, most)
	case most > c.m.family.longest:
		return fmt.Errorf(" to %v, but with this drift the longest is %v", most, c.m.family.longest)
	case len(c.timers) == maxTimers && !slices.Contains(c.timers, name):
		return fmt.Errorf(", but a node can have only %d running", maxTimers)
	case len(c.settings) == maxSends:
		return fmt.Errorf(" after %d settings in one step", maxSends)
	}
	return nil
}

func (c *call) StopTimer(name string) {
	if !c.enter() {
		return
	}
	defer c.mu.Unlock()
	if c.forgetTimer(name) {
		c.settings = append(c.settings, Setting{Timer: name, Stop: true})
	}
}

// forgetTimer takes a timer off those that are running, and reports whether it was one.
func (c *call) forgetTimer(name string) bool {
	place, running := slices.BinarySearch(c.timers, name)
	if running {
		c.timers = slices.Concat(c.timers[:place], c.timers[place+1:])
	}
	return running
}

// stopTimers stops them all, for a crash.
func (c *call) stopTimers() {
	for len(c.timers) > 0 {
		c.StopTimer(c.timers[0])
	}
}
