package model

import (
	"bytes"
	"slices"
)

// VerifyLoop audits an event that seems to leave a node as it was, though its key is
// partial. Such an event may count something that the key does not show, as a tick
// does. So it is handled so many times in a row on one copy of l, and must do the same
// each time, and change no guard. The copy is then returned, as a twin of l. If the
// event does change l, there is no twin.
func (m *Machine[N, M]) VerifyLoop(l *Local[N, M], e Event[M], times int) (twin *Local[N, M], err error) {
	c := &Local[N, M]{}
	if err := m.copy(c, l, tight); err != nil {
		return nil, err
	}
	var sent []*Envelope[M]
	for lap := range times {
		_, err := m.stepCopy(c, nil, &e, m.following(nil))
		same := err == nil && bytes.Equal(c.key, l.key)
		if lap == 0 && !same {
			return nil, nil
		}
		if lap == 0 {
			sent = slices.Clone(m.ctx.sent)
		}
		if !same || !slices.EqualFunc(sent, m.ctx.sent, sameSend) {
			return nil, m.blame(e, m.tooCoarse(m.handler(e), l, c))
		}
		c.past = &history[M]{c.past, c.past.len() + 1, e, slices.Clone(m.ctx.choices)}
		if err := m.CompareGuards(l, c); err != nil {
			return nil, err
		}
	}
	return c, nil
}
