package cli

import (
	"context"
	"os"
	"os/signal"
	"syscall"
	"time"

	"github.com/canvassmc/canvass/explore"
	"github.com/canvassmc/canvass/internal/checkpoint"
	"github.com/canvassmc/canvass/internal/ranks"
)

// A watch runs the searches of one command. It shows their progress, and ends them
// at Ctrl-C or at a deadline that they share.
type watch struct {
	*meter
	ctx  context.Context
	stop func()
}

// newWatch starts the clock. A timeout of 0 means none. The caller must call stop.
func (a *app) newWatch(timeout time.Duration) *watch {
	ctx, release := signal.NotifyContext(ranks.With(checkpoint.Vouch(context.Background()), a.team), os.Interrupt, syscall.SIGTERM)
	// A second Ctrl-C then kills the process, in case a handler never returns.
	context.AfterFunc(ctx, release)
	w := &watch{meter: a.newMeter(), ctx: ctx, stop: release}
	if timeout > 0 {
		timed, cancel := context.WithTimeout(ctx, timeout)
		w.ctx = timed
		w.stop = func() {
			cancel()
			release()
		}
	}
	return w
}

func (w *watch) check(m instance, opts explore.Options, names []string) (*explore.Result, error) {
	defer w.clear()
	opts.Progress = w.report
	return m.check(w.ctx, opts, names)
}

func (w *watch) cost(m instance, opts explore.Options, ofTime bool) (*explore.Costs, error) {
	defer w.clear()
	opts.Progress = w.report
	return m.cost(w.ctx, opts, ofTime)
}

func (w *watch) fuzz(m instance, scheduler string, opts explore.FuzzOptions, names []string) (*explore.FuzzResult, error) {
	defer w.clear()
	opts.Progress = w.report
	return m.fuzz(w.ctx, scheduler, opts, names)
}
