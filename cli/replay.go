package cli

import (
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/canvassmc/canvass/explore"
	"github.com/canvassmc/canvass/model"
	"github.com/canvassmc/canvass/trace"
)

// replayed is what --json prints for one file.
type replayed struct {
	File    string `json:"file"`
	OK      bool   `json:"ok"`
	Outcome string `json:"outcome,omitzero"`
	Steps   int    `json:"steps"`
	Error   string `json:"error,omitzero"`
}

func (a *app) replayCommand() *cobra.Command {
	var update, asJSON bool
	cmd := &cobra.Command{
		Use: "replay FILE|DIR...", Short: "Replay a trace, or every trace in a folder", Args: cobra.MinimumNArgs(1),
		Long: "Replay a trace, or every .trace file in a folder.\n\nExit status: 0 if every trace does what its file expects, " +
			"1 if one does not or no longer applies, 2 if one cannot be read.",
		Example: "  " + a.name + " replay testdata",
		RunE:    func(_ *cobra.Command, paths []string) error { return a.replay(paths, update, asJSON) },
	}
	cmd.Flags().BoolVar(&update, "update", false, "rewrite the traces that fail, to expect what they now do")
	cmd.Flags().BoolVar(&asJSON, "json", false, "print one JSON object")
	return cmd
}

func (a *app) replay(paths []string, update, asJSON bool) error {
	var files []string
	for _, path := range paths {
		found, err := trace.Files(path)
		if err != nil {
			return err
		}
		files = append(files, found...)
	}
	var results []replayed
	code, failed := exit(0), 0
	for _, file := range files {
		run, err := a.replayFile(file, update)
		result := replayed{File: file, OK: err == nil}
		if run != nil {
			result.Outcome, result.Steps = run.Expect.String(), len(run.Steps)
		}
		switch {
		case err != nil:
			result.Error, code, failed = err.Error(), max(code, replayStatus(err)), failed+1
			a.warn("FAIL %v", err)
		case asJSON:
		case len(files) == 1 && file == paths[0]:
			a.say("%s", run)
		default:
			a.say("ok   %s: %s", model.Printable(file), run.Headline())
		}
		results = append(results, result)
	}
	if code == exitViolated {
		a.warn("If the protocol was meant to change, add --update to bring the files up to date.")
	}
	if !asJSON {
		a.say("%d passed, %d failed", len(files)-failed, failed)
	} else if err := a.printJSON(map[string]any{"passed": len(files) - failed, "failed": failed, "traces": results}); err != nil {
		return err
	}
	return code
}

func replayStatus(err error) exit {
	if errors.Is(err, explore.ErrStale) || errors.Is(err, explore.ErrOutcome) {
		return exitViolated
	}
	return exitBadInput
}

func (a *app) replayFile(path string, update bool) (*trace.Run, error) {
	t, m, names, err := a.load(path)
	if err != nil {
		return nil, err
	}
	if update {
		change, err := m.update(t, names)
		if err != nil {
			return nil, fmt.Errorf("updating: %w", err)
		}
		if change != "" {
			a.warn("updated %s: %s", model.Printable(path), change)
			return a.replayFile(path, false)
		}
	}
	return m.replay(t, names)
}
