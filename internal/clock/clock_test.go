package clock_test

import (
	"slices"
	"testing"

	"github.com/canvassmc/canvass/internal/clock"
)

// setting returns the zone of timers that are set together, for the given durations.
func setting(durations ...int64) clock.Zone {
	d := clock.Zone{}.Edit()
	for i, duration := range durations {
		d.Insert(i, duration, duration)
	}
	return d.Wait()
}

// firing returns the zone after a timer has run out, and been set again.
func firing(z clock.Zone, timer int, duration int64) clock.Zone {
	d := z.Edit()
	d.Reach(timer)
	d.Remove(timer)
	d.Insert(timer, duration, duration)
	return d.Wait()
}

func TestPeriodicTimersComeBackToTheirZone(t *testing.T) {
	periods := []int64{5, 3}
	z := setting(periods...)
	for i, timer := range []int{1, 0, 1, 1, 0, 1} {
		if !z.CanReach(timer) || z.CanReach(1-timer) {
			t.Fatalf("firing %d should be of timer %d alone", i, timer)
		}
		z = firing(z, timer, periods[timer])
	}
	if !z.CanReach(0) || !z.CanReach(1) {
		t.Fatal("both are due at 15")
	}
	z = firing(firing(z, 0, 5), 1, 3)
	if !slices.Equal(z.AppendKey(nil), setting(periods...).AppendKey(nil)) {
		t.Error("the zone at 15 differs from that at 0")
	}
}

func TestAnUpperBoundPushesAnEarlierMoment(t *testing.T) {
	var table clock.Timetable
	table.Between(0, 3, 10, 10)
	table.Between(1, 3, 0, 4)
	if got, want := table.Earliest(4), []int64{0, 6, 6, 10, 10}; !slices.Equal(got, want) {
		t.Errorf("the times are %v, want %v", got, want)
	}
}
