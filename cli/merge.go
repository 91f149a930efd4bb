package cli

import (
	"github.com/spf13/cobra"

	"github.com/canvassmc/canvass/internal/files"
	"github.com/canvassmc/canvass/internal/merge"
	"github.com/canvassmc/canvass/internal/steplog"
)

func (a *app) mergeCommand() *cobra.Command {
	var output string
	cmd := &cobra.Command{
		Use: "merge LOG...", Short: "Make a trace of the logs of a real run", Args: cobra.MinimumNArgs(1),
		Long: "Make a trace of the logs of a real run, for replay and view.\n\nExit status: 0 if the model allows the run, " +
			"1 if the run deviates from it, 2 if a log cannot be read.",
		Example: "  " + a.name + " merge run/*.log -o run.trace",
		RunE:    func(_ *cobra.Command, logs []string) error { return a.merge(logs, output) },
	}
	cmd.Flags().StringVarP(&output, "output", "o", "run.trace", "the `FILE` to write")
	return cmd
}

func (a *app) merge(logs []string, output string) error {
	to, err := files.Locate(output)
	if err != nil {
		return err
	}
	run, err := steplog.Read(logs...)
	if err != nil {
		return err
	}
	m, err := a.systemOf(run.System)
	if err != nil {
		return err
	}
	t, warnings, deviation := merge.Merge(m.erased(), run)
	if t == nil {
		return deviation
	}
	for _, warning := range warnings {
		a.warn("warning: %s", warning)
	}
	if deviation != nil {
		a.warn("%v", deviation)
	}
	if err := t.Save(output); err != nil {
		return err
	}
	if !to.IsStream() {
		a.say("wrote %s, with %s", output, counted(len(t.Steps), "step"))
	}
	if deviation != nil {
		return exitViolated
	}
	return nil
}
