package ranks

import (
	"context"
	"errors"
)

var errAbandoned = errors.New("the other ranks have been left behind")

// Order has each follower obey an order while the leader does its own part, in which all may make
// collective calls. It returns the leader's error, or else a follower's. A nil team only does its part.
func Order[T any](t *Team, order T, own func() error) error {
	if t == nil {
		return own()
	}
	if t.abandoned.Load() {
		return errAbandoned
	}
	finished := false
	defer func() { t.abandoned.CompareAndSwap(false, !finished) }()
	_, _ = t.Any(true, nil)
	Confer(t, order)
	err := t.Agree(own())
	finished = true
	return err
}

// Serve makes a follower obey each order, until it is dismissed.
func Serve[T any](t *Team, obey func(order T) error) {
	for t.IsWanted() {
		var none T
		_ = t.Agree(obey(Confer(t, none)[0])) // the leader reports that
	}
}

// IsWanted makes a follower wait for the leader. It returns true if that has an order, and false if it is done.
func (t *Team) IsWanted() bool {
	if !t.dismissed {
		wanted, _ := t.Any(false, nil)
		t.dismissed = !wanted
	}
	return !t.dismissed
}

// Dismiss tells the followers that the leader is done. It returns false if it cannot, after [Team.Abandon].
func (t *Team) Dismiss() bool {
	if t.abandoned.Load() {
		return false
	}
	_, _ = t.Any(false, nil)
	return true
}

// Abandon is for a leader that has given up on some work, which may be in the middle of an order. Nothing
// more is asked of the followers, and the job must be ended from outside. It is safe for concurrent use.
func (t *Team) Abandon() {
	if t != nil {
		t.abandoned.Store(true)
	}
}

// ErrFollower is what a search returns at a follower, since only the leader has the answer.
var ErrFollower = errors.New("rank 0 has the answer")

type teamKey struct{}

// With returns a context whose searches are shared with a team.
func With(ctx context.Context, t *Team) context.Context { return context.WithValue(ctx, teamKey{}, t) }

// Of returns the team of a context, or nil if it has none that can be used.
func Of(ctx context.Context) *Team {
	t, _ := ctx.Value(teamKey{}).(*Team)
	if t == nil || t.abandoned.Load() {
		return nil
	}
	return t
}
