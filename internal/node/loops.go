package node

import (
	"slices"
)

// VerifyLoop audits an event that seems to leave a node as it was, though its key is
// partial. Such an event may count something that the key does not show, as a tick
// does. So it is handled so many times in a row on one copy of l, and must do the same
// each time, and change no guard. The copy is then returned, as a twin of l. If the
// event does change l, there is no twin.
func (m *Machine) VerifyLoop(l *Local, e Event, times int) (twin *Local, err error) {
	c := &Local{}
	if err := m.copy(c, l, tight); err != nil {
		return nil, err
	}
	var first, again Outcome
	for lap := range times {
		m.step(c, nil, &e, m.Following(nil), &again)
		if lap == 0 && (again.Err != nil || again.Changed) {
			return nil, nil //nolint:nilerr // The step itself reports its failure.
		}
		again.Choices = slices.Clone(again.Choices)
		if lap == 0 {
			first = again
			first.Next = l
			first.Sent = slices.Clone(again.Sent)
		}
		if !sameOutcome(first, again) {
			return nil, m.blame(e, m.tooCoarse(m.handler(e), l, c))
		}
		c.past = &history{c.past, c.past.len() + 1, e, again.Choices}
		if err := m.CompareGuards(l, c); err != nil {
			return nil, err
		}
	}
	return c, nil
}
