package cli

import (
	"cmp"
	"errors"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"github.com/canvassmc/canvass/explore"
)

func (a *app) fuzzCommand() *cobra.Command {
	var f searchFlags
	var opts explore.FuzzOptions
	scheduler := schedulerNames[0]
	cmd := a.modelCommand("fuzz", "Judge the properties on random runs", "-n 12 --runs 50000", func(m instance) error {
		return a.fuzz(m, &f, scheduler, opts)
	})
	flags := cmd.Flags()
	f.addOnly(flags)
	positive(flags, &opts.Runs, "runs", "take `K` runs (default 100,000, and fewer beyond 8 nodes)")
	flags.Uint64Var(&opts.Seed, "seed", 1, "the number `S` that fixes every run")
	flags.Func("scheduler", "schedule by `NAME`: "+strings.Join(schedulerNames, ", ")+" (default the first)", func(text string) (err error) {
		scheduler, err = oneOf("scheduler", text, schedulerNames)
		return err
	})
	flags.Func("shard", "take part `i/k` of the runs, where i counts from 0 or from 1", func(text string) (err error) {
		i, k, _ := strings.Cut(text, "/")
		if opts.Shard, err = strconv.Atoi(i); err == nil {
			opts.Shards, err = strconv.Atoi(k)
		}
		if err != nil || opts.Shard < 0 || opts.Shards < max(opts.Shard, 1) {
			return errors.New("it must be i/k with i from 1 to k, as in 2/8")
		}
		return nil
	})
	positive(flags, &opts.MaxSteps, "max-steps", "cut a run off after `K` steps (default 100 a node, and at least 2,000)")
	f.addCommon(flags, "the counterexample")
	return cmd
}

func (a *app) fuzz(m instance, f *searchFlags, scheduler string, opts explore.FuzzOptions) error {
	names, err := selected(m, f.only)
	if err != nil {
		return err
	}
	ctx, stop := f.context()
	defer stop()
	meter := a.newMeter()
	opts.Workers, opts.Progress = f.Workers, meter.report
	r, err := m.fuzz(ctx, scheduler, opts, names)
	if meter.clear(); err != nil {
		return err
	}
	report := newReport(m, r.Verdict, r.Property, r.Reason, r.Counterexample)
	report.Seed, report.Runs, report.StepsTaken, report.CutOff, report.Pruned = &opts.Seed, &r.Runs, &r.Steps, &r.CutOff, &r.Pruned
	if report.Seconds = meter.seconds(); r.Ended > 0 {
		report.Fewest, report.Median, report.Most = &r.Messages.Fewest, &r.Messages.Median, &r.Messages.Most
	}
	if f.json {
		err = a.printJSON(report)
	} else {
		a.printFuzz(r, report)
	}
	return cmp.Or(err, a.save(f.save, r.Counterexample), status(r.Verdict))
}

func (a *app) printFuzz(r *explore.FuzzResult, report *report) {
	if r.Counterexample != nil {
		a.say("%s", r.Counterexample)
	} else {
		a.say("%s\n", report.System)
	}
	if spread := r.Messages; r.Ended > 0 {
		a.say("messages in a run that ended: fewest %s, median %s, most %s", comma(spread.Fewest), comma(spread.Median), comma(spread.Most))
	}
	if r.CutOff > 0 {
		a.say("runs cut off by the step limit: %s", comma(r.CutOff))
	}
	if r.Pruned > 0 {
		a.say("runs cut short by the model's bound: %s", comma(r.Pruned))
	}
	a.say("%s: %s, %s, seed %d, %.2fs", r.Verdict, counted(r.Runs, "run"), counted(r.Steps, "step"), *report.Seed, report.Seconds)
	if r.Reason != "" {
		a.say("That is because %s.", r.Reason)
	}
}
