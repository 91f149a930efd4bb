package cli

import (
	"cmp"
	"slices"

	"github.com/spf13/cobra"

	"github.com/canvassmc/canvass/explore"
	"github.com/canvassmc/canvass/internal/value"
)

func (a *app) checkCommand() *cobra.Command {
	var f searchFlags
	var keepGoing bool
	cmd := a.modelCommand("check", "Judge the properties under every interleaving", "-n 4", func(m instance) error {
		return a.check(m, &f, keepGoing)
	})
	f.addOnly(cmd.Flags())
	cmd.Flags().BoolVar(&keepGoing, "keep-going", false, "after a violation, decide the other properties however long that takes")
	f.addExhaustive(cmd.Flags())
	f.addCommon(cmd.Flags(), "the counterexample")
	return cmd
}

func (a *app) check(m instance, f *searchFlags, keepGoing bool) error {
	names, err := selected(m, f.only)
	if err != nil {
		return err
	}
	w := a.newWatch(f.timeout)
	defer w.stop()
	r, err := w.check(m, f.Options, names)
	if err != nil {
		return err
	}
	report := searchReport(m, f, r)
	report.Seconds = w.seconds()
	if !f.json {
		a.printOutcome(report.System, r)
	}
	saveErr := a.save(f.save, r.Counterexample)

	// What else survives is worth a moment, but the user has come for the violation.
	const moment = 500_000
	if !keepGoing {
		f.MaxStates = min(cmp.Or(f.MaxStates, moment), moment)
	}
	saving := f.Checkpoint
	f.Checkpoint = ""
	if err := decideRest(w, m, f.Options, r); err != nil {
		return err
	}
	if f.json {
		report.Properties = map[string]explore.Verdict{}
		for _, finding := range r.Findings {
			report.Properties[finding.Property] = finding.Verdict
		}
		return cmp.Or(a.printJSON(report), saveErr, status(r.Verdict))
	}
	a.printFindings(r.Findings)
	if r.Verdict == explore.Violated && !keepGoing && r.Property != explore.Panic && slices.ContainsFunc(r.Findings, needsMoreSearch) {
		a.say("Add --keep-going to decide the rest.")
	}
	a.printCounts(f, r.Coverage)
	a.say("%s", a.summary(r, report.Seconds))
	a.printCheckpoint(saving, r)
	a.printUnused(f, r)
	return cmp.Or(saveErr, status(r.Verdict))
}

// needsMoreSearch reports whether a property is undecided because its search was stopped.
func needsMoreSearch(f explore.Finding) bool {
	return f.Verdict == explore.Incomplete && f.Reason == ""
}

func undecided(findings []explore.Finding) (names []string) {
	for _, f := range findings {
		if f.Verdict == explore.Incomplete {
			names = append(names, f.Property)
		}
	}
	return names
}

// decideRest searches again for the properties that a violation has left undecided, and updates its findings.
func decideRest(w *watch, m instance, opts explore.Options, r *explore.Result) (err error) {
	for last := r; last.Verdict == explore.Violated && last.Property != explore.Panic && len(undecided(r.Findings)) > 0; {
		last, err = w.check(m, opts, undecided(r.Findings))
		if err != nil {
			return err
		}
		for _, f := range last.Findings {
			i := slices.IndexFunc(r.Findings, func(old explore.Finding) bool { return old.Property == f.Property })
			if last.Property == explore.Panic && needsMoreSearch(f) {
				f.Reason = "a handler panics further on: --only " + value.Printable(f.Property) + " shows that run"
			}
			if !needsMoreSearch(f) {
				r.Findings[i] = f
			}
		}
	}
	return nil
}

func (a *app) printOutcome(system string, r *explore.Result) {
	switch {
	case r.Counterexample != nil:
		a.say("%s", r.Counterexample)
		if !r.Shortest {
			a.say("There may be a shorter run: --no-reduce finds the shortest.\n")
		}
	case r.Property != "":
		a.printWithoutRun(system, r.Property, r.Reason)
	default:
		a.say("%s\n", system)
	}
	for _, f := range r.Findings {
		if f.Witness != nil {
			a.say("%s", f.Witness)
		}
	}
}

func (a *app) printWithoutRun(system, violated, reason string) {
	a.say("%s is violated: %s\n(%s)\n", value.Printable(violated), reason, system)
}

// printCutRuns shows the runs that leave properties open, each once.
func (a *app) printCutRuns(findings []explore.Finding) {
	var shown []string
	for _, f := range findings {
		if f.CutRun == nil {
			continue
		}
		if text := f.CutRun.String(); !slices.Contains(shown, text) {
			shown = append(shown, text)
			a.say("%s", text)
		}
	}
}

func (a *app) printFindings(findings []explore.Finding) {
	a.printCutRuns(findings)
	width := 0
	for _, f := range findings {
		width = max(width, len(f.Property))
	}
	for _, f := range findings {
		a.say("  %-*s  %s", width, value.Printable(f.Property), f.Verdict)
	}
	a.say("")
}
