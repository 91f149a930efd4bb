package cli

import (
	"cmp"

	"github.com/spf13/cobra"

	"github.com/canvassmc/canvass/explore"
)

func (a *app) costCommand() *cobra.Command {
	var f searchFlags
	var saveFewest string
	cmd := a.modelCommand("cost", "Find the fewest and the most messages of any run", "-n 4", func(m instance) error {
		ctx, stop := f.context()
		defer stop()
		meter := a.newMeter()
		f.Progress = meter.report
		c, err := m.cost(ctx, f.Options)
		if meter.clear(); err != nil {
			return err
		}
		if f.json {
			err = a.printJSON(costReport(m, c, meter.seconds()))
		} else {
			a.printCosts(m, c, meter.seconds())
		}
		return cmp.Or(err, a.save(f.save, cmp.Or(c.Counterexample, c.Dearest)), a.save(saveFewest, c.Cheapest), status(c.Verdict))
	})
	f.addExhaustive(cmd.Flags())
	f.addCommon(cmd.Flags(), "the run with the most messages")
	cmd.Flags().StringVar(&saveFewest, "save-fewest", "", "write the run with the fewest messages to a trace `FILE`")
	return cmd
}

func costReport(m instance, c *explore.Costs, seconds float64) *report {
	r := searchReport(m, &c.Result)
	if r.Seconds = seconds; c.Cheapest != nil {
		r.Fewest = &c.Fewest
	}
	if r.Unbounded = c.Dearest != nil && c.Dearest.Loop > 0; c.Dearest != nil && !r.Unbounded {
		r.Most = &c.Most
	}
	return r
}

func (a *app) printCosts(m instance, c *explore.Costs, seconds float64) {
	if c.Verdict != explore.Holds {
		header := m.header()
		a.printOutcome(header.System(), &c.Result)
		a.say("%s", a.summary(&c.Result, seconds))
		return
	}
	fewest, most := "none, for no run ends", "no limit, for a loop sends some"
	if c.Cheapest != nil {
		fewest = comma(c.Fewest)
		a.say("With the fewest, %s", c.Cheapest)
	}
	if c.Dearest.Loop == 0 {
		most = comma(c.Most)
	}
	a.say("With the most, %s", c.Dearest)
	a.say("fewest messages: %s\nmost messages: %s\n%s", fewest, most, a.summary(&c.Result, seconds))
}
