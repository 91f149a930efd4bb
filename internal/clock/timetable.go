package clock

// A Timetable finds a time for each moment of a run, given how far apart some must be. Moment 0
// is at time 0, and none is before the one that it follows. The zero value has only that one.
type Timetable struct {
	gaps map[int][]gap // by the moment that they are measured from
}

// A gap says that a moment is at least so long after another. A negative one is an upper bound,
// seen from its far end.
type gap struct {
	moment  int
	atLeast int64
}

// Between says that from one moment to a later one, there pass from least to most.
func (t *Timetable) Between(first, second int, least, most int64) {
	if t.gaps == nil {
		t.gaps = map[int][]gap{}
	}
	if least > 0 {
		t.gaps[first] = append(t.gaps[first], gap{second, least})
	}
	if most < Never {
		t.gaps[second] = append(t.gaps[second], gap{first, -most})
	}
}

// Earliest returns the earliest time of each moment up to the last. There must be a way
// to keep all the gaps.
func (t *Timetable) Earliest(last int) []int64 {
	times := make([]int64, last+1)
	// Each moment pushes others later. If it pushes an earlier one, that must push again.
	for moment := 0; moment < len(times); {
		next := moment + 1
		if next < len(times) {
			times[next] = max(times[next], times[moment])
		}
		for _, g := range t.gaps[moment] {
			if pushed := times[moment] + g.atLeast; pushed > times[g.moment] {
				times[g.moment] = pushed
				next = min(next, g.moment)
			}
		}
		moment = next
	}
	return times
}
