package checkpoint

import "context"

type vouchKey struct{}

// Vouch returns a context for searches whose questions name every parameter, as those of the command
// line do. What such a search has saved need not be judged again.
func Vouch(ctx context.Context) context.Context { return context.WithValue(ctx, vouchKey{}, true) }

// IsVouched reports whether a context comes from Vouch.
func IsVouched(ctx context.Context) bool { return ctx.Value(vouchKey{}) != nil }
