package cli

import (
	"errors"
	"fmt"
	"slices"

	"github.com/spf13/cobra"

	"github.com/canvassmc/canvass/explore"
	"github.com/canvassmc/canvass/internal/value"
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
			"1 if one does not, no longer applies or shows that a fixed bug is back, 2 if one cannot be read.",
		Example: "  " + a.name + " replay testdata",
		RunE:    func(_ *cobra.Command, paths []string) error { return a.replay(paths, update, asJSON) },
	}
	cmd.Flags().BoolVar(&update, "update", false, "rewrite the traces that fail, to expect what they now do")
	cmd.Flags().BoolVar(&asJSON, "json", false, "print one JSON object")
	return cmd
}

func (a *app) replay(paths []string, update, asJSON bool) error {
	files, err := traceFiles(paths)
	if err != nil {
		return err
	}
	oneNamedFile := len(files) == 1 && files[0] == paths[0]
	var results []replayed
	var failures []error
	for _, file := range files {
		run, err := a.replayFile(file, update)
		results = append(results, newReplayed(file, run, err))
		switch {
		case asJSON:
		case oneNamedFile && (err == nil || errors.Is(err, explore.ErrOutcome)):
			a.say("%s", run)
		case err == nil:
			a.say("ok   %s: %s", value.Printable(file), run.Headline())
		}
		if err != nil {
			failures = append(failures, err)
			a.warn("FAIL %v", err)
		}
	}
	code := exit(0)
	for _, failure := range failures {
		code = max(code, replayStatus(failure))
	}
	if code == exitViolated && slices.ContainsFunc(failures, outOfDate) {
		a.warn("If the protocol was meant to change, add --update to bring the files up to date.")
	}
	passed := len(files) - len(failures)
	if !asJSON {
		a.say("%d passed, %d failed", passed, len(failures))
		return code
	}
	if err := a.printJSON(map[string]any{"passed": passed, "failed": len(failures), "traces": results}); err != nil {
		return err
	}
	return code
}

// traceFiles returns the traces at or below the paths.
func traceFiles(paths []string) ([]string, error) {
	var files []string
	for _, path := range paths {
		found, err := trace.Files(path)
		if err != nil {
			return nil, err
		}
		files = append(files, found...)
	}
	return files, nil
}

func newReplayed(file string, run *trace.Run, err error) replayed {
	result := replayed{File: file, OK: err == nil}
	if run != nil {
		result.Outcome = run.Expect.String()
		result.Steps = len(run.Steps)
	}
	if err != nil {
		result.Error = err.Error()
	}
	return result
}

func replayStatus(err error) exit {
	if errors.Is(err, explore.ErrStale) || errors.Is(err, explore.ErrOutcome) {
		return exitViolated
	}
	return exitBadInput
}

// outOfDate reports whether an update would mend the failure of a replay.
func outOfDate(err error) bool {
	return replayStatus(err) == exitViolated && !errors.Is(err, explore.ErrBugIsBack)
}

func (a *app) replayFile(path string, update bool) (*trace.Run, error) {
	t, m, names, err := a.load(path)
	if err != nil {
		return nil, err
	}
	run, err := m.replay(t, names)
	if !update || !outOfDate(err) {
		return run, err
	}
	change, err := m.update(t, names)
	if err != nil {
		return nil, fmt.Errorf("updating: %w", err)
	}
	a.warn("updated %s: %s", value.Printable(path), change)
	return a.replayFile(path, false)
}
