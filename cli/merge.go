package cli

import (
	"errors"

	"github.com/spf13/cobra"

	"github.com/canvassmc/canvass/internal/files"
	"github.com/canvassmc/canvass/internal/merge"
	"github.com/canvassmc/canvass/internal/steplog"
)

func (a *app) mergeCommand() *cobra.Command {
	var output string
	var faults settings
	cmd := &cobra.Command{
		Use: "merge LOG...", Short: "Make a trace of the logs of a real run", Args: cobra.MinimumNArgs(1),
		Long: "Make a trace of the logs of a real run, for replay and view. The model has the network and the faults that the " +
			"nodes were run with, unless flags change those.\n\nExit status: 0 if the model allows the run, " +
			"1 if the run deviates from it, 2 if a log cannot be read, 3 if the trace has only a part of the run.",
		Example: "  " + a.name + " merge run/*.log --crashes 2 -o run.trace",
		RunE:    func(_ *cobra.Command, logs []string) error { return a.merge(logs, faults, output) },
	}
	cmd.Flags().SortFlags = false
	cmd.Flags().StringVarP(&output, "output", "o", "run.trace", "the `FILE` to write")
	faults.addFaultFlags(cmd.Flags())
	return cmd
}

func (a *app) merge(logs []string, faults settings, output string) error {
	to, err := files.Locate(output)
	if err != nil {
		return err
	}
	run, err := steplog.Read(logs...)
	if err != nil {
		return err
	}
	if run.System.Protocol == "" && len(a.protocols) > 1 {
		return errors.New("the logs name no protocol: run the nodes with System.Name set, or call explore.Merge")
	}
	m, err := a.systemOf(run.System, faults)
	if err != nil {
		return err
	}
	t, failure := merge.Merge(m.erased(), run)
	if t == nil {
		return failure
	}
	if failure != nil {
		a.warn("%v", failure)
	}
	if err := t.Save(output); err != nil {
		return err
	}
	if !to.IsStream() {
		a.say("wrote %s, with %s", output, counted(len(t.Steps), "step"))
	}
	switch {
	case errors.Is(failure, merge.ErrDeviation):
		return exitViolated
	case failure != nil:
		return exitIncomplete
	}
	return nil
}
